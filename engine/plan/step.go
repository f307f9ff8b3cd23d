package plan

import (
	"maps"
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/classify"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/inventory"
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
