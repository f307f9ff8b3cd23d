package plugin_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/krmfn"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/dev/fleetgen"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/dev/testenv"
)

// These tests draw small fleets from one pool, in which classifiers compete for keys and one
// selects clusters by another's label.
var (
	poolClusters    = []string{"a", "b", "c"}
	poolClassifiers = []string{
		classifier("tier", "gold"), classifier("tier", "silver"), classifier("tier", "bronze"), classifier("zone", "west"),
		strings.NewReplacer(`group: "", version: v1, kind: ConfigMap, namespace: facts`, "group: lib.projectsveltos.io, version: v1beta1, kind: SveltosCluster",
			"topic: hourly", "tier: gold", "fact.data.cluster", "fact.metadata.name").Replace(classifier("backup", "hourly")),
	}
	poolProfiles = []string{fleetgen.Profile("db", "tier: gold", "disks"), fleetgen.Profile("disks", "zone: west"), fleetgen.Profile("copies", "backup: hourly", "db")}
)

func poolFacts() (facts []string) {
	for _, topic := range []string{"gold", "silver", "bronze", "west"} {
		for _, cluster := range poolClusters {
			facts = append(facts, fact(topic, cluster))
		}
	}
	return facts
}

func subset(t *rapid.T, label string, pool []string) []string {
	return slices.DeleteFunc(slices.Clone(pool), func(string) bool { return !rapid.Bool().Draw(t, label) })
}

// drawPolicy returns all but the clusters. It has a classifier, since input without one removes nothing.
func drawPolicy(t *rapid.T) []string {
	return slices.Concat(subset(t, "fact", poolFacts()), subset(t, "classifier", poolClassifiers), poolProfiles, []string{classifier("idle", "none")})
}

// drawFleet returns clusters that an earlier policy has labelled, and a policy that has moved on.
func drawFleet(t *rapid.T) (clusters, policy []string) {
	for _, name := range poolClusters {
		byHand := rapid.SampledFrom([]string{"", "  labels:\n    tier: tin # by hand\n", "  labels: {tier: gold, team: web}\n"}).Draw(t, "labels")
		clusters = append(clusters, fmt.Sprintf("apiVersion: %s\nkind: SveltosCluster\nmetadata:\n  name: %s\n  namespace: fleet\n%s# kept", lib, name, byHand))
	}
	rendered := offline(t, slices.Concat(clusters, drawPolicy(t)), "render")
	return strings.Split(rendered, "\n---\n")[:len(clusters)], drawPolicy(t)
}

// offline runs the plugin in this process on documents, and returns its standard output.
func offline(t rapid.TB, documents []string, args ...string) string {
	var stdout, stderr bytes.Buffer
	input := strings.NewReader(strings.Join(documents, "\n---\n"))
	if plugin.Main(slices.Concat([]string{"kubectl-sveltos"}, args, []string{"-f", "-"}), input, &stdout, &stderr) == 2 {
		t.Fatalf("%v: %s", args, stderr.String())
	}
	return stdout.String()
}

func reportOf(t rapid.TB, documents []string, args ...string) (report jsonReport, labels fleetLabels) {
	if err := json.Unmarshal([]byte(offline(t, documents, append(args, "-o", "json")...)), &report); err != nil {
		t.Fatal(err)
	}
	labels = fleetLabels{}
	for _, cluster := range report.Clusters {
		labels[cluster.Namespace+"/"+cluster.Name] = cluster.Labels
	}
	for i := range report.Findings {
		report.Findings[i].Line = 0
	}
	return report, labels
}

func labelsIn(t rapid.TB, manifests string) string {
	objects, err := testenv.Parse(manifests)
	if err != nil {
		t.Fatal(err)
	}
	return brief(labelsOf(objects))
}

func TestTheOrderOfTheInputNeverMatters(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		documents := slices.Concat(drawFleet(t))
		want, _ := reportOf(t, documents, "plan")
		if got, _ := reportOf(t, rapid.Permutation(documents).Draw(t, "order"), "plan"); object.Digest(got) != object.Digest(want) {
			t.Fatalf("got %+v\nwant %+v", got, want)
		}
	})
}

func TestRenderChangesOnlyClustersAndOnlyOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		clusters, policy := drawFleet(t)
		first := offline(t, slices.Concat(clusters, policy), "render")
		if !strings.HasSuffix(first, "\n---\n"+strings.Join(policy, "\n---\n")) || strings.Count(first, "# kept") != len(clusters) {
			t.Fatalf("more than labels changed:\n%s", first)
		}
		if second := offline(t, []string{first}, "render"); second != first {
			t.Fatalf("a second run gives\n%s\nafter\n%s", second, first)
		}
	})
}

func TestTheFunctionRenderAndClassifyAgree(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		documents := slices.Concat(drawFleet(t))
		list := "apiVersion: config.kubernetes.io/v1\nkind: ResourceList\nitems:\n"
		for _, document := range documents {
			list += "- " + fleetgen.Indent(document, 2)[2:]
		}
		var out bytes.Buffer
		status := krmfn.Main(nil, strings.NewReader(list), &out, io.Discard)
		_, classified := reportOf(t, documents, "classify")
		if rendered, returned := labelsIn(t, offline(t, documents, "render")), labelsIn(t, out.String()); status != 0 || rendered != brief(classified) || returned != rendered {
			t.Fatalf("classify: %s\nrender: %s\nthe function (status %d): %s", brief(classified), rendered, status, returned)
		}
	})
}

