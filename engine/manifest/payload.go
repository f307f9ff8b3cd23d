package manifest

import (
	"slices"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// Payload is Values for text that Sveltos or Helm reads. They take the last of two equal keys, where kubectl refuses both.
func Payload(text string) ([]any, error) { return valuesOf(text, dropRepeatedKeys) }

func dropRepeatedKeys(node *yaml.Node) {
	if node.Kind == yaml.MappingNode && len(node.Content) > 2 {
		seen := make(map[string]bool, len(node.Content)/2)
		for i := len(node.Content) - 2; i >= 0; i -= 2 {
			key := node.Content[i]
			if seen[key.Value] && key.Kind == yaml.ScalarNode && !isMerge(key) {
				node.Content[i], node.Content[i+1] = nil, nil
			}
			seen[key.Value] = true
		}
		node.Content = slices.DeleteFunc(node.Content, func(child *yaml.Node) bool { return child == nil })
	}
	for _, child := range node.Content {
		dropRepeatedKeys(child)
	}
}
