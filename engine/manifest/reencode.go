package manifest

import (
	"bytes"
	"slices"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// reencode edits a part's tree and writes it anew, for what splice gives up on. Comments and
// the order of keys stay; spacing may not.
func reencode(text []byte, partShape shape, bySlot map[int][]Change) ([]byte, error) {
	documents, err := parseDocuments(text)
	if err != nil {
		return nil, err
	}
	everything := &yaml.Node{Content: documents}
	for index, place := range slots(rootsOf(documents), partShape) {
		if changes := bySlot[index]; len(changes) > 0 {
			changeMetadata(unshareMetadata(everything, *place.node, changes), changes)
		}
	}
	return encodeLike(text, partShape, documents)
}

// encodeLike encodes documents with the markers, indentation and line ends of the old text.
func encodeLike(old []byte, partShape shape, documents []*yaml.Node) ([]byte, error) {
	var encoded bytes.Buffer
	if isMarker(old, "---") || bytes.HasPrefix(old, []byte("%")) {
		encoded.WriteString("---\n")
	}
	style := yaml.SequenceIndentStyle(yaml.DeriveSeqIndentStyle(string(old)))
	encoder := yaml.NewEncoderWithOptions(&encoded, &yaml.EncoderOptions{SeqIndent: style})
	for _, doc := range documents {
		walk(doc, func(node *yaml.Node) {
			if isMerge(node) {
				node.Tag = "" // or the encoder spells the tag out
			}
		})
		if err := encoder.Encode(doc); err != nil {
			return nil, err
		}
	}
	if err := encoder.Close(); err != nil {
		return nil, err
	}
	if lines := slices.Collect(bytes.Lines(old)); isMarker(lines[len(lines)-1], "...") {
		encoded.WriteString("...\n")
	}
	text := encoded.Bytes()
	if partShape == yamlItem {
		text = indentLines(text, indentOf(old))
	}
	return bytes.ReplaceAll(text, newline, []byte(lineEnding(old))), nil
}

func indentLines(text []byte, indent int) []byte {
	var indented []byte
	for line := range bytes.Lines(text) {
		if len(line) > 1 {
			indented = append(indented, bytes.Repeat([]byte(" "), indent)...)
		}
		indented = append(indented, line...)
	}
	return indented
}

func walk(node *yaml.Node, visit func(*yaml.Node)) {
	visit(node)
	for _, child := range node.Content {
		walk(child, visit)
	}
}

// unshareMetadata returns the object's metadata, having made sure that what the changes touch
// is shared with nothing through an anchor or a merge key.
func unshareMetadata(everything, root *yaml.Node, changes []Change) *yaml.Node {
	unshare(everything, root)
	_, metadata := ownEntry(root, "metadata")
	unshare(everything, metadata)
	for _, change := range changes {
		if _, section := ownEntry(metadata, string(change.Section)); section != nil {
			unshare(everything, section)
			if key, value := ownEntry(section, change.Key); key != nil {
				unshare(everything, key)
				unshare(everything, value)
			}
		}
	}
	return metadata
}

// unshare makes node hold its own content, and gives a copy to each alias of it.
func unshare(everything, node *yaml.Node) {
	if node.Kind == yaml.AliasNode {
		expand(node)
	}
	if node.Anchor != "" {
		walk(everything, func(other *yaml.Node) {
			if other.Alias == node {
				expand(other)
			}
		})
		node.Anchor = ""
	}
	for hasMerge(node) {
		i := entryIndex(node, "<<")
		sources := mergeSources(node.Content[i+1])
		unshareAll(everything, node.Content[i+1])
		node.Content = slices.Delete(node.Content, i, i+2)
		for _, source := range sources {
			source = copyOf(resolve(source))
			unshare(everything, source)
			for j := 0; j < len(source.Content); j += 2 {
				if entryIndex(node, resolve(source.Content[j]).Value) < 0 {
					node.Content = slices.Insert(node.Content, i, source.Content[j:j+2]...)
					i += 2
				}
			}
		}
	}
}

// unshareAll frees the aliases of anything in a node, which is about to be removed.
func unshareAll(everything, node *yaml.Node) {
	walk(node, func(inner *yaml.Node) {
		if inner.Anchor != "" {
			unshare(everything, inner)
		}
	})
}

// expand replaces an alias with a copy of what it names.
func expand(alias *yaml.Node) {
	content := copyOf(alias.Alias)
	content.HeadComment, content.LineComment, content.FootComment = alias.HeadComment, alias.LineComment, alias.FootComment
	*alias = *content
}

// copyOf returns a deep copy without anchors or comments.
func copyOf(node *yaml.Node) *yaml.Node {
	clone := &yaml.Node{Kind: node.Kind, Style: node.Style, Tag: node.Tag, Value: node.Value, Alias: node.Alias}
	for _, child := range node.Content {
		clone.Content = append(clone.Content, copyOf(child))
	}
	return clone
}

// changeMetadata makes the changes in a metadata mapping that shares nothing.
func changeMetadata(metadata *yaml.Node, changes []Change) {
	for _, change := range changes {
		name := string(change.Section)
		_, section := ownEntry(metadata, name)
		if section == nil || section.Kind != yaml.MappingNode {
			section = &yaml.Node{Kind: yaml.MappingNode, Tag: yaml.NodeTagMap}
			setEntry(metadata, name, section)
		}
		if change.Value != nil {
			setEntry(section, change.Key, stringNode(*change.Value))
		} else {
			setEntry(section, change.Key, nil)
		}
	}
	for _, change := range changes {
		if _, section := ownEntry(metadata, string(change.Section)); section != nil && len(section.Content) == 0 {
			setEntry(metadata, string(change.Section), nil)
		}
	}
}

// setEntry sets a key of a mapping, keeping the comment on its line, or removes it for nil.
func setEntry(mapping *yaml.Node, name string, value *yaml.Node) {
	switch i := entryIndex(mapping, name); {
	case i < 0 && value != nil:
		mapping.Content = append(mapping.Content, stringNode(name), value)
	case i >= 0 && value == nil:
		mapping.Content = slices.Delete(mapping.Content, i, i+2)
	case i >= 0:
		value.LineComment = mapping.Content[i+1].LineComment
		mapping.Content[i+1] = value
	}
}
