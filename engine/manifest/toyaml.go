package manifest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// JSONToYAML writes JSON as block YAML with its keys in the same order. Strings that any YAML
// reader could take for something else are quoted.
func JSONToYAML(text []byte) ([]byte, error) {
	node, err := jsonToNode(text)
	if err != nil {
		return nil, err
	}
	return yaml.Marshal(node)
}

// ToYAML writes a value as block YAML, by its JSON tags.
func ToYAML[T any](value T) ([]byte, error) {
	text, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	return JSONToYAML(text)
}

func jsonToNode(text []byte) (*yaml.Node, error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	return nextNode(decoder)
}

func nextNode(decoder *json.Decoder) (*yaml.Node, error) {
	token, err := decoder.Token()
	if err != nil {
		return nil, err
	}
	switch typed := token.(type) {
	case json.Delim:
		node := &yaml.Node{Kind: yaml.SequenceNode}
		if typed == '{' {
			node.Kind = yaml.MappingNode
		}
		for decoder.More() {
			child, err := nextNode(decoder)
			if err != nil {
				return nil, err
			}
			node.Content = append(node.Content, child)
		}
		_, err = decoder.Token()
		return node, err
	case string:
		node := stringNode(typed)
		// Lines read best as a block, which cannot start with space.
		if strings.Contains(typed, "\n") && typed == strings.TrimLeft(typed, " \t\n") {
			node.Style = yaml.LiteralStyle
		}
		return node, nil
	case nil:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: "null"}, nil
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprint(token)}, nil
}
