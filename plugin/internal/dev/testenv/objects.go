package testenv

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/manifest"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/parallel"
)

func request(ctx context.Context, config *rest.Config, path string) ([]byte, error) {
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	get, err := http.NewRequestWithContext(ctx, http.MethodGet, config.Host+path, http.NoBody)
	if err != nil {
		return nil, err
	}
	response, err := client.Do(get)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("GET %s: %s", path, response.Status)
	}
	return io.ReadAll(response.Body)
}

// Parse returns the objects in manifests.
func Parse(manifests ...string) ([]*object.Object, error) {
	file := &manifest.File{Name: "manifests", Data: []byte(strings.Join(manifests, "\n---\n"))}
	manifest.Parse(file)
	objects, faults := manifest.Collect([]*manifest.File{file})
	return objects, manifest.Join(faults)
}

// Resource returns a client for the objects of one type in a namespace, or in all for "".
func (s *Server) Resource(apiVersion, kind, namespace string) dynamic.ResourceInterface {
	resource, _ := meta.UnsafeGuessKindToResource(schema.FromAPIVersionAndKind(apiVersion, kind))
	return s.Client.Resource(resource).Namespace(namespace)
}

// Put creates or replaces objects, with their status and their namespaces.
func (s *Server) Put(ctx context.Context, objects ...*object.Object) error {
	var namespaces []string
	for _, o := range objects {
		if o.Namespace != "" && !slices.Contains(namespaces, o.Namespace) {
			namespaces = append(namespaces, o.Namespace)
			namespace := object.Fields{"apiVersion": "v1", "kind": "Namespace", "metadata": map[string]any{"name": o.Namespace}}
			_, err := s.Resource("v1", "Namespace", "").Create(ctx, &unstructured.Unstructured{Object: namespace}, metav1.CreateOptions{})
			if err != nil && !apierrors.IsAlreadyExists(err) {
				return err
			}
		}
	}
	failures := make([]error, len(objects))
	parallel.Limited(16, len(objects), func(i int) {
		if err := s.put(ctx, objects[i]); err != nil {
			failures[i] = fmt.Errorf("%s: %w", objects[i].Ref, err)
		}
	})
	return cmp.Or(failures...)
}

func (s *Server) put(ctx context.Context, o *object.Object) error {
	client := s.Resource(o.APIVersion(), o.Kind.Name, o.Namespace)
	_, err := client.Create(ctx, &unstructured.Unstructured{Object: o.Content}, metav1.CreateOptions{FieldValidation: "Strict"})
	for apierrors.IsAlreadyExists(err) || apierrors.IsConflict(err) {
		var old *unstructured.Unstructured
		if old, err = client.Get(ctx, o.Name, metav1.GetOptions{}); err == nil {
			replacement := o.Content.With(old.GetResourceVersion(), "metadata", "resourceVersion")
			_, err = client.Update(ctx, &unstructured.Unstructured{Object: replacement}, metav1.UpdateOptions{FieldValidation: "Strict"})
		}
	}
	if status := o.Content["status"]; err == nil && status != nil && o.Kind.Name != "CustomResourceDefinition" {
		patch, _ := json.Marshal(map[string]any{"status": status})
		_, err = client.Patch(ctx, o.Name, types.MergePatchType, patch, metav1.PatchOptions{}, "status")
	}
	return err
}

// Delete deletes objects.
func (s *Server) Delete(ctx context.Context, objects ...*object.Object) (err error) {
	for _, o := range objects {
		err = cmp.Or(err, s.Resource(o.APIVersion(), o.Kind.Name, o.Namespace).Delete(ctx, o.Name, metav1.DeleteOptions{}))
	}
	return err
}

// List returns all objects of a type.
func (s *Server) List(ctx context.Context, apiVersion, kind string) (objects []*object.Object, err error) {
	list, err := s.Resource(apiVersion, kind, "").List(ctx, metav1.ListOptions{})
	for i := 0; err == nil && i < len(list.Items); i++ {
		objects = append(objects, object.New(list.Items[i].Object, object.Origin{InCluster: true}))
	}
	return objects, err
}

// CRDs returns Sveltos' own CRDs, ours, and minimal ones for the other kinds that tests use.
func CRDs() ([]*object.Object, error) {
	tools, err := Tools()
	if err != nil {
		return nil, err
	}
	files, err := manifest.Reader{}.Read(filepath.Join(tools, "crds"), filepath.Join(Root(), "testdata", "crds"),
		filepath.Join(Root(), "engine", "schema", "propertyclassifiers.yaml"))
	crds, faults := manifest.Collect(files)
	return crds, cmp.Or(err, manifest.Join(faults))
}

// Install creates CRDs, and waits until they are served.
func (s *Server) Install(ctx context.Context, crds ...*object.Object) error {
	if err := s.Put(ctx, crds...); err != nil {
		return err
	}
	return Eventually(ctx, func() error {
		for _, crd := range crds {
			apiVersion := crd.Content.String("spec", "group") + "/" + crd.Content.Maps("spec", "versions")[0].String("name")
			discovered, err := request(ctx, s.Config, "/apis/"+apiVersion)
			if err != nil || !strings.Contains(string(discovered), `"`+crd.Content.String("spec", "names", "plural")+`"`) {
				return cmp.Or(err, fmt.Errorf("%s is not in discovery", crd.Name))
			}
			plural := crd.Content.String("spec", "names", "plural")
			if _, err := request(ctx, s.Config, "/apis/"+apiVersion+"/"+plural+"?resourceVersion=0"); err != nil {
				return err
			}
		}
		return nil
	})
}
