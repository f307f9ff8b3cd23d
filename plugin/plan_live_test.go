package plugin_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/dev/fleetgen"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/dev/testenv"
)

// deploying is a profile for every cluster with tier=gold, which deploys the ConfigMap fleet/web.
func deploying(more ...string) string {
	return "apiVersion: config.projectsveltos.io/v1beta1\nkind: ClusterProfile\nmetadata: {name: web}\nspec:\n" +
		"  clusterSelector: {matchLabels: {tier: gold}}\n  policyRefs: [{kind: ConfigMap, namespace: fleet, name: web}]\n" +
		strings.Join(more, "\n")
}

// templated is the ConfigMap fleet/web with one template.
func templated(text string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web, namespace: fleet, annotations: {projectsveltos.io/template: ok}}\n" +
		"data:\n  all: |\n" + fleetgen.Indent(text, 4)
}

func account(name string) string {
	return "apiVersion: v1\nkind: ServiceAccount\nmetadata: {namespace: app, name: " + name + "}"
}

func goldCluster(more ...string) string {
	return withMetadata(sveltosCluster("a", more...), "labels: {tier: gold}")
}

func TestASnapshotGivesTheLivePlan(t *testing.T) {
	c := management(t)
	optional := "  templateResourceRefs: [{identifier: extra, optional: true, resource: {apiVersion: v1, kind: ConfigMap, namespace: fleet, name: extra}}]"
	text := account("web") + "\n{{ if not (getResource \"extra\") }}\n---\n" + account("fallback") + "\n{{ end }}"
	c.put(goldCluster("status: {ready: true}"), deploying(optional), templated(text))
	folder := t.TempDir()
	c.run(0, "snapshot", "-d", folder, "--management-only")

	// The optional ConfigMap is absent from the fleet, which both know.
	earlier := writeFile(t, "earlier.yaml", templated(text))
	later := writeFile(t, "later.yaml", templated(account("web")))
	args := []string{"plan", "--from", earlier, "-f", later, "--max-withdrawals=0", "-o", "json"}
	live := c.run(1, append(args, "--live")...).says("ServiceAccount/app/fallback", `!"unknown": [1-9]`).report()
	offline := start(t, append(args, "--fleet", folder)...).ends(1).report()
	if object.Digest(live.Clusters) != object.Digest(offline.Clusters) {
		t.Errorf("offline\n%+v\nlive\n%+v", offline.Clusters, live.Clusters)
	}

	// What the snapshot never asked for is not taken for absent.
	other := writeFile(t, "other.yaml", templated(text), deploying(strings.Replace(optional, "name: extra}", "name: other}", 1)))
	earlier = writeFile(t, "earlier.yaml", templated(text), deploying(optional))
	c.run(0, "plan", "--from", earlier, "-f", other, "--max-withdrawals=0", "--live")
	start(t, "plan", "--from", earlier, "-f", other, "--max-withdrawals=0", "--fleet", folder).ends(1).says("unknown +ClusterProfile/web", "ConfigMap/fleet/other")
}

func TestATemplateReadsWhatTheFleetAddedToACluster(t *testing.T) {
	c := management(t)
	annotated := func(annotations string) string { return withMetadata(goldCluster(), "annotations: {"+annotations+"}") }
	text := account(`{{ .Cluster.spec.kubeconfigName }}-{{ .Cluster.metadata.annotations.site }}-{{ index .Cluster.metadata.annotations "rack" | default "none" }}`)
	c.put(annotated("site: oslo, rack: r1")+"spec: {kubeconfigName: main}\nstatus: {ready: true}", deploying(), templated(text))
	earlier, later := writeFile(t, "earlier.yaml", annotated("rack: r1")), writeFile(t, "later.yaml", goldCluster())
	c.run(0, "template", "a", "--live", "-f", earlier).says("name: main-oslo-r1")
	c.run(1, "plan", "--live", "--from", earlier, "-f", later, "--max-withdrawals=0").says("ServiceAccount/app/main-oslo-r1", "! fails")
}

func TestLiveSecretsReachOnlyTemplatesThatTheFleetHolds(t *testing.T) {
	c := management(t)
	reads := "  templateResourceRefs: [{identifier: key, resource: {apiVersion: v1, kind: Secret, namespace: fleet, name: key}}]"
	const value = `{{ (getResource "key").data.word | b64dec }}`
	settings := "apiVersion: v1\nkind: ConfigMap\nmetadata: {namespace: app, name: settings}\ndata: {word: '" + value + "'}"
	held := []string{goldCluster(), deploying(reads), templated(settings)}
	applied := strings.Replace(held[2], "annotations: {", "annotations: {applied-by: flux, ", 1)
	c.put(goldCluster("status: {ready: true}"), held[1], applied, secret("fleet", "key", "word", "hunter2"))
	earlier := writeFile(t, "earlier.yaml", held...)
	c.run(0, "template", "a", "--live", "-f", earlier).says("!hunter2")
	c.run(0, "template", "a", "--live", "-f", earlier, "--show-secrets").says("word: hunter2")

	for _, leak := range []string{
		account(value),
		`{{ fail (getResource "key" | toJson) }}`,
	} {
		later := writeFile(t, "later.yaml", slices.Concat(held[:2], []string{templated(leak)})...)
		for _, format := range []string{"table", "json", "markdown"} {
			c.run(1, "plan", "--live", "--from", earlier, "-f", later, "--max-withdrawals=0", "-o", format).says("!hunter2", "!aHVudGVy")
		}
	}

	planFor := func(guess string) string {
		test := `{{ if hasPrefix "` + guess + `" ((getResource "key").data.word | b64dec) }}` + account("guessed") + "{{ end }}"
		later := writeFile(t, "later.yaml", slices.Concat(held[:2], []string{templated(settings + "\n---\n" + test)})...)
		return c.run(0, "plan", "--live", "--from", earlier, "-f", later, "--max-withdrawals=0", "--diff").stdout.String()
	}
	if right, wrong := planFor("hun"), planFor("xyz"); right != wrong {
		t.Errorf("a right guess gives\n%s\nand a wrong one\n%s", right, wrong)
	}
}

func TestAPlanReadsThePropertiesOfLiveClusters(t *testing.T) {
	c, inside := twoClusters(t)
	inside.put(clusterProperty(idProperty, "north"), clusterProperty(setProperty, "shops"))
	c.register("b", testenv.Kubeconfig(inside.proxy.Config))
	c.run(1, "plan").says("duplicate-cluster-id")
}
