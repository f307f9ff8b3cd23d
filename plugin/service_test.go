package plugin_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/dev/fleetgen"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/dev/testenv"
)

func (c *cluster) await(what string, holds func() bool) {
	c.t.Helper()
	c.eventually(func() error { return differs(fmt.Sprint(what, ": ", holds()), what+": true") })
}

func TestFiltersRunOnlyOnObjectsThatChanged(t *testing.T) {
	c := management(t)
	filter := func(name, state string) string {
		return filtered(name, name,
			`evaluate: 'function evaluate(o) `+state+` print("`+name+` on", o.metadata.name) return {matching = true} end'`)
	}
	c.put(sveltosCluster("a"), sveltosCluster("b"), fact("gold", "a"), filter("counts", "n = (n or 0) + 1"),
		strings.Replace(filter("plain", ""), "return out", "print('script with', #facts) return out", 1))
	watch := c.watch()
	c.put(fact("gold", "b"))
	c.awaitLabels("a:counts=counts,plain=plain b:counts=counts,plain=plain")
	c.put(fact("other", "b"))
	watch.awaits("script with 3", "counts on other-b")
	c.put(withMetadata(fact("other", "b"), "annotations: {unread: by-scripts}"))
	c.await("both have run", func() bool { return strings.Count(watch.output(), "on other-b") == 4 })
	for text, count := range map[string]int{"plain on gold-a": 1, "counts on gold-a": 4, "script with 2": 1, "script with 3": 1} {
		wantCount(t, watch.output(), text, count)
	}
	watch.stop()
}

func TestARemovalIsConfirmedWithoutListingTheFleet(t *testing.T) {
	c := management(t)
	const manyPages = 520
	c.put(slices.Concat(plainClusters(2), goldFacts(0, 1), numbered(0, manyPages, func(name string) string { return fact("other", name) }),
		[]string{scanOf("c0"), bothKinds(), strings.Replace(classifier("zone", "west"), "ConfigMap", "Secret", 1)})...)
	c.proxy.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		lags := strings.HasSuffix(r.URL.Path, "/configmaps") && r.URL.Query().Has("watch") && r.URL.Query().Get("timeoutSeconds") != "3"
		if lags {
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		}
		return lags
	})
	watch := c.watch()
	c.wantLabels("c0:approved=both c1:")
	const lists = `^GET .*/(sveltosclusters|clusters|secrets|configmaps|\w+reports)\?.*limit=500`
	before := len(c.requests(lists))

	// A second fact takes the Scan's place, and the informer of the facts does not hear of it.
	second := strings.Replace(fact("gold", "c0"), "gold-c0", "second", 1)
	c.put(second, fact("gold", "c1"), scanOf("c1"))
	c.delete(scanOf("c0"))
	c.awaitLabels("c0:approved=both c1:approved=both")
	watch.says(noRemoval)
	c.delete(scanOf("c1"))
	c.awaitLabels("c0:approved=both c1:")
	if again := c.requests(lists)[before:]; len(again) > 0 {
		t.Errorf("it listed again: %v", again)
	}
	watch.stop()
}

func TestAClassifiersLabelAsksOnlyItsOwnCluster(t *testing.T) {
	c, inside := twoClusters(t)
	c.register("b", testenv.Kubeconfig(inside.proxy.Config))
	inside.put(deployment("web", 2))
	c.put(replicated, classifier("tier", "gold"))
	watch := c.watch("--poll-interval=1h")
	c.wantLabels("a:app=up b:app=up")
	lists, asked := len(c.requests(`limit=500`)), len(inside.requests("deployments"))
	c.patch(c.clusters()[0], `{"metadata": {"labels": {"app": null}}}`)
	c.awaitLabels("a:app=up b:app=up")
	if more, again := c.requests(`limit=500`)[lists:], inside.requests("deployments")[asked:]; len(more) > 0 || len(again) != 1 {
		t.Errorf("it listed %v, and asked %v", more, again)
	}
	watch.stop()
}

func TestACRDThatIsReplacedUnseenRemovesNothing(t *testing.T) {
	c := management(t)
	c.put(sveltosCluster("a"), scanOf("a"), scanClassifier())
	replaced := make(chan struct{})
	watch := c.watch()
	c.proxy.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		select {
		case <-replaced:
		case <-r.Context().Done():
		}
		return false
	})
	c.withoutCRD("scans.audit.example.com")()
	close(replaced)
	watch.awaits("has had no object since").stop().says(noRemoval)
}

