package plugin_test

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/kustomize/kyaml/fn/runtime/runtimeutil"
	"sigs.k8s.io/kustomize/kyaml/kio"
	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// renderAsKpt runs the function as kpt does, with the same library: on every file of a package,
// the Kptfile too, and writing the items back in place.
func renderAsKpt(t *testing.T, folder string, settings map[string]any) {
	t.Helper()
	config, err := yaml.FromMap(map[string]any{"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{"name": "function-input"}, "data": settings})
	must(t, err)
	files := &kio.LocalPackageReadWriter{PackagePath: folder, MatchFilesGlob: []string{"*.yaml", "Kptfile"}, PreserveSeqIndent: true}
	function := &runtimeutil.FunctionFilter{FunctionConfig: config, GlobalScope: true, Run: func(in io.Reader, out io.Writer) error {
		cmd := exec.CommandContext(t.Context(), "sveltos-fn")
		cmd.Stdin, cmd.Stdout = in, out
		return cmd.Run()
	}}
	must(t, kio.Pipeline{Inputs: []kio.Reader{files}, Filters: []kio.Filter{function}, Outputs: []kio.Writer{files}}.Execute())
}

func TestTheKptExampleRendersInPlace(t *testing.T) {
	for _, settings := range []map[string]any{{"mode": "render"}, {"reports": "true"}} {
		folder := t.TempDir()
		must(t, os.CopyFS(folder, os.DirFS(filepath.Join(examples, "kpt"))), os.WriteFile(filepath.Join(folder, "kustomization.yaml"),
			[]byte("apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n"), 0o600))
		renderAsKpt(t, folder, settings)
		first := contentOf(t, folder)
		for _, want := range []string{"# Kptfile\n", "kind: Kustomization", "name: shop # the only one so far", "  labels:\n    backup: nightly\n"} {
			if !strings.Contains(first, want) || strings.Contains(first, "ClassifierReport") != (settings["reports"] != nil) {
				t.Fatalf("no %q, or the wrong reports:\n%s", want, first)
			}
		}
		renderAsKpt(t, folder, settings)
		wantText(t, contentOf(t, folder), first)

		must(t, os.Remove(filepath.Join(folder, "orders.yaml")))
		renderAsKpt(t, folder, settings)
		if after := contentOf(t, folder); strings.Contains(after, "  labels:\n    backup") || strings.Contains(after, "ClassifierReport") {
			t.Errorf("the label or its report outlives its cause:\n%s", after)
		}
	}
}

func TestAKillDuringInPlaceLeavesEachFileWhole(t *testing.T) {
	folder, documents := t.TempDir(), []string{classifier("tier", "gold")}
	const clusters = 300
	for n := range clusters {
		name := fmt.Sprintf("c%d", n)
		documents = append(documents, fact("gold", name))
		must(t, os.WriteFile(filepath.Join(folder, name+".yaml"), []byte(sveltosCluster(name)), 0o600))
	}
	policy := writeFile(t, "policy.yaml", documents...)
	run := start(t, "render", "--in-place", "-f", folder, "-f", policy)
	for writing := false; !writing && !strings.Contains(run.output(), "wrote"); time.Sleep(time.Millisecond) {
		entries, _ := os.ReadDir(folder)
		writing = len(entries) > clusters
	}
	_, _ = run.cmd.Process.Kill(), run.cmd.Wait()
	start(t, "classify", "-f", folder, "-f", policy).ends(0).says("300 clusters", "!warning")
	start(t, "render", "--in-place", "-f", folder, "-f", policy).ends(0)
	start(t, "render", "--check", "-f", folder, "-f", policy).ends(0)
}
