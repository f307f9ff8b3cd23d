package manifest

import (
	"strconv"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// lazyTree holds a part's nodes, parsed again once a finding needs a line in it.
type lazyTree struct {
	once  sync.Once
	slots []slot
}

// locator finds fields of the object in one slot of a part.
type locator struct {
	part *part
	slot int
}

// Line implements object.Locator.
func (l locator) Line(field string, textLine int) int {
	p := l.part
	p.tree.once.Do(func() {
		if roots, err := parseYAML(p.text); err == nil {
			p.tree.slots = slots(roots, p.shape)
		}
	})
	if l.slot >= len(p.tree.slots) {
		return p.line
	}
	return p.line - 1 + lineOf(*p.tree.slots[l.slot].node, field, textLine)
}

func lineOf(node *yaml.Node, field string, textLine int) int {
	line := node.Line
	for field != "" && node != nil {
		var key *yaml.Node
		if key, node, field = step(resolve(node), strings.TrimPrefix(field, ".")); key != nil {
			line = key.Line
		}
	}
	// Only in a literal block is a line of the value a line of the file.
	if node = resolve(node); node != nil && textLine > 0 && node.Style&yaml.LiteralStyle != 0 {
		line = node.Line + min(textLine, strings.Count(strings.TrimRight(node.Value, "\n"), "\n")+1)
	}
	return line
}

// step follows the first element of a field path. Keys may hold dots, so the longest that fits wins.
func step(node *yaml.Node, field string) (key, value *yaml.Node, rest string) {
	if node.Kind == yaml.SequenceNode {
		digits, rest, _ := strings.Cut(strings.TrimPrefix(field, "["), "]")
		if index, err := strconv.Atoi(digits); err == nil && index >= 0 && index < len(node.Content) {
			return node.Content[index], node.Content[index], rest
		}
		return nil, nil, ""
	}
	for i := 0; i+1 < len(node.Content); i += 2 {
		after, fits := strings.CutPrefix(field, node.Content[i].Value)
		if fits && (after == "" || after[0] == '.' || after[0] == '[') && (key == nil || len(after) < len(rest)) {
			key, value, rest = node.Content[i], node.Content[i+1], after
		}
	}
	return key, value, rest
}
