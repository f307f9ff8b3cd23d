// Package rbac works out the least ClusterRole that classifiers need.
package rbac

import (
	"maps"
	"slices"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/classify"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

// Use is what the role is for. With only Secrets, it is a preview with `classify` and `show`.
type Use struct {
	// Apply is for --apply and --watch, and Reports and Events let those write such objects.
	Apply, Reports, Events bool
	// Plan is for the commands that read profiles.
	Plan bool
	// Sources is what EventSources read, which Plan needs where they watch the management cluster.
	Sources []object.Query
	// Secrets allows rights to Secrets.
	Secrets bool
	// Sveltos is for Sveltos' own controller, which has all rights but those on the selected kinds.
	Sveltos bool
}

// Role is a ClusterRole.
type Role struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Metadata   struct {
		Name string `json:"name"`
	} `json:"metadata"`
	Rules []Rule `json:"rules"`
}

// Rule is one of a role's rules.
type Rule struct {
	APIGroups []string `json:"apiGroups"`
	Resources []string `json:"resources"`
	Verbs     []string `json:"verbs"`
}

type resource struct{ group, name string }

// For returns the role. plural gives the name of a kind's resource.
func For(classifiers []*classify.Classifier, use Use, name string, plural func(object.Kind) string) Role {
	verbs := map[resource][]string{}
	grant := func(allowed, subresource string, kinds ...object.Kind) {
		for _, kind := range kinds {
			if kind.Is(api.Secret) && !use.Secrets {
				continue
			}
			key := resource{kind.Group, plural(kind) + subresource}
			verbs[key] = append(verbs[key], strings.Fields(allowed)...)
		}
	}
	const read = "get list watch"
	for _, c := range classifiers {
		if c.Kind == api.ManagementClassifier {
			for _, query := range c.Queries() {
				grant(read, "", query.Kind)
			}
		} else if !use.Sveltos {
			grant("get", "", api.Secret) // the managed clusters' kubeconfigs
		}
	}
	if !use.Sveltos {
		grant(read, "", slices.Concat(api.ClusterKinds, api.ClassifierKinds, []object.Kind{api.ManagementReport, api.ClassifierReport})...)
	}
	if use.Apply {
		grant("patch", "", api.ClusterKinds...)
		grant("get list watch", "", api.CRD) // to tell a deleted CRD from deleted objects
	}
	if use.Apply && use.Reports {
		grant("create delete", "", api.ManagementReport)
		grant("patch", "/status", api.ManagementReport, api.ManagementClassifier)
	}
	if use.Apply && use.Events {
		grant("create", "", object.Kind{Name: "Event"})
	}
	if use.Plan {
		grant("get list", "", api.ClusterProfile, api.Profile, api.ClusterSummary, api.ClusterConfiguration)
		grant("get list", "", api.ClusterSet, api.Set, api.EventTrigger, api.EventSource, api.ClusterPromotion)
		grant("get list", "", api.MultiClusterService, api.ClusterDeployment)
		grant("get", "", api.ServiceTemplate, api.FluxHelmChart, api.FluxHelmRepository)
		for _, query := range use.Sources {
			grant("get list", "", query.Kind)
		}
		grant("get", "", api.ConfigMap, api.Secret)
		for _, source := range []string{"GitRepository", "OCIRepository", "Bucket"} {
			grant("get", "", object.Kind{Group: api.FluxSourceGroup, Name: source})
		}
	}
	return roleOf(name, verbs)
}

// roleOf has one rule for the resources of a group that have the same verbs.
func roleOf(name string, verbs map[resource][]string) Role {
	rules := map[string]*Rule{}
	for key, allowed := range verbs {
		slices.Sort(allowed)
		allowed = slices.Compact(allowed)
		id := key.group + " " + strings.Join(allowed, ",")
		if rules[id] == nil {
			rules[id] = &Rule{APIGroups: []string{key.group}, Verbs: allowed}
		}
		rules[id].Resources = append(rules[id].Resources, key.name)
	}
	role := Role{APIVersion: "rbac.authorization.k8s.io/v1", Kind: "ClusterRole", Rules: []Rule{}}
	role.Metadata.Name = name
	for _, id := range slices.Sorted(maps.Keys(rules)) {
		slices.Sort(rules[id].Resources)
		role.Rules = append(role.Rules, *rules[id])
	}
	return role
}
