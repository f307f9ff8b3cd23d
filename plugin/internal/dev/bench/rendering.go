package main

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/dev/fleetgen"
)

const renderedClusters = 1000

// rendering times plans that render. It needs helm, which makes the chart and is its baseline.
func (b *bench) rendering() error {
	helm, err := exec.LookPath("helm")
	if err != nil {
		return fmt.Errorf("the part rendering needs helm: %w", err)
	}
	if err := b.createCharts(helm); err != nil {
		return err
	}
	heading("Plans that render", "what", "time", "against", "time", "ratio")
	return cmp.Or(b.oneLabel(), b.newChartVersions(helm), b.kustomizations())
}

// planOf writes two states, and returns the plan between them, which must say something.
func (b *bench) planOf(name string, earlier, later []string, says string) (program, error) {
	from, fromErr := b.write(name+"-earlier.yaml", strings.Join(earlier, "---\n"))
	to, toErr := b.write(name+"-later.yaml", strings.Join(later, "---\n"))
	p := b.plugin("plan", "--from", from, "-f", to, "--charts", filepath.Join(b.dir, "charts"))
	p.check = func(stdout []byte) error {
		if !strings.Contains(string(stdout), says) || strings.Contains(string(stdout), "unknown") {
			return fmt.Errorf("the plan %s does not say %q:\n%.2000s", name, says, stdout)
		}
		return nil
	}
	return p, cmp.Or(fromErr, toErr, os.MkdirAll(filepath.Join(b.dir, "charts"), 0o755))
}

// renderedFleet has ten templated profiles, and a chart with these values on every cluster.
func (b *bench) renderedFleet(chart, version, values string) []string {
	fleet := fleetgen.New(fleetgen.Options{Clusters: renderedClusters, Seed: b.seed})
	documents := slices.Concat(fleet.Data, fleet.Policy, []string{fleetgen.ChartProfile(chart, version, values)})
	for n := range 10 {
		name := fmt.Sprintf("settings-%d", n)
		documents = append(documents, fleetgen.PolicyProfile(name, fleetgen.Everywhere, name), fleetgen.Payload(name, 3))
	}
	return documents
}

const ownValues = `podLabels: {cluster: "{{ .Cluster.metadata.name }}", size: "{{ .Cluster.metadata.labels.size }}"}`

func (b *bench) oneLabel() error {
	earlier := b.renderedFleet("shop", "0.1.0", ownValues)
	later := slices.Clone(earlier)
	first := slices.IndexFunc(later, func(document string) bool { return strings.Contains(document, "  size: large\n") })
	later[first] = strings.Replace(later[first], "  size: large\n", "  size: small\n", 1)
	plan, err := b.planOf("one-label", earlier, later, "on 1 of 1000 clusters")
	if err != nil {
		return err
	}
	path := filepath.Join(b.dir, "one-label-later.yaml")
	_, _, cluster := fleetgen.Cluster(0)
	classify := b.plugin("classify", "-f", path)
	template := b.plugin("template", cluster, "--profile", "shop,settings-0", "-f", path, "--charts", filepath.Join(b.dir, "charts"))
	return cmp.Or(
		b.pair("plan of one label", plan, "classify", classify),
		b.pair("template of one cluster", template, "classify", classify),
		b.pair("lint, which renders all content",
			b.plugin("lint", "-f", path, "--charts", filepath.Join(b.dir, "charts")), "classify", classify),
	)
}
