// Package settings reads .kubectl-sveltos.yaml, a stored format that holds values of flags.
package settings

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/manifest"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/input"
)

// FileName is the name of the file, at the root of a repository.
const FileName = ".kubectl-sveltos.yaml"

const (
	kind     = "Settings"
	maxBytes = 1 << 20
)

// Value is one value of a flag. A flag that is repeatable may have several.
type Value struct {
	Flag, Text string
	// Source is the name of the source whose folder Text is.
	Source string
}

// Values are in the file's order.
type Values []Value

// field is a key of the file.
type field struct {
	flag   string
	isList bool
	check  func(text string) error
}

var fields = map[string]field{
	"files":               {"filename", true, checkPath},
	"kustomizations":      {"kustomize", true, checkPath},
	"exclude":             {"exclude", true, checkGlob},
	"sources":             {"source", false, checkFolder},
	"charts":              {"charts", true, checkPath},
	"fetchCharts":         {"fetch-charts", false, checkBool},
	"fleet":               {"fleet", true, checkPath},
	"live":                {"live", false, checkBool},
	"disable":             {"disable", true, checkCode},
	"gate.maxWithdrawals": {"max-withdrawals", false, checkCount},
	"gate.protect":        {"protect", true, checkSelector},
	"gate.allowUnknown":   {"allow-unknown", false, checkBool},
	"gate.requireCharts":  {"require-charts", false, checkBool},
	"gate.failOn":         {"fail-on", false, checkSeverity},
}

// From returns the value as its flag takes it, where root is the path of the file's folder.
func (v Value) From(root string) string {
	switch v.Flag {
	case "source":
		return v.Source + "=" + filepath.Join(root, v.Text)
	case "filename", "kustomize", "charts", "fleet":
		return filepath.Join(root, v.Text)
	}
	return v.Text
}

// Has reports whether there is a value for any of the flags.
func (vs Values) Has(flags ...string) bool {
	return slices.ContainsFunc(vs, func(v Value) bool { return slices.Contains(flags, v.Flag) })
}

// Differences returns the keys whose values differ from those of other settings.
func (vs Values) Differences(other Values) (keys []string) {
	of := func(values Values, flag string) Values {
		return slices.DeleteFunc(slices.Clone(values), func(v Value) bool { return v.Flag != flag })
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if flag := fields[key].flag; !slices.Equal(of(vs, flag), of(other, flag)) {
			keys = append(keys, key)
		}
	}
	return keys
}

// WithAdditions returns a base's settings with the inputs that a change's own settings add, and the sources that they add.
func (vs Values) WithAdditions(later Values) (values, sources Values) {
	// Without inputs, the input is the whole repository. Naming some must not narrow that, and dropping them widens it.
	withInputs := func(values Values) Values {
		if values.Has("filename", "kustomize") {
			return slices.Clone(values)
		}
		return append(slices.Clone(values), Value{Flag: "filename", Text: "."})
	}
	values = withInputs(vs)
	for _, v := range withInputs(later) {
		switch {
		case (v.Flag == "filename" || v.Flag == "kustomize") && !slices.Contains(values, v):
			values = append(values, v)
		case v.Flag == "source" && !slices.ContainsFunc(vs, func(old Value) bool { return old.Source == v.Source }):
			sources = append(sources, v)
		}
	}
	return values, sources
}

// Parse reads the settings. A file that holds nothing has none.
func Parse(name string, data []byte) (Values, error) {
	if len(data) > maxBytes {
		return nil, fmt.Errorf("%s: larger than the limit of %d MiB", name, maxBytes>>20)
	}
	file := manifest.Found(name, data)
	manifest.Parse(file)
	if faults := file.Errors(); len(faults) > 0 { // which have the exact line of a fault in the syntax
		return nil, fmt.Errorf("%s:%d: %s", name, faults[0].Line, faults[0].Text)
	}
	p := &parser{name: name}
	decoder, seen := yaml.NewDecoder(bytes.NewReader(file.Text())), false
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return p.values, nil
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		root := document.Content[0]
		if root.Tag == yaml.NodeTagNull {
			continue
		}
		if seen {
			return nil, p.faultAt(root, "the file must hold one document")
		}
		seen = true
		if err := p.document(root); err != nil {
			return nil, err
		}
	}
}

type parser struct {
	name   string
	values Values
}

func (p *parser) faultAt(node *yaml.Node, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %s", p.name, node.Line, fmt.Sprintf(format, args...))
}

