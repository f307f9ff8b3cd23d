package diff

import (
	"bytes"
	"encoding/json"
	"maps"
	"reflect"
	"strings"
	"sync"

	"github.com/aymanbagabas/go-udiff"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/manifest"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/parallel"
)

// Diff is two versions of one thing. Each of its results is worked out when it is first asked for.
// It is safe for concurrent use, and a nil Diff has no differences.
type Diff struct {
	*versions
	secrets func() Secrets
}

// versions keeps its results for each set of Secrets.
type versions struct {
	before, after object.Fields
	unequal       func() (before, after object.Fields)
	fields        parallel.Memo[string, []Field]
	unified       parallel.Memo[string, []string]
}

// New compares two versions, of which one is nil if the thing comes or goes.
func New(before, after object.Fields) *Diff {
	unequal := sync.OnceValues(func() (object.Fields, object.Fields) { return withoutEqualParts(before, after) })
	return &Diff{&versions{before: before, after: after, unequal: unequal}, func() Secrets { return Secrets{} }}
}

// Beside returns the diff for a thing that is deployed beside Secrets, whose values it then hides.
func (d *Diff) Beside(secrets func() Secrets) *Diff { return &Diff{d.versions, secrets} }

// Fields returns the values that differ, in the order of their paths.
func (d *Diff) Fields() []Field {
	if d == nil {
		return nil
	}
	m := &mask{secrets: d.secrets()}
	return d.fields.Get(m.secrets.digest, func() []Field {
		var c comparison
		before, after := d.unequal()
		c.maps("", m.document(before), m.document(after))
		return c.fields
	})
}

// Unified returns the hunks of a unified diff of the two versions as YAML.
func (d *Diff) Unified() []string {
	if d == nil {
		return nil
	}
	m := &mask{secrets: d.secrets()}
	return d.unified.Get(m.secrets.digest, func() []string {
		return Lines(toYAML(m.document(d.before)), toYAML(m.document(d.after)), udiff.DefaultContextLines)
	})
}

// withoutEqualParts drops the maps and lists that both versions have alike, which are most of a large resource.
// It keeps scalars and a patch's target, by which the mask tells what is secret.
func withoutEqualParts(before, after object.Fields) (old, now object.Fields) {
	old, now = maps.Clone(before), maps.Clone(after)
	for key, value := range before {
		inner, isMap := value.(map[string]any)
		_, isList := value.([]any)
		if key == "target" || !isMap && !isList {
			continue
		}
		if reflect.DeepEqual(value, after[key]) {
			delete(old, key)
			delete(now, key)
		} else if other := after.Map(key); isMap && other != nil {
			a, b := withoutEqualParts(inner, other)
			old[key], now[key] = map[string]any(a), map[string]any(b)
		}
	}
	return old, now
}

// IsZero reports whether no field differs.
func (d *Diff) IsZero() bool { return len(d.Fields()) == 0 }

// MarshalJSON implements json.Marshaler, with the list of fields.
func (d *Diff) MarshalJSON() ([]byte, error) { return []byte(JSON(d.Fields())), nil }

// JSON returns a field's value on one line.
func JSON(value any) string {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // unstructured content always encodes
	return strings.TrimSuffix(text.String(), "\n")
}

func toYAML(content map[string]any) string {
	if len(content) == 0 {
		return ""
	}
	text, _ := manifest.ToYAML(content) // unstructured content always encodes
	return string(text)
}

// Lines returns the hunks of a unified diff of two texts, without the two lines that name them.
func Lines(before, after string, context int) []string {
	text, _ := udiff.ToUnified("", "", before, udiff.Lines(before, after), context) // the edits are its own
	if text == "" {
		return nil
	}
	const names = 2
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")[names:]
}
