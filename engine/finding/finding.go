// Package finding describes what is wrong with a user's objects, and where.
package finding

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

// Severity is how much a finding matters.
type Severity string

// The severities, most serious first.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	Info    Severity = "info"
)

func (s Severity) rank() int { return slices.Index([]Severity{Info, Warning, Error}, s) }

// Valid reports whether s is one of the severities.
func (s Severity) Valid() bool { return s.rank() >= 0 }

// Finding is one problem. Its message never names the file, and names the cluster only where
// it is about several, so that views can fold findings that differ in nothing else.
type Finding struct {
	Code     Code     `json:"code"`
	Severity Severity `json:"severity"`
	Message  string   `json:"message"`
	Hint     string   `json:"hint,omitempty"`
	Object   string   `json:"object,omitempty"`
	Field    string   `json:"field,omitempty"`
	Cluster  string   `json:"cluster,omitempty"`
	File     string   `json:"file,omitempty"`
	Line     int      `json:"line,omitempty"`
	// Subject is the object that Object names.
	Subject *object.Object `json:"-"`
}

// New returns a finding with the code's usual severity and fix.
func (c Code) New(format string, args ...any) Finding {
	rule := c.Rule()
	return Finding{Code: c, Severity: rule.Severity, Message: fmt.Sprintf(format, args...), Hint: rule.Fix}
}

// At points the finding at a field of an object. An empty field means the whole object.
func (f Finding) At(subject *object.Object, field string) Finding {
	return f.InScript(subject, field, 0)
}

// InScript points the finding at a line of the script that a field holds.
func (f Finding) InScript(subject *object.Object, field string, scriptLine int) Finding {
	f.Subject, f.Object, f.Field = subject, subject.String(), field
	f.File, f.Line = subject.Origin.File, subject.Origin.Line(field, scriptLine)
	return f
}

// On says which cluster the finding is about.
func (f Finding) On(cluster object.Ref) Finding {
	f.Cluster = cluster.String()
	return f
}

// As gives the finding another severity.
func (f Finding) As(severity Severity) Finding {
	f.Severity = severity
	return f
}

// Hinting replaces the code's usual fix. An empty hint keeps it.
func (f Finding) Hinting(hint string) Finding {
	f.Hint = cmp.Or(hint, f.Hint)
	return f
}

// Place returns file:line, as far as that is known.
func (f Finding) Place() string {
	if f.Line == 0 {
		return f.File
	}
	return fmt.Sprintf("%s:%d", f.File, f.Line)
}

// Text returns the message with the object and the cluster that it is about.
func (f Finding) Text() string {
	switch {
	case f.Object != "" && f.Cluster != "" && f.Object != f.Cluster:
		return f.Object + " on " + f.Cluster + ": " + f.Message
	case f.Object != "" || f.Cluster != "":
		return cmp.Or(f.Object, f.Cluster) + ": " + f.Message
	}
	return f.Message
}

// Sentence is Text followed by the hint, for formats that have one field for both.
func (f Finding) Sentence() string {
	if f.Hint == "" {
		return f.Text()
	}
	if strings.HasSuffix(f.Message, "?") {
		return f.Text() + " " + f.Hint
	}
	return strings.TrimSuffix(f.Text(), ".") + ". " + f.Hint
}

// IgnoreAnnotation lists, with commas, the codes that are not reported for its object.
const IgnoreAnnotation = "kubectl-sveltos.io/ignore"

// IgnoredBy reports whether an object, which may be nil, silences the code.
func (c Code) IgnoredBy(subject *object.Object) bool {
	if subject == nil || c.Rule().Gate {
		return false
	}
	codes, _ := subject.Annotation(IgnoreAnnotation)
	for code := range strings.SplitSeq(codes, ",") {
		if strings.TrimSpace(code) == string(c) {
			return true
		}
	}
	return false
}

// Tidy drops what is disabled, ignored by its object or said twice, and sorts the rest with
// the most serious first. The order does not depend on the order of the input.
func Tidy(findings []Finding, disabled []Code) []Finding {
	kept := make([]Finding, 0, len(findings))
	for _, f := range findings {
		if !slices.Contains(disabled, f.Code) && !f.Code.IgnoredBy(f.Subject) {
			kept = append(kept, f)
		}
	}
	slices.SortFunc(kept, compare)
	return slices.CompactFunc(kept, func(a, b Finding) bool { return compare(a, b) == 0 })
}

func compare(a, b Finding) int {
	return cmp.Or(
		b.Severity.rank()-a.Severity.rank(),
		strings.Compare(a.Object, b.Object),
		strings.Compare(a.Field, b.Field),
		strings.Compare(string(a.Code), string(b.Code)),
		strings.Compare(a.Message, b.Message),
		strings.Compare(a.Cluster, b.Cluster),
		strings.Compare(a.File, b.File),
		a.Line-b.Line,
	)
}

// AnyAtLeast reports whether any finding is at least as serious as threshold.
func AnyAtLeast(findings []Finding, threshold Severity) bool {
	return slices.ContainsFunc(findings, func(f Finding) bool { return f.Severity.rank() >= threshold.rank() })
}

// Count returns how many findings have the severity.
func Count(findings []Finding, severity Severity) int {
	count := 0
	for _, f := range findings {
		if f.Severity == severity {
			count++
		}
	}
	return count
}
