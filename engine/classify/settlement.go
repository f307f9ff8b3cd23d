package classify

import (
	"fmt"
	"maps"
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/parallel"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/selector"
)

// settlement is the clusters' labels under one set of verdicts. It does not change once it is made.
type settlement struct {
	*run
	verdicts []*Verdict
	byOwner  map[string]*Verdict
	doubtful []*Verdict
	braked   map[string]*tally
	clusters []*Cluster
	// notable are the places of the clusters that lose or hold a label.
	notable []int
	// strays is set if a verdict may have changed, in this run, on a cluster that does not exist.
	strays bool
}

// claimant is a classifier with the labels that it wants on one cluster.
type claimant struct {
	*Classifier
	wants []api.Label
}

// resolveFrom settles the labels from the verdicts, which are in order of seniority. If base is not
// nil, it has the same classifiers, and only dirty clusters and those whose verdicts differ are settled again.
func (r *run) resolveFrom(base *settlement, verdicts []*Verdict, dirty []int) *settlement {
	s := &settlement{run: r, verdicts: slices.Clone(verdicts), byOwner: make(map[string]*Verdict, len(verdicts))}
	for _, v := range verdicts {
		s.byOwner[v.Owner] = v
		if v.hasDoubts() {
			s.doubtful = append(s.doubtful, v)
		}
	}
	differing, everywhere := s.differences(base)
	if everywhere {
		s.clusters, s.strays = make([]*Cluster, len(r.clusters)), true
		s.settleAll()
	} else {
		s.clusters, s.notable, s.braked = base.clusters, base.notable, base.braked
		places, strays := r.placesOf(differing)
		s.strays = strays || base.run == r && base.strays
		s.settleSome(append(places, dirty...))
	}
	if r.options.Guard != nil {
		s.applyBrake()
	}
	return s
}

func (s *settlement) settleAll() {
	claimants := make([][]claimant, len(s.clusters))
	for _, v := range s.verdicts {
		for ref, wants := range v.Wants {
			if i, exists := s.index[ref]; exists {
				claimants[i] = append(claimants[i], claimant{v.Classifier, wants})
			}
		}
	}
	parallel.Each(len(s.clusters), func(i int) { s.clusters[i] = s.settle(s.run.clusters[i], s.starts[i], claimants[i]) })
	s.notable = slices.DeleteFunc(s.allPlaces(), func(i int) bool { return !s.clusters[i].isNotable() })
}

func (s *settlement) settleSome(places []int) {
	if len(places) == 0 {
		return
	}
	places = sortedSet(places)
	s.clusters = slices.Clone(s.clusters)
	parallel.Each(len(places), func(n int) {
		cluster := s.run.clusters[places[n]]
		var claimants []claimant
		for _, v := range s.verdicts {
			if wants, named := v.Wants[cluster.Ref]; named {
				claimants = append(claimants, claimant{v.Classifier, wants})
			}
		}
		s.clusters[places[n]] = s.settle(cluster, s.starts[places[n]], claimants)
	})
	s.notable = slices.DeleteFunc(sortedSet(slices.Concat(s.notable, places)), func(i int) bool { return !s.clusters[i].isNotable() })
}

// applyBrake settles again the clusters of each owner that the brake begins or ceases to hold.
func (s *settlement) applyBrake() {
	before := s.braked
	s.braked = s.brake()
	flips := func(owner string) bool { return (before[owner] == nil) != (s.braked[owner] == nil) }
	s.settleSome(slices.DeleteFunc(slices.Clone(s.notable), func(i int) bool { return !slices.ContainsFunc(s.clusters[i].leavers, flips) }))
}

func (c *Cluster) isNotable() bool { return len(c.held)+len(c.leavers) > 0 }

// differences returns the clusters on which the verdicts differ from those of base, or that they may anywhere.
func (s *settlement) differences(base *settlement) (clusters []object.Ref, everywhere bool) {
	if base == nil {
		return nil, true
	}
	for i, v := range s.verdicts {
		old := base.verdicts[i]
		if old == v {
			continue
		}
		if old.standing() != v.standing() {
			return nil, true
		}
		clusters = append(clusters, differingKeys(old.Wants, v.Wants, slices.Equal)...)
		clusters = append(clusters, differingKeys(old.doubts, v.doubts, doubt.equal)...)
		clusters = append(clusters, differingKeys(old.broken, v.broken, func(_, _ *selector.Failed) bool { return true })...)
	}
	return clusters, false
}

// standing is all of a verdict that bears on clusters which it does not name.
func (v *Verdict) standing() string {
	// An empty kind holds labels if it was gone, and an empty selector does if its classifier is in files.
	empty := make([][2]bool, len(v.Selections))
	for i, selection := range v.Selections {
		empty[i] = [2]bool{len(selection.Listed) == 0, len(selection.Candidates) == 0 && !v.Origin.InCluster}
	}
	return fmt.Sprint(v.Failed, v.Pending, v.withheld, v.unserved, v.brokenAnywhere != nil, empty)
}

func differingKeys[V any](old, now map[object.Ref]V, equal func(a, b V) bool) (keys []object.Ref) {
	if sameMap(old, now) {
		return nil
	}
	shared := 0
	for key, value := range now {
		before, had := old[key]
		if had {
			shared++
		}
		if !had || !equal(before, value) {
			keys = append(keys, key)
		}
	}
	if shared == len(old) {
		return keys
	}
	for key := range old {
		if _, has := now[key]; !has {
			keys = append(keys, key)
		}
	}
	return keys
}

// placesOf returns where clusters are, and whether one of them does not exist.
func (r *run) placesOf(clusters []object.Ref) (places []int, strays bool) {
	for _, cluster := range clusters {
		if i, exists := r.index[cluster]; exists {
			places = append(places, i)
		} else {
			strays = true
		}
	}
	return sortedSet(places), strays
}

func (r *run) allPlaces() []int {
	places := make([]int, len(r.clusters))
	for i := range places {
		places[i] = i
	}
	return places
}

func sortedSet(places []int) []int {
	slices.Sort(places)
	return slices.Compact(places)
}

func (s *settlement) result() *Result {
	return &Result{
		Clusters: s.clusters, Verdicts: slices.Clone(s.verdicts), Holds: s.holds(), incomplete: len(s.unreadable) > 0,
		index: s.index, byOwner: maps.Clone(s.byOwner), predicted: s.predicted, latest: s.latest,
	}
}
