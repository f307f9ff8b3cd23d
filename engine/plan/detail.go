package plan

import (
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/render"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/rollout"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/world"
)

// Detail is one statement on a change.
type Detail struct {
	Reason DetailReason
	// Before and After are the unit that it is about, in each state that has it.
	Before, After *render.Unit
	// Other is the other profile, or the Namespace or CRD, that plays a part.
	Other object.Ref
	// Resources are those that it is about.
	Resources []object.Ref
	// Setting is a field of the profile's spec.
	Setting string
	Gap     *world.Gap
}

// DetailReason is what a Detail says, in the order in which they are listed.
type DetailReason int

// The reasons.
const (
	// NotSeen is a Gap whose inputs differ.
	NotSeen DetailReason = iota
	// UnitLeaves is a unit of a profile that is withdrawn.
	UnitLeaves
	// DeletedWith is for resources that a Namespace or CRD takes with it.
	DeletedWith
	MovesToProfile
	MovesToFeature
	MovesToReference
	// SuccessorIsLate is a release that is uninstalled before the other profile installs it.
	SuccessorIsLate
	// Forced is for resources that are made again because a server refuses their change.
	Forced
	// LeavesRelease is for resources that become hooks or move to crds/, which an upgrade takes for their removal.
	LeavesRelease
	// IfAPIsAreServed is for resources that a chart loses only where it gets the APIs that it asks for.
	IfAPIsAreServed
	// OnlyAtInstall is for resources that a chart does not render in an upgrade.
	OnlyAtInstall
	PassesTo
	StaysWith
	TakenFrom
	// LosesTo is for resources that another profile has by its tier.
	LosesTo
	// Fails is a unit on which Sveltos starts to fail.
	Fails
	// Repaired is one on which it no longer fails.
	Repaired
	UnitAdded
	// UnitRemoved is a unit that leaves and takes nothing with it.
	UnitRemoved
	VersionChanges
	ValuesChange
	// UnitChanges is for resources that are added or changed, or for a unit that cannot be read.
	UnitChanges
	SettingChanges
)

// Condition is what must be so for a change to happen. The zero Condition always holds.
type Condition struct {
	Way rollout.Way
	// Ordered is set if the write First must land before the rest of the change, or with Last, after it.
	Ordered bool
	First   world.Write
	Last    bool
	// OtherOrderIsSafe is set if nothing is lost when they land the other way round.
	OtherOrderIsSafe bool
	// Outside is a term that a stand-in's clusters must fulfil.
	Outside string
	// Named is set if that stand-in is one cluster.
	Named bool
}

// IsZero reports whether the condition always holds.
func (c Condition) IsZero() bool { return c.Way.Certain() && !c.Ordered && c.Outside == "" }

// Wait is why nothing happens for now.
type Wait struct {
	Reason WaitReason
	// Prerequisite says why the profile hangs.
	Prerequisite string
}

// WaitReason is what a change waits for.
type WaitReason int

// The reasons.
const (
	NoWait WaitReason = iota
	ClusterPaused
	ProfilePaused
	ClusterNotReady
	Hanging
	// Failing is a clean-up that Sveltos skips while the profile fails.
	Failing
	// NextRedeploy is a change that Sveltos does not notice by itself.
	NextRedeploy
)
