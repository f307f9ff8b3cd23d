package health

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/managed"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/rollout"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/schema"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/script"
)

const (
	cluster = "{apiVersion: lib.projectsveltos.io/v1beta1, kind: SveltosCluster, metadata: {name: oslo, namespace: shops}}"
	inside  = `{apiVersion: kubectl-sveltos.io/v1alpha1, kind: ClusterSnapshot, metadata: {name: oslo}, spec: {
  cluster: {kind: SveltosCluster, namespace: shops, name: oslo}, kinds: [v1/Service, v1/Pod],
  objects: [{apiVersion: v1, kind: Service, metadata: {name: web, namespace: apps}}],
  probes: [{check: smoke, job: Complete}]}}`

	holds     = "{name: holds, featureID: Resources, version: v1, kind: Service}"
	fails     = "{name: fails, featureID: Resources, version: v1, kind: Pod}"
	unseen    = "{name: unseen, featureID: Resources, version: v1, kind: Node}"
	neverRuns = "{name: never, featureID: Helm, version: v1, kind: Pod}"
	smoke     = "{name: smoke, featureID: Resources, jobCheck: {jobRef: {kind: ConfigMap, namespace: apps, name: smoke}}}"
)

func profile(name, more string, checks ...string) string {
	return fmt.Sprintf(`{apiVersion: config.projectsveltos.io/v1beta1, kind: ClusterProfile, metadata: {name: %s},
  spec: {policyRefs: [{kind: ConfigMap, namespace: apps, name: content}], validateHealths: [%s], %s}}`, name, strings.Join(checks, ", "), more)
}

func summary(status string) string {
	return `{apiVersion: config.projectsveltos.io/v1beta1, kind: ClusterSummary,
  metadata: {name: a, namespace: shops, labels: {projectsveltos.io/cluster-profile-name: a}},
  spec: {clusterType: Sveltos, clusterNamespace: shops, clusterName: oslo},
  status: {featureSummaries: [{featureID: Resources, status: ` + status + `}]}}`
}

func parse(t *testing.T, texts ...string) (objects []*object.Object) {
	t.Helper()
	for _, text := range texts {
		var content map[string]any
		if err := yaml.Unmarshal([]byte(text), &content); err != nil {
			t.Fatal(err)
		}
		objects = append(objects, object.New(content, object.Origin{}))
	}
	return objects
}

// verdictsOf checks all the profiles on the cluster.
func verdictsOf(t *testing.T, texts []string) (verdicts []Verdict) {
	t.Helper()
	management := object.NewSet(parse(t, texts...))
	graph, err := rollout.Load(t.Context(), management, schema.NewCatalog(management), false)
	if err != nil {
		t.Fatal(err)
	}
	summaries, err := rollout.LoadSummaries(t.Context(), management)
	if err != nil {
		t.Fatal(err)
	}
	checker := &Checker{Scripts: script.NewRuntime(script.Options{}), Management: management, Summaries: summaries}
	clusters := parse(t, cluster)
	managed.NewSnapshots(parse(t, inside)).Visit(t.Context(), clusters, func(_ int, inside managed.Cluster) {
		verdicts = checker.Check(t.Context(), clusters[0], graph.Together(graph.Profiles).Entries, inside)
	})
	return verdicts
}

func TestStates(t *testing.T) {
	const failure = `the check "fails" fails: there is no Pod`
	for name, c := range map[string]struct {
		objects []string
		// want has the start of "STATE [OUTCOMES] REASON" for each profile.
		want []string
		// findings is how many there are.
		findings int
	}{
		"no checks":                    {[]string{profile("a", "")}, []string{"ready []"}, 0},
		"all pass":                     {[]string{profile("a", "", holds, smoke)}, []string{"ready [pass pass]"}, 0},
		"one fails":                    {[]string{profile("a", "", holds, fails)}, []string{"unhealthy [pass fail] " + failure}, 1},
		"not seen is no pass":          {[]string{profile("a", "", holds, unseen)}, []string{`unknown [pass error] the check "unseen" cannot run`}, 1},
		"a failure outranks that":      {[]string{profile("a", "", unseen, fails)}, []string{"unhealthy [error fail] " + failure}, 2},
		"a feature that it lacks":      {[]string{profile("a", "", neverRuns)}, []string{"ready []"}, 0},
		"DryRun has no state":          {[]string{profile("a", "syncMode: DryRun", fails)}, nil, 0},
		"provisioned":                  {[]string{profile("a", "", holds), summary("Provisioned")}, []string{"ready [pass]"}, 0},
		"under way":                    {[]string{profile("a", "", holds), summary("Provisioning")}, []string{"unknown [pass] its ClusterSummary"}, 1},
		"Sveltos has failed":           {[]string{profile("a", "", unseen), summary("Failed")}, []string{"unhealthy [error] its ClusterSummary"}, 2},
		"a check outranks the summary": {[]string{profile("a", "", fails), summary("Failed")}, []string{"unhealthy [fail] " + failure}, 2},
		"a missing prerequisite":       {[]string{profile("a", "dependsOn: [x]", fails)}, []string{"blocked [fail] its prerequisite x does not exist"}, 0},
		"dependents have the root cause, and run no Job": {
			[]string{profile("a", "", fails), profile("b", "dependsOn: [a]", holds), profile("c", "dependsOn: [b]", smoke)},
			[]string{"unhealthy [fail] " + failure, "blocked [pass] it waits for a: " + failure, "blocked [skipped] it waits for a: " + failure},
			1,
		},
		"an unknown prerequisite blocks": {
			[]string{profile("a", "", unseen), profile("b", "dependsOn: [a]")}, []string{"unknown [error]", "blocked [] it waits for a"}, 1,
		},
	} {
		t.Run(name, func(t *testing.T) {
			verdicts := verdictsOf(t, c.objects)
			var got []string
			for _, v := range verdicts {
				var outcomes []Outcome
				for _, r := range v.Results {
					outcomes = append(outcomes, r.Outcome)
				}
				got = append(got, fmt.Sprint(v.State, " ", outcomes, " ", v.Reason))
			}
			if findings := Findings(verdicts); !slices.EqualFunc(got, c.want, strings.HasPrefix) || len(findings) != c.findings {
				t.Errorf("got %q with %d findings\nwant %q with %d", got, len(findings), c.want, c.findings)
			}
		})
	}
}
