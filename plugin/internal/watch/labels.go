package watch

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/classify"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/parallel"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/live"
)

const (
	// heartbeat is the longest time between two passes, so that a watch that is stuck can be told from one that is idle.
	heartbeat = 30 * time.Second
	// startsWithin is how long a slow script or a cluster that hangs may keep the watch from counting as started.
	startsWithin = 10 * time.Second
)

// Labels keeps the labels of a fleet up to date.
type Labels struct {
	Server  *live.Server
	Options engine.Options
	// Input holds the files that lie over the fleet, if any.
	Input           engine.Input
	Reach           live.Reach
	Reports, Events bool
	// PollEvery is how often managed clusters are looked into again.
	PollEvery time.Duration
	Metrics   *Metrics

	// OnNews hears of the labels that a pass has written and of the findings that are new.
	OnNews func(*engine.Report)
	// OnStart is called once, when the labels are up to date for the first time.
	OnStart func(clusters int)
	// OnTrouble hears of what is retried or done without. It may be called concurrently.
	OnTrouble func(error)
}

// labeller is the state of one Run.
type labeller struct {
	*Labels
	ctx     context.Context
	cache   *live.Cache
	tracker *engine.Tracker
	writes  *writeQueue
	gate    *gate
	reports *reportWriter
	events  *eventWriter

	// last is the round before, or nil.
	last *classify.Round
	// due are the clusters that need a write.
	due map[object.Ref]*dueCluster
	// postponed are the clusters with a conflict that may only be one between an old verdict and a new one.
	postponed []object.Ref
	news      news
	contests  contests
	// written and findings are what is yet to be told.
	written  []*classify.Cluster
	findings []finding.Finding

	began, polled time.Time
	started       bool
}

// Run watches until ctx ends. It fails only if its first pass does; later trouble is retried.
func (w *Labels) Run(ctx context.Context) error {
	var background sync.WaitGroup
	defer background.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	passes := newLoop()
	l := &labeller{Labels: w, ctx: ctx, cache: w.Server.NewCache(ctx, passes.wake), due: map[object.Ref]*dueCluster{}}
	l.began, l.polled = time.Now(), time.Now()
	l.tracker = engine.NewTracker(ctx, w.Options, classify.Background{AtOnce: w.Reach.AtOnce, Wake: passes.wake, Synced: l.cache.Synced})
	writer := &live.Writer{Server: w.Server, Progress: live.NoProgress, Cache: l.cache, Options: w.Options}
	l.gate = &gate{tracker: l.tracker, cache: l.cache, checks: newChecks(ctx, l.cache, passes.wake, w.OnTrouble)}
	l.gate.checks.overlaid = len(w.Input.Files) > 0
	l.writes = &writeQueue{ctx: ctx, write: writer.WriteLabel, wake: passes.wake, running: &background, begun: map[object.Ref]bool{}}
	l.reports, l.events = newReportWriter(w, writer), newEventWriter(w)
	l.cache.WatchCRDs()
	background.Go(func() { l.reports.run(ctx) })
	background.Go(func() { l.events.run(ctx) })
	w.Metrics.lead(true)
	defer w.Metrics.lead(false)
	return passes.run(ctx, l.pass, w.OnTrouble)
}

// pass takes in what has changed, and writes what may be written by now.
func (l *labeller) pass(noticed time.Time) (next time.Duration, err error) {
	if time.Since(l.polled) >= l.PollEvery {
		l.polled = time.Now()
		l.tracker.Poll()
	}
	input := l.Input
	input.Fleet, input.Managed = l.cache, l.Reach.NewDirectFleet(l.Server)
	l.takeInWrites()
	gone := l.cache.Gone()
	round, err := l.tracker.Next(input, gone)
	if err != nil {
		l.writes.replace(nil)
		return 0, err
	}
	l.cache.Sweep()
	l.takeIn(round, noticed)
	l.last = round
	var writes []*queuedWrite
	if slices.Equal(gone, l.cache.Gone()) {
		writes = l.gate.pass(round, l.due)
	} else {
		next = time.Nanosecond // the round took a kind that has come back empty for one whose objects were deleted
	}
	for _, write := range writes {
		write.AskManagers = l.contests.willBeContested(write.Cluster)
	}
	l.writes.replace(writes)
	if l.ctx.Err() != nil {
		return 0, l.ctx.Err()
	}
	l.takeInWrites()
	if waiting, _ := l.writes.load(); waiting == 0 { // or reports would take the server's time from labels
		l.reports.loop.wake()
	}
	l.tell(round)
	l.noteHealth(round)
	return l.nextPass(next), nil
}

