// Package content works out what a profile deploys on a cluster: its charts, its references,
// and the resources inside those, as far as they can be read.
package content

import (
	"context"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/parallel"
)

// Content is what one profile deploys on one cluster.
type Content struct {
	Items []*Item
	// Settings are digests of all else that shapes the items, by what the user calls it.
	Settings map[string]string
	// Missing are the required references that do not exist.
	Missing []Missing
	// PerCluster is set if the content may be another on another cluster.
	PerCluster bool

	// deletions are digests of the patches that delete something.
	deletions []string
}

// Digest covers all that decides what the content deploys.
func (c *Content) Digest() string {
	digest := object.Digest(c.Settings)
	for _, item := range c.Items {
		if digest = object.Digest(digest, item.Name, item.Digest, item.Source, item.Revision); item.candidates != nil {
			digest += item.candidates().digest
		}
	}
	return digest
}

// Missing is a required reference to an object that does not exist.
type Missing struct {
	Field string
	object.Ref
}

// Item is one chart, policyRef or kustomizationRef.
type Item struct {
	// Name identifies it within its profile, in the user's words.
	Name string
	// Family is the same for items of which one may stand in for another that we cannot read.
	Family string
	// Unresolved is set if Name still holds a template or a variable.
	Unresolved bool
	// Chart and Release are set for a chart.
	Chart   *api.HelmChart
	Release string

	// Digest covers the entry and its values, Source what it deploys, and Reads the fields of
	// the cluster that templates in that read.
	Digest, Source, Reads string
	// Revision covers where a Flux source points, which no comparison of files can follow.
	Revision string
	// Resources lists what a reference deploys, or says why that cannot be read.
	Resources func() ([]Resource, error)
	// Place is what tells a resource here from the same one deployed elsewhere.
	Place string

	// inputs covers the templateResourceRefs, if its templates read those, and inputNames which objects they are.
	inputs, inputNames string
	// values covers a kustomizationRef's values.
	values string
	// candidates is set for a ConfigMap or Secret whose name cannot be expanded.
	candidates func() candidates
}

// Uninstalls reports whether the item is a chart that removes its release.
func (i *Item) Uninstalls() bool { return i.Chart != nil && i.Chart.Uninstalls() }

// AsUninstalled names the item as a withdrawal that its own entry asks for.
func (i *Item) AsUninstalled() string { return i.Name + " (helmChartAction: Uninstall)" }

// Payloads reads the files that Flux sources hold.
type Payloads interface {
	// Read takes components that a kustomization at the path gets besides its own.
	Read(source object.Ref, path string, components []string) Payload
}

// Payload is one path of a source.
type Payload struct {
	// Digest changes with any file that the path uses. It is "" where nothing is known.
	Digest string
	// Ignores changes with the .sourceignore files that apply to the path.
	Ignores string
	// Files returns the manifests under the path, and Build what its kustomization makes.
	// Both are nil unless it is known that these are the source's files.
	Files func() ([]string, error)
	Build func() ([]string, error)
}

// Resolver resolves profiles against one state of the management cluster. It is safe for concurrent use.
type Resolver struct {
	From object.Lister
	// Files are those of its objects that come from files.
	Files *object.Set
	// Payloads may be nil.
	Payloads Payloads

	names      Names
	shared     parallel.Memo[*api.ProfileSpec, *Content]
	objects    parallel.Memo[object.Ref, *object.Object]
	bodies     parallel.Memo[bodyKey, *body]
	candidates parallel.Memo[object.Ref, candidates]
}

// Subject is the spec to resolve: a profile's, or that of something that makes profiles.
type Subject struct {
	Owner  object.Ref
	Spec   *api.ProfileSpec
	Stored object.Fields
}

// Of returns a subject's content on a cluster. With a nil cluster, templates stay unresolved.
func (r *Resolver) Of(ctx context.Context, subject Subject, cluster *object.Object) *Content {
	resolve := func(cluster *object.Object) *Content {
		return (&resolution{Resolver: r, Subject: subject, cluster: cluster}).resolve(ctx)
	}
	shared := r.shared.Get(subject.Spec, func() *Content { return resolve(nil) })
	if cluster == nil || !shared.PerCluster {
		return shared
	}
	return resolve(cluster)
}
