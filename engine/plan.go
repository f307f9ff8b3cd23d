package engine

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/classify"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/mistakes"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/parallel"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/plan"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/render"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/rollout"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/state"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/world"
)

// Plan lists each cluster's profiles in waves. If there is something to compare with, an earlier
// state or else the fleet, it also lists what changes and holds that to the gate.
func (e *Engine) Plan(ctx context.Context, earlier *Input, later Input, gate plan.Gate) (*Report, error) {
	before, after, err := e.loader().Pair(ctx, earlier, later)
	if err != nil {
		return nil, err
	}
	findings := slices.Concat(after.ChainFindings(after.Labels.Clusters), mistakes.InProperties(ctx, before, after))
	findings = append(findings, mistakes.Brought(ctx, before, after)...)
	if earlier == nil && len(later.Files) > 0 && (before != nil || gate.Set()) {
		findings = append(findings, finding.UnknownOutcome.New("there are no earlier files to compare with, so deletions cannot be seen").
			Hinting("Give --base GIT_REF or --from PATH."))
	}
	planned := &plan.Plan{}
	if before == nil {
		for _, cluster := range after.Labels.Clusters {
			planned.Clusters = append(planned.Clusters, plan.Cluster{After: cluster, LabelChanges: cluster.Changes})
		}
	} else if planned, err = e.compare(ctx, before, after, gate); err != nil {
		return nil, err
	}
	if len(planned.Clusters) == 0 && (before == nil || later.Fleet != nil) { // otherwise there are stand-ins
		findings = append(findings, finding.UnknownOutcome.New("the input has no cluster, so no withdrawal can be seen").
			Hinting(world.FleetHint))
	}
	findings = append(findings, gate.CheckKeys(func() []string { return labelKeys(before, after) })...)
	old := mistakes.FindOld(ctx, before, after, planned)
	report, err := e.planReport(after, planned, gate, old.Demote(findings, gate.FailOn))
	if err != nil {
		return nil, err
	}
	if before == nil {
		report.Plan = nil
	}
	// Whatever is silenced, a plan on labels that could not be worked out does not pass.
	i := slices.IndexFunc(after.Labels.Verdicts, func(v *classify.Verdict) bool { return v.Faulty() && !old.HasFault(v) })
	if i >= 0 && !finding.AnyAtLeast(report.Findings, finding.Error) {
		report.disabled = finding.Silenceable(report.disabled)
		report.Add(finding.UnknownOutcome.New("it fails, so the plan cannot be trusted").At(after.Labels.Verdicts[i].Object, "").
			As(finding.Error).Hinting("Run classify without --disable or an ignore annotation to see why."))
	}
	return report, nil
}

func (e *Engine) compare(ctx context.Context, before, after *state.State, gate plan.Gate) (*plan.Plan, error) {
	summaries, err := rollout.LoadSummaries(ctx, before.Management)
	if err != nil {
		return nil, err
	}
	c := plan.Comparison{
		Renderer:      render.New(e.scripts, render.Options{Tools: after.Given.Tools}),
		Applied:       len(before.Given.Files) > 0,
		HasFleet:      after.Given.Fleet != nil,
		RequireCharts: gate.RequireCharts,
		Trusts:        state.SecretTrust(ctx, before, after),
	}
	if before == after {
		before = after.AsRead
	} else {
		c.Classify = func(applied func(object.Ref) bool) (*classify.Result, error) {
			return e.loader().ClassifyMixed(ctx, before, after, applied)
		}
	}
	after.Graph.PickSets(after.Targets, before.Graph)
	c.Before, c.After = planState(before, before == after.AsRead), planState(after, false)
	c.Summaries = summaries.Without(before.Generated.Replaced)
	world.Pair(c.Before.World, c.After.World)
	return plan.Compare(ctx, c)
}

func planState(s *state.State, asRead bool) plan.State {
	return plan.State{World: s.NewWorld(asRead), Labels: s.Labels, AsRead: asRead, Graph: s.Graph, Gaps: s.Given.Gaps}
}

func (e *Engine) planReport(after *state.State, planned *plan.Plan, gate plan.Gate, findings []finding.Finding) (*Report, error) {
	var all, shown []*classify.Cluster
	var inScope []plan.Cluster
	for _, c := range planned.Clusters {
		// A selector must keep a cluster in scope when the change is the one that takes its label.
		all = append(all, c.Latest())
		if e.Scope.Includes(c.Latest()) || c.Before != nil && e.Scope.Includes(c.Before) {
			shown = append(shown, c.Latest())
			inScope = append(inScope, c)
		}
	}
	judged := slices.Concat(inScope, planned.StandIns)
	findings = slices.Concat(findings, planned.Findings)
	if len(shown) == 0 && len(all) > 0 {
		findings = append(findings, finding.UnknownOutcome.New("-n or -l leave no cluster to plan for").
			Hinting("Check the namespace and the selector."))
	}
	plan.Describe(judged)
	report := e.report(all, shown, nil)
	if gate.Set() {
		report.disabled = finding.Silenceable(report.disabled)
	}
	report.Plan, findings = gate.Judge(judged, withoutOthers(all, shown, findings))
	report.Add(findings...)
	for i, c := range inScope {
		cluster := &report.Clusters[i]
		cluster.LabelChanges, cluster.ProfileChanges, cluster.Deleted = c.LabelChanges, c.Changes, c.After == nil
	}
	for _, c := range planned.StandIns {
		standIn := StandIn{Clusters: c.StandIn.Description, Selector: c.StandIn.Terms.String(), ProfileChanges: c.Changes}
		report.StandIns = append(report.StandIns, standIn)
	}
	listProfiles(after, report)
	return report, e.Scope.Check(all)
}

// labelKeys returns the keys that clusters and profiles have, that classifiers set, and that profiles select by. before may be nil.
func labelKeys(before, after *state.State) (keys []string) {
	for _, s := range []*state.State{cmp.Or(before, after), after} {
		for _, c := range s.Labels.Clusters {
			keys = slices.AppendSeq(slices.AppendSeq(keys, maps.Keys(c.Now)), maps.Keys(c.Labels()))
		}
		for _, v := range s.Labels.Verdicts {
			for _, label := range v.Sets {
				keys = append(keys, label.Key)
			}
		}
		for _, p := range s.Graph.Profiles {
			keys = slices.AppendSeq(keys, maps.Keys(p.Labels()))
			for _, term := range p.Terms {
				keys = append(keys, term.Key)
			}
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// listProfiles gives each cluster in the report its profiles, in waves.
func listProfiles(s *state.State, report *Report) {
	var lists parallel.Memo[*rollout.Rollout, []Profile]
	parallel.Each(len(report.Clusters), func(i int) {
		if cluster := &report.Clusters[i]; !cluster.Deleted {
			r := s.RolloutOf(cluster.Classified)
			cluster.Profiles = lists.Get(r, func() (profiles []Profile) {
				for _, entry := range r.Entries {
					profiles = append(profiles, profileOf(entry))
				}
				return profiles
			})
		}
	})
}
