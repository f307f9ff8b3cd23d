package classify

import (
	"maps"
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/parallel"
)

// fleetLists are the clusters and the reports of one round, each kind by itself.
type fleetLists struct{ clusters, reports [2][]*object.Object }

// trackedFleet keeps a Tracker's clusters and reports from one round to the next.
type trackedFleet struct {
	lists   fleetLists
	reports reports
	// statuses are the classifiers whose own status names clusters.
	statuses []*object.Object
}

// fleetChange is how a round's fleet differs from the last.
type fleetChange struct {
	// base is the last settlement, with its clusters in their new places and nil for a new one. It is
	// nil if all must be settled afresh.
	base *settlement
	// dirty are the places of the clusters that must be settled again.
	dirty []int
	// regrouped is set if clusters came or went, or base is nil.
	regrouped bool
	gone      []object.Ref
	// rejudged are the clusters on which a ClassifierReport changed.
	rejudged []object.Ref
	orphans  []*object.Object
}

// update gives the run its clusters and their starts. Those of the last run stay as they are, since
// work in the background may still read them.
func (f *trackedFleet) update(r *run, lists fleetLists, last *settlement, settlesAll bool) (change fleetChange) {
	var gone, come []*object.Object
	for i := range lists.clusters {
		left, came := object.Diff(f.lists.clusters[i], lists.clusters[i])
		gone, come = append(gone, left...), append(come, came...)
	}
	object.Sort(gone)
	object.Sort(come)
	reported := f.updateReports(r, lists, &change)
	f.lists, r.reports = lists, f.reports
	if last == nil {
		last = &settlement{run: &run{}}
	}
	r.clusters, r.index, r.starts = object.Patch(last.run.clusters, gone, come), last.index, last.starts
	change.base = last
	change.regrouped = !object.SameRefs(gone, come)
	if change.regrouped {
		change.base = r.regroup(last)
	}
	for _, o := range gone {
		if i, exists := r.index[o.Ref]; !exists || uidOf(r.clusters[i]) != uidOf(o) {
			change.gone = append(change.gone, o.Ref)
		}
	}
	for _, o := range come {
		reported = append(reported, o.Ref)
	}
	var strays bool
	change.dirty, strays = r.placesOf(reported)
	if settlesAll {
		change.base, change.dirty, change.regrouped = nil, r.allPlaces(), true
	}
	if len(change.dirty) > 0 {
		r.starts = slices.Clone(r.starts)
		parallel.Each(len(change.dirty), func(i int) { r.starts[change.dirty[i]] = r.startOf(r.clusters[change.dirty[i]]) })
	}
	if change.regrouped || strays {
		change.orphans = f.orphans(r.index)
	}
	return change
}

func uidOf(o *object.Object) string { return o.Content.String("metadata", "uid") }

// regroup indexes the run's clusters, and moves what is known of each to its new place.
func (r *run) regroup(last *settlement) *settlement {
	r.indexClusters()
	r.starts = make([]start, len(r.clusters))
	moved := *last
	moved.clusters, moved.notable = make([]*Cluster, len(r.clusters)), nil
	for i, cluster := range r.clusters {
		if old, known := last.index[cluster.Ref]; known {
			r.starts[i], moved.clusters[i] = last.starts[old], last.clusters[old]
			if moved.clusters[i].isNotable() {
				moved.notable = append(moved.notable, i)
			}
		}
	}
	return &moved
}

// updateReports brings the index up to date, and returns the clusters whose reports differ.
func (f *trackedFleet) updateReports(r *run, lists fleetLists, change *fleetChange) (touched []object.Ref) {
	namesNoCluster := func(o *object.Object) bool { return len(clusterStatuses(o)) == 0 }
	statuses := slices.DeleteFunc(slices.Collect(maps.Values(r.latest)), namesNoCluster)
	object.Sort(statuses)
	if f.reports == nil {
		f.reports = reports{}
	}
	for i, now := range [][]*object.Object{lists.reports[0], lists.reports[1], statuses} {
		gone, come := object.Diff([][]*object.Object{f.lists.reports[0], f.lists.reports[1], f.statuses}[i], now)
		for _, o := range gone {
			for cluster := range reportsIn(o) {
				f.reports[cluster] = slices.DeleteFunc(slices.Clone(f.reports[cluster]), func(each reported) bool { return each.from == o })
				if len(f.reports[cluster]) == 0 {
					delete(f.reports, cluster)
				}
			}
		}
		for _, o := range come {
			for cluster, report := range reportsIn(o) {
				f.reports[cluster] = slices.Concat(f.reports[cluster], []reported{report})
				slices.SortStableFunc(f.reports[cluster], byListOrder)
			}
		}
		for _, o := range slices.Concat(gone, come) {
			for cluster := range reportsIn(o) {
				touched = append(touched, cluster)
				if o.Kind == api.ClassifierReport {
					change.rejudged = append(change.rejudged, cluster)
				}
			}
		}
	}
	f.statuses = statuses
	return touched
}

func (f *trackedFleet) orphans(index map[object.Ref]int) (orphans []*object.Object) {
	for cluster, all := range f.reports {
		if _, exists := index[cluster]; !exists {
			orphans = append(orphans, all.stored()...)
		}
	}
	return orphans
}
