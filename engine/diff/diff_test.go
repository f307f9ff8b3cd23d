package diff_test

import (
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/diff"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

func parse(t *testing.T, text string) (content object.Fields) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), &content); err != nil {
		t.Fatal(err)
	}
	return content
}

func TestFields(t *testing.T) {
	for _, c := range []struct{ name, before, after, want string }{
		{"equal", "a: [1, {b: 2}]", "a: [1, {b: 2}]", ""},
		{"a value", "a: {b: 1, c: 1}", "a: {b: 0, c: 1}", "change a.b 1 0"},
		{"a type", "a: 1", "a: '1'", `change a 1 "1"`},
		{"a new map has leaves", "{}", "a: {b: 1, c: false}", "add a.b null 1; add a.c null false"},
		{"an empty map", "a: {}", "{}", "remove a {} null"},
		{"null is a value", "{}", "a: null", "add a null null"},
		{"a key with dots", "a: {x.io/b: 1}", "a: {x.io/b: 2}", `change a["x.io/b"] 1 2`},
		{"items by name", "a: [{name: x, v: 1}]", "a: [{name: w}, {name: x, v: 2}]", `add a[name=w] null {"name":"w"}; change a[name=x].v 1 2`},
		{"their order", "a: [{name: x}, {name: z}]", "a: [{name: z}, {name: x}]", `reorder a ["x","z"] ["z","x"]`},
		{"a name twice", "a: [{name: x}, {name: x, v: 1}]", "a: [{name: x}, {name: x, v: 2}]", "change a[1].v 1 2"},
		{"an item in front", "a: [p, q]", "a: [o, p, q]", `add a[0] null "o"`},
		{"an item less", "a: [p, q, r]", "a: [p, r]", `remove a[1] "q" null`},
		{"a list for a map", "a: {b: 1}", "a: [b]", `change a {"b":1} ["b"]`},
	} {
		var got []string
		for _, f := range diff.New(parse(t, c.before), parse(t, c.after)).Fields() {
			got = append(got, fmt.Sprint(f.Action, " ", f.Path, " ", diff.JSON(f.Before), " ", diff.JSON(f.After)))
		}
		if strings.Join(got, "; ") != c.want {
			t.Errorf("%s: got %q, want %s", c.name, got, c.want)
		}
	}
}

// Each text has a secret in the place of the %s. That it changes must show, and nothing of it.
func TestSecretsAreHidden(t *testing.T) {
	const old, now = "abcdef0123456789", "fedcba9876543210"
	none := func() diff.Secrets { return diff.Secrets{} }
	beside := func() diff.Secrets {
		return diff.SecretsIn([]object.Fields{parse(t, "{kind: Secret, stringData: {a: "+old+"}, data: {b: ZmVkY2JhOTg3NjU0MzIxMA==}}")})
	}
	for text, secrets := range map[string]func() diff.Secrets{
		"{apiVersion: v1, kind: Secret, data: {a: %s}}":                 none,
		"{apiVersion: v1, kind: Secret, stringData: %s}":                none,
		"{kind: Secret, metadata: {annotations: {kapp.k14s.io/o: %s}}}": none,
		"extra: [{kind: Secret, stringData: {a: {b: %s}}}]":             none,
		`data: {all.yaml: "kind: Secret\nstringData:\n  a: %s\n"}`:      none,
		"patches: [{target: {kind: Secret}, patch: 'value: %s'}]":       none,
		"auth: {adminPassword: %s}":                                     none,
		"env: [{name: API_KEY, value: %s}]":                             none,
		"url: https://me:%s@example.com":                                none,
		"url: https://example.com/a?private_token=%s":                   none,
		"args: [--login=%s]":                                            beside,
		"checksum/secret: %[1]s%[1]s": func() diff.Secrets {
			return diff.SecretsIn([]object.Fields{parse(t, "{kind: Secret, stringData: {a: another}}")})
		},
	} {
		before, after := parse(t, fmt.Sprintf(text, old)), parse(t, fmt.Sprintf(text, now))
		for _, d := range []*diff.Diff{diff.New(before, after).Beside(secrets), diff.New(nil, after).Beside(secrets), diff.New(before, nil).Beside(secrets)} {
			unified := strings.Join(d.Unified(), "\n")
			if shown := diff.JSON(d) + unified; strings.Contains(shown, old) || strings.Contains(shown, now) {
				t.Errorf("%s shows its secret: %s", text, shown)
			}
			if d.IsZero() || !strings.Contains(unified, "(hidden") {
				t.Errorf("%s does not show that it changes: %s", text, unified)
			}
		}
		if same := diff.New(before, before).Beside(secrets); !same.IsZero() || same.Unified() != nil {
			t.Errorf("%s differs from itself", text)
		}
	}
}

func TestOtherTextIsShown(t *testing.T) {
	secrets := func() diff.Secrets {
		return diff.SecretsIn([]object.Fields{parse(t, "{kind: Secret, stringData: {a: postgres, b: 'true'}}")})
	}
	after := parse(t, "{image: 'postgres:16', tls: 'true', existingSecret: db, automountServiceAccountToken: false, url: 'ssh://git@host/a'}")
	if shown := diff.JSON(diff.New(nil, after).Beside(secrets)); strings.Contains(shown, "hidden") {
		t.Error(shown)
	}
}

func TestUnified(t *testing.T) {
	got := diff.New(parse(t, `{a: 1, text: "x\ny\n"}`), parse(t, `{a: 1, text: "x\nz\n"}`)).Unified()
	if want := "@@ -1,4 +1,4 @@| a: 1| text: ||   x|-  y|+  z"; strings.Join(got, "|") != want {
		t.Errorf("got %q", got)
	}
}