func (p *parser) document(root *yaml.Node) error {
	var header struct {
		APIVersion string `yaml:"apiVersion"`
		Kind       string `yaml:"kind"`
	}
	if root.Decode(&header) != nil || header.Kind != kind || !strings.HasPrefix(header.APIVersion, api.Group+"/") {
		return p.faultAt(root, "the file must start with `apiVersion: %s` and `kind: %s`", api.APIVersion, kind)
	}
	if header.APIVersion != api.APIVersion {
		return p.faultAt(root, "this program reads settings of %s, and not of %s; upgrade it", api.APIVersion, header.APIVersion)
	}
	if err := p.mapping(root, "", p.field); err != nil {
		return err
	}
	if p.values.Has("fleet") && p.values.Has("live") {
		return p.faultAt(root, "fleet and live both say what lies under the files; give one")
	}
	return nil
}

func resolved(node *yaml.Node) *yaml.Node {
	if node.Alias != nil {
		return node.Alias
	}
	return node
}

func (p *parser) mapping(node *yaml.Node, prefix string, visit func(key string, at, value *yaml.Node) error) error {
	if node.Kind != yaml.MappingNode {
		return p.faultAt(node, "%s must be a mapping", strings.TrimSuffix(prefix, "."))
	}
	seen := map[string]bool{}
	for i := 0; i < len(node.Content); i += 2 {
		if seen[node.Content[i].Value] {
			return p.faultAt(node.Content[i], "the key %q is given twice", node.Content[i].Value)
		}
		seen[node.Content[i].Value] = true
		if err := visit(prefix+node.Content[i].Value, node.Content[i], resolved(node.Content[i+1])); err != nil {
			return err
		}
	}
	return nil
}

func (p *parser) field(key string, at, value *yaml.Node) error {
	f, known := fields[key]
	switch {
	case key == "apiVersion" || key == "kind":
		return nil
	case key == "gate":
		return p.mapping(value, "gate.", p.field)
	case !known || strings.Contains(at.Value, "."):
		keys := append(slices.Collect(maps.Keys(fields)), "gate")
		if _, isInGate := fields["gate."+key]; isInGate {
			return p.faultAt(at, "%s belongs under gate", key)
		}
		return p.faultAt(at, "unknown key %q%s", key, phrase.Suggest(key, keys))
	case value.Tag == yaml.NodeTagNull && (f.isList || key == "sources"): // as when its entries are commented out
		return nil
	case key == "sources":
		return p.mapping(value, "sources.", p.source)
	case !f.isList:
		return p.scalar(key, value, Value{Flag: f.flag})
	case value.Kind != yaml.SequenceNode:
		return p.faultAt(value, "%s must be a list", key)
	}
	for _, entry := range value.Content {
		if err := p.scalar(key, resolved(entry), Value{Flag: f.flag}); err != nil {
			return err
		}
	}
	return nil
}

func (p *parser) source(key string, at, value *yaml.Node) error {
	name := strings.TrimPrefix(key, "sources.")
	if _, err := input.ParseSource(name); err != nil {
		return p.faultAt(at, "sources: write %q as GitRepository/NAMESPACE/NAME", name)
	}
	return p.scalar("sources", value, Value{Flag: "source", Source: name})
}

func (p *parser) scalar(key string, node *yaml.Node, v Value) error {
	if node.Kind != yaml.ScalarNode || node.Tag == yaml.NodeTagNull || node.Value == "" {
		return p.faultAt(node, "%s needs a plain value here", key)
	}
	if err := fields[key].check(node.Value); err != nil {
		return p.faultAt(node, "%s: %v", key, err)
	}
	v.Text = node.Value
	if v.Flag != "live" || strings.EqualFold(v.Text, "true") {
		p.values = append(p.values, v)
	}
	return nil
}

// checkPath keeps a path inside the repository, since a change can add one.
func checkPath(text string) error {
	if !filepath.IsLocal(text) || strings.Contains(text, `\`) || filepath.Clean(text) == "-" {
		return fmt.Errorf("%q must be a path below this file's folder, written with /", text)
	}
	return nil
}

func checkFolder(text string) error {
	if strings.Contains(text, ",") {
		return fmt.Errorf("%q must be one folder", text)
	}
	return checkPath(text)
}

func checkGlob(text string) error {
	if !doublestar.ValidatePattern(text) {
		return fmt.Errorf("%q is not a valid glob", text)
	}
	return nil
}

func checkBool(text string) error {
	if !slices.Contains([]string{"true", "True", "TRUE", "false", "False", "FALSE"}, text) {
		return fmt.Errorf("%q is not true or false", text)
	}
	return nil
}

func checkCount(text string) error {
	if count, err := strconv.Atoi(text); err != nil || count < 0 || strconv.Itoa(count) != text {
		return fmt.Errorf("%q is not a whole number of zero or more", text)
	}
	return nil
}

func checkCode(text string) error {
	_, err := finding.ParseCodes([]string{text})
	return err
}

func checkSelector(text string) error {
	_, err := labels.Parse(text)
	return err
}

func checkSeverity(text string) error {
	if !finding.Severity(text).Valid() {
		return fmt.Errorf("%q is not one of error, warning and info", text)
	}
	return nil
}
