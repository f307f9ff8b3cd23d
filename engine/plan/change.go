package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/diff"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/inventory"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/render"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/rollout"
)

// Action is what happens to a profile on a cluster.
type Action string

// The actions.
const (
	Withdraw Action = "withdraw"
	Unknown  Action = "unknown"
	Leave    Action = "leave"
	Handover Action = "handover"
	Update   Action = "update"
	Deploy   Action = "deploy"
)

// Actions are in the order in which a plan lists them.
var Actions = []Action{Withdraw, Unknown, Leave, Handover, Update, Deploy}

// Change is what happens to one profile on one cluster. Clusters may share its slices.
type Change struct {
	Kind   string `json:"kind"`
	Name   string `json:"name"`
	Action Action `json:"action"`
	// Withdrawn is what leaves the cluster, each loss at its highest level.
	Withdrawn []Withdrawal `json:"withdrawn,omitempty"`
	// Accepted has what accepts each of those, by its text. Protected is set if --protect forbids the change.
	Accepted  map[string]*Acceptance `json:"accepted,omitempty"`
	Protected bool                   `json:"protected,omitempty"`
	// Settings, Releases and the diffs of Resources are filled in by Describe.
	Settings  *diff.Diff       `json:"settings,omitzero"`
	Releases  []ReleaseChange  `json:"releases,omitempty"`
	Resources []ResourceChange `json:"resources,omitempty"`
	Details   []Detail         `json:"details,omitempty"`
	// May says on what it depends whether this happens, and Waits why nothing happens for now.
	May   Condition `json:"may,omitzero"`
	Waits Wait      `json:"waits,omitzero"`
	// Objects are where the cause starts, and Cause is the chain from there.
	Objects []string `json:"objects,omitempty"`
	Cause   []Step   `json:"cause,omitempty"`

	// Before and After are the profile in each state, or nil.
	Before *rollout.Profile `json:"-"`
	After  *rollout.Profile `json:"-"`
	// Added are the units that the profile did not have on the cluster.
	Added []*render.Unit `json:"-"`

	wave int
	// label is the key of the label change that the cause starts at, if it does.
	label string
}

// Subject returns the profile in the later state, or in the earlier if it is deleted.
func (c *Change) Subject() *rollout.Profile { return cmp.Or(c.After, c.Before) }

// Loses reports whether anything of the profile is deleted, also by another's withdrawal.
func (c *Change) Loses() bool {
	return c.Withdrawn != nil || slices.ContainsFunc(c.Resources, ResourceChange.Lost)
}

// DestroysData reports whether a resource that holds data is deleted.
func (c *Change) DestroysData() bool {
	return slices.ContainsFunc(c.Resources, func(r ResourceChange) bool { return r.DestroysData })
}

// LostWith returns the resources that one of the change's withdrawals deletes.
func (c *Change) LostWith(w Withdrawal) (lost []ResourceChange) {
	for _, r := range c.Resources {
		if !r.Lost() {
			break // they come first
		}
		if w.Resource == r.Before || w.Resource == nil && (w.Unit == "" || w.Unit == r.Unit.Name) {
			lost = append(lost, r)
		}
	}
	return lost
}

// Collateral returns the resources that go with a Namespace or a CRD, and with none of the change's own withdrawals.
func (c *Change) Collateral() (lost []ResourceChange) {
	if !c.Loses() {
		return nil
	}
	own := make(map[Withdrawal]bool, len(c.Withdrawn))
	for _, w := range c.Withdrawn {
		own[Withdrawal{Unit: w.Unit, Resource: w.Resource}] = true
	}
	for _, r := range c.Resources {
		isOwn := own[Withdrawal{}] || own[Withdrawal{Unit: r.Unit.Name}] || own[Withdrawal{Unit: r.Unit.Name, Resource: r.Before}]
		if r.Lost() && !isOwn {
			lost = append(lost, r)
		}
	}
	return lost
}

// Rank is the change's place among Actions. Whatever loses something comes first.
func (c *Change) Rank() int {
	if c.Loses() {
		return 0
	}
	return slices.Index(Actions, c.Action)
}