func TestNoFaultInOneClassifierRemovesALabel(t *testing.T) {
	faults := [][2]string{
		{"return out", "error('x')"}, {"return out", "return out[1] or 1"}, {"return out", "return out end"}, {`kind = "SveltosCluster"`, `kind = "Machine"`},
		{"matchResources", "matchResource"}, {"classifierLabels", "labels"}, {"selector:", "evaluateCEL: [{name: x, rule: resource.absent}], selector:"}, {"value: ", "value: not valid "},
	}
	rapid.Check(t, func(t *rapid.T) {
		clusters, policy := drawFleet(t)
		victim, fault := rapid.SampledFrom(poolClassifiers).Draw(t, "victim"), rapid.SampledFrom(faults).Draw(t, "fault")
		others := slices.DeleteFunc(policy, func(document string) bool { return document == victim })
		_, sound := reportOf(t, slices.Concat(clusters, others, []string{victim}), "classify")
		report, _ := reportOf(t, slices.Concat(clusters, others, []string{strings.Replace(victim, fault[0], fault[1], 1)}), "classify")
		for _, cluster := range report.Clusters {
			for _, change := range cluster.LabelChanges {
				_, wanted := sound["fleet/"+cluster.Name][change.Key]
				// The chained label rightly goes where another classifier has taken its cause away.
				if change.New == nil && wanted && (change.Key != "backup" || cluster.Labels["tier"] == "gold") {
					t.Fatalf("%s loses %s", cluster.Name, change.Key)
				}
			}
		}
	})
}

func TestAPlanFromAStateToItselfIsEmpty(t *testing.T) {
	path := writeFile(t, "earlier.yaml")
	rapid.Check(t, func(t *rapid.T) {
		documents := slices.Concat(drawFleet(t))
		if err := os.WriteFile(path, []byte(strings.Join(documents, "\n---\n")), 0o600); err != nil {
			t.Fatal(err)
		}
		report, _ := reportOf(t, documents, "plan", "--from", path, "--max-withdrawals=0")
		if finding.AnyAtLeast(report.Findings, finding.Error) || slices.ContainsFunc(report.Clusters, func(c jsonCluster) bool { return len(c.LabelChanges)+len(c.ProfileChanges) > 0 }) {
			t.Fatalf("%+v", report)
		}
	})
}

// A plan's changes are exactly the difference between the profiles of its two states, and what may be lost on the way.
func TestAPlanAccountsForEveryProfile(t *testing.T) {
	path := writeFile(t, "earlier.yaml")
	rapid.Check(t, func(t *rapid.T) {
		clusters, policy := drawFleet(t)
		if err := os.WriteFile(path, []byte(strings.Join(slices.Concat(clusters, policy), "\n---\n")), 0o600); err != nil {
			t.Fatal(err)
		}
		before, _ := reportOf(t, slices.Concat(clusters, policy), "plan")
		after, _ := reportOf(t, slices.Concat(clusters, drawPolicy(t)), "plan", "--from", path)
		for i, cluster := range after.Clusters {
			want, got := map[string]string{}, map[string]string{}
			for _, p := range before.Clusters[i].Profiles {
				want[p.Name] = "withdraw"
			}
			for _, p := range cluster.Profiles {
				if _, stays := want[p.Name]; stays {
					delete(want, p.Name)
				} else {
					want[p.Name] = "deploy"
				}
			}
			for _, change := range cluster.ProfileChanges {
				if _, differs := want[change.Name]; differs || change.May == "" {
					got[change.Name] = change.Action
				}
			}
			if !maps.Equal(got, want) {
				t.Fatalf("%s: %v, want %v", cluster.Name, got, want)
			}
		}
	})
}

// After each of a sequence of edits, the live labels are what classify gives offline for the
// same objects, records and timestamps.
func TestApplyAndWatchAgreeWithOfflineAfterAnyEdits(t *testing.T) {
	const noBrake = "--max-removals=1000"
	for seed, mode := range []string{"--apply", "--watch"} {
		t.Run(mode, func(t *testing.T) {
			c, random := management(t), rand.New(rand.NewPCG(uint64(seed), 1)) //nolint:gosec // a small count
			c.put(sveltosCluster("a"), sveltosCluster("b"), sveltosCluster("c"), classifier("idle", "none"))
			settle := func() { c.run(0, "classify", "--apply", "--reports=false", noBrake) }
			if mode == "--watch" {
				defer c.watch("--reports=false", noBrake).stop()
				settle = func() {}
			}
			scans := []string{scanOf("a"), scanOf("b")}
			pool, present := slices.Concat(poolFacts(), scans, poolClassifiers, poolClassifiers, moreClassifiers), map[string]bool{}
			for range 80 {
				clusters := c.clusters()
				if pick := random.IntN(len(pool) + len(clusters)); pick >= len(pool) {
					i := pick - len(pool)
					clusters[i] = clusters[i].With("tin", "metadata", "labels", "tier")
					c.patch(clusters[i], `{"metadata": {"labels": {"tier": "tin"}}}`)
				} else if present[pool[pick]] = !present[pool[pick]]; present[pool[pick]] {
					c.put(pool[pick])
				} else {
					c.delete(pool[pick])
				}
				var dump []string
				for _, o := range slices.Concat(clusters, c.list(lib, "ManagementClusterClassifier"), c.list("v1", "ConfigMap"), c.list("audit.example.com/v1", "Scan")) {
					text, err := json.Marshal(o.Content)
					must(t, err)
					dump = append(dump, string(text))
				}
				_, want := reportOf(t, dump, "classify", noBrake)
				settle()
				c.awaitLabels(brief(want))
				// An owner may change where no label does.
				c.eventually(func() error {
					return differs(fmt.Sprint(c.writesOf(func() { c.run(0, "classify", "--dry-run=server", noBrake) })), "[]")
				})
			}
		})
	}
}
