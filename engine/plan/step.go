package plan

import (
	"cmp"
	"maps"
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/classify"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/inventory"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/marker"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/render"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/rollout"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/world"
)

// step is one cluster's way from its earlier inventory to its later one.
type step struct {
	*planner
	from, to  *side
	pairs     []*pair
	touched   []touch
	labels    []classify.Change
	transient []transientLabels
	// edited is set if the cluster's own object changes.
	edited bool

	// private is set once it has read something of its cluster that its stepKey lacks, so that no other may share it.
	private bool
	byRef   map[object.Ref]touch
	// rendered are the profiles whose content is in the inventories. The others cannot meet what changes.
	rendered      map[object.Ref]bool
	before, after *inventory.Inventory

	changes  []Change
	findings []finding.Finding
	// unread are the charts that change and are not at hand.
	unread []string
}

func (s *step) run() *step {
	s.byRef, s.private = make(map[object.Ref]touch, len(s.touched)), s.transient != nil || s.from.Assumed != nil
	for _, t := range s.touched {
		s.byRef[t.Ref] = t
	}
	mixed := s.mixedStates()
	s.chooseRendered(mixed)
	s.before = s.assume()
	s.after = s.before.Next(s.wishes())
	difference := s.diff(s.before, s.after)
	s.addPassingLosses(difference, mixed)
	difference.cascade()
	for _, each := range s.pairs {
		if change, changes := s.changeOf(each, difference); changes {
			s.changes = append(s.changes, change)
		}
	}
	slices.SortStableFunc(s.changes, InOrder)
	s.findings = append(s.findings, difference.findings...)
	s.unread = difference.unread
	s.warn()
	s.warnOfDeadlocks()
	// The planner keeps every step, and needs no more of it than its results.
	s.before, s.after, s.byRef, s.rendered = nil, nil, nil, nil
	return s
}

// chooseRendered takes the profiles that change, and those that could own what these deploy.
func (s *step) chooseRendered(mixed []*mixedState) {
	s.rendered = map[object.Ref]bool{}
	var charts, plain bool
	for _, m := range mixed {
		maps.Copy(s.rendered, m.odd)
	}
	for _, each := range s.pairs {
		if _, touched := s.byRef[each.Ref]; touched || s.rendered[each.Ref] {
			s.rendered[each.Ref] = true
			charts, plain = charts || each.has(hasCharts), plain || each.has(hasPlain)
		}
	}
	for _, each := range s.pairs {
		if charts && each.has(hasCharts) || plain && each.has(hasPlain) {
			s.rendered[each.Ref] = true
		}
	}
}

func hasCharts(p *rollout.Profile) bool { return len(p.Spec.HelmCharts) > 0 }
func hasPlain(p *rollout.Profile) bool {
	return len(p.Spec.PolicyRefs)+len(p.Spec.KustomizationRefs) > 0
}

func (p *pair) has(content func(*rollout.Profile) bool) bool {
	return p.old != nil && content(p.old.Profile) || p.later != nil && content(p.later)
}

// render returns a profile's content in a view, which the stepKey does not cover.
func (s *step) render(view *world.View, profile *rollout.Profile) *render.Content {
	content := s.Renderer.Render(s.ctx, view, profile)
	s.private = s.private || content.Reads.OfCluster()
	return content
}

// contents returns a profile's content in both states. One that is not touched has the same in both.
func (s *step) contents(each *pair) touch {
	if t, touched := s.byRef[each.Ref]; touched {
		return t
	}
	content := s.render(s.viewOf(s.from), each.old.Profile)
	return touch{each, content, content}
}

func (s *step) unitsOf(each *pair) (before, after []*render.Unit) {
	if !s.rendered[each.Ref] {
		return nil, nil
	}
	t := s.contents(each)
	if t.before != nil {
		before = t.before.Units
	}
	if t.after != nil {
		after = t.after.Units
	}
	return before, after
}

// assume returns the earlier inventory. Where equal tiers raced, it takes it that the one which goes or changes has won.
func (s *step) assume() *inventory.Inventory {
	risk := func(each *pair) int {
		_, touched := s.byRef[each.Ref]
		return int(flag(each.now == nil)) + int(flag(touched))
	}
	pairs := slices.SortedStableFunc(slices.Values(s.pairs), func(a, b *pair) int { return risk(b) - risk(a) })
	var wishes []inventory.Wish
	for _, each := range pairs {
		if each.old != nil {
			units, _ := s.unitsOf(each)
			wishes = append(wishes, inventory.Wish{Ref: each.Ref, Profile: each.old.Profile, Entry: each.old, Units: units})
		}
	}
	assumed := inventory.Assume(wishes)
	for _, each := range s.pairs {
		t, touched := s.byRef[each.Ref]
		if summary := s.Summaries.Summary(s.from.Ref, each.Ref); touched && summary != nil && t.old != nil {
			record := inventory.ReadRecord(t.Ref, summary, s.configuration())
			if inForce := s.Summaries.InForce(s.ctx, s.Before.Graph, s.from.Ref, t.Ref); !inForce.Spec.DryRun() {
				record.Units = s.render(s.viewOf(s.from), inForce).Units
			}
			assumed.Observe(t.Ref, record)
		}
	}
	s.private = s.private || s.Summaries.Any()
	return assumed
}

func (s *step) configuration() *object.Object {
	if !s.Summaries.Any() {
		return nil
	}
	all := s.configurations.Get(api.ClusterConfiguration, func() *object.Set {
		return inventory.Configurations(s.ctx, s.Before.World.Objects)
	})
	return all.Find(inventory.ConfigurationOf(s.from.Ref))
}

func (s *step) wishes() []inventory.Wish {
	wishes := make([]inventory.Wish, len(s.pairs))
	for i, each := range s.pairs {
		_, units := s.unitsOf(each)
		wishes[i] = inventory.Wish{Ref: each.Ref, Profile: each.later, Entry: each.now, Units: units}
		switch {
		case s.deregisters():
			wishes[i].Imposed = inventory.Left
		case s.to.cluster == nil:
			wishes[i].Imposed = inventory.Withdrawn
		}
	}
	s.linger(wishes)
	return wishes
}

// linger keeps the profiles that stay although the rollout lacks them: a deleted prerequisite that
// is still needed, and the prerequisites of that, or of a profile that cannot be read.
func (s *step) linger(wishes []inventory.Wish) {
	byRef := make(map[object.Ref]*inventory.Wish, len(wishes))
	for i := range wishes {
		byRef[wishes[i].Ref] = &wishes[i]
	}
	var keepPrerequisites func(of *rollout.Profile, onlyDeleted bool)
	keepPrerequisites = func(of *rollout.Profile, onlyDeleted bool) {
		for _, name := range of.Spec.DependsOn {
			wish, old := byRef[of.Sibling(name)], s.from.rollout.Entry(of.Sibling(name))
			if old != nil && wish != nil && wish.Entry == nil && wish.Imposed == inventory.Absent && (wish.Profile == nil || !onlyDeleted) {
				wish.Imposed = inventory.Frozen
				keepPrerequisites(old.Profile, false)
			}
		}
	}
	for _, wish := range wishes {
		if old := s.from.rollout.Entry(wish.Ref); old != nil && wish.Profile != nil && wish.Profile.Unreadable {
			keepPrerequisites(old.Profile, false)
		} else if wish.Entry != nil {
			keepPrerequisites(wish.Entry.Profile, true)
		}
	}
}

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
