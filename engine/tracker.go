package engine

import (
	"context"
	"time"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/classify"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

// Tracker follows the labels of a live fleet as it changes; see classify.Tracker.
type Tracker struct {
	*classify.Tracker
	engine *Engine
	ctx    context.Context
	// checked is set once the scope's names were found. A named cluster may then be deleted and come back.
	checked bool
}

// NewTracker returns a Tracker that works until ctx ends.
func NewTracker(ctx context.Context, options Options, background classify.Background) *Tracker {
	options.Scripts.LongRunning = true
	e := New(options)
	return &Tracker{Tracker: classify.NewTracker(ctx, e.scripts, background), engine: e, ctx: ctx}
}

// Next returns the next round. gone are the kinds that were deleted and have had no object since.
func (t *Tracker) Next(input Input, gone []object.Kind) (*classify.Round, error) {
	w, err := t.engine.loader().Open(t.ctx, input)
	if err != nil {
		return nil, err
	}
	guard := t.engine.Guard
	guard.Now = time.Now()
	round, err := t.Classify(w.Input, t.engine.loader().Scoped(classify.Options{Writing: true, Guard: &guard, Gone: gone}))
	if err != nil {
		return nil, err
	}
	round.Findings = append(round.Findings, input.Findings...)
	if !t.checked {
		t.checked, err = true, t.engine.Scope.Check(round.Clusters)
	}
	return round, err
}

// Includes reports whether a cluster is in scope.
func (t *Tracker) Includes(cluster *classify.Cluster) bool { return t.engine.Scope.Includes(cluster) }

// NewReport returns a report on clusters, with no findings.
func (t *Tracker) NewReport(clusters []*classify.Cluster) *Report {
	return t.engine.report(nil, clusters, nil)
}
