package watch

import (
	"slices"
	"time"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/classify"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/selector"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/live"
)

// dueCluster is a cluster that needs a write.
type dueCluster struct {
	*classify.Cluster
	keys []*dueKey
	// write is all but the keys in without, which wait, or nil if that is nothing.
	write   *live.LabelWrite
	without []string
	planned bool

	// err is why the last write failed.
	err     error
	retry   backoff
	retryAt time.Time
}

// dueKey is one key of a cluster whose label or owner is to change.
type dueKey struct {
	key           string
	before, after classify.Holding
	removes       bool
	// believed is set if this watch has seen the owner hold the label, and then let go of it.
	believed bool
	// noticed is when its cause was noticed, and since the round in which it came due.
	noticed, since time.Time
	// newest is the age of the newest verdict that it came from. The others must be as new.
	newest time.Time
	// confirmed is the check that a removal has passed, if any.
	confirmed *check
}

func (k *dueKey) isSameChange(other *dueKey) bool {
	return k.before.Equal(other.before) && k.after.Equal(other.after) && k.removes == other.removes
}

// newDueCluster keeps what is known of the keys that were due before, and still are in the same way.
func newDueCluster(cluster *classify.Cluster, before *dueCluster, round, last *classify.Round, noticed time.Time) *dueCluster {
	due := &dueCluster{Cluster: cluster}
	for _, key := range cluster.Undecided(round.Predicted) {
		k := &dueKey{key: key, before: cluster.Before[key], after: cluster.Record[key], noticed: noticed, since: round.Began}
		k.removes = cluster.Change(key).Cause != classify.Wanted
		if last != nil && last.Cluster(cluster.Ref) != nil {
			k.believed = last.Cluster(cluster.Ref).Record[key].Owner == k.before.Owner
		}
		if known := before.find(key); known != nil && known.isSameChange(k) {
			k = known
		}
		due.keys = append(due.keys, k)
	}
	if before != nil && before.Object == cluster.Object {
		due.err, due.retry, due.retryAt = before.err, before.retry, before.retryAt
	}
	return due
}

func (d *dueCluster) find(key string) *dueKey {
	if d != nil {
		for _, k := range d.keys {
			if k.key == key {
				return k
			}
		}
	}
	return nil
}

// failed puts the write off, and reports whether the error is another than last time.
func (d *dueCluster) failed(err error) (isNews bool) {
	isNews = d.err == nil || d.err.Error() != err.Error()
	d.err, d.retryAt = err, time.Now().Add(d.retry.next())
	return isNews
}

// gate decides, key by key, what may be written. Each informer is in order, but two may be at
// different points in time, a slow script's verdict is older than the others, and what a managed
// cluster said is as old as the last poll.
type gate struct {
	tracker *engine.Tracker
	cache   *live.Cache
	checks  *checks
}

// keyState is what the gate needs to know of one key in one pass.
type keyState struct {
	classify.Sources
	// oneStream is set if all the key's objects come through one watch, which cannot be out of step with itself.
	oneStream bool
	// waits is set if the key waits on some cluster.
	waits bool
}

// pass returns the writes that may be made now.
func (g *gate) pass(round *classify.Round, due map[object.Ref]*dueCluster) (writes []*queuedWrite) {
	if len(due) == 0 {
		return nil
	}
	states, waiting := g.judge(due)
	waits := func(key string) bool { return states[key] != nil && states[key].waits }
	now := time.Now()
	for _, cluster := range due {
		var without []string
		for _, k := range cluster.keys {
			// A label that follows from others waits for those, on whichever cluster they do.
			if waiting[k] || slices.ContainsFunc(states[k.key].Keys, waits) {
				without = append(without, k.key)
			}
		}
		if !cluster.planned || !slices.Equal(without, cluster.without) {
			cluster.write = live.NewLabelWrite(cluster.Without(without), round.Result)
		}
		cluster.planned, cluster.without = true, without
		if cluster.write != nil && !now.Before(cluster.retryAt) {
			writes = append(writes, &queuedWrite{LabelWrite: *cluster.write, due: cluster, result: round.Result})
		}
	}
	return writes
}

// judge returns the state of each key that is due somewhere, and where it must wait.
func (g *gate) judge(due map[object.Ref]*dueCluster) (states map[string]*keyState, waiting map[*dueKey]bool) {
	states, waiting = map[string]*keyState{}, map[*dueKey]bool{}
	lag := cacheLag{g.cache.MayLag(), g.cache.Disturbed()}
	for _, cluster := range due {
		for _, k := range cluster.keys {
			if states[k.key] == nil {
				sources := g.tracker.Sources(k.key)
				states[k.key] = &keyState{Sources: sources, oneStream: countStreams(sources.Inputs) <= 1}
			}
			if !g.allows(cluster, k, states[k.key], lag) {
				waiting[k], states[k.key].waits = true, true
			}
		}
	}
	return states, waiting
}

type cacheLag struct {
	possible  bool
	disturbed time.Time
}

func (g *gate) allows(cluster *dueCluster, k *dueKey, state *keyState, lag cacheLag) bool {
	if k.newest.IsZero() {
		k.newest = state.Newest
	}
	looked := g.tracker.Looked(cluster.Ref, k.key, k.since)
	if k.removes && !g.confirms(cluster, k, state, lag) {
		return false
	}
	return looked && !state.Oldest.IsZero() && !state.Oldest.Before(k.newest)
}

// confirms reports whether a removal is still due on verdicts that were reached after a check of the server.
func (g *gate) confirms(cluster *dueCluster, k *dueKey, state *keyState, lag cacheLag) bool {
	wanted := checkOf{key: k.key, inputs: !k.believed || !state.oneStream || lag.possible}
	if _, hasRecord := cluster.Annotation(classify.RecordAnnotation); !hasRecord {
		wanted.inputs, wanted.reports = true, true
	}
	after := k.since
	if lag.disturbed.After(after) {
		after = lag.disturbed
	}
	if !k.confirmed.serves(wanted, after) {
		k.confirmed = g.checks.since(wanted, after, state.Inputs)
	}
	return k.confirmed != nil && !state.Oldest.Before(k.confirmed.ended)
}

// countStreams returns how many informers may hold the inputs.
func countStreams(inputs []selector.Subset) int {
	seen := map[object.Query]bool{}
	for _, query := range selector.Queries(inputs) {
		query.Name = ""
		seen[query] = true
	}
	return len(seen)
}
