package api

import (
	"context"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

// ClusterRef names a cluster in a spec or a status.
type ClusterRef struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// Ref returns the cluster's identity. known is false for a kind that is not a cluster's.
func (c ClusterRef) Ref() (ref object.Ref, known bool) {
	ref = object.Ref{Kind: object.Kind{Name: c.Kind}, Namespace: c.Namespace, Name: c.Name}
	for _, kind := range ClusterKinds {
		if strings.EqualFold(c.Kind, kind.Name) {
			ref.Kind, known = kind, true
		}
	}
	return ref, known
}

// ClusterRefAt reads a {kind, namespace, name} from unstructured content.
func ClusterRefAt(fields object.Fields) (ref object.Ref, known bool) {
	return ClusterRef{fields.String("kind"), fields.String("namespace"), fields.String("name")}.Ref()
}

// ClusterType returns what Sveltos' reports call a cluster's kind.
func ClusterType(kind object.Kind) string {
	if kind == CAPICluster {
		return "Capi"
	}
	return "Sveltos"
}

// ClusterOf returns the cluster that a report or a ClusterSummary is about.
func ClusterOf(o *object.Object) object.Ref {
	spec := o.Content.Map("spec")
	ref := object.Ref{Kind: SveltosCluster, Namespace: spec.String("clusterNamespace"), Name: spec.String("clusterName")}
	if strings.EqualFold(spec.String("clusterType"), ClusterType(CAPICluster)) {
		ref.Kind = CAPICluster
	}
	return ref
}

// IsCluster reports whether kind is one of a managed cluster.
func IsCluster(kind object.Kind) bool { return slices.ContainsFunc(ClusterKinds, kind.Is) }

// ListAll returns the objects of several kinds whose CRDs need not be installed, sorted.
func ListAll(ctx context.Context, from object.Lister, kinds ...object.Kind) ([]*object.Object, error) {
	return object.ListEach(ctx, from, object.Queries(kinds...))
}

// Ready reports whether Sveltos lets selectors match the cluster. Git holds no status, so a
// cluster that has none is ready unless an API server has stored it.
func Ready(cluster *object.Object) bool {
	status := cluster.Content.Map("status")
	switch {
	case cluster.Terminating():
		return false
	case len(status) == 0:
		return cluster.Stored() == nil || cluster.Content.String("metadata", "uid") == ""
	case cluster.Kind == SveltosCluster:
		return status.Bool("ready")
	}
	return status.Bool("initialization", "controlPlaneInitialized") || status.Bool("controlPlaneReady") ||
		slices.ContainsFunc(status.Maps("conditions"), func(condition object.Fields) bool {
			return condition.String("type") == "ControlPlaneInitialized" && condition.String("status") == "True"
		})
}

// Paused reports whether Sveltos leaves the cluster alone for now.
func Paused(cluster *object.Object) bool { return cluster.Content.Bool("spec", "paused") }

// KubeVersion returns the version of Kubernetes that a cluster's object states, or "".
func KubeVersion(cluster *object.Object) string {
	stated := cluster.Content.String("status", "version")
	if cluster.Kind == CAPICluster {
		stated = cluster.Content.String("spec", "topology", "version")
	}
	if stated == "" {
		return ""
	}
	if _, err := semver.NewVersion(stated); err != nil {
		return ""
	}
	return stated
}