// InOrder puts withdrawals first. A prerequisite leaves after its dependents, and arrives before them.
func InOrder(a, b Change) int {
	byWave := a.wave - b.wave
	if a.Rank() == 0 {
		byWave = -byWave
	}
	return cmp.Or(a.Rank()-b.Rank(), byWave, a.stage()-b.stage(), strings.Compare(a.Name, b.Name), strings.Compare(a.Kind, b.Kind))
}

// Withdrawal is a profile, one of its units, or one resource of that, which leaves a cluster.
type Withdrawal struct {
	Profile object.Ref
	// Unit is empty for the whole profile, and Resource is nil for the whole unit.
	Unit     string
	Resource *render.Resource
	// ByEntry is set for a release that an entry with helmChartAction: Uninstall removes.
	ByEntry bool
}

// ResourceAction is what happens to a resource.
type ResourceAction string

// The actions on resources.
const (
	DeleteResource   ResourceAction = "delete"
	RecreateResource ResourceAction = "recreate"
	UpdateResource   ResourceAction = "update"
	CreateResource   ResourceAction = "create"
)

var resourceActions = []ResourceAction{DeleteResource, RecreateResource, UpdateResource, CreateResource}

// ResourceChange is what happens to one resource.
type ResourceChange struct {
	Action     ResourceAction `json:"action"`
	APIVersion string         `json:"apiVersion"`
	Kind       string         `json:"kind"`
	Namespace  string         `json:"namespace,omitempty"`
	Name       string         `json:"name"`
	// Local is set for a resource in the management cluster.
	Local bool `json:"local,omitempty"`
	// DestroysData is set for the loss of a volume, a volume claim, a StatefulSet, a Namespace or a CRD.
	DestroysData bool `json:"destroysData,omitempty"`
	// Sensitive is set if a Secret's values went into it in either state. It then has no Diff.
	Sensitive bool `json:"hidden,omitempty"`
	// Fields is Diff, for a resource that both states have.
	Fields *diff.Diff `json:"fields,omitzero"`
	Diff   *diff.Diff `json:"-"`

	// Before and After are nil where it does not exist. Unit is the one that it is in, or was.
	Before *render.Resource `json:"-"`
	After  *render.Resource `json:"-"`
	Unit   *render.Unit     `json:"-"`
}

// ReleaseChange is a Helm release that comes, or that gets another chart, version or values.
type ReleaseChange struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Before is zero for a release that comes.
	Before Chart `json:"before,omitzero"`
	After  Chart `json:"after"`
	// Values compares the merged values. Those that come whole from Secrets are not among them.
	Values             *diff.Diff `json:"values,omitzero"`
	SecretValuesChange bool       `json:"secretValuesChange,omitempty"`

	Unit *render.Unit `json:"-"`
}

// Chart is a chart at a version.
type Chart struct {
	Name    string `json:"chart"`
	Version string `json:"version,omitempty"`
}

// Lost reports whether the resource that was there is deleted.
func (r ResourceChange) Lost() bool {
	return r.Action == DeleteResource || r.Action == RecreateResource
}

// Ref returns the resource's identity, as a report may show it.
func (r ResourceChange) Ref() object.Ref { return cmp.Or(r.Before, r.After).Shown() }

func (r ResourceChange) key() inventory.Key {
	return inventory.Key{Ref: cmp.Or(r.Before, r.After).ID, Local: r.Local}
}

func newResourceChange(action ResourceAction, before, after *render.Resource, unit *render.Unit) ResourceChange {
	resource := cmp.Or(after, before)
	ref := resource.Shown()
	return ResourceChange{
		Action:     action,
		APIVersion: resource.APIVersion,
		Kind:       ref.Kind.Name,
		Namespace:  ref.Namespace,
		Name:       ref.Name,
		Local:      unit.Local,
		Before:     before,
		After:      after,
		Unit:       unit,
		Sensitive:  unit.Output().Sensitive,
	}
}

func compareResources(a, b ResourceChange) int {
	byAction := slices.Index(resourceActions, a.Action) - slices.Index(resourceActions, b.Action)
	return cmp.Or(byAction, strings.Compare(a.Kind, b.Kind), a.Ref().Compare(b.Ref()), strings.Compare(a.Unit.Name, b.Unit.Name))
}
