package selector

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/manifest"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/script"
)

func mapOf(t *testing.T, fields string) map[string]any {
	t.Helper()
	values, err := manifest.Values("{" + fields + "}")
	if err != nil {
		t.Fatal(err)
	}
	return values[0].(map[string]any)
}

func configMaps(t *testing.T) (objects []*object.Object) {
	for _, fields := range []string{
		`metadata: {namespace: one, name: a, labels: {env: prod, zone: west}}, data: {size: large}`,
		`metadata: {namespace: one, name: b, labels: {env: test}}, data: {size: small}`,
		`metadata: {namespace: one, name: going, labels: {env: prod}, deletionTimestamp: "2027-01-01T00:00:00Z"}`,
		`metadata: {namespace: two, name: c}`,
	} {
		objects = append(objects, object.New(mapOf(t, "apiVersion: v1, kind: ConfigMap, "+fields), object.Origin{}))
	}
	return objects
}

// selectFrom runs a selector of ConfigMaps with more fields, as the next after last.
func selectFrom(t *testing.T, from object.Lister, fields string, last Selection) Selection {
	t.Helper()
	spec, err := api.Decode[api.ResourceSelector](mapOf(t, "version: v1, kind: configmap, "+fields))
	scripts := script.NewRuntime(script.Options{Time: time.Minute, LongRunning: true})
	compiler := &Compiler{Scripts: scripts, Owner: &object.Object{}}
	s := compiler.Selector("spec", spec)
	if err != nil || compiler.Broken() {
		t.Fatal(fields, err, compiler.Findings)
	}
	selection, err := script.Run(t.Context(), scripts, script.Task{}, func(session *script.Session) (Selection, error) {
		selection, err := s.Select(t.Context(), from, last)
		return s.Refilter(session, selection, last), err
	})
	if err != nil {
		t.Fatal(fields, err)
	}
	return selection
}

// describe names the matched objects, then with ? those that lack a field, and with ! those on which a filter broke.
func describe(selection Selection) string {
	var names []string
	for _, o := range selection.Matched {
		names = append(names, o.Name)
	}
	for _, failed := range selection.Failed {
		names = append(names, failed.Object.Name+map[bool]string{true: "?", false: "!"}[failed.Absent])
	}
	return strings.Join(names, " ")
}

func TestWhatASelectorMatches(t *testing.T) {
	lua := func(body string) string { return `evaluate: 'function evaluate(o) ` + body + ` end'` }
	expression := func(fields string) string { return `selector: {matchExpressions: [{key: env, ` + fields + `}]}` }
	const isLarge = `evaluateCEL: [{rule: 'resource.data.size == "large"'}]`
	objects := configMaps(t)
	all, index := object.NewSet(objects), &Index{Lister: object.NewSet(objects)}
	earlier := object.NewSet(append(slices.Clone(objects[2:]), objects[1].WithLabels(map[string]string{"env": "prod"})))
	for _, each := range []struct{ fields, want string }{
		{``, "a b c"},
		{`namespace: one`, "a b"},
		{`name: c`, "c"},
		{`namespace: one, name: c`, ""},
		{`selector: {matchLabels: {env: prod}}`, "a"},
		{`selector: {matchLabels: {env: test, zone: west}}`, ""},
		{`namespace: two, selector: {matchLabels: {env: prod}}`, ""},
		{expression(`operator: In, values: [prod, test]`), "a b"},
		{expression(`operator: NotIn, values: [prod]`), "b c"},
		{expression(`operator: Exists`), "a b"},
		{expression(`operator: DoesNotExist`), "c"},
		{`labelFilters: [{key: env, operation: Equal, value: test}]`, "b"},
		{`labelFilters: [{key: env, operation: Different, value: test}]`, "a c"},
		{`labelFilters: [{key: env, operation: Different, value: prod}], ` + expression(`operator: Exists`), "b"},
		{isLarge, "a c?"},
		{`evaluateCEL: [{rule: 'resource.data.size == "large"'}, {rule: 'resource.metadata.name == "c"'}]`, "a c"},
		{`evaluateCEL: [{rule: 'resource.data.size > 1'}]`, "a! b! c?"},
		{lua(`return {matching = o.data.size == "small"}`), "b c?"},
		{lua(`return {Matching = o.data ~= nil}`), "a b"},
		{lua(`return {matches = true}`), "a! b! c!"},
		{lua(`local own = {} return {matching = own.absent.field}`), "a! b! c!"},
		{lua(`odd = not odd return {matching = odd}`), "a c"},
		{isLarge + ", " + lua(`return {matching = o.metadata.name == "b"}`), "a b c?"},
	} {
		for way, got := range map[string]Selection{
			"at once":            selectFrom(t, all, each.fields, Selection{}),
			"through an index":   selectFrom(t, index, each.fields, Selection{}),
			"after another list": selectFrom(t, all, each.fields, selectFrom(t, earlier, each.fields, Selection{})),
		} {
			if describe(got) != each.want {
				t.Errorf("%s, %s: got %q, want %q", each.fields, way, describe(got), each.want)
			}
		}
	}
}
