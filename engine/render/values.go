package render

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/manifest"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/template"
)

// toYAML writes unstructured content as Sveltos does.
func (r *Renderer) toYAML(value any) string {
	key, _ := json.Marshal(value) // unstructured content always encodes
	return r.asYAML.Get(string(key), func() string {
		text, _ := yaml.JSONToYAML(key)
		return string(text)
	})
}

// throughYAML runs the templates in a field as Sveltos does: it writes the field as YAML, runs
// that text, and parses the output. It returns nil if that fails or cannot be decided.
func (a *attempt) throughYAML(value any, place Place) (result any, lines *lineMap) {
	written, start := a.toYAML(value), place
	isBlock := strings.HasPrefix(written, "|")
	if start.Line = noLine; isBlock {
		start.Line = -1 // the block's own first line
	} else if text, isText := value.(string); isText && strings.Contains(text, "\n") {
		// A trailing space or a tab has it quoted and folded, so only the text itself has the line of a syntax error.
		if _, err := a.templates.Parse(text, template.Content); err != nil {
			written, start = text, place
		}
	}
	output, ok := a.trace(written, template.Content, start)
	if !ok {
		return nil, nil
	}
	heading := 0
	if isBlock {
		heading = 1
		lines = &lineMap{Output: output, before: heading}
	}
	values, err := manifest.Payload(output.Text)
	if err != nil {
		a.record(piece{Place: place, rendered: true, lines: lines}.syntaxFault(BadValues, -heading, output.Text, err))
		return nil, nil
	}
	if len(values) == 0 || values[0] == nil {
		return "", lines
	}
	return values[0], lines
}

// fieldPiece is throughYAML for a string.
func (a *attempt) fieldPiece(written string, place Place) (field piece, ok bool) {
	if !api.HasTemplate(written) {
		return piece{Place: place, text: written}, true
	}
	value, lines := a.throughYAML(written, place)
	text, ok := value.(string)
	if !ok && value != nil {
		a.fail(BadValues, place, "its template gives something that is not a string")
	}
	return piece{Place: place, text: text, rendered: true, lines: lines}, ok
}

func (a *attempt) fieldText(written string, place Place) (text string, ok bool) {
	field, ok := a.fieldPiece(written, place)
	return field.text, ok
}

// chartValues merges a release's values. Sveltos runs the inline ones twice, and templated valuesFrom win over plain ones.
func (a *attempt) chartValues(written, entry api.HelmChart) object.Fields {
	var inline []piece
	if once, ok := a.fieldPiece(written.Values, Place{Field: ".values"}); ok {
		inline = a.runEach([]piece{once})
	}
	references := slices.Clone(entry.ValuesFrom)
	for i := range references {
		reference := &references[i]
		for _, text := range []*string{&reference.Namespace, &reference.Name} {
			if expanded, ok := a.fieldText(*text, Place{Field: ".valuesFrom"}); ok {
				*text = expanded
			}
		}
	}
	templated, plain := a.entriesFrom(references, "", ".valuesFrom")
	values := map[string]any{}
	for _, p := range slices.Concat(inline, plain, a.runEach(templated)) {
		values = merge(values, a.valuesIn(p))
	}
	return values
}

func (a *attempt) valuesIn(p piece) map[string]any {
	parsed, err := a.parse(p.text)
	slip := p.unrendered(0, p.text)
	switch {
	case slip != nil && err == nil:
		a.others = append(a.others, *slip)
	case slip != nil && !isOpen(p.text): // which is why it does not parse
		a.fail(slip.Reason, slip.Place, "%s", slip.Text)
	case err != nil:
		a.record(p.syntaxFault(BadValues, 0, p.text, err))
	}
	if len(parsed) == 0 || parsed[0] == nil {
		return nil
	}
	values, isMap := parsed[0].(map[string]any)
	if !isMap && a.known(p.text, p.Place) {
		a.record(p.fault(BadValues, 1, "the values are not a map"))
	}
	return values
}

// merge returns base with over merged in: maps deeply, and anything else replaced. It changes neither.
func merge(base, over map[string]any) map[string]any {
	merged := maps.Clone(base)
	for key, value := range over {
		inner, isMap := value.(map[string]any)
		if existing, wasMap := merged[key].(map[string]any); isMap && wasMap {
			value = merge(existing, inner)
		}
		merged[key] = value
	}
	return merged
}

// openValue returns the least of the values that are not known, or "".
func openValue(values object.Fields) (found string) {
	object.EachString(map[string]any(values), "", func(_, text string) {
		if isOpen(text) && !strings.Contains(text, "\n") && (found == "" || text < found) {
			found = text
		}
	})
	return found
}

func withoutOpenValues(value any) any {
	return object.MapScalars(value, func(scalar any) any {
		if text, _ := scalar.(string); isOpen(text) && !strings.Contains(text, "\n") {
			return ""
		}
		return scalar
	})
}
