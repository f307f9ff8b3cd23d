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
