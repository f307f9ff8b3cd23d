package watch

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/classify"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/live"
)

// clustersPerBatch is small, so that reports are written from a recent round.
const clustersPerBatch = 100

// reportWriter runs beside the passes, so that a report never delays a label.
type reportWriter struct {
	*Labels
	writer *live.Writer
	loop   *loop

	mu     sync.Mutex
	result *classify.Result
	// clusters are those whose reports are to be looked at, and orphans the reports that may have no cluster.
	clusters map[object.Ref]*classify.Cluster
	orphans  map[object.Ref]*object.Object
}

func newReportWriter(labels *Labels, writer *live.Writer) *reportWriter {
	return &reportWriter{
		Labels: labels, writer: writer, loop: newLoop(),
		clusters: map[object.Ref]*classify.Cluster{}, orphans: map[object.Ref]*object.Object{},
	}
}

// add takes in a round, for when the loop is next woken. The reports of a cluster wait until its labels are written.
func (r *reportWriter) add(round *classify.Round, settled, unsettled []*classify.Cluster) {
	if !r.Reports {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.result = round.Result
	for _, cluster := range round.Gone {
		delete(r.clusters, cluster)
	}
	for _, cluster := range unsettled {
		delete(r.clusters, cluster.Ref)
	}
	for _, cluster := range settled {
		r.clusters[cluster.Ref] = cluster
	}
	for _, report := range round.Orphans {
		r.orphans[report.Ref] = report
	}
}

func (r *reportWriter) run(ctx context.Context) {
	var failed []live.Reports
	var retryAt time.Time
	_ = r.loop.run(ctx, func(time.Time) (time.Duration, error) { // which never fails
		if !time.Now().Before(retryAt) {
			r.requeue(failed)
			failed = nil
		}
		for more := true; more && ctx.Err() == nil; {
			var batch live.Reports
			if batch, more = r.take(); batch.Result == nil {
				break
			}
			batch.NoStatuses = failed != nil
			for i, failure := range finding.Tidy(r.writer.WriteReports(ctx, batch), r.Options.Disable) {
				r.OnTrouble(errors.New(failure.Sentence()))
				if i == 0 && failed == nil {
					retryAt = time.Now().Add(longestRetry)
				}
				if i == 0 {
					failed = append(failed, live.Reports{Clusters: batch.Clusters, Stored: batch.Stored})
				}
			}
		}
		if failed == nil {
			return 0, nil
		}
		return max(time.Until(retryAt), time.Millisecond), nil
	}, r.OnTrouble)
}

func (r *reportWriter) take() (batch live.Reports, more bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	batch = live.Reports{Result: r.result, InScope: r.Options.Scope.IncludesName, Stored: slices.Collect(maps.Values(r.orphans))}
	clear(r.orphans)
	for ref, cluster := range r.clusters {
		if len(batch.Clusters) == clustersPerBatch {
			return batch, true
		}
		batch.Clusters, batch.Stored = append(batch.Clusters, cluster), append(batch.Stored, cluster.StoredReports()...)
		delete(r.clusters, ref)
	}
	return batch, false
}

// requeue puts back what failed, unless a later round has had its say on it.
func (r *reportWriter) requeue(failed []live.Reports) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, batch := range failed {
		for _, cluster := range batch.Clusters {
			if r.result.Cluster(cluster.Ref) == cluster {
				r.clusters[cluster.Ref] = cluster
			}
		}
		for _, report := range batch.Stored {
			if r.result.Cluster(api.ClusterOf(report)) == nil {
				r.orphans[report.Ref] = report
			}
		}
	}
}
