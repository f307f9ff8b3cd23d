package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport/spdy"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

// service is a port of a Service in a managed cluster.
type service struct{ scheme, namespace, name, port string }

// serviceAt reads an address of the form NAME.NAMESPACE.svc, with or without the cluster's domain.
func serviceAt(address *url.URL) (found service, inCluster bool) {
	labels := strings.Split(address.Hostname(), ".")
	isLocal := strings.HasSuffix(strings.TrimSuffix(address.Hostname(), "."), ".local")
	if len(labels) < 3 || labels[2] != "svc" || len(labels) > 3 && !isLocal {
		return service{}, false
	}
	port := cmp.Or(address.Port(), map[string]string{"http": "80", "https": "443"}[address.Scheme])
	return service{address.Scheme, labels[1], labels[0], port}, true
}

// proxyTo returns the address of a service's root through the API server's service proxy.
func (s *Server) proxyTo(to service) *url.URL {
	return s.rest.Get().AbsPath("/api/v1/namespaces", to.namespace, "services", to.scheme+":"+to.name+":"+to.port, "proxy").URL()
}

// forwardTo returns a dialer that reaches a ready pod of the service through a port-forward. It
// opens no local port, which other users of the machine could connect to.
func (s *Server) forwardTo(ctx context.Context, to service) (func(context.Context, string, string) (net.Conn, error), error) {
	pod, port, err := s.backendOf(ctx, to)
	if err != nil {
		return nil, err
	}
	address := s.rest.Post().AbsPath("/api/v1/namespaces", to.namespace, "pods", pod, "portforward").URL()
	return func(context.Context, string, string) (net.Conn, error) { return s.forward(ctx, address, port) }, nil
}

func (s *Server) backendOf(ctx context.Context, to service) (pod, port string, err error) {
	stored, err := s.get(ctx, path.Join("/api/v1/namespaces", to.namespace, "services", to.name), acceptJSON)
	if err != nil {
		return "", "", err
	}
	endpoints, err := do[object.Fields](ctx, s, func() *rest.Request {
		return s.rest.Get().AbsPath("/apis/discovery.k8s.io/v1/namespaces", to.namespace, "endpointslices").
			Param("labelSelector", "kubernetes.io/service-name="+to.name)
	})
	if err != nil {
		return "", "", err
	}
	ports := stored.Maps("spec", "ports")
	wanted := slices.IndexFunc(ports, func(p object.Fields) bool { return fmt.Sprint(p["port"]) == to.port })
	if wanted < 0 {
		return "", "", errors.New("the Service has no such port")
	}
	for _, slice := range endpoints.Maps("items") {
		isWanted := func(p object.Fields) bool { return p.String("name") == ports[wanted].String("name") }
		named := slices.IndexFunc(slice.Maps("ports"), isWanted)
		for _, endpoint := range slice.Maps("endpoints") {
			if named >= 0 && endpoint.Get("conditions", "ready") != false && endpoint.String("targetRef", "kind") == "Pod" {
				return endpoint.String("targetRef", "name"), fmt.Sprint(slice.Maps("ports")[named]["port"]), nil
			}
		}
	}
	return "", "", errors.New("the Service has no ready pod")
}

// forward opens one connection to a pod's port, which lasts until ctx ends.
func (s *Server) forward(ctx context.Context, address *url.URL, port string) (net.Conn, error) {
	transport, upgrader, err := spdy.RoundTripperFor(s.config)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address.String(), http.NoBody)
	if err != nil {
		return nil, err
	}
	client := &http.Client{Transport: transport, CheckRedirect: noRedirects}
	connection, _, err := spdy.NegotiateStreaming(upgrader, client, request, "portforward.k8s.io")
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = connection.Close() })
	// The protocol wants a stream for errors first; the data stream ending tells us as much.
	var data io.ReadWriteCloser
	for _, kind := range []string{"error", "data"} {
		headers := http.Header{}
		headers.Set("streamType", kind)
		headers.Set("port", port)
		headers.Set("requestID", "0")
		if data, err = connection.CreateStream(headers); err != nil {
			return nil, err
		}
	}
	ours, theirs := net.Pipe()
	go func() { _, _ = io.Copy(data, theirs); _ = data.Close() }()
	go func() { _, _ = io.Copy(theirs, data); _ = theirs.Close() }()
	return ours, nil
}
