package selector

import (
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/parallel"
)

// Index is a Lister for many selectors. They find their objects by label in it, and need not each look at all.
type Index struct {
	object.Lister
	keys parallel.Memo[indexKey, *byValue]
}

type indexKey struct {
	query object.Query
	label string
}

// byValue has those of a list's objects that have one label, in all and by its value.
type byValue struct {
	listed, all []*object.Object
	values      map[string][]*object.Object
}

// narrow leaves out some of a query's objects for which the terms do not hold. Callers do not change the result.
func (x *Index) narrow(query object.Query, listed []*object.Object, terms api.Terms) []*object.Object {
	fewest := listed
	for _, term := range terms {
		if term.Negated {
			continue
		}
		labelled := x.keys.Get(indexKey{query, term.Key}, func() *byValue { return groupBy(term.Key, listed) })
		holding := labelled.all
		if len(term.Values) == 1 {
			holding = labelled.values[term.Values[0]]
		}
		if len(holding) < len(fewest) && slices.Equal(labelled.listed, listed) {
			fewest = holding
		}
	}
	return fewest
}

func groupBy(label string, listed []*object.Object) *byValue {
	grouped := &byValue{listed: listed, values: map[string][]*object.Object{}}
	for _, o := range listed {
		if value, has := o.Label(label); has {
			grouped.all = append(grouped.all, o)
			grouped.values[value] = append(grouped.values[value], o)
		}
	}
	return grouped
}
