package live

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	kjson "sigs.k8s.io/json"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

// informer keeps the objects of one kind up to date, for every classifier that reads it. It is
// client-go's Reflector over a store of our own, which a new list replaces in one step: a
// half-applied list could look like deletions.
type informer struct {
	cache  *Cache
	served resource
	query  object.Query
	stop   context.CancelFunc

	// settled is closed once the first list has come, or failed.
	settled chan struct{}
	settle  func()

	mu      sync.Mutex
	objects []*object.Object
	// lent is set once objects was handed out, so that the next change copies it.
	lent   bool
	synced bool
	// refusal is why the objects cannot be trusted, and broken is set while they may only be behind.
	refusal error
	broken  bool
}

func (c *Cache) startInformer(served resource, query object.Query) *informer {
	ctx, stop := context.WithCancel(logr.NewContext(c.ctx, logr.Discard()))
	i := &informer{cache: c, served: served, query: query, stop: stop, settled: make(chan struct{})}
	i.settle = sync.OnceFunc(func() { close(i.settled) })
	source := cache.ToListWatcherWithWatchListSemantics(&cache.ListWatch{ListWithContextFunc: i.list, WatchFuncWithContext: i.watch}, i)
	reflector := cache.NewReflectorWithOptions(source, &unstructured.Unstructured{}, i, cache.ReflectorOptions{
		Name: served.kind.String(), Logger: new(logr.Discard()),
		Backoff: &wait.Backoff{Duration: 200 * time.Millisecond, Factor: 2, Jitter: 0.5, Steps: 10, Cap: 5 * time.Second},
	})
	go reflector.RunWithContext(ctx)
	return i
}

// IsWatchListSemanticsUnSupported makes the Reflector list in pages, which holds less at once.
func (*informer) IsWatchListSemanticsUnSupported() bool { return true }

// list fills the store itself, and gives the Reflector only the version to watch from.
func (i *informer) list(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
	objects, version, err := i.cache.server.list(ctx, i.served, i.query)
	if err != nil {
		i.fail(err)
		return nil, err
	}
	i.mu.Lock()
	for n, o := range objects { // an unchanged object keeps its identity, and with it the verdicts on it
		if at, known := i.find(o.Ref); known && versionOf(i.objects[at]) == versionOf(o) {
			objects[n] = i.objects[at]
		}
	}
	changed, wasSynced := !slices.Equal(i.objects, objects), i.synced
	i.objects, i.lent, i.synced = objects, false, true
	i.mu.Unlock()
	if wasSynced {
		i.cache.shake()
	}
	if changed && wasSynced {
		i.cache.notify(i.served.kind)
	}
	list := &unstructured.UnstructuredList{}
	list.SetResourceVersion(version)
	return list, nil
}

func (i *informer) watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	request := i.cache.server.rest.Get().AbsPath(i.served.path(i.query.Namespace, "")).
		Param("watch", "true").Param("allowWatchBookmarks", "true").Param("resourceVersion", options.ResourceVersion)
	if options.TimeoutSeconds != nil {
		request.Param("timeoutSeconds", strconv.FormatInt(*options.TimeoutSeconds, 10))
	}
	if request.SetHeader("Accept", acceptJSON); i.query.MetadataOnly {
		request.SetHeader("Accept", acceptMetadata)
	}
	body, err := request.Stream(ctx)
	if err != nil {
		i.fail(i.served.explain("watch", i.query, err))
		return nil, err
	}
	i.mu.Lock()
	recovered := i.refusal != nil || i.broken
	i.refusal, i.broken = nil, false
	i.mu.Unlock()
	if i.settle(); recovered {
		i.cache.shake()
		i.cache.notify(i.served.kind)
	}
	return watch.NewStreamWatcherWithLogger(logr.Discard(), events{body, json.NewDecoder(body)},
		apierrors.NewClientErrorReporter(http.StatusInternalServerError, http.MethodGet, "ClientWatchDecoding")), nil
}

func (i *informer) fail(err error) {
	i.mu.Lock()
	isNews := !i.broken
	if i.broken = true; isAnswer(err) || !i.synced {
		isNews, i.refusal = isNews || i.refusal == nil || i.refusal.Error() != err.Error(), err
	}
	i.mu.Unlock()
	if i.settle(); isNews {
		i.cache.shake()
		i.cache.notify(i.served.kind)
	}
}

// events decodes a watch.
type events struct {
	body    io.Closer
	decoder *json.Decoder
}

func (e events) Close() { _ = e.body.Close() }

func (e events) Decode() (watch.EventType, runtime.Object, error) {
	var event struct {
		Type   watch.EventType `json:"type"`
		Object json.RawMessage `json:"object"`
	}
	if err := e.decoder.Decode(&event); err != nil {
		return "", nil, err
	}
	if event.Type == watch.Error {
		status := &metav1.Status{}
		return event.Type, status, json.Unmarshal(event.Object, status)
	}
	content := &unstructured.Unstructured{}
	return event.Type, content, kjson.UnmarshalCaseSensitivePreserveInts(event.Object, &content.Object)
}

func versionOf(o *object.Object) string { return o.Content.String("metadata", "resourceVersion") }

func (i *informer) find(ref object.Ref) (int, bool) {
	return slices.BinarySearchFunc(i.objects, ref, func(o *object.Object, ref object.Ref) int { return o.Compare(ref) })
}

func (i *informer) holds(ref object.Ref) bool {
	i.mu.Lock()
	defer i.mu.Unlock()
	return object.Contains(i.objects, ref)
}

// await is current, once the first list has come or failed.
func (i *informer) await(ctx context.Context) ([]*object.Object, error) {
	select {
	case <-i.settled:
		return i.current()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// current returns the objects, or why they cannot be had.
func (i *informer) current() ([]*object.Object, error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.refusal != nil {
		return nil, i.refusal
	}
	i.lent = true
	return i.objects, nil
}

// put stores or removes an object unless a newer version is known, and reports whether that
// is a change which anyone could see.
func (i *informer) put(o *object.Object, deleted bool) (changed bool) {
	i.mu.Lock()
	defer i.mu.Unlock()
	at, known := i.find(o.Ref)
	if known {
		if order, err := resourceversion.CompareResourceVersion(versionOf(o), versionOf(i.objects[at])); err == nil && (order < 0 || order == 0 && !deleted) {
			return false
		}
	}
	if i.lent {
		i.objects, i.lent = slices.Clone(i.objects), false
	}
	switch {
	case deleted && known:
		i.objects = slices.Delete(i.objects, at, at+1)
	case deleted:
		return false
	case known:
		// A cluster's status changes all the time, and shows in its metadata only as a new version.
		same := i.query.MetadataOnly && o.Kind != api.CRD && reflect.DeepEqual(unversioned(i.objects[at]), unversioned(o))
		i.objects[at] = o
		return !same
	default:
		i.objects = slices.Insert(i.objects, at, o)
	}
	return true
}

func unversioned(o *object.Object) object.Fields {
	return o.Content.Map("metadata").With(nil, "resourceVersion").With(nil, "generation")
}

func (i *informer) receive(event any, deleted bool) error {
	if i.put(i.served.adopt(event.(*unstructured.Unstructured).Object), deleted) {
		i.cache.notify(i.served.kind)
	}
	return nil
}

// The methods of cache.ReflectorStore.
func (i *informer) Add(event any) error       { return i.receive(event, false) }
func (i *informer) Update(event any) error    { return i.receive(event, false) }
func (i *informer) Delete(event any) error    { return i.receive(event, true) }
func (*informer) Replace([]any, string) error { return nil }
func (*informer) Resync() error               { return nil }
