package plugin_test

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/dev/fleetgen"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/dev/scenario"
)

// This file draws content of every kind that uses one value, which a plan does not know or may not show.

// language is what texts are drawn from. A piece has an EXPRESSION in it, and an expression the VALUE.
// The first piece has none.
type language struct {
	expressions, pieces []string
	separator           string
}

var goExpressions = []string{
	`VALUE`, `VALUE`, `(VALUE | upper)`, `(VALUE | trunc 2)`, `(VALUE | default "x")`, `(printf "%s-a" VALUE)`, `(VALUE | replace "a" "b")`,
	`(VALUE | sha256sum | trunc 4)`, `(ternary "x" "y" (eq VALUE "aa"))`, `(splitList "-" VALUE | first)`, `(len VALUE | toString)`,
	`(dict "aa" "x" "bb" "y" | dig VALUE "z")`, `(list VALUE "x" | sortAlpha | first)`, `(VALUE | b64enc)`, `"x"`,
	`(ternary "aa" "x" (eq (len VALUE) 2))`,
}

var goTemplates = language{goExpressions, []string{
	account(`fixed`),
	account(`n-{{ EXPRESSION }}`),
	account(`other`) + "\nnote: '{{ EXPRESSION }}'",
	`{{ if eq EXPRESSION "aa" }}` + "\n" + account(`when`) + "\n{{ end }}",
	`{{ if ne EXPRESSION "x" }}` + "\n" + account(`when`) + "\n{{ else }}\n" + account(`otherwise`) + "\n{{ end }}",
	`{{ if contains "b" EXPRESSION }}` + "\n" + account(`fixed`) + "\n{{ end }}",
	`{{ range splitList "-" EXPRESSION }}` + "\n---\n" + account(`each-{{ . }}`) + "\n{{ end }}",
	`{{ $v := EXPRESSION }}{{ with $v }}` + "\n" + account(`with-{{ . }}`) + "\n{{ end }}",
	"apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: placed, namespace: ns-{{ EXPRESSION }}}",
	`{{ if hasSuffix "bb" EXPRESSION }}{{ fail EXPRESSION }}{{ end }}`,
}, "\n---\n"}

// A kustomization's files must be YAML before they are run as templates.
var templatedYAML = language{goExpressions, []string{
	account(`fixed`),
	account(`'n-{{ EXPRESSION }}'`),
	account(`other`) + "\nnote: '{{ EXPRESSION }}'",
	account(`'{{ if eq EXPRESSION "aa" }}when{{ else }}otherwise{{ end }}'`),
	account(`checked`) + "\nnote: '{{ if hasSuffix \"bb\" EXPRESSION }}{{ fail EXPRESSION }}{{ end }}'",
}, "\n---\n"}

var jsonPatches = language{goExpressions, []string{
	`- {op: add, path: /patched, value: "yes"}`,
	`- {op: replace, path: /metadata/name, value: "n-{{ EXPRESSION }}"}`,
	`- {op: add, path: /note, value: "{{ EXPRESSION }}"}`,
	`- {op: add, path: "/note-{{ EXPRESSION }}", value: fixed}`,
	`- {op: replace, path: /metadata/name, value: {{ if eq EXPRESSION "aa" }}when{{ else }}fixed{{ end }} }`,
	`- {op: replace, path: /metadata/namespace, value: "ns-{{ EXPRESSION }}"}`,
	`- {op: test, path: /metadata/name, value: "{{ EXPRESSION }}"}`,
}, "\n"}

var luaStatements = language{
	[]string{`VALUE`, `VALUE:upper()`, `VALUE:sub(1, 2)`, `VALUE:reverse()`, `(VALUE:gsub("-", ""))`, `tostring(#VALUE)`, `"x"`},
	[]string{
		`add("fixed", "")`,
		`add("n-" .. EXPRESSION, "")`,
		`add("other", EXPRESSION)`,
		`if EXPRESSION == "aa" then add("when", "") end`,
		`for part in (EXPRESSION):gmatch("[^-]+") do add("each-" .. part, "") end`,
		`if (EXPRESSION):find("bb") then error(EXPRESSION) end`,
		`print(EXPRESSION)`,
	}, "\n",
}

// draw returns a text, and an edit of it.
func (l language) draw(random *rand.Rand) (texts [2]string) {
	piece := func() string {
		return strings.ReplaceAll(l.pieces[random.IntN(len(l.pieces))], "EXPRESSION", l.expressions[random.IntN(len(l.expressions))])
	}
	pieces := []string{piece(), piece(), piece()}[:1+random.IntN(3)]
	texts[0] = strings.Join(pieces, l.separator)
	pieces[random.IntN(len(pieces))] = piece()
	texts[1] = strings.Join(pieces, l.separator)
	return texts
}

// source is where the value comes from, as a template and as a script reads it, and the entry of templateResourceRefs for that.
type source struct{ template, lua, reference string }

var (
	fromStatus = source{".Cluster.status.version", "resources.self.status.version",
		"{identifier: self, resource: {apiVersion: " + lib + ", kind: SveltosCluster, namespace: fleet, name: '{{ .Cluster.metadata.name }}'}}"}
	fromSecret = source{`((getResource "key").data.word | b64dec)`, "base64Decode(resources.key.data.word)",
		"{identifier: key, resource: {apiVersion: v1, kind: Secret, namespace: fleet, name: key}}"}
)

// content is fields of a profile's spec, with what they name.
type content struct {
	spec    string
	objects []string
	// chart, if any, is the one template of the chart web.
	chart string
}

// carrier is one way in which a profile deploys a text. version tells the two states' charts apart.
type carrier struct {
	name string
	language
	owners []owner
	carry  func(text string, from source, version int) content
}

