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
	// shakyFor is how long after any trouble the informers may be at different points in time.
	shakyFor = 15 * time.Second
	// reportDelay gathers changes to reports, which come in thousands and seldom decide a label.
	reportDelay = 500 * time.Millisecond
	// discoveryLag is how long discovery may trail a CRD.
	discoveryLag = time.Second
	// retryUnserved is how often an absent kind is looked for where CRDs cannot be watched.
	retryUnserved = 10 * time.Second
)

// Cache is an object.Lister that watches what it is asked for.
type Cache struct {
	ctx     context.Context
	server  *Server
	changed chan<- struct{}

	mu        sync.Mutex
	informers map[*informer]bool // whether each was used since the last sweep
	crds      *informer
	timers    map[time.Duration]bool
	shaken    atomic.Pointer[time.Time]
}

// newCache returns a Cache that lives as long as ctx. It signals changed, without waiting,
// whenever an answer may be another than before.
func (s *Server) newCache(ctx context.Context, changed chan<- struct{}) *Cache {
	return &Cache{ctx: ctx, server: s, changed: changed, informers: map[*informer]bool{}, timers: map[time.Duration]bool{}}
}

// watchCRDs makes the cache follow kinds as they come and go. Without the right to watch CRDs,
// it looks for absent kinds from time to time.
func (c *Cache) watchCRDs() {
	c.crds = c.startInformer(crds, object.Query{Kind: api.CRD, MetadataOnly: true})
	select {
	case <-c.crds.settled:
	case <-c.ctx.Done():
	}
	if _, err := c.crds.current(); apierrors.IsForbidden(err) {
		c.crds.stop()
	}
}

func (c *Cache) signal() {
	select {
	case c.changed <- struct{}{}:
	default:
	}
}

func (c *Cache) notify(kind object.Kind) {
	switch kind {
	case api.ManagementReport:
		c.later(reportDelay, nil)
	case api.CRD:
		c.server.forgetDiscovery()
		c.signal()
		c.later(discoveryLag, c.server.forgetDiscovery)
	case api.ManagementClassifier, api.Classifier, api.PropertyClassifier:
		c.shake() // what it selects now may have been created just before, and not have arrived
		c.signal()
	default:
		c.signal()
	}
}

// later signals after a delay, unless that is already due.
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
		c.signal()
	})
}

func (c *Cache) shake() { c.shaken.Store(new(time.Now())) }

// shaky reports whether an informer is behind, or was a moment ago.
func (c *Cache) shaky() bool {
	last := c.shaken.Load()
	return last != nil && time.Since(*last) < shakyFor || c.behind()
}

func (c *Cache) behind() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	for i := range c.informers {
		i.mu.Lock()
		behind := i.broken && i.refusal == nil
		i.mu.Unlock()
		if behind {
			return true
		}
	}
	return false
}

// List implements object.Lister. The first query for a kind waits until that has synced.
func (c *Cache) List(ctx context.Context, query object.Query) ([]*object.Object, error) {
	served, err := c.server.resolve(ctx, query)
	if crd, watched := c.crdOf(served, query.Kind); err == nil && crd != nil && crd.Terminating() {
		err = query.NotServed() // see crdIsTerminating
	} else if err != nil && (!watched || !errors.Is(err, object.ErrNotServed) || c.shaky()) {
		c.later(retryUnserved, c.server.forgetDiscovery)
	}
	if err != nil {
		return nil, err
	}
	query.Kind, query.Version = served.kind, served.version
	i := c.informerFor(served, query, true)
	if i == nil {
		return c.server.fetch(ctx, query)
	}
	objects, err := i.await(ctx)
	if apierrors.IsForbidden(err) && i.query != query { // a Role may allow the narrower query
		if i = c.informerFor(served, query, false); i == nil {
			return c.server.fetch(ctx, query)
		}
		objects, err = i.await(ctx)
	}
	return query.Narrow(objects), err
}

func (c *Cache) crdOf(served resource, kind object.Kind) (crd *object.Object, watched bool) {
	if c.crds == nil {
		return nil, false
	}
	all, err := c.crds.current()
	if found := (object.Query{Kind: api.CRD, Name: served.plural + "." + kind.Group}).Narrow(all); len(found) > 0 {
		crd = found[0]
	}
	return crd, err == nil
}

// informerFor returns the informer that answers a query, started if need be. One object by
// name, such as a kubeconfig, is not worth a watch on its whole kind, and gets nil.
func (c *Cache) informerFor(served resource, query object.Query, orWider bool) (found *informer) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for i, used := range c.informers {
		// A wider informer serves only if it is needed anyway, so that it is dropped once it is not.
		if i.query == query || orWider && used && found == nil && i.query.Covers(query) {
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

// sweep stops the informers that nothing has asked for since the last sweep.
func (c *Cache) sweep() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for i, used := range c.informers {
		if c.informers[i] = false; !used {
			i.stop()
			delete(c.informers, i)
		}
	}
}

// wrote stores the reply to a write, so that the next pass need not wait for its event. A patched
// cluster that an informer lacks was deleted since, and must not come back.
func (c *Cache) wrote(o *object.Object, metadataOnly, deleted bool) {
	c.mu.Lock()
	informers := slices.Collect(maps.Keys(c.informers))
	c.mu.Unlock()
	for _, i := range informers {
		if i.served.kind == o.Kind && i.query.MetadataOnly == metadataOnly && i.query.Namespace == "" && (!metadataOnly || i.holds(o.Ref)) {
			i.put(o, deleted)
		}
	}
}
