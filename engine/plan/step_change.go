package plan

import (
	"cmp"
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/inventory"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/marker"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/render"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/rollout"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/world"
)

// changeOf puts together what happens to one profile.
func (s *step) changeOf(each *pair, difference *difference) (change Change, changes bool) {
	d, fate := difference.deltas[each.Ref], s.after.Fates[each.Ref]
	if _, touched := s.byRef[each.Ref]; d == nil && !touched {
		return change, false
	}
	d = difference.of(each.Ref)
	s.notePlacementGaps(each, d, difference)
	staysEdited := each.old != nil && each.now != nil && each.edited
	if staysEdited && (fate == inventory.Applied || each.now.Spec.SyncMode != each.old.Spec.SyncMode) {
		d.details = append(d.details, settingChanges(each.old.Profile, each.now.Profile)...)
	}
	change = Change{Before: each.earlier, After: each.later, Withdrawn: d.withdrawn, May: d.may}
	if each.old != nil {
		change.Before = each.old.Profile
	}
	if change.Action = s.actionOf(each, d); change.Action == "" {
		return change, false
	}
	change.Kind, change.Name, change.wave = each.Kind.Name, each.Name, cmp.Or(each.now, each.old).Wave
	change.Added = d.added()
	change.Resources, change.Details = d.sorted(change.Action)
	change.Waits = s.waitOf(each, &change, d)
	if change.May.IsZero() {
		change.May = s.conditionOf(each)
	}
	s.explain(&change, each, d)
	return change, true
}

func (s *step) actionOf(each *pair, d *delta) Action {
	arrives := each.old == nil || each.old.Spec.DryRun() || each.old.Hangs != nil && each.now != nil && each.now.Hangs == nil
	switch fate := s.after.Fates[each.Ref]; {
	case d.leavesWhole():
		return Withdraw
	case fate == inventory.Left && !each.old.Spec.DryRun():
		return Leave
	case d.withdrawn == nil && d.has(NotSeen):
		return Unknown
	case fate == inventory.Applied && arrives:
		return Deploy
	case d.withdrawn == nil && (d.has(PassesTo) || d.has(StaysWith)):
		return Handover
	case len(d.withdrawn)+len(d.resources)+len(d.details) > 0:
		return Update
	}
	return ""
}

func (s *step) waitOf(each *pair, change *Change, d *delta) Wait {
	switch cluster := s.to.cluster; {
	case cluster != nil && api.Paused(cluster.Object):
		return Wait{Reason: ClusterPaused}
	case change.Subject().Paused():
		return Wait{Reason: ProfilePaused}
	case cluster != nil && !s.to.Ready && change.Action != Withdraw:
		return Wait{Reason: ClusterNotReady}
	case each.now != nil && each.now.Hangs != nil:
		return Wait{Reason: Hanging, Prerequisite: each.now.Hangs.String()}
	case change.Action != Update || !change.May.IsZero():
		return Wait{}
	case change.Withdrawn != nil && d.stillFails:
		return Wait{Reason: Failing}
	case s.goesUnnoticed(each):
		return Wait{Reason: NextRedeploy}
	}
	return Wait{}
}

// goesUnnoticed reports whether all that changes is something for which Sveltos does not redeploy:
// a field of the cluster that policyRefs or a release's name read, or the chart behind the same version and values.
func (s *step) goesUnnoticed(each *pair) bool {
	t, touched := s.byRef[each.Ref]
	if !touched || t.before == nil || t.after == nil || len(t.before.Units) != len(t.after.Units) {
		return false
	}
	isElsewhere := func(key world.Key) bool { return !key.InCluster() }
	onlyCluster := !each.edited && !slices.ContainsFunc(s.readsThatDiffer(t), isElsewhere)
	watchesCluster := slices.ContainsFunc(each.now.Spec.TemplateResourceRefs, func(r api.TemplateResource) bool {
		return api.IsCluster(r.Resource.Target())
	})
	patched := len(each.now.Spec.Patches)+len(each.now.Spec.PatchesFrom) > 0
	unnoticed := false
	for i, old := range t.before.Units {
		switch now := t.after.Units[i]; {
		case sameUnit(old, now):
		case patched || watchesCluster:
			return false
		case onlyCluster && now.Feature == api.Resources && old.Name == now.Name,
			sameUpgrade(old, now) && (onlyCluster || old.Name == now.Name):
			unnoticed = true
		default:
			return false
		}
	}
	return unnoticed
}

func sameUpgrade(old, now *render.Unit) bool {
	return old.Release != nil && now.Release != nil && old.Release.Version != "" && old.Release.Version == now.Release.Version &&
		old.Uninstalls() == now.Uninstalls() && sameValues(old, now)
}

// conditionOf says on what it depends whether a profile is on the cluster.
func (s *step) conditionOf(each *pair) Condition {
	var condition Condition
	for _, entry := range []*rollout.Entry{each.old, each.now} {
		if entry != nil {
			condition.Way = max(condition.Way, entry.Way)
		}
	}
	if s.from.Assumed != nil && each.now == nil && each.later != nil {
		if term := s.from.Assumed.Unimplied(each.later.Terms); term != nil && s.from.Assumed.Unimplied(api.Terms{term.Opposite()}) != nil {
			condition.Outside, condition.Named = term.Opposite().String(), !marker.In(s.from.Name)
		}
	}
	return condition
}
