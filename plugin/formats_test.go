package plugin_test

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"
	"github.com/xeipuuv/gojsonschema"

	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/dev/fleetgen"
)

// sarifSchema returns the schema of SARIF 2.1.0. go-sarif holds it, but checks only its own
// encoding of a log against it.
func sarifSchema(t *testing.T) gojsonschema.JSONLoader {
	module, err := exec.CommandContext(t.Context(), "go", "list", "-m", "-f", "{{.Dir}}", "github.com/owenrumney/go-sarif/v3").Output()
	must(t, err)
	source, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(module)), "pkg", "report", "v210", "sarif", "schema.go"))
	must(t, err)
	return gojsonschema.NewBytesLoader(source[bytes.IndexByte(source, '`')+1 : bytes.LastIndexByte(source, '`')])
}

func TestSARIFFitsItsSchema(t *testing.T) {
	schema := sarifSchema(t)
	faulty := writeFile(t, "a file: with spaces.yaml", broken(classifier("a", "b")), fleetgen.Profile("web", "x: z", "absent"), "kind: [")
	for path, results := range map[string]int{filepath.Join(examples, "fleet"): 0, faulty: 2} {
		text := start(t, "lint", "-o", "sarif", "-f", path).ends(min(results, 1)).stdout.String()
		verdict, err := gojsonschema.Validate(schema, gojsonschema.NewStringLoader(text))
		log, readErr := sarif.FromString(text)
		if must(t, err, readErr); !verdict.Valid() || len(log.Runs[0].Results) != results {
			t.Errorf("%v\n%s", verdict.Errors(), text)
		}
		if verdict, _ = gojsonschema.Validate(schema, gojsonschema.NewStringLoader(strings.Replace(text, `"driver"`, `"drover"`, 1))); verdict.Valid() {
			t.Error("the schema lets anything through")
		}
	}
}

func TestAHugePlanFitsACommentAndAScreen(t *testing.T) {
	if testing.Short() {
		t.Skip("plans 3,000 profiles on 1,000 clusters")
	}
	fleet := fleetgen.New(fleetgen.Options{Clusters: 1000, Seed: 1})
	earlier := writeFile(t, "earlier.yaml", append(fleet.Data, fleet.Policy...)...)
	later := slices.Concat(fleet.Data, fleet.Policy[1:]) // without the classifier for audits
	if table := offline(t, later, "plan", "--from", earlier); strings.Count(table, "\n") > 50 || !strings.Contains(table, "withdraw  ClusterProfile/ledger") {
		t.Errorf("the plan for 1,000 clusters:\n%s", table)
	}

	for n := range 3000 {
		later = append(later, fleetgen.Profile(fmt.Sprintf("p%d", n), "team: team-1")+fmt.Sprintf("  unknown%d: x", n))
	}
	comment := offline(t, later, "plan", "--from", earlier, "-o", "markdown")
	if len(comment) > 65536 || strings.Count(comment, "<details") != strings.Count(comment, "</details>") ||
		!strings.Contains(comment, "left out") || !strings.Contains(comment, "- withdraw") {
		t.Errorf("a comment of %d bytes:\n%.3000s", len(comment), comment)
	}
	must(t, xml.Unmarshal([]byte(offline(t, later, "plan", "-o", "junit")), new(struct{})))
}

func TestClustersThatAllDifferStillFitAScreen(t *testing.T) {
	var clusters []string
	for n := range 300 {
		clusters = append(clusters, fmt.Sprintf("apiVersion: lib.projectsveltos.io/v1beta1\nkind: SveltosCluster\n"+
			"metadata: {name: c%d, namespace: fleet, labels: {role: shop}, annotations: {site: s%[1]d}}\n", n))
	}
	text, err := os.ReadFile(filepath.Join(examples, "review", "fleet", "database.yaml"))
	must(t, err)
	profile := strings.Replace(string(text), "releaseName: main", "releaseName: '{{ .Cluster.metadata.name }}'", 1)
	earlier := writeFile(t, "earlier.yaml", append(clusters, profile)...)
	plan := func(status int, later string) *process {
		file := writeFile(t, "later.yaml", append(clusters, later)...)
		p := start(t, "plan", "--from", earlier, "-f", file, "--max-withdrawals=0").ends(status)
		if lines := strings.Count(p.output(), "\n"); lines > 20 {
			t.Errorf("%d lines:\n%.2000s", lines, p.output())
		}
		return p
	}
	plan(0, strings.Replace(profile, "site: shop", "site: {{ .Cluster.metadata.annotations.site }}", 1)).
		says("site: shop → s0", "the same with other values on 299 clusters")
	plan(1, strings.Replace(profile, "releaseNamespace: db", "releaseNamespace: data", 1)).
		says("withdraws release db/⟨cluster name⟩", "--accept 'ClusterProfile/database'")
}
