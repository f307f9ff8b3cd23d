package generate

import (
	"slices"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/rollout"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/world"
)

// accountedFor are the kinds of Sveltos and k0rdent that a plan follows, or that deploy no add-ons.
// Any other is taken to deploy something, so that a kind which a later release brings is never passed over.
var accountedFor = strings.Fields("Classifier ClusterProfile ClusterPromotion ClusterSet EventSource EventTrigger " +
	"ManagementClusterClassifier " +
	"Profile Set SveltosCluster ClusterDeployment MultiClusterService ServiceTemplate " +
	"AccessRequest ClassifierReport ClusterConfiguration ClusterHealthCheck ClusterReport ClusterSummary ConfigurationBundle " +
	"ConfigurationGroup DebuggingConfiguration EventReport HealthCheck HealthCheckReport ManagementClusterClassifierReport Reloader " +
	"ReloaderReport ResourceSummary Snapshot SveltosLicense Techsupport " +
	"ClusterAuditPolicy ClusterAuthentication ClusterDataSource ClusterIPAM ClusterIPAMClaim ClusterTemplate ClusterTemplateChain " +
	"Credential DataSource ManagementBackup ProviderInterface ServiceTemplateChain")

// mayDeploy reports whether a kind is Sveltos' or k0rdent's, and may deploy something in a way that is not followed.
func mayDeploy(kind object.Kind) bool {
	isTheirs := strings.HasSuffix(kind.Group, ".projectsveltos.io") || kind.Group == api.K0rdentGroup
	return isTheirs && !slices.Contains(accountedFor, kind.Name)
}

// otherKinds adds a Gap for each object of the files that mayDeploy.
func (r *run) otherKinds() {
	refs := map[object.Ref]bool{}
	for i := 0; len(r.states) > 1 && i < len(r.states); i++ {
		for _, o := range r.states[i].Files {
			if mayDeploy(o.Kind) && !api.Generated(o) {
				refs[o.Ref] = true
			}
		}
	}
	for ref := range refs {
		if onlyGains(r.states[0].World.Find(r.ctx, ref).Object, r.states[1].World.Find(r.ctx, ref).Object) {
			continue
		}
		for _, s := range r.states {
			if o := s.World.Find(r.ctx, ref).Object; o != nil {
				s.Gaps = append(s.Gaps, world.Gap{
					Reason: world.Generator, Subject: o.String(), Object: o, Inputs: r.inputsOf(s, o),
					Detail: "it, what it names or its clusters change, and what its kind deploys is not predicted",
				})
			}
		}
	}
}

// onlyGains reports whether a change sets k0rdent up, or lets it hand out more. Either object may be nil.
func onlyGains(before, after *object.Object) bool {
	if after == nil || after.Kind.Group != api.K0rdentGroup {
		return false
	}
	if before == nil {
		return slices.Contains([]string{"AccessManagement", "Management", "ProviderTemplate", "Release"}, after.Kind.Name)
	}
	kept := grantsOf(after)
	isLost := func(grant string) bool { return !slices.Contains(kept, grant) }
	return after.Kind.Name == "AccessManagement" && !slices.ContainsFunc(grantsOf(before), isLost)
}

// grantsOf returns each thing that an AccessManagement copies, together with where to.
func grantsOf(o *object.Object) (grants []string) {
	for _, rule := range o.Content.Maps("spec", "accessRules") {
		targets, _ := rule.Get("targetNamespaces", "list").([]any)
		if len(targets) == 0 {
			targets = []any{rule["targetNamespaces"]}
		}
		for field, value := range rule {
			items, _ := value.([]any)
			for _, item := range items {
				for _, target := range targets {
					// A rule that has resources ignores its other lists.
					grants = append(grants, object.Digest(target, field, item, rule["resources"] == nil))
				}
			}
		}
	}
	return grants
}

// inputsOf covers an object's spec, the ConfigMaps and Secrets that it names, and the clusters that it selects.
func (r *run) inputsOf(s *state, o *object.Object) string {
	spec := o.Content.Map("spec")
	inputs := []any{object.SemanticHash(spec)}
	view := &world.View{World: s.World, Cluster: &world.Lookup{}}
	for _, reference := range slices.Concat(spec.Maps("roleRefs"), spec.Maps("policyRefs")) {
		ref := refOf(object.Kind{Name: reference.String("kind")}, reference, "")
		key := world.Key{Part: world.Entries, Object: ref}
		if ref.Namespace == "" || api.HasTemplate(ref.Path()) {
			key.Part = world.Candidates
		}
		inputs = append(inputs, view.Digest(r.ctx, key))
	}
	terms, _ := termsOf(spec.Map("clusterSelector"))
	// Only a cluster that stops being selected can lose something.
	selected := map[object.Ref]bool{}
	for _, cluster := range r.states[0].targets() {
		selected[cluster.Ref] = cluster.Selects(terms) != rollout.NoWay
	}
	for _, cluster := range s.targets() {
		if selected[cluster.Ref] && cluster.Selects(terms) == rollout.NoWay {
			inputs = append(inputs, cluster.String())
		}
	}
	return object.Digest(inputs...)
}
