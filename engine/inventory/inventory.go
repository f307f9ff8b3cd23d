// Package inventory works out what a cluster holds once Sveltos has acted: its profiles, and
// which of them owns each release and resource. It takes values and returns values.
package inventory

import (
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/render"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/rollout"
)

// Inventory is what one cluster holds.
type Inventory struct {
	// Deployments are the profiles that are there, and Fates say how each profile got from the inventory before.
	Deployments map[object.Ref]*Deployment
	Fates       map[object.Ref]Fate
	// Resources are the plain ones; a release's are its own business. Releases are by namespace/name.
	Resources map[Key]*Holding
	Releases  map[string]*Holding
	Conflicts []Conflict
	// Leaving has the content with which each profile that is Left has gone.
	Leaving map[object.Ref][]*render.Unit
}

// Deployment is a profile on a cluster, with the spec and the content that are in force.
type Deployment struct {
	*rollout.Entry
	Units []*render.Unit
}

// Key identifies a plain resource.
type Key struct {
	object.Ref
	// Local is set for one in the management cluster.
	Local bool
}

// Holding is a release or a plain resource, with its owner.
type Holding struct {
	// Owner is empty for what was left behind.
	Owner object.Ref
	// Tier is the owner's.
	Tier int
	Unit *render.Unit
	// Resource is nil for a release.
	Resource *render.Resource
	// Remade says why the one in the inventory before was deleted, although this one has its name.
	Remade Remake
}

// Remake is why something is deleted and made again.
type Remake int

// The reasons.
const (
	InPlace Remake = iota
	// OtherProfile is a resource that moves between profiles.
	OtherProfile
	// OtherFeature is one that moves between policyRefs and kustomizationRefs.
	OtherFeature
	// OtherReference is one that moves between references of a profile, which mostly makes that fail instead.
	OtherReference
	// LateSuccessor is a release whose next profile has not registered for it in time.
	LateSuccessor
)

// Conflict is a plain resource that a profile wants and does not get. Winner may be the same profile.
type Conflict struct{ Winner, Loser *Holding }

// Wish is what a state asks of one profile on a cluster.
type Wish struct {
	object.Ref
	// Profile is nil if it does not exist, and Entry if it does not go to the cluster.
	Profile *rollout.Profile
	Entry   *rollout.Entry
	// Units are the profile's content for the cluster.
	Units []*render.Unit
	// Imposed, if set, is its fate whatever the rest says.
	Imposed Fate
}

// Fate is what Sveltos does with a profile.
type Fate int

// The fates.
const (
	// Absent is for a profile that is not there, and does not come.
	Absent Fate = iota
	// Applied means that its content is deployed, and what it no longer holds is cleaned up.
	Applied
	// Frozen means that it stays as it is, whatever has been edited.
	Frozen
	// Left means that it goes, and leaves its content behind.
	Left
	// Withdrawn means that it goes with its content.
	Withdrawn
)

// fate decides what becomes of a profile. held is nil if it is not on the cluster.
func (w Wish) fate(held *Deployment) Fate {
	goes := w.Entry != nil && (w.Entry.Way != rollout.MaybeDropped || held == nil)
	switch {
	case held == nil && (!goes || w.Entry.Hangs != nil):
		return Absent
	case w.Imposed != Absent:
		return w.Imposed
	case w.Profile != nil && (w.Profile.Unreadable || w.Profile.Spec.DryRun()), w.Profile == nil && held.Spec.DryRun():
		return Frozen
	case goes && w.Profile.Spec.OneTime() && held != nil && !held.Spec.DryRun() && held.Hangs == nil:
		return Frozen
	case goes:
		return Applied
	case w.lastSpec(held).Spec.LeavesPolicies():
		return Left
	}
	return Withdrawn
}

