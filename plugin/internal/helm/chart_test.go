package helm

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/common/util"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/parallel"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/render"
)

const testCharts = "../../../testdata/charts"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func testChart(name string) render.Chart {
	return must(New(Options{}).Load(os.DirFS(testCharts), name))
}

// chartFiles returns the chart "c" with the given paths and contents.
func chartFiles(pairs ...string) fstest.MapFS {
	tree := fstest.MapFS{"Chart.yaml": {Data: []byte("{apiVersion: v2, name: c, version: 1.0.0}")}}
	for pair := range slices.Chunk(pairs, 2) {
		tree[pair[0]] = &fstest.MapFile{Data: []byte(pair[1])}
	}
	return tree
}

func installWith(values string) render.Install {
	install := render.Install{Namespace: "apps", Name: "shop"}
	if err := yaml.Unmarshal([]byte(values), &install.Values); err != nil {
		panic(err)
	}
	return install
}

func templatesOf(manifests []render.Manifest) map[string]string {
	texts := map[string]string{}
	for _, manifest := range manifests {
		if !manifest.CRDs && strings.TrimSpace(manifest.Text) != "" {
			texts[manifest.File] = manifest.Text
		}
	}
	return texts
}

// renderWithHelm takes the steps of Helm's install, with Helm's own code.
func renderWithHelm(tree fstest.MapFS, install render.Install) (map[string]string, error) {
	c, values := must(read(tree, ".")), copyTable(install.Values)
	if err := chartutil.ProcessDependencies(c, values); err != nil {
		return nil, err
	}
	options := common.ReleaseOptions{Name: install.Name, Namespace: install.Namespace, Revision: 1, IsInstall: true}
	top, err := util.ToRenderValuesWithSchemaValidation(c, values, options, new(must(capabilitiesOf(""))), install.SkipSchemaValidation)
	if err != nil {
		return nil, err
	}
	texts, err := engine.Render(c, top)
	for file, text := range texts {
		if strings.HasSuffix(file, "NOTES.txt") || strings.TrimSpace(text) == "" {
			delete(texts, file)
		}
	}
	return texts, err
}

func filesOf(name string) fstest.MapFS {
	tree := fstest.MapFS{}
	for _, file := range must(readFiles(os.DirFS(testCharts), name)) {
		tree[file.Name] = &fstest.MapFile{Data: file.Data}
	}
	return tree
}

func checkLikeHelm(t rapid.TB, c render.Chart, tree fstest.MapFS, install render.Install) (failed bool) {
	t.Helper()
	want, wantErr := renderWithHelm(tree, install)
	got, err := c.Render(context.Background(), install)
	if (err != nil) != (wantErr != nil) || err == nil && !reflect.DeepEqual(templatesOf(got), want) {
		t.Fatalf("got  %v, %v\nHelm %v, %v", templatesOf(got), err, want, wantErr)
	}
	return err != nil
}

func TestValuesAndDependenciesAreHelms(t *testing.T) {
	keys := rapid.SampledFrom(strings.Fields("db db replica cache backup global global tags enabled extras fast databases backups " +
		"size spare service labels region imported"))
	var values func(depth int) *rapid.Generator[table]
	values = func(depth int) *rapid.Generator[table] {
		value := rapid.SampledFrom([]any{true, false, false, nil, 3.0, "text"})
		if depth > 0 {
			value = rapid.OneOf(values(depth-1).AsAny(), values(depth-1).AsAny(), values(depth-1).AsAny(), value)
		}
		return rapid.MapOfN(keys, value, 0, 4)
	}
	c, tree := testChart("stack"), filesOf("stack")
	generator, rendered := rapid.OneOf(values(1), values(2), values(3)), 0
	const seeds = 400
	for seed := range seeds {
		install := installWith("")
		install.Values = generator.Example(seed)
		before := copyTable(install.Values)
		if !checkLikeHelm(t, c, tree, install) {
			rendered++
		}
		if !reflect.DeepEqual(table(install.Values), before) {
			t.Fatalf("the values changed from %v to %v", before, install.Values)
		}
	}
	if rendered < seeds/2 {
		t.Errorf("only %d of %d values could be rendered", rendered, seeds)
	}
}

