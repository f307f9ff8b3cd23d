package plan

import (
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/inventory"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/rollout"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/world"
)

// The cause of a generated profile's change starts at what it is made from, and ends at its generator:
// object → source → trigger → profile.

// generatedPresence says why a profile is generated on one side and not on the other.
func (s *step) generatedPresence(change *Change, p *rollout.Profile, with, without *side) []Step {
	from, arriving := p.Generated, with == s.to
	last := generates(p, StartsGenerating)
	last.Arriving = arriving
	if without.cluster == nil {
		return []Step{{Reason: ClusterExists, Arriving: arriving}, last}
	}
	if first := s.objectStep(from.By); first != nil && first[0].Reason == ObjectExists {
		return append(first, last)
	}
	if first := s.selectionChain(change, from, with, without); first != nil {
		return append(first, last)
	}
	chain := s.objectStep(from.Source)
	for _, event := range from.Events {
		chain = append(chain, s.objectStep(event)...)
		if chain != nil || s.objectStep(from.By) == nil { // otherwise the trigger's edit is the likelier cause
			return append(chain, Step{Reason: StartsSelecting, Object: from.Source, Other: event, Arriving: arriving}, last)
		}
	}
	if chain == nil {
		chain = s.objectStep(from.By)
	}
	return append(chain, last)
}

// selectionChain says why a generator has its cluster on only one side, or returns nil if it has it on both.
func (s *step) selectionChain(change *Change, from *rollout.Generated, with, without *side) []Step {
	if from.Cluster != with.Ref {
		other := without.World.Find(s.ctx, from.Cluster).Object
		if from.Cluster.Name == "" || other != nil && from.Terms.Failing(other.Label) == nil {
			return nil
		}
		return s.objectStep(from.Cluster)
	}
	if failing := from.Terms.Failing(without.Lookup); failing != nil && s.labelChain(failing.Key) != nil {
		change.label = failing.Key
		return s.labelChain(failing.Key)
	}
	if with.Ready && !without.Ready {
		return []Step{{Reason: ClusterIsReady, Arriving: with == s.to}}
	}
	return nil
}

// objectStep says how an object of the management cluster differs between the states, or returns nil.
func (s *step) objectStep(ref object.Ref) []Step {
	if ref.Name == "" {
		return nil
	}
	switch before, after := s.Before.World.Find(s.ctx, ref).Object, s.After.World.Find(s.ctx, ref).Object; {
	case world.Same(before, after):
		return nil
	case before == nil || after == nil:
		return []Step{{Reason: ObjectExists, Object: ref, Arriving: before == nil}}
	}
	return []Step{{Reason: ObjectChanges, Object: ref}}
}

// generatedEdit says why a generated profile has another spec.
func generatedEdit(old, now *rollout.Profile) (chain []Step) {
	from := now.Generated
	first, found := firstDifference(old.Generated.Inputs, from.Inputs)
	was, is := slices.Contains(old.Generated.Events, first.Object), slices.Contains(from.Events, first.Object)
	switch {
	case !found:
	case was != is:
		chain = []Step{{Reason: StartsSelecting, Object: from.Source, Other: first.Object, Arriving: is}}
	case is:
		chain = []Step{first, {Reason: Selects, Object: from.Source}}
	case first.Object == from.Cluster:
		chain = []Step{{Reason: SourceClusterChanges}}
	default:
		chain = []Step{first}
	}
	return append(chain, generates(now, Generates))
}

// firstDifference returns the first input whose content differs. The generator comes first, and is compared by its spec.
func firstDifference(before, after []*object.Object) (first Step, found bool) {
	earlier, later := object.NewSet(before), object.NewSet(after)
	for _, o := range slices.Concat(after, before) {
		old, now := earlier.Find(o.Ref), later.Find(o.Ref)
		switch {
		case old == nil || now == nil:
			// It is named or matched in only one state. If an edit does that, that comes earlier.
			return Step{Reason: ObjectChanges, Object: o.Ref}, true
		case o.Ref == after[0].Ref && object.Equivalent(old.Content["spec"], now.Content["spec"]):
		case !world.Same(old, now):
			return Step{Reason: ObjectChanges, Object: o.Ref}, true
		}
	}
	return first, false
}

func generates(p *rollout.Profile, reason StepReason) Step {
	return Step{Reason: reason, Object: p.Generated.By, Other: p.Ref, Waits: p.Generated.WaitsFor}
}

// nameGenerator ends a cause with the profile's generator, if it has one and the cause does not name that.
func nameGenerator(change *Change, fate inventory.Fate) {
	p := change.Subject()
	names := func(step Step) bool { return step.Reason == Generates || step.Reason == StartsGenerating }
	if p.Generated != nil && change.Cause != nil && !slices.ContainsFunc(change.Cause, names) {
		last := generates(p, Generates)
		if fate != inventory.Applied {
			last.Waits = nil
		}
		change.Cause = append(change.Cause, last)
	}
}

// stage returns the place of a promotion's profile among its stages, and 0 for any other.
func (c *Change) stage() int {
	if p := c.Subject(); p != nil && p.Generated != nil {
		return p.Generated.Position
	}
	return 0
}
