// Package live is everything that talks to a cluster: it lists, watches, writes, reaches managed
// clusters and runs probes. What to make of the answers is the engine's to decide, and when to ask is package watch's.
package live

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"
	kjson "sigs.k8s.io/json"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

const (
	// fieldManager must not start with "kubectl": Flux takes over the fields of such managers.
	fieldManager   = "sveltos-classify"
	requestTimeout = time.Minute
	maxReplyBytes  = 256 << 20

	acceptJSON         = "application/json"
	acceptMetadata     = acceptJSON + ";as=PartialObjectMetadata;g=meta.k8s.io;v=v1," + acceptJSON
	acceptMetadataList = acceptJSON + ";as=PartialObjectMetadataList;g=meta.k8s.io;v=v1," + acceptJSON
)

// Server is one API server. Replies are decoded once, straight into plain values.
type Server struct {
	config    *rest.Config
	http      *http.Client
	rest      *rest.RESTClient
	discovery discoveryCache
	// guesses is set for managed clusters, where a kind's resource is looked up only if the usual name fails.
	guesses bool
}

// NewServer returns a Server. It does not connect yet.
func NewServer(config *rest.Config) (*Server, error) {
	config = rest.CopyConfig(config)
	config.QPS = -1 // concurrency is bounded here, and the server has its own fairness
	config.UserAgent = fieldManager + "/" + engine.Version()
	config.WarningHandlerWithContext = rest.NoWarnings{}
	scheme := runtime.NewScheme()
	metav1.AddToGroupVersion(scheme, metav1.Unversioned)
	if err := metav1.AddMetaToScheme(scheme); err != nil {
		return nil, err
	}
	config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	// A redirect would carry the credentials to an address that nobody named.
	client = &http.Client{
		Transport:     limitedReplies{cmp.Or(client.Transport, http.DefaultTransport), maxReplyBytes},
		Timeout:       client.Timeout,
		CheckRedirect: noRedirects,
	}
	restClient, err := rest.UnversionedRESTClientForConfigAndClient(config, client)
	return &Server{config: config, http: client, rest: restClient}, err
}

func noRedirects(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

// limitedReplies ends a reply with an error past a size. A watch has no end, and is let through.
type limitedReplies struct {
	next  http.RoundTripper
	bytes int64
}

func (l limitedReplies) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := l.next.RoundTrip(request)
	if err == nil && !request.URL.Query().Has("watch") {
		response.Body = http.MaxBytesReader(nil, response.Body, l.bytes)
	}
	return response, err
}

// WrappedRoundTripper lets client-go's helpers reach the transport.
func (l limitedReplies) WrappedRoundTripper() http.RoundTripper { return l.next }

// explainLimit words the error for a reply past its limit.
func explainLimit(err error) error {
	if tooLarge, is := errors.AsType[*http.MaxBytesError](err); is {
		return fmt.Errorf("the reply is over the limit of %d MiB", tooLarge.Limit>>20)
	}
	return err
}

// do sends the request that build returns and decodes the reply. client-go repeats a request
// that is refused with Retry-After; this also waits out a 429 that has none.
func do[T any](ctx context.Context, s *Server, build func() *rest.Request) (reply T, err error) {
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(s.config.Timeout, requestTimeout))
	defer cancel()
	backoff := wait.Backoff{Steps: 8, Duration: 50 * time.Millisecond, Factor: 2, Jitter: 0.5}
	err = retry.OnError(backoff, apierrors.IsTooManyRequests, func() error {
		result := build().Do(ctx)
		if err := result.Error(); err != nil {
			return explainLimit(err)
		}
		body, _ := result.Raw()
		return kjson.UnmarshalCaseSensitivePreserveInts(body, &reply)
	})
	return reply, err
}

// send writes body with a verb, and returns the object that the server then holds.
func (s *Server) send(ctx context.Context, verb, path string, body object.Fields, options writeOptions) (object.Fields, error) {
	text, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	return do[object.Fields](ctx, s, func() *rest.Request {
		request := s.rest.Verb(verb).AbsPath(path).SetHeader("Accept", cmp.Or(options.accept, acceptJSON)).Body(text)
		if request.SetHeader("Content-Type", acceptJSON); verb == http.MethodPatch {
			request.SetHeader("Content-Type", "application/merge-patch+json")
		}
		if verb != http.MethodDelete {
			request.Param("fieldManager", fieldManager)
		}
		if options.dryRun {
			request.Param("dryRun", metav1.DryRunAll)
		}
		return request
	})
}

type writeOptions struct {
	accept string
	dryRun bool
}

// remove deletes an object, and its dependents, if it is still the one that was read.
func (s *Server) remove(ctx context.Context, path string, read object.Fields, precondition string) error {
	_, err := s.send(ctx, http.MethodDelete, path, object.Fields{
		"apiVersion": "v1", "kind": "DeleteOptions", "propagationPolicy": "Background",
		"preconditions": map[string]any{precondition: read.String("metadata", precondition)},
	}, writeOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

func (s *Server) get(ctx context.Context, path, accept string) (object.Fields, error) {
	return do[object.Fields](ctx, s, func() *rest.Request { return s.rest.Get().AbsPath(path).SetHeader("Accept", accept) })
}

// isAnswer reports whether an error is the server's own word on a request, and not trouble in reaching it.
func isAnswer(err error) bool {
	return errors.Is(err, object.ErrNotServed) || apierrors.IsForbidden(err) || apierrors.IsNotFound(err) ||
		apierrors.IsMethodNotSupported(err) || apierrors.IsBadRequest(err)
}
