package live

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/parallel"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/selector"
)

// CatchUp returns once the cache's subsets are as new as a read that began with the call. One that
// the cache cannot answer at all needs no catching up.
func (c *Cache) CatchUp(ctx context.Context, subsets []selector.Subset) error {
	wanted := map[*informer][]selector.Subset{}
	for _, subset := range subsets {
		served, err := c.resolve(ctx, subset.Query, false)
		if isAnswer(err) {
			continue
		} else if err != nil {
			return err
		}
		subset.Query.Kind, subset.Query.Version = served.kind, served.version
		for _, i := range c.allInformers() { // any of which may be the one to answer
			if i.query.Covers(subset.Query) {
				wanted[i] = append(wanted[i], subset)
			}
		}
	}
	informers := slices.Collect(maps.Keys(wanted))
	failures := make([]error, len(informers))
	parallel.Limited(len(informers), len(informers), func(n int) { failures[n] = informers[n].catchUp(ctx, wanted[informers[n]]) })
	return cmp.Or(failures...)
}

// RecheckKinds asks the server whether the queries' CRDs are still the same, and are not being deleted.
func (c *Cache) RecheckKinds(ctx context.Context, queries []object.Query) error {
	queries = object.Widen(queries)
	failures := make([]error, len(queries))
	parallel.Limited(len(queries), len(queries), func(n int) {
		if _, err := c.resolve(ctx, queries[n], true); !isAnswer(err) {
			failures[n] = err
		}
	})
	return cmp.Or(failures...)
}

// Rediscover makes the cache look again for the kinds that were not served.
func (c *Cache) Rediscover() { c.server.forgetDiscovery() }

// catchUp lists again if that is one page. For more, it compares the subsets' versions with the
// server's. If they differ, it takes in the events that it lacks.
func (i *informer) catchUp(ctx context.Context, subsets []selector.Subset) error {
	objects, refused := i.await(ctx)
	if isAnswer(refused) {
		return nil
	}
	if len(objects) > pageSize && (i.agreesOnAll(ctx, subsets) || i.followToNow(ctx) == nil) {
		return nil
	}
	_, err := i.relist(ctx, false)
	return err
}

// A server sends a watch a bookmark two seconds before its end, and looks for such watches once a second.
const (
	bookmarkTimeout = 3
	bookmarkWait    = 5 * time.Second
)

// followToNow takes in events, from a short watch of its own, until a bookmark shows that none is
// missing up to the server's present version.
func (i *informer) followToNow(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, bookmarkWait)
	defer cancel()
	server := i.cache.server
	now, err := do[page](ctx, server, func() *rest.Request {
		return server.rest.Get().AbsPath(i.served.path(i.query.Namespace, "")).SetHeader("Accept", acceptMetadataList).Param("limit", "1")
	})
	from, isCurrent := i.hasReached(now.Metadata.ResourceVersion)
	if err != nil || isCurrent {
		return err
	}
	stream, err := i.openWatch(ctx, metav1.ListOptions{ResourceVersion: from, TimeoutSeconds: new(int64(bookmarkTimeout))})
	if err != nil {
		return err
	}
	defer stream.Close()
	for !isCurrent {
		kind, event, err := stream.Decode()
		content, isObject := event.(*unstructured.Unstructured)
		switch {
		case err != nil || !isObject:
			return cmp.Or(err, errors.New("the watch has failed"))
		case kind == watch.Bookmark:
			i.UpdateResourceVersion(content.GetResourceVersion())
		default:
			i.receive(content, kind == watch.Deleted)
		}
		_, isCurrent = i.hasReached(now.Metadata.ResourceVersion)
	}
	return nil
}

// hasReached returns the version up to which the informer has all events, and whether that is at least the target.
func (i *informer) hasReached(target string) (version string, reached bool) {
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.version, atLeast(i.version, target)
}
