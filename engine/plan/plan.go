// Package plan compares two states of a fleet: what Sveltos will deploy and withdraw, and why.
// What it cannot see is `unknown`, never left out.
package plan

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/classify"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/content"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/parallel"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/rollout"
)

// State is one side of a comparison.
type State struct {
	Objects object.Lister
	Labels  *classify.Result
	// AsRead takes the clusters' labels as they were before classification.
	AsRead  bool
	Graph   *rollout.Graph
	Content *content.Resolver
	// Deployed, if set, corrects a cluster's rollout by what is known to be there.
	Deployed func(cluster object.Ref, expected *rollout.Rollout) *rollout.Rollout
}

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

// Change is what happens to one profile on one cluster.
type Change struct {
	Kind   string `json:"kind"`
	Name   string `json:"name"`
	Action Action `json:"action"`
	// Withdrawn is what leaves the cluster: the profile, or charts, references and resources in it.
	Withdrawn []string `json:"withdrawn,omitempty"`
	Details   []string `json:"details,omitempty"`
	// Waits says why nothing happens for now.
	Waits string `json:"waits,omitempty"`
	// Objects are where the cause starts, and Cause is the chain from there.
	Objects []string `json:"objects,omitempty"`
	Cause   []string `json:"cause,omitempty"`

	subject *object.Object
	// labelled are the profile's own labels, in each state that has it.
	labelled []map[string]string
	wave     int
	// label is the key of the label change that the cause starts at, if it does.
	label string
}

// Cluster is one cluster that is in either state.
type Cluster struct {
	// Before and After are nil where the cluster does not exist.
	Before, After *classify.Cluster
	LabelChanges  []classify.Change
	Changes       []Change
}

// Latest returns the cluster in the later state, or in the earlier if it is deleted.
func (c *Cluster) Latest() *classify.Cluster { return cmp.Or(c.After, c.Before) }

// Plan is the difference between two states.
type Plan struct {
	Clusters []Cluster
	Findings []finding.Finding
}

// Compare returns what changes from before to after. partial says that no fleet lies under the
// states, so that there may be clusters that they do not hold.
func Compare(ctx context.Context, before, after State, partial bool) (*Plan, error) {
	p := &planner{before: before, after: after}
	if err := p.loadOpaque(ctx); err != nil {
		return nil, err
	}
	result := &Plan{Clusters: pairClusters(before.Labels, after.Labels)}
	findings := make([][]finding.Finding, len(result.Clusters))
	const atOnce = 16 // a live fleet is asked for what references name
	parallel.Limited(atOnce, len(findings), func(i int) { findings[i] = p.planCluster(ctx, &result.Clusters[i]) })
	result.Findings = slices.Concat(slices.Concat(findings...), p.blindSpots(ctx, result.Clusters, partial))
	return result, ctx.Err()
}

func pairClusters(before, after *classify.Result) []Cluster {
	clusters := make([]Cluster, len(after.Clusters))
	for i, cluster := range after.Clusters {
		clusters[i] = Cluster{Before: before.Cluster(cluster.Ref), After: cluster}
	}
	for _, cluster := range before.Clusters {
		if after.Cluster(cluster.Ref) == nil {
			clusters = append(clusters, Cluster{Before: cluster})
		}
	}
	slices.SortFunc(clusters, func(a, b Cluster) int { return a.Latest().Compare(b.Latest().Ref) })
	return clusters
}

type planner struct {
	before, after State
	opaque        []*opaquePair

	steps       parallel.Memo[stepKey, *step]
	perCluster  parallel.Memo[*rollout.Rollout, bool]
	differences parallel.Memo[[2]*content.Content, *content.Difference]
	inputs      parallel.Memo[string, *changedInputs]
}

// side is a cluster in one state.
type side struct {
	State
	rollout.Target
	cluster *classify.Cluster
	rollout *rollout.Rollout
}

var noRollout = rollout.Empty()

func (s State) sideOf(cluster *classify.Cluster) side {
	if cluster == nil {
		return side{State: s, rollout: noRollout}
	}
	labels := cluster.Now
	if s.AsRead {
		labels = cluster.Labels()
	}
	result := side{State: s, cluster: cluster, Target: rollout.NewTarget(cluster.Object, labels)}
	if result.rollout = s.Graph.For(result.Target); s.Deployed != nil {
		result.rollout = s.Deployed(cluster.Ref, result.rollout)
	}
	return result
}

func (s side) contentOf(ctx context.Context, subject content.Subject) *content.Content {
	if shared := s.Content.Of(ctx, subject, nil); !shared.PerCluster || s.cluster == nil {
		return shared
	}
	return s.Content.Of(ctx, subject, s.cluster.WithLabels(s.Target.Labels))
}

