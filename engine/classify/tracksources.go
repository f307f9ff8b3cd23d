package classify

import (
	"slices"
	"time"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/selector"
)

// Sources is what decides one key in a Round.
type Sources struct {
	// Inputs are all that its classifiers read of the management cluster.
	Inputs []selector.Subset
	// Keys are the other labels by which those select clusters, directly or through others.
	Keys []string
	// Oldest and Newest are the rounds whose objects the verdicts hold for. Oldest is zero while one has none.
	Oldest, Newest time.Time
}

// Sources returns what decides a key in the last round, apart from looks into the cluster; see Looked.
func (t *Tracker) Sources(key string) Sources {
	sources := Sources{Oldest: t.now}
	for _, each := range t.tracked {
		if !each.SetsKey(key) || !each.runs() {
			continue
		}
		sources.addInputs(each.Classifier)
		if !each.LooksInside() {
			sources.addAges(each.asOf)
		}
		if each.readsClusters() {
			t.addUpstream(&sources, each)
		}
	}
	sources.Keys = slices.DeleteFunc(sources.Keys, func(read string) bool { return read == key })
	return sources
}

func (t *Tracker) addUpstream(sources *Sources, of *tracked) {
	keys, setters := t.upstream(of)
	sources.Keys = union(sources.Keys, keys)
	sources.addAges(of.chain.basis...)
	for _, each := range setters {
		sources.addInputs(each.Classifier)
		if each.readsClusters() {
			sources.addAges(each.asOf)
		}
	}
}

func (s *Sources) addInputs(c *Classifier) {
	if c.LooksInside() {
		s.Inputs = append(s.Inputs, selector.Subset{Query: object.Query{Kind: api.ClassifierReport}})
		return
	}
	for _, each := range c.Selectors {
		input := selector.Subset{Query: each.Query}
		if !api.IsCluster(each.Query.Kind) { // which are selected by labels that the server may not have yet
			input.Terms = each.Terms
		}
		s.Inputs = append(s.Inputs, input)
	}
}

func (s *Sources) addAges(ages ...time.Time) {
	for _, asOf := range ages {
		if asOf.Before(s.Oldest) {
			s.Oldest = asOf
		}
		if asOf.After(s.Newest) {
			s.Newest = asOf
		}
	}
}
