package helm

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// actions read, pass on and change values in the ways that a trial has to notice.
var actions = strings.Split(`fixed
{{ .Values.a }}
{{ .Values.m.x | quote }}
{{ if .Values.a }}yes{{ end }}
{{ if eq (toString .Values.a) "one" }}one{{ end }}
{{ if kindIs "string" .Values.b }}{{ len .Values.b }}{{ slice .Values.b 1 }}{{ end }}
{{ toYaml .Values.m }}
{{ .Values.YAML }}
{{ keys .Values.m }}
{{ range .Values.l }}item{{ end }}
{{ range .Values.l }}{{ . }}{{ end }}
{{ compact .Values.l | len }}{{ uniq .Values.l | len }}
{{ has "one" .Values.l }}
{{ or .Values.none .Values.a }}
{{ include "named" . }}
{{ tpl "{{ .Values.m.y }}" . }}
{{ .Values.copy }}{{ .Values.n }}{{ .Release.Note }}
{{ $_ := set .Values "copy" .Values.a }}
{{ $_ := set .Values "copy" "constant" }}
{{ $_ := set .Values "a" "constant" }}
{{ $_ := set .Values "n" .Values.m }}
{{ $_ := set .Values.n "x" "constant" }}
{{ $_ := set .Release "Note" "constant" }}
{{ $_ := unset .Values.m "x" }}
{{ if eq (toString .Values.b) "two" }}{{ $_ := set .Values "copy" "two" }}{{ end }}
{{ $_ := set .Values "copy" "first" }}{{ .Values.b }}{{ $_ := set .Values "copy" "second" }}
{{ $_ := mergeOverwrite .Values.m .Values.o }}
{{ $_ := merge (dict) (dict "k" .Values.n) (dict "k" .Values.o) }}
{{ $own := dict }}{{ $_ := set $own "k" 1 }}{{ $own }}{{ randAlpha 4 }}`, "\n")

func TestAnInstallGetsTheSameAfterOthersAsAlone(t *testing.T) {
	reused := 0
	rapid.Check(t, func(t *rapid.T) {
		pairs := []string{"templates/_named.tpl", `{{ define "named" }}{{ .Values.b }}{{ end }}`}
		for i, text := range rapid.SliceOfN(rapid.SampledFrom(actions), 2, 8).Draw(t, "files") {
			pairs = append(pairs, fmt.Sprintf("templates/%d.yaml", i), text)
		}
		tree := chartFiles(pairs...)
		shared := must(New(Options{}).Load(tree, "."))
		for range 5 {
			scalars := rapid.SliceOfN(rapid.SampledFrom([]any{"one", "one", "one", "two", "three", 4}), 7, 7).Draw(t, "scalars")
			install := installWith(fmt.Sprintf("{a: %v, b: %v, m: {x: %v, 'y': %v}, 'n': {}, o: {x: %v}, l: [%v, %v]}", scalars...))
			got, err := shared.Render(t.Context(), install)
			want, wantErr := must(New(Options{}).Load(tree, ".")).Render(t.Context(), install)
			if !reflect.DeepEqual(got, want) || fmt.Sprint(err) != fmt.Sprint(wantErr) {
				t.Fatalf("after others: %v, %v\nalone: %v, %v", got, err, want, wantErr)
			}
		}
		reused += countFixed(shared.(*loadedChart), table{"a": "x", "b": "x", "m": table{"x": "x", "y": "x"},
			"n": table{}, "o": table{"x": "x"}, "l": []any{"x", "x"}})
	})
	if reused == 0 {
		t.Error("no file was ever reused")
	}
}

// countFixed returns how many files need not run for the family of some values.
func countFixed(c *loadedChart, values table) (count int) {
	c.programs.Range(func(_, p any) bool {
		key := familyKey(installWith(""), values)
		count += len(p.(*program).families.Get(key, func() *family { return &family{} }).fixed)
		return true
	})
	return count
}
