package testenv

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"sync"

	"k8s.io/client-go/rest"
)

// Proxy stands before a real API server, to count requests and to bring about faults.
type Proxy struct {
	// Config reaches the server through the proxy, as its administrator.
	Config *rest.Config

	server    *httptest.Server
	mu        sync.Mutex
	requests  []string
	intercept func(http.ResponseWriter, *http.Request) bool
}

// NewProxy starts a proxy on loopback.
func (s *Server) NewProxy() (*Proxy, error) {
	target, _ := url.Parse(s.Config.Host)
	transport, err := rest.TransportFor(s.Config)
	if err != nil {
		return nil, err
	}
	forward := httputil.NewSingleHostReverseProxy(target)
	forward.Transport, forward.FlushInterval, forward.ErrorLog = transport, -1, log.New(io.Discard, "", 0)
	p := &Proxy{}
	p.server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.mu.Lock()
		p.requests = append(p.requests, r.Method+" "+r.URL.RequestURI()+" "+r.Header.Get("Accept"))
		intercept := p.intercept
		p.mu.Unlock()
		if intercept == nil || !intercept(w, r) {
			forward.ServeHTTP(w, r)
		}
	}))
	p.Config = &rest.Config{Host: p.server.URL}
	return p, nil
}

// Intercept sets a function that sees each request first, and returns true if it has answered it.
func (p *Proxy) Intercept(intercept func(http.ResponseWriter, *http.Request) bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.intercept = intercept
}

// Requests returns those seen so far, each as "METHOD URI ACCEPT".
func (p *Proxy) Requests() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.requests)
}

// Cut closes every open connection, and with them every watch.
func (p *Proxy) Cut() { p.server.CloseClientConnections() }

// Close stops the proxy.
func (p *Proxy) Close() {
	p.Cut()
	p.server.Close()
}
