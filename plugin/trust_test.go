package plugin_test

import (
	"encoding/base64"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/dev/fleetgen"
)

// licensed labels the clusters that the Secrets in facts name.
func licensed() string {
	return strings.NewReplacer("kind: ConfigMap, namespace: facts, selector: {matchLabels: {topic: paid}}", "kind: Secret, namespace: facts",
		"fact.data.cluster", "base64Decode(fact.data.cluster)").Replace(classifier("licence", "paid"))
}

func TestLiveSecretsReachOnlyClassifiersThatTheFleetHolds(t *testing.T) {
	c := management(t)
	c.put(sveltosCluster("a"), secret("facts", "licence", "cluster", "a"), secret("other", "licence", "cluster", "a"), licensed())
	tries := func(status int, manifest string, args ...string) *process {
		t.Helper()
		return c.run(status, append(args, "--live", "-f", writeFile(t, "classifier.yaml", manifest))...)
	}
	tries(0, licensed(), "classify").says(`\+licence=paid`)
	tries(0, strings.Replace(licensed(), "key: licence", "key: plan", 1), "classify").says(`\+plan=paid`)
	for _, edit := range [][2]string{
		{"return out", "print(out[1].name) return out"}, {"namespace: facts", "namespace: other"}, {"{name: paid}", "{name: new}"},
	} {
		edited := strings.Replace(licensed(), edit[0], edit[1], 1)
		tries(1, edited, "classify", "--show-secrets").says("--trust-files", "!print:")
		tries(0, edited, "classify", "--trust-files").says(`\+licence=paid`, "!print: .*: a$")
		tries(1, edited, "plan", "--max-withdrawals=0").says("its labels are not known", "!print:")
	}

	// A Secret that the files hold is theirs to read.
	c.delete(licensed(), secret("facts", "licence", "cluster", "a"))
	tries(0, licensed()+"\n---\n"+secret("facts", "own", "cluster", "a"), "classify").says(`\+licence=paid`)
}

func TestCredentialsAndJobsAreOnlyForChecksThatTheFleetHolds(t *testing.T) {
	c, inside := twoClusters(t)
	inside.put(secret("app", "access", "token", "hunter2"))
	var sent atomic.Int32
	source := func(w http.ResponseWriter, _ *http.Request) {
		sent.Add(1)
		reply(w, `"scalar", "result": [0, "0.05"]`)
	}
	const access = ", secretRef: {namespace: app, name: access}"
	held := checked(metricCheck(metricServer(t, source), access))
	c.put(held)
	for _, proposed := range []string{
		checked(metricCheck(metricServer(t, source), access)),
		strings.Replace(held, "never: matches", "other: clusters", 1),
		checked("  - {name: guess, featureID: Helm, version: v1, kind: Secret, namespace: app,\n" +
			"     evaluateCEL: [{name: x, rule: resource.data.token > 'a'}]}\n"),
	} {
		file := writeFile(t, "proposed.yaml", proposed)
		c.run(1, "validate", "--live", "-f", file).says("unknown +base", "--trust-files")
		c.run(0, "snapshot", "-d", t.TempDir(), "-f", file)
		if sent.Load() > 0 {
			t.Fatalf("a credential was sent for:\n%s", proposed)
		}
		c.run(0, "validate", "--live", "-f", file, "--trust-files")
		sent.Store(0)
	}
	c.run(0, "validate", "--live", "-f", writeFile(t, "same.yaml", held))

	c.put(secret("fleet", "job", "job.yaml", smokeJob),
		checked("  - {name: smoke, featureID: Helm, jobCheck: {jobRef: {kind: Secret, namespace: fleet, name: job}}}\n"))
	edited := writeFile(t, "job.yaml", secret("fleet", "job", "job.yaml", strings.Replace(smokeJob, "name: probe", "name: other", 1)))
	c.run(1, "validate", "--live", "--run-jobs", "-f", edited).says("--trust-files")
	if writes := inside.requests(anyWrite); len(writes) > 0 {
		t.Errorf("a Job from files was run: %v", writes)
	}
}

func TestAPlanWorksWithoutTheRightToSecrets(t *testing.T) {
	c := management(t)
	policy := []string{licensed(), classifier("tier", "gold"), replicated,
		fleetgen.Profile("paid", "licence: paid"), fleetgen.Profile("web", "tier: gold")}
	c.put(append(policy, sveltosCluster("a", "status: {ready: true}"), secret("facts", "licence", "cluster", "a"))...)
	c.run(0, "classify", "--apply")
	c.limited(c.run(0, "rbac", "--plan", "--secrets=false").says("!secrets").stdout.String())
	base := writeFile(t, "base.yaml", policy...)
	plans := func(status int, documents ...string) *process {
		t.Helper()
		return c.run(status, "plan", "--live", "--max-withdrawals=0", "--from", base, "-f", writeFile(t, "later.yaml", documents...))
	}
	plans(0, append(policy, fact("gold", "a"))...).says("taken as the fleet has them: it is forbidden", "deploy +ClusterProfile/web")
	plans(1, append(policy, secret("facts", "licence", "cluster", "b"))...).says("its labels are not known")
	plans(1, append(policy[1:], strings.Replace(licensed(), "return out", "return {}", 1))...).says("its labels are not known")
	plans(1, policy[1:]...).says("withdraw +ClusterProfile/paid")
	c.run(1, "classify").says("the missing RBAC rule")
}

func TestASnapshotKeepsNoSecretValueThatWasNotAskedFor(t *testing.T) {
	c, inside := twoClusters(t)
	copied := "annotations: {objectset.rio.cattle.io/applied: H4sIAAAAopaque, projectsveltos.io/template: kept}"
	inside.put(withMetadata(secret("app", "licence", "key", "hunter2"), copied))
	c.put(withMetadata(secret("facts", "licence", "cluster", "a"), copied), licensed(),
		checked("  - {name: licensed, featureID: Helm, version: v1, kind: Secret, namespace: app}\n"))
	folder, value := t.TempDir(), base64.StdEncoding.EncodeToString([]byte("hunter2"))
	for _, again := range [][]string{nil, {"--management-only"}} {
		c.run(0, "snapshot", "-d", folder, "--include-secrets")
		wantCount(t, contentOf(t, folder), value, 1)
		c.run(0, append([]string{"snapshot", "-d", folder}, again...)...)
		for text, count := range map[string]int{value: 0, "opaque": 0, "template: kept": 2} {
			wantCount(t, contentOf(t, folder), text, count)
		}
		start(t, "validate", "--fleet", folder).ends(0)
	}
}

func TestAnErrorInYAMLQuotesNoValue(t *testing.T) {
	input := []string{"apiVersion: v1\nkind: Secret\nmetadata: {name: a}\nstringData:\n  password: *hunter2"}
	runOn(t, 2, input, "classify").says("input.yaml:5", "put it in quotes", "!hunter2")
	runOn(t, 1, input, "lint", "-o", "sarif").says("unknown anchor", "!hunter2")
}