// The timeouts are longer than the test, so a label that waited for any of this would never come.
func TestHangingClustersAndSlowScriptsHoldUpNoOtherLabel(t *testing.T) {
	c, inside := twoClusters(t)
	inside.put(deployment("web", 2))
	var hanging atomic.Int32
	hung := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { hanging.Add(1); <-r.Context().Done() }))
	t.Cleanup(hung.Close)
	c.put(replicated, classifier("tier", "gold"), classifier("zone", "west"), fact("west", "a"),
		secret("fleet", "hung", "any", string(testenv.Kubeconfig(&rest.Config{Host: hung.URL}))))
	watch := c.watch("--cluster-timeout=1h", "--script-timeout=1h", "--poll-interval=1h")
	labelsOfA := func(want string) {
		t.Helper()
		c.eventually(func() error { return differs(strings.Fields(brief(labelsOf(c.clusters())))[0], "a:"+want) })
	}
	c.put(numbered(0, 200, func(name string) string { return sveltosCluster(name, "spec: {kubeconfigName: hung}") })...)
	c.await("all hang", func() bool { return hanging.Load() >= 200 })
	c.put(fact("gold", "a"), fact("gold", "c7"))
	labelsOfA("app=up,tier=gold,zone=west")
	watch.awaits(`c7 \+tier=gold`)
	c.delete(classifier("zone", "west"))
	labelsOfA("app=up,tier=gold")
	c.patch(c.clusters()[0], `{"metadata": {"labels": {"app": null}}}`)
	labelsOfA("app=up,tier=gold")

	// More endless scripts than there are CPUs. One is a rival for zone, which has to wait for it.
	endless := func(key, value string) string {
		return strings.Replace(classifier(key, value), "return out", "while true do end", 1)
	}
	c.put(append(numbered(0, 5, func(name string) string { return endless(name, name) }), endless("zone", "east"))...)
	c.put(classifier("zone", "west"))
	c.delete(fact("gold", "a"))
	labelsOfA("app=up")
	c.put(classifier("zone", "east"))
	c.delete(numbered(0, 5, func(name string) string { return endless(name, name) })...)
	labelsOfA("app=up,zone=west")
	watch.stop()
}

func TestALeaderThatIsKilledInMidPassIsReplaced(t *testing.T) {
	c, fleet := management(t), fleetgen.New(fleetgen.Options{Clusters: 60, Seed: 4})
	c.put(slices.Concat(fleet.Data, fleet.Policy)...)
	var writes atomic.Int32
	reached := make(chan struct{})
	c.proxy.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if !isLabelWrite(r) {
			return false
		}
		count := writes.Add(1)
		if count == 20 {
			close(reached)
		}
		if count >= 20 {
			_, _ = io.Copy(io.Discard, r.Body) // or the server would not notice the connection's end
			<-r.Context().Done()
		}
		return count >= 20
	})
	args := []string{"classify", "--watch", "--leader-elect", "--leader-elect-namespace=projectsveltos"}
	leader := c.start(args...)
	<-reached
	c.connectAs(c.Config)
	standby := c.start(args...).awaits("waiting for the Lease")
	if c.checkLabels(brief(fleet.Labels)) == nil || standby.stdout.String() != "" {
		t.Fatal("the pass was not cut short, or the standby wrote")
	}
	must(t, leader.cmd.Process.Kill())
	standby.awaits("watching")
	c.awaitLabels(brief(fleet.Labels))
	c.await("the reports are whole", func() bool {
		return !strings.Contains(c.reports(), "<nil>") && strings.Contains(c.reports(), "c000059")
	})
	standby.stop().says(noRemoval, "!->")
}

func TestAWatchWorksUnderNamespacedRolesAndWithoutEvents(t *testing.T) {
	c := management(t)
	elsewhere := strings.NewReplacer("namespace: facts", "namespace: app")
	role := c.run(0, "rbac", "--apply", "--events=false").says("!configmaps|events").stdout.String()
	c.put(sveltosCluster("a"), fact("gold", "a"), classifier("tier", "gold"), elsewhere.Replace(classifier("zone", "west")))
	for _, namespace := range []string{"facts", "app"} {
		header := "apiVersion: rbac.authorization.k8s.io/v1\nmetadata: {name: facts, namespace: " + namespace + "}\n"
		rights := []string{
			header + "kind: Role\nrules: [{apiGroups: [''], resources: [configmaps], verbs: [get, list, watch]}]",
			header + "kind: RoleBinding\nroleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: facts}\n" +
				"subjects: [{kind: User, name: limited}]",
		}
		c.put(rights...)
		defer c.delete(rights...)
	}
	c.limited(role)
	watch := c.watch()
	c.awaitLabels("a:tier=gold")
	c.put(elsewhere.Replace(fact("west", "a")))
	c.awaitLabels("a:tier=gold,zone=west")
	c.delete(fact("gold", "a"))
	watch.awaits("going on without Events")
	c.delete(elsewhere.Replace(fact("west", "a")))
	c.awaitLabels("a:")
	wantCount(t, watch.stop().says("!error").output(), "without Events", 1)
}

