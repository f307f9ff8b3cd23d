package plugin_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/dev/testenv"
)

// A watch prints each change that it makes, so this pattern means that it never removed a label.
const noRemoval = `! -\w+=`

func TestWatchFollowsChanges(t *testing.T) {
	c := management(t)
	c.put(sveltosCluster("a"), sveltosCluster("b"), fact("gold", "a"), classifier("tier", "gold"))
	watch := c.watch()
	c.wantLabels("a:tier=gold b:")

	c.put(classifier("tier", "silver"), fact("silver", "a"), fact("silver", "b"))
	c.awaitLabels("a:tier=gold b:tier=silver")
	c.delete(fact("gold", "a"))
	c.awaitLabels("a:tier=silver b:tier=silver")

	c.patch(c.clusters()[0], `{"metadata": {"labels": {"tier": null}}}`)
	c.awaitLabels("a:tier=silver b:tier=silver")

	c.put(broken(classifier("tier", "silver")))
	watch.awaits("broken").says(noRemoval)
	c.put(classifier("tier", "silver"))
	c.delete(fact("silver", "b"))
	c.awaitLabels("a:tier=silver b:")
	c.eventually(func() error {
		return differs(c.reports()+"\n"+c.failureMessages(), "silver a map[managedLabels:[tier]]\ngold: \nsilver: \n")
	})
	watch.stop().says("SveltosCluster/fleet/a tier=gold->silver$")
}

func TestWatchRunsOnlyWhatAChangeAffects(t *testing.T) {
	c := management(t)
	c.put(sveltosCluster("a"), classifier("tier", "gold"), strings.Replace(classifier("zone", "west"), "return out", "print('ran') return out", 1))
	watch := c.watch()
	c.put(fact("gold", "a"))
	c.awaitLabels("a:tier=gold")
	if runs := strings.Count(watch.stop().output(), "ran"); runs != 1 {
		t.Errorf("a classifier whose objects did not change ran %d times", runs)
	}
}

func TestWatchFollowsKindsAsTheyComeAndGo(t *testing.T) {
	c := management(t)
	var open atomic.Int32
	c.proxy.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if strings.HasSuffix(r.URL.Path, "/scans") && r.URL.Query().Has("watch") {
			open.Add(1)
			context.AfterFunc(r.Context(), func() { open.Add(-1) })
		}
		return false
	})
	watches := func(want string) { c.eventually(func() error { return differs(fmt.Sprint(open.Load()), want) }) }
	c.put(sveltosCluster("a"), sveltosCluster("b"), scanOf("a"))
	watch := c.watch()
	if early := c.requests("scans"); len(early) > 0 {
		t.Errorf("no classifier names the kind yet: %v", early)
	}
	c.put(scanClassifier())
	c.awaitLabels("a:audit=clean b:")
	watches("1")

	// Deleting the CRD deletes its objects first.
	restore := c.withoutCRD("scans.audit.example.com")
	watch.awaits("is not served").says(noRemoval)
	watches("0")
	restore()
	c.put(scanOf("b"))
	c.awaitLabels("a: b:audit=clean")

	c.delete(scanClassifier())
	c.awaitLabels("a: b:")
	watches("0")
	watch.stop()
}

