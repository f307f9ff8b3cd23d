package content

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

const (
	templateAnnotation = "projectsveltos.io/template"
	// eventAnnotation marks a template that an EventTrigger fills in.
	eventAnnotation   = "projectsveltos.io/instantiate"
	luaAnnotation     = "projectsveltos.io/lua"
	profileSecretType = "addons.projectsveltos.io/cluster-profile"
)

// body is a referenced object or path, read once however many profiles and clusters use it.
type body struct {
	digest string
	// reads are the cluster's fields that its templates read.
	reads [][]string
	// readsInputs is set if they, or its script, may read templateResourceRefs.
	readsInputs bool
	// ignores covers the files that keep others out of a source.
	ignores   string
	resources func() ([]Resource, error)
}

// scan notes what the templates in texts read.
func (b *body) scan(texts []string) {
	text := strings.Join(texts, "\n")
	b.reads, b.readsInputs = clusterReads(text), slices.ContainsFunc(action.FindAllString(text, -1), inputUse.MatchString)
}

type bodyKey struct {
	object.Ref
	path string
}

func (r *Resolver) bodyOf(o *object.Object) *body {
	return r.bodies.Get(bodyKey{Ref: o.Ref}, func() *body {
		if o.Kind != api.ConfigMap && o.Kind != api.Secret {
			return &body{digest: object.Essence([]any{o.Content["spec"], o.Content["data"], o.Content["status"], o.Content.Get("metadata", "labels")})}
		}
		_, templated := o.Annotation(templateAnnotation)
		if _, forEvents := o.Annotation(eventAnnotation); forEvents {
			templated = true
		}
		_, scripted := o.Annotation(luaAnnotation)
		data := o.Data()
		texts := make([]string, 0, len(data))
		for _, key := range slices.Sorted(maps.Keys(data)) {
			texts = append(texts, data[key])
		}
		b := &body{digest: object.Digest(data, o.Content["binaryData"], o.Content["type"], templated, scripted)}
		switch {
		case o.Sealed() != "":
			b.resources = unreadable(errors.New(o.Sealed()))
		case o.IsSecret() && o.Content.String("type") != profileSecretType && o.Content.String("type") != "Opaque":
			b.resources = unreadable(errors.New("Sveltos deploys only Secrets of the type " + profileSecretType)) //nolint:staticcheck // a name
		case scripted && !templated:
			b.resources, b.readsInputs = unreadable(errLua), strings.Contains(strings.ToLower(strings.Join(texts, "")), "resource")
			if strings.Contains(strings.Join(texts, ""), "labels") || strings.Contains(strings.Join(texts, ""), "getLabel") {
				b.reads = [][]string{{"metadata", "labels"}}
			}
		default:
			b.resources = sync.OnceValues(func() ([]Resource, error) { return resourcesIn(texts, templated) })
		}
		if templated {
			b.scan(texts)
		}
		return b
	})
}

// readSource fills in an item that deploys a path of a Flux source. source is nil if its object is not in the input.
func (r *resolution) readSource(item *Item, source *object.Object, ref object.Ref, folder string, isKustomization bool, components []string) {
	key := bodyKey{ref, folder + object.Digest(isKustomization, components)}
	b := r.bodies.Get(key, func() *body {
		var payload Payload
		if r.Payloads != nil {
			payload = r.Payloads.Read(ref, folder, components)
		}
		templated := false
		if source != nil {
			_, templated = source.Annotation(templateAnnotation)
		}
		b := &body{digest: object.Digest(payload.Digest, templated, components), ignores: payload.Ignores}
		if payload.Files == nil {
			b.resources = unreadable(errors.New("its files are not compared without --source " + ref.String() + "=DIR"))
			return b
		}
		read := payload.Files
		if isKustomization {
			read = payload.Build
		}
		if templated || isKustomization {
			texts, _ := payload.Files()
			b.scan(texts)
		}
		b.resources = sync.OnceValues(func() ([]Resource, error) {
			texts, err := read()
			if err != nil {
				return nil, err
			}
			return resourcesIn(texts, templated || isKustomization)
		})
		return b
	})
	r.deploys(item, b)
	if item.Revision = b.ignores; source != nil {
		spec := source.Content.Map("spec")
		item.Revision += object.Essence([]any{spec["url"], spec["ref"], spec["bucketName"], spec["prefix"], spec["ignore"], spec["include"], spec["sparseCheckout"]})
	}
}
