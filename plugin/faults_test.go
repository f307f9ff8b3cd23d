package plugin_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/dev/fleetgen"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/dev/testenv"
)

func isLabelWrite(r *http.Request) bool {
	return r.Method == http.MethodPatch && strings.Contains(r.URL.Path, "clusters/")
}

// beforeFirstWrite runs interfere between the plugin's reading and its first write of labels.
func (c *cluster) beforeFirstWrite(interfere func()) {
	var once sync.Once
	c.proxy.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if isLabelWrite(r) {
			once.Do(interfere)
		}
		return false
	})
}

// withoutCRD deletes a CRD, and returns the function that brings it back.
func (c *cluster) withoutCRD(name string) (restore func()) {
	crds, err := testenv.CRDs()
	crd := crds[slices.IndexFunc(crds, func(o *object.Object) bool { return o.Name == name })]
	must(c.t, err, c.Delete(c.t.Context(), crd))
	c.eventually(func() error {
		if slices.ContainsFunc(c.list(crd.APIVersion(), crd.Kind.Name), func(o *object.Object) bool { return o.Name == name }) {
			return fmt.Errorf("%s is still there", name)
		}
		return nil
	})
	restore = sync.OnceFunc(func() { must(c.t, c.Install(context.Background(), crd)) })
	c.t.Cleanup(restore)
	return restore
}

func TestAKindThatCannotBeReadKeepsItsLabels(t *testing.T) {
	c := management(t)
	c.put(sveltosCluster("a"), scanOf("a"), scanClassifier(), classifier("tier", "gold"))
	c.run(0, "classify", "--apply")
	role, admin := c.run(0, "rbac", "--apply").stdout.String(), c.kubeconfig

	c.put(fact("gold", "a"))
	c.limited(strings.Replace(role, "- scans", "- others", 1))
	c.run(1, "classify", "--apply").says(`{apiGroups: \["audit.example.com"\], resources: \["scans"\], verbs: \[get, list, watch\]}`)
	c.wantLabels("a:audit=clean,tier=gold")

	c.limited(strings.Replace(role, "  - managementclusterclassifiers\n", "", 1))
	c.run(1, "classify", "--apply", "--prune").says("forbidden to list ManagementClusterClassifier")
	c.wantLabels("a:audit=clean,tier=gold")

	c.kubeconfig = admin
	c.withoutCRD("scans.audit.example.com")
	c.run(1, "classify", "--apply").says("Scan.audit.example.com at v1 is not served")
	folder := t.TempDir()
	c.run(0, "snapshot", "--management-only", "-d", folder)
	c.run(1, "classify", "--fleet", folder).says("is not served", "no label changes")

	// Without Cluster API, or without Sveltos' classifiers, all is normal.
	c.withoutCRD("managementclusterclassifiers.lib.projectsveltos.io")
	c.wantLabels("a:audit=clean,tier=gold")
	c.withoutCRD("clusters.cluster.x-k8s.io")
	c.run(0, "classify", "--apply").says("^1 cluster, no label changes.$")
}

func TestAWriteConflictLosesNothing(t *testing.T) {
	c := management(t)
	c.put(sveltosCluster("a"), fact("gold", "a"), classifier("tier", "gold"))
	c.beforeFirstWrite(func() { c.patch(c.clusters()[0], `{"status": {"ready": true}}`, "status") })
	c.run(0, "classify", "--apply")
	c.wantLabels("a:tier=gold")
	if lists := c.requests("GET .*/configmaps"); len(lists) != 1 {
		t.Errorf("a change of status made it read everything again: %v", lists)
	}

	// The removal that was decided is wrong by the time that it is written.
	c.delete(fact("gold", "a"))
	c.beforeFirstWrite(func() {
		c.put(fact("gold", "a"))
		c.patch(c.clusters()[0], `{"metadata": {"labels": {"team": "web"}}}`)
	})
	c.run(0, "classify", "--apply")
	c.wantLabels("a:team=web,tier=gold")
}

