package engine

import (
	"context"
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/classify"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/health"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/managed"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/mistakes"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/rollout"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/scope"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/state"
)

// Validation is a report on health.
type Validation struct {
	*Report
	// nothingChecked is set if there should have been a profile to check, and was none.
	nothingChecked bool
}

// Ready reports whether every profile in the report is. Silencing a finding does not change that.
func (v *Validation) Ready() bool {
	return !v.nothingChecked && !slices.ContainsFunc(v.Clusters, func(c Cluster) bool {
		return slices.ContainsFunc(c.Profiles, func(p Profile) bool { return p.State != health.Ready })
	})
}

// Validate runs the health checks of the named profiles and their prerequisites, or of all.
func (e *Engine) Validate(ctx context.Context, input Input, profiles []string) (*Validation, error) {
	s, shown, err := e.loader().Matched(ctx, input)
	if err != nil {
		return nil, err
	}
	only, err := scope.WithPrerequisites(s.Graph, profiles)
	if err != nil {
		return nil, err
	}
	findings := s.ChainFindings(shown)
	for _, p := range s.Graph.Profiles {
		for _, c := range health.Compile(e.scripts, p) {
			neverRuns := slices.DeleteFunc(c.Problems, func(f finding.Finding) bool { return f.Code != finding.CheckNeverRuns })
			findings = append(findings, neverRuns...)
		}
	}
	findings = slices.DeleteFunc(findings, func(f finding.Finding) bool {
		return only != nil && f.Subject != nil && s.Graph.Profile(f.Subject.Ref) != nil && !only[s.Graph.Profile(f.Subject.Ref)]
	})
	report, err := e.healthReport(ctx, s, shown, only, findings)
	if err != nil {
		return nil, err
	}
	anyProfile := slices.ContainsFunc(report.Clusters, func(c Cluster) bool { return len(c.Profiles) > 0 })
	nothingChecked := !anyProfile && (len(shown) == 0 || only != nil || slices.ContainsFunc(shown, notReady))
	if nothingChecked {
		report.Add(finding.CheckError.New("nothing was checked: no cluster in the input has a profile to check").
			Hinting("A cluster that is not ready matches no selector. If the clusters are not kept in files, give --fleet or --live."))
	}
	return &Validation{report, nothingChecked}, nil
}

func notReady(cluster *classify.Cluster) bool { return !api.Ready(cluster.Object) }

// Examine is all that the function finds, with the states of Validate. Users' tests expect things of it.
func (e *Engine) Examine(ctx context.Context, input Input) (*Report, error) {
	s, shown, err := e.loader().Matched(ctx, input)
	if err != nil {
		return nil, err
	}
	return e.healthReport(ctx, s, shown, nil, mistakes.WithoutRendering(ctx, s, shown))
}

func (e *Engine) healthReport(
	ctx context.Context, s *state.State, shown []*classify.Cluster, only map[*rollout.Profile]bool, findings []finding.Finding,
) (*Report, error) {
	summaries, err := rollout.LoadSummaries(ctx, s.Management)
	if err != nil {
		return nil, err
	}
	verdicts := checkHealth(ctx, s, shown, summaries, only)
	for _, each := range verdicts {
		findings = append(findings, health.Findings(each)...)
	}
	report := e.report(s.Labels.Clusters, shown, findings)
	for i := range report.Clusters {
		cluster := &report.Clusters[i]
		for _, verdict := range verdicts[i] {
			p := profileOf(verdict.Entry)
			p.State, p.Reason, p.Checks = verdict.State, verdict.Reason, verdict.Results
			cluster.Profiles = append(cluster.Profiles, p)
		}
	}
	return report, ctx.Err()
}

// checkHealth returns the verdicts on each cluster, of only those profiles unless that is nil.
func checkHealth(
	ctx context.Context, s *state.State, clusters []*classify.Cluster, summaries *rollout.Summaries, only map[*rollout.Profile]bool,
) [][]health.Verdict {
	checker := &health.Checker{Scripts: s.Scripts, Management: s.Management, Summaries: summaries}
	verdicts := make([][]health.Verdict, len(clusters))
	s.Managed.Visit(ctx, state.Objects(clusters), func(i int, inside managed.Cluster) {
		entries := slices.DeleteFunc(slices.Clone(s.RolloutOf(clusters[i]).Entries), func(entry *rollout.Entry) bool {
			// Only a fleet tells that a stage has not been reached.
			isThere := entry.Way.Certain() || entry.Way == rollout.MaybePromoted && !summaries.Any()
			return !isThere || only != nil && !only[entry.Profile]
		})
		verdicts[i] = checker.Check(ctx, clusters[i].Labelled(), entries, inside)
	})
	return verdicts
}
