package plugin_test

import (
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/dev/fleetgen"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/dev/testenv"
)

const (
	idProperty  = "cluster.clusterset.k8s.io"
	setProperty = "clusterset.k8s.io"
)

// register adds a ready SveltosCluster whose kubeconfig Secret holds the text.
func (c *cluster) register(name string, kubeconfig []byte) {
	c.put(sveltosCluster(name, "status: {ready: true}"), secret("fleet", name+"-sveltos-kubeconfig", "any", string(kubeconfig)))
}

// twoClusters returns a management cluster, and the inside of its one managed cluster, a.
func twoClusters(t *testing.T) (c, inside *cluster) {
	c, inside = management(t), open(t, 1)
	c.register("a", testenv.Kubeconfig(inside.proxy.Config))
	return c, inside
}

const (
	replicated = `apiVersion: lib.projectsveltos.io/v1beta1
kind: Classifier
metadata: {name: replicated}
spec:
  classifierLabels: [{key: app, value: up}]
  kubernetesVersionConstraints: [{comparison: GreaterThan, version: 1.30.0}]
  deployedResourceConstraint:
    resourceSelectors:
    - {group: apps, version: v1, kind: Deployment, namespace: app, evaluate: 'function evaluate() return {matching = obj.status.availableReplicas == 2} end'}`
	bySet = "{apiVersion: kubectl-sveltos.io/v1alpha1, kind: PropertyClassifier, metadata: {name: about}, spec: {properties: [{name: clusterset.k8s.io, label: set}]}}"
)

func TestClassifiersLookIntoManagedClusters(t *testing.T) {
	c, inside := twoClusters(t)
	inside.put(deployment("web", 2), clusterProperty(setProperty, "shops"))
	absent := strings.NewReplacer("replicated", "absent", "key: app", "key: other", "group: apps", "group: absent.example.com").Replace(replicated)
	kubeconfig := string(testenv.Kubeconfig(inside.Config))
	c.put(replicated, bySet, absent,
		"{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: capi, namespace: fleet}}", secret("fleet", "capi-kubeconfig", "value", kubeconfig),
		sveltosCluster("named", "spec: {kubeconfigName: capi-kubeconfig, kubeconfigKeyName: value}"), sveltosCluster("pull", "spec: {pullMode: true}"))
	c.run(0, "classify", "--apply").says("--managed-context fleet/pull=CONTEXT")
	c.wantLabels("a:app=up,set=shops capi:app=up,set=shops named:app=up,set=shops pull:")
	if all := inside.requests("^GET /apis?(\\?| )|apps.*deployments"); len(all) != 1 {
		t.Errorf("the cluster was asked for discovery, or for a kind twice: %v", all)
	}
	// The management cluster's own context stands in for that of the cluster.
	c.put(clusterProperty(setProperty, "own"))
	c.run(0, "classify", "--cluster", "pull", "--managed-context", "fleet/pull=test").says(`\+set=own`)

	watch := c.watch("--poll-interval", "100ms", "--cluster", "a")
	inside.put(deployment("web", 1))
	watch.awaits("fleet/a -app=up").stop()
}

