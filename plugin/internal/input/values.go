package input

import (
	"cmp"
	"fmt"
	"maps"
	"strings"

	"helm.sh/helm/v4/pkg/strvals"
	"sigs.k8s.io/yaml"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/manifest"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

// values gathers the values of a release. Later ones win.
type values struct {
	fields object.Fields
	// holders are the ConfigMaps that some come from.
	holders []object.Ref
	// err is the first thing that could not be read.
	err error
}

func (v *values) merge(more object.Fields) { v.fields = merged(v.fields, more) }

func merged(under, over object.Fields) object.Fields {
	result := object.Fields{}
	maps.Copy(result, under)
	for key, value := range over {
		if over.Map(key) != nil {
			value = map[string]any(merged(under.Map(key), over.Map(key)))
		}
		result[key] = value
	}
	return result
}

func (v *values) mergeText(origin string, text []byte) {
	var fields map[string]any
	if yaml.Unmarshal(manifest.Found(origin, text).Text(), &fields) != nil { // its message could quote a Secret
		v.fail(fmt.Errorf("the values in %s are not a YAML mapping", origin))
	}
	v.merge(fields)
}

func (v *values) mergeFile(at place, optional bool) {
	data, err := at.files.ReadFile(at.path)
	if err != nil && !optional {
		v.fail(err)
	}
	v.mergeText(at.path, data)
}

// set sets one value as Helm's --set, or --set-string, does.
func (v *values) set(name, value string, asString bool) {
	parse := strvals.ParseInto
	if asString {
		parse = strvals.ParseIntoString
	}
	if !strings.HasPrefix(value, "{") {
		value = strings.ReplaceAll(strings.ReplaceAll(value, `\,`, ","), ",", `\,`)
	}
	own, err := api.Encode(merged(nil, v.fields)) // a copy, lists too
	if v.fields = own; err != nil || parse(name+"="+value, own) != nil {
		v.fail(fmt.Errorf("the value %s cannot be set", name))
	}
}

func (v *values) fail(err error) { v.err = cmp.Or(v.err, err) }
