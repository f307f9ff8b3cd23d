// Package kustomize builds kustomizations and applies patches with kustomize's own library. It
// uses no network, runs no program, and reads only the files that it is given.
package kustomize

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/parallel"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/render"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/script"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/world"
)

// keptLocal stands in for the local-config annotation, whose objects a build would drop.
const keptLocal = api.Group + "/local-config"

// quotedInput matches where kustomize's errors repeat a patch, a generator or an object, which may hold a Secret's values.
var quotedInput = regexp.MustCompile("(?s) with config: `.*`| from \\[patch: .*\\]|literal sources \\[.*\\]: invalid literal source .*," +
	`|: \[\{".*\}\]`)

// Builder builds and patches within the limits on scripts. It is safe for concurrent use.
type Builder struct {
	limits  *script.Runtime
	surveys parallel.Memo[surveyKey, *Survey]
	patched parallel.Memo[string, object.Fields]
	// overruns has, for each list of patches, how often it reached a limit.
	overruns parallel.Memo[string, *script.Overruns]
}

var _ render.Kustomize = (*Builder)(nil)

type surveyKey struct {
	tree               world.Tree
	folder, components string
}

// New returns a Builder.
func New(limits script.Options) *Builder { return &Builder{limits: script.NewRuntime(limits)} }

// Resource is one object of a build.
type Resource struct {
	YAML string
	// File holds the object, or the generator that made it, and is a path from the folder. It is set for a build AsInput.
	File string
}

// Run builds what was surveyed.
func (b *Builder) Run(ctx context.Context, s *Survey) ([]Resource, error) {
	if s.Err != nil {
		return nil, s.Err
	}
	size := 0
	for name := range s.paths {
		if info, err := fs.Stat(s.Files, name); err == nil {
			size += int(info.Size())
		}
	}
	task := script.Task{Name: "kustomization " + object.Digest(s.Specs()), Objects: allowanceFor(size)}
	return limited(ctx, b, task, s.customSchema, func(session *script.Session) ([]Resource, error) { return s.build(session.Stopped) })
}

func (s *Survey) build(stopped func() bool) ([]Resource, error) {
	options := &krusty.Options{LoadRestrictions: types.LoadRestrictionsNone, PluginConfig: types.DisabledPluginConfig()}
	if s.Restricted {
		options.LoadRestrictions = types.LoadRestrictionsRootOnly
	}
	if s.AsInput {
		options.Reorder = krusty.ReorderOptionUnspecified
	}
	files := &disk{FileSystem: filesys.MakeFsInMemory(), survey: s, stopped: stopped}
	built, err := krusty.MakeKustomizer(options).Run(files, path.Join(mount, s.Folder))
	if err != nil {
		return nil, cmp.Or(files.refusal, errors.New(quotedInput.ReplaceAllString(strings.ReplaceAll(err.Error(), mount+"/", ""), "")))
	}
	resources := make([]Resource, built.Size())
	for i, r := range built.Resources() {
		if s.AsInput {
			if origin, _ := r.GetOrigin(); origin != nil {
				resources[i].File = filepath.ToSlash(cmp.Or(origin.Path, origin.ConfiguredIn))
			}
			if err := restoreAnnotations(r, s.keepsOrigins); err != nil {
				return nil, err
			}
		}
		text, err := r.AsYAML()
		if err != nil {
			return nil, err
		}
		resources[i].YAML = string(text)
	}
	return resources, nil
}

// extendForInput makes a kustomization note each object's origin, and keep local-config objects.
func extendForInput(spec *Spec) {
	if !slices.Contains(spec.BuildMetadata, types.OriginAnnotations) {
		spec.BuildMetadata = append(spec.BuildMetadata, types.OriginAnnotations)
	}
	pointer := func(annotation string) string {
		return "/metadata/annotations/" + strings.ReplaceAll(annotation, "/", "~1")
	}
	spec.Patches = append(spec.Patches, types.Patch{
		Target: &types.Selector{AnnotationSelector: api.LocalConfig},
		Patch:  fmt.Sprintf(`[{"op": "move", "from": %q, "path": %q}]`, pointer(api.LocalConfig), pointer(keptLocal)),
	})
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

// surveyAsSveltos surveys a kustomizationRef, once for each world.Tree.
func (b *Builder) surveyAsSveltos(files fs.FS, folder string, components []string) *Survey {
	request := Request{Files: files, Folder: path.Join(".", path.Clean("/"+folder)), Edit: func(spec *Spec) {
		spec.Components = append(spec.Components, components...)
	}}
	tree, canBeKey := files.(world.Tree)
	if !canBeKey {
		return request.Survey()
	}
	return b.surveys.Get(surveyKey{tree, folder, strings.Join(components, "\x00")}, request.Survey)
}

// Inputs implements render.Kustomize.
func (b *Builder) Inputs(tree fs.FS, folder string, components []string) []string {
	return b.surveyAsSveltos(tree, folder, components).Paths()
}

// Build implements render.Kustomize.
func (b *Builder) Build(ctx context.Context, tree fs.FS, folder string, components []string) ([]string, error) {
	survey := b.surveyAsSveltos(tree, folder, components)
	// Sveltos looks for this one of the names that kustomize knows.
	file := path.Join(survey.Folder, "kustomization.yaml")
	if _, err := fs.Stat(tree, file); err != nil {
		return nil, fmt.Errorf("%s does not exist", file)
	}
	resources, err := b.Run(ctx, survey)
	texts := make([]string, len(resources))
	for i, r := range resources {
		texts[i] = r.YAML
	}
	return texts, err
}
