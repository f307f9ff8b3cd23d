package plugin_test

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/dev/fleetgen"
)

const (
	luaCheck = `  - name: lua
    featureID: Helm
    group: apps
    version: v1
    kind: Deployment
    namespace: app
    script: |
      function evaluate()
        local up = obj.status.availableReplicas or 0
        return {healthy = up == obj.spec.replicas, message = up .. " are up"}
      end
`
	celCheck = "  - {name: cel, featureID: Helm, group: apps, version: v1, kind: deployment, namespace: app,\n" +
		"     evaluateCEL: [{name: all-up, rule: resource.status.availableReplicas == resource.spec.replicas}]}\n"
)

// checked returns the profile base, on the cluster a, with checks.
func checked(checks ...string) string {
	return fleetgen.Profile("base", "never: matches") + "  clusterRefs: [{kind: SveltosCluster, namespace: fleet, name: a}]\n  validateHealths:\n" + strings.Join(checks, "")
}

func TestLuaAndCELChecksOnARealCluster(t *testing.T) {
	c, inside := twoClusters(t)
	inside.put(deployment("web", 2), deployment("worker", 1))
	c.put(checked(luaCheck, celCheck), fleetgen.Profile("top", "never: matches", "base")+"  clusterRefs: [{kind: SveltosCluster, namespace: fleet, name: a}]")
	c.run(1, "validate").says(`ClusterProfile/base on SveltosCluster/fleet/a: the check "lua" fails: Deployment/app/worker: 1 are up`,
		`the check "cel" fails: Deployment/app/worker: the CEL rule "all-up"`, "blocked +top +it waits for base")
	if lists := inside.requests("deployments"); len(lists) != 1 {
		t.Errorf("two checks on one kind made %v", lists)
	}
	c.run(0, "explain", "a", "--profile", "base").says(`✗ the check "lua"`)
	inside.put(deployment("worker", 2))
	c.run(0, "validate")
}

func TestAnEditedCheckIsTriedBeforeItIsMerged(t *testing.T) {
	c, inside := twoClusters(t)
	inside.put(deployment("web", 1))
	c.put(checked(luaCheck))
	c.run(0, "validate", "--live", "-f", writeFile(t, "lenient.yaml", checked(strings.Replace(luaCheck, "up == obj.spec.replicas", "up > 0", 1))))
	for wrong, right := range map[string]string{"kind: Deploymnet": "kind: Deployment", "version: v9": "version: v1", "group: aps": "group: apps"} {
		c.run(1, "validate", "--live", "-f", writeFile(t, "typo.yaml", checked(strings.Replace(luaCheck, right, wrong, 1)))).says("unhealthy +base .* is not served")
	}
}

func TestValidateWaitsUntilReady(t *testing.T) {
	c, inside := twoClusters(t)
	inside.put(deployment("web", 1))
	c.put(checked(celCheck))
	c.run(1, "validate", "--wait", "--timeout", "300ms", "--interval", "50ms").says("1 unhealthy")
	rounds := len(inside.requests("deployments"))
	waiting := c.start("validate", "--wait", "--interval", "50ms")
	c.eventually(func() error { return differs(fmt.Sprint(len(inside.requests("deployments")) > rounds+1), "true") })
	inside.put(deployment("web", 2))
	waiting.ends(0).says("^1 of 1 deployment ready")
}

const smokeJob = `apiVersion: batch/v1
kind: Job
metadata: {name: smoke, namespace: app}
spec:
  template: {spec: {restartPolicy: Never, containers: [{name: probe, image: probe}]}}`

// ourJob waits for the Job that the plugin creates. There is no kubelet, so tests end it themselves.
func (c *cluster) ourJob() (job *object.Object) {
	c.eventually(func() error {
		for _, job = range c.list("batch/v1", "Job") {
			if job.Name != "smoke" {
				return nil
			}
		}
		return errors.New("no Job was created")
	})
	return job
}

func (c *cluster) endJob(interim, final, more string) {
	const now = `"2027-01-02T00:00:00Z"`
	c.patch(c.ourJob(), fmt.Sprintf(`{"status": {"startTime": %s%s, "conditions": [{"type": %q, "status": "True"}, {"type": %q, "status": "True", "message": "out of retries"}]}}`,
		now, strings.ReplaceAll(more, "NOW", now), interim, final), "status")
}

