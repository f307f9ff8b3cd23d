package engine

import (
	"context"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/classify"
)

// Classification is a report on labels, with what is needed to write them.
type Classification struct {
	*Report
	Result *classify.Result
}

// Classify decides each cluster's labels.
func (e *Engine) Classify(ctx context.Context, input Input) (*Classification, error) {
	s, err := e.classified(ctx, input, classify.Options{})
	if err != nil {
		return nil, err
	}
	shown, err := e.Scope.narrow(s.labels.Clusters)
	return &Classification{e.report(s.labels.Clusters, shown, s.findings()), s.labels}, err
}

// Owners is Classify, with each label's owner and each conflict in the report.
func (e *Engine) Owners(ctx context.Context, input Input) (*Report, error) {
	classified, err := e.Classify(ctx, input)
	if err != nil {
		return nil, err
	}
	for i := range classified.Clusters {
		cluster := &classified.Clusters[i]
		cluster.Owners, cluster.Conflicts = map[string]string{}, cluster.Classified.Conflicts
		for key, holding := range cluster.Classified.Record {
			cluster.Owners[key] = holding.Owner
		}
	}
	return classified.Report, nil
}
