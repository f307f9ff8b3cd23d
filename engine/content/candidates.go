package content

import (
	"errors"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

// candidates is all that a reference could deploy whose name cannot be expanded.
type candidates struct {
	digest string
	// resources have the object that holds them in their Guard.
	resources []Resource
}

// candidatesOf reads the ConfigMaps or Secrets whose namespace and name fit what is written. Only
// those in files can differ between two states.
func (r *Resolver) candidatesOf(written object.Ref) candidates {
	return r.candidates.Get(written, func() (found candidates) {
		for _, o := range r.Files.OfKind(written.Kind) {
			if !fits(written.Namespace, o.Namespace) || !fits(written.Name, o.Name) {
				continue
			}
			b := r.bodyOf(o)
			resources, err := b.resources()
			if o.Sealed() != "" || errors.Is(err, errLua) {
				resources = []Resource{{Guard: b.digest}}
			}
			for _, resource := range resources {
				resource.Guard += " in " + o.String()
				found.resources = append(found.resources, resource)
			}
		}
		for _, resource := range found.resources {
			found.digest = object.Digest(found.digest, resource.Guard, resource.Digest)
		}
		return found
	})
}

// fits reports whether a name could be what a template or a variable comes to.
func fits(written, name string) bool {
	start, end := strings.IndexAny(written, "{$"), strings.LastIndex(written, "}")
	if start < 0 || end < start {
		return written == "" || written == name
	}
	return strings.HasPrefix(name, strings.TrimSpace(written[:start])) && strings.HasSuffix(name, strings.TrimSpace(written[end+1:]))
}
