package plugin_test

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
)

// until holds a request up, and reports whether its client has given up meanwhile.
func until(released <-chan struct{}, r *http.Request) bool {
	select {
	case <-released:
		return false
	case <-r.Context().Done():
		return true
	}
}

// chained is a classifier that selects clusters by a label, and runs more Lua on each.
func chained(key, value, selects, onEach string) string {
	return strings.NewReplacer(
		`group: "", version: v1, kind: ConfigMap, namespace: facts`, "group: lib.projectsveltos.io, version: v1beta1, kind: SveltosCluster",
		"topic: "+value, selects, "fact.data.cluster", "fact.metadata.name", "do out[i]", "do "+onEach+" out[i]",
	).Replace(classifier(key, value))
}

func TestTheFirstListOfAKindHoldsUpOnlyItsOwnKeys(t *testing.T) {
	c := management(t)
	c.put(sveltosCluster("a"), scanOf("a"), fact("gold", "a"), fact("other", "a"), classifier("tier", "gold"), classifier("audit", "other"))
	watch := c.watch()
	listed := make(chan struct{})
	c.proxy.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		return strings.HasSuffix(r.URL.Path, "/scans") && until(listed, r)
	})
	c.put(scanClassifier())
	c.await("the list has begun", func() bool { return len(c.requests(`/scans\?`)) > 0 })
	c.delete(fact("other", "a"), fact("gold", "a"))
	c.awaitLabels("a:audit=other")
	close(listed)
	c.awaitLabels("a:audit=clean")
	watch.stop().says("!-audit=")
}

func TestABigBatchOfWritesHoldsUpNoOtherKey(t *testing.T) {
	const batch = 80
	c := management(t)
	c.put(slices.Concat(plainClusters(batch), goldFacts(0, batch), []string{sveltosCluster("a"), classifier("zone", "west")})...)
	watch := c.watch("--reports=false")
	var held atomic.Int32
	turns := make(chan struct{})
	c.proxy.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if !isLabelWrite(r) || strings.HasSuffix(r.URL.Path, "/a") {
			return false
		}
		body, _ := io.ReadAll(r.Body) // or the server would not notice the connection's end
		r.Body = io.NopCloser(strings.NewReader(string(body)))
		held.Add(1)
		return until(turns, r)
	})
	c.put(classifier("tier", "gold"))
	c.await("no more writes can begin", func() bool { return held.Load() == 32 })
	c.put(fact("west", "a"), fact("west", "absent"))
	watch.awaits("fleet/absent") // which is said once the pass has queued its writes
	c.put(fact("west", "absent-too"))
	watch.awaits("fleet/absent-too")
	turns <- struct{}{}
	watch.awaits(`a \+zone=west`)
	c.awaitGold(1)
	close(turns)
	c.awaitGold(batch)
	watch.stop().says("!write-failed")
}

func TestASlowChainedClassifierHoldsUpOnlyWhatFollowsFromIt(t *testing.T) {
	c := management(t)
	slow := chained("speed", "slow", "tier: gold", "while fact do end")
	c.put(sveltosCluster("a"), classifier("tier", "gold"), slow, chained("backup", "hourly", "tier: gold", ""),
		chained("copies", "two", "backup: hourly", ""), chained("after", "seen", "tier: gold", "local _ = fact.metadata.labels.speed"))
	watch := c.watch("--script-timeout=1h")
	c.put(fact("gold", "a"))
	c.awaitLabels("a:backup=hourly,copies=two,tier=gold")
	c.put(chained("speed", "slow", "tier: gold", ""))
	c.awaitLabels("a:after=seen,backup=hourly,copies=two,speed=slow,tier=gold")
	watch.stop().says(noRemoval, "!classifier-failed", `! \+after=seen.*\n.* \+speed`)
}

func TestARemovalAmongManyObjectsWaitsForNoBookmark(t *testing.T) {
	c := management(t)
	const manyPages = 520
	others := numbered(0, manyPages, func(name string) string { return fact("other", name) })
	c.put(slices.Concat(plainClusters(2), goldFacts(0, 2), others, []string{scanOf("c0"), scanOf("c1"), bothKinds()})...)
	watch := c.watch()
	c.delete(scanOf("c0"))
	c.awaitLabels("c0: c1:approved=both")
	compared, waited := c.requests(`configmaps\?labelSelector=topic%3Dgold`), c.requests(`timeoutSeconds=3&`)
	if len(compared) == 0 || len(waited) > 0 {
		t.Errorf("it compared %v, and waited for %v", compared, waited)
	}
	watch.stop()
}
