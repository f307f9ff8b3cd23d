package rollout

import (
	"slices"
	"strconv"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/parallel"
)

// Target is a cluster as profiles see it.
type Target struct {
	object.Ref
	Labels map[string]string
	Ready  bool
}

// NewTarget returns a cluster with the given labels as a Target.
func NewTarget(cluster *object.Object, labels map[string]string) Target {
	return Target{Ref: cluster.Ref, Labels: labels, Ready: api.Ready(cluster)}
}

// Lookup returns the value of a label.
func (t Target) Lookup(key string) (value string, found bool) {
	value, found = t.Labels[key]
	return value, found
}

// matcher works each rollout out once: clusters that look alike to every selector match the
// same profiles, and the same profiles give the same rollout.
type matcher struct {
	keys       []string
	namespaces map[string]bool
	// named are the profiles that name a cluster, in clusterRefs or through a set.
	named             map[object.Ref][]*Profile
	byLooks, byDirect parallel.Memo[string, *Rollout]
}

func (m *matcher) index(g *Graph) {
	m.namespaces, m.named = map[string]bool{}, map[object.Ref][]*Profile{}
	for _, p := range g.Profiles {
		m.namespaces[p.Namespace] = true
		for _, term := range p.Terms {
			m.keys = append(m.keys, term.Key)
		}
		for _, cluster := range slices.Concat(p.ClusterRefs(), g.selectedBySets(p)) {
			m.named[cluster] = append(m.named[cluster], p)
		}
	}
	slices.Sort(m.keys)
	m.keys = slices.Compact(m.keys)
}

func (g *Graph) selectedBySets(p *Profile) (clusters []object.Ref) {
	for _, name := range p.Spec.SetRefs {
		clusters = append(clusters, Selected(g.Sets[p.SetRef(name)])...)
	}
	return slices.DeleteFunc(clusters, func(cluster object.Ref) bool { return !p.Sees(cluster) })
}

// Selected returns the clusters that a set, which may be nil, has picked.
func Selected(set *object.Object) (clusters []object.Ref) {
	if set != nil {
		for _, selected := range set.Content.Maps("status", "selectedClusterRefs") {
			cluster, _ := api.ClusterRefAt(selected)
			clusters = append(clusters, cluster)
		}
	}
	return clusters
}

// For returns what goes on a cluster. Clusters with the same profiles get the same Rollout.
func (g *Graph) For(cluster Target) *Rollout {
	m := &g.matcher
	looks := appendIndexes(strconv.AppendBool(make([]byte, 0, 128), cluster.Ready), m.named[cluster.Ref])
	if m.namespaces[cluster.Namespace] {
		looks = append(looks, cluster.Namespace...)
	}
	for _, key := range m.keys {
		looks = append(looks, 0)
		if value, present := cluster.Labels[key]; present {
			looks = append(append(looks, 1), value...)
		}
	}
	return m.byLooks.Get(string(looks), func() *Rollout {
		direct := slices.Clone(m.named[cluster.Ref])
		for _, p := range g.Profiles {
			if cluster.Ready && p.Sees(cluster.Ref) && p.Selects(cluster.Lookup) {
				direct = append(direct, p)
			}
		}
		slices.SortFunc(direct, func(a, b *Profile) int { return a.index - b.index })
		direct = slices.Compact(direct)
		return m.byDirect.Get(string(appendIndexes(nil, direct)), func() *Rollout { return g.rollOut(direct) })
	})
}

func appendIndexes(key []byte, profiles []*Profile) []byte {
	for _, p := range profiles {
		key = append(strconv.AppendInt(key, int64(p.index), 10), ',')
	}
	return key
}
