package object

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"reflect"

	"maps"
)

// Fields is unstructured content: map[string]any, []any, string, int64, float64, bool and nil.
// Its getters return the zero value for a field that is absent or of another type.
type Fields map[string]any

// Get returns the value at path.
func (f Fields) Get(path ...string) any {
	var value any = map[string]any(f)
	for _, key := range path {
		parent, _ := value.(map[string]any)
		value = parent[key]
	}
	return value
}

// String returns the string at path.
func (f Fields) String(path ...string) string {
	text, _ := f.Get(path...).(string)
	return text
}

// Bool returns the boolean at path.
func (f Fields) Bool(path ...string) bool {
	truth, _ := f.Get(path...).(bool)
	return truth
}

// Map returns the map at path.
func (f Fields) Map(path ...string) Fields {
	fields, _ := f.Get(path...).(map[string]any)
	return fields
}

// Maps returns the list of maps at path. An item of another type is nil.
func (f Fields) Maps(path ...string) []Fields {
	items, _ := f.Get(path...).([]any)
	list := make([]Fields, len(items))
	for i, item := range items {
		list[i], _ = item.(map[string]any)
	}
	return list
}

// StringList returns the strings in the list at path.
func (f Fields) StringList(path ...string) []string {
	items, _ := f.Get(path...).([]any)
	var list []string
	for _, item := range items {
		if text, ok := item.(string); ok {
			list = append(list, text)
		}
	}
	return list
}

// Strings returns the fields that are strings, in a new map.
func (f Fields) Strings() map[string]string {
	texts := make(map[string]string, len(f))
	for key, value := range f {
		if text, ok := value.(string); ok {
			texts[key] = text
		}
	}
	return texts
}

// With returns a copy in which the field at path has the value, or is absent for nil.
// Only the maps along path are copied.
func (f Fields) With(value any, path ...string) Fields {
	changed := make(Fields, len(f)+1)
	maps.Copy(changed, f)
	switch child := f.Map(path[0]); {
	case len(path) == 1 && value == nil:
		delete(changed, path[0])
	case len(path) == 1:
		changed[path[0]] = value
	case child != nil || value != nil:
		changed[path[0]] = map[string]any(child.With(value, path[1:]...))
	}
	return changed
}

// Address tells one map from an equal one. It stands for the map only while something holds on to that.
func (f Fields) Address() uintptr { return reflect.ValueOf(f).Pointer() }

// Digest returns a short fingerprint of values that can be written as JSON.
func Digest(values ...any) string {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(values) // unstructured content always encodes
	return hex.EncodeToString(hash.Sum(nil)[:16])
}

// SemanticHash is a Digest that does not tell an absent field from an empty one, since a round
// trip through a controller's Go types adds and drops those.
func SemanticHash(value any) string { return Digest(withoutEmpty(value)) }

// Equivalent reports whether two values have the same SemanticHash.
func Equivalent(a, b any) bool { return reflect.DeepEqual(a, b) || SemanticHash(a) == SemanticHash(b) }

func withoutEmpty(value any) any {
	switch typed := value.(type) {
	case Fields:
		return withoutEmpty(map[string]any(typed))
	case map[string]any:
		kept := map[string]any{}
		for key, child := range typed {
			if child = withoutEmpty(child); child != nil {
				kept[key] = child
			}
		}
		if len(kept) > 0 {
			return kept
		}
	case []any:
		kept := make([]any, len(typed))
		for i, item := range typed {
			kept[i] = withoutEmpty(item)
		}
		if len(kept) > 0 {
			return kept
		}
	default:
		if value != "" && value != false {
			return value
		}
	}
	return nil
}

// EachString calls visit for every string in unstructured content, with the key that holds it or its list.
func EachString(value any, key string, visit func(key, text string)) {
	switch typed := value.(type) {
	case string:
		visit(key, typed)
	case []any:
		for _, item := range typed {
			EachString(item, key, visit)
		}
	case map[string]any:
		for name, child := range typed {
			EachString(child, name, visit)
		}
	}
}
