package template

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	gotemplate "text/template"
	"time"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/marker"
)

func sample() Data {
	cluster := map[string]any{
		"metadata": map[string]any{"name": "oslo", "labels": map[string]any{"env": "prod", "a/b": "c"}},
		"spec":     map[string]any{"replicas": int64(3), "none": nil, "zones": []any{"x", map[string]any{"y": "z"}}},
	}
	facts := map[string]any{"kind": "ConfigMap", "metadata": map[string]any{"name": "facts"}, "data": map[string]any{"k": "v"}}
	sealed := map[string]any{"kind": "Secret", "data": map[string]any{"token": marker.New("token")}}
	absent := func(path []string) string {
		if path[0] == "metadata" {
			return ""
		}
		return marker.New("Cluster." + strings.Join(path, "."))
	}
	return Data{
		Root:    map[string]any{"Cluster": cluster, Resources: map[string]any{"facts": facts, "sealed": sealed}},
		Partial: []Partial{{cluster, absent}},
	}
}

func execute(t testing.TB, text string) (string, error) {
	parser := &Parser{Limits: Limits{Time: time.Second, Memory: 16 << 20}}
	parsed, err := parser.Parse(text, Content)
	if err != nil {
		return "", err
	}
	return parsed.Run(t.Context(), sample())
}

// unrewritten runs a template with text/template alone.
func unrewritten(text string) (string, error) {
	parsed, err := gotemplate.New("").Option("missingkey=error").Funcs(baseFunctions()).Parse(text)
	if err != nil {
		return "", err
	}
	var written strings.Builder
	err = parsed.Execute(&written, sample().Root)
	return written.String(), err
}

var knownTemplates = []string{
	``, `plain`, `{{/* nothing */}}`,
	`{{ .Cluster.metadata.name | upper | printf "%s-%d" | quote }}`,
	`{{ index .Cluster.metadata.labels "a/b" }} {{ index .Cluster.metadata.labels "gone" }} {{ .Cluster.spec.none }}`,
	`{{ if eq (index .Cluster.metadata.labels "gone") "x" }}a{{ else if not .Cluster.spec.none }}b{{ end }}`,
	`{{ range $i, $zone := .Cluster.spec.zones }}{{ $i }}={{ $zone }}{{ if $i }}{{ break }}{{ end }}{{ else }}none{{ end }}`,
	`{{ with $m := .Cluster.metadata }}{{ .name }}{{ $m.labels.env }}{{ $.Cluster.spec.replicas }}{{ end }}`,
	`{{ define "n" }}{{ .Cluster.metadata.name }}{{ end }}{{ template "n" . }}{{ block "b" .Cluster }}{{ .spec.replicas }}{{ end }}`,
	`{{ $x := 1 }}{{ range until 3 }}{{ $x = add $x . }}{{ end }}{{ $x }} {{ range 2 }}{{ . }}{{ end }}`,
	`{{ and 1 "" (fail "no") }}|{{ or "" 0 "z" }}|{{ "p" | or "" }}|{{ or (and 0 1) (and 2 3) }}`,
	`{{ (semver "1.2.3").Minor }} {{ (semver "1.2.3").Compare (semver "2.0.0") }} {{ (dict "a" (dict "b" 1)).a.b }}`,
	`{{ $d := dict }}{{ $_ := set $d "k" 1.5 }}{{ toYaml $d | nindent 2 }} {{ list 1 nil true }} {{ default "d" nil }} {{ round 1.26 1 }}`,
	`{{ dig "metadata" "gone" "fallback" .Cluster }} {{ hasKey .Cluster.metadata "name" }} {{ len .Cluster.spec.zones }}`,
	`{{ .Cluster.metadata.labels.gone }}`, `{{ .Gone }}`, `{{ .Cluster.metadata.name.deeper }}`, `{{ .Cluster.spec.none.deeper }}`,
	`{{ until .Cluster.spec.replicas }}`, `{{ upper 1 }}`, `{{ upper }}`, `{{ and }}`, `{{ .Cluster.metadata.name "argument" }}`,
	`{{ "a" | "b" }}`, `{{ nil }}`, `{{ include "x" . }}`, `{{ _tick }}`, `{{ if }}`, `{{ template "gone" }}`, `{{ fail "no" }}`,
}

