package render

import (
	"encoding/base64"
	"encoding/json"
	"maps"
	"path"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/template"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/world"
)

// archiveKey is the entry of a ConfigMap or Secret that holds a kustomization's files.
const archiveKey = "kustomize.tar.gz"

// kustomization is the first stage of a kustomizationRef. A profile's patches do not reach it.
func (a *attempt) kustomization(reference api.Reference) {
	folder, resolved := a.reference(api.Kustomize, reference)
	var components []string
	for _, written := range reference.Components {
		component, ok := a.run(written, template.Content, Place{Field: ".components"})
		resolved = resolved && ok && a.known(component, Place{Field: ".components"})
		components = append(components, component)
	}
	values := a.kustomizeValues(reference)
	a.dependsOn(object.Digest(reference.Components, reference.Values))
	a.uses(folder, object.Digest(components, values), reference.TargetNamespace)
	if !resolved {
		return
	}
	if a.Kustomize == nil {
		a.cannotSee(world.Gap{Reason: world.NoRenderer})
		return
	}
	tree, files := a.kustomizeFiles(folder, components)
	if tree == nil || a.gap != nil {
		return
	}
	a.finish = func(output *Output) {
		place := Place{Object: a.Holder, File: path.Join(folder, "kustomization.yaml")}
		built, err := a.builds.Try(digest(append([]string{files, folder}, components...)...), func() ([]string, error) {
			unpacked, err := tree()
			if err != nil {
				return nil, err
			}
			return a.Kustomize.Build(a.ctx, unpacked, folder, components)
		})
		if err != nil {
			output.failOn(err, BadBuild, place)
			return
		}
		a.ownText = built
		resources := a.manifestsIn(a.substitute(built, values, place, output), output)
		for i := 0; i < len(resources) && reference.TargetNamespace != ""; i++ {
			resources[i].Content = resources[i].Content.With(reference.TargetNamespace, "metadata", "namespace")
		}
		a.place(resources, "default", output)
	}
}

// kustomizeFiles returns the files to build and their digest, or nil if there are none.
func (a *attempt) kustomizeFiles(folder string, components []string) (tree func() (world.Tree, error), files string) {
	if a.Holder.Kind.Group != api.FluxSourceGroup {
		return a.archive()
	}
	_, packed := a.source(a.Holder, folder)
	if packed == nil && a.gap == nil {
		a.failReadable(MissingObject, Place{}, "%s does not exist", a.Holder)
		return nil, ""
	}
	if packed == nil { // the files that may be the source's count with all that they name
		if packed, _ = a.view.Tree(a.ctx, a.Holder); packed == nil {
			return nil, ""
		}
	} else if packed.Digest(folder) == "" {
		a.failReadable(MissingPath, Place{Field: ".path"}, "%s has no folder %s", a.Holder, folder)
		return nil, ""
	}
	key := treePath{tree: packed, path: folder + "\n" + strings.Join(components, "\n")}
	var digests []string
	for _, input := range a.Renderer.inputs.Get(key, func() []string { return a.Kustomize.Inputs(packed, folder, components) }) {
		digests = append(digests, input, a.note(world.Key{Part: world.Files, Object: a.Holder, Path: input}))
	}
	files = digest(digests...)
	a.uses(files)
	return func() (world.Tree, error) { return packed, nil }, files
}

func (a *attempt) archive() (tree func() (world.Tree, error), files string) {
	holder := a.holder(a.Holder, false, Place{}) // Sveltos does not look at optional here
	if holder == nil {
		return nil, ""
	}
	if holder.Sealed() != "" || !a.trusted(holder) {
		a.cannotSee(unreadable(holder))
		return nil, ""
	}
	section := "binaryData"
	if holder.IsSecret() {
		section = "data"
	}
	a.fromSecret = !a.shows(holder)
	encoded := holder.Content.String(section, archiveKey)
	if encoded == "" {
		a.fail(BadBuild, Place{Object: holder.Ref, Field: section}, "%s has no key %s in its %s", holder.Ref, archiveKey, section)
		return nil, ""
	}
	files = a.note(world.Key{Part: world.Entries, Object: holder.Ref})
	return func() (world.Tree, error) {
		return a.archives.Try(files, func() (world.Tree, error) {
			archive, err := base64.StdEncoding.DecodeString(encoded)
			if err != nil {
				return nil, err
			}
			return a.Kustomize.Unpack(archive)
		})
	}, files
}

// kustomizeValues merges a kustomizationRef's values. Those that are templates are run as one text.
func (a *attempt) kustomizeValues(reference api.Reference) map[string]any {
	templated, plain := a.entriesFrom(reference.ValuesFrom, a.profile.Namespace, ".valuesFrom")
	written := map[string]string{}
	maps.Copy(written, reference.Values)
	for _, p := range templated {
		written[p.Entry()] = p.text
	}
	values := map[string]any{}
	for key, value := range written {
		values[key] = value
	}
	if text, _ := json.Marshal(written); api.HasTemplate(string(text)) {
		rendered, _ := a.throughYAML(values, Place{Field: ".values"})
		values, _ = rendered.(map[string]any)
	}
	merged := map[string]any{}
	maps.Copy(merged, values)
	for _, p := range plain {
		merged[p.Entry()] = p.text
	}
	return merged
}

// substitute runs each built object as a template over the values, if there are any.
func (a *attempt) substitute(built []string, values map[string]any, place Place, output *Output) (pieces []piece) {
	for _, text := range built {
		if len(values) > 0 && api.HasTemplate(text) {
			parsed, err := a.templates.Parse(text, template.Plain)
			if err == nil {
				text, err = parsed.Run(a.ctx, template.Data{Root: maps.Clone(values)})
			}
			if err != nil {
				output.failOn(builtTemplateFault(err, place), BadTemplate, place)
				continue
			}
		}
		pieces = append(pieces, piece{Place: place, text: text, rendered: true})
	}
	return pieces
}

// builtTemplateFault has no line, since the template is kustomize's output.
func builtTemplateFault(err error, place Place) error {
	gap, failure := templateFault(err, place)
	if gap != nil {
		gap.Line = 0
		return gapError{*gap}
	}
	failure.Place.Line, failure.Text = 0, "with the reference's values, "+failure.Text
	return failureError{*failure}
}
