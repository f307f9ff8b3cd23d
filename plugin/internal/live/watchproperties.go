package live

import (
	"context"
	"time"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/managed"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/property"
)

// WatchProperties calls onChange with the fleet's properties, at first and whenever they may have changed.
func WatchProperties(ctx context.Context, server *Server, reach Reach, e *engine.Engine, onChange func(*engine.Properties)) error {
	changed := make(chan struct{}, 1)
	management := server.newCache(ctx, changed)
	management.watchCRDs()
	fleet := &watchedFleet{reach: reach, management: management, connecting: make(chan struct{}, reach.AtOnce), clusters: map[clusterKey]*watchedCluster{}}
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
	management *Cache
	// connecting has a place for each cluster that may be connected to at once.
	connecting chan struct{}
	clusters   map[clusterKey]*watchedCluster
}

type watchedCluster struct {
	*Managed
	stop   context.CancelFunc
	opened time.Time
	// settled is closed once it has answered, or failed to.
	settled chan struct{}
	// next is a new connection, which takes over once it has settled.
	next *watchedCluster
}

// open connects in the background, so that a cluster that hangs holds up no other.
func (f *watchedFleet) open(ctx context.Context, cluster *object.Object) *watchedCluster {
	watching, stop := context.WithCancel(ctx)
	fleet := f.reach.NewFleet(f.management)
	fleet.watch = func(s *Server) object.Lister { return s.newCache(watching, f.management.changed) }
	c := &watchedCluster{Managed: fleet.Open(watching, cluster), stop: stop, opened: time.Now(), settled: make(chan struct{})}
	go func() {
		f.connecting <- struct{}{}
		_, _ = property.List(watching, c) // the next visit gets the same answer
		<-f.connecting
		close(c.settled)
		f.management.signal()
	}()
	return c
}

func (f *watchedFleet) Visit(ctx context.Context, clusters []*object.Object, look func(int, managed.Cluster)) {
	began, old, open := time.Now(), f.clusters, make([]*watchedCluster, len(clusters))
	f.clusters = map[clusterKey]*watchedCluster{}
	for i, cluster := range clusters {
		key := clusterKey{cluster.Ref, cluster.Content.String("metadata", "uid")}
		switch c := old[key]; {
		case c == nil:
			open[i] = f.open(ctx, cluster)
		case c.next != nil && c.next.hasSettled():
			c.stop()
			open[i] = c.next
		case c.next == nil && c.hasSettled() && c.failed() && time.Since(c.opened) >= retryUnserved:
			open[i], c.next = c, f.open(ctx, cluster) // its kubeconfig is read again, and may have been renewed
		default:
			open[i] = c
		}
		delete(old, key)
		f.clusters[key] = open[i]
	}
	for _, gone := range old {
		if gone.stop(); gone.next != nil {
			gone.next.stop()
		}
	}
	// New clusters are waited for as long as some of them keep answering.
	const grace = time.Second
	answered := began
	for i, c := range open {
		if !c.opened.Before(began) {
			select {
			case <-c.settled:
				answered = time.Now()
			case <-time.After(grace - time.Since(answered)):
			}
		}
		if c.hasSettled() {
			look(i, c)
		} else {
			look(i, managed.Unseen("it has not answered yet"))
		}
	}
}

func (c *watchedCluster) hasSettled() bool {
	select {
	case <-c.settled:
		return true
	default:
		return false
	}
}

func (c *watchedCluster) failed() bool {
	cache, isWatched := c.lister.(*Cache)
	return !isWatched || c.unreachable.Load() != nil || cache.behind()
}
