package plugin_test

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/kubectl-sveltos/kubectl-sveltos/krmfn"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/dev/fleetgen"
)

// numbered returns a manifest for each of the clusters c0, c1 and so on, from first up to before end.
func numbered(first, end int, manifest func(cluster string) string) (manifests []string) {
	for i := first; i < end; i++ {
		manifests = append(manifests, manifest(fmt.Sprint("c", i)))
	}
	return manifests
}

func plainClusters(count int) []string {
	return numbered(0, count, func(name string) string { return sveltosCluster(name) })
}

func goldFacts(first, end int) []string {
	return numbered(first, end, func(name string) string { return fact("gold", name) })
}

// labelled returns the clusters as render leaves them under a policy.
func labelled(t *testing.T, clusters []string, policy ...string) []string {
	return strings.Split(offline(t, slices.Concat(clusters, policy), "render"), "\n---\n")[:len(clusters)]
}

func runOn(t *testing.T, status int, documents []string, args ...string) *process {
	t.Helper()
	return start(t, append(args, "-f", writeFile(t, "input.yaml", documents...))...).ends(status)
}

// function runs the function with the keys of a config, and returns what it said on either stream.
func function(t *testing.T, status int, config string, documents []string) (stdout, stderr string) {
	t.Helper()
	list := "apiVersion: config.kubernetes.io/v1\nkind: ResourceList\n" +
		"functionConfig: {apiVersion: v1, kind: ConfigMap, metadata: {name: config}, data: {" + config + "}}\nitems:\n"
	for _, document := range documents {
		list += "- " + fleetgen.Indent(document, 2)[2:]
	}
	var out, errOut bytes.Buffer
	if got := krmfn.Main(nil, strings.NewReader(list), &out, &errOut); got != status {
		t.Fatalf("the function ends with %d, want %d: %s", got, status, &errOut)
	}
	return out.String(), errOut.String()
}

func wantCount(t *testing.T, text, part string, want int) {
	t.Helper()
	if got := strings.Count(text, part); got != want {
		t.Errorf("%q is there %d times, want %d, in:\n%.3000s", part, got, want, text)
	}
}

func (c *cluster) awaitGold(want int) {
	c.t.Helper()
	c.eventually(func() error {
		return differs(fmt.Sprint(strings.Count(brief(labelsOf(c.clusters())), "tier=gold")), fmt.Sprint(want))
	})
}

func TestTheBrakeHoldsMassRemovalsFromFiles(t *testing.T) {
	gold, idle := classifier("tier", "gold"), classifier("idle", "none")
	clusters := labelled(t, plainClusters(10), append(goldFacts(0, 8), gold)...)
	for cause, policy := range map[string][]string{
		"facts deleted":      {gold},
		"classifier deleted": {idle},
		"key dropped":        append(goldFacts(0, 8), classifier("level", "gold")),
	} {
		t.Run(cause, func(t *testing.T) {
			input := slices.Concat(clusters, policy)
			runOn(t, 1, input, "classify").
				says("gold: the label tier stays on fleet/c0, .* let go of 8 of its 8 clusters", "--max-removals 8", noRemoval)
			runOn(t, 1, input, "classify", "--prune", "--max-removals=7", "--cluster", "c0").says(noRemoval)
			runOn(t, 0, input, "classify", "--disable", "removal-held").says(noRemoval)
			runOn(t, 0, input, "classify", "--cluster", "c9")
			runOn(t, 1, input, "render", "--in-place").says("!wrote")
			wantCount(t, labelsIn(t, runOn(t, 0, input, "render", "--max-removals=8").stdout.String()), "tier=", 0)
			held, _ := function(t, 1, "", input)
			wantCount(t, labelsIn(t, held), "tier=", 8)
			lifted, _ := function(t, 0, "maxRemovals: '8'", input)
			wantCount(t, labelsIn(t, lifted), "tier=", 0)
		})
	}
	runOn(t, 0, slices.Concat(clusters, goldFacts(0, 3), []string{gold}), "classify").says("with 5 removals")

	// Additions and hand-overs go on, and a label that follows from a held one stays too.
	chained := poolClassifiers[len(poolClassifiers)-1]
	clusters = labelled(t, clusters, append(goldFacts(0, 8), gold, chained)...)
	input := slices.Concat(clusters, []string{gold, chained, fact("gold", "c9"), classifier("tier", "silver"), fact("silver", "c0")})
	runOn(t, 1, input, "classify").says(`c9 .*\+tier=gold`, "c0 .*tier=gold->silver", "7 of its 8 clusters", "with 1 removal")

	earlier := writeFile(t, "earlier.yaml", slices.Concat(clusters, goldFacts(0, 8), []string{gold, poolProfiles[0], poolProfiles[1]})...)
	plan := runOn(t, 0, append(clusters, gold, poolProfiles[0], poolProfiles[1]), "plan", "--from", earlier, "-o", "json")
	wantCount(t, plan.stdout.String(), `"action": "withdraw"`, 16)
}

