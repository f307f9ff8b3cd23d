// Package plan compares two states of a fleet: what Sveltos will deploy and withdraw, and why.
// What it cannot see is `unknown`, never left out.
package plan

import (
	"cmp"
	"context"
	"maps"
	"runtime"
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/classify"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/lint"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/parallel"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/render"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/rollout"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/world"
)

// State is one side of a comparison.
type State struct {
	World  *world.World
	Labels *classify.Result
	// AsRead takes the clusters' labels as they were before classification.
	AsRead bool
	Graph  *rollout.Graph
	// Gaps are what could not be seen of it, apart from its profiles' content.
	Gaps []world.Gap
}

// Comparison is what a plan is made from.
type Comparison struct {
	Before, After State
	Renderer      *render.Renderer
	// Summaries say what is deployed now, if there are any. Applied is set if Before has files, which count as applied.
	Summaries *rollout.Summaries
	Applied   bool
	// HasFleet is set if a fleet lies under the states. Without one, there may be clusters that they do not hold.
	HasFleet bool
	// RequireCharts makes any change of a release unknown if its chart is not at hand.
	RequireCharts bool
	// Trusts reports whether a live Secret's values may reach a profile's code on a cluster. If nil, they may.
	Trusts func(cluster, profile, secret object.Ref) bool
	// Classify, if set, classifies the state in which only some objects are as in After.
	Classify func(applied func(object.Ref) bool) (*classify.Result, error)
}

// Cluster is one cluster that is in either state, or a stand-in.
type Cluster struct {
	// Before and After are nil where the cluster does not exist.
	Before, After *classify.Cluster
	// StandIn is set for clusters that are not known.
	StandIn      *StandIn
	LabelChanges []classify.Change
	Changes      []Change

	// rollouts are its earlier and its later one.
	rollouts [2]*rollout.Rollout
	findings []finding.Finding
	unread   []string
}

// Latest returns the cluster in the later state, or in the earlier if it is deleted.
func (c *Cluster) Latest() *classify.Cluster { return cmp.Or(c.After, c.Before) }

// Name returns what findings call the cluster.
func (c *Cluster) Name() string {
	if c.StandIn != nil {
		return c.StandIn.Description
	}
	return c.Latest().String()
}

// Plan is the difference between two states.
type Plan struct {
	Clusters []Cluster
	// StandIns are those on which something changes.
	StandIns []Cluster
	Findings []finding.Finding
}

// Compare returns what changes from one state to the other.
func Compare(ctx context.Context, comparison Comparison) (*Plan, error) {
	p := &planner{Comparison: comparison, ctx: ctx}
	p.linter = &lint.Content{Renderer: p.Renderer, World: p.After.World}
	result := &Plan{Clusters: pairClusters(p.Before.Labels, p.After.Labels)}
	var err error
	if p.transient, err = p.transientLabels(); err != nil {
		return nil, err
	}
	atOnce := runtime.GOMAXPROCS(0)
	if p.HasFleet {
		atOnce = max(atOnce, 16) // a live one is asked for what references name
	}
	parallel.Limited(atOnce, len(result.Clusters), func(i int) { p.planCluster(&result.Clusters[i]) })
	result.StandIns = p.standIns(result.Clusters)
	for _, c := range slices.Concat(result.Clusters, result.StandIns) {
		for _, found := range c.findings {
			found.Cluster = c.Name()
			result.Findings = append(result.Findings, found)
		}
	}
	result.Findings = slices.Concat(result.Findings, p.unknowns(), p.laggingPrerequisites(result.Clusters))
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
	Comparison
	ctx context.Context
	// transient has the labels that clusters have only while the change is under way.
	transient map[object.Ref][]transientLabels

	pairs          parallel.Memo[[2]*rollout.Rollout, *profilePairs]
	steps          parallel.Memo[stepKey, *step]
	changedObjects parallel.Memo[object.Kind, []object.Ref]
	readsChanged   parallel.Memo[*rollout.Profile, bool]
	inputs         parallel.Memo[string, *changedInputs]
	configurations parallel.Memo[object.Kind, *object.Set]
	linter         *lint.Content
}

// side is a cluster in one state.
type side struct {
	*State
	rollout.Target
	// cluster is nil where it does not exist.
	cluster *classify.Cluster
	rollout *rollout.Rollout
	// view is made when it is first needed.
	view *world.View
}

var noRollout = rollout.Empty()

func (p *planner) sideOf(state *State, c *Cluster, cluster *classify.Cluster) *side {
	s := &side{State: state, cluster: cluster, rollout: noRollout}
	switch {
	case cluster == nil:
		return s
	case c.StandIn != nil:
		s.Target = c.StandIn.target
	case state.AsRead:
		s.Target = rollout.NewTarget(cluster.Object, cluster.Labels())
	default:
		s.Target = rollout.NewTarget(cluster.Object, cluster.Now)
	}
	s.rollout = state.Graph.For(s.Target)
	if c.StandIn != nil && c.StandIn.needed.Name != "" && state.Graph.Profile(c.StandIn.needed) != nil {
		s.rollout = state.Graph.Together([]*rollout.Profile{state.Graph.Profile(c.StandIn.needed)})
	}
	if state == &p.Before && c.StandIn == nil && p.Summaries.Any() {
		s.rollout = p.Summaries.Deployed(p.ctx, state.Graph, cluster.Ref, s.rollout, p.Applied)
	}
	return s
}

func (p *planner) viewOf(s *side) *world.View {
	if s.view != nil {
		return s.view
	}
	s.view = &world.View{World: s.World}
	if s.Assumed != nil {
		s.view.Cluster = world.StandIn(s.cluster.Object)
	} else {
		s.view.Cluster = s.World.Find(p.ctx, s.Ref)
	}
	if p.Trusts != nil {
		s.view.Trusts = func(profile, secret object.Ref) bool { return p.Trusts(s.Ref, profile, secret) }
	}
	return s.view
}

// labelChanges returns how a cluster's labels differ between the states, by whomever.
func labelChanges(before, after *side) (changes []classify.Change) {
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
