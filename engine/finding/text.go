package finding

import (
	"fmt"
	"io"
	"strings"
	"sync"
)

// Group is a finding together with the others that differ from it only in their cluster.
type Group struct {
	Finding
	Clusters []string
}

// Fold groups tidy findings, so that a fault on a thousand clusters is said once.
func Fold(findings []Finding) []Group {
	type sameness struct {
		code                   Code
		severity               Severity
		object, field, message string
	}
	var groups []Group
	index := map[sameness]int{}
	for _, f := range findings {
		key := sameness{f.Code, f.Severity, f.Object, f.Field, f.Message}
		if f.Object == f.Cluster {
			key.object = ""
		}
		if at, known := index[key]; known && f.Cluster != "" {
			groups[at].Clusters = append(groups[at].Clusters, f.Cluster)
			continue
		}
		index[key] = len(groups)
		groups = append(groups, Group{f, []string{f.Cluster}})
	}
	for i := range groups {
		group := &groups[i]
		if group.Object == group.Cluster {
			group.Object = ""
		}
		group.Cluster = Some(group.Clusters)
	}
	return groups
}

// Lines returns tidy findings as a compiler would print them. paint may colour a severity.
func Lines(findings []Finding, paint func(Severity) string) string {
	var text strings.Builder
	groups := Fold(findings)
	for i, group := range groups {
		if group.File != "" {
			text.WriteString(Printable(group.Place()) + ": ")
		}
		fmt.Fprintf(&text, "%s: %s [%s]\n", paint(group.Severity), Printable(group.Text()), group.Code)
		if group.Hint != "" && (i+1 == len(groups) || groups[i+1].Hint != group.Hint) {
			fmt.Fprintf(&text, "  hint: %s\n", Printable(group.Hint))
		}
	}
	return text.String()
}

// Plain is the paint for Lines that adds no colour.
func Plain(severity Severity) string { return string(severity) }

// Printer returns a function that writes what scripts print, one task at a time.
func Printer(to io.Writer) func(task string, lines []string) {
	var mu sync.Mutex
	return func(task string, lines []string) {
		mu.Lock()
		defer mu.Unlock()
		for _, line := range lines {
			_, _ = fmt.Fprintf(to, "print: %s: %s\n", Printable(task), Printable(line))
		}
	}
}

// ErrorLines returns an error that ends a run as lines for a terminal, one for each joined error.
func ErrorLines(err error) string {
	if joined, is := err.(interface{ Unwrap() []error }); is && strings.Count(err.Error(), "\n") >= len(joined.Unwrap())-1 {
		var text strings.Builder
		for _, each := range joined.Unwrap() {
			text.WriteString(ErrorLines(each))
		}
		return text.String()
	}
	return "error: " + Printable(err.Error()) + "\n"
}
