package manifest

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

// Assignment sets one key of the mapping at a field, such as spec.cases[0], to a JSON value.
type Assignment struct {
	Object     *object.Object
	Field, Key string
	Value      json.RawMessage
}

// Assign makes assignments in the YAML documents of a file. Comments outside the replaced
// values, and the order of keys, stay.
func Assign(file *File, assignments []Assignment) (*Edited, error) {
	edited := &Edited{texts: map[*part][]byte{}}
	for _, doc := range file.documents {
		for _, p := range doc.parts {
			own := slices.DeleteFunc(slices.Clone(assignments), func(a Assignment) bool { return !slices.Contains(p.objects, a.Object) })
			if len(own) == 0 {
				continue
			}
			var err error
			if edited.texts[p], err = p.assign(own); err != nil {
				return nil, fmt.Errorf("%s:%d: %w", file.Name, p.line, err)
			}
		}
	}
	return edited, nil
}

func (p *part) assign(assignments []Assignment) ([]byte, error) {
	if p.shape == jsonValue {
		return nil, errors.New("only YAML can be updated")
	}
	documents, err := parseDocuments(p.text)
	if err != nil {
		return nil, err
	}
	everything, places := &yaml.Node{Content: documents}, slots(rootsOf(documents), p.shape)
	for _, a := range assignments {
		node := *places[p.slots[slices.Index(p.objects, a.Object)]].node
		unshare(everything, node)
		for field := a.Field; field != ""; {
			if _, node, field = step(node, strings.TrimPrefix(field, ".")); node == nil {
				return nil, fmt.Errorf("%s is not there", a.Field)
			}
			unshare(everything, node)
		}
		value, err := jsonToNode(a.Value)
		if err != nil {
			return nil, err
		}
		if _, old := ownEntry(node, a.Key); old != nil {
			unshareAll(everything, old)
		}
		setEntry(node, a.Key, value)
	}
	return encodeLike(p.text, p.shape, documents)
}
