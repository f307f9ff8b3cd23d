package fleetgen

import (
	"fmt"
	"strings"
)

const (
	nameEach = `function evaluate(items)
  local clusters = {}
  for i, item in ipairs(items) do
    local about = item.data or item.spec
    clusters[i] = {kind = about.targetKind, namespace = about.targetNamespace, name = about.targetName}
  end
  return clusters
end
`
	nameRepeated = `function evaluate(items)
  local count, clusters = {}, {}
  for _, item in ipairs(items) do
    local about = item.data
    local path = about.targetNamespace .. "/" .. about.targetName
    count[path] = (count[path] or 0) + 1
    if count[path] == 2 then
      table.insert(clusters, {kind = about.targetKind, namespace = about.targetNamespace, name = about.targetName})
    end
  end
  return clusters
end
`
)

// Indent indents every line of text.
func Indent(text string, spaces int) string {
	pad := strings.Repeat(" ", spaces)
	return pad + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n"+pad) + "\n"
}

func configMaps(labels string) string {
	return "- group: \"\"\n  version: v1\n  kind: ConfigMap\n  namespace: projectsveltos\n  selector:\n    matchLabels: {" + labels + "}\n"
}

func classifier(selectors, lua, key, value string) string {
	return fmt.Sprintf("apiVersion: lib.projectsveltos.io/v1beta1\nkind: ManagementClusterClassifier\nmetadata:\n  name: %s-%s\n"+
		"spec:\n  matchResources:\n%s  classificationLua: |\n%s  classifierLabels:\n  - key: %[1]s\n    value: %[2]s\n",
		key, value, Indent(selectors, 2), Indent(lua, 4))
}

// Profile returns a ClusterProfile with one chart.
func Profile(name, labels string, needs ...string) string {
	return fmt.Sprintf("apiVersion: config.projectsveltos.io/v1beta1\nkind: ClusterProfile\nmetadata:\n  name: %s\nspec:\n"+
		"  clusterSelector:\n    matchLabels: {%s}\n  dependsOn: [%s]\n  helmCharts:\n  - repositoryURL: https://charts.example.com\n"+
		"    repositoryName: example\n    chartName: example/%[1]s\n    chartVersion: 2.1.0\n"+
		"    releaseName: %[1]s\n    releaseNamespace: %[1]s\n",
		name, labels, strings.Join(needs, ", "))
}

func policy(options Options) []string {
	registry := configMaps("document: registry")
	documents := []string{
		classifier("- group: audit.example.com\n  version: v1\n  kind: Scan\n  namespace: audit\n  evaluateCEL:\n"+
			"  - name: clean\n    rule: resource.spec.critical == 0 && resource.spec.score >= 80\n", nameEach, "audit", "clean"),
		classifier(configMaps("document: contract")+configMaps("document: budget"), nameRepeated, "data", "approved"),
		Profile("certs", "data: approved"), Profile("gateway", "data: approved", "certs"),
		Profile("alerts", "stage: live", "certs"), Profile("ledger", "stage: live, audit: clean", "gateway", "alerts"),
	}
	for _, stage := range stages {
		documents = append(documents, classifier(configMaps("document: registry, stage: "+stage), nameEach, "stage", stage),
			Profile("logs-"+stage, "stage: "+stage))
	}
	for _, size := range sizes {
		filter := fmt.Sprintf("  evaluate: |\n    function evaluate(entry)\n"+
			"      return {matching = entry.data.size == %q}\n    end\n", size)
		documents = append(documents, classifier(registry+filter, nameEach, "size", size), Profile("backup-"+size, "size: "+size, "certs"))
	}
	for _, region := range regions {
		filter := fmt.Sprintf("  evaluateCEL:\n  - name: region\n    rule: resource.data.region == '%s'\n", region)
		documents = append(documents, classifier(registry+filter, nameEach, "region", region),
			Profile("dns-"+region, "region: "+region, "gateway"))
	}
	for n := range options.Classifiers { // each with a script of its own
		group, script := fmt.Sprintf("g%d", n), fmt.Sprintf("-- group %d\n%s", n, nameEach)
		documents = append(documents, classifier(configMaps("group: "+group), script, "group", group))
	}
	for n := range options.Profiles {
		labels := fmt.Sprintf("team: team-%d, stage: %s, size: %s", n%10, stages[n/10%3], sizes[n/30%3])
		documents = append(documents, Profile(fmt.Sprintf("app-%d", n), labels, "gateway"))
	}
	return documents
}
