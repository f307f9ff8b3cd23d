package lint

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/marker"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
)

// fieldFault is a field that a server-side apply refuses.
type fieldFault struct {
	field string
	// public is field with * for each name that the schema does not have, and that may so come from a Secret.
	public string
	// want is the type that the value should have, and is "" for a field that does not exist.
	want   string
	advice string
}

func (f fieldFault) String() string { return f.about(f.field) + f.advice }

func (f fieldFault) about(field string) string {
	if f.want == "" {
		return "unknown field " + field
	}
	return field + " must be of type " + f.want
}

// step is one element of a field's path. It is kept apart so that a valid resource costs no text.
type step struct {
	name  string
	index int
	// own is set for a name of the user's choice.
	own bool
}

// fieldChecker holds unstructured content to an OpenAPI schema, for unknown fields and types only.
type fieldChecker struct {
	path   []step
	faults []fieldFault
}

// checkFields returns what is wrong with a resource. metadata is the schema of that field, which a CRD leaves out; it may be nil.
func checkFields(content, schema, metadata object.Fields) []fieldFault {
	var c fieldChecker
	for name, value := range content {
		switch name {
		case "apiVersion", "kind", "status":
		case "metadata":
			c.below(step{name: name}, value, metadata)
		default:
			c.field(name, value, schema)
		}
	}
	slices.SortFunc(c.faults, func(a, b fieldFault) int { return strings.Compare(a.field, b.field) })
	return c.faults
}

func (c *fieldChecker) below(next step, value any, schema object.Fields) {
	if schema != nil && value != nil {
		c.path = append(c.path, next)
		c.value(value, schema)
		c.path = c.path[:len(c.path)-1]
	}
}

func (c *fieldChecker) value(value any, schema object.Fields) {
	if want := schema.String("type"); !hasType(value, want) && !schema.Bool("x-kubernetes-int-or-string") {
		c.report(want, typeAdvice(value, want))
		return
	}
	switch typed := value.(type) {
	case []any:
		for i, item := range typed {
			c.below(step{index: i}, item, schema.Map("items"))
		}
	case map[string]any:
		for name, child := range typed {
			c.field(name, child, schema)
		}
	}
}

func (c *fieldChecker) field(name string, value any, holder object.Fields) {
	properties := holder.Map("properties")
	switch known := properties.Map(name); {
	case holder.Bool("x-kubernetes-embedded-resource") && (name == "apiVersion" || name == "kind" || name == "metadata"):
	case known != nil:
		c.below(step{name: name}, value, known)
	case holder.Map("additionalProperties") != nil:
		c.below(step{name: name, own: true}, value, holder.Map("additionalProperties"))
	case holder.Bool("additionalProperties"), holder.Bool("x-kubernetes-preserve-unknown-fields"), isOpen(name):
	case properties == nil: // a server takes any fields for an object that lists none
	default:
		c.path = append(c.path, step{name: name, own: true})
		c.report("", phrase.Suggest(name, slices.Collect(maps.Keys(properties))))
		c.path = c.path[:len(c.path)-1]
	}
}

func (c *fieldChecker) report(want, advice string) {
	fault := fieldFault{want: want, advice: advice}
	for _, s := range c.path {
		shown, public := "."+s.name, "."+s.name
		if s.own {
			public = ".*"
		} else if s.name == "" {
			shown = fmt.Sprintf("[%d]", s.index)
			public = shown
		}
		fault.field, fault.public = fault.field+shown, fault.public+public
	}
	fault.field, fault.public = fault.field[1:], fault.public[1:]
	c.faults = append(c.faults, fault)
}

// hasType holds for any type if the value is not known yet.
func hasType(value any, want string) bool {
	switch typed := value.(type) {
	case string:
		return want == "" || want == "string" || isOpen(typed)
	case bool:
		return want == "" || want == "boolean"
	case int64:
		return want == "" || want == "integer" || want == "number"
	case float64:
		return want == "" || want == "number" || want == "integer" && typed == math.Trunc(typed)
	case []any:
		return want == "" || want == "array"
	}
	return want == "" || want == "object"
}

func typeAdvice(value any, want string) string {
	_, isText := value.(string)
	switch isScalar := hasType(value, "boolean") || hasType(value, "number"); {
	case want == "string" && isScalar:
		return "; put the value in quotes"
	case isText && (want == "integer" || want == "number" || want == "boolean"):
		return ", and is a string"
	}
	return ""
}

// isOpen reports whether text has a part that only a cluster or Flux fills in.
func isOpen(text string) bool { return marker.In(text) || api.HasVariable(text) }