// events returns the Events on the objects that exist now, as "NAME TYPE REASON: MESSAGE".
func (c *cluster) events() (text string) {
	for _, about := range append(c.clusters(), c.list(lib, "ManagementClusterClassifier")...) {
		for _, event := range c.list("v1", "Event") {
			if e := event.Content; e.String("involvedObject", "uid") == about.Content.String("metadata", "uid") {
				text += fmt.Sprintf("%s %s %s: %s\n", about.Name, e["type"], e["reason"], e["message"])
			}
		}
	}
	return text
}

func (c *cluster) awaitText(read func() string, patterns ...string) {
	c.t.Helper()
	c.eventually(func() error {
		text := read()
		for _, pattern := range patterns {
			if !regexp.MustCompile("(?m)" + pattern).MatchString(text) {
				return fmt.Errorf("%s is not in:\n%.6000s", pattern, text)
			}
		}
		return nil
	})
}

func fetch(t *testing.T, address string) string {
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, address, http.NoBody)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err.Error()
	}
	defer func() { _ = response.Body.Close() }()
	body, _ := io.ReadAll(response.Body)
	return string(body)
}

// fightOver sets a label as Flux would, each time that the watch has set it back.
func (c *cluster) fightOver(o *object.Object, key string, times int) {
	for range times {
		_, err := c.Resource(lib, o.Kind.Name, o.Namespace).Patch(c.t.Context(), o.Name, types.MergePatchType,
			[]byte(`{"metadata": {"labels": {"`+key+`": "from-git"}}}`), metav1.PatchOptions{FieldManager: "kustomize-controller"})
		must(c.t, err)
		c.await("it is set back", func() bool { return !strings.Contains(brief(labelsOf(c.clusters())), "from-git") })
	}
}

func TestOperatorsSeeWhatAWatchDoes(t *testing.T) {
	c, address := management(t), testenv.FreeAddress()
	c.put(slices.Concat(plainClusters(3), goldFacts(0, 4),
		[]string{classifier("tier", "gold"), classifier("tier", "silver"), fact("silver", "c1"), replicated})...)
	c.put(sveltosCluster("c3", "spec: {paused: false}")) // a server tracks no managers of an object that began with no fields
	watch := c.watch("--health-addr", address, "--log-format=json", "--max-removals=1")
	c.delete(goldFacts(0, 2)...)
	c.awaitLabels("c0: c1:tier=silver c2:tier=gold c3:tier=gold")
	c.delete(fact("gold", "c2"))
	c.put(strings.Replace(classifier("zone", "west"), "return out", "print('about to') error('broken')", 1))
	c.fightOver(c.clusters()[3], "tier", 5)

	c.awaitText(c.events,
		"^c0 Normal LabelRemoved: Removed the label tier=gold, since ManagementClusterClassifier/gold no longer matches",
		"^c1 Normal LabelChanged: .* from gold to silver, since ManagementClusterClassifier/silver sets it",
		"^c3 Warning LabelContested: the field manager kustomize-controller keeps setting tier=from-git",
		"^gold Warning RemovalsHeld: .* --max-removals 2", "^west Warning ClassifierFailed: .*broken")
	c.awaitText(func() string {
		return strings.ReplaceAll(fetch(t, "http://"+address+"/metrics"), "kubectl_sveltos_", "")
	},
		"^labels_written_total 10$", "^labels_removed_total 1$", "^label_latency_seconds_count 11$",
		"^unreachable_clusters 4$", "^contested_labels 1$",
		`^removals_held{classifier=".*/gold"} 1$`,
		`^failing_classifiers{classifier=".*/west"} 1$`, `^failing_classifiers{classifier=".*/gold"} 0$`,
		`^last_good_pass_timestamp_seconds \d\.\d+e\+09$`, "^leader 1$")
	wantCount(t, c.events(), "c3 ", 2)

	watch.stop().says(`"msg":"label removed","cluster":"SveltosCluster/fleet/c0","key":"tier","old":"gold","new":null`,
		`"level":"ERROR".*"code":"removal-held"`, "about to")
	wantCount(t, watch.output(), "kustomize-controller", 1)
	wantCount(t, watch.output(), `"old":"from-git"`, 1)
	for line := range strings.Lines(watch.output()) {
		if !json.Valid([]byte(line)) {
			t.Errorf("this line is not JSON: %s", line)
		}
	}
}

