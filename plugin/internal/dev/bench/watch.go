package main

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/dev/fleetgen"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/dev/testenv"
)

// watcher is a running `classify --watch`.
type watcher struct {
	*liveFleet
	cmd       *exec.Cmd
	startedIn time.Duration
	// collections is how many of its garbage collections have been looked at.
	collections int
}

func (f *liveFleet) withWatcher(work func(*watcher) error) error {
	args := f.command("classify", "--watch", "--max-removals="+strconv.Itoa(f.size), "--poll-interval=24h").args
	w := &watcher{liveFleet: f, cmd: exec.CommandContext(f.ctx, args[0], args[1:]...)}
	log, err := os.Create(filepath.Join(f.dir, "watch.log"))
	if err != nil {
		return err
	}
	w.cmd.Stderr, w.cmd.Env = log, append(os.Environ(), "GODEBUG=gctrace=1")
	start := time.Now()
	if err := cmp.Or(w.cmd.Start(), log.Close()); err != nil {
		return err
	}
	defer func() { _, _ = w.cmd.Process.Signal(os.Interrupt), w.cmd.Wait() }()
	err = testenv.Eventually(f.ctx, func() error {
		if text, _ := os.ReadFile(log.Name()); !strings.Contains(string(text), "watching") {
			return fmt.Errorf("the watch has not started: %s", text)
		}
		return nil
	})
	if err != nil {
		return err
	}
	w.startedIn = time.Since(start)
	w.untilIdle()
	return work(w)
}

// relabel sets a label, or removes it for the value none.
func (w *watcher) relabel(resource schema.GroupVersionResource, namespace, name, key, value string) error {
	patch := fmt.Appendf(nil, `{"metadata":{"labels":{%q:%q}}}`, key, value)
	if value == none {
		patch = fmt.Appendf(nil, `{"metadata":{"labels":{%q:null}}}`, key)
	}
	_, err := w.metadata.Resource(resource).Namespace(namespace).Patch(w.ctx, name, types.MergePatchType, patch, metav1.PatchOptions{})
	return err
}

const none = "none"

// restage moves a cluster's registry entry to a stage.
func (w *watcher) restage(index int, stage string) error {
	_, _, name := fleetgen.Cluster(index)
	return w.relabel(schema.GroupVersionResource{Version: "v1", Resource: "configmaps"}, "projectsveltos", "registry-"+name, "stage", stage)
}

// change is an edit, and the values that a label of the first cluster must then go through, and no others.
type change struct {
	name   string
	edit   func() error
	key    string
	values []string
}

// cost is what one change took.
type cost struct {
	latency time.Duration
	writes  int
}

func (w *watcher) make(c change) (took cost, err error) {
	_, namespace, name := fleetgen.Cluster(0)
	before, err := w.writes()
	revision, revisionErr := w.revision()
	if err := cmp.Or(err, revisionErr); err != nil {
		return took, err
	}
	events, err := w.metadata.Resource(clusterResources[0]).Namespace(namespace).
		Watch(w.ctx, metav1.ListOptions{ResourceVersion: strconv.Itoa(revision), FieldSelector: "metadata.name=" + name})
	if err != nil {
		return took, err
	}
	defer events.Stop()
	start := time.Now()
	if err := c.edit(); err != nil {
		return took, err
	}
	for _, want := range c.values {
		select {
		case event := <-events.ResultChan():
			if cluster, is := event.Object.(*metav1.PartialObjectMetadata); !is || cmp.Or(cluster.Labels[c.key], none) != want {
				return took, fmt.Errorf("waiting for %s=%s, saw %v", c.key, want, event.Object)
			}
		case <-time.After(time.Minute):
			return took, fmt.Errorf("%s: the label did not change", c.name)
		}
	}
	latency := time.Since(start)
	w.untilIdle()
	after, err := w.writes()
	return cost{latency, after - before - 1}, err
}