func TestTheBrakeHoldsMassRemovalsFromAFleet(t *testing.T) {
	c := management(t)
	c.put(slices.Concat(plainClusters(13), goldFacts(0, 12), []string{classifier("tier", "gold")})...)
	watch := c.watch()
	for i, fact := range goldFacts(0, 5) {
		c.delete(fact)
		c.awaitGold(11 - i)
	}
	c.delete(fact("gold", "c5"))
	watch.awaits("6 of its 12 clusters, counting 5")
	c.delete(goldFacts(6, 12)...)
	c.put(fact("gold", "c12"))
	watch.awaits(`c12 \+tier=gold`)
	c.eventually(func() error { return differs(fmt.Sprint(strings.Contains(c.failureMessages(), "tier stays")), "true") })
	watch.stop()
	c.awaitGold(8)
	c.run(1, "classify", "--apply").says("--max-removals 7")
	c.awaitGold(8)
	c.run(0, "classify", "--apply", "--max-removals=7")
	c.awaitGold(1)
}

func TestLabelsStayWhenAKindComesBackEmpty(t *testing.T) {
	for crd, lost := range map[string]string{
		"scans.audit.example.com":                            scanOf("b"),
		"managementclusterclassifiers.lib.projectsveltos.io": classifier("idle", "none"),
	} {
		t.Run(crd, func(t *testing.T) {
			c := management(t)
			c.put(sveltosCluster("a"), scanOf("a"), scanClassifier())
			watch := c.watch()
			restore := c.withoutCRD(crd)
			watch.awaits("is not served")
			restore()
			watch.awaits("has had no object since").stop().says(noRemoval)

			// The record remembers it for the next run.
			c.run(1, "classify", "--apply").says("audit stays on fleet/a, since .* was gone", "--prune")
			c.wantLabels("a:audit=clean")
			c.run(0, "classify", "--prune").says("-audit=clean")
			c.put(lost)
			c.run(0, "classify", "--apply")
			c.wantLabels("a:")
		})
	}
}

func TestAClassifierWithoutItsFileOfFactsRemovesNoLiveLabel(t *testing.T) {
	c := management(t)
	c.put(sveltosCluster("a"), sveltosCluster("b"))
	apply := []string{"classify", "--apply", "--live", "-f", writeFile(t, "classifier.yaml", classifier("tier", "gold"))}
	c.run(0, append(apply, "-f", writeFile(t, "facts.yaml", fact("gold", "a"), fact("gold", "b")))...)
	c.run(0, apply...).says(`found nothing \(no ConfigMap in facts with topic=gold\)`, "--prune")
	c.watch(apply[2:]...).stop()
	c.wantLabels("a:tier=gold b:tier=gold")
	c.run(0, append(apply, "-f", writeFile(t, "facts.yaml", fact("gold", "a")))...)
	c.wantLabels("a:tier=gold b:")
	c.run(0, append(apply, "--prune")...)
	c.wantLabels("a: b:")
}

func TestEachRemovalIsNamedWithItsCause(t *testing.T) {
	gold := classifier("tier", "gold")
	clusters := labelled(t, plainClusters(5), append(goldFacts(0, 5), gold)...)
	for want, policy := range map[string][]string{
		"no longer matches the cluster [": {gold, fact("gold", "other")},
		"is deleted, or not in the input": {classifier("idle", "none")},
		"no longer lists the key":         append(goldFacts(0, 5), classifier("level", "gold")),
		"no longer matches the cluster: the selector spec.matchResources[0] found nothing": {gold},
	} {
		_, said := function(t, 0, "", slices.Concat(clusters, policy))
		for _, text := range []string{said, runOn(t, 0, slices.Concat(clusters, policy), "render").stderr.String()} {
			for i := range clusters {
				wantCount(t, text, fmt.Sprintf("fleet/c%d: it loses the label tier=gold, since ManagementClusterClassifier/gold %s", i, want), 1)
			}
		}
	}
}

