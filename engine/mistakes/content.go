// Package mistakes runs the checks of package lint on a state, and tells the mistakes that a change brings from those that were there.
package mistakes

import (
	"context"
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/classify"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/lint"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/parallel"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/render"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/rollout"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/state"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/world"
)

// InContent renders the profiles for the clusters, and each for a stand-in, which shows the mistakes that it has on any cluster.
func InContent(ctx context.Context, s *state.State, tools render.Tools, clusters []*classify.Cluster) lint.Checked {
	in, trusts := s.NewWorld(false), state.SecretTrust(ctx, s)
	sites := make([]lint.Site, len(clusters))
	parallel.Each(len(clusters), func(i int) {
		cluster := clusters[i]
		entries := s.RolloutOf(cluster).Certain()
		sites[i] = lint.Site{Cluster: cluster.String(), KubeVersion: api.KubeVersion(cluster.Object), Entries: entries}
		sites[i].View = func() *world.View { return trusts.View(in, in.Find(ctx, cluster.Ref)) }
	})
	own := slices.DeleteFunc(slices.Clone(s.Graph.Profiles), func(p *rollout.Profile) bool { return !isOwn(s.Opened, p.Object) })
	for _, profiles := range lint.Alike(own) {
		entries := make([]*rollout.Entry, len(profiles))
		for i, p := range profiles {
			entries[i] = &rollout.Entry{Profile: p}
		}
		for _, namespace := range likelyNamespaces(profiles, s.Files, clusters) {
			_, standIn := rollout.StandIn(object.Ref{Namespace: namespace}, profiles[0].Terms)
			view := func() *world.View { return trusts.View(in, world.StandIn(standIn)) }
			sites = append(sites, lint.Site{Entries: entries, View: view})
		}
	}
	content := &lint.Content{
		Renderer: render.New(s.Scripts, render.Options{Tools: tools}), World: in, Undecided: lint.LabelsFromInside(ctx, s.Management),
	}
	checked := content.Check(ctx, sites)
	checked.Findings = ownOrErrors(s.Opened, checked.Findings)
	return checked
}

// likelyNamespaces returns the namespaces of the stand-ins for profiles with one selector; "" is any. Without clusters to
// render for, a reference to "the cluster's namespace" is followed to each that has such a ConfigMap or Secret.
func likelyNamespaces(profiles []*rollout.Profile, files *object.Set, clusters []*classify.Cluster) []string {
	namespaces := []string{profiles[0].Namespace}
	if namespaces[0] != "" || len(clusters) > 0 {
		return namespaces
	}
	for _, p := range profiles {
		for _, r := range render.References(p) {
			if kind := r.Pattern.Kind; r.Pattern.Namespace == "" && (kind == api.ConfigMap || kind == api.Secret) {
				for _, o := range (object.Query{Kind: kind, Name: r.Pattern.Name}).Narrow(files.OfKind(kind)) {
					namespaces = append(namespaces, o.Namespace)
				}
			}
		}
	}
	slices.Sort(namespaces)
	return slices.Compact(namespaces)
}

// WithoutRendering returns all that can be checked from the input, but for health and what takes rendering for each cluster.
func WithoutRendering(ctx context.Context, s *state.State, shown []*classify.Cluster) []finding.Finding {
	clusters := state.Objects(s.Labels.Clusters)
	content := InContent(ctx, s, render.Tools{}, nil)
	objects := InObjects(ctx, s.Opened, s.Graph, clusters, nil)
	return lint.Distinct(slices.Concat(s.LabelFindings(), objects, content.Findings, s.RolloutFindings(shown)))
}
