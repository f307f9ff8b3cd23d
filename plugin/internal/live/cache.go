package live

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

const (
	// mayLagFor is how long after a disturbance the informers may be at different points in time.
	mayLagFor = 15 * time.Second
	// reportDelay gathers changes to reports, which come in thousands and seldom decide a label.
	reportDelay = 500 * time.Millisecond
	// discoveryLag is how long discovery may trail a CRD.
	discoveryLag = time.Second
	// retryUnserved is how often an absent kind is looked for where CRDs cannot be watched.
	retryUnserved = 10 * time.Second
)

// Cache is an object.Lister that watches what it is asked for. It gives an object that has not
// changed as the same pointer, so that object.Diff finds those that have.
type Cache struct {
	ctx        context.Context
	server     *Server
	wake       func()
	crds       *informer
	crdChanges atomic.Int64
	disturbed  atomic.Pointer[time.Time]

	mu        sync.Mutex
	informers map[*informer]bool // whether each was used since the last sweep
	// fetched are the last answers to the queries that have no informer.
	fetched map[object.Query][]*object.Object
	kinds   map[object.Kind]*kindState
	timers  map[time.Duration]bool
}

// NewCache returns a Cache that lives as long as ctx. It calls wake, which must not wait, whenever
// an answer may be another than before.
func (s *Server) NewCache(ctx context.Context, wake func()) *Cache {
	return &Cache{
		ctx: ctx, server: s, wake: wake, informers: map[*informer]bool{}, fetched: map[object.Query][]*object.Object{},
		kinds: map[object.Kind]*kindState{}, timers: map[time.Duration]bool{},
	}
}

// notify tells of a change to objects of a kind. inSpec is false if only a status or metadata changed.
func (c *Cache) notify(kind object.Kind, inSpec bool) {
	switch {
	case kind == api.ManagementReport:
		c.later(reportDelay, nil)
		return
	case kind == api.CRD:
		c.crdChanges.Add(1)
		c.server.forgetDiscovery()
		c.later(discoveryLag, c.server.forgetDiscovery)
	case inSpec && slices.Contains(api.ClassifierKinds, kind):
		c.disturb() // what it selects now may have been created just before, and not have arrived
	}
	c.wake()
}

// later wakes after a delay, unless that is already due.
func (c *Cache) later(delay time.Duration, first func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.timers[delay] {
		return
	}
	c.timers[delay] = true
	time.AfterFunc(delay, func() {
		c.mu.Lock()
		delete(c.timers, delay)
		c.mu.Unlock()
		if first != nil {
			first()
		}
		c.wake()
	})
}

func (c *Cache) disturb() { c.disturbed.Store(new(time.Now())) }

// Disturbed returns when a watch last broke, came back or brought an outdated object, or a classifier changed.
func (c *Cache) Disturbed() time.Time {
	if last := c.disturbed.Load(); last != nil {
		return *last
	}
	return time.Time{}
}

// MayLag reports whether an informer is behind, or may have been a moment ago.
func (c *Cache) MayLag() bool { return time.Since(c.Disturbed()) < mayLagFor || c.Behind() }

// Behind reports whether an informer has lost its watch, and answers from what it had.
func (c *Cache) Behind() bool { return slices.ContainsFunc(c.allInformers(), (*informer).isBehind) }

func (c *Cache) allInformers() []*informer {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Collect(maps.Keys(c.informers))
}

// List implements object.Lister. The first query for a kind waits until that has synced.
func (c *Cache) List(ctx context.Context, query object.Query) ([]*object.Object, error) {
	served, err := c.resolve(ctx, query, false)
	if err != nil {
		return nil, err
	}
	query.Kind, query.Version = served.kind, served.version
	var objects []*object.Object
	i, err := c.answerer(served, query, func(i *informer) (err error) {
		objects, err = i.await(ctx)
		return err
	})
	if i == nil {
		objects, err = c.fetch(ctx, query)
	}
	if len(objects) > 0 {
		c.hasObjects(served.kind)
	}
	return query.Narrow(objects), err
}

// Synced reports whether List would answer without waiting for a first list. It starts that list,
// and waits until patience after its start.
func (c *Cache) Synced(query object.Query, patience time.Duration) bool {
	served, err := c.resolve(c.ctx, query, false)
	if err != nil {
		return true
	}
	query.Kind, query.Version = served.kind, served.version
	_, err = c.answerer(served, query, func(i *informer) error { return i.awaitBriefly(patience) })
	return !errors.Is(err, errNotSynced)
}

// answerer returns the informer for a query, or nil if there is none, and what try says of it.
func (c *Cache) answerer(served resource, query object.Query, try func(*informer) error) (i *informer, err error) {
	for _, orWider := range []bool{true, false} { // a Role may allow only the narrower query
		if i = c.informerFor(served, query, orWider); i == nil {
			return nil, nil
		}
		if err = try(i); !apierrors.IsForbidden(err) || i.query == query {
			break
		}
	}
	return i, err
}

func (c *Cache) fetch(ctx context.Context, query object.Query) ([]*object.Object, error) {
	objects, err := c.server.fetch(ctx, query)
	if err != nil || query.Kind == api.CRD || query.Kind == api.Secret { // which are read once, and large or secret
		return objects, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	keepIdentities(objects, c.fetched[query])
	c.fetched[query] = objects
	return objects, nil
}

// informerFor returns the informer that answers a query, started if need be. One object by
// name, such as a kubeconfig, is not worth a watch on its whole kind, and gets nil.
func (c *Cache) informerFor(served resource, query object.Query, orWider bool) (found *informer) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for i, used := range c.informers {
		// A wider informer serves only if it is needed anyway, so that it is dropped once it is not.
		serves := orWider && used && i.query.Covers(query)
		// The same one answers each time, so that its objects keep their identity.
		isBetter := found == nil || found.query != query && i.started.Before(found.started)
		if i.query == query || serves && isBetter {
			found = i
		}
	}
	if found == nil && query.Name == "" {
		found = c.startInformer(served, query)
	}
	if found != nil {
		c.informers[found] = true
	}
	return found
}

// Sweep stops the informers that nothing has asked for since the last sweep.
func (c *Cache) Sweep() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for i, used := range c.informers {
		c.informers[i] = false
		if !used {
			i.stop()
			delete(c.informers, i)
		}
	}
}

// sawCluster stores a cluster's metadata from a reply, so that the next pass need not wait for its event.
func (c *Cache) sawCluster(o *object.Object) {
	for _, i := range c.allInformers() {
		if i.served.kind == o.Kind && i.query.MetadataOnly && i.query.Namespace == "" && i.update(o) {
			c.wake()
		}
	}
}
