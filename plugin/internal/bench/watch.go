package main

import (
	"cmp"
	"errors"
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
	"k8s.io/apimachinery/pkg/watch"

	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/fleetgen"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/testenv"
)

// watcher is a running `classify --watch`, and a view of what it does to Cluster API clusters.
type watcher struct {
	*liveFleet
	cmd    *exec.Cmd
	events watch.Interface
	// collections is how many of its garbage collections have been looked at.
	collections int
}

func (f *liveFleet) withWatcher(work func(*watcher) error) error {
	args := f.command("classify", "--watch").args
	w := &watcher{liveFleet: f, cmd: exec.CommandContext(f.ctx, args[0], args[1:]...)}
	log, err := os.Create(filepath.Join(f.dir, "watch.log"))
	if err != nil {
		return err
	}
	w.cmd.Stderr, w.cmd.Env = log, append(os.Environ(), "GODEBUG=gctrace=1")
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
	revision, revisionErr := f.revision()
	if err = cmp.Or(err, revisionErr); err == nil {
		w.events, err = f.metadata.Resource(clusterResources[0]).Watch(f.ctx, metav1.ListOptions{ResourceVersion: strconv.Itoa(revision), TimeoutSeconds: new(int64(7200))})
	}
	if err != nil {
		return err
	}
	defer w.events.Stop()
	return work(w)
}

// restage moves a cluster's registry entry to a stage. No classifier knows the stage "none".
func (w *watcher) restage(index int, stage string) error {
	_, _, name := fleetgen.Cluster(index)
	_, err := w.metadata.Resource(schema.GroupVersionResource{Version: "v1", Resource: "configmaps"}).Namespace("projectsveltos").
		Patch(w.ctx, "registry-"+name, types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"labels":{"stage":%q}}}`, stage), metav1.PatchOptions{})
	return err
}

// change restages the first cluster and waits for its label. It fails if that shows any other value first.
func (w *watcher) change(stage string) (latency time.Duration, writes int, err error) {
	before, err := w.revision()
	start := time.Now()
	if err := cmp.Or(err, w.restage(0, stage)); err != nil {
		return 0, 0, err
	}
	select {
	case event := <-w.events.ResultChan():
		latency = time.Since(start)
		if cluster, is := event.Object.(*metav1.PartialObjectMetadata); !is || cmp.Or(cluster.Labels["stage"], "none") != stage {
			return 0, 0, fmt.Errorf("waiting for stage=%s, saw %v", stage, event.Object)
		}
	case <-time.After(time.Minute):
		return 0, 0, errors.New("the label did not change")
	}
	w.untilIdle()
	after, err := w.revision()
	return latency, after - before - 1, err
}

// cpu returns the process' CPU time in ticks of 10 ms, and memory a figure of its /proc status in MiB. Both need Linux.
func (w *watcher) cpu() (ticks int) {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", w.cmd.Process.Pid))
	if fields := strings.Fields(string(stat)); len(fields) > 14 {
		user, _ := strconv.Atoi(fields[13])
		system, _ := strconv.Atoi(fields[14])
		ticks = user + system
	}
	return ticks
}

func (w *watcher) memory(figure string) string {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", w.cmd.Process.Pid))
	match := regexp.MustCompile(figure + `:\s*(\d+)`).FindSubmatch(status)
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

func (f *liveFleet) measureWatch(floor time.Duration) error {
	return f.withWatcher(func(w *watcher) error {
		w.untilIdle()
		if _, _, err := w.change("none"); err != nil {
			return err
		}
		names := []string{"a label appears", "a key passes between classifiers, never missing", "a label goes"}
		latencies, writes := make([][]time.Duration, len(names)), make([][]int, len(names))
		for range f.runs {
			for i, stage := range []string{"live", "trial", "none"} {
				latency, count, err := w.change(stage)
				if err != nil {
					return err
				}
				latencies[i], writes[i] = append(latencies[i], latency), append(writes[i], count)
			}
		}
		for i, name := range names {
			row("--watch: "+name, fmt.Sprintf("%s, %d writes", short(median(latencies[i])), median(writes[i])), fmt.Sprintf("%.3f", median(latencies[i]).Seconds()/floor.Seconds()))
		}
		before := w.cpu()
		time.Sleep(10 * time.Second)
		row("--watch: CPU time in 10 idle seconds", strconv.Itoa(10*(w.cpu()-before))+" ms", "")
		row("--watch: peak memory", w.memory("VmHWM"), "")
		return nil
	})
}

// soak makes 10,000 changes under a watch of the largest size, and prints its memory on the way.
func (b *bench) soak() error {
	size := slices.Max(b.sizes)
	heading(fmt.Sprintf("--watch at %d clusters", size), "changes", "least live heap since the row before", "resident memory")
	return b.withFleet(size, func(f *liveFleet) error {
		if _, err := f.once(f.command("classify", "--apply")); err != nil {
			return err
		}
		return f.withWatcher(func(w *watcher) error {
			w.events.Stop()
			w.leastHeap() // the start does not count
			for change := 1; change <= 10_000; change++ {
				if err := w.restage(change%size, []string{"live", "trial", "test", "none"}[(change+change/size)%4]); err != nil {
					return err
				}
				if change%2000 == 0 {
					w.untilIdle()
					row(strconv.Itoa(change), w.leastHeap(), w.memory("VmRSS"))
				}
			}
			return nil
		})
	})
}
