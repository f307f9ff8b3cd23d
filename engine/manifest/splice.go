package manifest

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// splicer edits metadata line by line, which leaves every other byte as it was. It handles
// the usual ways to write metadata, and gives up on anchors and values over several lines.
type splicer struct {
	text    []byte
	starts  []int // of each line, and the end of the text
	eol     string
	patches []patch
}

type patch struct {
	span
	text string
}

func (p *part) splice(root *yaml.Node, bySlot map[int][]Change) (edited []byte, done bool) {
	text := p.text
	roots, err := p.roots(root)
	if err != nil || hasOddBreaks(text) {
		return nil, false
	}
	s := &splicer{text: text, starts: []int{0}, eol: lineEnding(text)}
	for line := range bytes.Lines(text) {
		s.starts = append(s.starts, s.starts[len(s.starts)-1]+len(line))
	}
	for index, place := range slots(roots, p.shape) {
		if changes := bySlot[index]; len(changes) > 0 && !s.object(*place.node, changes) {
			return nil, false
		}
	}
	slices.SortStableFunc(s.patches, func(a, b patch) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	at := 0
	edited = make([]byte, 0, 2*len(text))
	for _, change := range s.patches {
		edited = append(edited, text[at:change.start]...)
		if change.start == len(text) && edited[len(edited)-1] != '\n' {
			edited = append(edited, s.eol...)
		}
		edited, at = append(edited, change.text...), change.end
	}
	return append(edited, text[at:]...), true
}

func lineEnding(text []byte) string {
	if first, _, _ := bytes.Cut(text, newline); bytes.HasSuffix(first, []byte("\r")) {
		return "\r\n"
	}
	return "\n"
}

// isPlainBlock reports whether node is a block mapping that shares nothing with another.
func isPlainBlock(node *yaml.Node) bool {
	return node.Kind == yaml.MappingNode && node.Style == 0 && node.Anchor == "" && !hasMerge(node)
}

func (s *splicer) object(root *yaml.Node, changes []Change) bool {
	key, metadata := ownEntry(root, "metadata")
	if key == nil || !isPlainBlock(root) {
		return false
	}
	if !isPlainBlock(metadata) {
		return s.rewriteLine(key, func(line *yaml.Node) { changeMetadata(line.Content[1], changes) })
	}
	indent, added := metadata.Content[0].Column-1, ""
	for _, name := range []Section{Labels, Annotations} {
		own := slices.DeleteFunc(slices.Clone(changes), func(c Change) bool { return c.Section != name })
		sectionKey, section := ownEntry(metadata, string(name))
		switch {
		case len(own) == 0:
		case sectionKey == nil:
			if entries := s.entries(own, 2*indent-(key.Column-1)); entries != "" {
				added += strings.Repeat(" ", indent) + string(name) + ":" + s.eol + entries
			}
		case section.Tag == yaml.NodeTagNull && section.Value == "" && section.Anchor == "" && section.Style == 0:
			if !s.startsLine(sectionKey) {
				return false
			}
			s.insert(sectionKey.Line, s.entries(own, 2*indent-(key.Column-1)))
		case isPlainBlock(section):
			if !s.section(sectionKey, section, own) {
				return false
			}
		case !s.rewriteLine(sectionKey, func(line *yaml.Node) { changeMetadata(line, own) }):
			return false
		}
	}
	return added == "" || s.appendTo(metadata, added)
}

func (s *splicer) section(sectionKey, section *yaml.Node, changes []Change) bool {
	var additions []Change
	left := len(section.Content) / 2
	for _, change := range changes {
		key, value := ownEntry(section, change.Key)
		if key == nil {
			additions = append(additions, change)
			continue
		}
		place, simple := s.scalarSpan(value)
		switch {
		case !simple || value.Line != key.Line || key.Anchor != "" || !s.startsLine(key):
			return false
		case change.Value == nil:
			left--
			s.patches = append(s.patches, patch{span: s.lineSpan(key.Line)})
		default:
			s.patches = append(s.patches, patch{place, quote(*change.Value)})
		}
	}
	if entries := s.entries(additions, section.Content[0].Column-1); entries != "" {
		return s.appendTo(section, entries)
	}
	if left == 0 && string(bytes.TrimSpace(s.line(sectionKey.Line))) == sectionKey.Value+":" {
		s.patches = append(s.patches, patch{span: s.lineSpan(sectionKey.Line)})
	}
	return true
}

// entries returns the lines for the keys that changes set.
func (s *splicer) entries(changes []Change, indent int) string {
	var lines strings.Builder
	for _, change := range changes {
		if change.Value != nil {
			for _, piece := range []string{strings.Repeat(" ", indent), quote(change.Key), ": ", quote(*change.Value), s.eol} {
				lines.WriteString(piece)
			}
		}
	}
	return lines.String()
}

// appendTo adds lines to a block mapping, after the last entry whose end is certain.
func (s *splicer) appendTo(mapping *yaml.Node, lines string) bool {
	for i := len(mapping.Content) - 2; i >= 0 && s.startsLine(mapping.Content[0]); i -= 2 {
		if last := s.lastLine(mapping.Content[i+1]); last > 0 {
			s.insert(last, lines)
			return true
		}
	}
	if !s.startsLine(mapping.Content[0]) {
		return false
	}
	s.insert(mapping.Content[0].Line-1, lines)
	return true
}

func (s *splicer) insert(afterLine int, lines string) {
	if lines != "" {
		s.patches = append(s.patches, patch{span{s.starts[afterLine], s.starts[afterLine]}, lines})
	}
}

// lastLine returns the line on which a value ends, or 0 if that is not certain.
func (s *splicer) lastLine(value *yaml.Node) int {
	if len(value.Content) > 0 && value.Style&yaml.FlowStyle == 0 {
		return s.lastLine(value.Content[len(value.Content)-1])
	}
	if _, simple := s.scalarSpan(value); simple {
		return value.Line
	}
	return 0
}

// scalarSpan returns where a scalar is written, if that is on one line and without escapes.
func (s *splicer) scalarSpan(node *yaml.Node) (place span, simple bool) {
	written := node.Value
	switch {
	case node.Kind != yaml.ScalarNode || node.Anchor != "":
		return span{}, false
	case node.Style == yaml.SingleQuotedStyle:
		written = "'" + strings.ReplaceAll(written, "'", "''") + "'"
	case node.Style == yaml.DoubleQuotedStyle:
		written = strconv.Quote(written)
	case node.Style != 0 || written == "":
		return span{}, false
	}
	line := s.line(node.Line)
	before := line[:min(node.Column-1, len(line))]
	isASCII := !bytes.ContainsFunc(before, func(r rune) bool { return r > '~' }) // columns count characters
	start := s.starts[node.Line-1] + len(before)
	return span{start, start + len(written)}, isASCII && bytes.HasPrefix(line[len(before):], []byte(written))
}

// rewriteLine edits an entry that is written on one line, such as `labels: {env: prod}`.
func (s *splicer) rewriteLine(key *yaml.Node, change func(line *yaml.Node)) bool {
	line := s.line(key.Line)
	roots, err := parseYAML(line)
	if err != nil || len(roots) != 1 || len(roots[0].Content) != 2 || !s.startsLine(key) || bytes.ContainsAny(line, "&*!<") {
		return false
	}
	entry := roots[0]
	if value := entry.Content[1]; value.Kind != yaml.MappingNode || value.Style != yaml.FlowStyle {
		return false
	}
	change(entry)
	rewritten := ""
	if len(entry.Content) > 0 {
		encoded, err := yaml.Marshal(entry)
		if err != nil || bytes.Count(encoded, newline) != 1 {
			return false
		}
		rewritten = strings.Repeat(" ", key.Column-1) + strings.TrimSuffix(string(encoded), "\n") + s.eol
	}
	s.patches = append(s.patches, patch{s.lineSpan(key.Line), rewritten})
	return true
}

func (s *splicer) lineSpan(number int) span { return span{s.starts[number-1], s.starts[number]} }

func (s *splicer) line(number int) []byte { return s.text[s.starts[number-1]:s.starts[number]] }

func (s *splicer) startsLine(key *yaml.Node) bool { return indentOf(s.line(key.Line)) == key.Column-1 }
