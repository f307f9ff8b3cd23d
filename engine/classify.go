package engine

import (
	"context"
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/classify"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/generate"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/managed"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/scope"
)

// Classification is a report on labels, with what is needed to write them.
type Classification struct {
	*Report
	Result *classify.Result
	Scope  scope.Scope
}

// Classify decides each cluster's labels.
func (e *Engine) Classify(ctx context.Context, input Input) (*Classification, error) {
	return e.classification(ctx, input, &e.Guard)
}

func (e *Engine) classification(ctx context.Context, input Input, guard *classify.Guard) (*Classification, error) {
	s, err := e.loader().Classified(ctx, input, classify.Options{Writing: input.Managed != nil, Guard: guard})
	if err != nil {
		return nil, err
	}
	shown, err := e.Scope.Narrow(s.Labels.Clusters)
	return &Classification{e.report(s.Labels.Clusters, shown, s.LabelFindings()), s.Labels, e.Scope}, err
}

// Owners reports each label's owner, and each conflict. With files, that is who owns what once
// the classifiers have run. For a fleet alone it is who owns what now.
func (e *Engine) Owners(ctx context.Context, input Input) (*Report, error) {
	asStored := len(input.Files) == 0 && input.Fleet != nil
	if asStored && input.Managed != nil {
		input.Managed = managed.NewSnapshots(nil) // reports say all that is needed
	}
	classified, err := e.classification(ctx, input, nil)
	if err != nil {
		return nil, err
	}
	var reported map[object.Ref][]classify.Conflict
	if asStored {
		reports, err := api.ListAll(ctx, input.Fleet, api.ClassifierReport)
		if err != nil {
			return nil, err
		}
		reported = classified.Result.ReportedConflicts(reports)
		classified.Findings = slices.DeleteFunc(classified.Findings, func(f finding.Finding) bool {
			return f.Code == finding.NotObserved || f.Code == finding.OwnedBySveltos
		})
	}
	for i := range classified.Clusters {
		cluster := &classified.Clusters[i]
		record := cluster.Classified.Record
		cluster.Owners = map[string]string{}
		cluster.Conflicts = cluster.Classified.Conflicts
		if asStored {
			record, cluster.Labels, cluster.LabelChanges = cluster.Classified.Before, cluster.Classified.Labels(), nil
		}
		for key, holding := range record {
			cluster.Owners[key] = holding.Owner
		}
		for _, conflict := range reported[cluster.Ref()] {
			isSame := func(c classify.Conflict) bool { return c.Key == conflict.Key && c.WantedBy == conflict.WantedBy }
			if !slices.ContainsFunc(cluster.Conflicts, isSame) {
				cluster.Conflicts = append(cluster.Conflicts, conflict)
			}
		}
	}
	return classified.Report, nil
}

// Classifiers compiles the input's classifiers without running them.
func (e *Engine) Classifiers(ctx context.Context, input Input) ([]*classify.Classifier, error) {
	w, err := e.loader().Open(ctx, input)
	if err != nil {
		return nil, err
	}
	objects, err := api.ListAll(ctx, w.Management, api.ClassifierKinds...)
	classifiers := make([]*classify.Classifier, len(objects))
	for i, o := range objects {
		classifiers[i] = classify.Compile(ctx, e.scripts, w.Schemas, o)
	}
	return classifiers, err
}

// EventQueries returns what the input's EventSources read.
func (e *Engine) EventQueries(ctx context.Context, input Input) (queries []object.Query, err error) {
	w, err := e.loader().Open(ctx, input)
	if err != nil {
		return nil, err
	}
	sources, err := api.ListAll(ctx, w.Management, api.EventSource)
	for _, o := range sources {
		queries = append(queries, generate.CompileSource(ctx, e.scripts, w.Schemas, o).Queries()...)
	}
	return queries, err
}
