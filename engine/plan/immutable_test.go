package plan

import (
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

func TestRefusedChange(t *testing.T) {
	for name, c := range map[string]struct {
		kind, old, now string
		field          string
		surely         bool
	}{
		"a mutable field":          {"Deployment", "spec: {replicas: 1}", "spec: {replicas: 2}", "", false},
		"a selector":               {"Deployment", "spec: {selector: {app: a}}", "spec: {selector: {app: b}}", "spec.selector", true},
		"the same field elsewhere": {"Service", "spec: {selector: {app: a}}", "spec: {selector: {app: b}}", "", false},
		"a default is spelt out":   {"Secret", "{}", "type: Opaque", "type", false},
		"an unknown value":         {"RuntimeClass", "handler: a", "handler: ⟨?x⟩", "handler", false},
		"a Job's template":         {"Job", "spec: {template: {a: 1}}", "spec: {template: {a: 2}}", "spec.template", false},
		"a claim's size":           {"PersistentVolumeClaim", "spec: {resources: 1}", "spec: {resources: 2}", "spec.resources", false},
		"no more rolling updates":  {"Deployment", "{}", "spec: {strategy: {type: Recreate}}", "spec.strategy", false},
		"rolling updates again":    {"Deployment", "spec: {strategy: {type: Recreate}}", "{}", "", false},
		"pods that it does not select": {
			"DaemonSet", "spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}}}",
			"spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: c}}}}", "spec.template.metadata.labels", false,
		},
		"a CRD gains a version": {"CustomResourceDefinition", "spec: {versions: [name: v1]}", "spec: {versions: [name: v1, name: v2]}", "", false},
		"a CRD loses one":       {"CustomResourceDefinition", "spec: {versions: [name: v1]}", "spec: {versions: [name: v2]}", "spec.versions", false},
		"data":                  {"ConfigMap", "data: {a: b}", "data: {a: c}", "", false},
		"immutable data":        {"ConfigMap", "{immutable: true, data: {a: b}}", "{immutable: true, data: {a: c}}", "data", true},
	} {
		var old, now map[string]any
		if yaml.Unmarshal([]byte(c.old), &old) != nil || yaml.Unmarshal([]byte(c.now), &now) != nil {
			t.Fatalf("%s is no YAML", name)
		}
		if field, surely := refusedChange(object.Kind{Name: c.kind}, old, now); field != c.field || surely != c.surely {
			t.Errorf("%s: %q, %t", name, field, surely)
		}
	}
}
