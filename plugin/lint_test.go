package plugin_test

import (
	"encoding/json"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/schema"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/script"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/dev/fleetgen"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/dev/testenv"
)

var validObjects = []string{
	withMetadata(classifier("tier", "gold"), "labels: {team: web}, annotations: {note: x}"), replicated, bySet,
	fleetgen.Profile("web", "tier: gold") + `    valuesFrom: [{kind: Secret, name: values, optional: true}]
    options: {wait: true, timeout: 5m, labels: {a: b}, upgradeOptions: {maxHistory: 3}}
  syncMode: Continuous
  tier: 50
  maxUpdate: 30%
  policyRefs: [{kind: ConfigMap, name: a, namespace: b, deploymentType: Local}, {remoteURL: {url: 'https://example.com/a'}}]
  kustomizationRefs: [{kind: GitRepository, name: a, namespace: b, path: c, targetNamespace: d}]
  templateResourceRefs: [{identifier: a, resource: {kind: Secret, name: a}}, {identifier: b, resource: {}}]
  validateHealths:
  - {name: job, featureID: Helm, jobCheck: {jobRef: {kind: Secret, namespace: a, name: b}}}
` + luaCheck + celCheck + metricCheck("http://example.com", ""),
}

// mutate changes one value, key or item somewhere in content.
func mutate(random *rand.Rand, value any, depth int) any {
	replacements := []any{nil, "", "a", "Not_a name", int64(0), int64(-1), int64(1) << 40, 1.5, true, []any{}, []any{"a"}, map[string]any{}, strings.Repeat("a", 300)}
	descend := depth == 0 || random.IntN(8) > 0
	switch typed := value.(type) {
	case map[string]any:
		keys := slices.DeleteFunc(slices.Sorted(maps.Keys(typed)), func(key string) bool { return depth == 0 && key != "spec" && (key != "metadata" || random.IntN(4) > 0) })
		if descend && len(keys) > 0 {
			key, changed := keys[random.IntN(len(keys))], maps.Clone(typed)
			switch random.IntN(12) {
			case 0:
				delete(changed, key)
			case 1:
				changed[key+"s"] = typed[key]
			case 2:
				changed["script"] = "function evaluate() end"
			default:
				changed[key] = mutate(random, typed[key], depth+1)
			}
			return changed
		}
	case []any:
		if descend && len(typed) > 0 {
			i, changed := random.IntN(len(typed)), slices.Clone(typed)
			if changed[i] = mutate(random, typed[i], depth+1); random.IntN(8) == 0 {
				return append(slices.Clone(typed), typed[i])
			}
			return changed
		}
	}
	return replacements[random.IntN(len(replacements))]
}

// Whatever a server refuses, lint does; and lint's check of the shape refuses nothing else. Its
// other checks, on scripts and meaning, rightly go further than a server.
func TestLintAgreesWithARealServerOnMutations(t *testing.T) {
	c, random := management(t), rand.New(rand.NewPCG(1, 2))
	catalog, scripts, refused := schema.NewCatalog(object.NewSet(nil)), script.NewRuntime(script.Options{}), 0
	const mutations = 1500
	for n := range mutations {
		valid := parse(t, validObjects[min(n%8, len(validObjects)-1)])[0]
		content := mutate(random, map[string]any(valid.Content), 0).(map[string]any)
		if n < 8 {
			content = valid.Content
		}
		text, err := json.Marshal(content)
		must(t, err)
		mutant, unreadable := testenv.Parse(string(text))
		if unreadable != nil || len(mutant) == 0 {
			continue // it has no name, and no reader takes it for an object
		}
		_, refusal := c.Resource(valid.APIVersion(), valid.Kind.Name, "").Create(t.Context(), &unstructured.Unstructured{Object: content},
			metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}, FieldValidation: "Strict"})
		shape := catalog.Read(t.Context(), mutant[0])
		shape.Validate()
		shape.ValidateRules(t.Context(), scripts)
		if finding.AnyAtLeast(shape.Findings, finding.Error) != (refusal != nil) || n < 8 && refusal != nil {
			t.Errorf("%s\nthe server: %v\nthe schema: %s", text, refusal, finding.Lines(shape.Findings, finding.Plain))
		}
		if refusal != nil {
			if report, _ := reportOf(t, []string{string(text)}, "lint"); !finding.AnyAtLeast(report.Findings, finding.Error) {
				t.Errorf("lint passes %s\nthe server: %v", text, refusal)
			}
			refused++
		}
	}
	if refused < mutations/4 || refused > mutations*9/10 {
		t.Errorf("%d of %d mutations were refused, so one side is hardly tested", refused, mutations)
	}
}

func TestLintFindsAVersionThatTheRepositoryLacks(t *testing.T) {
	repository := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "apiVersion: v1\nentries:\n  web:\n  - {name: web, version: 2.0.0, urls: [web-2.0.0.tgz]}\n")
	}))
	defer repository.Close()
	profile := []string{strings.Replace(fleetgen.Profile("web", "env: prod"), "https://charts.example.com", repository.URL, 1)}
	runOn(t, 0, profile, "lint").says("Could not render 1 of")
	runOn(t, 1, profile, "lint", "--fetch-charts").says(`input.yaml:\d+: error: .*chartVersion: .* has no version 2.1.0 of the chart web`)
}
