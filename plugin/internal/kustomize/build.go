package kustomize

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/manifest"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

const (
	// keptLocal stands in for the local-config annotation, whose objects a build would drop.
	keptLocal = api.Group + "/local-config"
	pipeHint  = "build it yourself and pipe it in: kustomize build … | kubectl sveltos … -f -"
)

// Build builds the kustomization in a folder, and returns for each object the path of its source
// from there. It keeps local-config objects, skips sveltos-fn, and refuses whatever needs another
// program or the network. Components are added to the kustomization's own.
func Build(folder string, components ...string) (text []byte, sources map[object.Ref]string, err error) {
	if info, err := os.Stat(folder); err != nil || !info.IsDir() {
		return nil, nil, errors.New("no such folder; -k takes the folder that holds kustomization.yaml")
	}
	disk := &offlineDisk{FileSystem: filesys.MakeFsOnDisk(), top: manifest.RealPath(folder), components: components}
	options := krusty.MakeDefaultOptions()
	options.Reorder = krusty.ReorderOptionUnspecified // as `kustomize build` orders
	built, err := krusty.MakeKustomizer(options).Run(disk, disk.top)
	if err = cmp.Or(disk.refusal, err); err != nil {
		if text := err.Error(); strings.Contains(text, "external plugins disabled") || strings.Contains(text, "--enable-helm") {
			err = errors.New("it needs a plugin or Helm, which -k does not run; " + pipeHint)
		}
		return nil, nil, err
	}
	sources = map[object.Ref]string{}
	for _, r := range built.Resources() {
		if origin, _ := r.GetOrigin(); origin != nil {
			sources[refOf(r)] = cmp.Or(origin.Path, origin.ConfiguredIn)
		}
		if err := restoreAnnotations(r, disk.wantsOrigins); err != nil {
			return nil, nil, err
		}
	}
	text, err = built.AsYaml()
	return text, sources, err
}

func refOf(r *resource.Resource) object.Ref {
	metadata := map[string]any{"name": r.GetName(), "namespace": r.GetNamespace()}
	return object.New(object.Fields{"apiVersion": r.GetApiVersion(), "kind": r.GetKind(), "metadata": metadata}, object.Origin{}).Ref
}

func restoreAnnotations(r *resource.Resource, keepOrigin bool) error {
	annotations := r.GetAnnotations()
	if value, local := annotations[keptLocal]; local {
		annotations[api.LocalConfig] = value
		delete(annotations, keptLocal)
	}
	if !keepOrigin {
		delete(annotations, "config.kubernetes.io/origin")
	}
	return r.SetAnnotations(annotations)
}

// offlineDisk is the disk as kustomize sees it. Its library has no option for what Build
// promises, so kustomizations are vetted and adjusted as they are read.
type offlineDisk struct {
	filesys.FileSystem
	top          string
	components   []string
	wantsOrigins bool
	// refusal is kept because kustomize takes an unreadable kustomization for a missing one.
	refusal error
}

func (d *offlineDisk) ReadFile(path string) ([]byte, error) {
	data, err := d.FileSystem.ReadFile(path)
	switch {
	case err != nil:
		return nil, err
	case IsKustomization(path):
		data, err = d.adjust(path, data)
	case bytes.Contains(data, []byte("builtin")):
		values, _ := manifest.Values(string(data))
		err = refuseURLs(slices.DeleteFunc(values, func(value any) bool { return !isBuiltinPlugin(value) }))
	case isOurFunction(string(data)):
		return withoutOurFunction(data)
	}
	if err != nil {
		d.refusal = cmp.Or(d.refusal, fmt.Errorf("%s: %w", path, err))
	}
	return data, err
}

func isBuiltinPlugin(value any) bool {
	fields, _ := value.(map[string]any)
	return fields["apiVersion"] == "builtin"
}

func isOurFunction(text string) bool {
	return strings.Contains(text, "config.kubernetes.io/function") && (strings.Contains(text, "sveltos-fn") || strings.Contains(text, api.APIVersion))
}

