package manifest

import (
	"encoding/base64"
	"fmt"
	"math"
	"strconv"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// converter turns nodes into the values that an API server would hold after kubectl sent them.
type converter struct {
	depth, aliasDepth int
	aliasBudget       int
}

// nodeError is a fault at a line of the parsed text.
type nodeError struct {
	line  int
	text  string
	cause Cause
}

func (e *nodeError) Error() string { return fmt.Sprintf("line %d: %s", e.line, e.text) }

func faultAt(node *yaml.Node, format string, args ...any) *nodeError {
	return &nodeError{line: node.Line, text: fmt.Sprintf(format, args...)}
}

func newConverter(textBytes int) *converter {
	const mostForAnyText = 4 << 20
	return &converter{aliasBudget: min(maxAliasFactor*textBytes, textBytes+mostForAnyText)}
}

// Values parses YAML or JSON text, within the limits on input, to one value for each document.
func Values(text string) ([]any, error) { return valuesOf(text, func(*yaml.Node) {}) }

func valuesOf(text string, prepare func(root *yaml.Node)) ([]any, error) {
	if len(text) > maxPartBytes {
		return nil, fmt.Errorf("the text is over the limit of %d MiB", maxPartBytes>>20)
	}
	roots, err := parseYAML([]byte(text))
	if err != nil {
		return nil, err
	}
	values, convert := make([]any, len(roots)), newConverter(len(text))
	for i, root := range roots {
		prepare(root)
		var fault *nodeError
		if values[i], fault = convert.value(root); fault != nil {
			return nil, fault
		}
	}
	return values, nil
}

func (c *converter) value(node *yaml.Node) (value any, fault *nodeError) {
	if c.aliasDepth > 0 {
		const bytesPerValue = 32
		if c.aliasBudget -= 1 + len(node.Value)/bytesPerValue; c.aliasBudget < 0 {
			return nil, faultAt(node, "aliases expand past the limit of %d values for each byte of the document", maxAliasFactor)
		}
	}
	if node.Kind == yaml.ScalarNode {
		return scalar(node)
	}
	if c.depth++; c.depth > maxDepth {
		return nil, faultAt(node, "nested deeper than the limit of %d levels", maxDepth)
	}
	switch node.Kind {
	case yaml.AliasNode:
		c.aliasDepth++
		value, fault = c.value(node.Alias)
		c.aliasDepth--
	case yaml.SequenceNode:
		items := make([]any, len(node.Content))
		for i := 0; i < len(items) && fault == nil; i++ {
			items[i], fault = c.value(node.Content[i])
		}
		value = items
	default:
		value, fault = c.mapping(node)
	}
	c.depth--
	return value, fault
}

func (c *converter) mapping(node *yaml.Node) (map[string]any, *nodeError) {
	fields := make(map[string]any, len(node.Content)/2)
	var merged []*yaml.Node
	for i := 0; i < len(node.Content); i += 2 {
		key, child := resolve(node.Content[i]), node.Content[i+1]
		if isMerge(key) {
			merged = append(merged, mergeSources(child)...)
			continue
		}
		name, fault := keyText(key)
		if fault != nil {
			return nil, fault
		}
		if name == "managedFields" && c.depth == 2 {
			continue // often most of an object, and dropped from every one
		}
		count := len(fields)
		if fields[name], fault = c.value(child); fault != nil {
			return nil, fault
		}
		if len(fields) == count {
			return nil, faultAt(key, "the key %q is given twice%s", name, missingSeparator(name))
		}
	}
	for _, source := range merged {
		value, fault := c.value(source)
		inherited, isMap := value.(map[string]any)
		if fault != nil {
			return nil, fault
		} else if !isMap {
			return nil, faultAt(source, "<< needs a mapping, or a list of mappings")
		}
		for name, child := range inherited {
			if _, own := fields[name]; !own {
				fields[name] = child
			}
		}
	}
	return fields, nil
}

func missingSeparator(key string) string {
	if key == "apiVersion" || key == "kind" {
		return "; is a --- line missing between two objects?"
	}
	return ""
}

func keyText(key *yaml.Node) (string, *nodeError) {
	if key.Kind != yaml.ScalarNode {
		return "", faultAt(key, "a key must be text; is this a template?")
	}
	if _, isBool := oldBool(key); key.Tag == yaml.NodeTagString && !isBool {
		return key.Value, nil
	}
	value, fault := scalar(key)
	if value == nil && fault == nil {
		fault = faultAt(key, "a key must not be null")
	}
	return fmt.Sprint(value), fault
}

// oldBool reads the booleans of YAML 1.1, which kubectl knows and kyaml's parser does not.
func oldBool(node *yaml.Node) (truth, isBool bool) {
	if node.Style != 0 || len(node.Value) > len("yes") {
		return false, false
	}
	switch node.Value {
	case "y", "Y", "yes", "Yes", "YES", "on", "On", "ON":
		return true, true
	case "n", "N", "no", "No", "NO", "off", "Off", "OFF":
		return false, true
	}
	return false, false
}

func scalar(node *yaml.Node) (any, *nodeError) {
	switch node.Tag {
	case yaml.NodeTagNull:
		return nil, nil
	case yaml.NodeTagInt:
		if whole, err := strconv.ParseInt(node.Value, 0, 64); err == nil {
			return whole, nil
		}
		fallthrough
	case yaml.NodeTagFloat:
		var number float64
		if node.Decode(&number) != nil {
			return nil, faultAt(node, "the value is not a number, as its tag says")
		}
		return jsonNumber(number), nil
	case yaml.NodeTagBool:
		var truth bool
		if node.Decode(&truth) != nil {
			return nil, faultAt(node, "the value is not a boolean, as its tag says")
		}
		return truth, nil
	case "!vault":
		return nil, unreadable(node.Line, Vault, "a value is encrypted with Ansible Vault; decrypt it first")
	case "!!binary":
		decoded, err := base64.StdEncoding.DecodeString(node.Value)
		if err != nil {
			return nil, faultAt(node, "the value is not base64, as its tag says")
		}
		return string(decoded), nil
	}
	if truth, isBool := oldBool(node); isBool {
		return truth, nil
	}
	return node.Value, nil
}

// jsonNumber returns a number as it comes back from JSON: 2.0 is whole, and NaN can only be text.
func jsonNumber(number float64) any {
	switch {
	case math.IsNaN(number) || math.IsInf(number, 0):
		return strconv.FormatFloat(number, 'g', -1, 64)
	case number == math.Trunc(number) && math.Abs(number) < math.MaxInt64:
		return int64(number)
	}
	return number
}
