package content

import (
	"errors"
	"fmt"
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/manifest"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

// Resource is one object that a reference deploys.
type Resource struct {
	object.Ref
	// Digest is of its content, so that comments and layout do not count.
	Digest string
	// Guard holds the template conditions and loops around it.
	Guard string
}

// Literal reports whether the resource's kind and name are written out.
func (r Resource) Literal() bool {
	return r.Name != "" && !api.HasTemplate(r.Kind.Name+r.Name) && !api.HasVariable(r.Kind.Name+r.Name)
}

// Certain reports whether the resource is deployed under this identity, whatever the cluster.
func (r Resource) Certain() bool {
	return r.Literal() && r.Guard == "" && !api.HasTemplate(r.Namespace) && !api.HasVariable(r.Namespace)
}

// resourcesIn returns the resources in manifests. Its errors quote nothing, since they may be a Secret's.
func resourcesIn(texts []string, templated bool) ([]Resource, error) {
	var resources []Resource
	for _, text := range texts {
		if templated && api.HasTemplate(text) {
			resources = append(resources, scanTemplate(text)...)
			continue
		}
		file := &manifest.File{Data: []byte(text)}
		manifest.Parse(file)
		if faults := file.Errors(); len(faults) > 0 && api.HasVariable(text) {
			resources = append(resources, scanTemplate(text)...)
		} else if len(faults) > 0 {
			return nil, fmt.Errorf("it holds something that is not a manifest, at line %d of that entry", faults[0].Line)
		}
		for _, o := range file.Objects() {
			resources = append(resources, Resource{Ref: o.Ref, Digest: object.Digest(o.Content)})
		}
	}
	return resources, nil
}

var errLua = errors.New("its resources are made by a Lua script")

// dependsOnCluster reports whether a change to the cluster could take the resource away. Its
// name and namespace cannot change.
func (r Resource) dependsOnCluster() bool {
	return r.Guard != "" || slices.ContainsFunc(clusterReads(r.String()), func(path []string) bool {
		return !slices.Equal(path, []string{"metadata", "name"}) && !slices.Equal(path, []string{"metadata", "namespace"})
	})
}
