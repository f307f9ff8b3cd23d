package plugin_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/kubectl-sveltos/kubectl-sveltos/plugin"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/dev/fleetgen"
)

// templateLine returns one line of a template. Those that open a block have to be closed.
func templateLine(random *rand.Rand, opens bool) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	if opens {
		return "{{ " + pick("if $.Cluster.status.a", "if not $.Cluster.status.a", "if $.Cluster.status.b",
			"if or $.Cluster.status.a $.Cluster.status.b", "if and $.Cluster.status.a $.Cluster.status.b", "if $.Cluster.status.list",
			"range $item := $.Cluster.status.list", "range $item := rest $.Cluster.status.list", `if eq $item "y"`) + " }}"
	}
	name := pick("one", "two", "{{ $item }}", "{{ $item | repeat 2 }}")
	return fmt.Sprintf("---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: %q}, data: {v: v%d}}", name, random.IntN(2))
}

// branchingTemplates returns a template, and the same with one line changed or dropped.
func branchingTemplates(random *rand.Rand) (before, after []string) {
	var block func(depth int)
	block = func(depth int) {
		for range 1 + random.IntN(2) {
			opens := depth < 2 && random.IntN(2) == 0
			if before = append(before, templateLine(random, opens)); !opens {
				continue
			}
			if block(depth + 1); random.IntN(3) == 0 {
				before = append(before, "{{ else }}", templateLine(random, false))
			}
			before = append(before, "{{ end }}")
		}
	}
	block(0)
	after = slices.Clone(before)
	switch at := random.IntN(len(after)); {
	case strings.HasPrefix(after[at], "{{ e"):
		after[at] = templateLine(random, false) + "\n" + after[at]
	case strings.HasPrefix(after[at], "---") && random.IntN(2) == 0:
		after[at] = ""
	default:
		after[at] = templateLine(random, strings.HasPrefix(after[at], "{{"))
	}
	return before, after
}

// The plan for clusters whose status is not known is held to the plan for clusters with every status.
func TestNoStatusLosesWhatAnUnknownOnePasses(t *testing.T) {
	var clusters strings.Builder
	for i := range 16 {
		fmt.Fprintf(&clusters, "---\napiVersion: lib.projectsveltos.io/v1beta1\nkind: SveltosCluster\n"+
			"metadata: {name: c%d, namespace: fleet, labels: {env: prod}}\nstatus: {a: %t, b: %t, list: [%s]}\n",
			i, i&1 == 0, i&2 == 0, []string{"", "x", "x, 'y'", "x, z, 'y'"}[i>>2])
	}
	state := func(lines []string, more string) string {
		return writeFile(t, "state.yaml", "apiVersion: config.projectsveltos.io/v1beta1\nkind: ClusterProfile\nmetadata: {name: web}\n"+
			"spec:\n  clusterSelector: {matchLabels: {env: prod}}\n  policyRefs: [{kind: ConfigMap, namespace: default, name: web}]\n---\n"+
			"apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web, namespace: default, annotations: {projectsveltos.io/template: x}}\n"+
			"data:\n  all.yaml: |\n"+fleetgen.Indent("{{ $item := \"none\" }}\n"+strings.Join(lines, "\n")+"\n", 4)+more)
	}
	verdicts := map[[2]bool]int{}
	for seed := range uint64(150) {
		before, after := branchingTemplates(rand.New(rand.NewPCG(seed, 0)))
		plan := func(clusters string) (passes, loses bool) {
			var report strings.Builder
			args := []string{"kubectl-sveltos", "plan", "--from", state(before, clusters), "-f", state(after, clusters), "--max-withdrawals=0"}
			return plugin.Main(args, nil, &report, io.Discard) == 0, strings.Contains(report.String(), "too-many-withdrawals")
		}
		passes, _ := plan("")
		_, loses := plan(clusters.String())
		if verdicts[[2]bool{passes, loses}]++; passes && loses {
			t.Errorf("seed %d: a loss passes, from\n%s\nto\n%s", seed, strings.Join(before, "\n"), strings.Join(after, "\n"))
		}
	}
	if harmless, harmful := verdicts[[2]bool{true, false}], verdicts[[2]bool{false, true}]; harmless < 30 || harmful < 30 {
		t.Errorf("%d edits pass and %d lose something, which is too few to tell", harmless, harmful)
	}
}
