package plugin_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/dev/fleetgen"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/dev/testenv"
)

func TestApplyLabelsAFleetWithFewRequests(t *testing.T) {
	c, fleet := management(t), fleetgen.New(fleetgen.Options{Clusters: 220, Seed: 1})
	c.put(slices.Concat(fleet.Data, fleet.Policy)...)
	before := brief(labelsOf(c.clusters()))

	c.run(0, "classify").says("label changes to make on 220 of 220 clusters")
	if writes := c.requests(anyWrite); len(writes) > 0 {
		t.Errorf("a preview wrote: %v", writes[0])
	}
	pages, clusters := c.requests("^GET .*/configmaps"), c.requests("^GET .*clusters\\?")
	if len(pages) != 2 || !strings.Contains(pages[0], "/namespaces/projectsveltos/") || !strings.Contains(pages[1], "continue=") {
		t.Errorf("over 500 ConfigMaps were read as %v", pages)
	}
	if len(clusters) != 2 || !strings.Contains(clusters[0], "PartialObjectMetadata") {
		t.Errorf("the clusters were read as %v", clusters)
	}

	if writes := c.writesOf(func() { c.run(0, "classify", "--apply", "--dry-run=server") }); len(writes) != 220 || !strings.Contains(writes[0], "dryRun=All") {
		t.Errorf("a dry run made %d writes", len(writes))
	}
	c.wantLabels(before)

	if writes := c.writesOf(func() { c.run(0, "classify", "--apply", "--reports=false") }); len(writes) != 220 || !strings.Contains(writes[0], "fieldManager=sveltos-") {
		t.Errorf("220 clusters took %d writes", len(writes))
	}
	c.wantLabels(brief(fleet.Labels))
	c.run(0, "classify", "--apply")
	if writes := c.writesOf(func() { c.run(0, "classify", "--apply").says("no label changes") }); len(writes) > 0 {
		t.Errorf("a second run wrote: %v", writes)
	}

	own := fleet.Labels["team-0/c000000"]
	own["stage"] = map[bool]string{true: "trial", false: "live"}[own["stage"] == "live"]
	c.put(fleetgen.Entry(0, own["stage"], own["size"], own["region"], ""))
	if writes := c.writesOf(func() { c.run(0, "classify", "--apply") }); len(writes) > 4 || !strings.Contains(writes[0], "/clusters/c000000") {
		t.Errorf("one changed label took %v", writes)
	}
	c.wantLabels(brief(fleet.Labels))
}

// reports returns the ManagementClusterClassifierReports as text, in order of classifier.
func (c *cluster) reports() string {
	var all []string
	for _, o := range c.list(lib, "ManagementClusterClassifierReport") {
		all = append(all, fmt.Sprint(o.Content.String("spec", "classifierName"), " ", o.Content.String("spec", "clusterName"), " ", o.Content["status"]))
	}
	slices.Sort(all)
	return strings.Join(all, "\n")
}

func (c *cluster) failureMessages() (messages string) {
	for _, o := range c.list(lib, "ManagementClusterClassifier") {
		messages += o.Name + ": " + o.Content.String("status", "failureMessage") + "\n"
	}
	return messages
}

