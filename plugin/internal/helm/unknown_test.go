package helm

import (
	"strings"
	"testing"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/marker"
)

func TestAChartMayPrintAnUnknownValueAndNotTestIt(t *testing.T) {
	for text, tests := range map[string]bool{
		`{{ .Values.x | quote }}{{ toYaml .Values | fromYaml }}`:       false,
		`{{ if .Values.x }}{{ end }}{{ if ne .Values.x "" }}{{ end }}`: false,
		`{{ if contains "{{" .Values.x }}{{ end }}`:                    false,
		`{{ dig "a" .Values.x (dict) }}{{ index .Values "x" }}`:        false,
		`{{ if eq .Values.x "large" }}{{ end }}`:                       true,
		`{{ if lt .Values.x "large" }}{{ end }}`:                       true,
		`{{ if .Values.x | lower | ne "large" }}{{ end }}`:             true,
		`{{ list .Values.x "a" | sortAlpha | first }}`:                 true,
		`{{ if eq (kindOf .Values.x) "string" }}{{ end }}`:             false,
		`{{ .Values.x | b64enc | trunc 3 }}`:                           false,
		`{{ if gt (len .Values.x) 9 }}{{ end }}`:                       true,
		`{{ .Values.x | len }}`:                                        true,
		`{{ len .Values }}{{ list .Values.x | len }}`:                  false,
		`{{ if gt (int .Values.x) 1 }}{{ end }}`:                       true,
		`{{ if semverCompare ">1.30" .Values.x }}{{ end }}`:            true,
		`{{ range splitList "," .Values.x }}{{ end }}`:                 true,
		`{{ range fromYaml .Values.x }}{{ end }}`:                      true,
		`{{ if has .Values.x (list "a" "b") }}{{ end }}`:               true,
		`{{ if has "a" (list .Values.x "b") }}{{ end }}`:               true,
		`{{ if index (dict "a" 1) .Values.x }}{{ end }}`:               true,
		`{{ if .Values.x | index (dict "a" 1) }}{{ end }}`:             true,
		`{{ tpl "{{ if hasPrefix \"v\" .Values.x }}{{ end }}" . }}`:    true,
	} {
		c := must(New(Options{}).Load(chartFiles("templates/t.yaml", text), "."))
		for _, unknown := range []string{marker.New("size"), "${size}"} {
			install := installWith("x: " + unknown)
			install.HasVariables = !marker.In(unknown)
			_, err := c.Render(t.Context(), install)
			if (err != nil) != tests || err != nil && !strings.Contains(err.Error(), unknown) {
				t.Errorf("%s with %s: %v", text, unknown, err)
			}
		}
	}
}

func TestAChartMayTestItsOwnDollarSigns(t *testing.T) {
	c := must(New(Options{}).Load(chartFiles("templates/t.yaml", `{{ $own := "${HOME}" }}{{ if eq $own "a" }}{{ end }}`), "."))
	if _, err := c.Render(t.Context(), installWith("x: 1")); err != nil {
		t.Error(err)
	}
}

func TestWhatAChartMakesOfAnUnknownValueIsUnknown(t *testing.T) {
	for _, function := range []string{"trunc 1", "substr 3 5", "b64enc", "sha256sum | trunc 4"} {
		c := must(New(Options{}).Load(chartFiles("templates/t.yaml", `{{ if eq (.Values.x | `+function+`) "a" }}{{ end }}`), "."))
		for _, unknown := range []string{marker.New("size"), "${size}"} {
			install := installWith("x: " + unknown)
			install.HasVariables = !marker.In(unknown)
			if _, err := c.Render(t.Context(), install); err == nil || !marker.In(err.Error()) {
				t.Errorf("%s with %s: %v", function, unknown, err)
			}
		}
	}
}
