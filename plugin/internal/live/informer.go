package live

import (
	"context"
	"encoding/json"
	"errors"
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
	cache   *Cache
	served  resource
	query   object.Query
	stop    context.CancelFunc
	started time.Time
	shared  compactor

	// settled is closed once the first list has come, or failed.
	settled chan struct{}
	settle  func()

	mu      sync.Mutex
	objects []*object.Object
	// lent is set once objects was handed out, so that the next change copies it.
	lent   bool
	synced bool
	// version is that up to which it has every event.
	version string
	// compared has the last comparison of each subset, until version passes it.
	compared map[string]comparison
	// refusal is why the objects cannot be trusted, and broken is set while they may only be behind.
	refusal error
	broken  bool
}

func (c *Cache) startInformer(served resource, query object.Query) *informer {
	ctx, stop := context.WithCancel(logr.NewContext(c.ctx, logr.Discard()))
	i := &informer{cache: c, served: served, query: query, stop: stop, started: time.Now(), settled: make(chan struct{})}
	i.compared = map[string]comparison{}
	i.settle = sync.OnceFunc(func() {
		close(i.settled)
		c.wake()
	})
	source := cache.ToListWatcherWithWatchListSemantics(&cache.ListWatch{ListWithContextFunc: i.list, WatchFuncWithContext: i.watch}, i)
	reflector := cache.NewReflectorWithOptions(source, &unstructured.Unstructured{}, i, cache.ReflectorOptions{
		Name: served.kind.String(), Logger: new(logr.Discard()),
		Backoff: &wait.Backoff{Duration: 200 * time.Millisecond, Factor: 2, Jitter: 0.5, Steps: 10, Cap: 5 * time.Second},
	})
	context.AfterFunc(ctx, func() { i.fail(errStopped) })
	go reflector.RunWithContext(ctx)
	return i
}

// IsWatchListSemanticsUnSupported makes the Reflector list in pages, which holds less at once.
func (*informer) IsWatchListSemanticsUnSupported() bool { return true }

// list fills the store itself, and gives the Reflector only the version to watch from.
func (i *informer) list(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
	version, err := i.relist(ctx, true)
	if err != nil {
		i.fail(err)
		return nil, err
	}
	list := &unstructured.UnstructuredList{}
	list.SetResourceVersion(version)
	return list, nil
}

// relist replaces the objects. A new start overrules what events have brought, since the server may
// have been restored from a backup; otherwise the newer of the two stays.
func (i *informer) relist(ctx context.Context, isNewStart bool) (version string, err error) {
	objects, version, err := i.cache.server.list(ctx, i.served, i.query, &i.shared)
	if err != nil {
		return "", err
	}
	i.mu.Lock()
	wasSynced, old := i.synced, i.objects
	changed := false
	if isNewStart || !atLeast(i.version, version) {
		keepIdentities(objects, old)
		if i.predatesComparison(version) {
			i.cache.disturb()
		}
		clear(i.compared)
		changed = !slices.Equal(old, objects)
		i.objects, i.lent, i.synced, i.version = objects, false, true, version
	}
	i.mu.Unlock()
	if wasSynced && isNewStart {
		i.cache.disturb()
	}
	if wasSynced && changed {
		i.cache.notify(i.served.kind, true)
	}
	return version, nil
}

// keepIdentities puts the old pointer in the place of each object that has not changed, and so keeps the verdicts on it.
func keepIdentities(objects, old []*object.Object) {
	for n, o := range objects {
		if at, known := object.Search(old, o.Ref); known && versionOf(old[at]) == versionOf(o) {
			objects[n] = old[at]
		}
	}
}

func (i *informer) openWatch(ctx context.Context, options metav1.ListOptions) (events, error) {
	request := i.cache.server.rest.Get().AbsPath(i.served.path(i.query.Namespace, "")).
		Param("watch", "true").Param("allowWatchBookmarks", "true").Param("resourceVersion", options.ResourceVersion)
	if options.TimeoutSeconds != nil {
		request.Param("timeoutSeconds", strconv.FormatInt(*options.TimeoutSeconds, 10))
	}
	request.SetHeader("Accept", acceptJSON)
	if i.query.MetadataOnly {
		request.SetHeader("Accept", acceptMetadata)
	}
	body, err := request.Stream(ctx)
	return events{body, json.NewDecoder(body)}, err
}

