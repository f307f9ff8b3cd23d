package classify

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/parallel"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/script"
)

// Tracker classifies one fleet again and again, and does only the work that a change causes.
//
// Scripts and looks into managed clusters run in the background, so that a slow one delays no
// other. A Round therefore rests on verdicts of different ages, and a change in it may be written
// only once Sources says that those of its key are recent enough. It is not for concurrent use.
type Tracker struct {
	Background
	// ctx bounds the work in the background.
	ctx     context.Context
	scripts *script.Runtime

	// now is when the round began. Whatever it reads is at least that new.
	now     time.Time
	last    *settlement
	fleet   trackedFleet
	records parallel.Memo[string, Record]
	// tracked has each classifier, by the name that records call it.
	tracked map[string]*tracked
	looks   looks
}

// Background says how a Tracker works beside its rounds.
type Background struct {
	// AtOnce is how many managed clusters it looks into side by side.
	AtOnce int
	// Wake is called, from any goroutine, when another round is worth its while.
	Wake func()
	// Synced, if set, reports whether the management cluster's Lister would answer a query without a
	// first list. It starts that list, and waits until patience after its start. Wake follows its end.
	Synced func(query object.Query, patience time.Duration) bool
}

// tracked is one classifier, with its latest verdict.
type tracked struct {
	*Classifier
	// latest is its object, of which only the status may be newer than the Classifier's.
	latest  *object.Object
	verdict *Verdict
	work
	chain chainWork
	// strangers warns of the clusters that it names and the fleet lacks.
	strangers []finding.Finding
}

// Round is a Result, with what is new in it. Its Findings leave out those on single clusters; see FindingsOn.
type Round struct {
	*Result
	// Began is when the round began.
	Began time.Time
	// Changed are the clusters that were settled anew, and Gone those that the fleet no longer has.
	Changed []*Cluster
	Gone    []object.Ref
	// Orphans are the ManagementClusterClassifierReports on clusters that do not exist, if those may be others than before.
	Orphans []*object.Object
	// Waiting is set while a classifier, or a look into a cluster, has no first result yet.
	Waiting bool
	// Unseen is how many clusters cannot be looked into.
	Unseen int
}

// NewTracker returns a Tracker. Its scripts must be LongRunning.
func NewTracker(ctx context.Context, scripts *script.Runtime, background Background) *Tracker {
	if background.Synced == nil {
		background.Synced = func(object.Query, time.Duration) bool { return true }
	}
	t := &Tracker{Background: background, ctx: ctx, scripts: scripts}
	t.looks.visits = &visitQueue{ctx: ctx, atOnce: background.AtOnce, wake: background.Wake}
	return t
}

// Classify reads the fleet, and settles the clusters on which something differs. input.Management
// must give an unchanged object as the same pointer, and input.Managed must ask anew at each visit.
func (t *Tracker) Classify(input Input, options Options) (*Round, error) {
	t.now = time.Now()
	t.records.Trim(100_000)
	r := &run{scripts: t.scripts, input: input, options: options, records: &t.records}
	lists, err := t.read(r)
	if err != nil {
		return nil, err
	}
	settlesAll := t.follow(r)
	change := t.fleet.update(r, lists, t.last, settlesAll)
	t.lookInside(r, &change)
	t.judgeDirect(r)
	verdicts := make([]*Verdict, len(r.classifiers))
	for i, c := range r.classifiers {
		verdicts[i] = t.tracked[c.Owner].verdict
	}
	t.last = t.judgeChains(r.resolveFrom(change.base, verdicts, change.dirty), change)
	return t.round(r, change), t.ctx.Err()
}

// read does all that can fail.
func (t *Tracker) read(r *run) (lists fleetLists, err error) {
	for i, query := range r.clusterQueries() {
		if lists.clusters[i], err = object.ListIfServed(t.ctx, r.input.Management, query); err != nil {
			return lists, err
		}
	}
	r.readClassifiers(t.ctx, func(o *object.Object) *Classifier {
		if known := t.tracked[o.String()]; known != nil && (known.latest == o || sameClassifier(known.Object, o)) {
			return known.Classifier
		}
		return nil
	})
	for _, query := range object.Widen(r.selected()) { // so that each kind is listed once, and all side by side
		t.Synced(query, 0)
	}
	lists.reports, err = r.readReports(t.ctx, nil)
	return lists, err
}

// sameClassifier reports whether two versions of a classifier differ at most in their status.
func sameClassifier(a, b *object.Object) bool {
	if a == nil || b == nil {
		return a == b
	}
	lasting := func(o *object.Object) object.Fields {
		return o.Content.With(nil, "status").With(nil, "metadata", "resourceVersion")
	}
	return reflect.DeepEqual(lasting(a), lasting(b)) && sameClassifier(a.Origin.Under, b.Origin.Under)
}

// follow starts and stops tracking classifiers. It reports whether every cluster must be settled afresh.
func (t *Tracker) follow(r *run) (settlesAll bool) {
	now := make(map[string]*tracked, len(r.classifiers))
	for _, c := range r.classifiers {
		each := t.tracked[c.Owner]
		if each == nil || each.Classifier != c {
			each = &tracked{Classifier: c, verdict: &Verdict{Classifier: c, Failed: c.Broken() && !c.Terminating()}}
			if c.runs() && !c.LooksInside() {
				each.verdict.Failed, each.verdict.Pending = true, true
			}
		}
		each.latest, now[c.Owner] = r.latest[c.Owner], each
	}
	for owner, each := range t.tracked {
		if now[owner] != each {
			each.cancel()
		}
	}
	t.tracked = now
	return t.last == nil || !slices.Equal(t.last.classifiers, r.classifiers) || !slices.Equal(t.last.options.Gone, r.options.Gone) ||
		!maps.Equal(t.last.unreadable, r.unreadable) || !maps.Equal(t.last.unserved, r.unserved)
}

func (t *Tracker) round(r *run, change fleetChange) *Round {
	round := &Round{Result: t.last.result(), Began: t.now, Gone: change.gone, Orphans: change.orphans}
	round.Unseen, round.Waiting = len(t.looks.unseen), t.looks.unanswered > 0
	for i, c := range round.Clusters {
		if change.base == nil || change.base.clusters[i] != c {
			round.Changed = append(round.Changed, c)
		}
	}
	for _, v := range round.Verdicts {
		each := t.tracked[v.Owner]
		if change.regrouped || t.last.strays {
			each.strangers = unknownClusters(v, r.index)
		}
		round.Findings = append(append(round.Findings, v.findings()...), each.strangers...)
		round.Waiting = round.Waiting || v.Pending
	}
	round.Findings = append(round.Findings, r.findings...)
	return round
}

// FindingsOn returns the findings on one cluster of the last round. They change only when the cluster is among the Changed.
func (t *Tracker) FindingsOn(c *Cluster) []finding.Finding {
	return slices.Concat(c.findings, UnquotedLabels(c.Object), t.looks.findingsOn(c.Ref))
}

// sameMap reports whether two maps are one and the same.
func sameMap[K comparable, V any](a, b map[K]V) bool {
	return reflect.ValueOf(a).UnsafePointer() == reflect.ValueOf(b).UnsafePointer()
}