func TestAClusterIsDeletedOrRecreatedMidRun(t *testing.T) {
	c := management(t)
	c.put(sveltosCluster("a"), sveltosCluster("b"), sveltosCluster("c"), fact("gold", "a"), classifier("tier", "gold"))
	c.run(0, "classify", "--apply", "--reports=false")
	c.delete(fact("gold", "a"))
	c.put(fact("gold", "b"), fact("gold", "c"))
	c.beforeFirstWrite(func() {
		c.delete(sveltosCluster("a"), sveltosCluster("b"))
		c.put(withMetadata(sveltosCluster("a"), "labels: {tier: gold}")) // by hand, this time
	})
	c.run(0, "classify", "--apply")
	c.wantLabels("a:tier=gold c:tier=gold")
}

func TestTooManyRequestsAreWaitedOut(t *testing.T) {
	c := management(t)
	c.put(sveltosCluster("a"), fact("gold", "a"), classifier("tier", "gold"))
	var seen sync.Map
	c.proxy.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if _, again := seen.LoadOrStore(r.Method+r.URL.Path, true); again {
			return false
		}
		if r.Method == http.MethodPatch {
			w.Header().Set("Retry-After", "1")
		}
		http.Error(w, "slow down", http.StatusTooManyRequests)
		return true
	})
	c.run(0, "classify", "--apply")
	c.wantLabels("a:tier=gold")
}

func TestAReplyThatIsNoListRemovesNothing(t *testing.T) {
	c := management(t)
	c.put(sveltosCluster("a"), fact("gold", "a"), classifier("tier", "gold"))
	c.run(0, "classify", "--apply")
	for reply, want := range map[string]string{"{}": "the reply is not a list", "<html>": "cannot list ConfigMap"} {
		c.proxy.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
			if strings.HasSuffix(r.URL.Path, "/configmaps") {
				w.Header().Set("Content-Type", "application/json")
				_, _ = io.WriteString(w, reply)
			}
			return strings.HasSuffix(r.URL.Path, "/configmaps")
		})
		c.run(1, "classify", "--apply").says(want)
		c.wantLabels("a:tier=gold")
	}
}

func TestARunThatIsKilledIsFinishedByTheNext(t *testing.T) {
	c, fleet := management(t), fleetgen.New(fleetgen.Options{Clusters: 60, Seed: 2})
	c.put(slices.Concat(fleet.Data, fleet.Policy)...)
	for _, killAt := range []int32{20, 100} { // among the labels, then among the reports
		var writes atomic.Int32
		reached, killed := make(chan struct{}), make(chan struct{})
		c.proxy.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
			count := writes.Load()
			if r.Method != http.MethodGet {
				count = writes.Add(1)
			}
			if count == killAt && r.Method != http.MethodGet {
				close(reached)
			}
			if count >= killAt {
				<-killed
			}
			return count >= killAt
		})
		run := c.start("classify", "--apply")
		<-reached
		must(t, run.cmd.Process.Kill())
		close(killed)
		run.ends(-1)
	}
	c.proxy.Intercept(nil)
	c.run(0, "classify", "--apply")
	c.wantLabels(brief(fleet.Labels))
	if strings.Contains(c.reports(), "<nil>") || len(c.writesOf(func() { c.run(0, "classify", "--apply") })) > 0 {
		t.Errorf("the reports are not whole:\n%s", c.reports())
	}
}

func TestTwoRunsAtOnce(t *testing.T) {
	c, fleet := management(t), fleetgen.New(fleetgen.Options{Clusters: 40, Seed: 3})
	c.put(slices.Concat(fleet.Data, fleet.Policy)...)
	first, second := c.start("classify", "--apply"), c.start("classify", "--apply")
	first.ends(0)
	second.ends(0)
	c.wantLabels(brief(fleet.Labels))

	// A whole run, with a classifier that the first has not seen, fits between that one's reading and writing.
	c.wipe()
	c.put(sveltosCluster("a"), fact("gold", "a"), fact("west", "a"), classifier("tier", "gold"))
	direct := writeFile(t, "direct", string(testenv.Kubeconfig(c.Config)))
	c.beforeFirstWrite(func() {
		c.put(classifier("zone", "west"))
		start(t, "classify", "--apply", "--kubeconfig", direct).ends(0)
	})
	c.run(0, "classify", "--apply")
	c.wantLabels("a:tier=gold,zone=west")
	c.run(0, "show", "classifier-labels").says("^2 labels owned")
}