func wantText(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestReportsAndFailureMessagesFollowTheLabels(t *testing.T) {
	c := management(t)
	c.put(sveltosCluster("a"), fact("gold", "a"), fact("silver", "a"), classifier("tier", "gold"))
	c.put(classifier("tier", "silver"))
	c.run(0, "classify", "--apply").says("label-conflict")
	wantText(t, c.reports(), "gold a map[managedLabels:[tier]]\n"+
		"silver a map[unmanagedLabels:[map[failureMessage:classifier mgmt:gold currently manages this label key:tier]]]")
	wantText(t, c.failureMessages(), "gold: \nsilver: the key tier is owned by ManagementClusterClassifier/gold on 1 cluster\n")
	c.run(0, "show", "classifier-labels").says(`^fleet/a +tier +gold +gold +ManagementClusterClassifier$`)
	c.run(0, "show", "classifier-labels", "--warnings").says(`^fleet/a +tier +silver `, "^1 conflict")

	c.put(broken(classifier("tier", "gold")))
	c.run(1, "classify", "--apply")
	c.wantLabels("a:tier=gold")
	if !strings.Contains(c.reports(), "gold a map[managedLabels") || !strings.HasPrefix(c.failureMessages(), "gold: classificationLua fails: line 4: broken") {
		t.Errorf("with a broken owner:\n%s\n%s", c.reports(), c.failureMessages())
	}

	c.delete(classifier("tier", "gold"))
	c.run(0, "classify", "--apply").says("tier=gold->silver")
	wantText(t, c.reports()+"\n"+c.failureMessages(), "silver a map[managedLabels:[tier]]\nsilver: \n")

	c.delete(sveltosCluster("a"))
	c.run(0, "classify", "--apply").says("unknown-cluster")
	wantText(t, c.reports(), "")
}

func TestAnOwnerFromFilesKeepsItsLabelsUntilPruned(t *testing.T) {
	c := management(t)
	c.put(sveltosCluster("a"), sveltosCluster("b"), fact("gold", "a"), fact("gold", "b"))
	file := writeFile(t, "gold.yaml", classifier("tier", "gold"), sveltosCluster("only-in-files"))
	c.run(0, "classify", "-f", file, "--live").says(`\+tier=gold`)
	c.wantLabels("a: b:")
	c.run(0, "classify", "-f", file, "--live", "--apply", "--cluster", "a")
	c.wantLabels("a:tier=gold b:")
	c.run(0, "classify", "--apply").says("owner-not-given")
	c.wantLabels("a:tier=gold b:")
	c.run(0, "classify", "--apply", "--prune")
	c.wantLabels("a: b:")
	wantText(t, c.reports(), "")
}

const sveltosFinalizer = "finalizers: [managementclusterclassifierfinalizer.projectsveltos.io]"

func sveltosReport(kind, classifier, rest string) string {
	return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {name: %s, namespace: fleet}\nspec: {classifierName: %[3]s, clusterNamespace: fleet, clusterName: a, clusterType: Sveltos%s",
		lib, kind, classifier, rest)
}

func TestSveltosControllerIsPredictedAndNeverFought(t *testing.T) {
	c := management(t)
	c.put(sveltosCluster("a"), fact("gold", "a"), fact("silver", "a"), fact("west", "a"), classifier("tier", "silver"))
	c.run(0, "classify", "--apply", "--reports=false")
	c.put(withMetadata(classifier("zone", "west"), sveltosFinalizer), withMetadata(classifier("tier", "gold"), sveltosFinalizer))
	if writes := c.writesOf(func() {
		c.run(0, "classify", "--apply", "--reports=false").says(`\+zone=west\(predicted\)`, "owned-by-sveltos")
	}); len(writes) > 0 {
		t.Errorf("wrote for Sveltos: %v", writes)
	}

	// As its controller would, take the key that we own and say so in a report.
	c.put(sveltosReport("ManagementClusterClassifierReport", "gold", "}\nstatus: {managedLabels: [tier]}"),
		sveltosReport("ClassifierReport", "agent", ", match: true}\nstatus: {unmanagedLabels: [{key: tier, failureMessage: 'classifier mgmt:gold currently manages this label'}]}"))
	c.patch(c.clusters()[0], `{"metadata": {"labels": {"tier": "gold"}}}`)
	c.run(0, "classify", "--apply")
	c.wantLabels("a:tier=gold")
	c.run(0, "show", "classifier-labels").says(`^fleet/a +tier +gold +gold `, "!zone")
	c.run(0, "show", "classifier-labels", "--warnings", "--cluster", "a").says(`^fleet/a +tier +agent +Classifier +owned by ManagementClusterClassifier/gold`, `tier +silver`)

	c.delete(fact("gold", "a"), fact("silver", "a"))
	c.run(0, "classify", "--apply").says(`-tier=gold\(predicted\)`)
	c.wantLabels("a:tier=gold")
	if !strings.Contains(c.reports(), "gold a") {
		t.Error("Sveltos' report was deleted")
	}
}

// limited connects as a user who has the rules of a printed role, and no others.
func (c *cluster) limited(role string) {
	c.put(role, "apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRoleBinding\nmetadata: {name: limited}\n"+
		"roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: kubectl-sveltos}\nsubjects: [{kind: User, name: limited}]")
	user := *c.Config
	user.BearerToken = c.UserToken
	c.connectAs(&user)
	// The authorizer follows roles through a watch of its own, so wait until it has this one.
	client, err := dynamic.NewForConfig(&user)
	must(c.t, err)
	review := parse(c.t, "{apiVersion: authorization.k8s.io/v1, kind: SelfSubjectRulesReview, metadata: {name: x}, spec: {namespace: default}}")[0].With(nil, "metadata")
	c.eventually(func() error {
		answer, err := client.Resource(schema.GroupVersionResource{Group: "authorization.k8s.io", Version: "v1", Resource: "selfsubjectrulesreviews"}).
			Create(c.t.Context(), &unstructured.Unstructured{Object: review.Content}, metav1.CreateOptions{})
		if err != nil {
			return err
		}
		granted := slices.DeleteFunc(object.Fields(answer.Object).Maps("status", "resourceRules"), func(rule object.Fields) bool {
			return strings.HasPrefix(rule.StringList("resources")[0], "selfsubject")
		})
		if object.Digest(granted) != object.Digest(parse(c.t, role)[0].Content["rules"]) {
			return fmt.Errorf("the user has %v", granted)
		}
		return nil
	})
}

func TestThePrintedRoleIsEnough(t *testing.T) {
	c := management(t)
	c.put(sveltosCluster("a", "status: {ready: true}"), fact("gold", "a"), fact("silver", "a"), scanOf("a"), scanClassifier(), classifier("tier", "gold"),
		fleetgen.Profile("web", "tier: gold")+"  policyRefs: [{kind: ConfigMap, name: absent, optional: true}]")
	c.put(classifier("tier", "silver"))
	reads, applies, plans := c.run(0, "rbac").stdout.String(), c.run(0, "rbac", "--apply").stdout.String(), c.run(0, "rbac", "--plan").stdout.String()

	c.limited(reads)
	c.run(0, "classify")
	c.run(0, "show", "classifier-labels", "--warnings")
	c.run(1, "classify", "--apply").says(`missing RBAC rule is {apiGroups: \["lib.projectsveltos.io"\], resources: \["sveltosclusters"\], verbs: \[patch\]}`, "no label changes")

	c.limited(plans)
	c.run(0, "plan").says("deploy +ClusterProfile/web")
	c.run(0, "validate")
	c.run(0, "snapshot", "--management-only", "-d", t.TempDir())

	c.limited(applies)
	c.run(0, "classify", "--apply")
	c.wantLabels("a:audit=clean,tier=gold")
	watch := c.watch()
	c.delete(fact("gold", "a"))
	c.awaitLabels("a:audit=clean,tier=silver")
	c.eventually(func() error {
		return differs(c.reports(), "clean a map[managedLabels:[audit]]\nsilver a map[managedLabels:[tier]]")
	})
	watch.stop().says("!forbidden|error")
}

func differs(got, want string) error {
	if got != want {
		return fmt.Errorf("got\n%s\nwant\n%s", got, want)
	}
	return nil
}

func summary(profile, status string) string {
	objects, _ := testenv.Parse(profile)
	spec, _ := json.Marshal(objects[0].Content["spec"])
	return fmt.Sprintf("apiVersion: %s\nkind: ClusterSummary\nmetadata: {name: %s-a, namespace: fleet, labels: {projectsveltos.io/cluster-profile-name: %[2]s}}\n"+
		"spec: {clusterNamespace: fleet, clusterName: a, clusterType: Sveltos, clusterProfileSpec: %s}\nstatus: {featureSummaries: [{featureID: Helm, %s}]}", config, objects[0].Name, spec, status)
}

func TestLivePlans(t *testing.T) {
	c := management(t)
	web, db, stray := fleetgen.Profile("web", "tier: gold", "db"), fleetgen.Profile("db", "never: matches"), fleetgen.Profile("stray", "was: once")
	c.put(sveltosCluster("a", "status: {ready: true}"), sveltosCluster("no-status"), fact("gold", "a"), fact("gold", "no-status"), classifier("tier", "gold"), web, db, stray)
	c.run(0, "plan").says("(?s)deploy +ClusterProfile/db.*deploy +ClusterProfile/web", "on 1 of 2 clusters")
	c.run(0, "classify", "--apply")
	c.run(0, "explain", "no-status", "--profile", "web").says("the cluster is not ready")
	c.run(0, "graph").says(`^└─ db \(wave 1, 1 cluster\)`)

	// The files of a pull request, over the fleet. A server's defaults are no change.
	earlier := writeFile(t, "earlier.yaml", fact("gold", "a"), web, db)
	c.run(0, "plan", "--live", "--from", earlier, "-f", earlier, "--max-withdrawals=0").says("no profile changes")
	later := writeFile(t, "later.yaml", web, db)
	c.run(1, "plan", "--live", "--from", earlier, "-f", later, "--max-withdrawals=0").says("because ConfigMap/facts/gold-a is deleted", "^Plan: 2 withdrawals")
	c.run(1, "plan", "--live", "-f", later, "--max-withdrawals=0").says("deletions cannot be seen", "no profile changes")

	// ClusterSummaries say what is deployed now.
	c.put(summary(strings.Replace(db, "2.1.0", "2.0.0", 1), "status: Provisioned"), summary(stray, "status: Provisioned"))
	c.run(0, "plan").says("withdraw +ClusterProfile/stray", "release db/db: 2.0.0 → 2.1.0", "deploy +ClusterProfile/web")
	c.put(summary(db, "status: Failed, failureMessage: chart not found"))
	c.run(1, "validate").says("unhealthy +db +its ClusterSummary says that Helm is Failed: chart not found", "blocked +web +it waits for db")
}
