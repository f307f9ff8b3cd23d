package classify

import (
	"context"
	"maps"
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/manifest"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/parallel"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
)

// spareRounds are allowed beyond one for each classifier, for labels that spread from cluster to cluster.
const spareRounds = 100

// settleChains evaluates the classifiers that select clusters until their verdicts stop changing.
// chained are their places in the verdicts. One that has none yet is failed, and so holds what it owns.
func (s *settlement) settleChains(ctx context.Context, from object.Lister, chained []int) *settlement {
	settled, verdicts := s, slices.Clone(s.verdicts)
	var rounds [][]*Verdict
	for len(chained) > 0 && ctx.Err() == nil {
		view := labelledView{from, s.index, settled.clusters}
		round := make([]*Verdict, len(chained))
		parallel.Each(len(chained), func(i int) {
			last := verdicts[chained[i]]
			round[i] = judgeManagement(ctx, s.scripts, last.Classifier, view, last)
		})
		for i, v := range round {
			verdicts[chained[i]] = v
		}
		before := settled.clusters
		settled = s.resolveFrom(settled, verdicts, nil)
		if slices.EqualFunc(before, settled.clusters, func(a, b *Cluster) bool { return a == b || maps.Equal(a.Now, b.Now) }) {
			break
		}
		repeats := slices.IndexFunc(rounds, func(earlier []*Verdict) bool { return slices.EqualFunc(earlier, round, agree) })
		if repeats < 0 && len(rounds) < len(chained)+spareRounds {
			rounds = append(rounds, round)
			continue
		}
		if repeats < 0 {
			repeats = len(rounds) - 1
		}
		chained, rounds = failUnsettled(verdicts, chained, rounds[repeats:]), nil
		settled = s.resolveFrom(settled, verdicts, nil)
	}
	return settled
}

func agree(a, b *Verdict) bool {
	return a.Failed == b.Failed && maps.EqualFunc(a.Wants, b.Wants, slices.Equal)
}

// failUnsettled fails the classifiers whose verdict differs within a cycle of rounds, and returns the others.
func failUnsettled(verdicts []*Verdict, chained []int, cycle [][]*Verdict) (settled []int) {
	var unsettled []int
	var names []string
	for i, place := range chained {
		if slices.ContainsFunc(cycle, func(round []*Verdict) bool { return !agree(round[i], verdicts[place]) }) {
			unsettled, names = append(unsettled, place), append(names, verdicts[place].Name)
		} else {
			settled = append(settled, place)
		}
	}
	cause := finding.ClassifierFailed.
		New("the labels of %s oscillate: setting them changes which clusters are selected, and they never settle", phrase.Some(names)).
		Hinting("Do not select clusters by the absence of a label that the selection leads to.")
	for _, place := range unsettled {
		c := verdicts[place].Classifier
		verdicts[place] = (&Verdict{Classifier: c}).fail(cause.At(c.Object, "spec.matchResources"))
	}
	return settled
}

// labelledView shows clusters with the labels that classifiers have given them so far.
type labelledView struct {
	object.Lister
	index    map[object.Ref]int
	clusters []*Cluster
}

func (v labelledView) List(ctx context.Context, query object.Query) ([]*object.Object, error) {
	listed, err := v.Lister.List(ctx, query)
	if !api.IsCluster(query.Kind) {
		return listed, err
	}
	labelled := slices.Clone(listed)
	for i, o := range listed {
		if place, known := v.index[o.Ref]; known {
			labelled[i] = v.clusters[place].view(o)
		}
	}
	return labelled, err
}

// clusterView is a cluster's object as a chained classifier sees it.
type clusterView struct{ listed, labelled *object.Object }

// view returns a listed copy of the cluster with its new labels. It gives the same object each time,
// so that filters need not run on it again.
func (c *Cluster) view(listed *object.Object) *object.Object {
	if known := c.viewed.Load(); known != nil && known.listed == listed {
		return known.labelled
	}
	// Without our annotations, a second run shows a script what the first did.
	ours := []manifest.Change{
		{Section: manifest.Annotations, Key: RecordAnnotation},
		{Section: manifest.Annotations, Key: RemovalsAnnotation},
	}
	labelled := manifest.Apply(listed, ours).WithLabels(c.Now)
	c.viewed.Store(&clusterView{listed, labelled})
	return labelled
}
