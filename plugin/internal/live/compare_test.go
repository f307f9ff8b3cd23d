package live

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/selector"
)

func event(name, version, topic string) *unstructured.Unstructured {
	metadata := map[string]any{"namespace": "facts", "name": name, "resourceVersion": version, "labels": map[string]any{"topic": topic}}
	return &unstructured.Unstructured{Object: map[string]any{"metadata": metadata}}
}

// compareGold has an informer at version 3 compare its gold objects, a at 1 and b at 2, with a list of names and versions.
func compareGold(listVersion string, items ...[2]string) (i *informer, agrees bool) {
	kind := object.Kind{Name: "ConfigMap"}
	i = &informer{cache: &Cache{wake: func() {}}, served: resource{kind: kind, version: "v1"}, compared: map[string]comparison{}}
	i.receive(event("a", "1", "gold"), false)
	earlier, _ := i.current()
	i.receive(event("b", "2", "gold"), false)
	i.receive(event("c", "3", "tin"), false)
	list := &metav1.PartialObjectMetadataList{ListMeta: metav1.ListMeta{ResourceVersion: listVersion}}
	for _, item := range items {
		metadata := metav1.ObjectMeta{Namespace: "facts", Name: item[0], ResourceVersion: item[1]}
		list.Items = append(list.Items, metav1.PartialObjectMetadata{ObjectMeta: metadata})
	}
	gold := selector.Subset{Query: object.Query{Kind: kind}, Terms: api.Terms{{Key: "topic", Values: []string{"gold"}}}}
	return i, i.agreesWith(list, gold, earlier, gold.Of(earlier))
}

func TestAnInformerAgreesOnlyWithTheSameVersions(t *testing.T) {
	for name, each := range map[string]struct {
		version string
		items   [][2]string
		want    bool
	}{
		"the same":          {"9", [][2]string{{"a", "1"}, {"b", "2"}}, true},
		"another order":     {"9", [][2]string{{"b", "2"}, {"a", "1"}}, true},
		"an older list":     {"1", [][2]string{{"a", "1"}}, true},
		"a missed edit":     {"9", [][2]string{{"a", "1"}, {"b", "8"}}, false},
		"a missed deletion": {"9", [][2]string{{"a", "1"}}, false},
		"a missed addition": {"9", [][2]string{{"a", "1"}, {"b", "2"}, {"c", "8"}}, false},
		"a missed swap":     {"9", [][2]string{{"a", "1"}, {"d", "2"}}, false},
	} {
		if _, got := compareGold(each.version, each.items...); got != each.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestALateEventThatChangesAComparedSubsetIsADisturbance(t *testing.T) {
	for _, each := range []struct {
		version, topic string
		want           bool
	}{{"5", "gold", true}, {"5", "tin", false}, {"10", "gold", false}} {
		i, _ := compareGold("9", [2]string{"a", "1"}, [2]string{"b", "2"})
		i.receive(event("c", each.version, each.topic), false)
		if got := !i.cache.Disturbed().IsZero(); got != each.want {
			t.Errorf("%+v: got %t", each, got)
		}
	}
}
