package plan

import (
	"reflect"
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/inventory"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/render"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/world"
)

func (d *difference) diffReleases() {
	for release, old := range d.earlier.Releases {
		if now := d.later.Releases[release]; old.Installed() && (now == nil || old.Unit != now.Unit || old.Owner != now.Owner) {
			d.diffRelease(old, now)
		}
	}
	for release, now := range d.later.Releases {
		old := d.earlier.Releases[release]
		switch {
		case now.Installed() && !old.Installed():
			if !d.wasUnresolved(now) {
				d.eachResource(now, func(h *inventory.Holding) { d.of(now.Owner).touch(CreateResource, nil, h) })
			}
		case !now.Installed() && (old == nil || old.Installed()):
			// Whoever installed it, also by hand.
			d.of(now.Owner).withdraw(Withdrawal{Profile: now.Owner, Unit: now.Unit.Name, ByEntry: true})
		}
	}
}

// wasUnresolved reports whether a release was there under a name that was not known.
func (d *difference) wasUnresolved(now *inventory.Holding) bool {
	if earlier := d.earlier.Deployments[now.Owner]; earlier != nil {
		old := inventory.Counterpart(now.Unit, earlier.Units)
		return old != nil && old.Name != now.Unit.Name
	}
	return false
}

// eachResource visits the resources of a release.
func (d *difference) eachResource(release *inventory.Holding, visit func(*inventory.Holding)) {
	for _, resource := range release.Unit.Output().Resources {
		visit(&inventory.Holding{Owner: release.Owner, Unit: release.Unit, Resource: resource})
	}
}

// diffRelease compares a release that was installed with what is in its place, which may be nil.
func (d *difference) diffRelease(old, now *inventory.Holding) {
	switch {
	case now == nil:
		d.of(old.Owner).uninstalled = append(d.of(old.Owner).uninstalled, old.Unit)
		d.uninstall(old, old.Owner, nil)
	case now.Owner.Name == "": // left behind
	case !now.Installed():
		d.uninstall(old, now.Owner, nil)
		if d.later.Fates[old.Owner] == inventory.Withdrawn {
			d.of(old.Owner).note(Detail{Reason: PassesTo, Before: old.Unit, Other: now.Owner})
		}
	case now.Remade != inventory.InPlace:
		giver := d.of(old.Owner)
		giver.uninstalled = append(giver.uninstalled, old.Unit)
		giver.note(Detail{Reason: SuccessorIsLate, Before: old.Unit, Other: now.Owner})
		d.uninstall(old, old.Owner, now.Unit)
		d.eachResource(now, func(h *inventory.Holding) { d.of(now.Owner).touch(CreateResource, nil, h) })
	default:
		if old.Owner != now.Owner && old.Owner.Name != "" {
			d.handOver(old, now)
		}
		if old.Unit.Digest != now.Unit.Digest {
			d.upgrade(old, now)
		}
	}
}

// uninstall lists a release's resources as lost by a profile. Those that a successor's unit has are made again.
func (d *difference) uninstall(old *inventory.Holding, by object.Ref, successor *render.Unit) {
	var again map[object.Ref]bool
	if successor != nil {
		again = idsOf(successor.Output())
	}
	d.eachResource(old, func(h *inventory.Holding) {
		switch {
		case h.Resource.Kept:
		case again[h.Resource.ID]:
			d.of(by).touch(RecreateResource, h, nil)
		default:
			d.of(by).touch(DeleteResource, h, nil)
		}
	})
}

func (d *difference) handOver(old, now *inventory.Holding) {
	d.of(old.Owner).note(Detail{Reason: PassesTo, Before: old.Unit, Other: now.Owner})
	giver := d.later.Deployments[old.Owner]
	if giver != nil && inventory.Counterpart(old.Unit, giver.Units) != nil {
		d.of(now.Owner).note(Detail{Reason: TakenFrom, After: now.Unit, Other: old.Owner})
		return
	}
	earlier, successor := d.Before.Graph.Profile(now.Owner), d.later.Deployments[now.Owner]
	if !d.earlier.Registered(now.Owner, now.Unit) && (earlier == nil || earlier.ContentDigest() != successor.ContentDigest()) {
		d.findings = append(d.findings, finding.HandoverOrder.New("it takes %s over from %s in the change that adds it; apply it first",
			now.Unit.Name, old.Owner).At(successor.Object, "spec.helmCharts"))
	}
}

// upgrade compares a release that stays installed.
func (d *difference) upgrade(old, now *inventory.Holding) {
	delta, detail := d.of(now.Owner), Detail{Reason: UnitChanges, Before: old.Unit, After: now.Unit}
	before, after := old.Unit.Output(), now.Unit.Output()
	count := len(delta.resources)
	described := d.compareGaps(now.Owner, old.Unit, now.Unit)
	if before.Seen() && after.Seen() {
		d.diffManifests(old, now)
		d.diffOtherRenderings(old, now)
	}
	d.noteKeptValues(now.Owner, old.Unit, now.Unit)
	if a, b := old.Unit.Release, now.Unit.Release; a.Version != b.Version || a.Chart != b.Chart {
		detail.Reason, described = VersionChanges, true
		delta.note(detail)
	}
	if !sameValues(old.Unit, now.Unit) {
		detail.Reason, described = ValuesChange, true
		delta.note(detail)
	}
	// A new version of Kubernetes is no news for each chart that is not at hand.
	mayDiffer := (!before.Seen() || !after.Seen()) && old.Unit.Release.KubeVersion == now.Unit.Release.KubeVersion
	if !described && (len(delta.resources) > count || mayDiffer) {
		delta.note(detail)
	}
}

