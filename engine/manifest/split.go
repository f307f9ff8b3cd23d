package manifest

import (
	"bytes"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

var newline = []byte("\n")

// split cuts text into documents, and Lists into their items.
func (f *File) split(text []byte) {
	line := 1
	for len(text) > 0 {
		end := documentEnd(text)
		doc := &document{text: text[:end], line: line}
		if values := f.splitJSON(doc); values != nil {
			f.documents = append(f.documents, values...)
		} else {
			if !f.splitList(doc) {
				f.keepWhole(doc)
			}
			f.documents = append(f.documents, doc)
		}
		line += bytes.Count(doc.text, newline)
		text = text[end:]
	}
}

// documentEnd returns where the first document of text ends. YAML allows a marker at the start
// of a line nowhere but between documents, so this needs no parsing.
func documentEnd(text []byte) int {
	start := 0
	onlyPreamble, directives := true, false
	for line := range bytes.Lines(text) {
		switch {
		case isMarker(line, "---") && start > 0 && (!onlyPreamble || !directives):
			return start
		case isMarker(line, "..."):
			return start + len(line)
		case onlyPreamble && line[0] == '%':
			directives = true
		case onlyPreamble:
			onlyPreamble = isBlank(line)
		}
		start += len(line)
	}
	return len(text)
}

// isMarker reports whether line starts with the marker as a word of its own.
func isMarker(line []byte, marker string) bool {
	if len(line) < len(marker) || string(line[:len(marker)]) != marker {
		return false
	}
	return len(line) == len(marker) || bytes.IndexByte([]byte(" \t\r\n"), line[len(marker)]) >= 0
}

// isBlank reports whether line holds nothing but space or a comment.
func isBlank(line []byte) bool {
	for _, c := range line {
		if c != ' ' && c != '\t' && c != '\r' && c != '\n' {
			return c == '#'
		}
	}
	return true
}

func indentOf(line []byte) int {
	indent := 0
	for indent < len(line) && line[indent] == ' ' {
		indent++
	}
	return indent
}

func (f *File) keepWhole(doc *document) {
	doc.list = nil
	doc.parts = []*part{{file: f, of: doc, shape: yamlDocument, text: doc.text, line: doc.line}}
}

// cut makes the document's parts. Each span of its text becomes a part of that shape, and
// what lies around the spans becomes filler.
func (f *File) cut(doc *document, spanShape shape, spans []span) {
	at, line := 0, doc.line
	add := func(kind shape, end int) {
		if end > at {
			doc.parts = append(doc.parts, &part{file: f, of: doc, shape: kind, text: doc.text[at:end], line: line})
			line += bytes.Count(doc.text[at:end], newline)
			at = end
		}
	}
	for _, s := range spans {
		add(filler, s.start)
		add(spanShape, s.end)
	}
	add(filler, len(doc.text))
}

type span struct{ start, end int }

// splitList cuts a List whose items are a block sequence. The cuts are a guess from the
// indentation: a wrong one leaves a piece that does not parse, and the List is then read whole.
func (f *File) splitList(doc *document) bool {
	key := 0
	if !bytes.HasPrefix(doc.text, []byte("items:")) {
		if key = bytes.Index(doc.text, []byte("\nitems:")) + 1; key == 0 {
			return false
		}
	}
	keyLine, _, _ := bytes.Cut(doc.text[key:], newline)
	if !isBlank(keyLine[len("items:"):]) || hasOddBreaks(doc.text) {
		return false
	}
	spans := itemSpans(doc.text, min(key+len(keyLine)+1, len(doc.text)))
	if len(spans) == 0 {
		return false
	}
	around := bytes.Join([][]byte{doc.text[:spans[0].start], doc.text[spans[len(spans)-1].end:]}, nil)
	doc.list = listFields(around, 1+bytes.Count(doc.text[:key], newline))
	if doc.list == nil {
		return false
	}
	f.cut(doc, yamlItem, spans)
	return true
}

// itemSpans finds the entries of the block sequence that starts at or after the offset.
func itemSpans(text []byte, at int) []span {
	var spans []span
	dashColumn := -1
	for line := range bytes.Lines(text[at:]) {
		indent := indentOf(line)
		switch {
		case len(spans) > 0 && indent > dashColumn, isBlank(line):
		case isMarker(line[indent:], "-") && (len(spans) == 0 || indent == dashColumn):
			dashColumn = indent
			spans = append(spans, span{start: at})
		case indent == 0:
			return spans
		default:
			return nil
		}
		at += len(line)
		if len(spans) > 0 {
			spans[len(spans)-1].end = at
		}
	}
	return spans
}

// listFields parses a List without its items. It returns nil unless the text is a List whose
// empty `items` is on the given line, and which cannot refer to anchors in those items.
func listFields(text []byte, itemsLine int) object.Fields {
	roots, err := parseYAML(text)
	if err != nil || len(roots) != 1 || hasAlias(roots[0]) || roots[0].Style&yaml.FlowStyle != 0 {
		return nil
	}
	key, items := ownEntry(roots[0], "items")
	if key == nil || key.Line != itemsLine || items.Kind != yaml.ScalarNode || items.Value != "" ||
		items.Tag != yaml.NodeTagNull || !isList(roots[0]) {
		return nil
	}
	value, _ := newConverter(len(text)).value(roots[0])
	fields, _ := value.(map[string]any)
	return fields
}

// hasOddBreaks reports whether the parser would see a line break where we see none.
func hasOddBreaks(text []byte) bool {
	return bytes.Count(text, []byte("\r")) != bytes.Count(text, []byte("\r\n")) ||
		bytes.Contains(text, []byte("\u0085")) || bytes.Contains(text, []byte("\u2028")) || bytes.Contains(text, []byte("\u2029"))
}
