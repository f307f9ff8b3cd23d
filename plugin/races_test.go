package plugin_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/dev/testenv"
)

// silence makes the watches of a resource send nothing, as if they lagged without end.
func (c *cluster) silence(plural string) {
	c.proxy.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if !strings.HasSuffix(r.URL.Path, "/"+plural) || !r.URL.Query().Has("watch") {
			return false
		}
		w.(http.Flusher).Flush()
		<-r.Context().Done()
		return true
	})
}

func TestALaggingInformerRemovesNoLabel(t *testing.T) {
	for _, lagging := range []string{"configmaps", "managementclusterclassifiers"} {
		t.Run(lagging, func(t *testing.T) {
			c := management(t)
			c.put(sveltosCluster("a"), fact("gold", "a"), classifier("tier", "gold"))
			c.silence(lagging)
			watch := c.watch()
			c.put(fact("new", "a"), fact("new", "b"))
			c.put(strings.Replace(classifier("tier", "gold"), "topic: gold", "topic: new", 1))
			c.delete(fact("gold", "a"))
			c.put(sveltosCluster("b"))
			c.awaitLabels("a:tier=gold b:tier=gold")
			watch.stop().says(noRemoval)
		})
	}
}

func TestAnOldAnswerOfAManagedClusterRemovesNoLabel(t *testing.T) {
	c, inside := twoClusters(t)
	inside.put(deployment("web", 1))
	c.put(replicated, classifier("tier", "gold"))
	watch := c.watch("--poll-interval", "1h")
	inside.put(deployment("web", 2))
	c.run(0, "classify", "--apply")
	c.put(fact("gold", "a"))
	c.awaitLabels("a:app=up,tier=gold")

	c.put(secret("fleet", "b-sveltos-kubeconfig", "any", string(testenv.Kubeconfig(inside.Config))))
	c.put(sveltosCluster("b"))
	c.awaitLabels("a:app=up,tier=gold b:app=up")
	watch.stop().says(noRemoval)
}

func TestALabelStaysWhileTheNextInLineCannotLook(t *testing.T) {
	c := management(t)
	c.put(sveltosCluster("a"), fact("up", "a"), classifier("app", "up"), replicated)
	c.run(0, "classify", "--apply")
	c.delete(fact("up", "a"))
	c.run(0, "classify", "--apply").says("not-observed")
	c.wantLabels("a:app=up")
}

func TestAHungClusterHoldsUpNoPropertyEvent(t *testing.T) {
	c, inside := twoClusters(t)
	var asked atomic.Bool
	hung := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { asked.Store(true); <-r.Context().Done() }))
	t.Cleanup(hung.Close)
	c.put(secret("fleet", "hung-sveltos-kubeconfig", "any", string(testenv.Kubeconfig(&rest.Config{Host: hung.URL}))))
	inside.put(clusterProperty(idProperty, "a"))
	watch := c.start("properties", "watch", "--cluster-timeout", "1h").awaits("watching 1 cluster")
	c.put(sveltosCluster("hung"))
	c.eventually(func() error { return differs(fmt.Sprint(asked.Load()), "true") })
	inside.put(clusterProperty(setProperty, "shops"))
	watch.awaits("joins the ClusterSet shops").stop()
}
