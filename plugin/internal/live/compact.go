package live

import (
	"sync"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

// Limits on what a compactor keeps.
const (
	maxFieldNames     = 2000
	maxValuesPerField = 300
	maxSharedBytes    = 2 << 10
)

// compactor makes the objects of one kind share what they have in common: the names of fields,
// values that recur, and whole sets of labels. Objects never change, so nobody can tell.
type compactor struct {
	mu     sync.Mutex
	fields map[string]*sharedField
}

// sharedField has the first few values of the fields of one name.
type sharedField struct {
	name   string
	values map[string]any
}

func (c *compactor) compact(o *object.Object) *object.Object {
	if c == nil || o.IsSecret() { // a Secret's values must not outlive it
		return o
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return object.New(c.fieldsOf(o.Content), o.Origin)
}

func (c *compactor) fieldsOf(content map[string]any) map[string]any {
	compacted := make(map[string]any, len(content))
	for name, value := range content {
		field := c.field(name)
		compacted[field.name] = c.value(field, value)
	}
	return compacted
}

func (c *compactor) field(name string) *sharedField {
	if known := c.fields[name]; known != nil {
		return known
	}
	field := &sharedField{name: name}
	if c.fields == nil {
		c.fields = map[string]*sharedField{}
	}
	if len(c.fields) < maxFieldNames {
		field.values, c.fields[name] = map[string]any{}, field
	}
	return field
}

func (c *compactor) value(field *sharedField, value any) any {
	switch typed := value.(type) {
	case string:
		if len(typed) > maxSharedBytes {
			return value
		}
		return field.share(typed, value)
	case []any:
		items := make([]any, len(typed))
		for i, item := range typed {
			items[i] = c.value(field, item)
		}
		return items
	case map[string]any:
		fields := c.fieldsOf(typed)
		if isShared(field.name, fields) {
			return c.field("{"+field.name).share(object.Digest(fields), fields)
		}
		return fields
	}
	return value
}

// isShared reports whether maps of this kind are often the same in many objects.
func isShared(name string, fields map[string]any) bool {
	return name == "labels" || name == "annotations" && len(fields) == 1 || name == "status" && fields["managedLabels"] != nil
}

func (f *sharedField) share(key string, value any) any {
	if known, isKnown := f.values[key]; isKnown {
		return known
	}
	if f.values != nil && len(f.values) < maxValuesPerField {
		f.values[key] = value
	}
	return value
}
