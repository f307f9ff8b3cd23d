package engine

import (
	"context"
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/classify"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/explain"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/health"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/rollout"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/scope"
)

// Question is what to explain about a cluster. With nothing else, it is all its labels and profiles, briefly.
type Question struct {
	Cluster          string
	Labels, Profiles []string
	// Resources are each NAME, KIND/NAME or KIND/NAMESPACE/NAME.
	Resources []string
}

// Explain says why a cluster has or lacks labels and profiles.
func (e *Engine) Explain(ctx context.Context, input Input, question Question) (*Report, error) {
	s, cluster, err := e.loader().MatchedOne(ctx, input, question.Cluster, nil)
	if err != nil {
		return nil, err
	}
	shown := []*classify.Cluster{cluster}
	report := e.report(s.Labels.Clusters, shown, s.ChainFindings(shown))
	listProfiles(s, report)
	explainer := &explain.Explainer{Management: s.Management, Labels: s.Labels, Graph: s.Graph, Cluster: cluster, Generators: s.Generated.Outlines}
	for _, key := range question.Labels {
		report.Explanation = append(report.Explanation, explainer.Label(ctx, key))
	}
	question.Profiles = slices.DeleteFunc(slices.Clone(question.Profiles), func(name string) (onlyGenerators bool) {
		for _, g := range s.Generated.Outlines {
			if scope.Names(name, g.Ref) {
				_, err := scope.Profiles(s.Graph, name)
				report.Explanation, onlyGenerators = append(report.Explanation, explainer.Generator(ctx, g)), err != nil
			}
		}
		return onlyGenerators
	})
	only, err := scope.WithPrerequisites(s.Graph, question.Profiles)
	if err != nil {
		return nil, err
	}
	var verdicts []health.Verdict
	if only != nil && (s.Live || s.Snapshots.Has(cluster.Ref)) {
		summaries, err := rollout.LoadSummaries(ctx, s.Management)
		if err != nil {
			return nil, err
		}
		verdicts = e.checkHealth(ctx, s, shown, summaries, only)[0]
	}
	for _, name := range question.Profiles {
		named, _ := scope.ProfilesFor(s.Graph, cluster, name)
		for _, p := range named {
			var verdict *health.Verdict
			if i := slices.IndexFunc(verdicts, func(v health.Verdict) bool { return v.Profile == p }); i >= 0 {
				verdict = &verdicts[i]
			}
			report.Explanation = append(report.Explanation, explainer.Profile(ctx, p, health.Compile(e.scripts, p), verdict))
		}
	}
	if question.Resources != nil {
		deployed := e.deploy(ctx, s, cluster, s.RolloutOf(cluster).Entries, nil)
		for _, name := range question.Resources {
			report.Explanation = append(report.Explanation, explainer.Resource(ctx, name, deployed.world, deployed.Parts))
		}
	}
	if report.Explanation == nil {
		report.Explanation = explainer.Overview()
	}
	return report, ctx.Err()
}
