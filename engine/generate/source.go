package generate

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/schema"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/script"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/selector"
)

// Source is a compiled EventSource.
type Source struct {
	*object.Object
	api.EventSourceSpec
	Selectors []*selector.Selector
	Aggregate *selector.Script
	// Problems are the findings on its fields and scripts.
	Problems []finding.Finding
}

// CompileSource reads an EventSource.
func CompileSource(ctx context.Context, scripts *script.Runtime, schemas *schema.Catalog, o *object.Object) *Source {
	source, shape, compiler := &Source{Object: o}, schemas.Read(ctx, o), &selector.Compiler{Scripts: scripts, Owner: o}
	var err error
	if source.EventSourceSpec, err = api.Decode[api.EventSourceSpec](shape.Spec); err != nil {
		compiler.Invalid("spec", "%v", err)
	}
	for i, spec := range source.ResourceSelectors {
		source.Selectors = append(source.Selectors, compiler.Selector(fmt.Sprintf("spec.resourceSelectors[%d]", i), spec))
	}
	source.Aggregate = compiler.Lua("spec.aggregatedSelection", source.AggregatedSelection)
	source.Problems = slices.Concat(shape.Findings, compiler.Findings)
	return source
}

// Queries returns what the source reads of a cluster.
func (s *Source) Queries() (queries []object.Query) {
	for _, each := range s.Selectors {
		if each.Query.Kind.Name != "" {
			queries = append(queries, each.Query)
		}
	}
	return queries
}

func (s *Source) hasMessages() bool { return len(s.MessagingMatchCriteria) > 0 }

func (s *Source) hasScripts() bool {
	return s.Aggregate != nil || slices.ContainsFunc(s.Selectors, (*selector.Selector).HasFilter)
}

func (s *Source) selectsClusters() bool {
	return slices.ContainsFunc(s.Selectors, func(each *selector.Selector) bool { return api.IsCluster(each.Query.Kind) })
}

// matches is what a source makes of the objects of one cluster.
type matches struct {
	// seen is set if the source could be evaluated. Even so, with partial it did not get all of the cluster's objects.
	seen, partial bool
	objects       []*object.Object
	// candidates have the right labels, and unjudged are those of them that lack a field which a filter reads.
	candidates, unjudged []*object.Object
}

// evaluate runs a source as Sveltos' agent does. Whatever keeps it from an answer leaves the events unknown.
func (r *run) evaluate(source *Source, in object.Lister) matches {
	if source.hasMessages() || finding.AnyAtLeast(source.Problems, finding.Error) {
		return matches{}
	}
	selections := make([]selector.Selection, len(source.Selectors))
	task := script.Task{Name: source.String(), Proposed: r.Proposed(source.Object)}
	var candidates []*object.Object
	for i, each := range source.Selectors {
		var err error
		if selections[i], err = each.Select(r.ctx, in, selector.Selection{}); err != nil && !errors.Is(err, object.ErrNotServed) {
			return matches{}
		}
		candidates = append(candidates, selections[i].Candidates...)
	}
	found := matches{seen: true, objects: candidates}
	if task.Objects = len(candidates); source.hasScripts() {
		var err error
		found, err = script.Run(r.ctx, r.Scripts, task, func(s *script.Session) (matches, error) {
			return source.filter(s, selections, r.shows)
		})
		if err != nil {
			found = matches{}
		}
	}
	found.candidates = candidates
	return found
}

func (s *Source) filter(session *script.Session, selections []selector.Selection, shows func(*object.Object) bool) (matches, error) {
	found := matches{seen: true}
	for i, each := range s.Selectors {
		selection := each.Filter(session, selections[i], selector.Fresh)
		if broken := selection.Broken(); broken != nil {
			return found, broken[0].Error
		}
		found.objects = append(found.objects, selection.Matched...)
		for _, failed := range selection.Failed {
			found.unjudged = append(found.unjudged, failed.Object)
		}
	}
	if s.Aggregate == nil {
		return found, nil
	}
	var err error
	found.objects, err = s.aggregate(session, found.objects, shows)
	return found, err
}

// aggregate returns what aggregatedSelection makes of the objects that the selectors have matched.
func (s *Source) aggregate(session *script.Session, given []*object.Object, shows func(*object.Object) bool) ([]*object.Object, error) {
	if err := session.Load(s.Aggregate.Lua, nil); err != nil {
		return nil, err
	}
	result, err := session.Evaluate(script.Resources(given))
	if err != nil {
		return nil, err
	}
	contents, fromSecret, err := result.Resources()
	mayLeak := fromSecret && slices.ContainsFunc(given, func(o *object.Object) bool { return !shows(o) })
	madeUp := object.Origin{InCluster: !slices.ContainsFunc(given, func(o *object.Object) bool { return !o.Origin.InCluster })}
	inputs := object.NewSet(given)
	objects := make([]*object.Object, len(contents))
	for i, content := range contents {
		objects[i] = object.New(copyOf(content), madeUp)
		switch original := inputs.Find(objects[i].Ref); {
		case original != nil && object.Equivalent(original.Content, objects[i].Content):
			objects[i] = original
		case mayLeak:
			return nil, errors.New("it may have put a Secret's values anywhere in what it returns")
		case original != nil:
			objects[i].Origin = original.Origin
		}
	}
	return objects, err
}