func TestTemplatesAreHelms(t *testing.T) {
	const helpers = `{{ define "a" }}outer {{ .x }}{{ end }}{{ define "b" }}{{ include "a" . }}{{ end }}`
	for text, fails := range map[string]bool{
		`{{ toYaml .Values }} {{ mustToYaml .Values }} {{ toYamlPretty .Values }} {{ .Values.YAML }} {{ $.Values.YAML }}`:  false,
		`{{ toToml .Values }} {{ mustToToml .Values }} {{ toJson .Values }} {{ mustToJson .Values }}`:                      false,
		`{{ fromYaml "a: 1" }} {{ fromYaml "- a" }} {{ fromJsonArray "[1]" }} {{ fromToml "a = 1" }}`:                      false,
		`{{ .Values.none }}|{{ include "a" .Values.map | len }}|{{ tpl "{{ .none }}" .Values | len }}|{{ .Values.map }}`:   false,
		`{{ tpl "{{ define \"a\" }}inner{{ end }}{{ include \"b\" . }}" . }} {{ include "b" .Values }}`:                    false,
		`{{ tpl "{{ define \"c\" }}x{{ end }}" . }}|{{ tpl "" . }}|{{ tpl "{{ tpl \"{{ 1 }}\" . }}" . }}`:                  false,
		`{{ eq .Values.none nil }} {{ .Values.x | eq 1.0 }} {{ ne .Values.none "a" }} {{ eq .Values.x .Values.x }}`:        false,
		`{{ $_ := set . "root" . }}{{ $_ = set .Values "x" 2 }}{{ include "a" (dict "x" .root.root.Values.x) }}`:           false,
		`{{ typeOf . }} {{ typeOf .Values }} {{ typeOf .Release }} {{ .Chart }} {{ .Release }} {{ .Capabilities }}`:        false,
		`{{ range until 5 }}{{ if eq . 1 }}{{ continue }}{{ else if eq . 3 }}{{ break }}{{ end }}{{ . }}{{ end }}`:         false,
		`{{ printf "%5v %d %s" .Values.list 3 .Values.none }} {{ print 1 2 }} {{ html "<" }} {{ (semver "1.2.3").Minor }}`: false,
		`{{ .Files.Lines "f.txt" }} {{ .Files.Get "../x" }} {{ .Files.Get "/etc/hostname" }} {{ .Files.AsSecrets }}`:       false,
		`{{ dateInZone "15:04" 60 "UTC" }} {{ durationRound "90m" }} {{ merge (dict "a" 1) .Values.map }}`:                 false,
		`{{ tpl "{{ define \"c\" }}x{{ end }}" . }}{{ include "c" . }}`:                                                    true,
		`{{ mergeOverwrite (dict "x" 2 "map" (dict "l" 0)) .Values (dict "x" false) }}`:                                    false,
		`{{ mustMerge .Values (dict "x" 3 "y" nil) }}`:                                                                     false,
		`{{ required "needed" "" }}`: true,
		`{{ .Values.none.deeper }}`:  true,
		`{{ env "HOME" }}`:           true,
		`{{ expandenv "$HOME" }}`:    true,
		`{{ _tick }}`:                true,
	} {
		tree := chartFiles("templates/t.yaml", text, "templates/_h.tpl", helpers, "f.txt", "one\ntwo\n")
		install := installWith("{x: 1, list: [a, {b: c}], map: {k: v}}")
		if failed := checkLikeHelm(t, must(New(Options{}).Load(tree, ".")), tree, install); failed != fails {
			t.Errorf("%s: failed is %v", text, failed)
		}
	}
}

func TestGlobsAreHelms(t *testing.T) {
	const patterns = `* ** a/* a/** **.txt a/*/* ?.txt {a,b}.txt {a/*,*.md} [a-b].* [!a].txt [ab^]* a\.txt a.tx [ {a`
	for pattern := range strings.FieldsSeq(patterns) {
		tree := chartFiles("a.txt", "1", "b.txt", "2", "c.md", "3", "a/d.txt", "4", "a/b/e.txt", "5",
			"templates/t.yaml", "{{ (.Files.Glob `"+pattern+"`).AsConfig }}")
		if checkLikeHelm(t, must(New(Options{}).Load(tree, ".")), tree, installWith("")) {
			t.Errorf("%s failed", pattern)
		}
	}
	if matching := must(files{strings.Repeat("a", 200): nil}.Glob(strings.Repeat("{a*,*a}", 50) + "[b]")); len(matching) > 0 {
		t.Errorf("got %v", matching)
	}
}