func TestAClusterThatCannotBeLookedIntoKeepsItsLabels(t *testing.T) {
	c, inside := twoClusters(t)
	inside.put(deployment("web", 2))
	good := string(testenv.Kubeconfig(inside.Config))
	silent, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0") // it accepts, and never answers
	must(t, err)
	defer func() { _ = silent.Close() }()
	marker, token := filepath.Join(t.TempDir(), "ran"), "token: "+inside.Config.BearerToken
	faults := map[string][2]string{
		"exec":     {strings.Replace(good, token, "exec: {apiVersion: client.authentication.k8s.io/v1, command: touch, args: ["+marker+"], interactiveMode: Never}", 1), "which runs a command"},
		"provider": {strings.Replace(good, token, "auth-provider: {name: oidc}", 1), "auth-provider"},
		"file":     {strings.Replace(good, token, "tokenFile: "+marker, 1), "names a local file"},
		"garbled":  {"token: [" + inside.Config.BearerToken, "does not parse"},
		"hangs":    {string(testenv.Kubeconfig(&rest.Config{Host: "http://" + silent.Addr().String()})), "did not answer within 2s"},
		"refuses":  {string(testenv.Kubeconfig(&rest.Config{Host: "http://" + testenv.FreeAddress()})), "connection refused"},
		"no-key":   {good, `has no key "other"`},
		"missing":  {good, "does not exist"},
	}
	for name := range faults {
		c.register(name, []byte(good))
	}
	c.put(replicated)
	c.run(0, "classify", "--apply")
	before := brief(labelsOf(c.clusters()))
	for name, fault := range faults {
		c.put(secret("fleet", name+"-sveltos-kubeconfig", "any", fault[0]))
	}
	c.delete(secret("fleet", "missing-sveltos-kubeconfig", "any", "x"))
	c.patch(parse(t, sveltosCluster("no-key"))[0], `{"spec": {"kubeconfigKeyName": "other"}}`)
	inside.put(deployment("web", 0))

	run := c.run(0, "classify", "--apply", "--cluster-timeout", "2s").says("!" + inside.Config.BearerToken)
	for name, fault := range faults {
		run.says("warning: SveltosCluster/fleet/" + name + ": cannot look into the cluster: .*" + fault[1])
	}
	c.wantLabels(strings.Replace(before, "a:app=up", "a:", 1))
	if _, err := os.Stat(marker); err == nil {
		t.Error("a kubeconfig's command was run")
	}

	c.put(secret("fleet", "hangs-sveltos-kubeconfig", "any", strings.Replace(good, inside.Config.BearerToken, inside.UserToken, 1)))
	c.run(1, "classify", "--cluster", "hangs").says(`forbidden to list Deployment.apps; the missing RBAC rule`, "no label changes")
}

func TestPropertiesAreEditedOnlyWithinTheRules(t *testing.T) {
	c, inside := twoClusters(t)
	c.register("own", testenv.Kubeconfig(c.Config))
	c.put(clusterProperty(idProperty, "north"), clusterProperty(setProperty, "shops"))
	watch := c.start("properties", "watch").awaits("watching 2 clusters")
	edit := func(status int, args string) *process {
		t.Helper()
		var run *process
		if writes := inside.writesOf(func() { run = c.run(status, strings.Fields("properties "+args+" --cluster a")...) }); status != 0 && len(writes) > 0 {
			t.Errorf("%s was refused, and wrote %v", args, writes)
		}
		return run
	}
	edit(1, "set "+setProperty+" shops").says("must have an ID")
	edit(1, "set "+idProperty+" Not_DNS").says("RFC 1123")
	edit(0, "set "+idProperty+" north")
	edit(1, "set "+setProperty+" shops").says("SveltosCluster/fleet/own already has the ID")
	edit(0, "set "+idProperty+"=south")
	c.put(sveltosCluster("lost"))
	edit(1, "set "+setProperty+" shops").says("uniqueness is unproven")
	edit(0, "set "+setProperty+" shops --force")
	watch.awaits("fleet/a: it joins the ClusterSet shops")
	edit(1, "set "+setProperty+" labs").says("unset it first")
	edit(1, "set "+idProperty+" east").says("cannot change while")
	edit(1, "unset "+idProperty).says("cannot change while")
	edit(0, "set rack.kubernetes.io r1").says("reserved suffix")
	edit(0, "get "+idProperty).says("^south$")
	c.run(0, "properties").says(`fleet/a +south +shops +rack.kubernetes.io=r1`, `fleet/lost +<unknown>`)

	inside.put(clusterProperty(setProperty, "labs"))
	watch.awaits("fleet/a: it moves from the ClusterSet shops to labs")
	inside.run(0, "properties", "unset", setProperty) // on the current context
	watch.awaits("fleet/a: it leaves the ClusterSet labs").stop()
	edit(1, "get "+setProperty)

	// An older cluster serves only v1alpha1, and one without the CRD gets a clear message.
	inside.proxy.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if strings.Contains(r.URL.Path, "about.k8s.io/v1beta1") {
			http.NotFound(w, r)
		}
		return strings.Contains(r.URL.Path, "about.k8s.io/v1beta1")
	})
	edit(0, "set region.example.com north")
	edit(0, "get").says("^region.example.com=north$")
	inside.withoutCRD("clusterproperties.about.k8s.io")
	edit(2, "set "+idProperty+" south").says("has no ClusterProperty CRD")
	c.run(0, "properties").says(`fleet/a +<none>`)
}