func TestWatchSurvivesAnExpiredWatch(t *testing.T) {
	c := management(t)
	c.put(sveltosCluster("a"), sveltosCluster("b"), fact("gold", "a"), classifier("tier", "gold"))
	watch := c.watch()
	var expired sync.Map
	changed := make(chan struct{})
	c.proxy.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		<-changed
		if _, again := expired.LoadOrStore(r.URL.Path+fmt.Sprint(r.URL.Query().Has("watch")), true); again || !r.URL.Query().Has("watch") {
			return false
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"type":"ERROR","object":{"apiVersion":"v1","kind":"Status","status":"Failure","reason":"Expired","code":410}}`)
		return true
	})
	c.proxy.Cut()
	// While it is away, one fact takes another's place.
	c.delete(fact("gold", "a"))
	c.put(strings.Replace(fact("gold", "a"), "gold-a", "other", 1), fact("gold", "b"))
	close(changed)
	c.awaitLabels("a:tier=gold b:tier=gold")
	watch.stop().says(noRemoval)
}

func TestWatchRemovesNothingOnTheWordOfAnInformerThatIsBehind(t *testing.T) {
	c := management(t)
	c.proxy.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		silent := strings.HasSuffix(r.URL.Path, "/configmaps") && r.URL.Query().Has("watch")
		if silent {
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		}
		return silent
	})
	c.put(sveltosCluster("a"), classifier("tier", "gold"))
	watch := c.watch()
	c.put(fact("gold", "a"))
	start(t, "classify", "--apply", "--kubeconfig", writeFile(t, "direct", string(testenv.Kubeconfig(c.Config)))).ends(0)
	c.eventually(func() error { return differs(fmt.Sprint(len(c.requests(`configmaps\?limit`)) > 1), "true") })
	watch.stop().says(noRemoval)
	c.wantLabels("a:tier=gold")
}

func TestWatchSurvivesARestartOfTheAPIServer(t *testing.T) {
	c := management(t)
	c.connectAs(c.Config)
	c.put(sveltosCluster("a"), sveltosCluster("b"), fact("gold", "a"), scanOf("a"), classifier("tier", "gold"), scanClassifier())
	watch := c.watch()
	c.Crash()
	must(t, c.Resume(t.Context()))
	c.eventually(func() error { return c.Put(t.Context(), parse(t, fact("gold", "b"), scanOf("b"))...) })
	c.awaitLabels("a:audit=clean,tier=gold b:audit=clean,tier=gold")
	watch.stop().says(noRemoval)
}

func TestTheInClusterExampleRunsWithItsServiceAccount(t *testing.T) {
	c := management(t)
	read := func(name string) string {
		text, err := os.ReadFile(filepath.Join(examples, "in-cluster", name))
		must(t, err)
		return string(text)
	}
	if printed := start(t, "rbac", "--apply", "-f", filepath.Join(examples, "fleet")).ends(0).stdout.String(); !strings.HasSuffix(read("role.yaml"), printed) {
		t.Errorf("role.yaml is not what rbac prints:\n%s", printed)
	}
	c.put(read("role.yaml"), read("watch.yaml"), sveltosCluster("a"), sveltosCluster("b"), fact("gold", "a"), classifier("tier", "gold"))
	request := &unstructured.Unstructured{Object: parse(t, "{apiVersion: authentication.k8s.io/v1, kind: TokenRequest, metadata: {name: classify}, spec: {}}")[0].Content}
	issued, err := c.Resource("v1", "ServiceAccount", "kubectl-sveltos").Create(t.Context(), request, metav1.CreateOptions{}, "token")
	must(t, err)
	account := *c.Config
	account.BearerToken = object.Fields(issued.Object).String("status", "token")
	c.connectAs(&account)

	args := c.list("apps/v1", "Deployment")[0].Content.Maps("spec", "template", "spec", "containers")[0].StringList("args")
	replica := func() (*process, string) {
		address := testenv.FreeAddress()
		return c.start(append(args[:len(args):len(args)], "--health-addr", address, "--leader-elect-namespace", "kubectl-sveltos")...), address
	}
	leader, _ := replica()
	leader.awaits("watching")
	c.wantLabels("a:tier=gold b:")
	standby, address := replica()
	standby.awaits("waiting for the Lease")
	for _, path := range []string{"/healthz", "/readyz"} {
		must(t, get(t, "http://"+address+path))
	}
	standby.says("!watching")
	leader.stop()
	c.put(fact("gold", "b"))
	c.awaitLabels("a:tier=gold b:tier=gold")
	standby.awaits("fleet/b \\+tier=gold").stop().says("!forbidden")
}

func TestTheBrakeCountsRemovalsFromBeforeARestart(t *testing.T) {
	c := management(t)
	c.put(slices.Concat(plainClusters(12), goldFacts(0, 12), []string{classifier("tier", "gold")})...)
	crashing := c.watch()
	c.delete(goldFacts(0, 5)...)
	c.awaitGold(7)
	must(t, crashing.cmd.Process.Kill())
	c.delete(goldFacts(5, 10)...)
	c.watch().awaits("10 of its 12 clusters, counting 5").stop()
	c.awaitGold(7)
}

func TestAWatchLetsAClassifierSelectReportsByLabel(t *testing.T) {
	c := management(t)
	onReports := strings.NewReplacer(
		`group: "", version: v1, kind: ConfigMap, namespace: facts`,
		"group: lib.projectsveltos.io, version: v1beta1, kind: ManagementClusterClassifierReport",
		"topic: reported", "projectsveltos.io/managementclusterclassifier-name: gold", "fact.data.cluster", "fact.spec.clusterName",
	).Replace(classifier("state", "reported"))
	c.put(sveltosCluster("a"), fact("gold", "a"), classifier("tier", "gold"), onReports)
	watch := c.watch()
	c.awaitLabels("a:state=reported,tier=gold")
	watch.stop()
}
