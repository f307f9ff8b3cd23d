package schema

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
	openapi "k8s.io/kube-openapi/pkg/validation/errors"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/script"
)

// Validate adds what else a server would refuse: types, enums, required fields and names.
func (c *Checked) Validate() {
	if c.root == nil || c.validated {
		return
	}
	c.validated = true
	result := validate.NewSchemaValidator(c.root.openAPI(c.stored), nil, "", strfmt.Default).Validate(c.stored)
	for _, err := range result.Errors {
		if fault, is := errors.AsType[*openapi.Validation](err); is {
			c.explain(fault)
		} else {
			c.add(finding.InvalidField, "spec", "%v", err)
		}
	}
	c.validateMetadata()
}

// openAPI returns the schema in the form that Kubernetes' validator takes. It leaves out
// properties that value lacks, since the validator spends time on each.
func (n *Node) openAPI(value any) *spec.Schema {
	schema := &spec.Schema{SchemaProps: spec.SchemaProps{
		Format: n.Format, Required: n.Required, Enum: n.Enum, Pattern: n.Pattern,
		MinLength: n.MinLength, MaxLength: n.MaxLength, MinItems: n.MinItems, Minimum: n.Minimum, Maximum: n.Maximum,
	}}
	if n.IntOrString {
		schema.Type = spec.StringOrArray{"integer", "string"}
	} else if n.Type != "" {
		schema.Type = spec.StringOrArray{n.Type}
	}
	switch typed := value.(type) {
	case []any:
		if n.Items != nil && len(typed) > 0 {
			schema.Items = &spec.SchemaOrArray{}
			for _, item := range typed {
				schema.Items.Schemas = append(schema.Items.Schemas, *n.Items.openAPI(item))
			}
		}
	case map[string]any:
		schema.Properties = make(map[string]spec.Schema, len(typed))
		for name, child := range typed {
			if known := cmp.Or(n.Properties[name], n.Values); known != nil {
				schema.Properties[name] = *known.openAPI(child)
			}
		}
	case string:
		if api.HasVariable(typed) { // only Flux knows what it will be
			return &spec.Schema{}
		}
	}
	return schema
}

func (c *Checked) explain(fault *openapi.Validation) {
	field := strings.TrimPrefix(fault.Name, ".")
	text := strings.TrimPrefix(strings.Replace(fault.Error(), " in body", "", 1), ".")
	switch fault.Code() {
	case openapi.RequiredFailCode:
		parent := field[:max(strings.LastIndex(field, "."), 0)]
		if rule, _ := valueAt(c.stored, parent).(map[string]any); rule["expression"] != nil {
			return // said by the warning on that spelling
		}
	case openapi.EnumFailCode:
		allowed := make([]string, len(fault.Values))
		for i, value := range fault.Values {
			allowed[i] = fmt.Sprint(value)
		}
		given := fmt.Sprint(fault.Value)
		text = fmt.Sprintf("%s is %q, which is not one of %s%s", field, given, strings.Join(allowed, ", "), phrase.Suggest(given, allowed))
	case openapi.InvalidTypeCode:
		text, _, _ = strings.Cut(text, ": ")
		if strings.HasSuffix(text, "of type string") && slices.Contains([]any{"boolean", "integer", "number"}, fault.Value) {
			text += "; put the value in quotes"
		}
	}
	c.add(finding.InvalidField, field, "%s", text)
}

func (c *Checked) validateMetadata() {
	o := c.subject
	if len(content.IsDNS1123Subdomain(o.Name)) > 0 && !api.HasVariable(o.Name) {
		c.add(finding.InvalidField, "metadata.name",
			"the name %q is not an RFC 1123 subdomain: at most 253 lower-case letters, digits, '-' and '.'", o.Name)
	}
	if o.Namespace != "" && len(content.IsDNS1123Label(o.Namespace)) > 0 && !api.HasVariable(o.Namespace) {
		c.add(finding.InvalidField, "metadata.namespace",
			"the namespace %q is not an RFC 1123 label: at most 63 lower-case letters, digits and '-'", o.Namespace)
	}
	for key, value := range o.Labels() {
		if problem := api.LabelProblem(key, value); problem != "" && !api.HasVariable(key+value) {
			c.add(finding.InvalidField, "metadata.labels."+key, "%s", problem)
		}
	}
	for _, key := range o.Origin.UnquotedLabels {
		c.add(finding.InvalidField, "metadata.labels."+key, "metadata.labels.%s must be of type string; put the value in quotes", key)
	}
	for key := range o.Content.Map("metadata", "annotations") {
		if api.LabelProblem(strings.ToLower(key)) != "" && !api.HasVariable(key) {
			c.add(finding.InvalidField, "metadata.annotations."+key, "%q is not a valid annotation key", key)
		}
	}
}

// ValidateRules adds what the CRD's own CEL rules and list keys refuse. As on a server, it is
// for objects that Validate has passed.
func (c *Checked) ValidateRules(ctx context.Context, scripts *script.Runtime) {
	if len(c.ruled) == 0 {
		return
	}
	task := script.Task{Name: c.subject.String()}
	broken, _ := script.Run(ctx, scripts, task, func(s *script.Session) (broken []api.FieldError, _ error) {
		for _, ruled := range c.ruled {
			broken = append(broken, ruled.repeatedKeys()...)
			for _, rule := range ruled.schema.Rules {
				// A rule that needs oldSelf or Kubernetes' own CEL libraries does not compile here.
				if program, err := scripts.CEL(rule.Rule, "self"); err == nil {
					if holds, _ := s.HoldsFor(program, ruled.value); !holds {
						text := cmp.Or(rule.Message, "it breaks the rule "+rule.Rule)
						broken = append(broken, api.FieldError{Field: ruled.field, Text: text})
					}
				}
			}
		}
		return broken, nil
	})
	for _, fault := range broken {
		c.add(finding.ExclusiveFields, fault.Field, "%s: %s", fault.Field, fault.Text)
	}
}

func (r ruledValue) repeatedKeys() (repeated []api.FieldError) {
	items, _ := r.value.([]any)
	seen := map[string]bool{}
	for i := 0; i < len(items) && len(r.schema.ListKeys) > 0; i++ {
		fields, _ := items[i].(map[string]any)
		var key []any
		for _, name := range r.schema.ListKeys {
			key = append(key, fields[name])
		}
		if seen[object.Digest(key)] {
			repeated = append(repeated, api.FieldError{
				Field: fmt.Sprintf("%s[%d]", r.field, i), Text: "an earlier entry has the same " + strings.Join(r.schema.ListKeys, " and "),
			})
		}
		seen[object.Digest(key)] = true
	}
	return repeated
}
