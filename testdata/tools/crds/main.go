// Command crds writes Sveltos' own CRDs into a folder, for the tests and for `make generate`.
package main

import (
	"log"
	"os"
	"path/filepath"

	config "github.com/projectsveltos/addon-controller/lib/crd"
	lib "github.com/projectsveltos/libsveltos/lib/crd"
)

func main() {
	for name, text := range map[string][]byte{
		"classifierreports":                  lib.GetClassifierReportCRDYAML(),
		"classifiers":                        lib.GetClassifierCRDYAML(),
		"clusterprofiles":                    config.GetClusterProfileCRDYAML(),
		"clustersets":                        lib.GetClusterSetCRDYAML(),
		"clustersummaries":                   config.GetClusterSummaryCRDYAML(),
		"managementclusterclassifierreports": lib.GetManagementClusterClassifierReportCRDYAML(),
		"managementclusterclassifiers":       lib.GetManagementClusterClassifierCRDYAML(),
		"profiles":                           config.GetProfileCRDYAML(),
		"sets":                               lib.GetSetCRDYAML(),
		"sveltosclusters":                    lib.GetSveltosClusterCRDYAML(),
	} {
		if err := os.WriteFile(filepath.Join(os.Args[1], name+".yaml"), text, 0o644); err != nil {
			log.Fatal(err)
		}
	}
}
