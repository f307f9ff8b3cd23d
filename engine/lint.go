package engine

import (
	"context"
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/classify"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/lint"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/mistakes"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/rollout"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/state"
)

// Linted is the report of Lint.
type Linted struct {
	*Report
	// Unrendered is how many releases and references were checked only in part, since the input lacks something that they need.
	Unrendered int
}

// Lint finds mistakes in classifiers, profiles and properties, and in what the profiles deploy. The files may hold an object
// twice; both copies are checked. It never looks into a live managed cluster.
func (e *Engine) Lint(ctx context.Context, input Input, repeated []*object.Object) (*Linted, error) {
	input.Managed = nil
	if len(repeated) > 0 {
		input.Files = slices.DeleteFunc(slices.Clone(input.Files), func(o *object.Object) bool { return slices.Contains(repeated, o) })
	}
	w, err := e.loader().Open(ctx, input)
	if err != nil {
		return nil, err
	}
	clusters, err := api.ListAll(ctx, w.Management, api.ClusterKinds...)
	if err != nil {
		return nil, err
	}
	s, err := e.stateToLint(ctx, w, clusters)
	if err != nil {
		return nil, err
	}
	content := mistakes.InContent(ctx, s, input.Tools, s.Labels.Clusters)
	findings := slices.Concat(input.Findings, mistakes.InObjects(ctx, w, s.Graph, clusters, repeated), content.Findings,
		w.Snapshots.Findings(clusters), lint.FoldClusters(s.RolloutFindings(s.Labels.Clusters)))
	for _, cluster := range clusters {
		findings = append(findings, classify.UnquotedLabels(cluster)...)
	}
	findings = lint.WithoutConsequences(findings)
	return &Linted{e.NewReport(lint.Distinct(findings)...), content.Unrendered}, ctx.Err()
}

// stateToLint runs the classifiers only if there are both clusters and profiles, whose meeting takes labels.
func (e *Engine) stateToLint(ctx context.Context, w *state.Opened, clusters []*object.Object) (*state.State, error) {
	profiles, err := api.ListAll(ctx, w.Management, api.ProfileKinds...)
	if err != nil {
		return nil, err
	}
	if len(clusters) > 0 && len(profiles) > 0 || hasGenerators(ctx, w) {
		s, err := e.loader().Classify(ctx, w, classify.Options{WholeClusters: true})
		if err != nil {
			return nil, err
		}
		return s, e.loader().Generate(ctx, s)
	}
	graph, err := rollout.Load(ctx, w.Management, w.Schemas, e.ManualDependencies)
	return &state.State{Opened: w, Labels: &classify.Result{}, Graph: graph}, err
}

// hasGenerators reports whether there may be profiles that no object of the input is.
func hasGenerators(ctx context.Context, w *state.Opened) bool {
	generators, err := api.ListAll(ctx, w.Management, api.GeneratorKinds...)
	return len(generators) > 0 || err != nil
}
