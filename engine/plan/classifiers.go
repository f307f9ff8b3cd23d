package plan

import (
	"fmt"
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/classify"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/marker"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/rollout"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/world"
)

// classifierGaps returns, for each state, what could not be seen of the classifiers' verdicts.
func (p *planner) classifierGaps() (before, after []world.Gap) {
	for _, old := range p.Before.Labels.Verdicts {
		before = append(before, p.gapsOf(&p.Before, old, old, p.After.Labels.Verdict(old.Owner))...)
	}
	for _, now := range p.After.Labels.Verdicts {
		after = append(after, p.gapsOf(&p.After, now, p.Before.Labels.Verdict(now.Owner), now)...)
	}
	return before, after
}

// gapsOf returns the Gaps of v, which is one of old and now. The other may be nil.
func (p *planner) gapsOf(state *State, v, old, now *classify.Verdict) (gaps []world.Gap) {
	spec := object.SemanticHash(v.Content["spec"])
	add := func(reason world.Reason, detail, inputs string) {
		gaps = append(gaps, world.Gap{Reason: reason, Subject: v.Owner, Detail: detail, Inputs: inputs, Object: v.Object})
	}
	if old != nil && old.Failed && v.Failed {
		add(world.EarlierFailure, "it cannot be evaluated", "")
	}
	if unseen := p.unseenClusters(old, now); unseen > 0 {
		clusters := phrase.Plural(unseen, "cluster")
		add(world.UnseenClusters, "it is new, changes or is deleted, and "+clusters+" could not be looked into", spec)
	}
	if lost := p.lostOutside(old, now); lost > 0 && v == old {
		add(world.UnseenClusters, "its labels leave "+phrase.Plural(lost, "cluster")+" that the input lacks", "lost")
	}
	if api.HasVariable(fmt.Sprint(v.Content.Get("spec", "matchResources"))) && old != nil {
		add(world.Variable, "a selector of it", spec+p.candidatesOf(state, v))
	} else if kind, lacking := p.lacksFacts(old, now); lacking {
		add(world.UnknownFacts, kind.Name, spec)
	}
	return gaps
}

// unseenClusters counts those that a classifier could not look into. The reports of a deleted one say which labels go.
func (p *planner) unseenClusters(old, now *classify.Verdict) int {
	switch {
	case now != nil:
		return len(now.Unseen)
	case !p.HasFleet && len(old.Unseen) > len(old.Wants):
		return len(old.Unseen)
	}
	return 0
}

// lostOutside counts the clusters that are not in the input, and whose labels a classifier changes or lets go of.
func (p *planner) lostOutside(old, now *classify.Verdict) (lost int) {
	if old == nil || p.HasFleet || now != nil && now.Failed {
		return 0
	}
	for cluster, labels := range old.Wants {
		if p.Before.Labels.Cluster(cluster) == nil && (now == nil || !slices.Equal(now.Wants[cluster], labels)) {
			lost++
		}
	}
	return lost
}

// candidatesOf digests all that selectors with a ${…} could select.
func (p *planner) candidatesOf(state *State, v *classify.Verdict) (digest string) {
	fits := func(written, name string) bool { return written == "" || marker.Fits(written, name) }
	for _, query := range v.Queries() {
		for _, o := range state.World.Files.OfKind(query.Kind) {
			if fits(query.Namespace, o.Namespace) && fits(query.Name, o.Name) {
				digest = object.Digest(digest, o.Content)
			}
		}
	}
	return digest
}

// lacksFacts returns a kind that a ManagementClusterClassifier selects, and of which nothing is known. A new
// classifier counts only if a profile already selects by one of its keys.
func (p *planner) lacksFacts(old, now *classify.Verdict) (object.Kind, bool) {
	if old == nil && !slices.ContainsFunc(p.Before.Graph.Profiles, func(profile *rollout.Profile) bool {
		return slices.ContainsFunc(profile.Terms, func(term api.Term) bool { return now.SetsKey(term.Key) })
	}) {
		return object.Kind{}, false
	}
	if old != nil && now != nil && object.Equivalent(old.Content["spec"], now.Content["spec"]) {
		return object.Kind{}, false
	}
	for _, v := range []*classify.Verdict{old, now} {
		if v == nil || v.Kind != api.ManagementClassifier {
			continue
		}
		for _, query := range v.Queries() {
			if !p.holds(&p.Before, query) && !p.holds(&p.After, query) {
				return query.Kind, true
			}
		}
	}
	return object.Kind{}, false
}

// holds reports whether a state has objects for a query, or knows that there are none.
func (p *planner) holds(state *State, query object.Query) bool {
	objects, err := state.World.Objects.List(p.ctx, query)
	return err != nil || len(objects) > 0 || state.World.Covers(query) // an error fails the classifier
}
