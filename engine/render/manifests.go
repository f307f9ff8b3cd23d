package render

import (
	"errors"
	"fmt"
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/marker"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

// documents yields the YAML documents of a text, each with the number of lines before it.
func documents(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		start, before := 0, 0
		for at := 0; ; {
			found := strings.Index(text[at:], "---")
			if found < 0 {
				break
			}
			end := at + found
			rest, _, _ := strings.Cut(text[end+len("---"):], "\n")
			at = min(end+len("---")+len(rest)+1, len(text))
			if end > 0 && text[end-1] != '\n' || !isBlank(rest) {
				continue
			}
			if !yield(before, text[start:end]) {
				return
			}
			start, before = at, before+strings.Count(text[start:end], "\n")+1
		}
		yield(before, text[start:])
	}
}

func isBlank(line string) bool {
	line = strings.TrimSpace(line)
	return line == "" || line[0] == '#'
}

// manifestsIn returns the objects in pieces, and records in output what is wrong with the others.
func (a *attempt) manifestsIn(pieces []piece, output *Output) (resources []*Resource) {
	for _, p := range pieces {
		for before, text := range documents(p.text) {
			found, err := a.manifestsOf(p, before, text, true)
			resources = append(resources, found...)
			slip := p.unrendered(before, text)
			if err == nil && slip != nil {
				output.note(*slip)
			}
			if err == nil {
				continue
			}
			if stray := a.strayFile(p); stray != nil {
				output.failOn(stray, StrayFile, p.Place)
				break
			}
			if _, fails := errors.AsType[failureError](err); fails && slip != nil { // which is why it does not parse
				slip.Slip = false
				err = failureError{*slip}
			}
			output.failOn(err, BadManifest, p.Place)
		}
	}
	return resources
}

// strayFile returns an error if a piece is a file below a policyRef's path whose name says that it is no manifest.
func (a *attempt) strayFile(p piece) error {
	name := strings.ToLower(path.Base(p.File))
	isKustomization := strings.TrimSuffix(name, path.Ext(name)) == "kustomization"
	isManifest := slices.Contains([]string{".yaml", ".yml", ".json", ".tpl", ".tmpl", ".lua"}, path.Ext(name))
	if a.Feature != api.Resources || p.File == "" || isManifest && !isKustomization {
		return nil
	}
	text := "it is not a manifest, and Sveltos reads every file below the path as one"
	if isKustomization {
		text = "it is a kustomization, which only kustomizationRefs build"
	}
	return failureError{Failure{Reason: StrayFile, Place: p.Place, Text: text}}
}

func (a *attempt) manifestsOf(p piece, before int, text string, mayBeList bool) (resources []*Resource, err error) {
	values, err := a.parseManifest(text)
	if err != nil {
		return nil, p.syntaxFault(BadManifest, before, text, err)
	}
	for _, value := range values {
		items, isList := value.([]any)
		if fields, _ := value.(map[string]any); a.Feature == api.Helm && fields["items"] != nil && fields["kind"] != nil {
			items, isList = fields["items"].([]any) // Helm unpacks Lists
		}
		if !isList || !mayBeList {
			items = []any{value}
		}
		for _, item := range items {
			var found []*Resource
			if inner, isText := item.(string); isText && isList && mayBeList { // Sveltos takes a list of strings for manifests
				found, err = a.manifestsOf(p, before, inner, false)
			} else if item != nil {
				found, err = a.resourceOf(&document{piece: p, before: before, text: text}, item)
			}
			if resources = append(resources, found...); err != nil {
				return resources, err
			}
		}
	}
	return resources, nil
}

func (a *attempt) resourceOf(written *document, value any) ([]*Resource, error) {
	p, line := written.piece, written.before+1
	fields, isMap := value.(map[string]any)
	content := object.Fields(fields)
	apiVersion, kind, name := content.String("apiVersion"), content.String("kind"), content.String("metadata", "name")
	whole := apiVersion != "" && kind != "" && name != ""
	if marker.In(apiVersion + kind) {
		return nil, gapError{gapIn(apiVersion+kind, p.Place)}
	}
	if !whole && marker.Find(value) != "" {
		return nil, gapError{gapIn(marker.Find(value), p.Place)}
	}
	switch {
	case a.Feature == api.Resources && kindOf(content).Group == "kustomize.config.k8s.io":
		return nil, p.fault(StrayFile, line, "it is a kustomization, which only kustomizationRefs build")
	case whole:
		if !p.rendered {
			p.Line = line
		}
		if p.rendered && p.lines == nil { // no line of the user's can be found in it
			written = nil
		}
		return []*Resource{{Content: content, Place: p.Place, written: written}}, nil
	case a.Feature == api.Helm && isMap && (len(fields) == 0 || isKept(content)):
		return nil, nil // a hook may have only generateName
	case !isMap:
		return nil, p.fault(BadManifest, line, "it is not a manifest")
	case strings.HasSuffix(kind, "List"):
		return nil, p.fault(BadManifest, line, "it is a %s, which Sveltos does not unpack; write its items as documents", kind)
	case kind == "" || apiVersion == "":
		return nil, p.fault(BadManifest, line, "a document has no apiVersion or no kind")
	}
	return nil, p.fault(BadManifest, line, "a %s has no metadata.name that is a string", kind)
}

// place gives resources their identity, and puts them in the output. Those that need a namespace and have none get the default.
func (a *attempt) place(resources []*Resource, defaultNamespace string, output *Output) {
	defined := DefinedScopes(resources)
	for _, r := range resources {
		r.Kind, r.APIVersion = kindOf(r.Content), r.Content.String("apiVersion")
		r.Name, r.Namespace = r.Content.String("metadata", "name"), r.Content.String("metadata", "namespace")
		if r.Scope = BuiltinScope(r.Kind); r.Scope == UnknownScope {
			r.Scope = defined[r.Kind]
		}
		r.ID = r.Ref
		if r.ID.Namespace == "" {
			r.ID.Namespace = defaultNamespace
		}
		a.putInScope(r)
		outside := a.profile.Kind == api.Profile && r.ID.Namespace != a.profile.Namespace && !isOpen(r.Namespace)
		if a.Local && outside && output.Failure == nil {
			output.Failure = &Failure{Reason: OtherNamespace, Place: r.PlaceOf("metadata.namespace"), Text: fmt.Sprintf(
				"%s is Local, and a Profile may deploy to the management cluster only in its own namespace, %s",
				r.Ref, a.profile.Namespace)}
		}
	}
	output.Resources = resources
}

func kindOf(content object.Fields) object.Kind {
	return object.KindOf(content.String("apiVersion"), content.String("kind"))
}