// noteKeptValues is for an upgrade in which Helm keeps values that the profile no longer gives. What the
// written values lose still counts, since it goes when Helm lets go of the others, in a change that would not show it.
func (d *difference) noteKeptValues(profile object.Ref, old, now *render.Unit) {
	a, b := old.Release, now.Release
	sameChart := a.Lineage == b.Lineage && a.Version == b.Version
	kept, only := b.KeepsValuesOf(a)
	if kept {
		found := finding.ValuesKept.New("Helm keeps the values that are taken out of %s", now.Name)
		d.findings = append(d.findings, found.At(d.later.Deployments[profile].Object, now.Field))
	}
	staysAsItIs := only && sameChart
	isMixture := kept && !staysAsItIs || b.Reuse == render.ReuseDefaults && !sameChart
	if isMixture && old.Output().Seen() && now.Output().Seen() {
		d.cannotSee(profile, old, now, &world.Gap{Reason: world.KeptValues})
	}
}

// reportHeldRelease warns of a new entry for a release that a OneTime or DryRun profile has dropped, and still holds.
func (d *difference) reportHeldRelease(profile object.Ref, unit *render.Unit) {
	held := d.later.Releases[unit.Release.Path()]
	if held == nil || held.Owner == profile || d.later.Fates[held.Owner] != inventory.Frozen {
		return
	}
	if edited := d.byRef[held.Owner].after; edited != nil && inventory.Counterpart(unit, edited.Units) == nil {
		found := finding.ReleaseConflict.New("it fails on %s, which %s keeps because of its syncMode", unit.Name, held.Owner)
		d.findings = append(d.findings, found.At(d.later.Deployments[profile].Object, unit.Field).
			Hinting("Give it a lower tier, so that it takes the release over."))
	}
}

func sameValues(old, now *render.Unit) bool {
	return reflect.DeepEqual(old.Release.Values, now.Release.Values) && old.Release.SecretValues == now.Release.SecretValues
}

func (d *difference) diffManifests(old, now *inventory.Holding) {
	old = &inventory.Holding{Owner: now.Owner, Unit: old.Unit} // the upgrade is the later owner's
	earlier := map[object.Ref]*inventory.Holding{}
	d.eachResource(old, func(h *inventory.Holding) { earlier[h.Resource.ID] = h })
	var gone, added []*inventory.Holding
	stays, listed := map[object.Ref]bool{}, map[object.Ref]bool{}
	for _, resource := range now.Unit.Output().Resources {
		listed[resource.ID] = listed[resource.ID] || !resource.Unlisted
	}
	d.eachResource(now, func(h *inventory.Holding) {
		switch was := earlier[h.Resource.ID]; {
		case stays[h.Resource.ID]:
		case was != nil && !was.Resource.Kept && !listed[h.Resource.ID]:
			d.of(now.Owner).touch(DeleteResource, was, nil)
			left := []object.Ref{was.Resource.Shown()}
			d.of(now.Owner).note(Detail{Reason: LeavesRelease, Before: old.Unit, After: now.Unit, Resources: left})
		case was == nil:
			added = append(added, h)
		case !reflect.DeepEqual(was.Resource.Content, h.Resource.Content):
			d.of(now.Owner).touch(UpdateResource, was, h)
		}
		stays[h.Resource.ID] = true
	})
	for id, h := range earlier {
		if !stays[id] && !h.Resource.Kept {
			gone = append(gone, h)
		}
	}
	d.diffSets(gone, added)
}

// diffOtherRenderings adds what an upgrade may lose although an install, as `helm template` renders it, does not.
func (d *difference) diffOtherRenderings(old, now *inventory.Holding) {
	before, after := old.Unit.Output(), now.Unit.Output()
	if before.WithAPIs() != before || after.WithAPIs() != after {
		d.addLosses(old, now, before.WithAPIs(), after.WithAPIs(), IfAPIsAreServed)
	}
	if after.AsUpgrade() != after {
		d.addLosses(old, now, before, after.AsUpgrade(), OnlyAtInstall)
	}
}

// addLosses adds the resources that go between two renderings, unless they are lost anyway.
func (d *difference) addLosses(old, now *inventory.Holding, before, after *render.Output, reason DetailReason) {
	if !before.Seen() || !after.Seen() { // a chart may refuse what is only assumed here
		return
	}
	stays := idsOf(after)
	for _, resource := range before.Resources {
		if stays[resource.ID] || resource.Kept {
			continue
		}
		delta, loss := d.of(now.Owner), newResourceChange(DeleteResource, resource, nil, old.Unit)
		loss.Sensitive = before.Sensitive
		isSame := func(r ResourceChange) bool { return r.Unit.Name == old.Unit.Name && r.key() == loss.key() }
		if !slices.ContainsFunc(delta.resources, func(r ResourceChange) bool { return r.Lost() && isSame(r) }) {
			delta.resources = append(slices.DeleteFunc(delta.resources, isSame), loss)
			delta.note(Detail{Reason: reason, Before: old.Unit, After: now.Unit, Resources: []object.Ref{resource.Shown()}})
		}
	}
}

func idsOf(output *render.Output) map[object.Ref]bool {
	ids := make(map[object.Ref]bool, len(output.Resources))
	for _, resource := range output.Resources {
		ids[resource.ID] = true
	}
	return ids
}
