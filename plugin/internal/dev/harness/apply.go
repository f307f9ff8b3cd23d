package harness

import (
	"context"
	"encoding/json"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/dev/scenario"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/dev/testenv"
)

func client(server *testenv.Server, o *scenario.Object) dynamic.ResourceInterface {
	return server.Resource(o.GetAPIVersion(), o.GetKind(), o.GetNamespace())
}

func namespace(name string) *scenario.Object {
	return &scenario.Object{Object: map[string]any{"apiVersion": "v1", "kind": "Namespace", "metadata": map[string]any{"name": name}}}
}

// apply writes objects in order, by server-side apply as Flux does, and then their status.
func apply(ctx context.Context, server *testenv.Server, objects ...*scenario.Object) error {
	for _, o := range objects {
		if err := applyOne(ctx, server, o); err != nil {
			return fmt.Errorf("applying %s: %w", scenario.ID(o), err)
		}
	}
	return nil
}

func applyOne(ctx context.Context, server *testenv.Server, o *scenario.Object) error {
	options := metav1.ApplyOptions{FieldManager: "conformance", Force: true}
	_, err := client(server, o).Apply(ctx, o.GetName(), o, options)
	if apierrors.IsInvalid(err) && o.GetKind() == "Secret" { // whose type cannot be edited
		if err = remove(ctx, server, o); err == nil {
			_, err = client(server, o).Apply(ctx, o.GetName(), o, options)
		}
	}
	if err != nil || o.Object["status"] == nil {
		return err
	}
	return patch(ctx, server, o, map[string]any{"status": o.Object["status"]}, "status")
}

func patch(ctx context.Context, server *testenv.Server, o *scenario.Object, fields map[string]any, subresource ...string) error {
	body, err := json.Marshal(fields)
	if err != nil {
		return err
	}
	_, err = client(server, o).Patch(ctx, o.GetName(), types.MergePatchType, body, metav1.PatchOptions{}, subresource...)
	return err
}

// remove deletes objects in order, if they are there.
func remove(ctx context.Context, server *testenv.Server, objects ...*scenario.Object) error {
	for _, o := range objects {
		if err := ignoreGone(client(server, o).Delete(ctx, o.GetName(), metav1.DeleteOptions{})); err != nil {
			return fmt.Errorf("deleting %s: %w", scenario.ID(o), err)
		}
	}
	return nil
}

// ignoreGone drops the errors that say that an object is gone, or that its name is now another's.
func ignoreGone(err error) error {
	if apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
		return nil
	}
	return err
}
