package render

import (
	"hash/maphash"
	"reflect"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/manifest"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

// parse returns the values of some YAML. Equal texts share them, so they must not be changed.
func (r *Renderer) parse(text string) ([]any, error) {
	return r.documents.Try(text, func() ([]any, error) { return manifest.Payload(text) })
}

// textHash stands for a text. Its seeds are random, so no input can aim at a collision.
type textHash [2]uint64

// placing is parsed content, by its address, in a namespace.
type placing struct {
	content   uintptr
	namespace string
}

// putInScope gives a resource its namespace. Resources that shared their content still do.
func (r *Renderer) putInScope(resource *Resource) {
	parsed := resource.Content
	*resource = resource.InScope(resource.Scope)
	if address := parsed.Address(); address != resource.Content.Address() {
		both := [2]object.Fields{parsed, resource.Content} // holding on to the first keeps its address its own
		resource.Content = r.placed.Get(placing{address, resource.Namespace}, func() [2]object.Fields { return both })[1]
	}
}

// chartResource names one resource of one version of a chart.
type chartResource struct{ chart, version, kind, name string }

// parseManifest is parse for a unit's output. A chart may give each of many clusters its own large
// resources, which differ in one label. They share their equal parts, and their text is not kept.
func (a *attempt) parseManifest(text string) ([]any, error) {
	const small = 1 << 10
	if a.Release == nil || len(text) < small {
		return a.parse(text)
	}
	return a.manifests.Try(textHash{maphash.String(a.seeds[0], text), maphash.String(a.seeds[1], text)}, func() ([]any, error) {
		values, err := manifest.Payload(text)
		for i, value := range values {
			fields, _ := value.(map[string]any)
			content := object.Fields(fields)
			name := chartResource{a.Release.Chart, a.Release.Version, content.String("kind"), content.String("metadata", "name")}
			values[i] = sharing(value, a.firsts.Get(name, func() any { return value }))
		}
		return values, err
	})
}

// sharing returns value with each part that other has too replaced by other's. It changes value in place.
func sharing(value, other any) any {
	if reflect.DeepEqual(value, other) {
		return other
	}
	fields, _ := value.(map[string]any)
	otherFields, _ := other.(map[string]any)
	for key, child := range fields {
		fields[key] = sharing(child, otherFields[key])
	}
	return value
}
