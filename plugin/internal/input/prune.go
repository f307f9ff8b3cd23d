package input

import (
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

// gatherPruned is gather for the later state. An applier deletes what it lets go of, so a copy of that which
// nothing applies, as in a folder of old files, is left out. An applier that stays behind is followed.
func (s *state) gatherPruned(sp *splitter, sides []string, before *applied, r *relevance) *applied {
	pruned := map[object.Ref]bool{}
	var findings []finding.Finding
	for {
		a, count := s.gather(sp, sides, pruned, r), len(pruned)
		a.followLeftBehind(before, r)
		for _, it := range before.items {
			now := a.find(it.Ref)
			if it.by == nil || now == nil || now.by != nil || pruned[it.Ref] || a.isBroken(*now) || a.keeperOf(it) != nil {
				continue
			}
			if pruned[it.Ref] = true; before.losesWhenDeleted(it) {
				found := finding.CopyNotApplied.New("%s deletes it, and nothing here applies this copy", it.by)
				findings = append(findings, found.At(now.Object, ""))
			}
		}
		if len(pruned) == count {
			a.Findings = append(a.Findings, findings...)
			return a
		}
	}
}

// first returns the object of a root through which an item is applied.
func (it item) first() item {
	for it.by != nil {
		it = it.by.item
	}
	return it
}

// followLeftBehind adds the appliers that Git drops and that are not deleted. They go on with the files as they are now.
func (a *applied) followLeftBehind(before *applied, r *relevance) {
	for _, it := range before.items {
		was := before.appliers[it.Ref]
		if was == nil || a.find(it.Ref) != nil {
			continue
		}
		keeper := a.keeperOf(it)
		if keeper == nil && !a.isBroken(it) {
			continue
		}
		if keeper != nil && (was.leads || isSveltos(it.Kind)) {
			a.noteKept(it, keeper)
		}
		f := follower{a.state, &expansion{candidate: &candidate{key: it.file}, all: []item{it}}}
		if it.isAppliedBy(it.Ref) {
			it.by = nil
		}
		f.follow(it, 0)
		a.take(f.expansion, func(item) bool { return true }, r)
		a.addGaps(f.gaps...)
	}
}

func (a *applied) noteKept(it item, keeper *applier) {
	a.Findings = append(a.Findings, finding.NotPruned.New("Git drops it, but %s does not delete it", keeper).At(it.Object, ""))
}

// keepUndeleted adds the objects that Git drops and that stay on the management cluster all the same.
func (a *applied) keepUndeleted(before *applied) {
	var kept []item
	for _, it := range before.items {
		if a.find(it.Ref) != nil {
			continue
		}
		keeper := a.keeperOf(it)
		if keeper != nil && isSveltos(it.Kind) {
			a.noteKept(it, keeper)
		}
		if keeper != nil || a.isBroken(it) {
			kept = append(kept, it)
		}
	}
	a.items = slices.Concat(a.items, kept)
}

// isBroken reports whether an object's file is still there, and whatever applies that fails, so that it changes nothing.
func (a *applied) isBroken(it item) bool {
	return covers(a.broken, it.file) && a.state.digestOf(it.file) != ""
}

// keeperOf returns the applier that leaves an earlier object in place when this state takes it from that applier, or nil.
func (a *applied) keeperOf(it item) *applier {
	by := it.by
	if by == nil {
		return nil
	}
	now := a.appliers[by.Ref]
	stays := now != nil || a.find(by.Ref) != nil
	// Either version of an applier may be the one that first sees the new files.
	deletes := by.cascades && !stays || stays && (by.prunes || now != nil && now.prunes)
	if !deletes || by.spares != nil && by.spares(it.Object, !stays) {
		return by
	}
	return nil
}
