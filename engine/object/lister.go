package object

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sort"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/parallel"
)

// Lister is how the engine reads a cluster, live or from files.
type Lister interface {
	// List returns the objects in namespace, name order. Callers do not change the slice.
	List(ctx context.Context, query Query) ([]*Object, error)
}

// Query asks for objects of one kind, whose name is read in any letter case.
type Query struct {
	Kind Kind
	// Version is what a server converts to; empty means its preferred one. Files ignore it.
	Version string
	// Namespace and Name narrow the result when they are set.
	Namespace string
	Name      string
	// MetadataOnly allows a result without spec, status and data.
	MetadataOnly bool
}

// ErrNotServed is wrapped by the error for a kind or version that a server does not have.
var ErrNotServed = errors.New("is not served")

// NotServed returns the error for a query whose kind or version a server does not have.
func (q Query) NotServed() error {
	return fmt.Errorf("%s %w", strings.TrimSuffix(q.Kind.String()+" at "+q.Version, " at "), ErrNotServed)
}

// ListIfServed lists a kind whose CRD need not be installed.
func ListIfServed(ctx context.Context, from Lister, query Query) ([]*Object, error) {
	objects, err := from.List(ctx, query)
	if errors.Is(err, ErrNotServed) {
		return nil, nil
	}
	return objects, err
}

// Get returns one object, or nil if it does not exist.
func Get(ctx context.Context, from Lister, ref Ref) (*Object, error) {
	if ref.Name == "" {
		return nil, nil
	}
	objects, err := ListIfServed(ctx, from, Query{Kind: ref.Kind, Namespace: ref.Namespace, Name: ref.Name})
	if len(objects) == 0 {
		return nil, err
	}
	return objects[0], nil
}

// Narrow returns those of the sorted objects that are in the query's namespace and have its name.
// A namespace does not narrow a kind that is cluster-scoped.
func (q Query) Narrow(sorted []*Object) []*Object {
	servedWithoutNamespace := len(sorted) > 0 && sorted[0].Origin.InCluster && sorted[len(sorted)-1].Namespace == ""
	isClusterScoped := scopeOf(q.Kind) == clusterScoped || servedWithoutNamespace
	if q.Namespace != "" && !isClusterScoped {
		sorted = equalRange(sorted, q.Namespace, func(o *Object) string { return o.Namespace })
		if q.Name != "" {
			return equalRange(sorted, q.Name, func(o *Object) string { return o.Name })
		}
	}
	if q.Name == "" {
		return sorted
	}
	var named []*Object
	for _, o := range sorted {
		if o.Name == q.Name {
			named = append(named, o)
		}
	}
	return named
}

func equalRange(sorted []*Object, want string, key func(*Object) string) []*Object {
	start := sort.Search(len(sorted), func(i int) bool { return key(sorted[i]) >= want })
	end := sort.Search(len(sorted), func(i int) bool { return key(sorted[i]) > want })
	return sorted[start:end:end]
}

// Widen merges queries into one per kind and version, so that each kind is read once.
func Widen(queries []Query) []Query {
	var wide []Query
next:
	for _, query := range queries {
		query.Name = ""
		for i := range wide {
			if known := &wide[i]; known.Kind.Is(query.Kind) && known.Version == query.Version {
				if known.Namespace != query.Namespace {
					known.Namespace = ""
				}
				known.MetadataOnly = known.MetadataOnly && query.MetadataOnly
				continue next
			}
		}
		wide = append(wide, query)
	}
	return wide
}

// Covers reports whether the answer to q holds all that other asks for.
func (q Query) Covers(other Query) bool {
	return q.Kind.Is(other.Kind) && q.Version == other.Version &&
		(q.Namespace == "" || q.Namespace == other.Namespace) &&
		(q.Name == "" || q.Name == other.Name) &&
		(!q.MetadataOnly || other.MetadataOnly)
}

// Queries returns a query for all objects of each kind.
func Queries(kinds ...Kind) []Query {
	queries := make([]Query, len(kinds))
	for i, kind := range kinds {
		queries[i].Kind = kind
	}
	return queries
}

// ListEach runs queries side by side for kinds that need not be served, and merges the results in order.
func ListEach(ctx context.Context, from Lister, queries []Query) ([]*Object, error) {
	lists, failures := make([][]*Object, len(queries)), make([]error, len(queries))
	parallel.Limited(len(queries), len(queries), func(i int) { lists[i], failures[i] = ListIfServed(ctx, from, queries[i]) })
	if err := cmp.Or(failures...); err != nil {
		return nil, err
	}
	var all []*Object
	for _, list := range lists {
		all = merge(all, list)
	}
	return all, nil
}

func merge(a, b []*Object) []*Object {
	merged := make([]*Object, 0, len(a)+len(b))
	for len(a) > 0 && len(b) > 0 {
		if a[0].Compare(b[0].Ref) > 0 {
			a, b = b, a
		}
		merged, a = append(merged, a[0]), a[1:]
	}
	return append(append(merged, a...), b...)
}

// Prefetch asks for each kind once, side by side, so that a Lister that keeps its answers need
// not ask a server again for the narrower queries. Errors come back when those are asked.
func Prefetch(ctx context.Context, from Lister, queries []Query) {
	const atOnce = 8
	wide := Widen(queries)
	parallel.Limited(atOnce, len(wide), func(i int) { _, _ = from.List(ctx, wide[i]) })
}
