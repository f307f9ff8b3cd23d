package manifest

import (
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// styleOf returns a style in which every YAML reader takes text for that string.
func styleOf(text string) yaml.Style {
	isLetter := func(r rune) bool { return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' }
	isWord := text != "" && isLetter(rune(text[0])) && !strings.ContainsFunc(text, func(r rune) bool {
		return !isLetter(r) && (r < '-' || r > '9') && r != '_' // - . / and digits
	})
	if isWord {
		switch strings.ToLower(text) {
		case "y", "n", "yes", "no", "on", "off", "true", "false", "null":
		default:
			return 0
		}
	}
	if strings.Contains(text, `"`) && !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
		return yaml.SingleQuotedStyle
	}
	return yaml.DoubleQuotedStyle
}

func quote(text string) string {
	switch styleOf(text) {
	case yaml.SingleQuotedStyle:
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	case yaml.DoubleQuotedStyle:
		return strconv.Quote(text)
	}
	return text
}

func stringNode(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: yaml.NodeTagString, Value: text, Style: styleOf(text)}
}
