package plugin_test

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/dev/testenv"
)

const (
	lib    = "lib.projectsveltos.io/v1beta1"
	config = "config.projectsveltos.io/v1beta1"
)

// The live tests take turns on two servers: a management cluster, and a managed one.
var servers [2]*testenv.Server

func stopServers() {
	for _, server := range servers {
		if server != nil {
			server.Stop()
		}
	}
}

// cluster is one test's use of a server. It starts with the CRDs and no objects.
type cluster struct {
	*testenv.Server
	t *testing.T
	// proxy is what the plugin connects through, unless kubeconfig is changed.
	proxy      *testenv.Proxy
	kubeconfig string
}

func management(t *testing.T) *cluster { return open(t, 0) }

func open(t *testing.T, which int) *cluster {
	t.Helper()
	if testing.Short() {
		t.Skip("needs an API server")
	}
	if servers[which] == nil {
		server, err := testenv.Start(context.Background())
		must(t, err)
		servers[which] = server
		crds, err := testenv.CRDs()
		must(t, err, server.Install(t.Context(), crds...))
	}
	c := &cluster{Server: servers[which], t: t}
	c.wipe()
	var err error
	c.proxy, err = c.NewProxy()
	must(t, err)
	t.Cleanup(c.proxy.Close)
	c.connectAs(c.proxy.Config)
	return c
}

func (c *cluster) connectAs(config *rest.Config) {
	c.kubeconfig = writeFile(c.t, "kubeconfig", string(testenv.Kubeconfig(config)))
}

func (c *cluster) wipe() {
	for apiVersion, kinds := range map[string]string{
		lib: "SveltosCluster ManagementClusterClassifier ManagementClusterClassifierReport Classifier ClassifierReport", config: "ClusterProfile ClusterSummary",
		"cluster.x-k8s.io/v1beta2": "Cluster", "audit.example.com/v1": "Scan", "about.k8s.io/v1beta1": "ClusterProperty",
		"kubectl-sveltos.io/v1alpha1": "PropertyClassifier", "v1": "ConfigMap Secret", "apps/v1": "Deployment", "batch/v1": "Job",
	} {
		for kind := range strings.FieldsSeq(kinds) {
			namespaces := map[string]bool{}
			for _, o := range c.list(apiVersion, kind) {
				if namespaces[o.Namespace] = o.Namespace != "kube-system"; o.Content.Get("metadata", "finalizers") != nil {
					c.patch(o, `{"metadata": {"finalizers": null}}`)
				}
			}
			for namespace, ours := range namespaces {
				if ours {
					must(c.t, c.Resource(apiVersion, kind, namespace).DeleteCollection(c.t.Context(),
						metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)}, metav1.ListOptions{}))
				}
			}
		}
	}
}

func parse(t testing.TB, manifests ...string) []*object.Object {
	t.Helper()
	objects, err := testenv.Parse(manifests...)
	must(t, err)
	return objects
}

func writeFile(t testing.TB, name string, documents ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, []byte(strings.Join(documents, "\n---\n")), 0o600))
	return path
}

func (c *cluster) put(manifests ...string) {
	c.t.Helper()
	must(c.t, c.Put(c.t.Context(), parse(c.t, manifests...)...))
}

func (c *cluster) delete(manifests ...string) {
	c.t.Helper()
	must(c.t, c.Delete(c.t.Context(), parse(c.t, manifests...)...))
}

func (c *cluster) patch(o *object.Object, patch string, subresource ...string) {
	c.t.Helper()
	_, err := c.Resource(o.APIVersion(), o.Kind.Name, o.Namespace).Patch(c.t.Context(), o.Name, types.MergePatchType, []byte(patch), metav1.PatchOptions{}, subresource...)
	must(c.t, err)
}

func (c *cluster) list(apiVersion, kind string) (objects []*object.Object) {
	c.t.Helper()
	c.eventually(func() (err error) { objects, err = c.List(c.t.Context(), apiVersion, kind); return err })
	return objects
}

func (c *cluster) eventually(check func() error) {
	c.t.Helper()
	must(c.t, testenv.Eventually(c.t.Context(), check))
}

// fleetLabels are clusters' labels by namespace/name.
type fleetLabels = map[string]map[string]string

func labelsOf(objects []*object.Object) fleetLabels {
	labels := fleetLabels{}
	for _, o := range objects {
		if o.Kind.Name == "Cluster" || o.Kind.Name == "SveltosCluster" {
			labels[o.Path()] = o.Labels()
		}
	}
	return labels
}

