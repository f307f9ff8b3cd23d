// Package scope narrows a command to the clusters that its user names.
package scope

import (
	"fmt"
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/classify"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
)

// Scope narrows which clusters are shown or written. It never narrows what a classifier sees.
type Scope struct {
	Namespace string
	// Clusters are names, each as NAME, NAMESPACE/NAME or KIND/NAMESPACE/NAME.
	Clusters []string
	// Selector, if set, must accept a cluster's labels before or after classification.
	Selector func(labels map[string]string) bool
	// MayBeAbsent allows a name in Clusters that no cluster has.
	MayBeAbsent bool
}

// ByName reports whether names or a namespace leave some clusters out.
func (s Scope) ByName() bool { return s.Namespace != "" || len(s.Clusters) > 0 }

// IncludesName reports whether a cluster is in scope, whatever its labels.
func (s Scope) IncludesName(cluster object.Ref) bool {
	return (s.Namespace == "" || s.Namespace == cluster.Namespace) &&
		(len(s.Clusters) == 0 || slices.ContainsFunc(s.Clusters, cluster.IsNamed))
}

// Includes reports whether a cluster is in scope.
func (s Scope) Includes(cluster *classify.Cluster) bool {
	return s.IncludesName(cluster.Ref) && (s.Selector == nil || s.Selector(cluster.Now) || s.Selector(cluster.Labels()))
}

// Check refuses a name that names no cluster, which would otherwise pass every gate in silence.
func (s Scope) Check(clusters []*classify.Cluster) error {
	for _, name := range s.Clusters {
		if !s.MayBeAbsent && !slices.ContainsFunc(clusters, func(c *classify.Cluster) bool { return c.IsNamed(name) }) {
			return noSuchCluster(name, clusters)
		}
	}
	return nil
}

func noSuchCluster(name string, clusters []*classify.Cluster) error {
	var names []string
	for _, cluster := range clusters {
		names = append(names, cluster.Name, cluster.Path())
	}
	return fmt.Errorf("no cluster in the input is named %q%s", name, phrase.Suggest(name, names))
}

// Narrow returns the clusters in scope.
func (s Scope) Narrow(clusters []*classify.Cluster) ([]*classify.Cluster, error) {
	if !s.ByName() && s.Selector == nil {
		return clusters, nil
	}
	return slices.DeleteFunc(slices.Clone(clusters), func(c *classify.Cluster) bool { return !s.Includes(c) }), s.Check(clusters)
}

// One returns the cluster that a name means.
func (s Scope) One(name string, clusters []*classify.Cluster) (*classify.Cluster, error) {
	var found *classify.Cluster
	var candidates []string
	for _, cluster := range clusters {
		if cluster.IsNamed(name) && s.IncludesName(cluster.Ref) {
			found = cluster
			candidates = append(candidates, cluster.String())
		}
	}
	switch len(candidates) {
	case 0:
		return nil, noSuchCluster(name, clusters)
	case 1:
		return found, nil
	}
	return nil, fmt.Errorf("%q names several clusters; give one of %s", name, phrase.Some(candidates))
}
