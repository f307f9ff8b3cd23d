package content

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

// resolution is the work on one subject and one cluster.
type resolution struct {
	*Resolver
	Subject
	cluster *object.Object
	content Content
	// inputNames tells which objects templateResourceRefs name, and which of those exist.
	inputNames string
}

// notContent are the fields that say where and when a profile goes, or that have items of their own.
var notContent = []string{
	"clusterSelector", "clusterRefs", "setRefs", "dependsOn", "syncMode", "stopMatchingBehavior", "tier", "maxUpdate",
	"continueOnConflict", "continueOnError", "maxConsecutiveFailures",
	"validateHealths", "preDeployChecks", "preDeleteChecks", "postDeleteChecks",
	"helmCharts", "policyRefs", "kustomizationRefs",
}

func (r *resolution) resolve(ctx context.Context) *Content {
	r.content.Settings = map[string]string{}
	for field, value := range r.Stored {
		if slices.Contains(notContent, field) {
			continue
		}
		if essence := object.Essence(value); essence != object.Essence(nil) {
			r.content.Settings[field] = essence + r.reads(clusterReads(fmt.Sprint(value)))
		}
	}
	for _, patch := range r.Stored.Maps("patches") {
		r.noteDeletion(patch.String("patch"), patch["target"])
	}
	for i, reference := range r.Spec.PatchesFrom {
		digest, _, holder := r.values(ctx, fmt.Sprintf("spec.patchesFrom[%d]", i), reference)
		r.content.Settings["patchesFrom"] += digest
		if holder != nil {
			for _, patch := range holder.Data() {
				r.noteDeletion(patch, nil)
			}
		}
	}
	for i, entry := range r.Spec.TemplateResourceRefs {
		entry.Resource.Optional = entry.Optional
		digest, ref, _ := r.values(ctx, fmt.Sprintf("spec.templateResourceRefs[%d]", i), entry.Resource)
		r.content.Settings["templateResourceRefs"] += digest
		r.inputNames += fmt.Sprint(ref, digest == absent)
	}
	for i, entry := range r.Stored.Maps("helmCharts")[:len(r.Spec.HelmCharts)] {
		r.addChart(ctx, fmt.Sprintf("spec.helmCharts[%d]", i), &r.Spec.HelmCharts[i], entry)
	}
	for _, list := range []struct {
		field      string
		references []api.Reference
	}{{"policyRef", r.Spec.PolicyRefs}, {"kustomizationRef", r.Spec.KustomizationRefs}} {
		for i, entry := range r.Stored.Maps(list.field + "s")[:len(list.references)] {
			r.addReference(ctx, list.field, fmt.Sprintf("spec.%ss[%d]", list.field, i), list.references[i], entry)
		}
	}
	return &r.content
}

var deletingPatch = regexp.MustCompile(`\$patch\W+delete`)

func (r *resolution) noteDeletion(patch string, target any) {
	if deletingPatch.MatchString(patch) {
		r.content.deletions = append(r.content.deletions, object.Digest(patch, target))
	}
}

// reads returns a digest of the cluster's fields at paths.
func (r *resolution) reads(paths [][]string) string {
	if r.content.PerCluster = r.content.PerCluster || len(paths) > 0; len(paths) == 0 || r.cluster == nil {
		return ""
	}
	values := make([]any, len(paths))
	for i, path := range paths {
		values[i] = r.cluster.Content.Get(path...)
	}
	return object.Digest(values...)
}

// deploys makes an item deploy a body.
func (r *resolution) deploys(item *Item, b *body) {
	item.Source, item.Reads, item.Resources = b.digest, r.reads(b.reads), b.resources
	if b.readsInputs {
		item.inputs, item.inputNames = r.content.Settings["templateResourceRefs"], r.inputNames
	}
}

func (r *resolution) expand(text string) (string, error) {
	r.content.PerCluster = r.content.PerCluster || api.HasTemplate(text)
	return r.names.Expand(text, r.cluster)
}

func (r *resolution) ref(reference api.Reference) (object.Ref, error) {
	r.content.PerCluster = r.content.PerCluster || api.HasTemplate(reference.Name) ||
		r.Owner.Namespace == "" && (reference.Namespace == "" || api.HasTemplate(reference.Namespace))
	return r.names.Ref(reference, r.Owner, r.cluster)
}

// get returns a referenced object, and notes a required one that is not there.
func (r *resolution) get(ctx context.Context, field string, ref object.Ref, optional bool) (*object.Object, error) {
	o, err := r.objects.Try(ref, func() (*object.Object, error) { return object.Get(ctx, r.From, ref) })
	if o == nil && err == nil && !optional {
		r.content.Missing = append(r.content.Missing, Missing{field, ref})
	}
	return o, err
}

const absent = "none"

// values returns a digest of an object that only shapes what is deployed, and the object if it was found.
func (r *resolution) values(ctx context.Context, field string, reference api.Reference) (string, object.Ref, *object.Object) {
	ref, err := r.ref(reference)
	if err != nil {
		return r.reads(clusterReads(reference.Namespace + reference.Name)), ref, nil
	}
	o, _ := r.get(ctx, field, ref, reference.Optional)
	if o == nil {
		return absent, ref, nil
	}
	b := r.bodyOf(o)
	return b.digest + r.reads(b.reads), ref, o
}

func (r *resolution) valuesFrom(ctx context.Context, field string, references []api.Reference) (digest string) {
	for i, reference := range references {
		each, _, _ := r.values(ctx, fmt.Sprintf("%s.valuesFrom[%d]", field, i), reference)
		digest += each
	}
	return digest
}
