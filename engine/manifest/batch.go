package manifest

import (
	"bytes"
	"unicode/utf8"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/parallel"
)

// batchBytes is how much text one parser reads. Setting a parser up costs as much as parsing a small object.
const batchBytes = 16 << 10

// eachParsed calls do for every part, in parallel. root is the part's one document, or nil if it has to be parsed alone.
func eachParsed(parts []*part, do func(index int, root *yaml.Node)) {
	var batches []span
	for start := 0; start < len(parts); {
		end := start + 1
		for size := len(parts[start].text); end < len(parts) && size+len(parts[end].text) <= batchBytes; end++ {
			size += len(parts[end].text)
		}
		batches, start = append(batches, span{start, end}), end
	}
	parallel.Each(len(batches), func(b int) {
		for i, root := range parseBatch(parts[batches[b].start:batches[b].end]) {
			do(batches[b].start+i, root)
		}
	})
}

// parseBatch parses parts as one stream. If that fails, it leaves each to be parsed alone, which places the fault.
func parseBatch(parts []*part) []*yaml.Node {
	type member struct{ index, linesBefore int }
	var members []member
	roots := make([]*yaml.Node, len(parts))
	if len(parts) == 1 {
		return roots
	}
	stream, lines := make([]byte, 0, batchBytes+4*len(parts)), 0
	for i, p := range parts {
		if !p.readsAlikeInStream() {
			continue
		}
		if !isMarker(p.text, "---") {
			stream, lines = append(stream, "---\n"...), lines+1
		}
		members = append(members, member{i, lines})
		stream, lines = append(stream, p.text...), lines+bytes.Count(p.text, newline)
	}
	parsed, err := parseYAML(stream)
	if err != nil || len(parsed) != len(members) || hasOddBreaks(stream) {
		return roots
	}
	for i, m := range members {
		moveUp(parsed[i], m.linesBefore)
		roots[m.index] = parsed[i]
	}
	return roots
}

// readsAlikeInStream reports whether a part means the same beside others. Anchors and
// directives reach later documents, and only the start of a stream may have a byte order mark.
func (p *part) readsAlikeInStream() bool {
	isYAML := p.shape == yamlDocument || p.shape == yamlItem
	return isYAML && bytes.HasSuffix(p.text, newline) && p.text[0] < utf8.RuneSelf &&
		bytes.IndexByte(p.text, '&') < 0 && bytes.IndexByte(p.text, '%') < 0
}

func moveUp(node *yaml.Node, lines int) {
	node.Line -= lines
	for _, child := range node.Content {
		moveUp(child, lines)
	}
}

// roots returns the part's documents, given what eachParsed found.
func (p *part) roots(parsed *yaml.Node) ([]*yaml.Node, error) {
	if parsed != nil {
		return []*yaml.Node{parsed}, nil
	}
	return parseYAML(p.text)
}
