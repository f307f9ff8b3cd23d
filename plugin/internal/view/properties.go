package view

import (
	"fmt"
	"maps"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/property"
)

// Properties lays out each cluster's ID, ClusterSet and other properties.
func Properties(report *engine.Report) Page {
	table, sets := Section{Header: []string{"CLUSTER", "ID", "CLUSTERSET", "OTHER PROPERTIES"}}, map[string]bool{}
	for _, cluster := range report.Clusters {
		if cluster.Unseen != "" {
			table.Add(Notable, cluster.Ref().String(), "<unknown>", "<unknown>", "<unknown>")
			continue
		}
		values := cluster.Properties
		others := maps.Clone(values)
		maps.DeleteFunc(others, func(name, value string) bool {
			return name == property.Set || name == property.ID || name == property.OldID && value == values.ID()
		})
		if table.Add(Plain, cluster.Ref().String(), orNone(values.ID()), orNone(values.Set()), orNone(pairs(others))); values.Set() != "" {
			sets[values.Set()] = true
		}
	}
	summary := fmt.Sprintf("%s, %s.", phrase.Plural(len(report.Clusters), "cluster"), phrase.Plural(len(sets), "ClusterSet"))
	return Page{[]Section{table}, summary}
}