func TestAgreesWithTextTemplate(t *testing.T) {
	for _, text := range knownTemplates {
		want, wantErr := unrewritten(text)
		got, err := execute(t, text)
		if (err != nil) != (wantErr != nil) || err == nil && got != want {
			t.Errorf("%s\ngot  %q, %v\nwant %q, %v", text, got, err, want, wantErr)
		}
	}
}

func FuzzRewrite(f *testing.F) {
	for _, text := range knownTemplates {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "getHostByName") { // the original would use the network
			return
		}
		got, err := execute(t, text)
		usesOwn := strings.Contains(text, "Resource") || strings.Contains(text, "Field") || strings.Contains(text, "copy")
		if err != nil || marker.In(got) || usesOwn {
			return
		}
		if want, err := unrewritten(text); err == nil && got != want && !strings.Contains(got, "0x") {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func TestMarkers(t *testing.T) {
	for text, want := range map[string]string{
		`{{ .Cluster.status.version }}`:                               "⟨?Cluster.status.version⟩",
		`{{ index .Cluster.spec "endpoint" "host" | quote }}`:         `"⟨?Cluster.spec.endpoint.host⟩"`,
		`{{ printf "%s-x" .Cluster.status.id }}`:                      "⟨?Cluster.status.id⟩-x",
		`{{ range .Cluster.spec.zones | rest }}{{ .port }}{{ end }}`:  "⟨?Cluster.spec.zones._.port⟩",
		`{{ copy "sealed" }}`:                                         "data:\n  token: ⟨?token⟩\nkind: Secret",
		`{{ hasKey (getResource "sealed").data "token" }}`:            "true",
		`{{ if and .Cluster.status.ready false }}a{{ else }}b{{end}}`: "b",
		`{{ if or .Cluster.status.ready true }}a{{ end }}`:            "a",
		`{{ setField "facts" "data.k" (int64 2) }}{{ copy "gone" }}`:  "data:\n  k: 2\nkind: ConfigMap\nmetadata:\n  name: facts",
		`{{ getField "facts" "data.k" }}{{ getField "facts" "x.y" }}`: "v",
		`{{ index (index .MgmtResources "gone") "data" }}`:            "<no value>",
	} {
		if got, err := execute(t, text); got != want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestAFunctionOfAMarkerIsAnotherMarker(t *testing.T) {
	seen := map[string]string{}
	for _, text := range []string{
		`{{ .Cluster.status.id | upper }}`, `{{ .Cluster.status.id | lower }}`, `{{ .Cluster.status.id | trunc 3 }}`,
		`{{ .Cluster.status.id | trunc 4 }}`, `{{ printf "%.2s" .Cluster.status.id }}`, `{{ or .Cluster.status.id "a" }}`,
		`{{ or .Cluster.status.id "b" }}`, `{{ dig "status" "id" "a" .Cluster }}`, `{{ (getResource "sealed").data | toYaml | b64enc }}`,
		`{{ now }}`, `{{ now.Format "2006" }}`, `{{ randAlpha 5 }}`, `{{ env "HOME" }}`, `{{ getHostByName "localhost" }}`,
	} {
		got, err := execute(t, text)
		again, _ := execute(t, text)
		if err != nil || !marker.Is(got) || got != again || seen[got] != "" {
			t.Errorf("%s: got %q and %q, %v; the same as %q", text, got, again, err, seen[got])
		}
		seen[got] = text
	}
}

func TestAMarkerDecidesNothing(t *testing.T) {
	for _, text := range []string{
		`{{ if .Cluster.status.ready }}{{ end }}`, `{{ if eq .Cluster.status.version "1" }}{{ end }}`,
		`{{ range .Cluster.status.nodes }}{{ end }}`, `{{ with index .Cluster "status" }}{{ end }}`,
		`{{ if hasKey .Cluster "status" }}{{ end }}`, `{{ if and .Cluster.status.ready true }}{{ end }}`,
		`{{ if not (or false .Cluster.status.ready) }}{{ end }}`, `{{ $_ := merge (dict) .Cluster.status }}`,
		`{{ if index .Cluster.metadata.labels .Cluster.status.key }}{{ end }}`,
	} {
		_, err := execute(t, "\n"+text)
		if undecided, is := errors.AsType[*Undecided](err); !is || undecided.Line != 2 || !strings.HasPrefix(undecided.Origin, "Cluster.status") {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func TestLimits(t *testing.T) {
	for _, text := range []string{
		`{{ range 100000000000 }}{{ end }}`, `{{ range 100000000000 }}some text{{ end }}`,
		`{{ define "a" }}{{ if lt . 60 }}{{ template "a" (add1 .) }}{{ template "a" (add1 .) }}{{ end }}{{ end }}{{ template "a" 0 }}`,
		`{{ repeat 2000000000 "x" }}`, `{{ until 2000000000 }}`, `{{ seq 2000000000 }}`, `{{ indent 2000000000 "x" }}`,
		`{{ untilStep 0 9223372036854775807 9223372036854775806 }}`,
		`{{ printf "` + strings.Repeat("%999999[1]d", 400) + `" 1 }}`, `{{ printf "%999999d" (until 1000) }}`,
		`{{ $s := "x" }}{{ range 64 }}{{ $s = print $s $s }}{{ end }}`,
		`{{ $l := list }}{{ range 64 }}{{ $l = list $l $l }}{{ end }}{{ $l }}`,
		`{{ $d := dict }}{{ $_ := set $d "d" $d }}{{ $d }}`,
		`{{ $_ := set (getResource "facts") "d" (getResource "facts") }}{{ copy "facts" }}`,
		`{{ $s := repeat 100000 "x" }}{{ replace "x" $s $s }}`,
		strings.Repeat("{{if 1}}", 1_000_000), "{{ 1" + strings.Repeat("|not", 100_000) + " }}",
		"{{ and" + strings.Repeat(" 1", maxOperands) + " }}",
	} {
		_, err := execute(t, text)
		if fault, is := errors.AsType[*Error](err); !is || !fault.Limit {
			t.Errorf("%.80s: got %v", text, err)
		}
	}
}

func TestErrorsNameLineAndCause(t *testing.T) {
	for text, want := range map[string]string{
		"a\n{{ .Cluster.metadata.labels.zone }}": "line 2: it reads .Cluster.metadata.labels.zone, and there is no field zone",
		"\n\n{{ tpl . }}":                        `line 3: function "tpl" not defined`,
		"\n{{ fail \"stop\" }}":                  "line 2: error calling fail: stop",
	} {
		if _, err := execute(t, text); fmt.Sprint(err) != want {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func TestUses(t *testing.T) {
	for text, want := range map[string]string{
		`{{ .Cluster.metadata.name }}{{ index .Cluster.metadata.labels "a" }}`:            "[Cluster metadata name][Cluster metadata labels a]",
		`{{ with .Cluster.spec }}{{ .x }}{{ . }}{{ $.ClusterName }}{{ end }}`:             "[Cluster spec][ClusterName]",
		`{{ define "a" }}{{ .Cluster.kind }}{{ end }}{{ template "a" . }}`:                "[Cluster kind]",
		`{{ toYaml . }}{{ $root := $ }}`:                                                  "[][]",
		`{{ copy "a" }}{{ getResource (print "b") }}{{ "c" | copy }}`:                     "[MgmtResources a][MgmtResources][MgmtResources]",
		`{{ index .Cluster.metadata.labels .ClusterName "x" }}{{ index . "Cluster" "a"}}`: "[Cluster metadata labels][ClusterName][Cluster a]",
	} {
		parsed, err := new(Parser).Parse(text, Content)
		if err != nil {
			t.Fatal(err)
		}
		got := ""
		for _, use := range parsed.Uses {
			got += fmt.Sprint(use.Path)
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestRecursionInsideBlocksLeavesTheStackWhole(t *testing.T) {
	text := `{{ define "a" }}` + strings.Repeat("{{ if 1 }}", 200) + `{{ template "a" }}` + strings.Repeat("{{ end }}", 201) + `{{ template "a" }}`
	parsed, err := (&Parser{Limits: Limits{Time: time.Hour, Memory: 1 << 30}}).Parse(text, Content)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := parsed.Run(t.Context(), Data{}); err == nil || !strings.Contains(err.Error(), "inside each other") {
		t.Errorf("got %v", err)
	}
}