func withoutOurFunction(data []byte) ([]byte, error) {
	values, err := manifest.Values(string(data))
	if err != nil {
		return data, nil //nolint:nilerr // kustomize reports it, if it needs to parse the file
	}
	var kept []byte
	removed := false
	for _, value := range values {
		fields, _ := value.(map[string]any)
		config := object.Fields(fields)
		function := config.String("metadata", "annotations", "config.kubernetes.io/function")
		if function != "" && (strings.Contains(function, "sveltos-fn") || config.String("apiVersion") == api.APIVersion) {
			removed = true
		} else if text, err := manifest.ToYAML(value); err == nil && value != nil {
			kept = slices.Concat(kept, []byte("---\n"), text)
		}
	}
	if !removed {
		return data, nil
	}
	return kept, nil
}

var url = regexp.MustCompile(`(?i)^([^=\n]*=)?https?://`)

// refuseURLs finds the fields from which kustomize would download.
func refuseURLs(value any) (err error) {
	loaded := []string{"path", "paths", "files", "envs", "env", "crds", "configurations", "patchesStrategicMerge", "patches", "targetFilePath"}
	object.EachString(value, "", func(key, text string) {
		if slices.Contains(loaded, key) && url.MatchString(text) {
			err = fmt.Errorf("%s is remote, and -k uses no network; %s", text, pipeHint)
		}
	})
	return err
}

func (d *offlineDisk) adjust(path string, data []byte) ([]byte, error) {
	file := &manifest.File{Name: path, Data: data}
	spec := Parse(file.Text())
	if spec == nil {
		_, err := manifest.Values(string(file.Text()))
		return data, err
	}
	for field := range spec { // kustomize reads field names in any letter case
		if slices.Contains([]string{"resources", "bases", "components", "generators", "transformers", "validators"}, strings.ToLower(field)) {
			entries, err := localEntries(filepath.Dir(path), spec.StringList(field))
			if err != nil {
				return nil, err
			}
			spec[field] = entries
		}
	}
	if err := refuseURLs(map[string]any(spec)); err != nil {
		return nil, err
	}
	if manifest.RealPath(filepath.Dir(path)) == d.top {
		d.extendTop(spec)
	}
	return json.Marshal(spec)
}

// localEntries drops an inline config of sveltos-fn, and refuses an entry that is not on disk.
func localEntries(folder string, entries []string) ([]string, error) {
	kept := []string{}
	for _, entry := range entries {
		_, err := os.Stat(filepath.Join(folder, entry))
		switch first, _, _ := strings.Cut(entry, "/"); {
		case strings.Contains(entry, "\n") && isOurFunction(entry):
			continue
		case strings.Contains(entry, "\n"):
			values, _ := manifest.Values(entry)
			err = refuseURLs(values)
		case strings.ContainsAny(first, ":@") || strings.HasPrefix(strings.ToLower(first), "github.com"):
			err = fmt.Errorf("%s is remote, and -k uses no network; %s", entry, pipeHint)
		case filepath.IsAbs(entry):
			err = nil
		case err != nil:
			err = fmt.Errorf("%s does not exist", entry)
		}
		if err != nil {
			return nil, err
		}
		kept = append(kept, entry)
	}
	return kept, nil
}

func (d *offlineDisk) extendTop(spec object.Fields) {
	metadata := spec.StringList("buildMetadata")
	if d.wantsOrigins = slices.Contains(metadata, "originAnnotations"); !d.wantsOrigins {
		spec["buildMetadata"] = append(metadata, "originAnnotations")
	}
	if len(d.components) > 0 {
		own, _ := spec["components"].([]string)
		spec["components"] = append(own, d.components...)
	}
	pointer := func(annotation string) string {
		return "/metadata/annotations/" + strings.ReplaceAll(annotation, "/", "~1")
	}
	patches, _ := spec["patches"].([]any)
	spec["patches"] = append(patches, map[string]any{
		"target": map[string]any{"annotationSelector": api.LocalConfig},
		"patch":  fmt.Sprintf(`[{"op": "move", "from": %q, "path": %q}]`, pointer(api.LocalConfig), pointer(keptLocal)),
	})
}
