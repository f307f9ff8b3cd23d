package kustomize

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/manifest"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/render"
)

// ErrPlugin is for a build that would run another program.
var ErrPlugin = errors.New("it needs a plugin or Helm")

var errMissing = errors.New("does not exist")

// What kustomize takes for a file to download, and for that or a repository to clone.
var (
	download        = regexp.MustCompile(`(?i)^https?:`)
	downloadOrClone = regexp.MustCompile(`(?i)^(git::|https?:|(ssh|file)://|github\.com[/:]|[a-z][a-z0-9-]*@(?s:.*)[:/])`)
)

// Request says what to build.
type Request struct {
	Files  fs.FS
	Folder string
	// Edit, if set, changes the folder's own kustomization first, as Sveltos, Flux and Argo CD do.
	Edit func(*Spec)
	// Generate starts from an empty kustomization, for a folder that has none.
	Generate bool
	// AsInput builds objects for this program to read, and not for Sveltos to deploy. It keeps
	// local-config objects, skips sveltos-fn, notes each object's file, and sorts as `kustomize build` does.
	AsInput bool
	// Restricted keeps each kustomization from loading files outside its own folder.
	Restricted bool
}

// Survey is all that a build would read. A build sees nothing else, which is what keeps it from
// the network and from other programs: kustomize's library has no option for that.
type Survey struct {
	Request
	// Err is why the build cannot run. The other fields are filled in all the same.
	Err error
	// Resources are the files of manifests that the kustomizations list, in order.
	Resources []string
	// Folders are those of the kustomizations that Folder's includes.
	Folders []string
	// Remote are the addresses that it would clone or download.
	Remote []string
	// OnlyLists is set if the output is just the objects of Resources and Remote.
	OnlyLists bool
	// AsListed is set if the output would be just the objects of Resources, but for entries that do not exist.
	AsListed bool
	// IsComponent is set for a kustomization that only acts on others.
	IsComponent bool
	// IsUnreadable is set if the folder's own kustomization does not parse, so that nobody knows what it lists.
	IsUnreadable bool
	// Labels is set if it runs sveltos-fn in the mode that labels clusters.
	Labels bool

	// paths has each path that is looked at. Its value replaces the file's content, unless it is nil.
	paths map[string][]byte
	// entered has the folders that were reached, which are true while their entries are followed.
	entered      map[visit]bool
	customSchema bool
	keepsOrigins bool
}

// visit is a folder, with the folder whose plugins it configures if it holds no resources.
type visit struct{ folder, pluginsOf string }

// Survey follows a kustomization to all that it names.
func (r Request) Survey() *Survey {
	s := &Survey{Request: r, OnlyLists: true, AsListed: true, paths: map[string][]byte{}, entered: map[visit]bool{}}
	s.Folder = s.real(path.Clean(r.Folder))
	s.enter(visit{folder: s.Folder})
	return s
}

// Paths returns the files that the build may read, and those whose absence it relies on.
func (s *Survey) Paths() []string { return slices.Sorted(maps.Keys(s.paths)) }

// Specs returns the kustomizations as they are built, by path.
func (s *Survey) Specs() map[string]string {
	specs := map[string]string{}
	for name, content := range s.paths {
		if content != nil {
			specs[name] = string(content)
		}
	}
	return specs
}

func (s *Survey) real(name string) string {
	if linked, hasLinks := s.Files.(interface{ Real(string) string }); hasLinks {
		return linked.Real(name)
	}
	return name
}

func (s *Survey) fail(file string, err error) {
	if _, placed := errors.AsType[*FileError](err); err != nil && !placed {
		err = &FileError{file, err}
	}
	s.Err = cmp.Or(s.Err, err)
	s.OnlyLists = s.OnlyLists && (err == nil || errors.Is(err, render.ErrRemote))
	s.AsListed = s.AsListed && (err == nil || errors.Is(err, errMissing))
}

func (s *Survey) note(name string) {
	if _, known := s.paths[name]; !known && fs.ValidPath(name) {
		s.paths[name] = nil
	}
}

func (s *Survey) enter(v visit) {
	if open, seen := s.entered[v]; seen {
		s.OnlyLists = false // kustomize refuses objects that come twice
		if open {
			s.fail(v.folder, errors.New("the kustomization includes itself"))
		}
		return
	}
	s.entered[v] = true
	defer func() { s.entered[v] = false }()
	isTop := v == visit{folder: s.Folder}
	if !isTop {
		s.Folders = append(s.Folders, v.folder)
	}
	for _, name := range candidatesIn(v.folder) {
		s.note(name)
	}
	spec, file, err := readSpec(s.Files, v.folder)
	if isTop && s.Generate {
		spec, file, err = &Spec{}, candidatesIn(v.folder)[0], nil
	}
	if err != nil {
		s.fail(file, err)
		s.IsUnreadable = s.IsUnreadable || isTop
		return
	}
	s.IsComponent = s.IsComponent || isTop && spec.Kind == types.ComponentKind
	if isTop && s.Edit != nil {
		s.Edit(spec)
	}
	if !s.AsInput && spec.CheckEmpty() != nil { // Flux builds one whose last entry is commented out, and prunes
		s.fail(file, errors.New("the kustomization is empty"))
	}
	s.follow(v, file, spec)
	if isTop && s.AsInput {
		s.keepsOrigins = slices.Contains(spec.BuildMetadata, types.OriginAnnotations)
		extendForInput(spec)
	}
	spec.MetaData = cmp.Or(spec.MetaData, &types.ObjectMeta{}) // or one with an empty list would count as empty
	s.paths[s.real(file)], err = json.Marshal(spec)
	s.fail(file, err)
}