func TestABrokenFilterRemovesOnlyWhatWouldGoAnyway(t *testing.T) {
	scored := func(cluster, score string) string { return scanOf(cluster) + "\nspec: {" + score + "}" }
	for _, filter := range []string{
		"evaluateCEL: [{name: old, rule: resource.status.passed}, {name: high, rule: resource.spec.score >= 80}]",
		"evaluate: 'function evaluate(scan) return {matching = scan.spec.score >= 80} end'",
	} {
		clean := strings.Replace(scanClassifier(), "selector:", filter+", selector:", 1)
		clusters := labelled(t, plainClusters(4), append(numbered(0, 4, func(name string) string { return scored(name, "score: 94") }), clean)...)
		policy := []string{clean, scored("c0", `score: "94"`), scored("c1", ""), scored("c2", "score: 10"), scored("c3", "score: 94")}
		input := slices.Concat(clusters, policy)
		runOn(t, 1, input, "classify").
			says("error: .* audit stays on fleet/c0, since .* breaks on Scan/facts/c0", "c1 +-audit", "c2 +-audit", "!c0 +-audit")
		returned, _ := function(t, 1, "", input)
		wantText(t, labelsIn(t, returned), "c0:audit=clean c1: c2: c3:audit=clean")

		// With no label at stake it is only a warning, and no label is given.
		runOn(t, 0, append(plainClusters(4), policy...), "classify").says("filter-failed", "1 label change")
	}

	inside := func(available string) string {
		return "apiVersion: kubectl-sveltos.io/v1alpha1\nkind: ClusterSnapshot\nmetadata: {name: c0}\nspec:\n" +
			"  cluster: {kind: SveltosCluster, namespace: fleet, name: c0}\n  kubernetesVersion: v1.34.0\n  objects:\n" +
			"  - {apiVersion: apps/v1, kind: Deployment, metadata: {name: idle, namespace: app}, status: {availableReplicas: 0}}\n" +
			"  - {apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: app}, status: {" + available + "}}"
	}
	up := strings.Replace(replicated, "== 2", ">= 2", 1)
	clusters := labelled(t, plainClusters(1), up, inside("availableReplicas: 2"))
	runOn(t, 1, append(clusters, up, inside("availableReplicas: two")), "classify").says("breaks on Deployment/app/web", noRemoval)
	runOn(t, 0, append(clusters, up, inside("")), "classify").says("-app=up")
}

func TestNoLabelIsRemovedWhileInputCannotBeRead(t *testing.T) {
	clusters := labelled(t, plainClusters(1), scanClassifier(), scanOf("c0"))
	const sops = "\nsops: {mac: 'ENC[x]', version: 3.9.0}"
	for about, content := range map[string]string{
		"LFS":            "version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12\n",
		"link":           "../shared/facts.yaml",
		"vault":          "$ANSIBLE_VAULT;1.1;AES256\n6236\n",
		"near miss":      strings.Replace(classifier("audit", "other"), "projectsveltos", "projectsvetlos", 1),
		"SOPS":           strings.Replace(scanOf("c0"), "cluster: c0", "cluster: 'ENC[x]'", 1) + sops,
		"SOPS, unpicked": "{apiVersion: a.example.com/v1, kind: Other, metadata: {name: a}, " + sops[1:] + "}",
	} {
		t.Run(about, func(t *testing.T) {
			path := writeFile(t, "fleet.yaml", append(clusters, scanClassifier())...)
			folder := strings.TrimSuffix(path, "fleet.yaml")
			must(t, os.WriteFile(folder+"facts.yaml", []byte(content), 0o600))
			status := 2
			if strings.HasPrefix(about, "SOPS") { // the rest can be read
				status = 1
			}
			before := contentOf(t, folder)
			start(t, "render", "--in-place", "-f", folder).ends(status).says("facts.yaml", "--exclude")
			wantText(t, contentOf(t, folder), before)
			start(t, "render", "--in-place", "-f", folder, "--exclude", "facts.yaml").ends(0).says("it loses the label")
			if strings.Contains(content, "apiVersion") {
				returned, said := function(t, status, "", append(clusters, scanClassifier(), content))
				wantCount(t, returned, "audit: clean", strings.Count(returned, "kind: SveltosCluster\n  metadata"))
				wantCount(t, said, "it loses", 0)
			}
		})
	}
}
