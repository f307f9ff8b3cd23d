package helm

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"io/fs"
	"path"
	"regexp"
	"testing"
	"time"

	chart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/script"
)

// A template that we have rewritten gives what Helm's engine gives for the original.
func FuzzGuard(f *testing.F) {
	for _, text := range []string{
		`{{ range $i, $v := .Values.list }}{{ if eq $v 2.0 }}{{ continue }}{{ end }}{{ $i }}{{ else }}none{{ end }}`,
		`{{ define "a" }}{{ .name | quote }}{{ end }}{{ template "a" .Values.map }}{{ include "a" .Values.map | upper }}`,
		`{{ with $m := .Values.map }}{{ index $m "name" | eq "x" }}{{ else with .Values.list }}{{ . }}{{ end }}`,
		`{{ .Values.YAML }}{{ (.Values.Table "map").YAML }}{{ $.Values.absent }}{{ "name" | index .Values.map }}`,
		`{{ tpl "{{ .Release.Name }}" . }}{{ printf "%5s-%v" .Chart.Name (len .Values.list) }}{{ toYaml .Values | nindent 2 }}`,
		`{{ if and (ne .Values.map.name "") (or .Values.absent (lt 1 2)) }}{{ until 3 }}{{ end }}{{ block "b" 1 }}{{ . }}{{ end }}`,
	} {
		f.Add(text)
	}
	// These differ on purpose (docs/charts.md), or from one run of Helm to the next.
	differs := regexp.MustCompile(`rand|uuid|now|[dD]ate|ago|gen|shuffle|crypt|htpasswd|keys|values|lookup|Host|Capabilities|%.*p`)
	f.Fuzz(func(t *testing.T, text string) {
		tree, install := chartFiles("templates/t.yaml", text), installWith("{list: [1, 2, 3], map: {name: x}}")
		c, err := New(Options{Limits: script.Options{Time: 100 * time.Millisecond, Memory: 8 << 20}}).Load(tree, ".")
		if err != nil {
			return
		}
		manifests, err := c.Render(t.Context(), install)
		if err != nil || differs.MatchString(text) {
			return
		}
		got := templatesOf(manifests)
		want, err := renderWithHelm(tree, install)
		if err != nil {
			t.Fatalf("got %q, and Helm fails: %v", got, err)
		}
		for file, text := range got {
			if text != want[file] && !address.MatchString(text) {
				t.Errorf("%s: got %q, want %q", file, text, want[file])
			}
		}
	})
}

var address = regexp.MustCompile(`0x[0-9a-f]{6}`)

func tarOf(files map[string][]byte) []byte {
	var plain bytes.Buffer
	writer := tar.NewWriter(&plain)
	for name, content := range files {
		if writer.WriteHeader(&tar.Header{Name: name, Size: int64(len(content))}) == nil {
			_, _ = writer.Write(content)
		}
	}
	_ = writer.Close()
	return plain.Bytes()
}

func compress(plain []byte) []byte {
	var packed bytes.Buffer
	writer := must(gzip.NewWriterLevel(&packed, gzip.NoCompression))
	_, _ = writer.Write(plain)
	_ = writer.Close()
	return packed.Bytes()
}

// No archive makes loading panic, or gives a chart a file outside itself. Checksums would turn
// most mutations away, so the content is tried both as a whole tar file and as one entry.
func FuzzUnpack(f *testing.F) {
	metadata := []byte("{apiVersion: v2, name: c, version: 1.0.0}")
	inner := tarOf(map[string][]byte{"d/Chart.yaml": []byte("{apiVersion: v2, name: d, version: 1.0.0}")})
	f.Add("c/templates/t.yaml", inner)
	f.Add("c/charts/d.tgz", compress(inner))
	f.Add("c/values.yaml", []byte("a: &a [1, {b: 2}]\nc: [*a, *a]"))
	f.Add("c/Chart.yaml", []byte("{apiVersion: v2, name: c, version: 1.0.0, dependencies: [{name: d, alias: e}]}"))
	f.Add("c/charts/d/Chart.yaml", metadata)
	f.Add(`c/../..\x`, []byte{})
	f.Fuzz(func(t *testing.T, name string, content []byte) {
		files := map[string][]byte{"c/Chart.yaml": metadata}
		files[name] = content
		for _, plain := range [][]byte{content, tarOf(files)} {
			if loaded, err := readArchive(compress(plain)); err == nil {
				expectInside(t, loaded)
			}
		}
	})
}

func expectInside(t *testing.T, c *chart.Chart) {
	t.Helper()
	for _, file := range c.Raw {
		if !fs.ValidPath(path.Clean(string(bytes.ToValidUTF8([]byte(file.Name), []byte("x"))))) {
			t.Errorf("the chart has the file %q", file.Name)
		}
	}
	for _, dependency := range c.Dependencies() {
		expectInside(t, dependency)
	}
}
