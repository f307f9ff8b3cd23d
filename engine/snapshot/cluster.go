package snapshot

import (
	"context"
	"errors"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/managed"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/property"
)

// Taking is a ClusterSnapshot in the making. It is the cluster itself, and records the probes
// that are run on it.
type Taking struct {
	managed.Cluster
	ref              object.Ref
	version          string
	kinds, notServed []string
	// asked are the queries as classifiers and checks put them.
	asked   []object.Query
	objects map[object.Ref]*object.Object
	probes  []any
}

// Take records a cluster's version, its properties, and all objects of the queries' kinds. It
// returns nil if the cluster cannot be looked into.
func Take(ctx context.Context, ref object.Ref, inside managed.Cluster, queries []object.Query) (*Taking, []finding.Finding) {
	var findings []finding.Finding
	unseen := func(err error) { findings = append(findings, finding.NotObserved.New("%v", err).On(ref)) }
	version, err := inside.Version(ctx)
	if err != nil {
		unseen(err)
		return nil, findings
	}
	t := &Taking{Cluster: inside, ref: ref, version: version, asked: slices.Clone(queries), objects: map[object.Ref]*object.Object{}}
	record := func(query object.Query, objects []*object.Object, err error) {
		if err != nil && !errors.Is(err, object.ErrNotServed) {
			unseen(err) // and the kind is left out of kinds, so that it is unknown and not empty
			return
		}
		t.kinds = append(t.kinds, managed.KindEntry(query))
		if err != nil && query.Kind != api.ClusterProperty {
			t.notServed = append(t.notServed, managed.KindEntry(query))
		}
		for _, o := range objects {
			t.objects[o.Ref] = o
		}
	}
	// The snapshot says only which kinds it has, so each is recorded whole.
	for i := range queries {
		queries[i].Namespace, queries[i].MetadataOnly = "", false
	}
	object.Prefetch(ctx, inside, queries)
	for _, query := range object.Widen(queries) {
		objects, err := inside.List(ctx, query)
		record(query, objects, err)
	}
	properties, err := property.List(ctx, inside)
	record(object.Query{Kind: api.ClusterProperty, Version: property.Versions[0]}, properties, err)
	return t, findings
}

func (t *Taking) record(probe managed.Probe, err error, answer map[string]any) {
	if errors.Is(err, managed.ErrJobsNotAllowed) {
		return
	}
	if err != nil {
		answer = map[string]any{"error": err.Error()}
	}
	answer["check"], answer["profile"], answer["hash"] = probe.Check, probe.Profile, probe.Hash()
	t.probes = append(t.probes, answer)
}

// Metrics implements managed.Cluster.
func (t *Taking) Metrics(ctx context.Context, probe managed.Probe) (map[string]float64, error) {
	values, err := t.Cluster.Metrics(ctx, probe)
	recorded := map[string]any{}
	for name, value := range values {
		recorded[name] = value
		if math.IsNaN(value) || math.IsInf(value, 0) {
			recorded[name] = strconv.FormatFloat(value, 'g', -1, 64)
		}
	}
	t.record(probe, err, map[string]any{"metrics": recorded})
	return values, err
}

// Job implements managed.Cluster.
func (t *Taking) Job(ctx context.Context, probe managed.Probe) (managed.JobResult, error) {
	ended, err := t.Cluster.Job(ctx, probe)
	answer := map[string]any{"job": managed.JobFailed, "message": ended.Message}
	if ended.Complete {
		answer = map[string]any{"job": managed.JobComplete}
	}
	t.record(probe, err, answer)
	return ended, err
}

// Object returns the ClusterSnapshot.
func (t *Taking) Object(secrets bool) *object.Object {
	objects := slices.Collect(maps.Values(t.objects))
	object.Sort(objects)
	contents := []any{}
	for _, o := range objects {
		contents = append(contents, map[string]any(clean(o, secrets && isAsked(o, t.asked)).Content))
	}
	spec := map[string]any{
		"cluster":           map[string]any{"kind": t.ref.Kind.Name, "namespace": t.ref.Namespace, "name": t.ref.Name},
		"kubernetesVersion": t.version, "kinds": sortedList(t.kinds), "objects": contents,
	}
	if t.notServed != nil {
		spec["notServed"] = sortedList(t.notServed)
	}
	if t.probes != nil {
		spec["probes"] = t.probes
	}
	return object.New(object.Fields{
		"apiVersion": api.APIVersion, "kind": api.ClusterSnapshot.Name, "spec": spec,
		"metadata": map[string]any{"name": Name(t.ref), "annotations": map[string]any{api.LocalConfig: "true"}},
	}, object.Origin{})
}

func isAsked(o *object.Object, queries []object.Query) bool {
	return slices.ContainsFunc(queries, func(query object.Query) bool {
		return query.Kind.Is(o.Kind) && len(query.Narrow([]*object.Object{o})) > 0
	})
}

func sortedList(texts []string) []any {
	list := []any{}
	for _, text := range slices.Compact(slices.Sorted(slices.Values(texts))) {
		list = append(list, text)
	}
	return list
}

// Name returns the name of a cluster's snapshot. It holds the namespace, which kustomize may
// stamp over.
func Name(cluster object.Ref) string {
	return strings.ToLower(cluster.Kind.Name) + "." + cluster.Namespace + "." + cluster.Name
}