const (
	policyRef  = "policyRefs: [{kind: ConfigMap, namespace: fleet, name: web}]\n"
	luaPayload = `function evaluate()
local out = ""
local function add(name, note)
  out = out .. "---\napiVersion: v1\nkind: ServiceAccount\nmetadata: {namespace: app, name: " .. name .. "}\nnote: '" .. note .. "'\n"
end
%s
return {resources = out}
end`
)

func reading(text, value string) string { return strings.ReplaceAll(text, "VALUE", value) }

var carriers = []carrier{
	{"template", goTemplates, allOwners, func(text string, from source, _ int) content {
		return content{spec: policyRef, objects: []string{templated(reading(text, from.template))}}
	}},
	{"lua", luaStatements, allOwners, func(text string, from source, _ int) content {
		script := templated(fmt.Sprintf(luaPayload, reading(text, from.lua)))
		return content{spec: policyRef, objects: []string{strings.Replace(script, "io/template", "io/lua", 1)}}
	}},
	{"patch", jsonPatches, allOwners, func(text string, from source, _ int) content {
		return content{spec: policyRef + patches(reading(text, from.template)), objects: []string{templated(account("fixed"))}}
	}},
	{"kustomization", templatedYAML, sveltosOwners, func(text string, from source, _ int) content {
		return kustomization(text, "values: {Value: '{{ "+from.template+" }}'}")
	}},
	{"chart", goTemplates, sveltosOwners, func(text string, from source, version int) content {
		return release(text, version, `values: 'value: "{{ `+from.template+` }}"'`)
	}},
}

// secretCarriers take their values from the Secrets of secretsWith, with no template in between.
var secretCarriers = []carrier{
	{"kustomization-valuesFrom", templatedYAML, sveltosOwners, func(text string, _ source, _ int) content {
		return kustomization(text, "valuesFrom: [{kind: Secret, namespace: fleet, name: variables}]")
	}},
	{"chart-valuesFrom", goTemplates, sveltosOwners, func(text string, _ source, version int) content {
		return release(text, version, "valuesFrom: [{kind: Secret, namespace: fleet, name: values}]")
	}},
	{"payload", jsonPatches, sveltosOwners, func(text string, _ source, _ int) content {
		return content{spec: "policyRefs: [{kind: Secret, namespace: fleet, name: payload}]\n" + patches(reading(text, `"x"`))}
	}},
}

// secretsWith returns Secrets that hold a word in each form that a profile can read.
func secretsWith(word string) []string {
	const forProfiles = "\ntype: addons.projectsveltos.io/cluster-profile"
	return []string{
		secret("fleet", "key", "word", word),
		secret("fleet", "variables", "Value", word) + forProfiles,
		secret("fleet", "values", "values", "value: "+word) + forProfiles,
		secret("fleet", "payload", "all", account("fixed")+"\nheld: "+word) + forProfiles,
	}
}

func patches(text string) string {
	return "patches:\n- target: {kind: ServiceAccount}\n  patch: |\n" + fleetgen.Indent(text, 4)
}

func kustomization(text, values string) content {
	archive := scenario.Pack(map[string]string{"web/kustomization.yaml": "resources: [all.yaml]", "web/all.yaml": reading(text, "$.Value")})
	return content{
		spec: "kustomizationRefs: [{kind: ConfigMap, namespace: fleet, name: web, path: web, " + values + "}]",
		objects: []string{"apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web, namespace: fleet}\n" +
			"binaryData: {kustomize.tar.gz: " + base64.StdEncoding.EncodeToString(archive) + "}"},
	}
}

func release(text string, version int, values string) content {
	return content{chart: reading(text, "$.Values.value"), spec: fmt.Sprintf(`helmCharts:
- {repositoryURL: 'https://charts.example.com', repositoryName: r, chartName: r/web, chartVersion: 1.0.%d, releaseName: web,
   releaseNamespace: app, %s}`, version, values)}
}

// owner is a kind that brings a profile's spec to the clusters with tier=gold.
type owner struct {
	name, head string
	indent     int
}

var sveltosOwners = []owner{
	{"profile", `apiVersion: config.projectsveltos.io/v1beta1
kind: ClusterProfile
metadata: {name: web}
spec:
  clusterSelector: {matchLabels: {tier: gold}}
`, 2},
	{"promotion", `apiVersion: config.projectsveltos.io/v1beta1
kind: ClusterPromotion
metadata: {name: web}
spec:
  stages: [{name: all, clusterSelector: {matchLabels: {tier: gold}}}]
  profileSpec:
`, 4},
	{"trigger", `apiVersion: lib.projectsveltos.io/v1beta1
kind: EventTrigger
metadata: {name: web}
spec:
  sourceClusterSelector: {matchLabels: {tier: gold}}
  eventSourceName: namespaces
`, 2},
}

// k0rdent takes charts and kustomizations only from its own ServiceTemplates.
var allOwners = append(slices.Clip(sveltosOwners), owner{"k0rdent", `apiVersion: k0rdent.mirantis.com/v1beta1
kind: MultiClusterService
metadata: {name: web}
spec:
  clusterSelector: {matchLabels: {tier: gold}}
  serviceSpec:
    provider:
      config:
`, 8})

// documents returns the owner with its content.
func (o owner) documents(c content, from source) []string {
	reads := "templateResourceRefs: [" + from.reference + "]\n"
	const events = "{apiVersion: " + lib + ", kind: EventSource, metadata: {name: namespaces}, " +
		"spec: {resourceSelectors: [{group: '', version: v1, kind: Namespace}]}}"
	return slices.Concat([]string{o.head + fleetgen.Indent(reads+c.spec, o.indent), events}, c.objects)
}
