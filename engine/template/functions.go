package template

import (
	"maps"
	"slices"
	"strings"
	"sync"
	gotemplate "text/template"
	"text/template/parse"

	"github.com/projectsveltos/libsveltos/lib/funcmap"
	"sigs.k8s.io/yaml"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/marker"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

// baseFunctions are Sveltos' own. Those whose order is left to chance there are sorted here.
var baseFunctions = sync.OnceValue(func() gotemplate.FuncMap {
	functions := funcmap.SveltosFuncMap(true)
	functions["keys"] = func(dicts ...map[string]any) []string {
		keys := []string{}
		for _, dict := range dicts {
			keys = append(keys, slices.Sorted(maps.Keys(dict))...)
		}
		return keys
	}
	functions["values"] = func(dict map[string]any) []any {
		values := []any{}
		for _, key := range slices.Sorted(maps.Keys(dict)) {
			values = append(values, dict[key])
		}
		return values
	}
	return functions
})

// builtins are the names of text/template's own functions.
var builtins = sync.OnceValue(func() map[string]any {
	names := map[string]any{}
	for name := range strings.FieldsSeq("and call eq ge gt html index js le len lt ne not or print printf println slice urlquery") {
		names[name] = true
	}
	return names
})

// byIdentifier are the resource functions whose first argument names an object of templateResourceRefs.
var byIdentifier = []string{"copy", "getField", "getResource", "removeField", "setField"}

func parseTrees(text string, dialect Dialect) (map[string]*parse.Tree, error) {
	own := (&run{Template: &Template{source: source{dialect: dialect}}}).resourceFunctions()
	return parse.Parse(rootName, text, "", "", builtins(), baseFunctions(), own)
}

// resourceFunctions act on the objects in place, as Sveltos' do, and swallow errors.
func (r *run) resourceFunctions() gotemplate.FuncMap {
	if r.dialect == Event {
		return eventFunctions()
	}
	if r.dialect != Content {
		return nil
	}
	return gotemplate.FuncMap{
		"getResource": func(id string) any { return r.resource(id) },
		"copy":        func(id string) string { return asYAML(r.resource(id)) },
		"getField": func(id, path string) any {
			content, _ := r.resources()[id].(map[string]any)
			return getField(content, path)
		},
		"setField": func(id, path string, value any) string {
			return r.edited(id, func(content map[string]any) map[string]any { return setField(content, path, value) })
		},
		"removeField": func(id, path string) string {
			return r.edited(id, func(content map[string]any) map[string]any { return removeField(content, path) })
		},
		"chainSetField":    setField,
		"chainRemoveField": removeField,
	}
}

func (r *run) resources() map[string]any {
	resources, _ := r.Root[Resources].(map[string]any)
	return resources
}

// resource returns an object of templateResourceRefs, a marker if nothing is known of it, or a nil map.
func (r *run) resource(id string) any {
	if found, declared := r.resources()[id]; declared {
		return found
	}
	return map[string]any(nil)
}

// isUndeclared reports whether index asks for an object that templateResourceRefs do not give.
func (r *run) isUndeclared(arguments []any) bool {
	if len(arguments) != 2 {
		return false
	}
	holder, _ := arguments[0].(map[string]any)
	return sameMap(holder, r.resources()) && holder[textAt(arguments, 1)] == nil
}

func (r *run) edited(id string, edit func(map[string]any) map[string]any) string {
	content, known := r.resource(id).(map[string]any)
	if !known {
		return marker.Derive(asYAML(r.resource(id)), r.arguments)
	}
	if content == nil {
		return ""
	}
	return asYAML(edit(content))
}

func asYAML(value any) string {
	if content, is := value.(map[string]any); is && content == nil {
		return ""
	}
	if sizeLimit := float64(maxTextBytes * 8); WrittenSize(value, sizeLimit) > sizeLimit {
		panic(&Error{Text: "the object has grown past the limit", Limit: true}) // text/template makes an error of it
	}
	text, _ := yaml.Marshal(value)
	return strings.TrimSuffix(string(text), "\n")
}

// setField returns nil if a step of the path is not a map.
func setField(content map[string]any, path string, value any) map[string]any {
	steps := strings.Split(path, ".")
	holder := content
	for _, step := range steps[:len(steps)-1] {
		if child, present := holder[step]; !present || directMarker(child) != "" {
			holder[step] = map[string]any{}
		}
		var isMap bool
		if holder, isMap = holder[step].(map[string]any); !isMap {
			return nil
		}
	}
	switch value.(type) {
	case nil, string, bool, int64, float64, map[string]any, []any:
		holder[steps[len(steps)-1]] = object.Copy(value)
		return content
	}
	panic(&Error{Text: "Sveltos cannot store a value of this type in a field; write a whole number as (int64 7)"})
}

func removeField(content map[string]any, path string) map[string]any {
	steps := strings.Split(path, ".")
	delete(object.Fields(content).Map(steps[:len(steps)-1]...), steps[len(steps)-1])
	return content
}
