package live

import (
	"context"
	"errors"
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/classify"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/parallel"
)

// maxPasses bounds how often everything is read again because others keep relabelling clusters.
const maxPasses = 8

// Applied is a classification whose labels were written.
type Applied struct {
	*engine.Classification
	// settled are the clusters in scope whose labels are as the classification says.
	settled []*classify.Cluster
}

// Apply classifies and writes the labels. classifyAnew must read the fleet afresh each time: a
// cluster that someone else relabelled in the meantime is decided again, on what holds then.
func (w *Writer) Apply(ctx context.Context, classifyAnew func() (*engine.Classification, error)) (*Applied, error) {
	made := map[object.Ref][]classify.Change{}
	for pass := 1; ; pass++ {
		classified, err := classifyAnew()
		if err != nil {
			return nil, err
		}
		writes := make([]*LabelWrite, len(classified.Clusters))
		parallel.Each(len(writes), func(i int) { writes[i] = NewLabelWrite(classified.Clusters[i].Classified, classified.Result) })
		due := slices.DeleteFunc(slices.Clone(writes), func(write *LabelWrite) bool { return write == nil })
		w.WriteLabels(ctx, due)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		for _, write := range due {
			if write.Err == nil && !w.DryRun {
				made[write.Ref] = append(made[write.Ref], write.Changes...)
			}
		}
		if pass == maxPasses || !slices.ContainsFunc(due, func(write *LabelWrite) bool { return errors.Is(write.Err, ErrOvertaken) }) {
			return asWritten(classified, writes, made), nil
		}
	}
}

// asWritten makes the report say what was really written. writes has each cluster's last write, or nil.
func asWritten(classified *engine.Classification, writes []*LabelWrite, made map[object.Ref][]classify.Change) *Applied {
	applied := &Applied{Classification: classified}
	var findings []finding.Finding
	for i, write := range writes {
		cluster := &classified.Clusters[i]
		switch {
		case cluster.Classified.Stored() == nil:
			cluster.LabelChanges, findings = nil, append(findings, OnlyInFiles(cluster.Ref()))
		case write != nil && write.Err != nil:
			cluster.Labels, cluster.LabelChanges = write.Stored().Labels(), nil
			findings = append(findings, write.Findings()...)
		default:
			applied.settled = append(applied.settled, cluster.Classified)
		}
		if made[cluster.Ref()] != nil {
			cluster.LabelChanges = made[cluster.Ref()]
		}
	}
	classified.Add(findings...)
	return applied
}

// OnlyInFiles is the finding on a cluster that cannot be written to, since the server does not have it.
func OnlyInFiles(cluster object.Ref) finding.Finding {
	return finding.UnknownCluster.New("it is only in the files, so nothing is written to it").On(cluster).
		Hinting("Apply the cluster first.")
}

// Reports returns the reports to bring in line with what was applied.
func (a *Applied) Reports() Reports {
	return Reports{Result: a.Result, Clusters: a.settled, Stored: a.Result.Reports, InScope: a.Scope.IncludesName}
}
