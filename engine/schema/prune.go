package schema

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
)

// pruner does what a server does before it validates: it drops nulls and unknown fields, and
// fills in defaults.
type pruner struct {
	unknown []unknownField
	// ruled are the values that have rules of their own, with their schemas.
	ruled []ruledValue
}

type unknownField struct {
	parent, name string
	known        *Node
}

type ruledValue struct {
	field  string
	value  any
	schema *Node
}

func (p *pruner) prune(value any, n *Node, field string) any {
	switch typed := value.(type) {
	case []any:
		if n.Items != nil {
			items := make([]any, len(typed))
			for i, item := range typed {
				items[i] = p.prune(item, n.Items, fmt.Sprintf("%s[%d]", field, i))
			}
			value = items
		}
	case map[string]any:
		if n.Type == "object" {
			value = p.pruneFields(typed, n, field)
		}
	}
	if len(n.Rules)+len(n.ListKeys) > 0 {
		p.ruled = append(p.ruled, ruledValue{field, value, n})
	}
	return value
}

func (p *pruner) pruneFields(fields map[string]any, n *Node, field string) map[string]any {
	kept := make(map[string]any, len(fields))
	for name, child := range fields {
		known := n.Properties[name]
		if known == nil {
			known = n.Values
		}
		switch {
		case known == nil && n.Open:
			kept[name] = child
		case known == nil:
			p.unknown = append(p.unknown, unknownField{field, name, n})
		case child != nil:
			kept[name] = p.prune(child, known, join(field, name))
		}
	}
	for name, known := range n.Properties {
		if kept[name] == nil && known.Default != nil {
			kept[name] = known.Default
			if number, isNumber := known.Default.(float64); isNumber && known.Type == "integer" {
				kept[name] = int64(number)
			}
		}
	}
	return kept
}

func join(field, name string) string { return strings.TrimPrefix(field+"."+name, ".") }

// advice says where an unknown field belongs, or what it may have been meant to be.
func (u unknownField) advice(root *Node) string {
	if near := phrase.Suggest(u.name, slices.Collect(maps.Keys(u.known.Properties))); near != "" {
		return near
	}
	if homes := root.homesOf(u.name, ""); len(homes) > 0 {
		// The likeliest home is the one that shares most of the path, and then the shallowest.
		slices.SortFunc(homes, func(a, b string) int {
			return cmp.Or(sharedPrefix(b, u.parent)-sharedPrefix(a, u.parent), len(a)-len(b), strings.Compare(a, b))
		})
		return "; it belongs under " + homes[0]
	}
	return ""
}

func sharedPrefix(a, b string) (length int) {
	for length < min(len(a), len(b)) && a[length] == b[length] {
		length++
	}
	return length
}

// homesOf returns the fields below n that have a property of that name.
func (n *Node) homesOf(name, field string) (homes []string) {
	if n.Items != nil {
		return n.Items.homesOf(name, field+"[]")
	}
	for property, child := range n.Properties {
		if property == name && field != "" {
			homes = append(homes, field)
		}
		homes = append(homes, child.homesOf(name, join(field, property))...)
	}
	return homes
}
