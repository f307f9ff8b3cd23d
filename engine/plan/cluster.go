package plan

import (
	"cmp"
	"encoding/binary"
	"reflect"
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/classify"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/render"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/rollout"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/world"
)

// pair is one profile that is on a cluster in either state.
type pair struct {
	object.Ref
	// old and now are nil where it does not go there. earlier and later are nil where it does not exist.
	old, now       *rollout.Entry
	earlier, later *rollout.Profile
	// edited is set if it comes, goes or has another spec, and mayRead if something that it names may have changed.
	edited, mayRead bool
}

// profilePairs are the same for all clusters that have the same rollouts.
type profilePairs struct {
	all []*pair
	// suspects are those that may change on a cluster which itself does not.
	suspects []*pair
}

func (p *planner) pairProfiles(from, to *rollout.Rollout) *profilePairs {
	return p.pairs.Get([2]*rollout.Rollout{from, to}, func() *profilePairs {
		pairs := &profilePairs{all: make([]*pair, 0, len(from.Entries))}
		add := func(ref object.Ref, old, now *rollout.Entry) {
			each := &pair{Ref: ref, old: old, now: now, earlier: p.Before.Graph.Profile(ref), later: p.After.Graph.Profile(ref)}
			each.edited = old == nil || now == nil || !sameEntry(old, now)
			each.mayRead = each.edited || p.readsChange(now.Profile)
			if pairs.all = append(pairs.all, each); each.mayRead {
				pairs.suspects = append(pairs.suspects, each)
			}
		}
		for _, old := range from.Entries {
			add(old.Ref, old, to.Entry(old.Ref))
		}
		for _, now := range to.Entries {
			if from.Entry(now.Ref) == nil {
				add(now.Ref, nil, now)
			}
		}
		return pairs
	})
}

func sameEntry(old, now *rollout.Entry) bool {
	settled := old.Way.Certain() && now.Way.Certain() || old.Way == now.Way && old.Way.Steady()
	return settled && (old.Hangs == nil) == (now.Hangs == nil) && old.SameSpec(now.Profile)
}

// readsChange reports, without rendering, whether anything that a profile names may differ between the states.
func (p *planner) readsChange(profile *rollout.Profile) bool {
	return p.readsChanged.Get(profile, func() bool {
		return slices.ContainsFunc(render.References(profile), func(r render.Reference) bool {
			kind := r.Pattern.Kind
			if api.IsCluster(kind) || kind.Group == api.FluxSourceGroup {
				return true // labels and files change without their objects
			}
			if r.Literal() {
				return p.differs(r.Pattern) || p.differs(object.Ref{Kind: kind, Name: r.Pattern.Name})
			}
			return slices.ContainsFunc(p.changedOfKind(kind), func(ref object.Ref) bool { return world.Fits(r.Pattern, ref) })
		})
	})
}

// differs reports whether an object of either state's files is another in the other state.
func (p *planner) differs(ref object.Ref) bool {
	before, after := p.Before.World, p.After.World
	if before.Files.Find(ref) == nil && after.Files.Find(ref) == nil {
		return false
	}
	return !world.Same(before.Find(p.ctx, ref).Object, after.Find(p.ctx, ref).Object)
}

func (p *planner) changedOfKind(kind object.Kind) []object.Ref {
	return p.changedObjects.Get(kind, func() (changed []object.Ref) {
		for _, o := range slices.Concat(p.Before.World.Files.OfKind(kind), p.After.World.Files.OfKind(kind)) {
			if p.differs(o.Ref) {
				changed = append(changed, o.Ref)
			}
		}
		return changed
	})
}

// touch is a profile that changes on a cluster, with its content in each state where that is needed.
type touch struct {
	*pair
	before, after *render.Content
}

// stepKey is all that a cluster's changes depend on, unless its step is private.
type stepKey struct {
	pairs *profilePairs
	// rest covers its label changes, its sets, its own state, and the content of what is touched.
	rest string
}

func (p *planner) planCluster(c *Cluster) {
	from, to := p.sideOf(&p.Before, c, c.Before), p.sideOf(&p.After, c, c.After)
	c.LabelChanges, c.rollouts = labelChanges(from, to), [2]*rollout.Rollout{from.rollout, to.rollout}
	pairs := p.pairProfiles(from.rollout, to.rollout)
	edited := c.Before == nil || c.After == nil || !world.Same(c.Before.Object, c.After.Object)
	suspects := pairs.suspects
	if edited || c.LabelChanges != nil || slices.ContainsFunc(render.Providers(c.After.Object), p.differs) {
		suspects = pairs.all
	}
	var touched []touch
	for _, each := range suspects {
		if t := p.touch(each, from, to); each.edited || !sameContent(t.before, t.after) {
			touched = append(touched, t)
		}
	}
	transient := p.transient[c.Latest().Ref]
	if touched == nil && transient == nil && len(c.LabelChanges) < 2 {
		return
	}
	compute := func() *step {
		s := &step{
			planner:   p,
			from:      from,
			to:        to,
			pairs:     pairs.all,
			touched:   touched,
			labels:    c.LabelChanges,
			edited:    edited,
			transient: transient,
		}
		return s.run()
	}
	planned := p.steps.Get(stepKey{pairs, signature(from, to, c.LabelChanges, touched, edited)}, compute)
	if planned.from != from && (planned.private || transient != nil || c.StandIn != nil) {
		planned = compute()
	}
	c.Changes, c.findings, c.unread = slices.Clone(planned.changes), planned.findings, planned.unread
	for i := range c.Changes {
		if change := &c.Changes[i]; change.label != "" {
			change.Objects = p.objectsBehind(c, change.label)
		}
	}
}

func (p *planner) touch(each *pair, from, to *side) touch {
	t := touch{pair: each}
	if each.old != nil {
		t.before = p.Renderer.Render(p.ctx, p.viewOf(from), each.old.Profile)
	}
	if each.needsLater() && to.cluster != nil {
		t.after = p.Renderer.Render(p.ctx, p.viewOf(to), each.later)
	}
	return t
}

// needsLater reports whether the later content counts. It does for a profile that leaves its content behind, too.
func (p *pair) needsLater() bool {
	return p.now != nil || p.later != nil && p.later.Spec.LeavesPolicies()
}

func sameContent(before, after *render.Content) bool {
	return before == after || slices.EqualFunc(before.Units, after.Units, sameUnit)
}

func sameUnit(a, b *render.Unit) bool { return a.Digest == b.Digest && a.Name == b.Name }

func signature(from, to *side, labels []classify.Change, touched []touch, edited bool) string {
	text := make([]byte, 0, 256)
	for _, s := range []*side{from, to} {
		text = append(text, flag(s.cluster == nil), flag(s.Ready), flag(s.Down), flag(s.cluster != nil && api.Paused(s.cluster.Object)))
		if s.cluster != nil {
			text = append(text, api.KubeVersion(s.cluster.Object)...)
		}
	}
	text = append(append(text, flag(edited)), cmp.Or(to.cluster, from.cluster).Kind.Name...)
	for _, change := range labels {
		text = append(text, describeLabel(change)+"\x00"+change.Owner+"\x00"...)
	}
	for _, t := range touched {
		for _, content := range []*render.Content{t.before, t.after} {
			// The renderer keeps every content, so its address stands for it.
			text = binary.AppendUvarint(text, uint64(reflect.ValueOf(content).Pointer()))
		}
	}
	return string(text)
}

func flag(set bool) byte {
	if set {
		return '1'
	}
	return '0'
}
