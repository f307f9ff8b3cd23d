package plan

import (
	"maps"
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/classify"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/parallel"
)

// transientLabels are a cluster's labels while one object has landed alone or, with last, all others have.
type transientLabels struct {
	object object.Ref
	last   bool
	labels map[string]string
}

// someWrites stands for a part of the edits of classifiers and their facts.
var someWrites = object.Ref{Name: "some"}

// Each mixed state of the classifiers costs a classification of the fleet, so only so many clusters are classified for single writes.
const maxClassifiedClusters = 20_000

// landing is a mixed state of the classifiers and their facts.
type landing struct {
	object object.Ref
	last   bool
	landed func(object.Ref) bool
}

// landings returns states that between them have each two writes in both orders. The first writes are
// tried alone and last, which tells whose order matters. For the others, each bit of a write's index halves them.
func landings(writes []object.Ref, singles int) (all []landing) {
	for _, write := range writes[:min(singles, len(writes))] {
		for _, last := range []bool{false, true} {
			all = append(all, landing{write, last, func(ref object.Ref) bool { return (ref == write) != last }})
		}
	}
	index := map[object.Ref]int{}
	for i := singles; i < len(writes); i++ {
		index[writes[i]] = i - singles
	}
	for bit := 1; bit < len(index); bit *= 2 {
		for _, last := range []bool{false, true} {
			all = append(all, landing{someWrites, last, func(ref object.Ref) bool { return (index[ref]&bit != 0) != last }})
		}
	}
	return all
}

// transientLabels finds the labels that a cluster has in both states and loses in between: a classifier
// and its facts, or two facts, are edited so that each needs the other's edit.
func (p *planner) transientLabels() (map[object.Ref][]transientLabels, error) {
	if p.Classify == nil {
		return nil, nil
	}
	singles := max(1, maxClassifiedClusters/2/max(len(p.After.Labels.Clusters), 100))
	transient := map[object.Ref][]transientLabels{}
	for _, state := range landings(p.classifierWrites(), singles) {
		mixed, err := p.Classify(state.landed)
		if err != nil {
			return nil, err
		}
		for _, cluster := range mixed.Clusters {
			isKnown := func(t transientLabels) bool { return state.object == someWrites && maps.Equal(t.labels, cluster.Now) }
			if p.isTransient(cluster) && !slices.ContainsFunc(transient[cluster.Ref], isKnown) {
				transient[cluster.Ref] = append(transient[cluster.Ref], transientLabels{state.object, state.last, cluster.Now})
			}
		}
	}
	return transient, nil
}

// classifierWrites returns the edits that share a classifier with another. Classifiers come first, since they reach every cluster.
func (p *planner) classifierWrites() []object.Ref {
	var classifiers, facts []object.Ref
	verdicts := p.After.Labels.Verdicts
	parallel.Each(len(verdicts), func(i int) { p.inputsOf(verdicts[i].Owner) }) // which remembers them
	for _, v := range verdicts {
		inputs := p.inputsOf(v.Owner)
		for i := 0; len(inputs.written) > 1 && i < len(inputs.written); i++ {
			if ref := inputs.written[i]; ref == v.Ref {
				classifiers = append(classifiers, ref)
			} else if p.differs(ref) {
				facts = append(facts, ref)
			}
		}
	}
	slices.SortFunc(facts, object.Ref.Compare)
	return slices.Concat(classifiers, slices.Compact(facts))
}

func (p *planner) isTransient(mixed *classify.Cluster) bool {
	before, after := p.Before.Labels.Cluster(mixed.Ref), p.After.Labels.Cluster(mixed.Ref)
	return before != nil && after != nil && !maps.Equal(mixed.Now, before.Now) && !maps.Equal(mixed.Now, after.Now)
}
