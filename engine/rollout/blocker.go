package rollout

import (
	"fmt"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

// Reason is the kind of a Blocker.
type Reason int

// The reasons.
const (
	// MissingPrerequisite is for a name in dependsOn that no profile has.
	MissingPrerequisite Reason = iota + 1
	// DryRunPrerequisite is for a prerequisite that is never provisioned, since it is in DryRun mode.
	DryRunPrerequisite
	// UnmatchedPrerequisite is for one that does not go to the cluster, where dependents do not bring theirs.
	UnmatchedPrerequisite
	// InCycle is for a profile that depends on itself, through any number of others.
	InCycle
	// LostRelease is for a profile whose Helm release belongs to one of a lower tier.
	LostRelease
	// NotReady is for a profile whose checks or ClusterSummary do not show it as healthy.
	NotReady
)

// Blocker is the root cause that keeps a profile from being provisioned. Nil means that there is none.
type Blocker struct {
	Reason Reason
	// In is the prerequisite, direct or not, that has the fault. It is "" if the profile has it itself.
	In string
	// Prerequisite is the one that is missing, unmatched or in DryRun mode.
	Prerequisite string
	// Lost is set for LostRelease.
	Lost Lost
	// Detail is set for NotReady: what the check or the ClusterSummary says.
	Detail string
}

// Lost is a Helm release that another profile wins.
type Lost struct {
	Release          string
	Winner           object.Ref
	WinnerTier, Tier int
}

// Behind returns what blocks the dependents of a prerequisite that b blocks.
func (b *Blocker) Behind(prerequisite string) *Blocker {
	if b == nil || b.In != "" {
		return b
	}
	inherited := *b
	inherited.In = prerequisite
	return &inherited
}

// String words the blocker, with "it" for the profile. It is "" for nil.
func (b *Blocker) String() string {
	switch {
	case b == nil:
		return ""
	case b.In != "":
		return "it waits for " + b.In + ": " + b.fault()
	}
	return b.fault()
}

func (b *Blocker) fault() string {
	switch b.Reason {
	case MissingPrerequisite:
		return "its prerequisite " + b.Prerequisite + " does not exist"
	case DryRunPrerequisite:
		return "its prerequisite " + b.Prerequisite + " is in DryRun mode"
	case UnmatchedPrerequisite:
		return "its prerequisite " + b.Prerequisite + " does not match the cluster"
	case InCycle:
		return "it is in a dependency cycle"
	case LostRelease:
		return fmt.Sprintf("it loses the Helm release %s to %s, whose tier is lower (%d, not %d)",
			b.Lost.Release, b.Lost.Winner, b.Lost.WinnerTier, b.Lost.Tier)
	}
	return b.Detail
}
