package classify

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/managed"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/schema"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/script"
)

const ownerPrefix = "ManagementClusterClassifier/"

// What a test's classifier says of the cluster fleet/a.
const (
	matches = `return {{kind = "SveltosCluster", namespace = "fleet", name = "a"}}`
	misses  = `return {}`
	fails   = `error("broken")`
)

func stored(kind object.Kind, metadata, spec map[string]any) *object.Object {
	content := object.Fields{"apiVersion": kind.APIVersion(api.SveltosVersion), "kind": kind.Name, "metadata": metadata, "spec": spec}
	return object.New(content, object.Origin{InCluster: true})
}

// setter is a classifier that is named for the value that it sets. One from an earlier year is senior.
func setter(key, value string, year int, body string) *object.Object {
	return stored(api.ManagementClassifier, map[string]any{"name": value, "creationTimestamp": fmt.Sprint(year, "-01-01T00:00:00Z")},
		map[string]any{
			"classifierLabels":  []any{map[string]any{"key": key, "value": value}},
			"matchResources":    []any{map[string]any{"group": "", "version": "v1", "kind": "ConfigMap"}},
			"classificationLua": "function evaluate() " + body + " end",
		})
}

// clusterWith returns a cluster with a value, or none, for the label tier. owner, if set, has set that to its own name.
func clusterWith(name, tier, owner string, replaced *string) *object.Object {
	metadata := map[string]any{"name": name, "namespace": "fleet"}
	if tier != "" {
		metadata["labels"] = map[string]any{"tier": tier}
	}
	if owner != "" {
		record := Record{"tier": {Owner: ownerPrefix + owner, From: FromCluster, Value: owner, Replaced: replaced}}
		metadata["annotations"] = map[string]any{RecordAnnotation: record.String()}
	}
	return stored(api.SveltosCluster, metadata, nil)
}

func classifyAll(t *testing.T, options Options, objects ...*object.Object) *Result {
	t.Helper()
	set := object.NewSet(objects)
	input := Input{Management: set, Managed: managed.NewSnapshots(nil), Schemas: schema.NewCatalog(set)}
	input.Encrypted = func() []*object.Object { return nil }
	result, err := NewEvaluator(script.NewRuntime(script.Options{Time: time.Minute})).Classify(t.Context(), input, options)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// describeTier words a cluster's label tier, with its owner, the value to put back, and who else wants it.
func describeTier(c *Cluster) string {
	holding := c.Record["tier"]
	words := []string{c.Now["tier"]}
	if holding.Owner != "" {
		words = append(words, "of", holding.Owner)
	}
	if holding.Replaced != nil {
		words = append(words, "over", *holding.Replaced)
	}
	for _, conflict := range c.Conflicts {
		words = append(words, "against", conflict.WantedBy)
	}
	return strings.ReplaceAll(strings.Join(words, " "), ownerPrefix, "")
}

func TestWhoGetsAKey(t *testing.T) {
	gold := func(body string) *object.Object { return setter("tier", "gold", 2020, body) }
	silver := func(body string) *object.Object { return setter("tier", "silver", 2021, body) }
	type all = []*object.Object
	for _, each := range []struct {
		name, label, owner string
		replaced           *string
		classifiers        all
		want               string
	}{
		{"a free key is taken", "", "", nil, all{gold(matches)}, "gold of gold"},
		{"the senior takes a free key", "", "", nil, all{silver(matches), gold(matches)}, "gold of gold against silver"},
		{"the owner keeps it from a senior", "silver", "silver", nil, all{gold(matches), silver(matches)}, "silver of silver against gold"},
		{"it passes to the next in line", "gold", "gold", nil, all{gold(misses), silver(matches)}, "silver of silver"},
		{"it goes if nobody wants it", "gold", "gold", nil, all{gold(misses), silver(misses)}, ""},
		{"it goes with its owner", "gold", "gold", nil, all{silver(misses)}, ""},
		{"it goes if the owner sets another key", "gold", "gold", nil, all{setter("zone", "gold", 2020, matches)}, ""},
		{"it stays if the input has no classifier", "gold", "gold", nil, nil, "gold of gold"},
		{"an owner that fails keeps it", "gold", "gold", nil, all{gold(fails), silver(matches)}, "gold of gold against silver"},
		{"it stays if the next in line fails", "gold", "gold", nil, all{gold(misses), silver(fails)}, "gold of gold"},
		{"a label that was deleted comes back", "", "gold", nil, all{gold(matches)}, "gold of gold"},
		{"a value by hand is left alone", "tin", "", nil, all{gold(misses)}, "tin"},
		{"a value by hand is remembered", "tin", "", nil, all{gold(matches)}, "gold of gold over tin"},
		{"also if it is the same", "gold", "", nil, all{gold(matches)}, "gold of gold over gold"},
		{"and through a hand-over", "gold", "gold", new("tin"), all{gold(misses), silver(matches)}, "silver of silver over tin"},
		{"and is put back", "gold", "gold", new("tin"), all{gold(misses)}, "tin"},
		{"a later value by hand is remembered instead", "lead", "gold", new("tin"), all{gold(matches)}, "gold of gold over lead"},
		{"and is not ours to remove", "lead", "gold", new("tin"), all{gold(misses)}, "lead"},
	} {
		cluster := clusterWith("a", each.label, each.owner, each.replaced)
		if got := describeTier(classifyAll(t, Options{}, append(each.classifiers, cluster)...).Clusters[0]); got != each.want {
			t.Errorf("%s: got %q, want %q", each.name, got, each.want)
		}
	}
}
