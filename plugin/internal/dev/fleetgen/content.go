package fleetgen

import (
	"fmt"
	"strings"
)

// Everywhere is a clusterSelector for every generated cluster.
const Everywhere = "matchExpressions: [{key: team, operator: Exists}]"

func profileHead(name, selector string) string {
	return "apiVersion: config.projectsveltos.io/v1beta1\nkind: ClusterProfile\nmetadata:\n  name: " + name +
		"\nspec:\n  clusterSelector: {" + selector + "}\n"
}

// ChartProfile installs a chart on every cluster. values is one line.
func ChartProfile(name, version, values string) string {
	return profileHead(name, Everywhere) + fmt.Sprintf(`  helmCharts:
  - repositoryURL: https://charts.example.com
    repositoryName: example
    chartName: example/%s
    chartVersion: %s
    releaseName: %[1]s
    releaseNamespace: %[1]s
    values: |
      %[3]s
`, name, version, values)
}

// PolicyProfile deploys one Payload.
func PolicyProfile(name, selector, payload string) string {
	return profileHead(name, selector) + "  policyRefs:\n  - {kind: ConfigMap, namespace: payloads, name: " + payload + "}\n"
}

// Payload is a ConfigMap with a template of some resources, which reads the cluster's name and labels.
func Payload(name string, resources int) string {
	var text strings.Builder
	fmt.Fprintf(&text, "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: %s\n  namespace: payloads\n"+
		"  annotations: {projectsveltos.io/template: ok}\ndata:\n  all.yaml: |\n", name)
	for n := range resources {
		fmt.Fprintf(&text, `    ---
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: %s-%d
      namespace: settings
    data:
      cluster: {{ .Cluster.metadata.name }}
      size: {{ index .Cluster.metadata.labels "size" | default "none" | quote }}
`, name, n)
	}
	return text.String()
}

// KustomizeProfile deploys the folder apps of an archive, which is in base64, on every cluster.
func KustomizeProfile(name, archive string) []string {
	return []string{
		profileHead(name, Everywhere) +
			"  kustomizationRefs:\n  - {kind: ConfigMap, namespace: payloads, name: " + name + ", path: apps}\n",
		"apiVersion: v1\nkind: ConfigMap\nmetadata: {name: " + name + ", namespace: payloads}\n" +
			"binaryData:\n  kustomize.tar.gz: " + archive + "\n",
	}
}

// Trigger deploys some resources for each object that a selector finds on the clusters with these labels.
func Trigger(labels, selector string, resources int) []string {
	payload := "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: events\n  namespace: payloads\n" +
		"  annotations: {projectsveltos.io/instantiate: ok}\ndata:\n"
	for n := range resources {
		payload += fmt.Sprintf("  part%d: |\n    apiVersion: v1\n    kind: ConfigMap\n"+
			"    metadata: {name: \"{{ .MatchingResource.Name }}-%[1]d\", namespace: events}\n", n)
	}
	const head = "apiVersion: lib.projectsveltos.io/v1beta1\nmetadata: {name: events}\n"
	return []string{
		payload,
		head + "kind: EventSource\nspec:\n  resourceSelectors: [" + selector + "]\n",
		head + "kind: EventTrigger\nspec:\n  sourceClusterSelector: {matchLabels: {" + labels + "}}\n  eventSourceName: events\n" +
			"  oneForEvent: true\n  policyRefs: [{kind: ConfigMap, namespace: payloads, name: events}]\n",
	}
}

// Promotion deploys one Payload in one stage.
func Promotion(name, labels, payload string) string {
	return "apiVersion: config.projectsveltos.io/v1beta1\nkind: ClusterPromotion\nmetadata: {name: " + name + "}\nspec:\n" +
		"  profileSpec:\n    policyRefs: [{kind: ConfigMap, namespace: payloads, name: " + payload + "}]\n" +
		"  stages:\n  - {name: all, clusterSelector: {matchLabels: {" + labels + "}}}\n"
}
