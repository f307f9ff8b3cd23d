package suite

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine"
)

func TestCasesShareCompiledScripts(t *testing.T) {
	folder := t.TempDir()
	if err := os.CopyFS(filepath.Join(folder, "fleet"), os.DirFS("../../testdata/examples/fleet")); err != nil {
		t.Fatal(err)
	}
	compiledFor := func(cases int) int {
		text := "apiVersion: kubectl-sveltos.io/v1alpha1\nkind: Test\nmetadata: {name: many}\nspec:\n  files: [fleet]\n  cases:\n"
		for n := range cases {
			text += fmt.Sprintf("  - {name: c%d, objects: [{apiVersion: v1, kind: ConfigMap, metadata: {name: c%[1]d}}], expect: {profiles: {oslo: [certs, ingress]}}}\n", n)
		}
		if err := os.WriteFile(filepath.Join(folder, "test.yaml"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		runner := &Runner{Engine: engine.New(engine.Options{}), Only: regexp.MustCompile("")}
		report, _, err := runner.Run(t.Context(), []string{filepath.Join(folder, "test.yaml")})
		if err != nil || len(report.Tests) != cases || len(report.Findings) > 0 {
			t.Fatalf("%v: %+v", err, report)
		}
		return runner.Engine.Compiled()
	}
	if one, many := compiledFor(1), compiledFor(1000); one == 0 || many != one {
		t.Errorf("one case compiles %d scripts, and 1,000 compile %d", one, many)
	}
}
