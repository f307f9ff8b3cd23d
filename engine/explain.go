package engine

import (
	"context"
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/classify"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/explain"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/health"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/rollout"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/scope"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/state"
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
	explainer := &explain.Explainer{
		Management: s.Management, Labels: s.Labels, Graph: s.Graph, Cluster: cluster, Generators: s.Generated.Outlines,
	}
	for _, key := range question.Labels {
		report.Explanation = append(report.Explanation, explainer.Label(ctx, key))
	}
	generators, names := explainGenerators(ctx, explainer, question.Profiles)
	profiles, err := e.explainProfiles(ctx, s, explainer, names)
	if err != nil {
		return nil, err
	}
	report.Explanation = slices.Concat(report.Explanation, generators, profiles)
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

// explainGenerators explains those that are named. rest are the names less those of generators that make no profile.
func explainGenerators(ctx context.Context, explainer *explain.Explainer, names []string) (nodes []explain.Node, rest []string) {
	for _, name := range names {
		isGenerator := false
		for _, g := range explainer.Generators {
			if g.IsNamed(name) {
				nodes = append(nodes, explainer.Generator(ctx, g))
				isGenerator = true
			}
		}
		if _, err := scope.Profiles(explainer.Graph, name); err == nil || !isGenerator {
			rest = append(rest, name)
		}
	}
	return nodes, rest
}

// explainProfiles runs the profiles' health checks too, if the cluster can be looked into.
func (e *Engine) explainProfiles(
	ctx context.Context, s *state.State, explainer *explain.Explainer, names []string,
) (nodes []explain.Node, err error) {
	only, err := scope.WithPrerequisites(s.Graph, names)
	if err != nil {
		return nil, err
	}
	cluster := explainer.Cluster
	verdicts := map[*rollout.Profile]*health.Verdict{}
	if only != nil && (s.Live || s.Snapshots.Has(cluster.Ref)) {
		summaries, err := rollout.LoadSummaries(ctx, s.Management)
		if err != nil {
			return nil, err
		}
		for _, verdict := range checkHealth(ctx, s, []*classify.Cluster{cluster}, summaries, only)[0] {
			verdicts[verdict.Profile] = &verdict
		}
	}
	for _, name := range names {
		named, _ := scope.ProfilesFor(s.Graph, cluster, name) // a generator's own explanation says why it has none here
		for _, p := range named {
			nodes = append(nodes, explainer.Profile(ctx, p, health.Compile(e.scripts, p), verdicts[p]))
		}
	}
	return nodes, nil
}
