package input

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"strconv"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/marker"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/template"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/world"
)

// set is an ApplicationSet while its Applications are made.
type set struct {
	follower
	item
	// usesGo is set for Go's templates. Otherwise parameters are flat, and {{name}} stands for one.
	usesGo bool
	// gaps are those of the sources that its generators read.
	gaps []gap
}

// applicationSet returns the Applications of an ApplicationSet. If they cannot be told, the files at its paths are read as they are.
func (f follower) applicationSet(it item) *applier {
	s := &set{follower: f, item: it, usesGo: it.Content.Bool("spec", "goTemplate")}
	applications, followed := s.applications()
	if !followed {
		return f.unfollowedSet(it)
	}
	return &applier{prunes: true, cascades: true, output: output{items: applications, gaps: s.gaps}}
}

func (s *set) applications() (items []item, followed bool) {
	spec := s.Content.Map("spec")
	for _, generator := range spec.Maps("generators") {
		all, followed := s.generate(generator)
		if !followed || spec["templatePatch"] != nil {
			return nil, false
		}
		for _, given := range all {
			fields, filled := s.fillIn(spec.Map("template"), given)
			if !filled || fields.String("metadata", "name") == "" {
				return nil, false
			}
			items = append(items, item{Object: s.applicationOf(fields), file: s.file, parsed: s.parsed})
		}
	}
	return items, true
}

func (s *set) applicationOf(fields object.Fields) *object.Object {
	fields = fields.With(application.APIVersion("v1alpha1"), "apiVersion").With(application.Name, "kind")
	fields = fields.With(s.Namespace, "metadata", "namespace")
	if fields.Get("metadata", "finalizers") == nil && !s.Content.Bool("spec", "syncPolicy", "preserveResourcesOnDeletion") {
		fields = fields.With([]any{resourcesFinalizer}, "metadata", "finalizers")
	}
	return object.New(fields, s.Origin)
}

// fillIn runs the templates in each string and key of some fields.
func (s *set) fillIn(fields object.Fields, given parameters) (result object.Fields, filled bool) {
	filled = true
	var fill func(value any) any
	text := func(written string) string {
		output, ok := s.run(written, given)
		filled = filled && ok
		return output
	}
	fill = func(value any) any {
		switch typed := value.(type) {
		case string:
			return text(typed)
		case []any:
			items := make([]any, len(typed))
			for i, each := range typed {
				items[i] = fill(each)
			}
			return items
		case map[string]any:
			children := make(map[string]any, len(typed))
			for key, child := range typed {
				children[text(key)] = fill(child)
			}
			return children
		}
		return value
	}
	result, _ = fill(map[string]any(fields)).(map[string]any)
	return result, filled
}

var placeholder = regexp.MustCompile(`\{\{.*?\}\}`)

func (s *set) run(text string, given parameters) (output string, ok bool) {
	if !api.HasTemplate(text) {
		return text, true
	}
	if !s.usesGo {
		return placeholder.ReplaceAllStringFunc(text, func(written string) string {
			if value, known := given[strings.TrimSpace(written[2:len(written)-2])].(string); known {
				return value
			}
			return written
		}), true
	}
	parsed, err := s.templates.Parse(text, template.Plain)
	if err != nil || parsed.Mutates() {
		return "", false
	}
	output, err = parsed.Run(s.ctx, template.Data{Root: given})
	return output, err == nil && !marker.In(output)
}

// parameters are what a generator gives for one Application.
type parameters = map[string]any

// parametersOf returns fields as the set's templates take them.
func (s *set) parametersOf(fields map[string]any) parameters {
	given := parameters{}
	if s.usesGo {
		maps.Copy(given, fields)
	} else {
		flatten(given, "", fields)
	}
	return given
}

func flatten(into parameters, name string, value any) {
	switch typed := value.(type) {
	case map[string]any:
		for key, child := range typed {
			flatten(into, strings.TrimPrefix(name+"."+key, "."), child)
		}
	case []any:
		for i, child := range typed {
			flatten(into, name+"."+strconv.Itoa(i), child)
		}
	default:
		into[name] = fmt.Sprint(value)
	}
}

// generatorsPath stands for a path that is written in a generator.
var generatorsPath = regexp.MustCompile(`^\{\{\s*(path|\.path\.path)\s*\}\}$`)

// unfollowedSet returns a gap if a path of the set may hold Sveltos' objects. The gap covers the files that its generators read.
func (f follower) unfollowedSet(it item) *applier {
	spec := it.Content.Map("spec")
	written, _ := json.Marshal(spec)
	topics := topicsOf(written)
	var paths []string
	object.EachString(map[string]any(spec), "", func(key, text string) {
		for _, top := range f.tops() {
			if key == "path" && (!generatorsPath.MatchString(text) || !holdsAny(written, `"directories"`)) {
				for _, at := range top.matching(text) {
					topics, paths = topics|f.topicsFrom(at), append(paths, f.keyOf(at))
				}
			}
		}
	})
	if !topics.has(sveltosObjects) {
		return nil
	}
	const detail = "it changes, and decides whether files of Sveltos' objects are applied, which is not followed"
	g := gapAt(it, world.Generator, detail, spec, f.parameterFiles(spec["generators"]))
	g.mayCome = true
	return &applier{output: output{gaps: []gap{g}, unfollowed: paths}}
}

// parameterFiles returns the digests of the files that Git generators read, at any depth.
func (s *state) parameterFiles(generators any) (digests []string) {
	list, _ := generators.([]any)
	for _, each := range list {
		fields, _ := each.(map[string]any)
		generator := object.Fields(fields)
		var patterns []object.Fields
		for _, entry := range generator.Maps("git", "files") {
			patterns = append(patterns, object.Fields{"path": open.ReplaceAllString(entry.String("path"), "*")})
		}
		for _, top := range s.tops() {
			for _, file := range s.gitFiles(top, patterns) {
				digests = append(digests, s.keyOf(file), file.digest())
			}
		}
		digests = append(digests, s.parameterFiles(generator.Get("matrix", "generators"))...)
		digests = append(digests, s.parameterFiles(generator.Get("merge", "generators"))...)
	}
	return digests
}
