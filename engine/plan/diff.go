package plan

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/inventory"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/render"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/world"
)

// difference is what changes between two inventories of a cluster, by profile.
type difference struct {
	*step
	earlier, later *inventory.Inventory
	deltas         map[object.Ref]*delta
	findings       []finding.Finding
	unread         []string
}

func (s *step) diff(earlier, later *inventory.Inventory) *difference {
	d := &difference{step: s, earlier: earlier, later: later, deltas: map[object.Ref]*delta{}}
	d.diffResources()
	d.diffReleases()
	for _, each := range s.pairs {
		if s.rendered[each.Ref] {
			d.diffUnits(each.Ref)
		}
	}
	d.reportConflicts()
	for _, each := range s.pairs {
		d.countWithdrawals(each.Ref)
	}
	return d
}

func (d *difference) of(profile object.Ref) *delta {
	if d.deltas[profile] == nil {
		d.deltas[profile] = &delta{}
	}
	return d.deltas[profile]
}

func (d *difference) diffResources() {
	var gone, added []*inventory.Holding
	for key, old := range d.earlier.Resources {
		if now := d.later.Resources[key]; now == nil {
			gone = append(gone, old)
		} else if now.Owner.Name != "" && (old.Resource != now.Resource || old.Owner != now.Owner || now.Remade != inventory.InPlace) {
			d.diffResource(old, now)
		}
	}
	for key, now := range d.later.Resources {
		if d.earlier.Resources[key] == nil {
			added = append(added, now)
		}
	}
	d.diffSets(gone, added)
}

var remakeReasons = map[inventory.Remake]DetailReason{
	inventory.OtherProfile:   MovesToProfile,
	inventory.OtherFeature:   MovesToFeature,
	inventory.OtherReference: MovesToReference,
}

// diffResource compares a plain resource that is there before and after.
func (d *difference) diffResource(old, now *inventory.Holding) {
	about := []object.Ref{old.Resource.Shown()}
	if now.Remade != inventory.InPlace {
		giver := d.of(old.Owner)
		giver.touch(RecreateResource, old, now)
		giver.note(Detail{Reason: remakeReasons[now.Remade], After: now.Unit, Other: now.Owner, Resources: about})
		if old.Owner != now.Owner {
			d.of(now.Owner).touch(CreateResource, nil, now)
		}
		return
	}
	if old.Owner != now.Owner && old.Owner.Name != "" {
		d.of(old.Owner).note(Detail{Reason: PassesTo, Other: now.Owner, Resources: about})
		d.of(now.Owner).note(Detail{Reason: TakenFrom, Other: old.Owner, Resources: about})
	}
	if old.Resource.Content != nil && !reflect.DeepEqual(old.Resource.Content, now.Resource.Content) {
		d.edit(old, now)
	}
}

// diffSets takes resources that go and come. One whose kind may have no namespace may be among both.
func (d *difference) diffSets(gone, added []*inventory.Holding) {
	anywhere := func(h *inventory.Holding) inventory.Key {
		return inventory.Key{Ref: object.Ref{Kind: h.Resource.Kind, Name: h.Resource.Name}, Local: h.Unit.Local}
	}
	slices.SortFunc(gone, byIdentity)
	slices.SortFunc(added, byIdentity)
	elsewhere, matched := map[inventory.Key]*inventory.Holding{}, map[*inventory.Holding]bool{}
	for _, now := range added {
		elsewhere[anywhere(now)] = now
	}
	for _, old := range gone {
		now := elsewhere[anywhere(old)]
		scope := render.Namespaced
		if now != nil && now.Owner == old.Owner && !matched[now] {
			scope = d.scopeOf(old.Resource, now.Resource)
		}
		switch scope {
		case render.Namespaced:
			d.of(old.Owner).touch(DeleteResource, old, nil)
			continue
		case render.UnknownScope:
			d.cannotSee(now.Owner, old.Unit, now.Unit, &world.Gap{Reason: world.UnknownScope, Subject: old.Resource.Shown().String()})
		case render.ClusterWide:
			if !reflect.DeepEqual(old.Resource.InScope(scope).Content, now.Resource.InScope(scope).Content) {
				d.of(now.Owner).touch(UpdateResource, old, now)
			}
		}
		matched[now] = true
	}
	for _, now := range added {
		if !matched[now] {
			d.of(now.Owner).touch(CreateResource, nil, now)
		}
	}
}

func byIdentity(a, b *inventory.Holding) int { return a.Resource.ID.Compare(b.Resource.ID) }

// diffUnits notes the units that come, go, fail or cannot be seen.
func (d *difference) diffUnits(profile object.Ref) {
	var before, after []*render.Unit
	if deployment := d.earlier.Deployments[profile]; deployment != nil {
		before = deployment.Units
	}
	if deployment := d.later.Deployments[profile]; deployment != nil {
		after = deployment.Units
	}
	switch d.later.Fates[profile] {
	case inventory.Absent, inventory.Frozen:
		return
	case inventory.Left:
		after = d.later.Leaving[profile]
	case inventory.Applied:
		for _, unit := range after {
			d.diffUnit(profile, inventory.Counterpart(unit, before), unit, before)
		}
	}
	for _, old := range before {
		if inventory.Counterpart(old, after) == nil {
			d.of(profile).removed = append(d.of(profile).removed, old)
		}
	}
}