// takeIn notes which of the changed clusters need a write, and the findings on them that are new.
func (l *labeller) takeIn(round *classify.Round, noticed time.Time) {
	for _, cluster := range round.Gone {
		delete(l.due, cluster)
		l.news.forget(cluster)
	}
	changed := slices.Clip(round.Changed)
	for _, ref := range l.postponed {
		if cluster := round.Cluster(ref); cluster != nil && cluster == l.last.Cluster(ref) {
			changed = append(changed, cluster)
		}
	}
	l.postponed = nil
	needsWrite := make([]bool, len(changed))
	parallel.Each(len(needsWrite), func(i int) { needsWrite[i] = live.NewLabelWrite(changed[i], round.Result) != nil })
	var settled, unsettled []*classify.Cluster
	var uneven parallel.Memo[string, bool]
	mayPass := func(conflict classify.Conflict) bool {
		return uneven.Get(conflict.Key, func() bool {
			sources := l.tracker.Sources(conflict.Key)
			return sources.Oldest.Before(sources.Newest)
		})
	}
	for i, cluster := range changed {
		before := l.due[cluster.Ref]
		delete(l.due, cluster.Ref)
		if !l.tracker.Includes(cluster) {
			continue
		}
		found := l.tracker.FindingsOn(cluster)
		switch {
		case cluster.Stored() == nil:
			found = append(found, live.OnlyInFiles(cluster.Ref))
		case needsWrite[i]:
			l.due[cluster.Ref], unsettled = newDueCluster(cluster, before, round, l.last, noticed), append(unsettled, cluster)
		case slices.ContainsFunc(cluster.Conflicts, mayPass):
			l.postponed, unsettled = append(l.postponed, cluster.Ref), append(unsettled, cluster)
			continue
		default:
			settled = append(settled, cluster)
		}
		l.findings = append(l.findings, l.news.onCluster(cluster.Ref, l.contests.quieten(cluster, found))...)
	}
	l.reports.add(round, settled, unsettled)
}

// takeInWrites notes how the writes that have ended went.
func (l *labeller) takeInWrites() {
	for _, write := range l.writes.takeEnded() {
		due := write.due
		if now := l.due[write.Ref]; now != nil && now.Object == due.Object {
			due = now
		}
		if write.Err == nil {
			due.write, due.err = nil, nil // the cluster comes up again, in its new version
			l.noteWritten(write)
			continue
		}
		if due.failed(write.Err) && !errors.Is(write.Err, live.ErrOvertaken) {
			l.findings = append(l.findings, write.Findings()...)
		}
		l.Metrics.writeFailed(&write.LabelWrite)
	}
}

func (l *labeller) noteWritten(write *queuedWrite) {
	changes := slices.DeleteFunc(slices.Clone(write.Changes), func(change classify.Change) bool { return change.Predicted })
	l.Metrics.wrote(changes, write.due, write.Done)
	told := *write.Cluster
	var contested []finding.Finding
	told.Changes, contested = l.contests.note(&write.LabelWrite, changes)
	l.findings = append(l.findings, contested...)
	if len(told.Changes) > 0 {
		l.written = append(l.written, &told)
	}
	l.events.onCluster(write.result, &told, contested)
}

func (l *labeller) tell(round *classify.Round) {
	holds := l.news.ofHolds(round.Holds, round.Began)
	for _, hold := range holds {
		l.findings = append(l.findings, hold.Finding)
	}
	l.events.onClassifiers(round.Result, holds)
	slices.SortStableFunc(l.written, func(a, b *classify.Cluster) int { return a.Compare(b.Ref) })
	report := l.tracker.NewReport(l.written)
	report.Add(append(l.findings, l.news.general(round.Findings)...)...)
	l.written, l.findings = nil, nil
	if len(report.Clusters)+len(report.Findings) > 0 {
		l.OnNews(report)
	}
}

// noteHealth sets the metrics, and tells once that the watch has started.
func (l *labeller) noteHealth(round *classify.Round) {
	waiting, failing := round.Waiting, l.cache.Behind() || l.gate.checks.failing()
	for _, due := range l.due {
		waiting = waiting || len(due.without) > 0
		failing = failing || due.err != nil && !errors.Is(due.err, live.ErrOvertaken)
	}
	l.Metrics.passed(round, l.contests.count(round), !failing)
	queued, begun := l.writes.load()
	isOverdue := time.Since(l.began) >= startsWithin
	if !l.started && queued == 0 && (isOverdue || !waiting && begun == 0) {
		l.started = true
		outOfScope := func(c *classify.Cluster) bool { return !l.tracker.Includes(c) }
		l.OnStart(len(slices.DeleteFunc(slices.Clone(round.Clusters), outOfScope)))
	}
}

// nextPass returns when a pass is due even if nothing changes, which is no later than soonest unless that is 0.
func (l *labeller) nextPass(soonest time.Duration) time.Duration {
	next := min(cmp.Or(soonest, heartbeat), time.Until(l.polled.Add(l.PollEvery)))
	if overdue := l.began.Add(startsWithin); !l.started && overdue.After(l.last.Began) {
		next = min(next, time.Until(overdue))
	}
	for _, due := range l.due {
		if due.retryAt.After(l.last.Began) { // or it was queued
			next = min(next, time.Until(due.retryAt))
		}
	}
	return max(next, time.Millisecond)
}
