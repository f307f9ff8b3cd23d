package rollout

import (
	"cmp"
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

// Set is a ClusterSet or a Set.
type Set struct {
	*object.Object
	Terms api.Terms
	Named []object.Ref
	// Most is how many clusters it picks.
	Most int
	// Selected are those that its status says it has picked, in Sveltos' order.
	Selected []object.Ref
}

// ReadSet returns a set, or nil for nil. One whose fields are wrong picks nothing.
func ReadSet(o *object.Object) *Set {
	if o == nil || o.Terminating() {
		return nil
	}
	spec, _ := api.Decode[struct {
		ClusterSelector api.LabelSelector `json:"clusterSelector"`
		ClusterRefs     []api.ClusterRef  `json:"clusterRefs"`
		MaxReplicas     int               `json:"maxReplicas"`
	}](o.Content.Map("spec"))
	s := &Set{Object: o, Most: spec.MaxReplicas}
	s.Terms, _ = spec.ClusterSelector.Terms()
	for _, named := range spec.ClusterRefs {
		named.Namespace = cmp.Or(o.Namespace, named.Namespace)
		ref, _ := named.Ref()
		s.Named = append(s.Named, ref)
	}
	for _, selected := range o.Content.Maps("status", "selectedClusterRefs") {
		ref, _ := api.ClusterRefAt(selected)
		s.Selected = append(s.Selected, ref)
	}
	return s
}

// MayPick reports whether a cluster is one of those from which the set, which may be nil, picks.
func (s *Set) MayPick(cluster Target) bool {
	if s == nil || s.Most <= 0 || cluster.Down || s.Namespace != "" && s.Namespace != cluster.Namespace {
		return false
	}
	return slices.Contains(s.Named, cluster.Ref) || cluster.Selects(s.Terms) != NoWay
}

// picks is what is known of the clusters that a set has picked.
type picks struct {
	set  *Set
	ways map[object.Ref]Way
	// certain are those that it surely has. ordered is set if they are in Sveltos' order.
	certain []object.Ref
	ordered bool
	// shrinks is set if it picks fewer than in the earlier state.
	shrinks bool
}

func (p picks) wayOf(cluster object.Ref) Way {
	if way, picked := p.ways[cluster]; picked {
		return way
	}
	return NoWay
}

// assume says how a set has a stand-in, of whose peers nothing is known.
func (p picks) assume(standIn Target) Way {
	switch {
	case !p.set.MayPick(standIn):
		return NoWay
	case p.shrinks:
		return MaybeDropped
	}
	return MaybeBySet
}

func statedPicks(set *Set) picks {
	stated := picks{set: set, ordered: true, ways: map[object.Ref]Way{}}
	if set != nil {
		stated.add(set.Selected, BySet)
	}
	return stated
}

func (p *picks) add(clusters []object.Ref, way Way) {
	for _, cluster := range clusters {
		if _, known := p.ways[cluster]; known {
			continue
		}
		p.ways[cluster] = way
		if way.Certain() {
			p.certain = append(p.certain, cluster)
		}
	}
}

// pick works out what a set has once Sveltos has acted. Earlier picks stay while they are
// candidates; which of the others fill the free places cannot be foretold.
func pick(set *Set, candidates []object.Ref, prior picks) picks {
	result := picks{set: set, ways: make(map[object.Ref]Way, len(candidates))}
	if set == nil {
		return result
	}
	result.shrinks = prior.set != nil && set.Most < prior.set.Most
	if len(candidates) <= set.Most {
		result.add(candidates, BySet)
		return result
	}
	isCandidate := make(map[object.Ref]bool, len(candidates))
	possible := 0
	for _, cluster := range candidates {
		isCandidate[cluster] = true
		if way := prior.wayOf(cluster); way != NoWay && !way.Certain() {
			possible++
		}
	}
	kept := slices.DeleteFunc(slices.Clone(prior.certain), func(cluster object.Ref) bool { return !isCandidate[cluster] })
	if possible > 0 {
		possible = min(possible, prior.set.Most-len(prior.certain))
	}
	switch {
	case len(kept)+possible > set.Most:
		if prior.ordered && possible == 0 { // Sveltos cuts the list to one fewer than it may have, and fills it again
			result.add(kept[:set.Most-1], BySet)
		}
		result.add(candidates, MaybeDropped)
	case len(kept) == set.Most:
		result.add(kept, BySet)
		result.ordered = prior.ordered
	default:
		result.add(kept, BySet)
		result.add(candidates, MaybeBySet)
	}
	return result
}

// PickSets decides which clusters the sets have. Until it is called, that is what their status says.
// earlier, if not nil, is the graph of the state before.
func (g *Graph) PickSets(clusters func() []Target, earlier *Graph) {
	if len(g.Sets) == 0 {
		return
	}
	targets := clusters()
	known := make(map[object.Ref]bool, len(targets))
	for _, cluster := range targets {
		known[cluster.Ref] = true
	}
	for ref, set := range g.Sets {
		prior := statedPicks(set)
		inBoth := earlier != nil && earlier.Sets[ref] != nil && set != nil
		if inBoth && (set.Selected == nil || slices.Equal(set.Selected, earlier.Sets[ref].Selected)) {
			prior = earlier.picks[ref]
		}
		var candidates []object.Ref
		for _, cluster := range targets {
			if set.MayPick(cluster) {
				candidates = append(candidates, cluster.Ref)
			}
		}
		for i := 0; set != nil && set.Most > 0 && i < len(set.Selected); i++ {
			// A cluster that the input lacks takes a place all the same.
			if picked := set.Selected[i]; !known[picked] && (earlier == nil || !earlier.clusters[picked]) {
				candidates = append(candidates, picked)
			}
		}
		g.picks[ref] = pick(set, candidates, prior)
	}
	g.clusters, g.matcher = known, newMatcher(g)
}

// Picked says how a set has a cluster.
func (g *Graph) Picked(set object.Ref, cluster Target) Way {
	if cluster.Assumed != nil {
		return g.picks[set].assume(cluster)
	}
	return g.picks[set].wayOf(cluster.Ref)
}