// stepKey is all that a cluster's changes depend on. Clusters with the same key are planned once.
type stepKey struct {
	before, after *rollout.Rollout
	labels        string
	flags         [5]bool
	// cluster is set only where content differs from cluster to cluster.
	cluster object.Ref
}

func (p *planner) planCluster(ctx context.Context, c *Cluster) []finding.Finding {
	before, after := p.before.sideOf(c.Before), p.after.sideOf(c.After)
	c.LabelChanges = labelChanges(before, after)
	key := stepKey{
		before: before.rollout, after: after.rollout, labels: signature(c.LabelChanges),
		flags: [...]bool{c.Before == nil, c.After == nil, before.Ready, after.Ready, api.Paused(c.Latest().Object)},
	}
	if p.variesByCluster(ctx, before) || p.variesByCluster(ctx, after) {
		key.cluster = c.Latest().Ref
	}
	planned := p.steps.Get(key, func() *step { return p.newStep(ctx, before, after, c.LabelChanges) })
	c.Changes = slices.Clone(planned.changes)
	findings := slices.Clone(planned.findings)
	for _, doubt := range p.doubts(ctx, before, after, c.LabelChanges) {
		c.Changes = withDoubt(c.Changes, doubt)
		findings = append(findings, finding.UnknownOutcome.New("%s", doubt.Details[0]).At(doubt.subject, ""))
	}
	slices.SortStableFunc(c.Changes, InOrder)
	for i := range c.Changes {
		if change := &c.Changes[i]; change.label != "" {
			change.Objects = p.objectsBehind(ctx, c, change.label)
		}
	}
	for i := range findings {
		findings[i] = findings[i].On(c.Latest().Ref)
	}
	return findings
}

func (p *planner) variesByCluster(ctx context.Context, s side) bool {
	return p.perCluster.Get(s.rollout, func() bool {
		return slices.ContainsFunc(s.rollout.Entries, func(entry *rollout.Entry) bool {
			return s.Content.Of(ctx, entry.Profile.Subject(), nil).PerCluster
		})
	})
}

// withDoubt adds an unknown change. It outranks an update of the same profile, and nothing else.
func withDoubt(changes []Change, doubt Change) []Change {
	i := slices.IndexFunc(changes, func(c Change) bool { return c.subject.Ref == doubt.subject.Ref })
	if i < 0 {
		return append(changes, doubt)
	}
	if changes[i].Details = slices.Concat(changes[i].Details, doubt.Details); changes[i].Action == Update && changes[i].Withdrawn == nil {
		changes[i].Action = Unknown
	}
	return changes
}

// Gravity is the change's place among Actions. Whatever withdraws something comes first.
func (c Change) Gravity() int {
	if c.Withdrawn != nil {
		return 0
	}
	return slices.Index(Actions, c.Action)
}

// InOrder puts withdrawals first. A prerequisite leaves after its dependents, and arrives before them.
func InOrder(a, b Change) int {
	rank := func(c Change) (int, int) {
		if c.Withdrawn != nil {
			return c.Gravity(), -c.wave
		}
		return c.Gravity(), c.wave
	}
	rankA, waveA := rank(a)
	rankB, waveB := rank(b)
	return cmp.Or(rankA-rankB, waveA-waveB, strings.Compare(a.Name, b.Name), strings.Compare(a.Kind, b.Kind))
}

// labelChanges returns how a cluster's labels differ between the states, by whomever.
func labelChanges(before, after side) (changes []classify.Change) {
	if after.cluster == nil || before.cluster != nil && maps.Equal(before.Target.Labels, after.Target.Labels) {
		return nil
	}
	keys := slices.AppendSeq(slices.Collect(maps.Keys(before.Target.Labels)), maps.Keys(after.Target.Labels))
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		old, had := before.Lookup(key)
		now, has := after.Lookup(key)
		if had == has && old == now {
			continue
		}
		change := classify.Change{Key: key, Owner: after.cluster.Record[key].Owner}
		if i := slices.IndexFunc(after.cluster.Changes, func(c classify.Change) bool { return c.Key == key }); i >= 0 {
			change.Owner = after.cluster.Changes[i].Owner
		}
		if had {
			change.Old = &old
		}
		if has {
			change.New = &now
		}
		changes = append(changes, change)
	}
	return changes
}

func signature(changes []classify.Change) string {
	var text strings.Builder
	for _, change := range changes {
		text.WriteString(describeLabel(change) + "\x00" + change.Owner + "\x00")
	}
	return text.String()
}
