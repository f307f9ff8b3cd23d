package plan

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/inventory"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/marker"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/render"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/world"
)

// immutableFields are those of Kubernetes' own kinds that an API server refuses to change.
var immutableFields = map[string]string{
	"CSIDriver":                "spec.attachRequired spec.volumeLifecycleModes",
	"ClusterRoleBinding":       "roleRef",
	"CustomResourceDefinition": "spec.scope spec.names.kind",
	"DaemonSet":                "spec.selector",
	"Deployment":               "spec.selector",
	"EndpointSlice":            "addressType",
	"IngressClass":             "spec.controller",
	"Job":                      "spec.selector spec.template spec.completions spec.completionMode spec.podFailurePolicy spec.managedBy",
	"PersistentVolume":         "spec.csi spec.hostPath spec.local spec.nfs spec.iscsi spec.volumeMode spec.nodeAffinity",
	"PersistentVolumeClaim": "spec.accessModes spec.storageClassName spec.selector spec.volumeMode spec.volumeName " +
		"spec.dataSource spec.dataSourceRef",
	"PriorityClass":         "value preemptionPolicy",
	"ReplicaSet":            "spec.selector",
	"ResourceQuota":         "spec.scopes",
	"RoleBinding":           "roleRef",
	"RuntimeClass":          "handler",
	"Secret":                "type",
	"Service":               "spec.clusterIP spec.loadBalancerClass",
	"StatefulSet":           "spec.selector spec.serviceName spec.volumeClaimTemplates spec.podManagementPolicy",
	"StorageClass":          "provisioner parameters reclaimPolicy volumeBindingMode",
	"VolumeAttributesClass": "driverName parameters",
}

// mayBeImmutable are fields of which an API server refuses some changes.
var mayBeImmutable = map[string]string{
	"Pod":                   "spec",
	"PersistentVolumeClaim": "spec.resources",
}

// refusedChange returns a field of a built-in resource whose change an API server refuses, or "".
// surely is false where it depends on the values, or on a default, whether a server refuses the change.
func refusedChange(kind object.Kind, old, now object.Fields) (field string, surely bool) {
	fields := strings.Fields(immutableFields[kind.Name])
	if old.Bool("immutable") && (kind == api.ConfigMap || kind == api.Secret) {
		fields = append(fields, "data", "binaryData", "stringData", "immutable")
	}
	certain := len(fields)
	for i, name := range append(fields, strings.Fields(mayBeImmutable[kind.Name])...) {
		path := strings.Split(name, ".")
		before, after := old.Get(path...), now.Get(path...)
		if object.Equivalent(before, after) {
			continue
		}
		// A block can differ by nothing but a default that is spelt out.
		isBlock := name == "spec.template" || name == "spec.volumeClaimTemplates"
		if i < certain && before != nil && after != nil && !isBlock && marker.Find([]any{before, after}) == "" {
			return name, true
		}
		field = name
	}
	return cmp.Or(field, invalidUpdate(kind, old, now)), false
}

// invalidUpdate returns a field that may change, but not in this way, or "". Force deletes on any update that is invalid.
func invalidUpdate(kind object.Kind, old, now object.Fields) (field string) {
	switch kind.Name {
	case "Deployment", "StatefulSet", "DaemonSet", "ReplicaSet":
		// The server has filled in rollingUpdate, which an apply does not take away.
		for _, strategy := range []string{"strategy", "updateStrategy"} {
			rolls := func(content object.Fields) bool {
				return cmp.Or(content.String("spec", strategy, "type"), "RollingUpdate") == "RollingUpdate"
			}
			if rolls(old) && !rolls(now) && kind.Name != "DaemonSet" {
				return "spec." + strategy
			}
		}
		if selectsOwnPods(old) && !selectsOwnPods(now) {
			return "spec.template.metadata.labels"
		}
	case api.CRD.Name:
		for _, version := range old.Maps("spec", "versions") {
			isSame := func(other object.Fields) bool { return other.String("name") == version.String("name") }
			if !slices.ContainsFunc(now.Maps("spec", "versions"), isSame) { // it may once have been the stored one
				return "spec.versions"
			}
		}
	}
	return ""
}

