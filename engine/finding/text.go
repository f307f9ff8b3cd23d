package finding

import (
	"fmt"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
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
		group.Cluster = phrase.Some(group.Clusters)
	}
	return groups
}

// Lines returns tidy findings as a compiler would print them. paint may colour a severity.
func Lines(findings []Finding, paint func(Severity) string) string {
	var text strings.Builder
	groups := Fold(findings)
	for i, group := range groups {
		if group.File != "" {
			text.WriteString(phrase.Printable(group.Place()) + ": ")
		}
		fmt.Fprintf(&text, "%s: %s [%s]\n", paint(group.Severity), phrase.Printable(group.Text()), group.Code)
		if group.Hint != "" && (i+1 == len(groups) || groups[i+1].Hint != group.Hint) {
			fmt.Fprintf(&text, "  hint: %s\n", phrase.Printable(group.Hint))
		}
	}
	return text.String()
}

// Plain is the paint for Lines that adds no colour.
func Plain(severity Severity) string { return string(severity) }
