package inventory

import (
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/render"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/rollout"
)

// Installed reports whether a holding, which may be nil, is a release that is there, and not an entry that keeps one away.
func (h *Holding) Installed() bool { return h != nil && !h.Unit.Uninstalls() }

func (s *step) settleReleases() {
	claims := s.releaseClaims()
	for release, rivals := range claims {
		s.to.Releases[release] = s.winner(release, rivals)
	}
	s.dropUnreached(claims)
	for release, held := range s.from.Releases {
		if held.Installed() {
			s.passOn(release, held, claims[release])
		}
	}
}

func (s *step) releaseClaims() map[string][]*Holding {
	claims := map[string][]*Holding{}
	for _, d := range s.claimants {
		for _, unit := range d.Units {
			if unit.Release == nil {
				continue
			}
			release := unit.Release.Path()
			held := s.from.Releases[release]
			hadIt := held != nil && held.Owner == d.Ref || s.assumed && !unit.Uninstalls()
			if d.Hangs == nil || hadIt {
				claims[release] = append(claims[release], &Holding{Owner: d.Ref, Tier: d.Spec.Tier, Unit: unit})
			}
		}
	}
	return claims
}

// winner returns the claim of the lowest tier. A tie is for who has the release already.
func (s *step) winner(release string, rivals []*Holding) *Holding {
	best, held := rivals[0], s.from.Releases[release]
	for _, claim := range rivals[1:] {
		if claim.Tier < best.Tier || claim.Tier == best.Tier && held != nil && held.Owner == claim.Owner {
			best = claim
		}
	}
	return best
}

// dropUnreached takes away the claims that come after a release which their profile loses, since it stops there.
func (s *step) dropUnreached(claims map[string][]*Holding) {
	for _, d := range s.claimants {
		stopped := false
		for _, unit := range d.Units {
			if unit.Release == nil || s.to.Releases[unit.Release.Path()] == nil {
				continue
			}
			release := unit.Release.Path()
			held := s.from.Releases[release]
			switch {
			case s.to.Releases[release].Owner != d.Ref:
				stopped = !d.Spec.ContinueOnConflict
			case stopped && (held == nil || held.Owner != d.Ref) && (!s.assumed || unit.Uninstalls()):
				claims[release] = slices.DeleteFunc(claims[release], func(claim *Holding) bool { return claim.Owner == d.Ref })
				if delete(s.to.Releases, release); len(claims[release]) > 0 {
					s.to.Releases[release] = s.winner(release, claims[release])
				}
			}
		}
	}
}

// passOn decides what becomes of a release that is installed.
func (s *step) passOn(release string, held *Holding, claims []*Holding) {
	now, kept := s.to.Releases[release], s.keepsRelease(held)
	switch {
	case now == nil && kept && s.to.Fates[held.Owner] == Left:
		s.to.Releases[release] = leftBehind(held)
	case now == nil && kept:
		s.to.Releases[release] = unchanged(held)
	case now == nil:
	case !kept && !slices.ContainsFunc(claims, func(claim *Holding) bool { return s.comesInTime(claim, held.Owner) }):
		now.Remade = LateSuccessor
	case now.Unit.Digest != held.Unit.Digest && now.Installed() && now.Unit.Output().Unread:
		now.Unit = held.Unit // the upgrade fails
	}
}

// keepsRelease reports whether a release's owner leaves it installed.
func (s *step) keepsRelease(held *Holding) bool {
	switch s.to.Fates[held.Owner] {
	case Withdrawn:
		return false
	case Left:
		return Counterpart(held.Unit, s.to.Leaving[held.Owner]) != nil
	case Applied:
		return Counterpart(held.Unit, s.to.Deployments[held.Owner].Units) != nil
	}
	return true
}

// comesInTime reports whether a successor has registered for a release when the giver lets go of it.
// Sveltos waits for one only if the giver leaves the cluster, and the successor matches directly.
func (s *step) comesInTime(claim *Holding, giver object.Ref) bool {
	entry := s.wishes[claim.Owner].Entry
	acts := entry != nil && entry.Way.Certain() && !entry.Paused() && !entry.Spec.DryRun() && entry.Hangs == nil
	if !acts || DependsOn(entry.Profile, giver) {
		return false
	}
	giverLeaves := s.to.Deployments[giver] == nil
	return s.from.Registered(claim.Owner, claim.Unit) || giverLeaves && entry.Way == rollout.Direct
}

// Registered reports whether a profile has asked for a unit's release.
func (inv *Inventory) Registered(profile object.Ref, unit *render.Unit) bool {
	d := inv.Deployments[profile]
	return d != nil && d.Hangs == nil && d.Way.Certain() && Counterpart(unit, d.Units) != nil
}

// DependsOn reports whether another profile is a prerequisite of p, at any remove.
func DependsOn(p *rollout.Profile, other object.Ref) bool {
	seen := map[*rollout.Profile]bool{p: true}
	for queue := []*rollout.Profile{p}; len(queue) > 0; queue = queue[1:] {
		if slices.ContainsFunc(queue[0].Spec.DependsOn, func(name string) bool { return p.Sibling(name) == other }) {
			return true
		}
		for _, needed := range queue[0].Needs {
			if !seen[needed] {
				seen[needed], queue = true, append(queue, needed)
			}
		}
	}
	return false
}
