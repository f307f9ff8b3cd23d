package view

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/classify"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
)

// Labels lays out each cluster's labels and what changes. outcome completes "N label changes …".
func Labels(outcome string) func(*engine.Report) Page {
	return func(report *engine.Report) Page {
		table := Section{Header: []string{"CLUSTER", "CHANGES", "OTHER LABELS"}}
		changes, removals, changed, predicted := 0, 0, 0, 0
		for _, cluster := range report.Clusters {
			tone, others := Plain, maps.Clone(cluster.Labels)
			for _, change := range cluster.LabelChanges {
				if change.Predicted {
					predicted++
				}
				if delete(others, change.Key); change.New == nil {
					tone, removals = Bad, removals+1
				}
			}
			changes += len(cluster.LabelChanges)
			if len(cluster.LabelChanges) > 0 {
				changed, tone = changed+1, max(tone, Good)
			}
			table.Add(tone, cluster.Ref().String(), orNone(DescribeChanges(cluster.LabelChanges)), orNone(pairs(others)))
		}
		summary := phrase.Plural(len(report.Clusters), "cluster") + ", no label changes."
		if changes > 0 {
			summary = fmt.Sprintf("%s %s on %d of %s, with %s.", phrase.Plural(changes, "label change"), outcome, changed,
				phrase.Plural(len(report.Clusters), "cluster"), phrase.Plural(removals, "removal"))
		}
		if predicted > 0 {
			summary += fmt.Sprintf(" Sveltos' controller makes %d of them.", predicted)
		}
		return Page{[]Section{table}, summary}
	}
}

// DescribeChanges returns each change as +key=new, -key=old or key=old->new.
func DescribeChanges(changes []classify.Change) string {
	texts := make([]string, len(changes))
	for i, change := range changes {
		texts[i] = describeChange(change)
	}
	return strings.Join(texts, " ")
}

func describeChange(change classify.Change) (text string) {
	switch {
	case change.Old == nil:
		text = "+" + change.Key + "=" + *change.New
	case change.New == nil:
		text = "-" + change.Key + "=" + *change.Old
	default:
		text = change.Key + "=" + *change.Old + "->" + *change.New
	}
	if change.Predicted {
		text += "(predicted)"
	}
	return text
}

func pairs(labels map[string]string) string {
	texts := slices.Sorted(maps.Keys(labels))
	for i, key := range texts {
		texts[i] = key + "=" + labels[key]
	}
	return strings.Join(texts, ",")
}

func orNone(text string) string {
	if text == "" {
		return "<none>"
	}
	return text
}

// Owners lays out who owns which label, in sveltosctl's columns.
func Owners(report *engine.Report) Page {
	table := Section{Header: []string{"CLUSTER", "KEY", "VALUE", "CLASSIFIER/MCC", "TYPE"}}
	for _, cluster := range report.Clusters {
		for _, key := range slices.Sorted(maps.Keys(cluster.Owners)) {
			kind, name, _ := strings.Cut(cluster.Owners[key], "/")
			table.Add(Plain, cluster.Ref().Path(), key, cluster.Labels[key], name, kind)
		}
	}
	return Page{[]Section{table}, phrase.Plural(len(table.Rows), "label") + " owned by classifiers."}
}

// Conflicts lays out the keys that classifiers want and do not get, in sveltosctl's columns.
func Conflicts(report *engine.Report) Page {
	table := Section{Header: []string{"CLUSTER", "KEY", "WANTED BY", "TYPE", "CONFLICT"}}
	for _, cluster := range report.Clusters {
		for _, conflict := range cluster.Conflicts {
			kind, name, _ := strings.Cut(conflict.WantedBy, "/")
			table.Add(Notable, cluster.Ref().Path(), conflict.Key, name, kind, "owned by "+conflict.Owner)
		}
	}
	return Page{[]Section{table}, phrase.Plural(len(table.Rows), "conflict") + "."}
}

// Line lays out a report that is its findings and one line.
func Line(summary string) func(*engine.Report) Page {
	return func(*engine.Report) Page { return Page{Summary: summary} }
}
