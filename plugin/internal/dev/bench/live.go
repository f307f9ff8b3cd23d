package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/metadata"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/parallel"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/dev/fleetgen"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/dev/testenv"
)

// liveFleet is a generated fleet on a real API server.
type liveFleet struct {
	*bench
	server     *testenv.Server
	metadata   metadata.Interface
	kubeconfig string
	size       int
	labels     map[string]map[string]string
}

var clusterResources = []schema.GroupVersionResource{
	{Group: "cluster.x-k8s.io", Version: "v1beta2", Resource: "clusters"},
	{Group: "lib.projectsveltos.io", Version: "v1beta1", Resource: "sveltosclusters"},
}

// withFleet runs work on a new server that holds a fleet of that size.
func (b *bench) withFleet(size int, work func(*liveFleet) error) error {
	server, err := testenv.Start(b.ctx)
	if err != nil {
		return err
	}
	defer server.Stop()
	fleet := fleetgen.New(fleetgen.Options{Clusters: size, Seed: b.seed})
	f := &liveFleet{bench: b, server: server, metadata: metadata.NewForConfigOrDie(server.Config), size: size, labels: fleet.Labels}
	crds, err := testenv.CRDs()
	if err == nil {
		f.kubeconfig, err = b.write("kubeconfig", string(testenv.Kubeconfig(server.Config)))
	}
	if err == nil {
		err = cmp.Or(server.Install(b.ctx, crds...), f.put(slices.Concat(ready(fleet.Data), fleet.Policy)...))
	}
	if err != nil {
		return err
	}
	return work(f)
}

// ready gives clusters the status without which no profile matches them.
func ready(documents []string) []string {
	documents = slices.Clone(documents)
	for i, text := range documents {
		if strings.Contains(text, "\nkind: SveltosCluster\n") {
			documents[i] += "\nstatus: {ready: true}\n"
		} else if strings.Contains(text, "\nkind: Cluster\n") {
			documents[i] += "\nstatus: {controlPlaneReady: true}\n"
		}
	}
	return documents
}

func (f *liveFleet) put(documents ...string) error {
	objects, err := testenv.Parse(documents...)
	return cmp.Or(err, f.server.Put(f.ctx, objects...))
}

func (f *liveFleet) command(args ...string) program {
	return f.plugin(append(args, "--kubeconfig", f.kubeconfig)...)
}

// patchAll sends one bare patch to each cluster, side by side, and returns how long that took.
func (f *liveFleet) patchAll(patch string) (time.Duration, error) {
	failures, start := make([]error, f.size), time.Now()
	parallel.Limited(32, f.size, func(i int) {
		_, namespace, name := fleetgen.Cluster(i)
		clusters := f.metadata.Resource(clusterResources[i%2]).Namespace(namespace)
		_, failures[i] = clusters.Patch(f.ctx, name, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
	})
	return time.Since(start), cmp.Or(failures...)
}

// revision returns the store's revision, which every write raises by one.
func (f *liveFleet) revision() (int, error) {
	list, err := f.metadata.Resource(clusterResources[0]).List(f.ctx, metav1.ListOptions{Limit: 1})
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(list.ResourceVersion)
}

func (b *bench) live() error {
	for _, size := range b.sizes {
		heading(fmt.Sprintf("Live, at %d clusters", size), "what", "figure", "against the floor")
		if err := b.withFleet(size, (*liveFleet).measure); err != nil {
			return err
		}
	}
	heading("Managed clusters that each answer after 100 ms", "what", "time", "against", "time", "ratio")
	return b.withFleet(0, (*liveFleet).slowClusters)
}

func (f *liveFleet) measure() error {
	const wipe = `{"metadata":{"annotations":null,"labels":{"floor":null,"stage":null,"size":null,"region":null,"audit":null,"data":null}}}`
	var floors, colds []time.Duration
	for range min(f.runs, 3) {
		floor, floorErr := f.patchAll(`{"metadata":{"labels":{"floor":"set"}}}`)
		_, wipeErr := f.patchAll(wipe)
		cold, err := f.once(f.command("classify", "--apply", "--reports=false"))
		if err := cmp.Or(floorErr, wipeErr, err); err != nil {
			return err
		}
		floors, colds = append(floors, floor), append(colds, cold.time)
	}
	floor := median(floors)
	row("the floor: one bare label patch for each cluster", short(floor), "1")
	row("every label right, from a cold start", short(median(colds)), ratio(median(colds), floor))
	_, err := f.patchAll(wipe)
	whole, applyErr := f.once(f.command("classify", "--apply"))
	if err := cmp.Or(err, applyErr, f.checkLabels()); err != nil {
		return err
	}
	row("the same with all reports, to the end of the process", whole.String(), ratio(whole.time, floor))
	_, _, cluster := fleetgen.Cluster(0)
	commands := [][]string{
		{"classify", "--apply"}, {"classify"}, {"show", "classifier-labels"}, {"plan"}, {"explain", cluster},
		{"graph"}, {"validate"}, {"lint"}, {"rbac"},
		{"snapshot", "--management-only", "-d", filepath.Join(f.dir, "snapshot")},
	}
	for _, args := range commands {
		medians, err := f.race(f.command(args...))
		if err != nil {
			return err
		}
		name := args[0]
		if slices.Contains(args, "--apply") {
			name = "a second --apply"
		}
		row(name, medians[0].String(), ratio(medians[0].time, floor))
	}
	return nil
}

func (f *liveFleet) checkLabels() error {
	got := map[string]map[string]string{}
	for _, resource := range clusterResources {
		list, err := f.metadata.Resource(resource).List(f.ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		for _, cluster := range list.Items {
			got[cluster.Namespace+"/"+cluster.Name] = cluster.Labels
		}
	}
	if !maps.EqualFunc(got, f.labels, maps.Equal) {
		return errors.New("the labels on the server are wrong")
	}
	return nil
}

// slowClusters points 200 clusters at the server itself, through a proxy that delays each request.
func (f *liveFleet) slowClusters() error {
	proxy, err := f.server.NewProxy()
	if err != nil {
		return err
	}
	defer proxy.Close()
	proxy.Intercept(func(http.ResponseWriter, *http.Request) bool { time.Sleep(100 * time.Millisecond); return false })
	documents := []string{"apiVersion: v1\nkind: Secret\nmetadata: {name: access, namespace: fleet}\nstringData:\n  config: |\n" +
		fleetgen.Indent(string(testenv.Kubeconfig(proxy.Config)), 4)}
	for i := range 200 {
		documents = append(documents, fmt.Sprintf("apiVersion: lib.projectsveltos.io/v1beta1\nkind: SveltosCluster\n"+
			"metadata: {name: c%d, namespace: fleet}\nspec: {kubeconfigName: access}\n", i))
	}
	if err := f.put(documents...); err != nil {
		return err
	}
	inTurn, err := f.once(f.command("properties", "--fail-on=warning", "--concurrency=1"))
	medians, raceErr := f.race(f.command("properties", "--fail-on=warning"))
	if err = cmp.Or(err, raceErr); err == nil {
		share := fmt.Sprintf("1/%.0f", inTurn.time.Seconds()/medians[0].time.Seconds())
		row("properties, 200 clusters", short(medians[0].time), "in turn", short(inTurn.time), share)
	}
	return err
}
