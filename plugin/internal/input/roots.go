package input

import (
	"path"
	"path/filepath"
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/repo"
)

// claim says that a file, kustomization or chart is not applied for its own sake.
type claim struct {
	key string
	// deep claims all below a folder.
	deep bool
	// payload is set for what a profile deploys, which a flag can name as input all the same.
	payload bool
	// inPlace is set if a kustomization lists it as a resource in or below its own folder.
	inPlace bool
	by      string
}

// claims are by key.
type claims map[string]*claim

func (c claims) add(more []claim, by string) {
	for _, each := range more {
		if old := c[each.key]; old == nil || each.deep && !old.deep {
			each.by = by
			c[each.key] = &each
		}
	}
}

// on returns a claim on a key, or nil.
func (c claims) on(key string) *claim {
	if found := c[key]; found != nil || len(c) == 0 {
		return found
	}
	for folder := key; folder != "." && folder != "/" && path.Base(folder) != ".."; {
		folder = path.Dir(folder)
		if found := c[folder]; found != nil && found.deep {
			return found
		}
	}
	return nil
}

// claimOn returns this state's claim on a candidate of either state, or nil.
func (s *state) claimOn(c *candidate) *claim {
	applied := s.applied.on(c.key)
	switch {
	case c.named && applied != nil && applied.payload && !s.lifts(c.key):
		return nil
	case c.named || applied != nil:
		return applied
	}
	return s.included.on(c.key)
}

// lifts reports whether a file of a profile's payload gives objects of the management cluster.
func (s *state) lifts(key string) bool {
	return slices.ContainsFunc(s.candidates, func(c *candidate) bool {
		return slices.ContainsFunc(c.expansion.appliers, func(a *applier) bool {
			return slices.ContainsFunc(a.items, func(it item) bool { return it.file == key })
		})
	})
}

// claimOfOther returns the other state's claim on a candidate, or nil. What a change edits while it starts
// to claim it may well have been applied by hand, so the earlier state reads it. So it does if a kustomization
// arrives above it, which whatever applied that folder then builds.
func (s *state) claimOfOther(c *candidate) *claim {
	if s.other == nil {
		return nil
	}
	found := s.other.claimOn(c)
	if found == nil || !s.isEarlier || c.at.tree == nil {
		return found
	}
	if found.inPlace && s.other.applied.on(c.key) == nil || s.other.digestOf(c.key) != c.at.digest() {
		return nil
	}
	return found
}

// digestOf returns the digest of the files at a key, or "".
func (s *state) digestOf(key string) string {
	at, err := s.place(filepath.Join(s.home, filepath.FromSlash(key)))
	if err != nil {
		return ""
	}
	return at.digest()
}

// isUnlisted reports whether a file is read only if something lists it.
func (c *candidate) isUnlisted() bool {
	return c.below != nil && !c.below.survey.IsUnreadable && !c.named
}

// readUnfollowed takes the files at a path that an applier may read, and that is not followed, from the kustomization above that path.
func (s *state) readUnfollowed() {
	var paths []string
	for _, c := range s.candidates {
		for _, a := range c.expansion.appliers {
			paths = append(paths, a.unfollowed...)
		}
	}
	for _, c := range s.candidates {
		isNearer := func(key string) bool {
			return c.below != nil && key != c.below.key && repo.Within(c.below.key, key) && repo.Within(key, c.key)
		}
		if slices.ContainsFunc(paths, isNearer) {
			c.below = nil
		}
	}
}

// noteClaims gathers what appliers claim. One in a file that nothing lists may have been applied by hand, so it must not hide
// its files, unless it applies itself or the kustomization above it has it commented out.
func (s *state) noteClaims() {
	s.readUnfollowed()
	s.applied = claims{}
	for _, c := range s.candidates {
		isStray := len(c.expansion.appliers) > 0 && c.isUnlisted() && s.included.on(c.key) == nil &&
			len(c.selfApplying()) == 0 && !holdsAny(c.below.file().text(), c.below.at.below(c.at))
		for _, a := range c.expansion.appliers {
			if !isStray || a.by == nil && isSveltos(a.Kind) {
				s.applied.add(a.claims, a.String())
			}
		}
	}
}

// chooseRoots picks the candidates that nothing claims, and the appliers that apply themselves, as Flux's first one does.
func (s *state) chooseRoots() {
	reached := claims{}
	choose := func(e *expansion) {
		s.roots = append(s.roots, e)
		for _, a := range e.appliers {
			reached.add(a.claims, "")
		}
	}
	var claimed []*candidate
	for _, c := range s.candidates {
		switch {
		case !c.named && s.included.on(c.key) != nil:
		case c.sort == skippedFile && s.file(c.key) != nil: // it is read after all
		case s.breaksRoot(c):
			choose(c.expansion)
		case c.isUnlisted():
			// An applier that the change takes off the list is pruned.
			if s.isEarlier || s.other == nil || s.other.included.on(c.key) == nil {
				claimed = append(claimed, c)
			}
		case s.claimOn(c) != nil:
			claimed = append(claimed, c)
		case s.claimOfOther(c) == nil:
			choose(c.expansion)
		}
	}
	for _, c := range claimed {
		if reached.on(c.key) != nil || reached.on(c.home().key) != nil {
			continue
		}
		if seeds := c.selfApplying(); len(seeds) > 0 {
			choose(s.bootstrap(c.home(), seeds))
		}
	}
}

// breaksRoot reports whether a root of the earlier state cannot be built or read now. It may then no longer show that it applies itself.
func (s *state) breaksRoot(c *candidate) bool {
	return s.other != nil && !s.isEarlier && slices.ContainsFunc(c.gaps, func(g gap) bool { return g.broken }) && s.claimOn(c) == nil &&
		slices.ContainsFunc(s.other.roots, func(root *expansion) bool { return root.key == c.key })
}

// everyItem iterates over the objects of all roots.
func (s *state) everyItem(yield func(item) bool) {
	for _, root := range s.roots {
		for _, it := range root.all {
			if !yield(it) {
				return
			}
		}
	}
}

// home returns the kustomization that leaves the candidate out, or else the candidate.
func (c *candidate) home() *candidate {
	if c.isUnlisted() {
		return c.below
	}
	return c
}

// selfApplying returns the candidate's own appliers through which it is claimed, or the kustomization that leaves it out.
// Nothing else could apply those, so they were applied by hand.
func (c *candidate) selfApplying() (seeds []item) {
	for _, a := range c.expansion.appliers {
		own := claims{}
		own.add(a.claims, "")
		if own.on(c.key) == nil && own.on(c.home().key) == nil {
			continue
		}
		first := a.first()
		if !slices.ContainsFunc(seeds, func(seed item) bool { return seed.Ref == first.Ref }) {
			seeds = append(seeds, first)
		}
	}
	return seeds
}

// bootstrap expands only a candidate's appliers. Its other objects, and they themselves, come back as they are applied.
func (s *state) bootstrap(c *candidate, seeds []item) *expansion {
	e := s.expandItems(c, output{items: seeds})
	applied := map[object.Ref]bool{}
	for _, it := range e.all {
		applied[it.Ref] = applied[it.Ref] || it.by != nil
	}
	e.all = slices.DeleteFunc(e.all, func(it item) bool { return it.by == nil && applied[it.Ref] })
	return e
}