// writes returns how many writes the server has stored, less the Events.
func (w *watcher) writes() (int, error) {
	events, err := w.metadata.Resource(schema.GroupVersionResource{Version: "v1", Resource: "events"}).
		List(w.ctx, metav1.ListOptions{Limit: 1})
	if err != nil {
		return 0, err
	}
	revision, err := strconv.Atoi(events.ResourceVersion)
	return revision - len(events.Items) - int(*cmp.Or(events.RemainingItemCount, new(int64))), err
}

// cpu returns the process' CPU time in ticks of 10 ms, and peakMemory the most that it has held. Both need Linux.
func (w *watcher) cpu() (ticks int) {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", w.cmd.Process.Pid))
	if fields := strings.Fields(string(stat)); len(fields) > 14 {
		user, _ := strconv.Atoi(fields[13])
		system, _ := strconv.Atoi(fields[14])
		ticks = user + system
	}
	return ticks
}

func (w *watcher) peakMemory() string {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", w.cmd.Process.Pid))
	match := regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)
	if match == nil {
		return "not measured"
	}
	kibibytes, _ := strconv.Atoi(string(match[1]))
	return strconv.Itoa(kibibytes>>10) + " MiB"
}

// leastHeap returns the least that a garbage collection has left since the last call. A leak raises it.
func (w *watcher) leastHeap() string {
	log, _ := os.ReadFile(filepath.Join(w.dir, "watch.log"))
	var left []int
	for _, match := range regexp.MustCompile(`->(\d+) MB, \d+ MB goal`).FindAllSubmatch(log, -1)[w.collections:] {
		mebibytes, _ := strconv.Atoi(string(match[1]))
		left = append(left, mebibytes)
	}
	if w.collections += len(left); left == nil {
		return "no collection"
	}
	return strconv.Itoa(slices.Min(left)) + " MiB"
}

func (w *watcher) untilIdle() {
	for last := -1; w.cpu() != last; time.Sleep(600 * time.Millisecond) {
		last = w.cpu()
	}
}