func TestOutputIsThatOfHelmTemplate(t *testing.T) {
	if _, err := exec.LookPath("helm"); err != nil {
		t.Skip("helm is not on PATH")
	}
	documents := func(stream string) (found []string) {
		for document := range strings.SplitSeq("\n"+stream, "\n---\n") {
			if _, text, _ := strings.Cut(document, "\n"); strings.TrimSpace(text) != "" { // the first line names the source
				found = append(found, strings.TrimSpace(text))
			}
		}
		return slices.Sorted(slices.Values(found))
	}
	for _, test := range []struct{ chart, values string }{
		{"web", "{}"},
		{"web", "{replicas: 3, ingress: {enabled: true}, resources: {limits: null}, env: {REGION: '⟨?Cluster.status.region⟩'}}"},
		{"stack", "{}"},
		{"stack", "{tags: {fast: true}, replica: {enabled: true, size: 9}, db: {enabled: false}, global: {backups: false}}"},
	} {
		command := exec.Command("helm", "template", "shop", filepath.Join(testCharts, test.chart),
			"--namespace=apps", "--include-crds", "--kube-version=1.31.2", "--values=-")
		command.Stdin = strings.NewReader(test.values)
		want := documents(string(must(command.Output())))
		install := installWith(test.values)
		install.KubeVersion = "v1.31.2"
		var stream strings.Builder
		for _, manifest := range must(testChart(test.chart).Render(t.Context(), install)) {
			fmt.Fprintf(&stream, "\n---\n# %s\n%s", manifest.File, manifest.Text)
		}
		if got := documents(stream.String()); len(got) == 0 || !slices.Equal(got, want) {
			t.Errorf("%v:\ngot  %q\nwant %q", test, got, want)
		}
	}
}

func TestFilesInOrder(t *testing.T) {
	var got []string
	for _, manifest := range must(testChart("stack").Render(t.Context(), installWith("{}"))) {
		got = append(got, fmt.Sprint(manifest.File, " ", manifest.CRDs))
	}
	want := []string{
		"stack/charts/db/crds/tables.yaml true", "stack/charts/db/charts/backup/templates/values.yaml false",
		"stack/charts/db/templates/values.yaml false", "stack/templates/values.yaml false",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestRenderingsDoNotAffectEachOther(t *testing.T) {
	const text = `{{ .Values }} {{ .Chart.Name }} {{ .Chart.Annotations }} {{ .Release.Name }} {{ .Files }}
		{{ $_ := set .Values.map "k" .Values.n }}{{ $_ = set .Chart "Name" "x" }}{{ $_ = set .Release "Name" "x" }}
		{{ $_ = mergeOverwrite (dict "a" .Chart.Annotations) (dict "a" (split "," "x")) }}
		{{ randAlphaNum 9 }} {{ randAlpha 3 }} {{ randAscii 3 }} {{ randNumeric 3 }} {{ randBytes 3 }} {{ randInt 5 9999 }} {{ uuidv4 }}
		{{ now }} {{ date "15:04:05.000000" "" }} {{ ago 0 }} {{ htmlDate now }} {{ durationRound now }} {{ shuffle "abcdefgh" }}
		{{ $ca := genCA "ca" 1 }}{{ $ca = buildCustomCert (b64enc $ca.Cert) (b64enc $ca.Key) }}{{ (genSignedCert "x" nil nil 1 $ca).Cert }}
		{{ genSelfSignedCert "x" nil nil 1 }} {{ genCAWithKey "x" 1 (genPrivateKey "rsa") }} {{ htpasswd "a" "b" }} {{ bcrypt "a" }}
		{{ encryptAES "a" "b" }} {{ keys .Chart }} {{ values .Release }}`
	tree := chartFiles("templates/t.yaml", text, "values.yaml", "map: {k: v}",
		"Chart.yaml", "{apiVersion: v2, name: c, version: 1.0.0, annotations: {a: b}}")
	shared := must(New(Options{}).Load(tree, "."))
	parallel.Limited(4, 40, func(i int) {
		install := installWith(fmt.Sprintf("{n: %d}", i))
		want := must(must(New(Options{}).Load(tree, ".")).Render(t.Context(), install))
		if got := must(shared.Render(t.Context(), install)); !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}

func TestRandomValuesDifferWithinAFile(t *testing.T) {
	c := must(New(Options{}).Load(chartFiles("templates/t.yaml", `{{ range 3 }}{{ randAlpha 8 }} {{ end }}`), "."))
	words := strings.Fields(must(c.Render(t.Context(), installWith("")))[0].Text)
	if len(slices.Compact(words)) != 3 || len(words[0]) != 8 {
		t.Errorf("got %q", words)
	}
}

func BenchmarkRender(b *testing.B) {
	for _, name := range []string{"web", "stack"} {
		c, tree := testChart(name), filesOf(name)
		install := func(i int) render.Install {
			return render.Install{Namespace: "apps", Name: "shop", Values: table{"env": table{"REGION": fmt.Sprint("region-", i)}}}
		}
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				must(c.Render(b.Context(), install(i)))
			}
		})
		b.Run(name+" with Helm's engine", func(b *testing.B) {
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				must(renderWithHelm(tree, install(i)))
			}
		})
	}
}
