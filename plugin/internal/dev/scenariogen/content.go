package scenariogen

import (
	"fmt"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/dev/scenario"
)

const (
	zoneOfCluster = "{{ .Cluster.metadata.labels.zone }}"
	payloadPath   = "apps"
)

// form is how a payload holds its resources.
type form int

const (
	plain form = iota
	secret
	templated
	lua
	source
	kustomized
	kustomizedSource
)

func (f form) isKustomized() bool { return f == kustomized || f == kustomizedSource }

// payload is an object that holds resources, and one profile's reference to it.
type payload struct {
	name            string
	form            form
	resources       []*resource
	optional, local bool
	// missing leaves the reference, and takes the object away.
	missing bool
	// broken adds a document that is not YAML.
	broken bool
	// prefix and targetNamespace are for kustomized forms.
	prefix, targetNamespace string
}

// logic is what a resource depends on, in a form that can express it.
type logic int

const (
	always logic = iota
	ifGPU
	ifFact
	zoneInName
	zoneInValue
)

// resource is a ConfigMap that Sveltos deploys.
type resource struct {
	name, namespace, value string
	logic                  logic
}

// manifest writes the resource. zone is the form's expression for the cluster's zone, or "" if it has none.
func (r *resource) manifest(zone string) string {
	name, value := r.name, r.value
	switch {
	case zone != "" && r.logic == zoneInName:
		name += "-" + zone
	case zone != "" && r.logic == zoneInValue:
		value += "-" + zone
	}
	return fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: %s\n  namespace: %s\ndata:\n  is: %s\n",
		name, r.namespace, value)
}

// document writes the resource as a part of a payload's one entry.
func (r *resource) document(f form) string {
	switch {
	case f == templated && r.logic == ifGPU:
		return "{{ if hasKey .Cluster.metadata.labels \"gpu\" }}\n---\n" + r.manifest("") + "{{ end }}\n"
	case f == templated && r.logic == ifFact:
		return "{{ if eq (getResource \"Facts\").data.feature \"on\" }}\n---\n" + r.manifest("") + "{{ end }}\n"
	case f == templated:
		return "---\n" + r.manifest(zoneOfCluster)
	case f == lua && r.logic == ifFact:
		return fmt.Sprintf("  if resources.Facts.data.feature == \"on\" then\n    out = out .. %q\n  end\n", r.document(plain))
	case f == lua:
		return fmt.Sprintf("  out = out .. %q\n", r.document(plain))
	case f.isKustomized():
		return "---\n" + r.manifest("{{ .Zone }}")
	}
	return "---\n" + r.manifest("")
}

func (p *payload) text() string {
	var text strings.Builder
	for _, r := range p.resources {
		text.WriteString(r.document(p.form))
	}
	if p.broken {
		text.WriteString("---\nkind: [\n")
	}
	if p.form == lua {
		return "function evaluate()\n  local out = \"\"\n" + text.String() + "  return {resources = out}\nend\n"
	}
	return text.String()
}

func (p *payload) holder() *scenario.Object {
	entry := fields{"all.yaml": p.text()}
	switch p.form {
	case secret:
		body := fields{"type": "addons.projectsveltos.io/cluster-profile", "stringData": entry}
		return object("v1", "Secret", scenario.Tenant, p.name, body)
	case source, kustomizedSource:
		spec := fields{"url": "https://git.example.invalid/" + p.name, "interval": "1m"}
		return object("source.toolkit.fluxcd.io/v1", "GitRepository", scenario.Tenant, p.name, fields{"spec": spec})
	case kustomized:
		return object("v1", "ConfigMap", scenario.Tenant, p.name, fields{})
	}
	o := object("v1", "ConfigMap", scenario.Tenant, p.name, fields{"data": entry})
	switch p.form {
	case templated:
		o.SetAnnotations(map[string]string{"projectsveltos.io/template": "ok"})
	case lua:
		o.SetAnnotations(map[string]string{"projectsveltos.io/lua": "ok"})
	}
	return o
}

func (p *payload) hasFiles() bool { return p.form == source || p.form.isKustomized() }

func (p *payload) addTo(s *scenario.State) {
	if p.missing {
		return
	}
	s.Objects = append(s.Objects, p.holder())
	folder := p.name + "/" + payloadPath + "/"
	if p.hasFiles() {
		s.Files[folder+"all.yaml"] = p.text()
	}
	if p.form.isKustomized() {
		s.Files[folder+"kustomization.yaml"] = scenario.YAML(present(fields{"resources": []any{"all.yaml"}, "namePrefix": p.prefix}))
	}
}

func (p *payload) reference() fields {
	ref := fields{"kind": p.holder().GetKind(), "namespace": scenario.Tenant, "name": p.name, "optional": p.optional}
	if p.hasFiles() {
		ref["path"] = payloadPath
	}
	if p.local {
		ref["deploymentType"] = "Local"
	}
	if p.form.isKustomized() {
		ref["targetNamespace"], ref["values"] = p.targetNamespace, fields{"Zone": zoneOfCluster}
	}
	return present(ref)
}

// release is of one of the charts in testdata/conformance/charts.
type release struct {
	name, namespace, chart, version, values string
	uninstall                               bool
}

// chartVersions are those of the chart app. The last has one resource fewer.
func chartVersions() []string { return []string{"1.0.0", "1.1.0", "2.0.0"} }

func chartValues() []string {
	return []string{"", "size: 3", "size: " + zoneOfCluster, "extra: false", `extra: {{ hasKey .Cluster.metadata.labels "gpu" }}`}
}

func (r *release) entry() any {
	entry := fields{
		"repositoryURL": scenario.ChartRepository, "repositoryName": scenario.Tenant,
		"chartName": scenario.Tenant + "/" + r.chart, "chartVersion": r.version,
		"releaseName": r.name, "releaseNamespace": r.namespace, "values": r.values,
	}
	if r.uninstall {
		entry["helmChartAction"] = "Uninstall"
	}
	return present(entry)
}

// effect is what a patch does to its target.
type effect int

const (
	setsValue effect = iota
	renames
	renamesByZone
	deletes
)

type patch struct {
	target string
	effect effect
}

func (p *patch) entry() fields {
	replace := func(path, value string) string {
		return fmt.Sprintf("- op: replace\n  path: %s\n  value: %s\n", path, value)
	}
	texts := map[effect]string{
		setsValue:     replace("/data/is", "patched"),
		renames:       replace("/metadata/name", p.target+"-patched"),
		renamesByZone: replace("/metadata/name", p.target+"-in-"+zoneOfCluster),
		deletes:       "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: " + p.target + "\n$patch: delete\n",
	}
	return fields{"target": fields{"kind": "ConfigMap", "name": p.target}, "patch": texts[p.effect]}
}