// diffUnit compares a unit that is applied with the same entry before, which may be nil.
func (d *difference) diffUnit(profile object.Ref, old, now *render.Unit, earlier []*render.Unit) {
	if old != nil && sameUnit(old, now) {
		if _, touched := d.byRef[profile]; touched && now.Feature != api.Helm && now.Output().Failure != nil {
			d.of(profile).stillFails = true
		}
		return
	}
	delta := d.of(profile)
	if inventory.FailsAnew(now, earlier) {
		delta.note(Detail{Reason: Fails, Before: old, After: now})
		d.findings = append(d.findings, now.Output().Failure.Finding(d.ctx, d.After.World, d.later.Deployments[profile].Object, now))
		return
	}
	switch {
	case old == nil:
		delta.note(Detail{Reason: UnitAdded, After: now})
		d.countUnread(now)
		if now.Release != nil {
			d.reportHeldRelease(profile, now)
		}
	case now.Output().Unread: // it fails as before
		d.compareGaps(profile, old, now)
	case now.Feature == api.Helm && old.Name == now.Name:
		if held := d.later.Releases[now.Release.Path()]; held == nil || held.Owner != profile || old.Uninstalls() {
			delta.note(Detail{Reason: UnitChanges, Before: old, After: now})
		}
	case !d.compareGaps(profile, old, now) && !now.Output().Seen():
		delta.note(Detail{Reason: UnitChanges, Before: old, After: now})
	}
}

// countWithdrawals counts each of a profile's losses once, at its highest level.
func (d *difference) countWithdrawals(profile object.Ref) {
	fate := d.later.Fates[profile]
	if d.deltas[profile] == nil && fate != inventory.Withdrawn {
		return
	}
	delta := d.of(profile)
	losing := map[string]bool{}
	for _, unit := range delta.uninstalled {
		losing[unit.Name] = true
	}
	for _, r := range delta.resources {
		losing[r.Unit.Name] = losing[r.Unit.Name] || r.Lost()
	}
	var leaving []*render.Unit
	for _, unit := range delta.removed {
		if losing[unit.Name] || unit.Feature != api.Helm && !unit.Output().Seen() {
			leaving = append(leaving, unit)
		} else if !d.noteOtherOwner(profile, unit) && fate == inventory.Applied {
			delta.note(Detail{Reason: UnitRemoved, Before: unit})
		}
	}
	if fate == inventory.Withdrawn {
		d.withdrawProfile(profile, leaving)
		return
	}
	whole := map[string]bool{}
	for _, withdrawal := range delta.withdrawn {
		whole[withdrawal.Unit] = true
	}
	for _, unit := range leaving {
		whole[unit.Name] = true
		delta.withdraw(Withdrawal{Profile: profile, Unit: unit.Name})
	}
	for _, r := range delta.resources {
		if r.Lost() && !whole[r.Unit.Name] {
			delta.withdraw(Withdrawal{Profile: profile, Unit: r.Unit.Name, Resource: r.Before})
		}
	}
}

// withdrawProfile counts a profile that leaves, unless it loses nothing because others have its content, or it was only a dry run.
func (d *difference) withdrawProfile(profile object.Ref, leaving []*render.Unit) {
	delta := d.of(profile)
	loses := leaving != nil || slices.ContainsFunc(delta.resources, ResourceChange.Lost)
	if !loses && (delta.has(PassesTo) || delta.has(StaysWith) || d.earlier.Deployments[profile].Spec.DryRun()) {
		return
	}
	delta.withdrawn = []Withdrawal{{Profile: profile}}
	for _, unit := range leaving {
		delta.note(Detail{Reason: UnitLeaves, Before: unit})
	}
}

// noteOtherOwner reports whether another profile has what a unit that leaves would deploy.
func (d *difference) noteOtherOwner(profile object.Ref, unit *render.Unit) bool {
	var old, now *inventory.Holding
	if unit.Release != nil {
		old, now = d.earlier.Releases[unit.Release.Path()], d.later.Releases[unit.Release.Path()]
	} else if resources := unit.Output().Resources; len(resources) > 0 {
		key := inventory.Key{Ref: resources[0].ID, Local: unit.Local}
		old, now = d.earlier.Resources[key], d.later.Resources[key]
	}
	other := cmp.Or(now, old)
	if other == nil || other.Owner == profile || other.Owner.Name == "" {
		return false
	}
	if old == nil || old.Owner != profile {
		d.of(profile).note(Detail{Reason: StaysWith, Before: unit, Other: other.Owner})
	}
	return true
}
