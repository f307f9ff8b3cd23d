// Package property reads the About API's ClusterProperties, and checks the rules on them.
package property

import (
	"context"
	"errors"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

// The well-known properties.
const (
	ID  = "cluster.clusterset.k8s.io"
	Set = "clusterset.k8s.io"
	// OldID is what earlier drafts of the API called ID. Older clusters still use it.
	OldID = "id.k8s.io"
)

// Versions are the versions of ClusterProperty, the preferred one first.
var Versions = []string{"v1beta1", "v1alpha1"}

// List returns a cluster's ClusterProperties. Its error wraps object.ErrNotServed where the
// CRD is not installed.
func List(ctx context.Context, from object.Lister) (properties []*object.Object, err error) {
	for _, version := range Versions {
		properties, err = from.List(ctx, object.Query{Kind: api.ClusterProperty, Version: version})
		if !errors.Is(err, object.ErrNotServed) {
			break
		}
	}
	return properties, err
}

// Values are properties by name.
type Values map[string]string

// ValuesOf returns the properties whose values are text.
func ValuesOf(properties []*object.Object) Values {
	values := make(Values, len(properties))
	for _, property := range properties {
		if value, isText := property.Content.Get("spec", "value").(string); isText {
			values[property.Name] = value
		}
	}
	return values
}

// Get returns a property's value. ID is also found under its old name.
func (v Values) Get(name string) (value string, found bool) {
	if value, found = v[name]; !found && name == ID {
		value, found = v[OldID]
	}
	return value, found
}

// ID returns the cluster's ID, or "".
func (v Values) ID() string {
	id, _ := v.Get(ID)
	return id
}

// Set returns the name of the cluster's ClusterSet, or "".
func (v Values) Set() string { return v[Set] }
