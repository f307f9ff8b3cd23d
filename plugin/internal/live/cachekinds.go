package live

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

// kindState is what a Cache knows of a kind that it has seen served.
type kindState struct {
	// asking is held while the server is asked, so that answers are kept in order.
	asking sync.Mutex

	crd crdState
	// askedAt is how many changes to CRDs the cache had seen when it asked, plus one.
	askedAt int64
	// gone is set from when the kind is deleted until it has an object again.
	gone bool
}

// WatchCRDs makes the cache follow kinds as they come and go. Without the right to watch CRDs,
// it looks for absent kinds from time to time.
func (c *Cache) WatchCRDs() {
	c.crds = c.startInformer(crds, object.Query{Kind: api.CRD, MetadataOnly: true})
	if _, err := c.crds.await(c.ctx); apierrors.IsForbidden(err) {
		c.crds.stop()
		c.crds = nil
	}
}

// Gone returns the kinds that were deleted while the cache ran, and have had no object since.
func (c *Cache) Gone() (gone []object.Kind) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for kind, state := range c.kinds {
		if state.gone {
			gone = append(gone, kind)
		}
	}
	slices.SortFunc(gone, func(a, b object.Kind) int { return strings.Compare(a.String(), b.String()) })
	return gone
}

// resolve finds a query's resource. A kind that is being deleted is not served. Its CRD is read
// when CRDs have changed, or if uncached is set.
func (c *Cache) resolve(ctx context.Context, query object.Query, uncached bool) (resource, error) {
	served, err := c.server.resolve(ctx, query)
	if err == nil {
		return served, c.checkCRD(ctx, served, query, uncached)
	}
	if c.crds == nil || !errors.Is(err, object.ErrNotServed) || c.MayLag() {
		c.later(retryUnserved, c.server.forgetDiscovery)
	}
	return served, err
}

func (c *Cache) checkCRD(ctx context.Context, served resource, query object.Query, uncached bool) error {
	c.mu.Lock()
	if c.kinds[served.kind] == nil {
		c.kinds[served.kind] = &kindState{}
	}
	state, changes := c.kinds[served.kind], c.crdChanges.Load()+1
	known, isCurrent := state.crd, state.askedAt == changes
	c.mu.Unlock()
	if uncached || !isCurrent {
		state.asking.Lock()
		defer state.asking.Unlock()
		var err error
		if known, err = c.server.crdOf(ctx, served); err != nil {
			c.later(retryUnserved, nil)
			return err
		}
		known = c.noteCRD(served.kind, state, known, changes)
	}
	if known.terminating {
		return query.NotServed()
	}
	return nil
}

// noteCRD takes in what the server says of a CRD, and returns how the kind stands.
func (c *Cache) noteCRD(kind object.Kind, state *kindState, now crdState, changes int64) crdState {
	c.mu.Lock()
	defer c.mu.Unlock()
	if replaced := state.crd.uid != "" && now.uid != state.crd.uid; replaced || now.terminating {
		state.gone = true
		c.disturb()
		for i := range c.informers { // which may still hold some of the old objects
			if i.served.kind == kind {
				i.stop()
				delete(c.informers, i)
			}
		}
		c.server.forgetDiscovery()
	}
	state.crd, state.askedAt = now, changes
	return now
}

func (c *Cache) hasObjects(kind object.Kind) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.kinds[kind].gone = false
}