// watch measures `classify --watch` at each size, against the size before.
func (b *bench) watch() error {
	earlier := map[string]time.Duration{}
	for _, size := range b.sizes {
		heading(fmt.Sprintf("--watch at %d clusters", size), "what", "figure", "CPU time", "against the size before")
		err := b.withFleet(size, func(f *liveFleet) error {
			if err := f.withWatcher((*watcher).reportColdStart); err != nil {
				return err
			}
			return f.withWatcher(func(w *watcher) error { return w.measure(earlier) })
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// reportColdStart is for a watch that has found no labels, and has written them all with their reports.
func (w *watcher) reportColdStart() error {
	row("every label right, from a cold start", short(w.startedIn), "", "")
	row("peak memory, with all reports written", w.peakMemory(), "", "")
	return w.checkLabels()
}

func (w *watcher) measure(earlier map[string]time.Duration) error {
	toStage := func(name, stage string) change {
		return change{name, func() error { return w.restage(0, stage) }, "stage", []string{stage}}
	}
	if err := w.restage(0, none); err != nil {
		return err
	}
	w.untilIdle()
	err := w.time(earlier,
		toStage("a label appears", "live"),
		toStage("a key passes between classifiers, never missing", "trial"),
		toStage("a label goes", none))
	if err != nil {
		return err
	}
	before := w.cpu()
	time.Sleep(10 * time.Second)
	row("CPU time in 10 idle seconds", strconv.Itoa(10*(w.cpu()-before))+" ms", "", "")
	row("peak memory", w.peakMemory(), "", "")
	if w.size == slices.Max(w.sizes) {
		if err := w.soak(); err != nil {
			return err
		}
	}
	return w.measureConfirmed(earlier)
}

// time makes changes in turn, again and again, and prints the medians.
func (w *watcher) time(earlier map[string]time.Duration, changes ...change) error {
	rounds := 3 * w.runs
	latencies, writes, ticks := make([][]time.Duration, len(changes)), make([][]int, len(changes)), make([]int, len(changes))
	for range rounds {
		for i, c := range changes {
			before := w.cpu()
			took, err := w.make(c)
			if err != nil {
				return err
			}
			latencies[i], writes[i] = append(latencies[i], took.latency), append(writes[i], took.writes)
			ticks[i] += w.cpu() - before
		}
	}
	for i, c := range changes {
		latency, growth := median(latencies[i]), ""
		if earlier[c.name] > 0 {
			growth = ratio(latency, earlier[c.name])
		}
		earlier[c.name] = latency
		row(c.name, fmt.Sprintf("%s, %d writes", short(latency), median(writes[i])), strconv.Itoa(10*ticks[i]/rounds)+" ms", growth)
	}
	return nil
}

// confirmed has a classifier that reads every registry entry and every Scan, and one that looks into clusters.
const confirmed = `apiVersion: lib.projectsveltos.io/v1beta1
kind: ManagementClusterClassifier
metadata: {name: piloted}
spec:
  classifierLabels: [{key: pilot, value: "yes"}]
  matchResources:
  - {group: "", version: v1, kind: ConfigMap, namespace: projectsveltos, selector: {matchLabels: {document: registry, stage: live}}}
  - {group: audit.example.com, version: v1, kind: Scan, namespace: audit, selector: {matchLabels: {pilot: "yes"}}}
  classificationLua: |
    function evaluate(items)
      local seen, clusters = {}, {}
      for _, item in ipairs(items) do
        local about = item.data or item.spec
        if seen[about.targetName] then
          table.insert(clusters, {kind = about.targetKind, namespace = about.targetNamespace, name = about.targetName})
        end
        seen[about.targetName] = true
      end
      return clusters
    end
---
apiVersion: lib.projectsveltos.io/v1beta1
kind: Classifier
metadata: {name: recent}
spec:
  classifierLabels: [{key: recent, value: "yes"}]
  kubernetesVersionConstraints: [{comparison: GreaterThan, version: 1.30.0}]
---
apiVersion: audit.example.com/v1
kind: Scan
metadata: {name: pilot, namespace: audit}
spec: {targetKind: Cluster, targetNamespace: %[1]s, targetName: %[2]s}
---
apiVersion: v1
kind: Secret
metadata: {name: %[2]s-kubeconfig, namespace: %[1]s}
stringData:
  value: |
%[3]s`

// measureConfirmed times the changes that are confirmed before they are written. The first cluster is the server itself.
func (w *watcher) measureConfirmed(earlier map[string]time.Duration) error {
	_, namespace, name := fleetgen.Cluster(0)
	kubeconfig := fleetgen.Indent(string(testenv.Kubeconfig(w.server.Config)), 4)
	documents := strings.Split(fmt.Sprintf(confirmed, namespace, name, kubeconfig), "\n---\n")
	if err := cmp.Or(w.put(documents[2:]...), w.restage(0, "live"), w.put(documents[:2]...)); err != nil {
		return err
	}
	time.Sleep(15 * time.Second) // for which a new classifier makes every removal a confirmed one
	w.untilIdle()
	pilot := func(what, value string) change {
		scans := schema.GroupVersionResource{Group: "audit.example.com", Version: "v1", Resource: "scans"}
		return change{what, func() error { return w.relabel(scans, "audit", "pilot", "pilot", value) }, "pilot", []string{value}}
	}
	takeAway := func() error { return w.relabel(clusterResources[0], namespace, name, "recent", none) }
	err := w.time(earlier, pilot("a label that depends on two kinds appears", "yes"), pilot("it goes", none),
		change{"a Classifier's label is put back", takeAway, "recent", []string{none, "yes"}})
	if err == nil {
		row("peak memory, after all of this", w.peakMemory(), "", "")
	}
	return err
}

// soak makes 10,000 changes as fast as the server takes them, and prints the memory on the way.
func (w *watcher) soak() error {
	w.leastHeap() // what came before does not count
	for change := 1; change <= 10_000; change++ {
		if err := w.restage(change%w.size, []string{"live", "trial", "test", none}[(change+change/w.size)%4]); err != nil {
			return err
		}
		if change%2000 == 0 {
			w.untilIdle()
			memory := fmt.Sprintf("least live heap %s, peak memory %s", w.leastHeap(), w.peakMemory())
			row(fmt.Sprintf("after %d changes", change), memory, "", "")
		}
	}
	return nil
}
