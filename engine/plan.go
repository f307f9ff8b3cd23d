package engine

import (
	"context"
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/classify"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/content"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/parallel"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/plan"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/property"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/rollout"
)

// Plan lists each cluster's profiles in waves. If there is something to compare with, an earlier
// state or else the fleet, it also lists what changes and holds that to the gate.
func (e *Engine) Plan(ctx context.Context, earlier *Input, later Input, gate plan.Gate) (*Report, error) {
	before, after, err := e.bothStates(ctx, earlier, later)
	if err != nil {
		return nil, err
	}
	findings := slices.Concat(after.chainFindings(after.labels.Clusters), propertyChanges(ctx, before, after))
	if earlier == nil && len(later.Files) > 0 && (before != nil || gate.Set()) {
		findings = append(findings, finding.UnknownOutcome.New("there are no earlier files to compare with, so deletions cannot be seen").
			Hinting("Give --base GIT_REF or --from PATH."))
	}
	planned := &plan.Plan{}
	for _, cluster := range after.labels.Clusters {
		planned.Clusters = append(planned.Clusters, plan.Cluster{After: cluster, LabelChanges: cluster.Changes})
	}
	if before != nil {
		if planned, err = compare(ctx, before, after, earlier != nil); err != nil {
			return nil, err
		}
	}
	if len(planned.Clusters) == 0 {
		findings = append(findings, finding.UnknownOutcome.New("the input has no cluster, so no withdrawal can be seen; give --fleet or --live").Hinting(plan.FleetHint))
	}
	report, err := e.planReport(after, planned, gate, findings)
	if err != nil {
		return nil, err
	}
	if before == nil {
		report.Plan = nil
	}
	// Whatever is silenced, a plan on labels that could not be worked out does not pass.
	if i := slices.IndexFunc(after.labels.Verdicts, (*classify.Verdict).Faulty); i >= 0 && !finding.Reach(report.Findings, finding.Error) {
		report.Add(finding.UnknownOutcome.New("it fails, so the plan cannot be trusted").At(after.labels.Verdicts[i].Object, "").
			As(finding.Error).Hinting("Run classify without --disable or an ignore annotation to see why."))
	}
	return report, nil
}

// bothStates returns the states to compare. before is nil if there is none, and is after itself
// if a fleet is only compared with what classification makes of it.
func (e *Engine) bothStates(ctx context.Context, earlier *Input, later Input) (before, after *state, err error) {
	options := classify.Options{WholeClusters: true}
	var deletions *object.Set
	if earlier != nil {
		deletions, later.Files = object.NewSet(earlier.Files), withGenerated(later.Files, earlier.Files)
	} else if later.Fleet != nil && len(later.Files) > 0 {
		earlier = &Input{Fleet: later.Fleet, Managed: later.Managed, Payloads: later.Payloads}
	}
	if earlier != nil {
		if before, err = e.classified(ctx, *earlier, options); err != nil {
			return nil, nil, err
		}
		options.Earlier = before.labels
	}
	w, err := e.open(ctx, later, deletions)
	if err != nil {
		return nil, nil, err
	}
	if after, err = e.classify(ctx, w, options); before == nil && later.Fleet != nil {
		before = after
	}
	return before, after, err
}

// withGenerated keeps what EventTriggers and ClusterPromotions made: Git lacking it deletes nothing.
func withGenerated(later, earlier []*object.Object) []*object.Object {
	held := object.NewSet(later)
	later = slices.Clip(later)
	for _, o := range earlier {
		if api.Generated(o) && held.Find(o.Ref) == nil {
			later = append(later, o)
		}
	}
	return later
}

func (s *state) planState() plan.State {
	return plan.State{Objects: s.Management, Labels: s.labels, Graph: s.graph, Content: &content.Resolver{From: s.Management, Files: s.files, Payloads: s.input.Payloads}}
}

func compare(ctx context.Context, before, after *state, hasEarlierFiles bool) (*plan.Plan, error) {
	from, to := before.planState(), after.planState()
	from.AsRead = before == after
	summaries, err := rollout.LoadSummaries(ctx, before.Management)
	if err != nil {
		return nil, err
	}
	// Earlier files may be newer than a snapshot's summaries, and what they add can be withdrawn too.
	trust := rollout.Only
	if hasEarlierFiles && before.Live {
		trust = rollout.Over
	} else if hasEarlierFiles {
		trust = rollout.Under
	}
	if summaries.Any() {
		from.Deployed = func(cluster object.Ref, expected *rollout.Rollout) *rollout.Rollout {
			return summaries.Deployed(ctx, before.graph, cluster, expected, trust)
		}
	}
	return plan.Compare(ctx, from, to, after.input.Fleet == nil)
}

// propertyChanges checks the properties in snapshots, and how they differ from the earlier state's.
func propertyChanges(ctx context.Context, before, after *state) []finding.Finding {
	read := func(s *state) []property.Member {
		members, _ := readProperties(ctx, s.snapshots, s.recorded(objectsOf(s.labels.Clusters)))
		return members
	}
	members := read(after)
	if before == nil {
		return property.Check(members)
	}
	return append(property.Check(members), property.Changes(read(before), members)...)
}

func (e *Engine) planReport(after *state, planned *plan.Plan, gate plan.Gate, findings []finding.Finding) (*Report, error) {
	var all, shown []*classify.Cluster
	var inScope []plan.Cluster
	for _, c := range planned.Clusters {
		// A selector must keep a cluster in scope when the change is the one that takes its label.
		if all = append(all, c.Latest()); e.Scope.includes(c.Latest()) || c.Before != nil && e.Scope.includes(c.Before) {
			shown, inScope = append(shown, c.Latest()), append(inScope, c)
		}
	}
	findings = slices.Concat(findings, planned.Findings, gate.Check(inScope))
	if len(shown) == 0 && len(all) > 0 {
		findings = append(findings, finding.UnknownOutcome.New("-n or -l leave no cluster to plan for").Hinting("Check the namespace and the selector."))
	}
	gate.Harden(findings)
	report := e.report(all, shown, findings)
	report.Plan = plan.Summarize(inScope)
	for i, c := range inScope {
		cluster := &report.Clusters[i]
		cluster.LabelChanges, cluster.ProfileChanges, cluster.Deleted = c.LabelChanges, c.Changes, c.After == nil
	}
	after.listProfiles(report)
	return report, e.Scope.check(all)
}

// listProfiles gives each cluster in the report its profiles, in waves.
func (s *state) listProfiles(report *Report) {
	var lists parallel.Memo[*rollout.Rollout, []Profile]
	parallel.Each(len(report.Clusters), func(i int) {
		if cluster := &report.Clusters[i]; !cluster.Deleted {
			r := s.rolloutOf(cluster.Classified)
			cluster.Profiles = lists.Get(r, func() (profiles []Profile) {
				for _, entry := range r.Entries {
					profiles = append(profiles, profileOf(entry))
				}
				return profiles
			})
		}
	})
}
