package plan

import (
	"slices"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/classify"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/inventory"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/rollout"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/world"
)

// explain gives a change its cause.
func (s *step) explain(change *Change, each *pair, d *delta) {
	t, touched := s.byRef[each.Ref]
	switch fate := s.after.Fates[each.Ref]; {
	case !touched: // its details name the profile that does it
	case each.old == nil:
		s.explainPresence(change, each.now, s.to, s.from)
	case each.old.Spec.DryRun() && each.later != nil && !each.later.Spec.DryRun():
		change.Cause = []Step{{Reason: LeavesMode, Object: each.Ref, Path: each.old.Spec.SyncMode}}
	case fate == inventory.Withdrawn || fate == inventory.Left:
		s.explainPresence(change, each.old, s.from, s.to)
	case change.Action == Deploy:
		change.Cause = []Step{{Reason: Unstuck, Object: each.Ref, Path: each.old.Hangs.String()}}
	case !d.may.Ordered:
		s.explainEdit(change, t)
	}
	nameGenerator(change, s.after.Fates[each.Ref])
}

// explainPresence says why a profile is on the cluster on one side and not on the other.
func (s *step) explainPresence(change *Change, entry *rollout.Entry, with, without *side) {
	root := entry
	for root.Via != nil && !isKept(without.rollout.Entry(root.Via.Ref)) {
		root = root.Via
	}
	because := func(reason StepReason, subject object.Ref) Step {
		return Step{Reason: reason, Object: subject, Other: root.Ref, Arriving: with == s.to}
	}
	matching := because(Matching, root.Ref)
	var failing *api.Term
	if with.Ready && root.Selects(with.Lookup) {
		failing = root.Terms.Failing(without.Lookup)
	}
	other := without.Graph.Profile(root.Ref)
	switch {
	case root.Via == nil && other == nil && root.Generated != nil:
		change.Cause = s.generatedPresence(change, root.Profile, with, without)
	case without.cluster == nil:
		change.Cause = []Step{because(ClusterExists, root.Ref), matching}
	case root.Via != nil:
		change.Cause = []Step{because(DependsOn, root.Via.Ref)}
	case other == nil:
		change.Cause = []Step{because(ObjectExists, root.Ref)}
	case failing != nil:
		change.label, change.Cause = failing.Key, append(s.labelChain(failing.Key), matching)
	case with.Ready && !without.Ready:
		change.Cause = []Step{because(ClusterIsReady, root.Ref), matching}
	case s.Summaries.Any() && (s.Before.Graph.For(s.from.Target).Entry(root.Ref) == nil) == (with == s.from):
		change.Cause = []Step{because(HasSummary, root.Ref)}
	case root.Way != rollout.Direct && len(root.Spec.SetRefs) > 0 && slices.Equal(root.Spec.SetRefs, other.Spec.SetRefs):
		set := s.setBehind(root.Profile, with)
		if picking := with.Graph.Sets[set]; picking != nil && picking.Terms.Failing(without.Lookup) != nil {
			change.label = picking.Terms.Failing(without.Lookup).Key
		}
		change.Cause = append(s.labelChain(change.label), because(SetChanges, set), matching)
	default:
		change.Cause = []Step{because(PlacementChanges, root.Ref), matching}
	}
	if root != entry {
		change.Cause = append(change.Cause, Step{Reason: IsPrerequisite, Object: entry.Ref, Other: entry.Via.Ref})
	}
}

func isKept(entry *rollout.Entry) bool { return entry != nil && entry.Way != rollout.MaybeDropped }

// setBehind returns the set through which a profile is on a cluster.
func (s *step) setBehind(p *rollout.Profile, on *side) object.Ref {
	at := slices.IndexFunc(p.Spec.SetRefs, func(name string) bool { return on.Graph.Picked(p.SetRef(name), on.Target) != rollout.NoWay })
	return p.SetRef(p.Spec.SetRefs[max(at, 0)])
}

// readsThatDiffer returns what either state's rendering read, and the other state has otherwise.
func (s *step) readsThatDiffer(t touch) (keys []world.Key) {
	if t.before == t.after || s.from.cluster == nil || s.to.cluster == nil {
		return nil
	}
	if t.before != nil {
		keys = t.before.Reads.Differing(s.ctx, s.viewOf(s.to))
	}
	if t.after != nil {
		seen := map[world.Key]bool{}
		for _, key := range keys {
			seen[key] = true
		}
		later := t.after.Reads.Differing(s.ctx, s.viewOf(s.from))
		keys = append(keys, slices.DeleteFunc(later, func(key world.Key) bool { return seen[key] })...)
	}
	return keys
}

// explainEdit says why the content of a profile changes: its spec, or the first of its reads that differs.
func (s *step) explainEdit(change *Change, t touch) {
	if t.later != nil && !t.old.SameSpec(t.later) {
		change.Cause = []Step{{Reason: IsEdited, Object: t.Ref}}
		if t.old.Generated != nil && t.later.Generated != nil {
			change.Cause = generatedEdit(t.old.Profile, t.later)
		}
		return
	}
	keys := s.readsThatDiffer(t)
	if len(keys) == 0 {
		return
	}
	key := keys[0]
	first := Step{Reason: ObjectChanges, Object: key.Object}
	switch {
	case key.Part == world.ClusterVersion:
		first = Step{Reason: ClusterFieldChanges, Path: "version"}
	case key.Part == world.ClusterField || key.Object == s.from.Ref:
		first = Step{Reason: ClusterFieldChanges, Path: strings.Join(key.Steps(), ".")}
		if change.label = s.labelBehind(key.Steps()); change.label != "" {
			change.Cause = append(s.labelChain(change.label), Step{Reason: IsRead, Object: t.Ref})
			return
		}
	case key.Part == world.Files:
		first = Step{Reason: FilesChange, Object: key.Object, Path: key.Path}
	case key.Part == world.Candidates:
	case s.viewOf(s.from).Find(s.ctx, key.Object).Object == nil:
		first = Step{Reason: ObjectExists, Object: key.Object, Arriving: true}
	case s.viewOf(s.to).Find(s.ctx, key.Object).Object == nil:
		first.Reason = ObjectExists
	}
	change.Cause = []Step{first, {Reason: IsRead, Object: t.Ref}}
}

// labelBehind returns the key of a changed label that is at or below a field of the cluster, or "".
func (s *step) labelBehind(path []string) string {
	for _, label := range s.labels {
		if full := []string{"metadata", "labels", label.Key}; len(path) <= len(full) && slices.Equal(path, full[:len(path)]) {
			return label.Key
		}
	}
	return ""
}

// labelChain returns the classifier and the label change behind a key.
func (s *step) labelChain(key string) []Step {
	at := slices.IndexFunc(s.labels, func(change classify.Change) bool { return change.Key == key })
	if at < 0 {
		return nil
	}
	return []Step{{Reason: LabelOwner, Label: s.labels[at]}, {Reason: LabelChanges, Label: s.labels[at]}}
}
