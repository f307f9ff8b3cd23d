package input

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/parallel"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/render"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/kustomize"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/repo"
)

var (
	fluxKustomization = object.Kind{Group: "kustomize.toolkit.fluxcd.io", Name: "Kustomization"}
	helmRelease       = object.Kind{Group: "helm.toolkit.fluxcd.io", Name: "HelmRelease"}
	fluxInstance      = object.Kind{Group: "fluxcd.controlplane.io", Name: "FluxInstance"}
)

// isMarked reports whether an object has a label or an annotation with a value.
func isMarked(o *object.Object, key, value string) bool {
	label, _ := o.Label(key)
	annotation, _ := o.Annotation(key)
	return strings.EqualFold(label, value) || strings.EqualFold(annotation, value)
}

// fluxSource returns the source that a reference names, whose object may be nil.
func (f follower) fluxSource(reference object.Fields, namespace string) (object.Ref, *object.Object) {
	ref := object.Ref{
		Kind:      object.Kind{Group: api.FluxSourceGroup, Name: reference.String("kind")},
		Namespace: cmp.Or(reference.String("namespace"), namespace), Name: reference.String("name"),
	}
	return ref, f.find(ref.Kind, ref.Namespace, ref.Name)
}

func (f follower) fluxKustomization(it item) *applier {
	spec := it.Content.Map("spec")
	ref, source := f.fluxSource(spec.Map("sourceRef"), it.Namespace)
	return f.fluxApplier(it, spec, ref, source)
}

// fluxApplier follows a Kustomization's spec. source may be nil.
func (f follower) fluxApplier(it item, spec object.Fields, ref object.Ref, source *object.Object) *applier {
	policy := cmp.Or(spec.String("deletionPolicy"), "MirrorPrune")
	a := &applier{
		prunes:    spec.Bool("prune"),
		cascades:  !spec.Bool("suspend") && policy != "Orphan" && (policy != "MirrorPrune" || spec.Bool("prune")),
		elsewhere: spec["kubeConfig"] != nil,
		spares: func(o *object.Object, _ bool) bool {
			return isMarked(o, fluxKustomization.Group+"/prune", "disabled") ||
				isMarked(o, fluxKustomization.Group+"/reconcile", "disabled")
		},
	}
	address := f.addressOf(ref, source, spec.String("path"))
	// The source that Flux is installed with is seldom in Git. One that moves a whole repository into a namespace is an application's.
	address.mayBeRoot = repo.Under(".", spec.String("path")) == "." && spec["targetNamespace"] == nil &&
		(source == nil || ref.Path() == "flux-system/flux-system")
	found, out := f.reach(it, address)
	if a.output = out; found.tree == nil || open.MatchString(spec.String("path")) {
		a.gaps = append(a.gaps, unfollowedVariables(it)...)
		if found.tree != nil {
			a.add(f.notFollowed(it, found.place, address.paths, "it changes, and its path has a ${…} that is not known"))
		}
		return a
	}
	at := f.pack(found.place, source).under(spec.String("path"))
	if f.excluded(at.at("."), at) {
		return a
	}
	variables, holders := f.variablesOf(it)
	a.reads = holders
	a.add(f.outputs.Get(object.Digest(it.Ref, it.file, spec, fmt.Sprintf("%p", at.tree), variables), func() output {
		return variables.fillIn(it, withCommonMetadata(f.fluxBuild(spec, at), spec.Map("commonMetadata")))
	}))
	return a
}

// fluxBuild builds a folder as kustomize-controller does.
func (s *state) fluxBuild(spec object.Fields, at place) (out output) {
	request := kustomize.Request{Files: at.files, Folder: at.path, AsInput: true, Generate: kustomize.FileIn(at.files, at.path) == ""}
	var listed []string
	if request.Generate {
		listed, out = s.generatedResources(at)
		out.claims = []claim{{key: s.keyOf(at), deep: true}}
	}
	if !at.isFolder() { // Flux fails, and leaves what it had applied; a change that does this means to delete that
		return out
	}
	request.Edit = func(k *kustomize.Spec) {
		k.Resources = append(k.Resources, listed...)
		k.Namespace = cmp.Or(spec.String("targetNamespace"), k.Namespace)
		k.NamePrefix, k.NameSuffix = cmp.Or(spec.String("namePrefix"), k.NamePrefix), cmp.Or(spec.String("nameSuffix"), k.NameSuffix)
		k.Patches = append(k.Patches, patchesIn(spec)...)
		for _, component := range spec.StringList("components") {
			if !spec.Bool("ignoreMissingComponents") || at.join(component).exists() {
				k.Components = append(k.Components, component)
			}
		}
	}
	out.add(s.build(at, request.Survey()))
	return out
}

// generatedResources returns what Flux lists for a folder without a kustomization: each YAML file, and each folder that has one.
// Flux would fail on a file that holds no objects. Here it is left out, and is a gap if it may matter.
func (s *state) generatedResources(at place) (listed []string, unread output) {
	list := func(entry place) { listed = append(listed, "./"+strings.TrimPrefix(entry.path, at.path+"/")) }
	files, unread := s.filesBelow(at, func(folder place) bool {
		if kustomize.FileIn(folder.files, folder.path) != "" {
			list(folder)
			return false
		}
		return true
	})
	files = slices.DeleteFunc(files, func(file place) bool { return path.Ext(file.path) != ".yaml" && path.Ext(file.path) != ".yml" })
	outputs := make([]output, len(files))
	parallel.Each(len(files), func(i int) { outputs[i] = s.readFile(files[i]) })
	for i, read := range outputs {
		if len(read.gaps) > 0 {
			unread.add(read)
		} else if len(read.items) > 0 {
			list(files[i])
		}
	}
	return listed, unread
}

