package krmfn

import (
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/classify"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/manifest"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

// addReports makes the response hold each ManagementClusterClassifierReport once. One that is
// already right stays as it is, so that a second run in place changes nothing.
func addReports(response *manifest.Response, result *classify.Result) {
	stored := map[object.Ref]*object.Object{}
	response.Drop = map[*object.Object]bool{}
	for _, report := range result.Reports {
		stored[report.Ref], response.Drop[report] = report, result.Stale(report)
	}
	for _, cluster := range result.Clusters {
		for _, report := range cluster.Reports(func(*classify.Classifier) bool { return true }) {
			old, content := stored[report.Ref()], report.Content()
			if old != nil {
				if response.Drop[old] = !report.Describes(old); !response.Drop[old] {
					continue
				}
				if old.Origin.Locator == nil {
					for _, annotation := range []string{"internal.config.kubernetes.io/path", "config.kubernetes.io/path"} {
						content = content.With(old.Origin.File, "metadata", "annotations", annotation)
					}
				}
			}
			response.Add = append(response.Add, content)
		}
	}
}
