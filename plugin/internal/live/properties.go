package live

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/managed"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/parallel"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/property"
)

// Properties returns a cluster's ClusterProperties, and says what to do if it has no such CRD.
func Properties(ctx context.Context, from object.Lister) ([]*object.Object, error) {
	properties, err := property.List(ctx, from)
	if errors.Is(err, object.ErrNotServed) {
		return nil, errors.New("the cluster has no ClusterProperty CRD (clusterproperties.about.k8s.io); install it from the About API, kubernetes-sigs/about-api")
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
		_, err = s.send(ctx, http.MethodPost, served.path("", ""), property.Manifest(served.version, edit.Name, *edit.Value), writeOptions{})
		return served.explain("create", query, err)
	default:
		patch := object.Fields{"metadata": map[string]any{"resourceVersion": versionOf(read[i])}, "spec": map[string]any{"value": *edit.Value}}
		_, err = s.send(ctx, http.MethodPatch, served.path("", edit.Name), patch, writeOptions{})
		return served.explain("patch", query, err)
	}
}

// WatchProperties calls onChange with the fleet's properties, at first and whenever they may have changed.
func WatchProperties(ctx context.Context, server *Server, reach Reach, e *engine.Engine, onChange func(*engine.Properties)) error {
	changed := make(chan struct{}, 1)
	management := server.newCache(ctx, changed)
	management.watchCRDs()
	fleet := &watchedFleet{reach: reach, management: management, changed: changed, clusters: map[clusterKey]*watchedCluster{}}
	for first := true; ; first = false {
		properties, err := e.Properties(ctx, engine.Input{Fleet: management, Managed: fleet})
		switch {
		case ctx.Err() != nil:
			return nil //nolint:nilerr // being stopped is how a watch ends
		case err != nil && first:
			return err
		case err == nil:
			onChange(properties)
		}
		e.Scope.MayBeAbsent = true
		var retry <-chan time.Time
		if err != nil || len(properties.Unseen) > 0 {
			retry = time.After(retryUnserved)
		}
		select {
		case <-changed:
		case <-retry:
		case <-ctx.Done():
			return nil
		}
	}
}

// watchedFleet is a managed.Fleet that keeps a watch open on each cluster.
type watchedFleet struct {
	reach      Reach
	management object.Lister
	changed    chan<- struct{}
	clusters   map[clusterKey]*watchedCluster
}

type watchedCluster struct {
	*Managed
	stop   context.CancelFunc
	opened time.Time
}

func (f *watchedFleet) Visit(ctx context.Context, clusters []*object.Object, look func(int, managed.Cluster)) {
	old, open := f.clusters, make([]*watchedCluster, len(clusters))
	f.clusters = map[clusterKey]*watchedCluster{}
	for i, cluster := range clusters {
		key := clusterKey{cluster.Ref, cluster.Content.String("metadata", "uid")}
		// A cluster that cannot be reached gets its kubeconfig read again, which may have been renewed.
		if open[i] = old[key]; open[i] == nil || open[i].failed() && time.Since(open[i].opened) >= retryUnserved {
			watching, stop := context.WithCancel(ctx)
			fleet := f.reach.NewFleet(f.management)
			fleet.watch = func(s *Server) object.Lister { return s.newCache(watching, f.changed) }
			open[i] = &watchedCluster{fleet.Open(watching, cluster), stop, time.Now()}
		} else {
			delete(old, key)
		}
		f.clusters[key] = open[i]
	}
	for _, gone := range old {
		gone.stop()
	}
	parallel.Limited(f.reach.AtOnce, len(open), func(i int) { look(i, open[i]) })
}

func (c *watchedCluster) failed() bool {
	cache, isWatched := c.lister.(*Cache)
	return !isWatched || c.unreachable.Load() != nil || cache.behind()
}
