package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/tools/cache"

	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/dev/scenario"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/dev/testenv"
)

// observer watches every kind on all servers, and sorts what it sees by tenant.
type observer struct {
	mu      sync.Mutex
	views   map[tenant]*view
	watches map[watchKey]bool
}

type watchKey struct {
	server   *testenv.Server
	resource schema.GroupResource
}

// observe watches the servers until ctx ends.
func observe(ctx context.Context, management *testenv.Server, managed []*testenv.Server) (*observer, error) {
	o := &observer{views: map[tenant]*view{}, watches: map[watchKey]bool{}}
	for _, server := range append([]*testenv.Server{management}, managed...) {
		client, err := discovery.NewDiscoveryClientForConfig(server.Config)
		if err != nil {
			return nil, err
		}
		lists, err := client.ServerPreferredResources()
		if err != nil {
			return nil, err
		}
		resources, err := discovery.GroupVersionResources(discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"watch"}}, lists))
		if err != nil {
			return nil, err
		}
		for resource := range resources {
			o.watch(ctx, server, resource)
		}
	}
	return o, nil
}

func (o *observer) watch(ctx context.Context, server *testenv.Server, resource schema.GroupVersionResource) {
	o.mu.Lock()
	defer o.mu.Unlock()
	key := watchKey{server, resource.GroupResource()}
	busyAndIrrelevant := slices.Contains([]string{"events", "leases", "clusterconfigurations", "clusterreports"}, resource.Resource)
	if o.watches[key] || busyAndIrrelevant {
		return
	}
	o.watches[key] = true
	handle := func(item any, deleted bool) {
		if last, missed := item.(cache.DeletedFinalStateUnknown); missed {
			item = last.Obj
		}
		o.handle(ctx, server, item.(*scenario.Object), deleted)
	}
	informer := dynamicinformer.NewFilteredDynamicInformer(server.Client, resource, metav1.NamespaceAll, 0, nil, nil).Informer()
	// Neither call fails on an informer that has not started. A kind whose CRD is gone is no error.
	_ = informer.SetWatchErrorHandler(func(*cache.Reflector, error) {})
	_, _ = informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    func(item any) { handle(item, false) },
		UpdateFunc: func(_, item any) { handle(item, false) },
		DeleteFunc: func(item any) { handle(item, true) },
	})
	go informer.RunWithContext(ctx)
}

func (o *observer) handle(ctx context.Context, server *testenv.Server, object *scenario.Object, deleted bool) {
	switch object.GetKind() {
	case "ClusterSummary":
		o.noteSummary(object, deleted)
		return
	case "ClusterProfile", "Profile":
		o.update(tenantOf(object), func(v *view) {
			v.profiles[scenario.ID(object)] = readProfile(object)
			if deleted {
				delete(v.profiles, scenario.ID(object))
			}
		})
	case "CustomResourceDefinition":
		group, plural := text(object.Object, "spec", "group"), text(object.Object, "spec", "names", "plural")
		version := text(list(object, "spec", "versions")[0], "name")
		o.watch(ctx, server, schema.GroupVersionResource{Group: group, Version: version, Resource: plural})
	case "Namespace":
		if object.GetDeletionTimestamp() != nil && !deleted {
			o.fail(tenantOf(object), o.finalize(ctx, server, object))
		}
	}
	o.noteResource(server, object, deleted)
}

// finalize does for a deleted namespace what kube-controller-manager would.
func (o *observer) finalize(ctx context.Context, server *testenv.Server, namespace *scenario.Object) error {
	var failures []error
	for _, r := range o.view(tenantOf(namespace)).resources {
		if r.server == server && r.GetNamespace() == namespace.GetName() {
			failures = append(failures, remove(ctx, server, r.Object))
		}
	}
	// Helm's own records are Secrets, and not among the resources.
	secrets := server.Resource("v1", "Secret", namespace.GetName())
	failures = append(failures, secrets.DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{}))
	finished := namespace.DeepCopy()
	finished.SetResourceVersion("")
	delete(finished.Object, "spec")
	_, err := client(server, namespace).Update(ctx, finished, metav1.UpdateOptions{}, "finalize")
	return errors.Join(append(failures, ignoreGone(err))...)
}

func (o *observer) noteSummary(object *scenario.Object, deleted bool) {
	s, owner := readSummary(object), tenant(tenantPattern.FindString(object.GetNamespace()))
	if other := tenant(tenantPattern.FindString(s.profile)); other != owner {
		err := fmt.Errorf("%s matches %s, of another run: its selector needs a key with %q", s.profile, s.cluster, scenario.Tenant)
		o.fail(owner, err)
		o.fail(other, err)
	}
	o.update(owner, func(v *view) {
		old, known := v.summaries[object.GetName()]
		if deleted || !known || old.progress != s.progress || old.attempts != s.attempts {
			v.changes++
		}
		v.summaries[object.GetName()] = s
		if deleted {
			delete(v.summaries, object.GetName())
		}
	})
}

func (o *observer) noteResource(server *testenv.Server, object *scenario.Object, deleted bool) {
	_, bySveltos := object.GetLabels()["projectsveltos.io/reason"]
	_, byHelm := object.GetAnnotations()["meta.helm.sh/release-name"]
	if (bySveltos || byHelm) && tenantOf(object) == "" {
		err := fmt.Errorf("it deploys %s, which needs %q in its namespace or name", scenario.ID(object), scenario.Tenant)
		o.fail(tenant(tenantPattern.FindString(scenario.YAML(object.GetAnnotations()))), err)
	}
	o.update(tenantOf(object), func(v *view) {
		// A resource that Sveltos leaves behind loses its marks, and is still followed.
		old, known := v.resources[object.GetUID()]
		if !known && !bySveltos && !byHelm {
			return
		}
		fields := maps.Clone(object.Object)
		maps.DeleteFunc(fields, func(key string, _ any) bool { return slices.Contains([]string{"metadata", "status"}, key) })
		r := resource{Object: object, server: server, content: scenario.YAML(fields)}
		r.deployedFor = cmp.Or(object.GetAnnotations()["projectsveltos.io/clustersummary"], old.deployedFor)
		const owner = "projectsveltos.io/owner-name"
		v.takenOver = v.takenOver || known && old.GetAnnotations()[owner] != object.GetAnnotations()[owner]
		if deleted || r.content != old.content {
			v.changes++
		}
		v.resources[object.GetUID()] = r
		if deleted {
			delete(v.resources, object.GetUID())
		}
	})
}

func (o *observer) fail(t tenant, err error) {
	if err != nil {
		o.update(t, func(v *view) { v.fault = err })
	}
}

// update changes the view of a tenant, if it is being followed.
func (o *observer) update(t tenant, change func(*view)) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if v := o.views[t]; v != nil {
		change(v)
	}
}

// follow keeps a view of a tenant until the returned function is called.
func (o *observer) follow(t tenant) (forget func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.views[t] = &view{resources: map[types.UID]resource{}, summaries: map[string]summary{}, profiles: map[string]profile{}}
	return func() {
		o.mu.Lock()
		defer o.mu.Unlock()
		delete(o.views, t)
	}
}

// view returns a copy of what is known of a tenant.
func (o *observer) view(t tenant) (copied view) {
	o.update(t, func(v *view) {
		copied = *v
		copied.resources, copied.summaries, copied.profiles = maps.Clone(v.resources), maps.Clone(v.summaries), maps.Clone(v.profiles)
	})
	return copied
}

// working returns how many deployments are under way.
func (o *observer) working() (count int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, v := range o.views {
		for _, s := range v.summaries {
			if s.progress == working {
				count++
			}
		}
	}
	return count
}
