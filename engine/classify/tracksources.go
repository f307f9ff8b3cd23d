package classify

import (
	"slices"
	"time"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

// Sources is what decides one key in a Round.
type Sources struct {
	// Queries are all that its classifiers read of the management cluster.
	Queries []object.Query
	// Keys are the labels by which those select clusters, directly or through others.
	Keys []string
	// Oldest and Newest are the rounds whose objects the verdicts hold for. Oldest is zero while one has none.
	Oldest, Newest time.Time
}

// Sources returns what decides a key in the last round, apart from looks into the cluster; see Looked.
func (t *Tracker) Sources(key string) Sources {
	sources := Sources{Oldest: t.now}
	note := func(asOf time.Time) {
		if asOf.Before(sources.Oldest) {
			sources.Oldest = asOf
		}
		if asOf.After(sources.Newest) {
			sources.Newest = asOf
		}
	}
	for keys := []string{key}; len(keys) > 0; keys = keys[1:] {
		for _, each := range t.tracked {
			switch {
			case !each.runs() || !each.SetsKey(keys[0]):
				continue
			case each.LooksInside():
				sources.Queries = append(sources.Queries, object.Query{Kind: api.ClassifierReport})
				continue
			case each.readsClusters():
				note(t.chain.asOf)
				for _, read := range t.keysReadBy(each) {
					if read != key && !slices.Contains(sources.Keys, read) {
						sources.Keys, keys = append(sources.Keys, read), append(keys, read)
					}
				}
			case keys[0] == key:
				note(each.asOf)
			default:
				note(t.chain.basis[each.Classifier])
			}
			sources.Queries = append(sources.Queries, each.Queries()...)
		}
	}
	return sources
}

// keysReadBy returns the labels of clusters that a classifier may decide by.
func (t *Tracker) keysReadBy(each *tracked) (keys []string) {
	keys, readsAny := each.verdict.reads.Labels()
	keys = slices.Clone(keys)
	for _, s := range each.Selectors {
		if api.IsCluster(s.Query.Kind) {
			readsAny = readsAny || s.HasFilter()
			for _, term := range s.Terms {
				keys = append(keys, term.Key)
			}
		}
	}
	for i := 0; readsAny && i < len(t.last.classifiers); i++ {
		for _, label := range t.last.classifiers[i].Sets {
			keys = append(keys, label.Key)
		}
	}
	return keys
}
