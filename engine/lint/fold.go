package lint

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
)

// foldAll makes one finding of those that their objects do not silence. It points at the first.
// format takes their number and their objects' names.
func foldAll(findings []finding.Finding, format string) []finding.Finding {
	findings = finding.Tidy(findings, nil)
	names := subjectNames(findings)
	if len(names) < 2 {
		return findings
	}
	folded := findings[0]
	folded.Message, folded.Object, folded.Field = fmt.Sprintf(format, len(names), listed(names)), "", ""
	return []finding.Finding{folded}
}

// foldRepeats makes one finding of those that say the same of several objects, as of one missing Secret.
func foldRepeats(findings []finding.Finding) (folded []finding.Finding) {
	for _, same := range groupBy(finding.Tidy(findings, nil), func(f finding.Finding) string { return string(f.Code) + f.Message }) {
		first := same[0]
		if others := subjectNames(same)[1:]; len(others) > 0 {
			first.Message = remark(first.Message, "likewise in "+phrase.Some(others))
		}
		folded = append(folded, first)
	}
	return folded
}

// FoldClusters makes one finding of those that differ only in their cluster.
func FoldClusters(findings []finding.Finding) (folded []finding.Finding) {
	for _, group := range finding.Fold(finding.Tidy(findings, nil)) {
		folded = append(folded, on(group.Finding, group.Clusters))
	}
	return folded
}

// on says on which clusters a mistake was found.
func on(found finding.Finding, clusters []string) finding.Finding {
	if found.Cluster = ""; len(clusters) == 1 {
		found.Cluster = clusters[0]
	} else if len(clusters) > 1 {
		found.Message = remark(found.Message, "on "+phrase.Some(clusters))
	}
	return found
}

func remark(message, text string) string { return message + " (" + text + ")" }

// listed is phrase.Some for a list that is the point of its finding.
func listed(names []string) string {
	const most = 30
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// subjectNames returns the objects of tidy findings, each once.
func subjectNames(findings []finding.Finding) (names []string) {
	for _, f := range findings {
		names = append(names, f.Subject.Path())
	}
	return slices.Compact(names)
}

// groupBy keeps the order in which keys and items come.
func groupBy[T any, K comparable](items []T, keyOf func(T) K) (groups [][]T) {
	index := map[K]int{}
	for _, item := range items {
		key := keyOf(item)
		at, known := index[key]
		if !known {
			at, index[key], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[at] = append(groups[at], item)
	}
	return groups
}

// Distinct drops a finding on a field that an earlier one already says is wrong, as happens
// where both a schema and the engine's own reading object to it.
func Distinct(findings []finding.Finding) []finding.Finding {
	type place struct {
		subject *object.Object
		code    finding.Code
		field   string
	}
	seen := map[place]bool{}
	return slices.DeleteFunc(findings, func(f finding.Finding) bool {
		if f.Code != finding.InvalidField && f.Code != finding.ExclusiveFields {
			return false
		}
		here := place{f.Subject, f.Code, f.Field}
		repeated := seen[here]
		seen[here] = true
		return repeated
	})
}