func (i *informer) watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	stream, err := i.openWatch(ctx, options)
	if err != nil {
		i.fail(i.served.explain("watch", i.query, err))
		return nil, err
	}
	i.mu.Lock()
	recovered := i.refusal != nil || i.broken
	i.refusal, i.broken = nil, false
	i.mu.Unlock()
	i.settle()
	if recovered {
		i.cache.disturb()
		i.cache.notify(i.served.kind, true)
	}
	return watch.NewStreamWatcherWithLogger(logr.Discard(), stream,
		apierrors.NewClientErrorReporter(http.StatusInternalServerError, http.MethodGet, "ClientWatchDecoding")), nil
}

// errStopped is the answer of an informer that was stopped before it had any.
var errStopped = errors.New("the watch was stopped")

func (i *informer) fail(err error) {
	i.mu.Lock()
	isNews := !i.broken
	i.broken = true
	if isAnswer(err) || !i.synced {
		isNews, i.refusal = isNews || i.refusal == nil || i.refusal.Error() != err.Error(), err
	}
	i.mu.Unlock()
	i.settle()
	if isNews && !errors.Is(err, errStopped) && !errors.Is(err, context.Canceled) {
		i.cache.disturb()
		i.cache.notify(i.served.kind, true)
	}
}

func (i *informer) isBehind() bool {
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.broken && i.refusal == nil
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

// atLeast reports whether a version is known to be no older than another.
func atLeast(version, other string) bool {
	order, err := resourceversion.CompareResourceVersion(version, other)
	return err == nil && order >= 0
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

// errNotSynced is the answer of an informer whose first list is under way.
var errNotSynced = errors.New("the first list has not come yet")

// awaitBriefly waits for the first list until patience after the informer's start, and returns why its objects cannot be had.
func (i *informer) awaitBriefly(patience time.Duration) error {
	select {
	case <-i.settled:
	case <-time.After(time.Until(i.started.Add(patience))):
	}
	select {
	case <-i.settled:
		_, err := i.current()
		return err
	default:
		return errNotSynced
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

// put stores or removes an object unless a newer version is known. It returns the object that was
// there, and whether anyone could see a change. The caller holds the lock.
func (i *informer) put(o *object.Object, deleted bool) (old *object.Object, changed bool) {
	at, known := object.Search(i.objects, o.Ref)
	if known {
		old = i.objects[at]
		if atLeast(versionOf(old), versionOf(o)) && (!deleted || versionOf(old) != versionOf(o)) {
			return old, false
		}
	}
	if i.lent {
		i.objects, i.lent = slices.Clone(i.objects), false
	}
	switch {
	case deleted && known:
		i.objects = slices.Delete(i.objects, at, at+1)
	case deleted:
		return nil, false
	case known:
		i.objects[at] = o
		// A cluster's status changes all the time, and shows in its metadata only as a new version.
		return old, !i.query.MetadataOnly || o.Kind == api.CRD || !reflect.DeepEqual(unversioned(old), unversioned(o))
	default:
		i.objects = slices.Insert(i.objects, at, o)
	}
	return old, true
}

// update stores a newer version of an object, and reports whether anyone could see a change. One
// that the informer lacks was deleted since, and must not come back.
func (i *informer) update(o *object.Object) (changed bool) {
	o = i.shared.compact(o)
	i.mu.Lock()
	defer i.mu.Unlock()
	if object.Contains(i.objects, o.Ref) {
		_, changed = i.put(o, false)
	}
	return changed
}

func unversioned(o *object.Object) object.Fields {
	return o.Content.Map("metadata").With(nil, "resourceVersion").With(nil, "generation")
}

// receive takes in an event, unless a list or another watch has brought it already.
func (i *informer) receive(event any, deleted bool) {
	o := i.shared.compact(i.served.adopt(event.(*unstructured.Unstructured).Object))
	i.mu.Lock()
	var old *object.Object
	changed := false
	if !atLeast(i.version, versionOf(o)) {
		if i.undoesComparison(o) {
			i.cache.disturb() // before anyone can see the object
		}
		old, changed = i.put(o, deleted)
		i.version = versionOf(o)
	}
	i.mu.Unlock()
	if changed {
		i.cache.notify(i.served.kind, old == nil || deleted || generationOf(old) != generationOf(o))
	}
}

func generationOf(o *object.Object) any { return o.Content.Get("metadata", "generation") }

// UpdateResourceVersion takes in a bookmark. It implements cache.ResourceVersionUpdater.
func (i *informer) UpdateResourceVersion(version string) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if atLeast(version, i.version) {
		i.version = version
	}
}

// The methods of cache.ReflectorStore.
func (i *informer) Add(event any) error       { i.receive(event, false); return nil }
func (i *informer) Update(event any) error    { i.receive(event, false); return nil }
func (i *informer) Delete(event any) error    { i.receive(event, true); return nil }
func (*informer) Replace([]any, string) error { return nil }
func (*informer) Resync() error               { return nil }
