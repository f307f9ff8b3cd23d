package live

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

const (
	pageSize = 500
	// maxObjects ends a list whose pages never do.
	maxObjects = 2_000_000
)

// fetch asks the server for a query's objects.
func (s *Server) fetch(ctx context.Context, query object.Query) ([]*object.Object, error) {
	if s.guesses && query.Version != "" && query.Name == "" && isAddressable(query) {
		guess := resource{query.Kind, query.Version, GuessPlural(query.Kind), true}
		if objects, _, err := s.list(ctx, guess, query, nil); err == nil || !isAnswer(err) {
			return objects, err
		}
	}
	served, err := s.resolve(ctx, query)
	if err != nil {
		return nil, err
	}
	if query.Name != "" && (query.Namespace != "" || !served.namespaced) {
		content, err := s.get(ctx, served.path(query.Namespace, query.Name), acceptJSON)
		if apierrors.IsNotFound(err) {
			return nil, nil
		} else if err != nil {
			return nil, served.explain("get", query, err)
		}
		return []*object.Object{served.adopt(content)}, nil
	}
	objects, _, err := s.list(ctx, served, query, nil)
	return objects, err
}

type page struct {
	Kind     string `json:"kind"`
	Metadata struct {
		Continue        string `json:"continue"`
		ResourceVersion string `json:"resourceVersion"`
	} `json:"metadata"`
	Items []map[string]any `json:"items"`
}

// list reads all pages, and returns the version of the list. shared may be nil.
func (s *Server) list(
	ctx context.Context, served resource, query object.Query, shared *compactor,
) (objects []*object.Object, version string, err error) {
	accept := acceptJSON
	if query.MetadataOnly {
		accept = acceptMetadataList
	}
	const restarts = 3
	for next, expiries, pages := "", 0, 0; len(objects) <= maxObjects && pages <= maxObjects/pageSize*restarts; pages++ {
		reply, err := do[page](ctx, s, func() *rest.Request {
			request := s.rest.Get().AbsPath(served.path(query.Namespace, "")).SetHeader("Accept", accept)
			request.Param("limit", strconv.Itoa(pageSize))
			if next != "" {
				request.Param("continue", next)
			}
			return request
		})
		kind, isList := strings.CutSuffix(reply.Kind, "List")
		switch {
		case apierrors.IsResourceExpired(err) && expiries < restarts:
			objects, next, expiries = nil, "", expiries+1
			continue
		case err != nil:
			return nil, "", served.explain("list", query, err)
		case !isList: // and an empty list would remove labels
			return nil, "", fmt.Errorf("cannot list %s: the reply is not a list", served.kind)
		case strings.EqualFold(kind, served.kind.Name):
			served.kind.Name = kind
		}
		for _, item := range reply.Items {
			objects = append(objects, shared.compact(served.adopt(item)))
		}
		if next = reply.Metadata.Continue; next == "" {
			object.Sort(objects)
			return query.Narrow(objects), reply.Metadata.ResourceVersion, nil
		}
	}
	return nil, "", fmt.Errorf("cannot list %s: the list is over the limit of %d objects", served.kind, maxObjects)
}

// adopt returns a server's object, whose type a list or a metadata reply leaves out.
func (r resource) adopt(content object.Fields) *object.Object {
	if content == nil {
		content = object.Fields{}
	}
	content["apiVersion"], content["kind"] = r.kind.APIVersion(r.version), r.kind.Name
	return object.New(content, object.Origin{InCluster: true})
}

// explain words an error in the user's terms. A refusal gives the RBAC rule that is missing.
func (r resource) explain(verb string, query object.Query, err error) error {
	switch {
	case err == nil:
		return nil
	case apierrors.IsNotFound(err):
		return query.NotServed()
	case apierrors.IsForbidden(err):
		verbs := verb
		if verb == "list" || verb == "watch" {
			verbs = "get, list, watch"
		}
		rule := fmt.Sprintf("{apiGroups: [%q], resources: [%q], verbs: [%s]}", r.kind.Group, r.plural, verbs)
		return &refusal{err, fmt.Sprintf("it is forbidden to %s %s; the missing RBAC rule is %s", verb, r.kind, rule)}
	}
	return fmt.Errorf("cannot %s %s: %w", verb, r.kind, err)
}

// refusal is a server's error in other words.
type refusal struct {
	cause error
	text  string
}

func (r *refusal) Error() string      { return r.text }
func (r *refusal) Unwrap() error      { return r.cause }
func (*refusal) Is(target error) bool { return target == object.ErrForbidden }
