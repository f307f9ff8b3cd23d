package content

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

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

func (r Resource) title() string {
	return cmp.Or(strings.Trim(r.String(), "/"), "what a template writes")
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
			resource := Resource{Ref: o.Ref, Digest: object.Digest(o.Content)}
			if api.HasTemplate(o.Path()) {
				resource.Guard = "not expanded"
			}
			resources = append(resources, resource)
		}
	}
	return resources, nil
}

var errLua = errors.New("its resources are made by a Lua script")

var (
	// inputUse finds the template functions and the field that lead to templateResourceRefs.
	inputUse = regexp.MustCompile(`Resource|Field\b|\bcopy\b`)
	// wholeCopy writes an input out under its own name, whatever it holds.
	wholeCopy = regexp.MustCompile(`\b(copy|setField|removeField) "[^"]*"`)
	indirect  = regexp.MustCompile(`\b(include|template|tpl|define|block)\b[^:]`)
)

// mayFollow reports whether what differs between two items' surroundings could take the resource away.
func (r Resource) mayFollow(item, later *Item) bool {
	deciding := r.Guard + " " + r.String()
	hidden := indirect.MatchString(r.Guard)
	// A cluster's name and namespace cannot change.
	readsCluster := slices.ContainsFunc(clusterReads(deciding), func(path []string) bool {
		return !slices.Equal(path, []string{"metadata", "name"}) && !slices.Equal(path, []string{"metadata", "namespace"})
	})
	if item.inputNames == later.inputNames {
		deciding = wholeCopy.ReplaceAllString(deciding, "")
	}
	return item.Reads != later.Reads && (hidden || readsCluster) ||
		item.inputs+item.inputNames != later.inputs+later.inputNames && !r.Certain() && (hidden || inputUse.MatchString(deciding))
}

// identity is the same for all ways to write one resource. Sveltos puts one with no namespace in default.
func (r Resource) identity() object.Ref {
	ref := r.Ref
	if ref.Namespace == "default" || slices.Contains(clusterScoped, ref.Kind.Name) && (ref.Kind.Group == "" || strings.HasSuffix(ref.Kind.Group, ".k8s.io")) {
		ref.Namespace = ""
	}
	return ref
}

var clusterScoped = strings.Fields("APIService CSIDriver ClusterRole ClusterRoleBinding CustomResourceDefinition GatewayClass IngressClass " +
	"MutatingWebhookConfiguration Namespace PersistentVolume PriorityClass RuntimeClass StorageClass " +
	"ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding ValidatingWebhookConfiguration")
