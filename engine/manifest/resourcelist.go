package manifest

import (
	"encoding/json"
	"io"
	"slices"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

// ResourceList is the input of a KRM function.
type ResourceList struct {
	File *File
	// Config is the functionConfig, or nil.
	Config *object.Object

	apiVersion string
	items      []*part
	isJSON     bool
}

// ReadResourceList reads a ResourceList in YAML or JSON. Its items keep their own faults.
func ReadResourceList(from io.Reader) (*ResourceList, error) {
	file := &File{Name: "<stdin>", piped: true}
	if err := file.load(from); err != nil {
		return nil, err
	}
	Parse(file)
	if err := Join(file.Errors()); err != nil {
		return nil, err
	}
	doc := file.listDocument()
	if doc == nil {
		// Anchors across items, or flow style: write it plainly, so that items can stand alone.
		plain, err := plainBlocks(file.Text())
		if err != nil {
			return nil, file.errorAt(0, "%v", err)
		}
		file = &File{Name: file.Name, piped: true, Data: plain}
		Parse(file)
		if doc = file.listDocument(); doc == nil {
			doc = itemless(plain)
		}
	}
	if kind := doc.list.String("kind"); kind != "ResourceList" && kind != "List" {
		return nil, file.errorAt(1, "the input is not one ResourceList. This is a KRM function, for kustomize or kpt to run; "+
			"for plain manifests use `kubectl sveltos render -f -`")
	}
	list := &ResourceList{File: file, apiVersion: doc.list.String("apiVersion")}
	if doc.list.String("kind") == "List" || list.apiVersion == "" {
		list.apiVersion = "config.kubernetes.io/v1"
	}
	list.items = slices.DeleteFunc(slices.Clone(doc.parts), func(p *part) bool { return p.shape == filler })
	list.isJSON = len(list.items) > 0 && list.items[0].shape == jsonValue
	if config := doc.list.Map("functionConfig"); len(config) > 0 {
		list.Config = object.New(config, file.origin(config, object.Origin{Locator: configLocator{doc}}))
	}
	return list, Join(file.Errors())
}

// listDocument returns the file's one document, if that is a List cut into items.
func (f *File) listDocument() *document {
	filled := slices.DeleteFunc(slices.Clone(f.documents), func(doc *document) bool {
		return doc.list == nil && !doc.parts[0].manifest && !doc.parts[0].foreign
	})
	if len(filled) != 1 || filled[0].list == nil {
		return nil
	}
	return filled[0]
}

// itemless returns a document for a ResourceList that has no items to cut it by.
func itemless(text []byte) *document {
	doc := &document{}
	if values, _ := Values(string(text)); len(values) == 1 {
		if fields, _ := values[0].(map[string]any); len(object.Fields(fields).Maps("items")) == 0 {
			doc.list = fields
		}
	}
	return doc
}

// plainBlocks encodes text again with no aliases, and in block style down to a List's items.
func plainBlocks(text []byte) ([]byte, error) {
	if _, err := Values(string(text)); err != nil { // holds aliases to their limit
		return nil, err
	}
	roots, err := parseYAML(text)
	if err != nil || len(roots) == 0 {
		return nil, err
	}
	for _, root := range roots {
		walk(root, func(node *yaml.Node) {
			if node.Kind == yaml.AliasNode {
				expand(node)
			}
		})
		walk(root, func(node *yaml.Node) { node.Anchor = "" })
		if key, items := ownEntry(root, "items"); key != nil {
			root.Style, key.Style, items.Style = 0, 0, 0
		}
	}
	return encodeLike(newline, yamlDocument, roots)
}

// configLocator finds fields of the functionConfig in the text of a ResourceList.
type configLocator struct{ doc *document }

func (l configLocator) Line(field string, _ int) int {
	roots, err := parseYAML(l.doc.text)
	if err != nil || len(roots) == 0 {
		return 0
	}
	return l.doc.line - 1 + lineOf(roots[0], "functionConfig."+field, 0)
}

// FromKustomize reports whether every item carries the annotation that only kustomize adds.
func (l *ResourceList) FromKustomize() bool {
	return !slices.ContainsFunc(l.items, func(item *part) bool { return !item.fromKustomize })
}

// Response is what a function does to its input.
type Response struct {
	Edits Edits
	// NoItems returns none of the items. Drop leaves out some.
	NoItems bool
	Drop    map[*object.Object]bool
	Add     []object.Fields
	// Results is the value of `results`, as JSON.
	Results json.RawMessage
}

// Write writes the ResourceList with the response, in the format that it came in.
func (l *ResourceList) Write(to io.Writer, response Response) error {
	edited, err := Edit([]*File{l.File}, response.Edits)
	if err != nil {
		return err
	}
	var items [][]byte
	for _, item := range l.items {
		if !response.NoItems && (len(item.objects) != 1 || !response.Drop[item.objects[0]]) {
			items = append(items, edited.text(item))
		}
	}
	for _, added := range response.Add {
		text, err := l.encodeItem(added)
		if err != nil {
			return err
		}
		items = append(items, text)
	}
	out := &stream{to: to}
	if l.isJSON {
		l.writeJSON(out, items, response.Results)
		return out.err
	}
	out.startLine("apiVersion: " + quote(l.apiVersion) + "\nkind: ResourceList\n")
	// Results come first, since even a line break after the last item could change its value.
	if response.Results != nil {
		results, err := JSONToYAML(response.Results)
		if err != nil {
			return err
		}
		out.startLine("results:\n" + string(results))
	}
	if len(items) == 0 {
		out.startLine("items: []\n")
		return out.err
	}
	out.startLine("items:\n")
	for _, item := range items {
		out.startLine("")
		out.write(item)
	}
	return out.err
}

func (l *ResourceList) writeJSON(out *stream, items [][]byte, results json.RawMessage) {
	apiVersion, _ := json.Marshal(l.apiVersion) // a string always encodes
	out.write(slices.Concat([]byte(`{"apiVersion":`), apiVersion, []byte(`,"kind":"ResourceList","items":[`)))
	for i, item := range items {
		if i > 0 {
			out.write([]byte(",\n"))
		}
		out.write(item)
	}
	out.write([]byte("]"))
	if results != nil {
		out.write(append([]byte(`,"results":`), results...))
	}
	out.write([]byte("}\n"))
}

func (l *ResourceList) encodeItem(content object.Fields) ([]byte, error) {
	text, err := json.Marshal(content)
	if err != nil || l.isJSON {
		return text, err
	}
	text, err = JSONToYAML(slices.Concat([]byte("["), text, []byte("]")))
	if len(l.items) > 0 {
		text = indentLines(text, indentOf(l.items[0].text))
	}
	return text, err
}