// fluxInstance follows the Kustomization that the Flux Operator makes. Uninstalling Flux deletes nothing that it applied.
func (f follower) fluxInstance(it item) *applier {
	wanted := it.Content.Map("spec", "sync")
	if wanted == nil {
		return nil
	}
	ref, source := f.fluxSource(object.Fields{"kind": wanted["kind"], "name": cmp.Or(wanted.String("name"), it.Namespace)}, it.Namespace)
	if source == nil {
		made := object.Fields{}.With(wanted["url"], "spec", "url").With(wanted["ref"], "spec", "ref", "name")
		source = &object.Object{Ref: ref, Content: made}
	}
	a := f.fluxApplier(it, object.Fields{"path": wanted["path"], "prune": true}, ref, source)
	a.cascades, a.inventory = false, object.Ref{Kind: fluxKustomization, Namespace: it.Namespace, Name: ref.Name}.String()
	return a
}

func withCommonMetadata(out output, common object.Fields) output {
	return out.changed(func(it item) *object.Object {
		o := it.Object
		for _, section := range []string{"labels", "annotations"} {
			for key, value := range common.Map(section).Strings() {
				o = o.With(value, "metadata", section, key)
			}
		}
		return o
	})
}

func (f follower) helmRelease(it item) *applier {
	spec := it.Content.Map("spec")
	chartSpec, namespace := f.chartOf(it)
	a := &applier{prunes: true, cascades: !spec.Bool("suspend"), elsewhere: spec["kubeConfig"] != nil, spares: helmKeeps}
	ref, source := f.fluxSource(chartSpec.Map("sourceRef"), namespace)
	var found located
	if ref.Kind == gitRepository || ref.Kind.Name == "Bucket" {
		found, a.output = f.reach(it, f.addressOf(ref, source, chartSpec.String("chart")))
	}
	if found.tree == nil {
		a.add(f.remoteChart(it, chartSpec.String("chart"), spec["values"], spec["valuesFrom"], spec["postRenderers"]))
		return a
	}
	root := f.pack(found.place, source).place
	given := f.releaseValues(it, chartSpec, root)
	a.reads = given.holders
	if spec["postRenderers"] != nil {
		given.fail(errors.New("its postRenderers are not followed"))
		given.merge(object.Fields{"postRenderers": spec["postRenderers"]}) // so that the gap covers them
	}
	install := render.Install{Namespace: cmp.Or(spec.String("targetNamespace"), it.Namespace), Name: it.Name, Values: given.fields}
	if spec["targetNamespace"] != nil {
		install.Name = install.Namespace + "-" + it.Name
	}
	install.Name = cmp.Or(spec.String("releaseName"), install.Name)
	// Flux uninstalls a release whose name or namespaces change.
	a.inventory = object.Digest(it.Ref, install.Namespace, install.Name, cmp.Or(spec.String("storageNamespace"), it.Namespace))
	if at := root.under(chartSpec.String("chart")); at.exists() {
		a.add(f.renderChart(at, install, given.err))
	}
	return a
}

// chartOf returns what says where a HelmRelease's chart is, and the namespace in which that is written.
func (f follower) chartOf(it item) (spec object.Fields, namespace string) {
	reference := it.Content.Map("spec", "chartRef")
	if reference == nil {
		return it.Content.Map("spec", "chart", "spec"), it.Namespace
	}
	ref, source := f.fluxSource(reference, it.Namespace)
	switch {
	case source == nil:
		return nil, ref.Namespace
	case ref.Kind.Name == "HelmChart":
		return source.Content.Map("spec"), ref.Namespace
	}
	return object.Fields{"chart": source.Content.String("spec", "url")}, ref.Namespace
}

func helmKeeps(o *object.Object, _ bool) bool {
	policy, _ := o.Annotation("helm.sh/resource-policy")
	return policy == "keep"
}

func (f follower) releaseValues(it item, chartSpec object.Fields, root place) *values {
	spec, given := it.Content.Map("spec"), &values{}
	for _, name := range chartSpec.StringList("valuesFiles") {
		given.mergeFile(root.under(name), chartSpec.Bool("ignoreMissingValuesFiles"))
	}
	var targeted []func()
	for _, from := range spec.Maps("valuesFrom") {
		holder := f.find(object.Kind{Name: from.String("kind")}, it.Namespace, from.String("name"))
		if holder == nil || holder.Sealed() != "" || holder.IsSecret() {
			// A Secret's values could end up in a report as names. The digest makes the gap cover them.
			if holder != nil {
				given.merge(object.Fields{holder.String(): object.Digest(holder.Content)})
			}
			if holder != nil || !from.Bool("optional") {
				given.fail(fmt.Errorf("the values in %s/%s are not known", from.String("kind"), from.String("name")))
			}
			continue
		}
		given.holders = append(given.holders, holder.Ref)
		text := holder.Data()[cmp.Or(from.String("valuesKey"), "values.yaml")]
		if target := from.String("targetPath"); target != "" {
			targeted = append(targeted, func() { given.set(target, text, false) })
		} else {
			given.mergeText(holder.String(), []byte(text))
		}
	}
	given.merge(spec.Map("values"))
	for _, set := range targeted { // these win even over inline values
		set()
	}
	return given
}
