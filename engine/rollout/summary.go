package rollout

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/parallel"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/schema"
)

// Summaries are Sveltos' ClusterSummaries: its own record of what is deployed where.
type Summaries struct {
	// byCluster holds each cluster's summaries, by profile.
	byCluster map[object.Ref]map[object.Ref]*object.Object
	profiles  parallel.Memo[string, *Profile]
	rollouts  parallel.Memo[deployedKey, *Rollout]
}

type deployedKey struct {
	expected *Rollout
	specs    string
}

// LoadSummaries reads the ClusterSummaries that are not being deleted.
func LoadSummaries(ctx context.Context, from object.Lister) (*Summaries, error) {
	objects, err := api.ListAll(ctx, from, api.ClusterSummary)
	s := &Summaries{byCluster: map[object.Ref]map[object.Ref]*object.Object{}}
	for _, summary := range objects {
		if cluster, profile := api.ClusterOf(summary), profileOf(summary); !summary.Terminating() && profile.Name != "" {
			if s.byCluster[cluster] == nil {
				s.byCluster[cluster] = map[object.Ref]*object.Object{}
			}
			s.byCluster[cluster][profile] = summary
		}
	}
	return s, err
}

func profileOf(summary *object.Object) object.Ref {
	clusterWide, _ := summary.Label("projectsveltos.io/cluster-profile-name")
	namespaced, _ := summary.Label("projectsveltos.io/profile-name")
	for _, owner := range summary.Content.Maps("metadata", "ownerReferences") {
		switch object.KindOf(owner.String("apiVersion"), owner.String("kind")) {
		case api.ClusterProfile:
			clusterWide, namespaced = owner.String("name"), ""
		case api.Profile:
			namespaced = owner.String("name")
		}
	}
	if namespaced != "" {
		return object.Ref{Kind: api.Profile, Namespace: summary.Namespace, Name: namespaced}
	}
	return object.Ref{Kind: api.ClusterProfile, Name: clusterWide}
}

// Without returns the summaries of all but some profiles.
func (s *Summaries) Without(profiles map[object.Ref]bool) *Summaries {
	if len(profiles) == 0 {
		return s
	}
	rest := &Summaries{byCluster: make(map[object.Ref]map[object.Ref]*object.Object, len(s.byCluster))}
	for cluster, summaries := range s.byCluster {
		rest.byCluster[cluster] = maps.Clone(summaries)
		maps.DeleteFunc(rest.byCluster[cluster], func(profile object.Ref, _ *object.Object) bool { return profiles[profile] })
	}
	return rest
}

// Any reports whether there are summaries at all, which tells that Sveltos deploys from here.
func (s *Summaries) Any() bool { return len(s.byCluster) > 0 }

// Pending returns why a profile's summary does not show it as provisioned on a cluster, or "".
// failed tells a deployment that failed from one that is under way.
func (s *Summaries) Pending(cluster object.Ref, p *Profile) (why string, failed bool) {
	summary := s.byCluster[cluster][p.Ref]
	if summary == nil {
		return "", false
	}
	because := func(state, message string) string { return strings.TrimSuffix(state+": "+message, ": ") }
	status, reported := summary.Content.Map("status"), map[string]bool{}
	for _, feature := range status.Maps("featureSummaries") {
		name, state := feature.String("featureID"), cmp.Or(feature.String("status"), "not started")
		reported[name] = true
		if state != "Provisioned" && state != "Removed" {
			return because(name+" is "+state, feature.String("failureMessage")), strings.HasPrefix(state, "Failed")
		}
	}
	deployed, _ := api.Decode[api.ProfileSpec](summary.Content.Map("spec", "clusterProfileSpec"))
	for _, name := range []string{"Helm", "Resources", "Kustomize"} {
		if !reported[name] && (deployed.Has(name) || len(reported) == 0 && p.Spec.Has(name)) {
			return because(name+" is not started", cmp.Or(status.String("failureMessage"), status.String("dependencies"))), false
		}
	}
	return "", false
}

// Summary returns a profile's ClusterSummary on a cluster, or nil.
func (s *Summaries) Summary(cluster, profile object.Ref) *object.Object {
	return s.byCluster[cluster][profile]
}

// InForce returns a profile with the spec that its summary on a cluster holds, or nil if it has none there.
func (s *Summaries) InForce(ctx context.Context, g *Graph, cluster, profile object.Ref) *Profile {
	summary := s.byCluster[cluster][profile]
	if summary == nil {
		return nil
	}
	spec := summary.Content.Map("spec", "clusterProfileSpec")
	return s.profiles.Get(profile.String()+object.Digest(spec), func() *Profile {
		return deployedProfile(ctx, profile, spec, g.Profile(profile))
	})
}

// Deployed returns the profiles that are on a cluster. expected is its rollout by g. If g comes from
// files that have been applied, its profiles count too, and Sveltos has taken on their edits unless they are OneTime.
func (s *Summaries) Deployed(ctx context.Context, g *Graph, cluster object.Ref, expected *Rollout, applied bool) *Rollout {
	var entries []*Entry
	var key []string
	for ref := range s.byCluster[cluster] {
		entry := Entry{Profile: s.InForce(ctx, g, cluster, ref)}
		if known := expected.Entry(ref); known != nil {
			inForce := entry.Profile
			entry = *known
			if !applied || known.Spec.OneTime() {
				entry.Profile = inForce
			}
			if !entry.Way.Certain() { // the summary settles it
				entry.Way = BySet
			}
		}
		entries = append(entries, &entry)
		key = append(key, ref.String()+entry.specDigest())
	}
	slices.Sort(key)
	return s.rollouts.Get(deployedKey{expected, strings.Join(key, ",")}, func() *Rollout {
		for _, entry := range expected.Entries {
			if (applied || entry.isPredicted()) && s.byCluster[cluster][entry.Ref] == nil {
				entries = append(entries, entry)
			}
		}
		slices.SortFunc(entries, func(a, b *Entry) int { return byWave(a.Profile, b.Profile) })
		return newRollout(entries)
	})
}

// deployedProfile returns a profile with the spec that a summary holds. known, if not nil, is
// the profile as it is now.
func deployedProfile(ctx context.Context, ref object.Ref, spec object.Fields, known *Profile) *Profile {
	if known != nil && spec == nil {
		return known
	}
	o := object.New(object.Fields{
		"apiVersion": ref.Kind.APIVersion(api.SveltosVersion), "kind": ref.Kind.Name,
		"metadata": map[string]any{"name": ref.Name, "namespace": ref.Namespace}, "spec": map[string]any(spec),
	}, object.Origin{InCluster: true})
	p := Read(ctx, schema.NewCatalog(object.NewSet(nil)), o)
	p.Wave = 1
	if known != nil {
		p.Object, p.Wave, p.Needs, p.Generated = known.Object, known.Wave, known.Needs, known.Generated
	}
	return p
}
