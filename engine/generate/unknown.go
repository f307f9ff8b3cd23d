package generate

import (
	"context"
	"maps"
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/world"
)

// mayMatchLess returns the Gap for a change by which a trigger may lose events that are not known, or nil.
func (r *run) mayMatchLess(f *firing) *world.Gap {
	if len(f.sides) < 2 || f.sides[0] == nil || f.sides[1] == nil || !r.matters(f) {
		return nil
	}
	before, after := f.sides[0], f.sides[1]
	if isAbsent(before.source) || isAbsent(after.source) {
		return nil // all its profiles plainly come or go
	}
	gap := func(subject *object.Object, field, detail string) *world.Gap {
		return &world.Gap{Reason: world.Generator, Subject: f.trigger.String() + detail, Detail: detail, Object: subject, Field: field}
	}
	const consequence = ", so it may lose events, and what it deployed for them"
	switch {
	case f.exact:
	case r.sourceDigest(before) != r.sourceDigest(after):
		return gap(after.trigger.Object, "spec.eventSourceName", "its source, "+after.source.String()+", changes"+consequence)
	case f.cluster.Name == "" && after.trigger.goesElsewhere() && losesClusters(before.trigger, after.trigger):
		return gap(after.trigger.Object, "spec.sourceClusterSelector", "it selects other source clusters"+consequence)
	}
	if changed := r.changedInFiles(f); changed != nil {
		detail := after.source.String() + " may select " + phrase.Some(slices.Clone(changed)) + ", which changes or goes" + consequence
		return gap(after.trigger.Object, "spec.eventSourceName", detail)
	}
	return nil
}

func isAbsent(found *world.Lookup) bool { return found.Object == nil && found.Gap == nil }

// sourceDigest covers all that decides which events a side has, apart from the objects of its cluster.
func (r *run) sourceDigest(s *side) string {
	if source := r.compiled(s); source != nil {
		spec := source.Content.Map("spec").With(nil, "collectResources")
		if source.hasMessages() && s.trigger.CloudEventAction != createAction {
			spec["action"] = s.trigger.CloudEventAction
		}
		return object.SemanticHash(spec)
	}
	view := &world.View{World: s.World, Cluster: s.cluster}
	return s.source.Name + view.Digest(r.ctx, world.Key{Part: world.Candidates, Object: s.source.Ref})
}

func losesClusters(before, after *trigger) bool {
	dropsSet := slices.ContainsFunc(before.ClusterSetRefs, func(set string) bool { return !slices.Contains(after.ClusterSetRefs, set) })
	return dropsSet || len(before.terms) > 0 && (len(after.terms) == 0 || before.terms.Unimplied(after.terms) != nil)
}

// mayBeManagement reports whether the files may be applied to a firing's cluster. Git seldom holds the
// management cluster under its usual name, and no other cluster holds clusters.
func (r *run) mayBeManagement(f *firing, source *Source) bool {
	_, holdsIt := r.states[0].clusterAt(r.Management)
	return r.isManagement(f.cluster) || f.cluster.Name == "" || !holdsIt || source.selectsClusters()
}

// changedInFiles returns the objects of the files that may be events, and whose change the profiles do not show.
func (r *run) changedInFiles(f *firing) []string {
	before, after := f.sides[0], f.sides[1]
	source := r.compiled(before)
	if source == nil || r.compiled(after) == nil {
		return nil
	}
	switch {
	case f.exact && r.isManagement(f.cluster):
		matched := object.NewSet(after.matches.objects)
		isDecided := func(o *object.Object) bool { return o.Stored() != nil || matched.Find(o.Ref) != nil }
		return r.changedAmong(slices.DeleteFunc(slices.Clone(before.matches.unjudged), isDecided), after)
	case f.exact && !source.selectsClusters(), !r.mayBeManagement(f, source):
		return nil
	}
	return r.changedBySource.Get([2]object.Ref{before.source.Ref, after.source.Ref}, func() []string {
		suspects := r.inFiles(before).possible()
		if !source.CollectResources { // templates get only the names of those that still match
			later := object.NewSet(r.inFiles(after).possible())
			suspects = slices.DeleteFunc(suspects, func(o *object.Object) bool { return later.Find(o.Ref) != nil })
		}
		return r.changedAmong(suspects, after)
	})
}

func (r *run) changedAmong(objects []*object.Object, after *side) (changed []string) {
	for _, o := range objects {
		if !sameObject(o, after.World.Find(r.ctx, o.Ref).Object) {
			changed = append(changed, o.String())
		}
	}
	return changed
}

// possible returns the objects that may match in a cluster. If a filter accepts none, it may go by what files lack, such as a status.
func (m matches) possible() []*object.Object {
	if len(m.objects) == 0 {
		return m.candidates
	}
	return slices.Concat(m.objects, m.unjudged)
}

// sameObject leaves out what a server keeps for itself. b may be nil.
func sameObject(a, b *object.Object) bool {
	if b == nil || a == b {
		return a == b
	}
	hash := func(o *object.Object) string {
		content := maps.Clone(o.Content)
		content["metadata"] = []any{o.Content.Get("metadata", "labels"), o.Content.Get("metadata", "annotations")}
		delete(content, "apiVersion")
		return object.SemanticHash(content)
	}
	return hash(a) == hash(b)
}

// inFiles evaluates a side's source on the objects that the files of either state name, and on the clusters.
func (r *run) inFiles(s *side) matches {
	return r.evaluate(r.compiled(s), filesOf{r, s.state})
}

type filesOf struct {
	*run
	state *state
}

func (f filesOf) List(ctx context.Context, query object.Query) (objects []*object.Object, _ error) {
	refs := map[object.Ref]bool{}
	for _, s := range f.states {
		for _, o := range s.World.Files.OfKind(query.Kind) {
			refs[o.Ref] = true
		}
	}
	for i := 0; api.IsCluster(query.Kind) && i < len(f.state.targets()); i++ {
		refs[f.state.targets()[i].Ref] = true
	}
	for ref := range refs {
		if o := f.state.World.Find(ctx, ref).Object; o != nil && o.Kind.Is(query.Kind) {
			objects = append(objects, o)
		}
	}
	object.Sort(objects)
	return query.Narrow(objects), nil
}
