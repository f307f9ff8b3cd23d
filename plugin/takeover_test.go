package plugin_test

import (
	"strings"
	"testing"
)

// labelledBySveltos leaves the cluster a as Sveltos' controller would: with labels and reports, and no record.
func labelledBySveltos(c *cluster, classifiers ...string) {
	c.put(classifiers...)
	c.run(0, "classify", "--apply")
	c.patch(c.clusters()[0], `{"metadata": {"annotations": null}}`)
	for _, each := range classifiers {
		c.put(withMetadata(each, sveltosFinalizer))
	}
}

func TestClassifiersAreTakenOverOneAtATime(t *testing.T) {
	c := management(t)
	c.put(sveltosCluster("a"), fact("gold", "a"), fact("west", "a"))
	labelledBySveltos(c, classifier("tier", "gold"), classifier("zone", "west"))
	for _, each := range c.list(lib, "ManagementClusterClassifier") {
		c.patch(each, `{"metadata": {"finalizers": null}}`)
		c.run(0, "classify", "--apply")
	}
	c.delete(fact("gold", "a"), fact("west", "a"))
	c.run(0, "classify", "--apply")
	c.wantLabels("a:")
}

func TestAnEditInAFileDoesNotTakeAKeyFromSveltos(t *testing.T) {
	c := management(t)
	c.put(sveltosCluster("a"), fact("gold", "a"), fact("silver", "a"))
	labelledBySveltos(c, classifier("tier", "gold"))
	edited := writeFile(t, "edit.yaml", strings.Replace(classifier("tier", "gold"), "topic: gold", "topic: none", 1), classifier("tier", "silver"))
	c.run(0, "classify", "--apply", "--live", "-f", edited).says(`tier=gold->silver\(predicted\)`)
	c.wantLabels("a:tier=gold")
}

func TestTheClustersOwnValueIsPutBack(t *testing.T) {
	c := management(t)
	c.put(withMetadata(sveltosCluster("a"), "labels: {tier: hand}"), fact("gold", "a"), classifier("tier", "gold"))
	c.run(0, "classify", "--apply", "--live", "-f", writeFile(t, "a.yaml", withMetadata(sveltosCluster("a"), "labels: {tier: file}")))
	c.delete(fact("gold", "a"))
	c.run(0, "classify", "--apply")
	c.wantLabels("a:tier=hand")
}