func TestEventsThatHangDelayNoLabel(t *testing.T) {
	c := management(t)
	c.put(sveltosCluster("a"), classifier("tier", "gold"))
	c.proxy.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if strings.HasSuffix(r.URL.Path, "/events") {
			_, _ = io.Copy(io.Discard, r.Body)
			<-r.Context().Done()
		}
		return false
	})
	watch := c.watch("--request-timeout=1h")
	for range 3 {
		c.put(fact("gold", "a"))
		c.awaitLabels("a:tier=gold")
		c.delete(fact("gold", "a"))
		c.awaitLabels("a:")
	}
	c.await("one Event hangs", func() bool { return len(c.requests("^POST .*/events")) == 1 })
	watch.stop()
}

func TestTheAlertRulesFireInARealPrometheus(t *testing.T) {
	if _, err := exec.LookPath("prometheus"); err != nil {
		t.Skip("prometheus is not on PATH")
	}
	c, target, address := management(t), testenv.FreeAddress(), testenv.FreeAddress()
	c.put(slices.Concat(plainClusters(3), goldFacts(0, 2), []string{classifier("tier", "gold")})...)
	watch := c.watch("--health-addr", target, "--max-removals=0", "--poll-interval=200ms")

	// The rules as they are shipped, with seconds in the place of minutes.
	shipped, err := os.ReadFile(filepath.Join(examples, "alerts", "rules.yaml"))
	must(t, err)
	rules := strings.NewReplacer("> 300", "> 4", "> 30\n", "> 2.5\n").
		Replace(regexp.MustCompile(`for: \w+`).ReplaceAllString(string(shipped), "for: 0s"))
	config := fmt.Sprintf("global: {scrape_interval: 1s, evaluation_interval: 1s}\nrule_files: [%s]\n"+
		"scrape_configs: [{job_name: watch, static_configs: [{targets: ['%s']}]}]",
		writeFile(t, "rules.yaml", rules), target)
	prometheus := exec.CommandContext(t.Context(), "prometheus", "--web.listen-address", address, "--storage.tsdb.path", t.TempDir(),
		"--config.file", writeFile(t, "prometheus.yml", config))
	must(t, prometheus.Start())
	t.Cleanup(func() { _ = prometheus.Wait() })
	firing := func() string {
		alerts, names := fetch(t, "http://"+address+"/api/v1/alerts"), []string{}
		for _, match := range regexp.MustCompile(`"alertname":"Sveltos(\w+)"`).FindAllStringSubmatch(alerts, -1) {
			names = append(names, match[1])
		}
		slices.Sort(names)
		return strings.Join(names, " ")
	}
	c.awaitText(func() string { return fetch(t, "http://"+address+"/api/v1/query?query=kubectl_sveltos_clusters") }, `,"3"\]`)
	c.awaitText(firing, "^(LabelsSlow)?$") // which a busy machine may set off

	c.put(replicated, broken(classifier("zone", "west")))
	c.delete(fact("gold", "c0"))
	c.fightOver(c.clusters()[1], "tier", 2)
	c.awaitText(firing, "^ClassifierFailing ClustersUnreachable LabelsContested (LabelsSlow )?RemovalsHeld$")

	c.proxy.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if isLabelWrite(r) {
			http.Error(w, "down", http.StatusInternalServerError)
		}
		return isLabelWrite(r)
	})
	c.put(fact("gold", "c2"))
	c.awaitText(firing, "LabelsOutOfDate")
	c.proxy.Intercept(nil)
	c.awaitText(firing, "LabelsContested LabelsSlow")
	watch.stop()
	c.awaitText(firing, "LabelsNotWatched")
}

func TestAHandOverFromASlowScriptIsOneWriteAndNoConflict(t *testing.T) {
	c := management(t)
	slow := strings.Replace(classifier("tier", "gold"), "return out", "local start = os.time() while os.time() < start + 2 do end return out", 1)
	c.put(sveltosCluster("a"), fact("gold", "a"), slow, classifier("tier", "silver"))
	watch := c.watch("--script-timeout=1h")
	c.awaitLabels("a:tier=gold")
	c.put(strings.Replace(fact("gold", "a"), "topic: gold", "topic: silver", 1))
	c.awaitLabels("a:tier=silver")
	c.put(fact("gold", "a"))
	c.awaitLabels("a:tier=gold")
	watch.stop().says(noRemoval, "!label-conflict")
}
