package view

import (
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
)

// alike is clusters that have the same to show.
type alike []*engine.Cluster

// groupBy groups the clusters by a key, the largest group first. Those with the key "" are left out.
func groupBy(report *engine.Report, key func(*engine.Cluster) string) []alike {
	var groups []alike
	index := map[string]int{"": -1}
	for i := range report.Clusters {
		cluster := &report.Clusters[i]
		k := key(cluster)
		if _, known := index[k]; !known {
			index[k] = len(groups)
			groups = append(groups, nil)
		}
		if at := index[k]; at >= 0 {
			groups[at] = append(groups[at], cluster)
		}
	}
	slices.SortStableFunc(groups, func(a, b alike) int { return len(b) - len(a) })
	return groups
}

func (a alike) names() string {
	names := make([]string, len(a))
	for i := 0; i < len(a) && i < 5; i++ { // Some shows no more
		ref := a[i].Ref()
		isNamesake := func(other *engine.Cluster) bool {
			return other.Name == ref.Name && other != a[i] && other.Ref().Path() == ref.Path()
		}
		names[i] = ref.Path()
		if slices.ContainsFunc(a, isNamesake) {
			names[i] = ref.String()
		}
	}
	return phrase.Some(names)
}

func (a alike) title() string {
	if len(a) == 1 {
		return a[0].Ref().String()
	}
	return phrase.Plural(len(a), "cluster") + ": " + a.names()
}

// distinct returns the values that the clusters have for a trait.
func (a alike) distinct(trait string) []string {
	values := make([]string, len(a))
	for i, cluster := range a {
		values[i] = traitOf(cluster, trait)
	}
	slices.Sort(values)
	return slices.Compact(values)
}

// maxGroups is how many groups of clusters are shown before waves are laid out by profile instead.
const maxGroups = 8
