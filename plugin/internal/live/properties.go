package live

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/property"
)

// Properties returns a cluster's ClusterProperties, and says what to do if it has no such CRD.
func Properties(ctx context.Context, from object.Lister) ([]*object.Object, error) {
	properties, err := property.List(ctx, from)
	if errors.Is(err, object.ErrNotServed) {
		return nil, errors.New("the cluster has no ClusterProperty CRD (clusterproperties.about.k8s.io); " +
			"install it from the About API, kubernetes-sigs/about-api")
	}
	return properties, err
}

// EditProperty makes an edit, on condition that the property is as it is in read.
func (s *Server) EditProperty(ctx context.Context, edit property.Edit, read []*object.Object) error {
	query := object.Query{Kind: api.ClusterProperty}
	served, err := s.resolve(ctx, query)
	if err != nil {
		return err
	}
	switch i := slices.IndexFunc(read, func(o *object.Object) bool { return o.Name == edit.Name }); {
	case edit.Value == nil && i < 0:
		return nil
	case edit.Value == nil:
		return served.explain("delete", query, s.remove(ctx, served.path("", edit.Name), read[i].Content, "resourceVersion"))
	case i < 0:
		content := property.Manifest(served.version, edit.Name, *edit.Value)
		_, err = s.send(ctx, http.MethodPost, served.path("", ""), content, writeOptions{})
		return served.explain("create", query, err)
	default:
		patch := object.Fields{
			"metadata": map[string]any{"resourceVersion": versionOf(read[i])},
			"spec":     map[string]any{"value": *edit.Value},
		}
		_, err = s.send(ctx, http.MethodPatch, served.path("", edit.Name), patch, writeOptions{})
		return served.explain("patch", query, err)
	}
}