func contentOf(t *testing.T, folder string) (all string) {
	must(t, filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			text, _ := os.ReadFile(path)
			all += fmt.Sprintf("# %s\n%s", entry.Name(), text)
		}
		return err
	}))
	return all
}

func TestASnapshotGivesTheLiveReport(t *testing.T) {
	c, inside := twoClusters(t)
	inside.put(deployment("web", 2), deployment("worker", 1), clusterProperty(idProperty, "north"), clusterProperty(setProperty, "shops"), secret("app", "licence", "key", "hunter2"))
	metrics := metricServer(t, func(w http.ResponseWriter, _ *http.Request) { reply(w, `"scalar", "result": [0, "0.5"]`) })
	c.put(replicated, bySet, classifier("tier", "gold"), fact("gold", "a"), secret("fleet", "manifests", "all", "hunter2"),
		fleetgen.Profile("web", "app: up")+"  policyRefs: [{kind: Secret, name: manifests}]\n  validateHealths:\n"+luaCheck+metricCheck(metrics, "")+
			"  - {name: licensed, featureID: Helm, version: v1, kind: Secret, namespace: app}\n", fleetgen.Profile("site", "set: shops", "web"))
	c.run(0, "classify", "--apply", "--cluster", "a")
	c.delete(fact("gold", "a"))

	folder := t.TempDir()
	c.run(0, "snapshot", "-d", folder)
	first := contentOf(t, folder)
	for command, status := range map[string]int{"classify": 0, "plan": 0, "validate": 1, "properties": 0, "graph": 0, "show classifier-labels": 0} {
		args := append(strings.Fields(command), "-o", "json")
		live, offline := c.run(status, args...).report(), start(t, append(args, "--fleet", folder)...).ends(status).report()
		for i := range offline.Findings {
			offline.Findings[i].File, offline.Findings[i].Line = "", 0 // a server has no lines
		}
		if got, want := object.Digest(offline), object.Digest(live); got != want {
			t.Errorf("%s: offline\n%+v\nlive\n%+v", command, offline, live)
		}
	}
	for _, unwanted := range []string{"hunter2", "aHVudGVy", "managedFields", "resourceVersion", "sveltos-kubeconfig", "kind: ConfigMap\n    metadata"} {
		if strings.Contains(first, unwanted) {
			t.Errorf("the snapshot holds %q", unwanted)
		}
	}
	c.run(0, "snapshot", "-d", folder)
	wantText(t, contentOf(t, folder), first)

	// A check that needs what was left out is unknown, until that is asked for.
	reads := writeFile(t, "reads.yaml", fleetgen.Profile("web", "app: up")+
		"  validateHealths: [{name: key, featureID: Helm, version: v1, kind: Secret, evaluateCEL: [{name: set, rule: has(resource.data.key)}]}]")
	start(t, "validate", "-f", reads, "--fleet", folder, "--trust-files").ends(1).says("unknown +web .* left out of the snapshot")
	c.run(0, "snapshot", "-d", folder, "--include-secrets")
	start(t, "validate", "-f", reads, "--fleet", folder).ends(1).says("--trust-files")
	start(t, "validate", "-f", reads, "--fleet", folder, "--trust-files").ends(0)

	// --management-only does not reach in. A deleted cluster's file goes, and the user's own stays.
	asked := len(inside.proxy.Requests())
	must(t, os.WriteFile(filepath.Join(folder, "clusters", "mine.yaml"), []byte("# mine\n"), 0o600))
	c.delete(sveltosCluster("a"))
	c.register("b", testenv.Kubeconfig(inside.proxy.Config))
	c.run(0, "snapshot", "-d", folder, "--management-only")
	if after := contentOf(t, filepath.Join(folder, "clusters")); len(inside.proxy.Requests()) != asked || after != "# mine.yaml\n# mine\n" {
		t.Errorf("%d requests, and:\n%s", len(inside.proxy.Requests())-asked, after)
	}
}
