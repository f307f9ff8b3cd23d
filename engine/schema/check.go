package schema

import (
	"context"
	"fmt"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

// Checked is an object's spec as a server would store it, and what is wrong with it.
type Checked struct {
	Spec     object.Fields
	Findings []finding.Finding

	subject   *object.Object
	root      *Node
	stored    map[string]any
	ruled     []ruledValue
	validated bool
}

// Read prunes and defaults the spec of an object of one of Kinds. Its findings are those that
// change what the object means: an old version, and fields that a server does not know.
func (c *Catalog) Read(ctx context.Context, o *object.Object) *Checked {
	checked := &Checked{subject: o}
	if o.Origin.InCluster && o.Content.String("metadata", "uid") != "" {
		// A server has stored it, by a CRD that may be newer than ours.
		checked.Spec = o.Content.Map("spec")
		return checked
	}
	if strings.HasSuffix(o.Kind.Group, ".projectsveltos.io") && strings.HasSuffix(o.APIVersion(), "/v1alpha1") {
		checked.add(finding.OldAPIVersion, "apiVersion", "%s is no longer served; migrate it to %s", o.APIVersion(), api.SveltosVersion)
		return checked
	}
	checked.root = c.rootOf(ctx, o)
	var p pruner
	checked.stored, _ = p.prune(map[string]any(o.Content), checked.root, "").(map[string]any)
	checked.Spec, checked.ruled = object.Fields(checked.stored).Map("spec"), p.ruled
	for _, unknown := range p.unknown {
		field := join(unknown.parent, unknown.name)
		if unknown.name == "expression" && strings.Contains(unknown.parent, ".evaluateCEL[") {
			checked.respell(unknown.parent)
		} else {
			checked.add(finding.UnknownField, field, "unknown field %s%s", field, unknown.advice(checked.root))
		}
	}
	return checked
}

// respell keeps the `expression` of a CEL rule, which pruning dropped, and warns of it.
func (c *Checked) respell(rule string) {
	c.add(finding.CELSpelling, rule+".expression",
		"the CRD refuses `expression` and the variable `object`; it wants `name`, `rule` and `resource`")
	if kept, isMap := valueAt(c.stored, rule).(map[string]any); isMap {
		kept["expression"] = valueAt(map[string]any(c.subject.Content), rule+".expression")
	}
}

// valueAt follows a field path whose keys hold no dots.
func valueAt(value any, field string) any {
	for step := range strings.FieldsFuncSeq(field, func(r rune) bool { return r == '.' || r == '[' }) {
		var index int
		if items, isList := value.([]any); isList {
			if _, err := fmt.Sscanf(step, "%d]", &index); err != nil || index >= len(items) {
				return nil
			}
			value = items[index]
		} else {
			fields, _ := value.(map[string]any)
			value = fields[step]
		}
	}
	return value
}

func (c *Checked) add(code finding.Code, field, format string, args ...any) {
	c.Findings = append(c.Findings, code.New(format, args...).At(c.subject, field))
}

// envelope returns the schema of a whole object with that spec.
func envelope(spec *Node) *Node {
	text, anything := &Node{Type: "string"}, &Node{}
	texts := &Node{Type: "object", Values: text}
	metadata := map[string]*Node{
		"name": text, "generateName": text, "namespace": text, "labels": texts, "annotations": texts,
		"finalizers": {Type: "array", Items: text},
	}
	for _, setByServer := range []string{
		"uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp",
		"deletionGracePeriodSeconds", "ownerReferences", "selfLink",
	} {
		metadata[setByServer] = anything
	}
	return &Node{Type: "object", Properties: map[string]*Node{
		"apiVersion": text, "kind": text, "metadata": {Type: "object", Properties: metadata}, "spec": spec, "status": anything,
	}}
}
