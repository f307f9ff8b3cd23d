package plugin_test

import (
	"fmt"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/dev/fleetgen"
)

// Short manifests for tests. All clusters are in the namespace fleet.

func sveltosCluster(name string, more ...string) string {
	return fmt.Sprintf("apiVersion: %s\nkind: SveltosCluster\nmetadata: {name: %s, namespace: fleet}\n%s", lib, name, strings.Join(more, "\n"))
}

// fact is a ConfigMap that gives a cluster to the classifiers of a topic.
func fact(topic, cluster string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s-%s, namespace: facts, labels: {topic: %[1]s}}\ndata: {cluster: %[2]s}", topic, cluster)
}

func scanOf(cluster string) string {
	return fmt.Sprintf("apiVersion: audit.example.com/v1\nkind: Scan\nmetadata: {name: %s, namespace: facts, labels: {topic: clean}}\ndata: {cluster: %[1]s}", cluster)
}

// classifier is named for the value that it sets, on the clusters of the facts of that topic.
func classifier(key, value string) string {
	return fmt.Sprintf(`apiVersion: %s
kind: ManagementClusterClassifier
metadata: {name: %s}
spec:
  classifierLabels: [{key: %s, value: %[2]s}]
  matchResources:
  - {group: "", version: v1, kind: ConfigMap, namespace: facts, selector: {matchLabels: {topic: %[2]s}}}
  classificationLua: |
    function evaluate(facts)
      local out = {}
      for i, fact in ipairs(facts) do out[i] = {kind = "SveltosCluster", namespace = "fleet", name = fact.data.cluster} end
      return out
    end`, lib, value, key)
}

func scanClassifier() string {
	return strings.Replace(classifier("audit", "clean"), `group: "", version: v1, kind: ConfigMap`, "group: audit.example.com, version: v1, kind: Scan", 1)
}

func broken(classifier string) string {
	return strings.Replace(classifier, "return out", "error('broken')", 1)
}

func withMetadata(manifest, fields string) string {
	return strings.Replace(manifest, "metadata: {", "metadata: {"+fields+", ", 1)
}

func secret(namespace, name, key, value string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: Secret\nmetadata: {name: %s, namespace: %s}\nstringData:\n  %s: |-\n%s", name, namespace, key, fleetgen.Indent(value, 4))
}

func clusterProperty(name, value string) string {
	return fmt.Sprintf("apiVersion: about.k8s.io/v1beta1\nkind: ClusterProperty\nmetadata: {name: %s}\nspec: {value: %s}", name, value)
}

func deployment(name string, available int) string {
	return fmt.Sprintf(`apiVersion: apps/v1
kind: Deployment
metadata: {name: %s, namespace: app}
spec:
  replicas: 2
  selector: {matchLabels: {app: x}}
  template: {metadata: {labels: {app: x}}, spec: {containers: [{name: x, image: x}]}}
status: {replicas: 2, readyReplicas: %d, availableReplicas: %[2]d}`, name, available)
}
