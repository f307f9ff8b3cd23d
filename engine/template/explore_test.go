package template_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/marker"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/template"
)

func TestExplore(t *testing.T) {
	parser := &template.Parser{Limits: template.Limits{Time: time.Minute, Memory: 1 << 20}}
	data := template.Data{Root: map[string]any{"A": marker.New("a"), "B": marker.New("b")}}
	for text, want := range map[string]string{
		`{{ if .A }}a{{ else }}-{{ end }}{{ if .B }}b{{ end }}`:          "- -b a ab",
		`{{ if .A }}a{{ else }}-{{ end }}{{ if .A }}a{{ end }}`:          "- aa",
		`{{ with .A }}{{ .x }}{{ else }}-{{ end }}`:                      "- ?",
		`{{ range $i, $x := .A }}{{ $i }}={{ $x }};{{ else }}-{{ end }}`: "- ?=?; ?=?;?=?;",
		`{{ $x := 1 }}{{ if .A }}{{ $x = 2 }}{{ end }}{{ $x }}`:          "1 2",
		`{{ if .A }}a{{ else }}-{{ end }}{{ if toString .A }}s{{ end }}`: "- -s a as",
		// None of these can be told in full.
		`{{ if .A }}{{ fail "no" }}{{ end }}`:                     "",
		`{{ $x := 1 }}{{ range .A }}{{ $x = add1 $x }}{{ end }}`:  "",
		`{{ if $x := .A }}{{ else }}{{ $x }}{{ end }}`:            "",
		`{{ if .A }}{{ set $ "B" 1 }}{{ end }}`:                   "",
		`{{ range until 9 }}{{ if eq $.A . }}x{{ end }}{{ end }}`: "",
	} {
		parsed, err := parser.Parse(text, template.Plain)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, outcome := range parsed.Explore(t.Context(), data) {
			got = append(got, marker.Replace(outcome.Text, "?"))
		}
		if slices.Sort(got); strings.Join(got, " ") != want {
			t.Errorf("%s: %q, want %q", text, got, want)
		}
	}
}

func TestSketch(t *testing.T) {
	for text, want := range map[string]string{
		"{{ if .A }}a: {{ .B }}{{ end }}":       "a: ?",
		"a: {{ print\n  .B }}":                  "a: ?",
		"{{/*\nkind: A\n*/}}b":                  "b",
		"{{ if .A\nkind: A\n{{ end }}":          "\nkind: A\n",
		"a: {{ .A }\nkind: B\nb: {c: {d: 1}}\n": "a: ?\nkind: B\nb: {c: {d: 1}}\n",
	} {
		if got := marker.Replace(template.Sketch(text)[0].Text, "?"); got != want {
			t.Errorf("%q: %q, want %q", text, got, want)
		}
	}
}