func (s *Survey) follow(v visit, file string, spec *Spec) {
	for _, entry := range slices.Concat(spec.Resources, spec.Components) {
		s.followEntry(v, file, entry)
	}
	for _, list := range []*[]string{&spec.Generators, &spec.Transformers, &spec.Validators} {
		*list = slices.DeleteFunc(*list, func(entry string) bool {
			labelled := s.Labels
			needed := s.followEntry(visit{v.folder, v.folder}, file, entry)
			s.Labels = labelled || s.Labels && list == &spec.Transformers
			return !needed
		})
	}
	for _, name := range loadedFiles(spec) {
		s.load(v.folder, file, name)
	}
	for _, patch := range slices.Concat(spec.Patches, spec.PatchesJson6902) { //nolint:staticcheck // still in use
		s.fail(file, checkAliases(patch.Patch))
	}
	if len(spec.HelmCharts) > 0 {
		s.fail(file, ErrPlugin)
	}
	s.customSchema = s.customSchema || len(spec.OpenAPI) > 0
	if !onlyLists(*spec) {
		s.OnlyLists, s.AsListed = false, false
		if v.pluginsOf != "" { // it could write an address into a plugin's config, where nothing would see it
			s.fail(file, fmt.Errorf("it changes the configs of plugins, so %w, for all that is known", render.ErrRemote))
		}
	}
}

// followEntry follows a file, folder or inline config. It returns false for one that holds only sveltos-fn's config.
func (s *Survey) followEntry(v visit, file, entry string) (needed bool) {
	if downloadOrClone.MatchString(entry) {
		s.remote(file, entry)
		return true
	}
	if v.pluginsOf != "" && strings.Contains(entry, "kind") && strings.ContainsAny(entry, "\n{") {
		rest, changed := s.followPlugins(v.pluginsOf, file, []byte(entry))
		return !changed || len(rest) > 0
	}
	name := s.real(path.Join(v.folder, entry))
	info, err := fs.Stat(s.Files, name)
	switch {
	case err != nil || path.IsAbs(entry):
		s.note(name)
		s.fail(file, missing(entry, name, err))
	case info.IsDir():
		s.enter(visit{name, v.pluginsOf})
	case v.pluginsOf == "":
		s.note(name)
		s.Resources = append(s.Resources, name)
	default:
		s.note(name)
		data, err := fs.ReadFile(s.Files, name)
		s.fail(name, err)
		if rest, changed := s.followPlugins(v.pluginsOf, name, data); changed {
			s.paths[name] = append([]byte{}, rest...)
			return len(rest) > 0
		}
	}
	return true
}

func missing(entry, name string, err error) error {
	switch {
	case path.IsAbs(entry) || !fs.ValidPath(name):
		return fmt.Errorf("%s is outside the files that the build may read", entry)
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s %w", entry, errMissing)
	}
	return err
}

func (s *Survey) remote(file, address string) {
	s.Remote = append(s.Remote, address)
	s.fail(file, fmt.Errorf("%s is remote: %w", withoutCredentials(address), render.ErrRemote))
}

var userInfo = regexp.MustCompile(`://[^/]*@`)

func withoutCredentials(address string) string {
	address, _, _ = strings.Cut(address, "?")
	return userInfo.ReplaceAllString(address, "://")
}

// load notes a file that a generator or transformer reads. A generator's may be written as key=path.
func (s *Survey) load(folder, file, written string) {
	_, afterKey, _ := strings.Cut(written, "=")
	for _, name := range []string{written, afterKey} {
		switch {
		case download.MatchString(name):
			s.remote(file, name)
		case strings.Contains(name, "\n"):
			s.fail(file, checkAliases(name))
		case name != "":
			s.note(s.real(path.Join(folder, name)))
		}
	}
}

// followPlugins notes what the configs of plugins name. If some are for sveltos-fn, it returns the others.
func (s *Survey) followPlugins(folder, file string, data []byte) (rest []byte, changed bool) {
	configs, err := manifest.Values(string((&manifest.File{Data: data}).Text()))
	s.fail(file, err)
	for _, value := range configs {
		fields, _ := value.(map[string]any)
		config := object.Fields(fields)
		switch {
		case value == nil:
			continue
		case s.AsInput && isOurFunction(config):
			mode := cmp.Or(config.String("spec", "mode"), config.String("data", "mode"), config.String("mode"), "render")
			s.Labels, changed = s.Labels || mode == "render", true
			continue
		case config.String("apiVersion") != "builtin" && config["items"] == nil, config.String("kind") == "HelmChartInflationGenerator":
			s.fail(file, ErrPlugin)
		}
		object.EachString(value, "", func(key, text string) {
			if namesFile(key) {
				s.load(folder, file, text)
			}
		})
		text, err := json.Marshal(value)
		s.fail(file, err)
		rest = slices.Concat(rest, []byte("---\n"), text, []byte("\n"))
	}
	return rest, changed
}

// namesFile reports whether a plugin reads the file that a field names. It reads field names in any letter case.
func namesFile(field string) bool {
	return slices.ContainsFunc([]string{"path", "paths", "files", "envs", "env", "targetFilePath"}, func(known string) bool {
		return strings.EqualFold(field, known)
	})
}

func isOurFunction(config object.Fields) bool {
	function := config.String("metadata", "annotations", "config.kubernetes.io/function")
	return function != "" && (strings.Contains(function, "sveltos-fn") || config.String("apiVersion") == api.APIVersion)
}
