package plugin_test

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"k8s.io/streaming/pkg/httpstream"
	"k8s.io/streaming/pkg/httpstream/spdy"

	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/dev/testenv"
)

// metricCheck passes while its query, `ratio`, is at most 0.05.
func metricCheck(address, more string) string {
	return fmt.Sprintf("  - name: errors\n    featureID: Helm\n    metricSource: {url: %q%s}\n    metricQueries: [{name: ratio, query: 'ratio'}, {name: limit, query: '0.05'}]\n"+
		"    script: 'function evaluate() return {healthy = not (metrics.ratio > metrics.limit), message = \"at \" .. metrics.ratio} end'\n", address, more)
}

func metricServer(t *testing.T, handle http.HandlerFunc) string {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	return server.URL
}

func reply(w http.ResponseWriter, result string) {
	_, _ = io.WriteString(w, `{"status": "success", "data": {"resultType": `+result+`}}`)
}

// tries runs one check on the cluster a, from a file.
func (c *cluster) tries(status int, check string, flags ...string) *process {
	c.t.Helper()
	return c.run(status, append([]string{"validate", "--live", "--trust-files", "-f", writeFile(c.t, "check.yaml", checked(check))}, flags...)...)
}

func TestMetricChecksAgainstARealPrometheus(t *testing.T) {
	if _, err := exec.LookPath("prometheus"); err != nil {
		t.Skip("prometheus is not on PATH")
	}
	c, inside := twoClusters(t)
	address := testenv.FreeAddress()
	prometheus := exec.CommandContext(t.Context(), "prometheus", "--web.listen-address", address, "--web.route-prefix=/prom", "--storage.tsdb.path", t.TempDir(),
		"--config.file", writeFile(t, "prometheus.yml", "global: {}"))
	must(t, prometheus.Start())
	t.Cleanup(func() { _ = prometheus.Wait() })
	c.eventually(func() error { return get(t, "http://"+address+"/prom/-/ready") })

	asks := func(query string) string {
		return strings.Replace(metricCheck("http://"+address, ", path: /prom/api/v1/query"), "'ratio'", "'"+query+"'", 1)
	}
	c.tries(0, asks("sum(vector(1)) / sum(vector(100))"))
	c.tries(1, asks("1 / 10")).says("unhealthy +base .* at 0.1")
	for query, want := range map[string]string{
		"vector(0) / vector(0)": "gives NaN", "absent_series": "gives no series", "sum(": "parse error", `"text"`: "fails|not one number", "vector(0)[1m:30s]": "not one number",
		`vector(0) or label_replace(vector(0), "a", "b", "", "")`: "gives 2 series",
	} {
		c.tries(1, asks(query)).says("unknown +base .*(" + want + ")")
	}

	inside.serve(address)
	c.tries(0, strings.Replace(metricCheck("http://metrics.app.svc:9090/prom", ""), "'ratio'", "'0'", 1))
}

func get(t *testing.T, address string) error {
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, address, http.NoBody)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	return cmp.Or(response.Body.Close(), differs(response.Status, "200 OK"))
}

func TestAMetricSourceThatMisbehavesIsAnErrorOnItsCheckAlone(t *testing.T) {
	c, inside := twoClusters(t)
	inside.put(deployment("web", 2), secret("app", "access", "token", "hunter2"))
	for want, handle := range map[string]http.HandlerFunc{
		"server error: 500":       func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) },
		"no answer within 2s":     func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
		"after 10 redirects":      func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/again", http.StatusFound) },
		"not one number|bad_resp": func(w http.ResponseWriter, _ *http.Request) { reply(w, `"vector", "result": [null]`) },
		"over the limit of 4 MiB": func(w http.ResponseWriter, r *http.Request) {
			for r.Context().Err() == nil {
				_, _ = w.Write(bytes.Repeat([]byte(" "), 1<<16))
			}
		},
		`refused Bearer \(withheld\)`: func(w http.ResponseWriter, r *http.Request) {
			w.WriteHeader(http.StatusBadRequest)
			_, _ = io.WriteString(w, `{"status": "error", "errorType": "bad_data", "error": "refused `+r.Header.Get("Authorization")+`"}`) //nolint:gosec // a source that echoes the credential
		},
	} {
		check := metricCheck(metricServer(t, handle), ", secretRef: {namespace: app, name: access}") + celCheck
		results := c.tries(1, check, "--cluster-timeout=2s", "-o", "json").says(want, "!hunter2").report().Clusters[0].Profiles[0].Checks
		if results[0].Outcome != "error" || results[1].Outcome != "pass" {
			t.Errorf("%s: %+v", want, results)
		}
	}
}

// redirecting is a metric source that answers only after a redirect, and only with its query string.
func redirecting(target string, authorizations *syncBuffer) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		switch {
		case strings.HasPrefix(r.URL.Path, "/old"):
			http.Redirect(w, r, target+"/new?"+r.URL.RawQuery, http.StatusFound) //nolint:gosec // the test names the target
		case r.URL.Path == "/new" && r.URL.Query().Get("tenant") == "shops" && r.URL.Query().Has("query"):
			_, _ = fmt.Fprintf(authorizations, "[%s]", r.Header.Get("Authorization"))
			reply(w, `"scalar", "result": [0, "0.05"]`)
		case !strings.HasSuffix(r.URL.Path, "/ready"):
			http.NotFound(w, r)
		}
	}
}

