package main

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/dev/fleetgen"
)

const renderedClusters = 1000

// rendering times plans that render. It needs helm, which makes the chart and is its baseline.
func (b *bench) rendering() error {
	helm, err := exec.LookPath("helm")
	if err != nil {
		return fmt.Errorf("the part rendering needs helm: %w", err)
	}
	for _, version := range []string{"0.1.0", "0.2.0"} {
		if err := b.createChart(helm, version); err != nil {
			return err
		}
	}
	heading("Plans that render", "what", "time", "against", "time", "ratio")
	return cmp.Or(b.oneLabel(), b.newChartVersion(helm), b.tenfold())
}

func (b *bench) chart(version string) string { return filepath.Join(b.dir, "charts", version, "shop") }

// createChart writes the chart of `helm create`, whose labels hold its version.
func (b *bench) createChart(helm, version string) error {
	if err := os.MkdirAll(filepath.Dir(b.chart(version)), 0o755); err != nil {
		return err
	}
	if output, err := exec.CommandContext(b.ctx, helm, "create", b.chart(version)).CombinedOutput(); err != nil {
		return fmt.Errorf("helm create: %w: %s", err, output)
	}
	return os.WriteFile(filepath.Join(b.chart(version), "Chart.yaml"), []byte("apiVersion: v2\nname: shop\nversion: "+version+"\n"), 0o644)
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
	return p, cmp.Or(fromErr, toErr)
}

// renderedFleet has ten templated profiles, and a chart with these values on every cluster.
func (b *bench) renderedFleet(version, values string) []string {
	fleet := fleetgen.New(fleetgen.Options{Clusters: renderedClusters, Seed: b.seed})
	documents := slices.Concat(fleet.Data, fleet.Policy, []string{fleetgen.ChartProfile("shop", version, values)})
	for n := range 10 {
		name := fmt.Sprintf("settings-%d", n)
		documents = append(documents, fleetgen.PolicyProfile(name, fleetgen.Everywhere, name), fleetgen.Payload(name, 3))
	}
	return documents
}

const ownValues = `podLabels: {cluster: "{{ .Cluster.metadata.name }}", size: "{{ .Cluster.metadata.labels.size }}"}`

func (b *bench) oneLabel() error {
	earlier := b.renderedFleet("0.1.0", ownValues)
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
	return cmp.Or(b.pair("plan of one label", plan, "classify", classify), b.pair("template of one cluster", template, "classify", classify))
}

func (b *bench) newChartVersion(helm string) error {
	values, err := b.write("values.yaml", "podLabels: {cluster: c000001, size: large}\n")
	if err != nil {
		return err
	}
	once := program{args: []string{helm, "template", "shop", b.chart("0.2.0"), "-f", values}}
	for _, shape := range []struct{ name, values string }{{"each cluster's own values", ownValues}, {"shared values", "replicaCount: 2"}} {
		name := strings.Fields(shape.name)[0]
		plan, err := b.planOf(name, b.renderedFleet("0.1.0", shape.values), b.renderedFleet("0.2.0", shape.values), "0.1.0 → 0.2.0")
		if err != nil {
			return err
		}
		medians, err := b.race(plan, once)
		if err != nil {
			return err
		}
		// As if helm ran on every core at once, and lost nothing by that.
		all := medians[1].time * 2 * renderedClusters / time.Duration(runtime.GOMAXPROCS(0))
		row("plan of a new chart version, "+shape.name, short(medians[0].time), "helm template for each cluster and state", short(all),
			fmt.Sprintf("1/%.0f", all.Seconds()/medians[0].time.Seconds()))
	}
	return nil
}

// tenfold times shapes whose cost could grow faster than their size. In each, one resource goes from every cluster.
func (b *bench) tenfold() error {
	shapes := []struct {
		name  string
		state func(size, resources int) []string
	}{
		{"clusters, with a profile for each", profileForEach},
		{"clusters, with a templated reference for each", referenceForEach},
		{"resources in one ConfigMap", oneLargePayload},
	}
	for i, shape := range shapes {
		large, largeErr := b.planOf(fmt.Sprint("large-", i), shape.state(10_000, 2), shape.state(10_000, 1), "withdraw")
		small, smallErr := b.planOf(fmt.Sprint("small-", i), shape.state(1000, 2), shape.state(1000, 1), "withdraw")
		if err := cmp.Or(largeErr, smallErr); err != nil {
			return err
		}
		if err := b.pair("plan of 10,000 "+shape.name, large, "1,000 of them", small); err != nil {
			return err
		}
	}
	return nil
}

func namedCluster(name string) string {
	return "apiVersion: lib.projectsveltos.io/v1beta1\nkind: SveltosCluster\n" +
		"metadata: {name: " + name + ", namespace: fleet, labels: {team: shop, name: " + name + "}}\n"
}

func profileForEach(size, resources int) (documents []string) {
	for i := range size {
		name := fmt.Sprint("c", i)
		profile := fleetgen.PolicyProfile(name, "matchLabels: {name: "+name+"}", name)
		documents = append(documents, namedCluster(name), profile, fleetgen.Payload(name, resources))
	}
	return documents
}

func referenceForEach(size, resources int) []string {
	documents := []string{fleetgen.PolicyProfile("own", fleetgen.Everywhere, `"{{ .Cluster.metadata.name }}"`)}
	for i := range size {
		name := fmt.Sprint("c", i)
		documents = append(documents, namedCluster(name), fleetgen.Payload(name, resources))
	}
	return documents
}

func oneLargePayload(size, resources int) []string {
	return []string{namedCluster("c"), fleetgen.PolicyProfile("all", fleetgen.Everywhere, "all"), fleetgen.Payload("all", size+resources)}
}
