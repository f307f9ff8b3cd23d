package manifest

import (
	"bytes"
	"fmt"
	"io"
	"slices"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

// Section is a map of strings in an object's metadata.
type Section string

// The sections that can be edited.
const (
	Labels      Section = "labels"
	Annotations Section = "annotations"
)

// Change sets one key of a section, or removes it where Value is nil.
type Change struct {
	Section Section
	Key     string
	Value   *string
}

// Edits are the changes to make, by object.
type Edits map[*object.Object][]Change

// Edited is the text of files with edits made.
type Edited struct {
	texts map[*part][]byte
}

// Edit makes the edits in memory. It fails as a whole if one of them cannot be made.
func Edit(files []*File, edits Edits) (*Edited, error) {
	var parts []*part
	for _, file := range files {
		for _, doc := range file.documents {
			for _, p := range doc.parts {
				if slices.ContainsFunc(p.objects, func(o *object.Object) bool { return len(edits[o]) > 0 }) {
					parts = append(parts, p)
				}
			}
		}
	}
	texts, failures := make([][]byte, len(parts)), make([]error, len(parts))
	eachParsed(parts, func(i int, root *yaml.Node) { texts[i], failures[i] = parts[i].edit(root, edits) })
	edited := &Edited{texts: make(map[*part][]byte, len(parts))}
	for i, p := range parts {
		if failures[i] != nil {
			return nil, fmt.Errorf("%s:%d: cannot write the labels: %w", p.file.Name, p.line, failures[i])
		}
		edited.texts[p] = texts[i]
	}
	return edited, nil
}

func (p *part) edit(root *yaml.Node, edits Edits) ([]byte, error) {
	if p.shape == jsonValue {
		return editJSON(p.text, edits[p.objects[0]])
	}
	bySlot := make(map[int][]Change, len(p.objects))
	for i, o := range p.objects {
		if len(edits[o]) > 0 {
			bySlot[p.slots[i]] = edits[o]
		}
	}
	if text, done := p.splice(root, bySlot); done {
		return text, nil
	}
	text, err := reencode(p.text, p.shape, bySlot)
	if err != nil {
		return nil, err
	}
	return text, p.verify(text, edits)
}

// verify checks that text holds the part's objects with the edits, and no other difference.
func (p *part) verify(text []byte, edits Edits) error {
	reread := &part{file: p.file, of: p.of, shape: p.shape, text: text}
	reread.parse(nil)
	same := slices.EqualFunc(p.objects, reread.objects, func(old, got *object.Object) bool {
		return object.Digest(Apply(old, edits[old]).Content) == object.Digest(got.Content)
	})
	if !same {
		return fmt.Errorf("the document would change in other ways; write its metadata as plain block YAML")
	}
	return nil
}

// Apply returns the object as it reads after the changes.
func Apply(o *object.Object, changes []Change) *object.Object {
	for _, change := range changes {
		var value any
		if change.Value != nil {
			value = *change.Value
		}
		o = o.With(value, "metadata", string(change.Section), change.Key)
		if len(o.Content.Map("metadata", string(change.Section))) == 0 {
			o = o.With(nil, "metadata", string(change.Section))
		}
	}
	return o
}

func (e *Edited) text(p *part) []byte {
	if text, edited := e.texts[p]; edited {
		return text
	}
	return p.text
}

// File returns the new text of a file, and whether it differs from the old.
func (e *Edited) File(file *File) (text []byte, changed bool) {
	var pieces [][]byte
	for _, doc := range file.documents {
		for _, p := range doc.parts {
			pieces = append(pieces, e.text(p))
			changed = changed || !bytes.Equal(e.text(p), p.text)
		}
	}
	if !changed {
		return nil, false
	}
	return bytes.Join(pieces, nil), true
}

// WriteStream writes the manifests of files as one stream that kubectl can apply. What is not
// a manifest, such as a kustomization or Helm values, is left out.
func (e *Edited) WriteStream(to io.Writer, files []*File) error {
	var documents []*document
	for _, file := range files {
		if slices.ContainsFunc(file.documents, (*document).holdsManifest) {
			documents = append(documents, file.documents...)
		}
	}
	documents = slices.DeleteFunc(documents, func(doc *document) bool {
		return !doc.holdsManifest() && slices.ContainsFunc(doc.parts, func(p *part) bool { return p.foreign })
	})
	out := &stream{to: to}
	for i, doc := range documents {
		isJSON := slices.ContainsFunc(doc.parts, func(p *part) bool { return p.shape == jsonValue })
		switch {
		case i > 0 && bytes.HasPrefix(doc.text, []byte("%")):
			out.startLine("...\n")
		case i > 0 && bytes.HasPrefix(doc.text, []byte("---")):
			out.startLine("")
		case i > 0, isJSON && len(documents) > 1 && !bytes.HasPrefix(doc.text, []byte("---")):
			out.startLine("---\n") // readers take a stream that starts with { for JSON throughout
		}
		for _, p := range doc.parts {
			out.write(e.text(p))
		}
	}
	return out.err
}

func (d *document) holdsManifest() bool {
	return slices.ContainsFunc(d.parts, func(p *part) bool { return p.manifest })
}

// stream is a writer that remembers its first error, and whether it is inside a line.
type stream struct {
	to      io.Writer
	err     error
	midLine bool
}

func (s *stream) write(text []byte) {
	if s.err == nil && len(text) > 0 {
		_, s.err = s.to.Write(text)
		s.midLine = text[len(text)-1] != '\n'
	}
}

func (s *stream) startLine(text string) {
	if s.midLine {
		s.write(newline)
	}
	s.write([]byte(text))
}