func TestARedirectIsFollowedAndCarriesNoCredentialsElsewhere(t *testing.T) {
	c, inside := twoClusters(t)
	c.register("a", testenv.Kubeconfig(inside.Config))
	inside.put(secret("app", "access", "token", "hunter2"))
	const path, access, service = ", path: 'old?tenant=shops'", ", secretRef: {namespace: app, name: access}", "http://metrics.app.svc:9090"
	var seen syncBuffer
	home := metricServer(t, redirecting("", &seen))
	leaves := metricServer(t, redirecting(home, &seen))
	for _, each := range []struct{ behindService, url, more, want string }{
		{"", home, access, "Bearer hunter2"},
		{"", leaves, access, ""},
		{home, service, "", ""},
		{home, service, access, "Bearer hunter2"},
		{leaves, service, "", ""}, // and never the cluster's own
		{leaves, service, access, ""},
	} {
		if each.behindService != "" {
			inside.serve(strings.TrimPrefix(each.behindService, "http://"))
		}
		before := len(seen.String())
		c.tries(0, metricCheck(each.url, path+each.more))
		wantText(t, seen.String()[before:], strings.Repeat("["+each.want+"]", 2))
	}
}

// serve makes a server on loopback the one pod behind the Service metrics.app.svc:9090.
func (c *cluster) serve(address string) {
	_, port, _ := net.SplitHostPort(address)
	kubelet := httptest.NewTLSServer(http.HandlerFunc(forwardPort))
	c.t.Cleanup(kubelet.Close)
	node, _ := url.Parse(kubelet.URL)
	c.put("{apiVersion: v1, kind: Node, metadata: {name: node}, status: {addresses: [{type: InternalIP, address: 127.0.0.1}], daemonEndpoints: {kubeletEndpoint: {Port: " + node.Port() + "}}}}")
	if len(c.list("v1", "Pod")) == 0 {
		c.put("{apiVersion: v1, kind: Service, metadata: {name: metrics, namespace: app}, spec: {ports: [{name: web, port: 9090, targetPort: web}]}}",
			"{apiVersion: v1, kind: Pod, metadata: {name: metrics, namespace: app}, spec: {nodeName: node, containers: [{name: x, image: x}]}, status: {podIP: 127.0.0.1, podIPs: [{ip: 127.0.0.1}]}}")
	}
	// A server refuses an endpoint on loopback, so this one goes straight into its store.
	slice, _ := json.Marshal(parse(c.t, `{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, metadata: {name: metrics, namespace: app, labels: {kubernetes.io/service-name: metrics}},
  addressType: IPv4, ports: [{name: web, port: `+port+`}], endpoints: [{addresses: [127.0.0.1], conditions: {ready: true}, targetRef: {kind: Pod, namespace: app, name: metrics}}]}`)[0].Content)
	body, _ := json.Marshal(map[string][]byte{"key": []byte("/registry/endpointslices/app/metrics"), "value": slice})
	request, _ := http.NewRequestWithContext(c.t.Context(), http.MethodPost, c.EtcdURL+"/v3/kv/put", bytes.NewReader(body))
	response, err := http.DefaultClient.Do(request)
	must(c.t, err)
	must(c.t, response.Body.Close(), differs(response.Status, "200 OK"))
	c.eventually(func() error {
		return get(c.t, c.proxy.Config.Host+"/api/v1/namespaces/app/services/metrics:9090/proxy/prom/-/ready")
	})
}

// forwardPort is the kubelet's side of a port-forward, for pods that are ports on loopback.
func forwardPort(w http.ResponseWriter, r *http.Request) {
	if _, err := httpstream.Handshake(r, w, []string{"portforward.k8s.io"}); err != nil {
		return
	}
	connection := spdy.NewResponseUpgrader().UpgradeResponse(w, r, func(stream httpstream.Stream, replied <-chan struct{}) error {
		go func() {
			if <-replied; stream.Headers().Get("streamType") != "data" {
				return
			}
			if pod, err := new(net.Dialer).DialContext(r.Context(), "tcp", "127.0.0.1:"+stream.Headers().Get("port")); err == nil {
				go func() { _, _ = io.Copy(pod, stream); _ = pod.Close() }()
				_, _ = io.Copy(stream, pod)
			}
			_ = stream.Close()
		}()
		return nil
	})
	if connection != nil {
		<-connection.CloseChan()
	}
}

func TestAServiceIsReachedThroughTheAPIServer(t *testing.T) {
	c, inside := twoClusters(t)
	c.register("a", testenv.Kubeconfig(inside.Config))
	var authorization atomic.Value
	inside.serve(strings.TrimPrefix(metricServer(t, func(w http.ResponseWriter, r *http.Request) {
		authorization.Store(r.Header.Get("Authorization"))
		reply(w, `"scalar", "result": [0, "0.05"]`)
	}), "http://"))
	inside.put(secret("app", "token", "token", "hunter2"), "{apiVersion: v1, kind: Secret, metadata: {name: basic, namespace: app}, stringData: {username: u, password: p}}")
	for more, want := range map[string]string{
		"": "", // and never the cluster's own credentials
		", path: ../../../../../../../../api/v1/secrets": "",
		", secretRef: {namespace: app, name: token}":     "Bearer hunter2",
		", secretRef: {namespace: app, name: basic}":     "Basic " + base64.StdEncoding.EncodeToString([]byte("u:p")),
	} {
		authorization.Store("no request")
		c.tries(0, metricCheck("http://metrics.app.svc.cluster.local:9090", more))
		wantText(t, authorization.Load().(string), want)
	}
	c.tries(1, metricCheck("http://metrics.app.svc:1", ", secretRef: {namespace: app, name: token}")).says("the Service has no such port")
}