func selectsOwnPods(workload object.Fields) bool {
	labels := workload.Map("spec", "template", "metadata", "labels")
	for key, value := range workload.Map("spec", "selector", "matchLabels") {
		if !reflect.DeepEqual(labels[key], value) {
			return false
		}
	}
	return true
}

// edit takes a plain resource whose content changes. Where a server refuses that, force deletes it, and otherwise the profile fails.
func (d *difference) edit(old, now *inventory.Holding) {
	resource, delta := now.Resource, d.of(now.Owner)
	forced := isForced(now.Unit, resource)
	field, surely := "", false
	if render.IsBuiltin(resource.Kind) {
		field, surely = refusedChange(resource.Kind, old.Resource.Content, resource.Content)
	} else if forced && d.mayRefuse(old.Resource, resource) {
		d.cannotSee(now.Owner, old.Unit, now.Unit, &world.Gap{Reason: world.UnknownImmutability, Subject: resource.Shown().String()})
	}
	if forced && field != "" {
		delta.touch(RecreateResource, old, now)
		delta.note(Detail{Reason: Forced, After: now.Unit, Resources: []object.Ref{resource.Shown()}})
		return
	}
	delta.touch(UpdateResource, old, now)
	if surely {
		found := finding.DeployFails.New("%s: %s of %s is immutable, so the API server refuses the change",
			now.Unit.Name, field, resource.Shown())
		d.findings = append(d.findings, found.At(d.later.Deployments[now.Owner].Object, now.Unit.Field).
			Hinting("Keep the field as it is, give the resource another name, or set force to have it deleted and made again."))
	}
}

func isForced(unit *render.Unit, resource *render.Resource) bool {
	return unit.Force || resource.Content.Get("metadata", "annotations", "projectsveltos.io/forceRecreate") != nil
}

// mayRefuse reports whether a custom resource's change may meet a rule of its CRD that compares with the old value.
func (d *difference) mayRefuse(old, now *render.Resource) bool {
	if reflect.DeepEqual(old.Content.With(nil, "metadata"), now.Content.With(nil, "metadata")) {
		return false
	}
	crd := d.definitionOf(now.Kind)
	comparesWithOld := false
	object.EachString(map[string]any(crd), "", func(key, text string) {
		comparesWithOld = comparesWithOld || key == "rule" && strings.Contains(text, "oldSelf")
	})
	return crd == nil || comparesWithOld
}

// definitionOf returns a kind's CRD from what the cluster's profiles deploy, or from the input. It is nil if there is none.
func (s *step) definitionOf(kind object.Kind) object.Fields {
	defines := func(content object.Fields) bool {
		defined, _ := render.Defines(content)
		return defined == kind
	}
	for _, each := range s.pairs {
		t := s.contents(each)
		for _, content := range []*render.Content{t.after, t.before} {
			if resource := findResource(content, func(r *render.Resource) bool { return defines(r.Content) }); resource != nil {
				return resource.Content
			}
		}
	}
	crds := s.After.World.Files.OfKind(api.CRD)
	if at := slices.IndexFunc(crds, func(crd *object.Object) bool { return defines(crd.Content) }); at >= 0 {
		return crds[at].Content
	}
	return nil
}

func findResource(content *render.Content, wanted func(*render.Resource) bool) *render.Resource {
	for i := 0; content != nil && i < len(content.Units); i++ {
		resources := content.Units[i].Output().Resources
		if at := slices.IndexFunc(resources, wanted); at >= 0 {
			return resources[at]
		}
	}
	return nil
}

// scopeOf returns the scope of two resources' kind, from wherever that can be told.
func (s *step) scopeOf(old, now *render.Resource) render.Scope {
	for _, scope := range []render.Scope{old.Scope, now.Scope} {
		if scope != render.UnknownScope {
			return scope
		}
	}
	if scope := inventory.RecordedScope(s.configuration(), old.Kind); scope != render.UnknownScope {
		return scope
	}
	_, scope := render.Defines(s.definitionOf(old.Kind))
	return scope
}