// lastSpec returns the spec by which a profile leaves. Sveltos takes on the edit that ends the match, unless it is OneTime.
func (w Wish) lastSpec(held *Deployment) *rollout.Profile {
	if w.Profile == nil || w.Profile.Spec.OneTime() {
		return held.Profile
	}
	return w.Profile
}

// Assume returns what a cluster holds in a state that has been in force for some time. What hangs
// or fails there may have been deployed earlier, and counts. Of equal claims, the first wins.
func Assume(wishes []Wish) *Inventory {
	step := newStep(&Inventory{}, true)
	for _, wish := range wishes {
		if wish.Entry != nil {
			step.add(wish, Applied)
		}
	}
	return step.finish()
}

// Next returns what the cluster holds once Sveltos has acted on other wishes. There is one for each of its profiles.
func (inv *Inventory) Next(wishes []Wish) *Inventory {
	step := newStep(inv, false)
	for _, wish := range wishes {
		step.add(wish, wish.fate(inv.Deployments[wish.Ref]))
	}
	return step.finish()
}

// step is the way from one inventory to the next.
type step struct {
	from, to *Inventory
	assumed  bool
	wishes   map[object.Ref]Wish
	// claimants are the deployments that want their content, in order.
	claimants []*Deployment
}

func newStep(from *Inventory, assumed bool) *step {
	to := &Inventory{
		Deployments: map[object.Ref]*Deployment{},
		Fates:       map[object.Ref]Fate{},
		Leaving:     map[object.Ref][]*render.Unit{},
		Resources:   make(map[Key]*Holding, len(from.Resources)),
		Releases:    make(map[string]*Holding, len(from.Releases)),
	}
	return &step{from: from, to: to, assumed: assumed, wishes: map[object.Ref]Wish{}}
}

func (s *step) add(wish Wish, fate Fate) {
	s.wishes[wish.Ref], s.to.Fates[wish.Ref] = wish, fate
	deployment := s.from.Deployments[wish.Ref]
	switch {
	case fate == Left && wish.Imposed == Absent && wish.lastSpec(deployment) == wish.Profile:
		s.to.Leaving[wish.Ref] = wish.Units
	case fate == Left:
		s.to.Leaving[wish.Ref] = deployment.Units
	case fate == Applied, fate == Frozen && deployment == nil:
		deployment = &Deployment{Entry: wish.Entry, Units: wish.Units}
		if wish.Entry.Spec.DryRun() {
			deployment.Units = nil
		}
	}
	if fate == Applied || fate == Frozen {
		s.to.Deployments[wish.Ref] = deployment
		s.claimants = append(s.claimants, deployment)
	}
}

func (s *step) finish() *Inventory {
	s.settleResources()
	s.settleReleases()
	return s.to
}

// Counterpart returns the unit among others that is the same entry as unit, or nil.
func Counterpart(unit *render.Unit, others []*render.Unit) *render.Unit {
	at := slices.IndexFunc(others, func(other *render.Unit) bool { return other.Name == unit.Name })
	if at < 0 {
		at = slices.IndexFunc(others, func(other *render.Unit) bool {
			return other.Written == unit.Written && (other.Unresolved() || unit.Unresolved())
		})
	}
	if at < 0 {
		return nil
	}
	return others[at]
}

// FailsAnew reports whether a unit fails that did not fail, in that way, among the earlier ones.
func FailsAnew(unit *render.Unit, earlier []*render.Unit) bool {
	old := Counterpart(unit, earlier)
	if old != nil && old.Digest == unit.Digest {
		return false
	}
	failure := unit.Output().Failure
	if failure == nil || old == nil {
		return failure != nil
	}
	was := old.Output().Failure
	return was == nil || was.Reason != failure.Reason || was.Text != failure.Text
}

func leftBehind(held *Holding) *Holding {
	return &Holding{Unit: held.Unit, Resource: held.Resource}
}

func unchanged(held *Holding) *Holding {
	if held.Remade == InPlace {
		return held
	}
	kept := *held
	kept.Remade = InPlace
	return &kept
}
