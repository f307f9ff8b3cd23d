package selector

import (
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

// Subset is those of a query's objects whose labels meet some terms: what a server can select.
type Subset struct {
	Query object.Query
	Terms api.Terms
}

// Whole returns a Subset for all the objects of each query.
func Whole(queries ...object.Query) []Subset {
	subsets := make([]Subset, len(queries))
	for i, query := range queries {
		subsets[i].Query = query
	}
	return subsets
}

// Queries returns the query of each Subset.
func Queries(subsets []Subset) []object.Query {
	queries := make([]object.Query, len(subsets))
	for i, subset := range subsets {
		queries[i] = subset.Query
	}
	return queries
}

// Of returns the Subset's objects among sorted ones of its kind.
func (s Subset) Of(sorted []*object.Object) (members []*object.Object) {
	for _, o := range s.Query.Narrow(sorted) {
		if s.Terms.Failing(o.Label) == nil {
			members = append(members, o)
		}
	}
	return members
}
