package classify

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

// A round waits a little for the lists and scripts that it starts, so that one change makes one write.
// The first waits longer, since every classifier that is late would cost a write on every cluster.
const (
	patience          = 100 * time.Millisecond
	firstPatience     = 2 * time.Second
	firstListPatience = 10 * time.Second
)

// answers is an object.Lister that has what a round read, for work that outlasts the round.
type answers map[object.Query]answer

type answer struct {
	objects []*object.Object
	err     error
}

func (a answers) List(_ context.Context, query object.Query) ([]*object.Object, error) {
	return a[query].objects, a[query].err
}

// ask returns what classifiers read, or nil while the first list of some of it is under way.
func (t *Tracker) ask(r *run, classifiers ...*Classifier) answers {
	limit := patience
	if t.last == nil {
		limit = firstListPatience
	}
	all, synced := answers{}, true
	for _, c := range classifiers {
		for _, query := range c.Queries() {
			if !t.Synced(query, limit) {
				synced = false
				continue
			}
			objects, err := r.input.Management.List(t.ctx, query)
			all[query] = answer{objects, err}
		}
	}
	if !synced {
		return nil
	}
	return all
}

func (a answers) equal(other answers) bool {
	return a != nil && maps.EqualFunc(a, other, func(a, b answer) bool {
		return fmt.Sprint(a.err) == fmt.Sprint(b.err) && slices.Equal(a.objects, b.objects)
	})
}

// work is the evaluation of one classifier.
type work struct {
	// asked is what the latest evaluation was given, whether or not that has ended.
	asked answers
	// asOf is the round whose objects the verdict holds for. It is zero until there is one.
	asOf time.Time
	job  *job
}

// job is an evaluation in the background.
type job struct {
	began    time.Time
	done     chan struct{}
	stop     context.CancelFunc
	verdicts []*Verdict
}

func (t *Tracker) start(evaluate func(context.Context) []*Verdict) *job {
	ctx, stop := context.WithCancel(t.ctx)
	j := &job{began: t.now, done: make(chan struct{}), stop: stop}
	go func() {
		defer close(j.done)
		defer stop()
		j.verdicts = evaluate(ctx)
	}()
	return j
}

// await gives new jobs a moment. One that takes longer wakes the Tracker's user when it ends.
func (t *Tracker) await(jobs []*job) {
	limit := patience
	if t.last == nil {
		limit = firstPatience
	}
	ctx, cancel := context.WithTimeout(t.ctx, limit)
	defer cancel()
	for _, j := range jobs {
		select {
		case <-j.done:
		case <-ctx.Done():
			go func() {
				<-j.done
				t.Wake()
			}()
		}
	}
}

// takeEnded returns the job if it has ended, or nil.
func (w *work) takeEnded() (ended *job) {
	if w.job == nil {
		return nil
	}
	select {
	case <-w.job.done:
		ended, w.job = w.job, nil
	default:
	}
	return ended
}

func (w *work) cancel() {
	if w.job != nil {
		w.job.stop()
	}
}

func (t *tracked) collectVerdict() {
	if ended := t.takeEnded(); ended != nil {
		t.verdict, t.asOf = ended.verdicts[0], ended.began
	}
}

// judgeDirect evaluates the ManagementClusterClassifiers whose objects differ, but for those that select clusters.
func (t *Tracker) judgeDirect(r *run) {
	var direct []*tracked
	for _, each := range t.tracked {
		if each.runs() && !each.LooksInside() && !each.readsClusters() {
			direct = append(direct, each)
		}
	}
	var started []*job
	for _, each := range direct {
		each.collectVerdict()
		switch asked := t.ask(r, each.Classifier); {
		case each.job != nil || asked == nil:
		case each.asked.equal(asked):
			each.asOf = t.now
		default:
			last := each.verdict
			each.asked = asked
			each.job = t.start(func(ctx context.Context) []*Verdict {
				return []*Verdict{judgeManagement(ctx, t.scripts, last.Classifier, asked, last)}
			})
			started = append(started, each.job)
		}
	}
	t.await(started)
	for _, each := range direct {
		each.collectVerdict()
	}
}
