package input

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/repo"
)

// maxChartParts bounds the dependencies that are followed, which may name each other without end.
const maxChartParts = 100

// chartPart is a chart, or a dependency of it that lies elsewhere in the repository.
type chartPart struct {
	place
	// folder is where `helm dependency build` puts it inside the chart.
	folder string
}

// chartParts are a chart and its file:// dependencies, which Flux and Argo CD fetch before they render it.
type chartParts []chartPart

func partsOf(chart place) chartParts {
	parts := chartParts{{chart, "."}}
	for i := 0; i < len(parts) && len(parts) < maxChartParts; i++ {
		var metadata object.Fields
		_ = yaml.Unmarshal(parts[i].join(chartFile).text(), &metadata) // Helm's loader reports that
		for _, dependency := range metadata.Maps("dependencies") {
			relative, isLocal := strings.CutPrefix(dependency.String("repository"), "file://")
			name := path.Join("charts", path.Base(dependency.String("name")))
			part := chartPart{parts[i].join(relative), path.Join(parts[i].folder, name)}
			archives, _ := fs.Glob(chart.files, parts[i].join(name+"-*.tgz").path) // a bad pattern matches nothing
			isThere := len(archives) > 0 || parts[i].join(name).exists()
			if isLocal && !isThere && fs.ValidPath(part.path) && part.isFolder() && !slices.Contains(parts, part) {
				parts = append(parts, part)
			}
		}
	}
	return parts
}

// together returns the chart with its dependencies in their places.
func (parts chartParts) together() (files *repo.Files, folder string, err error) {
	if len(parts) == 1 {
		return parts[0].files, parts[0].path, nil
	}
	folders := map[string]string{}
	for _, part := range parts {
		folders[part.folder] = part.path
	}
	files, err = parts[0].files.Assembled(folders)
	return files, ".", err
}

// fileAt returns the file that is at a path of the chart once it is put together.
func (parts chartParts) fileAt(name string) place {
	for _, part := range slices.Backward(parts[1:]) {
		if repo.Within(part.folder, name) {
			return part.join(strings.TrimPrefix(name, part.folder))
		}
	}
	return parts[0].join(name)
}

func (parts chartParts) digests() (digests []string) {
	for _, part := range parts {
		digests = append(digests, part.digest())
	}
	return digests
}
