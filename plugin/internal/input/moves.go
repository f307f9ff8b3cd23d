package input

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/world"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/repo"
)

// moveGaps returns a gap for each applier or build that lets go of objects which something else takes on.
// The two act in any order, so the objects may be deleted first, and made again.
func (a *applied) moveGaps(before *applied) (gaps []world.Gap) {
	moved, unfollowed := map[world.Gap][]string{}, before.unfollowedPaths()
	for _, first := range before.items {
		now := a.find(first.Ref)
		if now == nil {
			continue
		}
		for _, it := range before.copiesOf(first) {
			g, isLeft := a.leftBy(it, a.copiesOf(*now))
			if !isLeft && it.by == nil {
				g, isLeft = leftByAny(unfollowed, it, a.copiesOf(*now))
			}
			if isLeft && !a.isBroken(*now) && before.losesWhenDeleted(it) {
				moved[g] = append(moved[g], it.String())
			}
		}
		if isRemade(*now) && !isSame(first.Object, now.Object) && before.losesWhenDeleted(first) {
			gaps = append(gaps, gapAt(*now, world.Generator, "it is marked to be deleted and made again whenever it is applied").Gap)
		}
	}
	for g, names := range moved {
		g.Reason, g.Detail = world.Moved, "it lets go of "+phrase.Some(names)+", which may be deleted before anything else takes over"
		gaps = append(gaps, g)
	}
	slices.SortFunc(gaps, func(a, b world.Gap) int { return strings.Compare(a.Subject+a.Detail, b.Subject+b.Detail) })
	return gaps
}

func (a *applied) copiesOf(it item) []item {
	if copies := a.copies[it.Ref]; copies != nil {
		return copies
	}
	return []item{it}
}

// leftBy reports whether what had an earlier object has none of its later copies, and deletes it. The gap says what that is.
func (a *applied) leftBy(it item, copies []item) (g world.Gap, isLeft bool) {
	if it.by == nil {
		return a.leftByBuild(it, copies)
	}
	now := a.appliers[it.by.Ref]
	isHeld := slices.ContainsFunc(copies, func(each item) bool { return each.by != nil && each.by.owner() == it.by.owner() })
	// The plan itself follows what moves between profiles.
	if isHeld || isSveltos(it.by.Kind) || a.keeperOf(it) != nil || now != nil && now.waits && it.by.waits {
		return g, false
	}
	return world.Gap{Subject: it.by.String(), Object: it.by.Object}, true
}

// leftByBuild is leftBy for an object of a kustomization or chart that no applier names. Whatever applies that may prune.
func (a *applied) leftByBuild(it item, copies []item) (g world.Gap, isLeft bool) {
	if it.loose || slices.ContainsFunc(copies, func(each item) bool { return each.root == it.root }) {
		return g, false
	}
	for _, root := range a.state.roots {
		if (root.sort == kustomization || root.sort == chart) && root.path() == it.root {
			return world.Gap{Subject: root.key, File: root.name}, true
		}
	}
	return g, false
}

// unfollowedPaths returns, by key, an applier that may read a path and is not followed.
func (a *applied) unfollowedPaths() map[string]*applier {
	paths := map[string]*applier{}
	for _, ref := range slices.SortedFunc(maps.Keys(a.appliers), object.Ref.Compare) {
		for _, key := range a.appliers[ref].unfollowed {
			paths[key] = a.appliers[ref]
		}
	}
	return paths
}

// leftByAny is leftBy for an object that leaves one of the unfollowedPaths.
func leftByAny(paths map[string]*applier, it item, copies []item) (g world.Gap, isLeft bool) {
	for key := it.file; len(paths) > 0 && key != path.Dir(key); key = path.Dir(key) {
		isInside := func(each item) bool { return repo.Within(key, each.file) }
		if by := paths[key]; by != nil && !slices.ContainsFunc(copies, isInside) {
			return world.Gap{Subject: by.String(), Object: by.Object}, true
		}
	}
	return g, false
}

// isRemade reports whether an object's applier deletes it in order to apply it, as Helm and Argo CD do with a hook.
func isRemade(it item) bool {
	if it.by == nil || it.by.Kind != application && it.by.Kind != helmRelease {
		return false
	}
	_, isHelmHook := it.Annotation("helm.sh/hook")
	hook, isHook := it.Annotation("argocd.argoproj.io/hook")
	options, _ := it.Annotation(syncOptions)
	isForced := strings.Contains(options, "Force=true") && strings.Contains(options, "Replace=true")
	return isHelmHook || it.by.Kind == application && (isForced || isHook && hook != "Skip")
}

// losesWhenDeleted reports whether deleting an object for a moment can take something from a cluster.
func (a *applied) losesWhenDeleted(it item) bool {
	switch {
	case slices.Contains(api.ProfileKinds, it.Kind):
		return it.Content.String("spec", "stopMatchingBehavior") != "LeavePolicies"
	case it.Kind.Group == api.K0rdentGroup:
		return slices.Contains(api.GeneratorKinds, it.Kind)
	case isSveltos(it.Kind):
		return mustBeApplied(it.Kind) || it.Kind == api.CAPICluster || slices.Contains(api.ClassifierKinds, it.Kind)
	}
	goesAlong := func(other item) bool { return other.by != nil && other.by.Ref == it.Ref && other.by.cascades }
	if c, isContainer := containerOf(it); isContainer {
		goesAlong = func(other item) bool { return isSveltos(other.Kind) && c.takes(other) }
	} else if a.appliers[it.Ref] == nil {
		return false
	}
	return slices.ContainsFunc(a.items, func(other item) bool {
		return other.Object != nil && other.Ref != it.Ref && goesAlong(other) && !it.isAppliedBy(other.Ref) && a.losesWhenDeleted(other)
	})
}

func (it item) isAppliedBy(ref object.Ref) bool {
	return it.by != nil && (it.by.Ref == ref || it.by.isAppliedBy(ref))
}

// holderGaps returns a gap for each deleted ConfigMap or Secret from which an applier takes values. They were read from a stale copy.
func (a *applied) holderGaps(before *applied) (gaps []world.Gap) {
	for _, ref := range slices.SortedFunc(maps.Keys(a.appliers), object.Ref.Compare) {
		by := a.appliers[ref]
		for _, holder := range by.reads {
			isKept := slices.ContainsFunc(a.items, func(it item) bool { return it.Object != nil && it.Ref == holder })
			if before.find(holder) != nil && !isKept {
				detail := "it takes values from " + holder.String() + ", which is no longer applied"
				gaps = append(gaps, gapAt(by.item, world.Generator, detail).Gap)
			}
		}
	}
	return gaps
}
