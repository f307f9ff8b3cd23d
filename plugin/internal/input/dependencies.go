package input

import (
	"cmp"
	"encoding/json"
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
		for _, dependency := range parts[i].join(chartFile).fields().Maps("dependencies") {
			relative, isLocal := strings.CutPrefix(dependency.String("repository"), "file://")
			part := chartPart{parts[i].join(relative), path.Join(parts[i].folder, folderOf(dependency))}
			if isLocal && !isVendored(parts[i].place, dependency) && fs.ValidPath(part.path) && part.isFolder() {
				parts = append(parts, part)
			}
		}
	}
	return parts
}

// fields returns what a YAML file of a chart holds. Helm's loader reports one that does not parse.
func (p place) fields() (fields object.Fields) {
	_ = yaml.Unmarshal(p.text(), &fields)
	return fields
}

func folderOf(dependency object.Fields) string {
	return path.Join("charts", path.Base(dependency.String("name")))
}

func isVendored(chart place, dependency object.Fields) bool {
	folder := chart.join(folderOf(dependency))
	archives, _ := fs.Glob(chart.files, folder.path+"-*.tgz") // a bad pattern matches nothing
	return len(archives) > 0 || folder.exists()
}

// withoutRemote returns a chart's Chart.yaml without the dependencies that would be downloaded, and a digest of all that
// decides what those give. It returns nil if there are none, or if the chart's own templates may read their default values.
func (s *state) withoutRemote(chart place, given object.Fields) (metadata []byte, inputs string) {
	fields := chart.join(chartFile).fields()
	var kept, remote []any
	var keys []string
	for _, dependency := range fields.Maps("dependencies") {
		if isVendored(chart, dependency) || strings.HasPrefix(dependency.String("repository"), "file://") {
			kept = append(kept, dependency)
			continue
		}
		key := cmp.Or(dependency.String("alias"), dependency.String("name"))
		if dependency["import-values"] != nil || s.readsValue(chart, key) {
			return nil, ""
		}
		remote, keys = append(remote, dependency), append(keys, key, "global", "tags")
		for condition := range strings.SplitSeq(dependency.String("condition"), ",") {
			first, _, _ := strings.Cut(strings.TrimSpace(condition), ".")
			keys = append(keys, first)
		}
	}
	if remote == nil {
		return nil, ""
	}
	values := merged(chart.join("values.yaml").fields(), given)
	for _, key := range keys {
		remote = append(remote, values[key])
	}
	metadata, _ = json.Marshal(fields.With(kept, "dependencies")) // it came from JSON
	return metadata, object.Digest(remote)
}

// readsValue reports whether an action in a chart's templates names a key.
func (s *state) readsValue(chart place, key string) bool {
	files, _ := s.filesBelow(chart.join("templates"), everyFolder)
	namesKey := func(action []byte) bool { return holdsAny(action, "."+key, `"`+key+`"`) }
	return slices.ContainsFunc(files, func(file place) bool { return slices.ContainsFunc(open.FindAll(file.text(), -1), namesKey) })
}

// together returns the chart with its dependencies in their places. metadata, unless it is nil, replaces its Chart.yaml.
func (parts chartParts) together(metadata []byte) (files *repo.Files, folder string, err error) {
	contents := map[string][]byte{}
	if metadata != nil {
		contents[chartFile] = metadata
	} else if len(parts) == 1 {
		return parts[0].files, parts[0].path, nil
	}
	folders := map[string]string{}
	for _, part := range parts {
		folders[part.folder] = part.path
	}
	files, err = parts[0].files.Assembled(folders, contents)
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
