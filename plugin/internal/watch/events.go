package watch

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/classify"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/live"
)

const (
	maxQueuedEvents = 20_000
	// refusedFor is how long no Event is tried in a namespace that has refused one.
	refusedFor = 10 * time.Minute
)

// eventWriter writes Events beside the passes. It drops what it cannot write, so that an Event never delays a label.
type eventWriter struct {
	*Labels
	queue chan *live.Event
	// failures has the last that was told of each classifier that fails.
	failures map[string]told
}

func newEventWriter(labels *Labels) *eventWriter {
	return &eventWriter{Labels: labels, queue: make(chan *live.Event, maxQueuedEvents)}
}

func (e *eventWriter) add(event live.Event) {
	if !e.Events {
		return
	}
	select {
	case e.queue <- &event:
	default:
		e.Metrics.eventsDropped.Inc()
	}
}

// onCluster tells of each label that was removed or changed.
func (e *eventWriter) onCluster(result *classify.Result, cluster *classify.Cluster, contested []finding.Finding) {
	for _, change := range cluster.Changes {
		switch {
		case change.Old == nil:
		case change.New == nil:
			message := fmt.Sprintf("Removed the label %s=%s, since %s.", change.Key, *change.Old, result.Why(change))
			e.add(live.NewEvent(cluster.Stored(), "LabelRemoved", message, false))
		default:
			why := result.Why(change)
			message := fmt.Sprintf("Changed the label %s from %s to %s, since %s.", change.Key, *change.Old, *change.New, why)
			e.add(live.NewEvent(cluster.Stored(), "LabelChanged", message, false))
		}
	}
	for _, found := range contested {
		e.add(live.NewEvent(cluster.Stored(), "LabelContested", found.Message, true))
	}
}

// onClassifiers tells of the classifiers that have begun to fail, or fail in another way, and of holds that are news.
func (e *eventWriter) onClassifiers(result *classify.Result, holds []classify.Hold) {
	failures := map[string]told{}
	for _, v := range result.Verdicts {
		last, failed := e.failures[v.Owner]
		if v.Pending && failed {
			failures[v.Owner] = last
		}
		if !v.Faulty() || !v.Installed() {
			continue
		}
		message := live.Storable(v, e.Options, strings.Join(v.Errors(), "; "))
		if last.isOutdatedBy(message, time.Now()) {
			last = told{message, time.Now()}
			e.add(live.NewEvent(v.Stored(), "ClassifierFailed", message, true))
		}
		failures[v.Owner] = last
	}
	e.failures = failures
	for _, hold := range holds {
		message := hold.Finding.Message + ". " + hold.Finding.Hint
		if v := result.Verdict(hold.Owner); v != nil && v.Installed() {
			e.add(live.NewEvent(v.Stored(), "RemovalsHeld", live.Storable(v, e.Options, message), true))
		} else if v == nil {
			e.add(live.EventOnDeleted(hold.Owner, "RemovalsHeld", message))
		}
	}
}

func (e *eventWriter) run(ctx context.Context) {
	refused := map[string]time.Time{}
	for {
		var event *live.Event
		select {
		case event = <-e.queue:
		case <-ctx.Done():
			return
		}
		if time.Since(refused[event.Namespace()]) < refusedFor {
			e.Metrics.eventsDropped.Inc()
			continue
		}
		err := e.Server.WriteEvent(ctx, *event)
		if err == nil || ctx.Err() != nil {
			continue
		}
		e.Metrics.eventsDropped.Inc()
		if errors.Is(err, object.ErrForbidden) {
			if len(refused) == 0 {
				e.OnTrouble(ErrNoEvents)
			}
			refused[event.Namespace()] = time.Now()
		}
	}
}

// ErrNoEvents is told once, when the first Event is refused.
var ErrNoEvents = errors.New("going on without Events where there is no right to create them; `rbac --apply` prints it")
