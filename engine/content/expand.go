package content

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"sync"
	"text/template"

	"github.com/Masterminds/sprig/v3"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/parallel"
)

// maxNameBytes bounds a template for a name, and every string that it makes on the way.
const maxNameBytes = 4 << 10

// Names expands the templates that a reference's namespace, name and path may be. The zero value is ready to use.
type Names struct {
	parsed parallel.Memo[string, *template.Template]
}

var looping = regexp.MustCompile(`\{\{-?\s*(range|template|define|block)\b`)

// Expand returns text with its template run on a cluster, which may be nil. Templates come
// from pull requests, so they may not loop, and have only functions on short strings.
func (n *Names) Expand(text string, cluster *object.Object) (string, error) {
	switch {
	case api.HasVariable(text):
		return "", errors.New("it has a ${…} that Flux fills in")
	case !api.HasTemplate(text):
		return text, nil
	case cluster == nil, len(text) > maxNameBytes, looping.MatchString(text):
		return "", errors.New("it is a template that cannot be expanded here")
	}
	parsed, err := n.parsed.Try(text, func() (*template.Template, error) {
		return template.New("name").Option("missingkey=error").Funcs(nameFunctions()).Parse(text)
	})
	var expanded strings.Builder
	if err == nil {
		err = parsed.Execute(&expanded, struct {
			Cluster                       map[string]any
			ClusterNamespace, ClusterName string
		}{cluster.Content, cluster.Namespace, cluster.Name})
	}
	if err != nil {
		return "", fmt.Errorf("it is a template that fails: %s", strings.TrimPrefix(err.Error(), "template: name:"))
	}
	return expanded.String(), nil
}

// Ref returns the object that a profile's reference names for a cluster. A Profile's references
// stay in its namespace, and a ClusterProfile's default to the cluster's.
func (n *Names) Ref(reference api.Reference, profile object.Ref, cluster *object.Object) (ref object.Ref, err error) {
	ref.Kind = object.KindOf(reference.APIVersion, reference.Kind)
	if reference.APIVersion == "" && ref.Kind != api.ConfigMap && ref.Kind != api.Secret {
		ref.Kind.Group = api.FluxSourceGroup
	}
	if ref.Name, err = n.Expand(reference.Name, cluster); err == nil {
		ref.Namespace, err = n.Expand(cmp.Or(profile.Namespace, reference.Namespace, "{{ .ClusterNamespace }}"), cluster)
	}
	return ref, err
}

var nameFunctions = sync.OnceValue(func() template.FuncMap {
	all := sprig.TxtFuncMap()
	functions := template.FuncMap{
		"print": fmt.Sprint, "printf": fmt.Sprintf, "println": fmt.Sprintln,
		"html": template.HTMLEscaper, "js": template.JSEscaper, "urlquery": template.URLQueryEscaper,
	}
	for name := range strings.FieldsSeq("coalesce contains default dig empty first get hasKey hasPrefix hasSuffix kebabcase last lower " +
		"quote regexFind regexReplaceAll replace sha256sum splitList substr ternary toString trim trimAll trimPrefix trimSuffix trunc upper") {
		functions[name] = all[name]
	}
	for name, function := range functions {
		functions[name] = shortResult(reflect.ValueOf(function))
	}
	return functions
})

// shortResult wraps a function so that a chain of calls cannot double a string again and again.
func shortResult(function reflect.Value) any {
	call := function.Call
	if function.Type().IsVariadic() {
		call = function.CallSlice
	}
	return reflect.MakeFunc(function.Type(), func(arguments []reflect.Value) []reflect.Value {
		results := call(arguments)
		if results[0].Kind() == reflect.String && results[0].Len() > maxNameBytes {
			panic("its result is too long for a name") // text/template turns this into an error
		}
		return results
	}).Interface()
}