func (c *cluster) clusters() []*object.Object {
	return slices.Concat(c.list(lib, "SveltosCluster"), c.list("cluster.x-k8s.io/v1beta2", "Cluster"))
}

// brief writes labels as "a:tier=gold,zone=west b:".
func brief(labels fleetLabels) string {
	var clusters []string
	for _, path := range slices.Sorted(maps.Keys(labels)) {
		var pairs []string
		for _, key := range slices.Sorted(maps.Keys(labels[path])) {
			pairs = append(pairs, key+"="+labels[path][key])
		}
		clusters = append(clusters, strings.TrimPrefix(path, "fleet/")+":"+strings.Join(pairs, ","))
	}
	return strings.Join(clusters, " ")
}

func (c *cluster) checkLabels(want string) error {
	if got := brief(labelsOf(c.clusters())); got != want {
		return fmt.Errorf("the labels are\n%.2000s\nwant\n%.2000s", got, want)
	}
	return nil
}

func (c *cluster) wantLabels(want string) {
	c.t.Helper()
	must(c.t, c.checkLabels(want))
}

func (c *cluster) awaitLabels(want string) {
	c.t.Helper()
	c.eventually(func() error { return c.checkLabels(want) })
}

// requests returns those through the proxy that match a pattern.
func (c *cluster) requests(pattern string) []string {
	return slices.DeleteFunc(c.proxy.Requests(), func(request string) bool { return !regexp.MustCompile(pattern).MatchString(request) })
}

const anyWrite = "^(POST|PUT|PATCH|DELETE) "

// writesOf returns the writes that the plugin makes during work.
func (c *cluster) writesOf(work func()) []string {
	before := len(c.requests(anyWrite))
	work()
	return c.requests(anyWrite)[before:]
}

// process is a run of the plugin.
type process struct {
	t              testing.TB
	cmd            *exec.Cmd
	stdout, stderr syncBuffer
}

type syncBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *syncBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *syncBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

func start(t testing.TB, args ...string) *process {
	t.Helper()
	p := &process{t: t, cmd: exec.CommandContext(t.Context(), "kubectl-sveltos", args...)}
	p.cmd.Stdout, p.cmd.Stderr = &p.stdout, &p.stderr
	must(t, p.cmd.Start())
	t.Cleanup(func() {
		if _ = p.cmd.Wait(); t.Failed() { // the test's context has ended it
			t.Logf("%v said:\n%.3000s", args, p.output())
		}
	})
	return p
}

func (c *cluster) start(args ...string) *process {
	return start(c.t, append(args, "--kubeconfig", c.kubeconfig)...)
}

func (c *cluster) run(status int, args ...string) *process {
	c.t.Helper()
	return c.start(args...).ends(status)
}

// watch starts `classify --watch`, and returns once its first pass is done.
func (c *cluster) watch(args ...string) *process {
	c.t.Helper()
	return c.start(append([]string{"classify", "--watch"}, args...)...).awaits("watching")
}

func (p *process) output() string { return p.stdout.String() + p.stderr.String() }

func (p *process) ends(status int) *process {
	p.t.Helper()
	if _ = p.cmd.Wait(); p.cmd.ProcessState.ExitCode() != status {
		p.t.Fatalf("%v: %v, want status %d", p.cmd.Args, p.cmd.ProcessState, status)
	}
	return p
}

func (p *process) stop() *process {
	p.t.Helper()
	must(p.t, p.cmd.Process.Signal(syscall.SIGTERM))
	return p.ends(0)
}

func (p *process) missing(patterns []string) (err error) {
	for _, pattern := range patterns {
		if wanted := !strings.HasPrefix(pattern, "!"); regexp.MustCompile("(?m)"+strings.TrimPrefix(pattern, "!")).MatchString(p.output()) != wanted {
			err = cmp.Or(err, fmt.Errorf("%v: the output does not fit %s", p.cmd.Args, pattern))
		}
	}
	return err
}

// says checks the output against patterns. One that starts with ! must not match.
func (p *process) says(patterns ...string) *process {
	p.t.Helper()
	must(p.t, p.missing(patterns))
	return p
}

func (p *process) awaits(patterns ...string) *process {
	p.t.Helper()
	must(p.t, testenv.Eventually(p.t.Context(), func() error { return p.missing(patterns) }))
	return p
}

func (p *process) report() (report jsonReport) {
	p.t.Helper()
	must(p.t, json.Unmarshal([]byte(p.stdout.String()), &report))
	return report
}