func TestJobChecks(t *testing.T) {
	c, inside := twoClusters(t)
	inside.put(smokeJob) // someone else's, of the same name
	theirs := object.Digest(inside.list("batch/v1", "Job")[0].Content)
	onlyTheirsIsLeft := func() {
		t.Helper()
		if jobs := inside.list("batch/v1", "Job"); len(jobs) != 1 || object.Digest(jobs[0].Content) != theirs {
			t.Errorf("%d Jobs are left, or the other's has changed", len(jobs))
		}
	}
	check := "  - {name: smoke, featureID: Helm, jobCheck: {jobRef: {kind: Secret, namespace: fleet, name: 'smoke-{{ .Cluster.metadata.name }}'}, timeout: 5m}}\n"
	c.put(checked(check), secret("fleet", "smoke-a", "job.yaml", smokeJob))

	c.run(1, "validate").says("unknown +base .* is skipped", "--run-jobs")
	if writes := inside.requests(anyWrite); len(writes) > 0 {
		t.Errorf("without --run-jobs: %v", writes)
	}

	var deletion syncBuffer
	inside.proxy.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.Method == http.MethodDelete {
			r.Body = io.NopCloser(io.TeeReader(r.Body, &deletion))
		}
		return false
	})
	run := c.start("validate", "--run-jobs")
	inside.endJob("SuccessCriteriaMet", "Complete", `, "completionTime": NOW`)
	run.ends(0)
	if onlyTheirsIsLeft(); !strings.Contains(deletion.String(), `"propagationPolicy":"Background"`) {
		t.Errorf("the Job's pods would stay: %s", deletion.String())
	}

	folder := t.TempDir()
	run = c.start("snapshot", "--run-jobs", "--include-secrets", "-d", folder)
	inside.endJob("FailureTarget", "Failed", "")
	run.ends(0)
	start(t, "validate", "--fleet", folder).ends(1).says("unhealthy +base .* the Job failed: out of retries")
	onlyTheirsIsLeft()

	run = c.start("validate", "--run-jobs")
	inside.ourJob()
	must(t, run.cmd.Process.Signal(os.Interrupt))
	run.ends(2).says("interrupted")
	onlyTheirsIsLeft()

	c.put(checked(strings.Replace(check, "5m", "1s", 1)))
	c.run(1, "validate", "--run-jobs").says("did not end within 1s")
	onlyTheirsIsLeft()

	c.put(secret("fleet", "smoke-a", "job.yaml", strings.Replace(smokeJob, "kind: Job", "kind: Pod", 1)))
	c.run(1, "validate", "--run-jobs").says("unknown +base .* does not hold a Job")
}

func TestValidateWaitsForAClusterThatIsNotReady(t *testing.T) {
	c := management(t)
	c.put(sveltosCluster("a"))
	c.run(1, "validate", "--cluster", "a", "--wait", "--timeout", "3s", "--interval", "50ms").says("nothing was checked")
	if rounds := c.requests("^GET .*/sveltosclusters\\?"); len(rounds) < 2 {
		t.Errorf("it did not wait: %v", rounds)
	}
}

func TestASnapshotKeepsVerdictsAndNoOtherSecret(t *testing.T) {
	c, inside := twoClusters(t)
	inside.put(secret("app", "read", "key", "wanted"), secret("facts", "unrelated", "key", "private"))
	check := "  - {name: VERSION, featureID: Helm, group: '', version: VERSION, kind: Secret, namespace: app}\n"
	c.put(checked(strings.ReplaceAll(check, "VERSION", "v1"), strings.ReplaceAll(check, "VERSION", "v9")))
	folder := t.TempDir()
	c.run(0, "snapshot", "-d", folder, "--include-secrets")
	c.run(1, "validate", "--fleet", folder).says(`the check "v9" fails`, `! the check "v1"`)
	if saved := contentOf(t, folder); strings.Contains(saved, base64.StdEncoding.EncodeToString([]byte("private"))) {
		t.Errorf("the snapshot holds a Secret that no check reads:\n%s", saved)
	}
}

func TestARefusedJobShowsNothingOfItsSecret(t *testing.T) {
	c, _ := twoClusters(t)
	c.put(secret("fleet", "job", "job.yaml", strings.Replace(smokeJob, "name: probe", "name: PASSWORD=hunter2", 1)),
		checked("  - {name: smoke, featureID: Helm, jobCheck: {jobRef: {kind: Secret, namespace: fleet, name: job}}}\n"))
	c.run(1, "validate", "--run-jobs").says(`cannot create the Job: Invalid spec.template.spec.containers\[0\].name`, "! hunter2")
}

func TestASilencedFindingDoesNotEndTheWait(t *testing.T) {
	c := management(t)
	c.put(sveltosCluster("a"))
	c.run(1, "validate", "--wait", "--timeout", "300ms", "--interval", "50ms", "--disable", "check-error")
	c.run(1, "validate", "--disable", "check-error")
}

func TestChecksEndAsInSveltos(t *testing.T) {
	c, inside := twoClusters(t)
	inside.put(deployment("web", 2))
	c.tries(1, strings.Replace(luaCheck, "    version: v1\n", "", 1)).says("unhealthy +base .* no version")
	namespaces := "  - {name: exists, featureID: Helm, version: v1, kind: Namespace%s}\n"
	c.tries(0, fmt.Sprintf(namespaces, ""))
	c.tries(1, fmt.Sprintf(namespaces, ", namespace: app")).says("unhealthy +base .* Namespace is cluster-scoped")
	asked := metricServer(t, func(http.ResponseWriter, *http.Request) { t.Error("a source with no queries was asked") })
	c.tries(0, luaCheck+"    metricSource: {url: '"+asked+"'}\n")
}
