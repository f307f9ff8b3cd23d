package plan

import (
	"reflect"
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/inventory"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/marker"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/render"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/world"
)

// caseComparison compares two texts of a reference whose resources depend on values that are not known, or which fail.
type caseComparison struct {
	old, now      *render.Unit
	before, after [][]render.Case
}

// compareCases reports whether an edit of such a text loses the same resources, if any, whatever those values are. It
// then notes the resources that change. Otherwise it returns those that may be lost, as far as they are known.
func (d *difference) compareCases(profile object.Ref, old, now *render.Unit) (decided bool, atRisk []object.Ref) {
	if old.Name != now.Name || isLookalike(old) != isLookalike(now) || !d.onlyTextDiffers(profile, old, now) {
		return false, nil
	}
	before, knowsBefore := old.Output().Cases()
	after, knowsAfter := now.Output().Cases()
	if !knowsBefore || !knowsAfter || failsUnreported(now, after) {
		return false, nil
	}
	c := caseComparison{old, now, before, after}
	for _, resource := range c.atRisk() {
		switch {
		case c.isDeleted(resource):
			loss := newResourceChange(DeleteResource, resource, nil, old)
			loss.Sensitive = old.Output().Sensitive
			d.of(profile).lose(loss)
		case !hasLike(atRisk, resource.Shown()):
			atRisk = append(atRisk, resource.Shown())
		}
	}
	if atRisk != nil {
		return false, atRisk
	}
	if fails(before) && !fails(after) {
		d.of(profile).note(Detail{Reason: Repaired, Before: old, After: now})
	}
	for _, change := range c.changes() {
		later := &inventory.Holding{Owner: profile, Unit: now, Resource: change.After}
		if change.Before == nil {
			d.of(profile).touch(CreateResource, nil, later)
		} else {
			d.of(profile).touch(UpdateResource, &inventory.Holding{Owner: profile, Unit: old, Resource: change.Before}, later)
		}
	}
	return true, nil
}

// onlyTextDiffers reports whether a marker means the same in both units. It may not if they read something else that changes.
func (d *difference) onlyTextDiffers(profile object.Ref, old, now *render.Unit) bool {
	earlier, later := d.earlier.Deployments[profile], d.later.Deployments[profile]
	if earlier == nil || later == nil || !reflect.DeepEqual(earlier.Spec.TemplateResourceRefs, later.Spec.TemplateResourceRefs) {
		return false
	}
	text := world.Entries
	if old.Holder.Kind.Group == api.FluxSourceGroup {
		text = world.Files
	}
	return reflect.DeepEqual(old.Patches, now.Patches) && !slices.ContainsFunc(old.Reads, func(was world.Read) bool {
		isText := was.Object == old.Holder && was.Part == text
		return !isText && slices.ContainsFunc(now.Reads, func(is world.Read) bool { return is.Key == was.Key && is.Digest != was.Digest })
	})
}

// isLookalike reports whether a unit's cases come from files that may not be those of its source.
func isLookalike(unit *render.Unit) bool {
	gap := unit.Output().Gap
	return gap != nil && gap.Reason == world.UnknownSource
}

func fails(entries [][]render.Case) bool {
	return slices.ContainsFunc(slices.Concat(entries...), func(c render.Case) bool { return c.Fails })
}

// failsUnreported reports whether a unit fails in a case, and its output does not say so.
func failsUnreported(unit *render.Unit, entries [][]render.Case) bool {
	return slices.ContainsFunc(slices.Concat(entries...), func(c render.Case) bool {
		return c.Fails && (len(c.Assumed) > 0 || unit.Output().Failure == nil)
	})
}

// atRisk returns the resources that an earlier case has, and that no later entry keeps in all the cases that agree with it.
func (c caseComparison) atRisk() (lost []*render.Resource) {
	for _, was := range slices.Concat(c.before...) {
		for _, resource := range was.Resources {
			drops := func(is render.Case) bool {
				return is.Assumed.Agree(was.Assumed) && !c.survives(resource, counterpartIn(is, resource))
			}
			keeps := func(entry []render.Case) bool { return !slices.ContainsFunc(entry, drops) }
			if !slices.ContainsFunc(c.after, keeps) {
				lost = append(lost, resource)
			}
		}
	}
	return lost
}

// isDeleted reports whether an earlier entry has a resource in every case, and no later case can have it.
func (c caseComparison) isDeleted(resource *render.Resource) bool {
	if isLookalike(c.old) {
		return false
	}
	lacks := func(each render.Case) bool { return counterpartIn(each, resource) == nil }
	alwaysHas := func(entry []render.Case) bool { return !slices.ContainsFunc(entry, lacks) }
	mayHave := func(each render.Case) bool {
		return each.Fails || slices.ContainsFunc(each.Resources, func(other *render.Resource) bool {
			return other.Kind == resource.Kind && (marker.Fits(other.Name, resource.Name) || marker.Fits(resource.Name, other.Name))
		})
	}
	return slices.ContainsFunc(c.before, alwaysHas) && !slices.ContainsFunc(slices.Concat(c.after...), mayHave)
}

func counterpartIn(c render.Case, resource *render.Resource) *render.Resource {
	if at := slices.IndexFunc(c.Resources, func(other *render.Resource) bool { return other.ID == resource.ID }); at >= 0 {
		return c.Resources[at]
	}
	return nil
}

// survives reports whether a resource is updated in place. now may be nil.
func (c caseComparison) survives(old, now *render.Resource) bool {
	switch {
	case now == nil:
		return false
	case old.Content == nil || now.Content == nil:
		return !isForced(c.now, now)
	case reflect.DeepEqual(old.Content, now.Content):
		return true
	case !render.IsBuiltin(now.Kind):
		return !isForced(c.now, now)
	}
	refused, _ := refusedChange(now.Kind, old.Content, now.Content)
	return refused == ""
}

// changes returns the resources that come or change in some case, apart from those that the inventories hold.
func (c caseComparison) changes() (changes []ResourceChange) {
	var listed []object.Ref
	for _, resource := range c.now.Output().Resources {
		listed = append(listed, resource.ID)
	}
	earlier := slices.Concat(c.before...)
	for _, is := range slices.Concat(c.after...) {
		for _, resource := range is.Resources {
			if change, differs := changeIn(earlier, is, resource); differs && !is.Fails && !hasLike(listed, resource.ID) {
				changes, listed = append(changes, change), append(listed, resource.ID)
			}
		}
	}
	return changes
}

// changeIn compares a resource of a later case with the earlier cases that agree with that.
func changeIn(earlier []render.Case, is render.Case, resource *render.Resource) (change ResourceChange, differs bool) {
	change.After = resource
	for _, was := range earlier {
		old := counterpartIn(was, resource)
		if old == nil || !was.Assumed.Agree(is.Assumed) {
			continue
		}
		if change.Before = old; !reflect.DeepEqual(old.Content, resource.Content) {
			return change, true
		}
	}
	return change, change.Before == nil
}

// hasLike takes names that differ only in their markers for one, as those of two turns of a loop do.
func hasLike(refs []object.Ref, ref object.Ref) bool {
	return slices.ContainsFunc(refs, func(other object.Ref) bool {
		return other.Kind == ref.Kind && marker.Replace(other.Path(), "?") == marker.Replace(ref.Path(), "?")
	})
}
