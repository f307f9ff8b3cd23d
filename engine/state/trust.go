package state

import (
	"context"
	"maps"
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/parallel"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/render"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/rollout"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/world"
)

// Trust reports whether a live Secret's values may reach a profile's code on a cluster. If it is nil, they may.
type Trust func(cluster, profile, secret object.Ref) bool

// View returns a world as the profiles of one cluster may read it.
func (t Trust) View(in *world.World, cluster *world.Lookup) *world.View {
	view := &world.View{World: in, Cluster: cluster}
	if t != nil {
		view.Trusts = func(profile, secret object.Ref) bool { return t(cluster.Ref, profile, secret) }
	}
	return view
}

// SecretTrust returns the rule by which a fleet's Secret values reach a profile's templates, patches
// and charts, or nil if they always do. They reach only code that is the same in the fleet, in all
// the states, through a reference that names the same Secret there.
func SecretTrust(ctx context.Context, states ...*State) Trust {
	if states[0].trustFiles || states[0].Given.Fleet == nil {
		return nil
	}
	var asInFleet parallel.Memo[object.Ref, *rollout.Profile]
	var names render.Names
	return func(cluster, profile, secret object.Ref) bool {
		p := asInFleet.Get(profile, func() *rollout.Profile { return profileAsInFleet(ctx, profile, states) })
		var stored *object.Object
		for _, s := range states {
			if c := s.Labels.Cluster(cluster); c != nil {
				if isProposed(c.Object) {
					return false
				}
				stored = c.Stored()
			}
		}
		return p != nil && stored != nil && slices.ContainsFunc(render.References(p), func(r render.Reference) bool {
			reference := api.Reference{Kind: r.Pattern.Kind.Name, Namespace: r.Pattern.Namespace, Name: r.Pattern.Name}
			named, err := names.Ref(ctx, reference, stored)
			return err == nil && named == secret
		})
	}
}

// profileAsInFleet returns a profile if the files change neither it nor any code that it names, and otherwise nil.
func profileAsInFleet(ctx context.Context, ref object.Ref, states []*State) (found *rollout.Profile) {
	for _, s := range states {
		p := s.Graph.Profile(ref)
		if p == nil {
			continue
		}
		sameSpec := p.Stored != nil && p.Object.Stored() != nil && p.SameSpec(rollout.Read(ctx, s.Schemas, p.Object.Stored()))
		mayDiffer := func(r render.Reference) bool { return s.mayDifferFromFleet(ctx, r.Pattern) }
		if !sameSpec || slices.ContainsFunc(render.References(p), mayDiffer) {
			return nil
		}
		found = p
	}
	return found
}

// mayDifferFromFleet reports whether the files could change anything that a reference may name.
func (s *State) mayDifferFromFleet(ctx context.Context, pattern object.Ref) bool {
	if pattern.Kind.Group == api.FluxSourceGroup && s.Given.Sources != nil {
		return true // nothing tells whether its files are the fleet's
	}
	return slices.ContainsFunc(s.Files.OfKind(pattern.Kind), func(file *object.Object) bool {
		if !world.Fits(pattern, file.Ref) {
			return false
		}
		merged, _ := object.Get(ctx, s.Management, file.Ref)
		return merged == nil || isProposed(merged)
	})
}

// isProposed reports whether files give an object anything that the fleet's copy lacks, apart from labels, which cannot hold code.
func isProposed(o *object.Object) bool {
	stored := o.Stored()
	if stored == nil || stored == o {
		return stored == nil
	}
	for key, value := range o.Content.Map("metadata", "annotations") {
		if value != stored.Content.Get("metadata", "annotations", key) {
			return true
		}
	}
	body := func(o *object.Object) string {
		content := maps.Clone(o.Content)
		content["metadata"], content["apiVersion"] = nil, nil
		return object.SemanticHash(content)
	}
	return body(o) != body(stored)
}
