package plugin_test

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/classify"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/managed"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/manifest"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

// filtered is a classifier that takes the facts of every topic through a filter.
func filtered(key, value, filter string) string {
	return strings.Replace(classifier(key, value), "selector: {matchLabels: {topic: "+value+"}}", filter, 1)
}

// bothKinds labels the clusters that have both a gold fact and a Scan.
func bothKinds() string {
	return strings.NewReplacer(
		"selector: {matchLabels: {topic: both}}}",
		"selector: {matchLabels: {topic: gold}}}\n  - {group: audit.example.com, version: v1, kind: Scan}",
		"for i, fact in ipairs(facts) do out[i] =",
		"local seen = {} for _, fact in ipairs(facts) do if seen[fact.data.cluster] then out[#out + 1] =",
		"name = fact.data.cluster} end", "name = fact.data.cluster} end seen[fact.data.cluster] = true end").
		Replace(classifier("approved", "both"))
}

// moreClassifiers have each thing that a watch treats in a way of its own.
var moreClassifiers = []string{
	bothKinds(),
	filtered("size", "cel", `evaluateCEL: [{name: x, rule: 'resource.metadata.labels.topic == "west"'}]`),
	filtered("size", "lua", `evaluate: 'function evaluate(o) hs = {matching = o.metadata.labels.topic == "silver"} return hs end'`),
	chained("copies", "two", "backup: hourly", ""),
	chained("near", "read", "tier: gold", `if fact.metadata.labels.copies == nil then fact = {metadata = {name = "c"}} end`),
	filtered("turn", "odd", `evaluate: 'function evaluate(o) odd = not odd return {matching = odd} end'`),
}

// Whatever is edited, a Tracker's next rounds end where one run from scratch does: with the same labels, owners and holds.
func TestATrackerAgreesWithOneRun(t *testing.T) {
	var pool []string
	for _, name := range append(poolClusters, "d") {
		report := fmt.Sprintf("{apiVersion: %s, kind: ManagementClusterClassifierReport, metadata: {name: %s, namespace: fleet},\n"+
			"spec: {classifierName: gold, clusterNamespace: fleet, clusterName: %[2]s, clusterType: Sveltos},\n"+
			"status: {managedLabels: [tier]}}", lib, name)
		pool = append(pool, sveltosCluster(name), withMetadata(sveltosCluster(name), "labels: {tier: tin}"), scanOf(name), report,
			strings.Replace(fact("gold", name), "topic: gold", "topic: west", 1),
			strings.Replace(fact("gold", name), "cluster: "+name, "cluster: a", 1))
	}
	pool = slices.Concat(pool, poolFacts(), poolClassifiers, moreClassifiers, []string{broken(classifier("tier", "gold")), replicated})
	var objects []*object.Object
	for _, text := range pool {
		o := parse(t, text)[0]
		o.Origin, objects = object.Origin{InCluster: true}, append(objects, o)
	}
	inside := managed.NewSnapshots(parse(t, "{apiVersion: kubectl-sveltos.io/v1alpha1, kind: ClusterSnapshot, metadata: {name: a},\n"+
		"spec: {kubernetesVersion: v1.34.0,\n"+
		"cluster: {kind: SveltosCluster, namespace: fleet, name: a},\n"+
		"objects: [{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: app}, status: {availableReplicas: 2}}]}}"))
	rapid.Check(t, func(draw *rapid.T) {
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		options := engine.Options{Guard: classify.Guard{MaxRemovals: new(rapid.SampledFrom([]int{1, 99}).Draw(draw, "brake"))}}
		options.Scripts.Time = time.Minute
		woken := make(chan struct{}, 1000)
		tracker := engine.NewTracker(ctx, options, classify.Background{AtOnce: 2, Wake: func() { woken <- struct{}{} }})
		fleet := map[object.Ref]*object.Object{}
		for range 12 {
			for _, o := range rapid.SliceOfN(rapid.SampledFrom(objects), 1, 8).Draw(draw, "edits") {
				if fleet[o.Ref] == o {
					delete(fleet, o.Ref)
				} else {
					fleet[o.Ref] = o
				}
			}
			input := engine.Input{Fleet: object.NewSet(slices.Collect(maps.Values(fleet))), Managed: inside}
			want, err := engine.New(options).Classify(ctx, input)
			must(t, err)
			round := settledRound(t, tracker, input, woken)
			if got, want := describeResult(round.Result), describeResult(want.Result); got != want {
				draw.Fatalf("got\n%s\nwant\n%s", got, want)
			}
			for _, cluster := range round.Clusters {
				if edits := cluster.Writes(cluster.Object, nil); len(edits) > 0 {
					fleet[cluster.Ref] = manifest.Apply(cluster.Object, edits)
				}
			}
		}
	})
}

// settledRound returns the first round in which no verdict is outdated.
func settledRound(t *testing.T, tracker *engine.Tracker, input engine.Input, woken <-chan struct{}) *classify.Round {
	for ; ; <-woken {
		round, err := tracker.Next(input, nil)
		must(t, err)
		isOutdated := func(v *classify.Verdict) bool { return tracker.Sources(v.Sets[0].Key).Oldest.Before(round.Began) }
		if !round.Waiting && !slices.ContainsFunc(round.Verdicts, isOutdated) {
			return round
		}
	}
}

func describeResult(result *classify.Result) (text string) {
	for _, cluster := range result.Clusters {
		text += fmt.Sprintln(cluster.Name, cluster.Now, cluster.Record, cluster.Conflicts)
	}
	for _, hold := range result.Holds {
		text += fmt.Sprintln(hold.Finding.Text())
	}
	return text
}
