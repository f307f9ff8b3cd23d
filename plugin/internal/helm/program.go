package helm

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	anychart "helm.sh/helm/v4/pkg/chart"
	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/parallel"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/render"
)

// program is a chart with its dependencies resolved and its templates parsed. Renderings share it.
type program struct {
	chart *chart.Chart
	// files are in the order in which Helm parses and runs them, so that a parent's definition wins.
	files []*templateFile
	// outputs are the files that are run.
	outputs  []*templateFile
	crds     []render.Manifest
	families parallel.Memo[string, *family]
	// executors holds those that are idle.
	executors sync.Pool
}

type templateFile struct {
	path, basePath string
	owner          *chart.Chart
	source         *common.File
	trees          trees
}

// compiled is what the programs of one chart share.
type compiled struct {
	templates parallel.Memo[templateKey, trees]
	schemas   parallel.Memo[*byte, *schema]
}

type templateKey struct {
	path   string
	source *common.File
}

func (c *compiled) compile(r *run, resolved *chart.Chart) (p *program, err error) {
	p = &program{chart: resolved, files: templateFiles(resolved)}
	functions := new(executor).chartFunctions()
	for _, file := range p.files {
		r.place.Store(&file.path)
		if r.session.Stopped() {
			return nil, errStopped
		}
		file.trees, err = c.templates.Try(templateKey{file.path, file.source}, func() (trees, error) {
			return parseTemplate(file.path, string(file.source.Data), functions)
		})
		if err != nil {
			return nil, err
		}
		if !isPartial(file.path) {
			p.outputs = append(p.outputs, file)
		}
	}
	for _, crd := range resolved.CRDObjects() {
		p.crds = append(p.crds, render.Manifest{File: strings.ReplaceAll(crd.Filename, `\`, "/"), Text: string(crd.File.Data), CRDs: true})
	}
	return p, nil
}

// templateFiles returns the templates of a chart and its dependencies, the deepest first.
func templateFiles(root *chart.Chart) []*templateFile {
	byPath := map[string]*templateFile{}
	var add func(c *chart.Chart)
	add = func(c *chart.Chart) {
		for _, dependency := range c.Dependencies() {
			add(dependency)
		}
		for _, source := range c.Templates {
			if name := path.Join(c.ChartFullPath(), source.Name); isPartial(name) || !isLibrary(c) {
				byPath[name] = &templateFile{path: name, basePath: path.Join(c.ChartFullPath(), "templates"), owner: c, source: source}
			}
		}
	}
	add(root)
	return slices.SortedFunc(maps.Values(byPath), func(a, b *templateFile) int {
		return cmp.Or(cmp.Compare(strings.Count(b.path, "/"), strings.Count(a.path, "/")), cmp.Compare(b.path, a.path))
	})
}

func isPartial(name string) bool { return strings.HasPrefix(path.Base(name), "_") }

func (p *program) execute(r *run, values table, fixed fixedOutputs) ([]render.Manifest, error) {
	s, err := p.begin(r, values)
	if err != nil {
		return nil, err
	}
	defer s.end()
	var manifests []render.Manifest
	for _, file := range p.outputs {
		var made render.Manifest
		if made, fixed, err = s.outputOf(file, fixed); err != nil {
			return nil, err
		}
		if !strings.HasSuffix(file.path, "NOTES.txt") && (strings.TrimSpace(made.Text) != "" || made.AsksForAPI) {
			manifests = append(manifests, made)
		}
	}
	slices.SortFunc(manifests, func(a, b render.Manifest) int { return cmp.Compare(a.File, b.File) })
	return slices.Concat(p.crds, manifests), nil
}

// rendering runs a program's files on one set of values.
type rendering struct {
	*run
	executor *executor
	idle     *sync.Pool
	root     *chart.Chart
	scopes   map[*chart.Chart]common.Values
	// shared has the maps in the scopes, or is nil if they have to be looked for.
	shared tables
}

func (p *program) begin(r *run, values table) (s *rendering, err error) {
	s = &rendering{run: r, idle: &p.executors, root: p.chart, scopes: map[*chart.Chart]common.Values{}}
	if s.executor, _ = p.executors.Get().(*executor); s.executor == nil {
		if s.executor, err = newExecutor(p.files); err != nil {
			return nil, err
		}
	}
	release := table{
		"Name": r.install.Name, "Namespace": r.install.Namespace,
		"IsInstall": !r.install.Upgrade, "IsUpgrade": r.install.Upgrade, "Revision": 1, "Service": "Helm",
	}
	if r.install.Upgrade {
		release["Revision"] = 2
	}
	return s, addScopes(s.scopes, p.chart, values, table{"Release": release, "Capabilities": new(r.capabilities)})
}

func (s *rendering) end() { s.idle.Put(s.executor) }

// scopeOf moves the dot of a file's chart on to that file.
func (s *rendering) scopeOf(file *templateFile) common.Values {
	scope := s.scopes[file.owner]
	scope["Template"] = common.Values{"Name": file.path, "BasePath": file.basePath}
	return scope
}

func (s *rendering) execute(file *templateFile) (render.Manifest, error) {
	text, err := s.executor.executeFile(s.run, file, s.scopeOf(file))
	return render.Manifest{File: file.path, Text: text, AsksForAPI: s.executor.asksForAPI}, err
}

// addScopes makes the dot of each chart's templates. Templates may change any of it, so each rendering has its own.
func addScopes(scopes map[*chart.Chart]common.Values, c *chart.Chart, values, shared table) error {
	accessor, err := anychart.NewAccessor(c)
	if err != nil {
		return err
	}
	metadata := accessor.MetadataAsMap()
	metadata["IsRoot"] = c.IsRoot()
	metadata["Annotations"] = maps.Clone(c.Metadata.Annotations)
	others := make(files, len(c.Files))
	for _, file := range c.Files {
		others[file.Name] = file.Data
	}
	subcharts := table{}
	for _, dependency := range c.Dependencies() {
		own, _ := tableAt(values, dependency.Name())
		if err := addScopes(scopes, dependency, own, shared); err != nil {
			return err
		}
		subcharts[dependency.Name()] = table(scopes[dependency])
	}
	scopes[c] = common.Values{"Chart": metadata, "Values": common.Values(values), "Subcharts": subcharts, "Files": others}
	maps.Copy(scopes[c], shared)
	return nil
}
