package main

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"
)

// parts is how many charts the umbrella chart holds.
const parts = 10

func (b *bench) chart(version, name string) string {
	return filepath.Join(b.dir, "charts", version, name)
}

// createCharts writes two versions of "shop", which is the chart of `helm create`, and of "mall", an umbrella of such charts.
func (b *bench) createCharts(helm string) (err error) {
	for _, version := range []string{"0.1.0", "0.2.0"} {
		err = cmp.Or(err, b.createChart(helm, b.chart(version, "shop"), version), b.createChart(helm, b.chart(version, "mall"), version))
		for n := range parts {
			err = cmp.Or(err, b.createChart(helm, b.chart(version, fmt.Sprint("mall/charts/part", n)), version))
		}
	}
	return err
}

func (b *bench) createChart(helm, folder, version string) error {
	if err := os.MkdirAll(filepath.Dir(folder), 0o755); err != nil {
		return err
	}
	if output, err := exec.CommandContext(b.ctx, helm, "create", folder).CombinedOutput(); err != nil {
		return fmt.Errorf("helm create: %w: %s", err, output)
	}
	metadata := fmt.Sprintf("apiVersion: v2\nname: %s\nversion: %s\n", filepath.Base(folder), version)
	return os.WriteFile(filepath.Join(folder, "Chart.yaml"), []byte(metadata), 0o644)
}

func (b *bench) newChartVersions(helm string) error {
	values, err := b.write("values.yaml", "podLabels: {cluster: c000001, size: large}\n")
	if err != nil {
		return err
	}
	for i, shape := range []struct {
		name, chart, values string
		flags               []string
	}{
		{"each cluster's own values", "shop", ownValues, nil},
		{"the same with --diff", "shop", ownValues, []string{"--diff"}},
		{"shared values", "shop", "replicaCount: 2", nil},
		{"an umbrella of 11 charts, with own values for one", "mall", ownValues, nil},
	} {
		earlier, later := b.renderedFleet(shape.chart, "0.1.0", shape.values), b.renderedFleet(shape.chart, "0.2.0", shape.values)
		plan, err := b.planOf(fmt.Sprint("version-", i), earlier, later, "0.1.0 → 0.2.0")
		if err != nil {
			return err
		}
		plan.args = append(plan.args, shape.flags...)
		once := program{args: []string{helm, "template", shape.chart, b.chart("0.2.0", shape.chart), "-f", values}}
		if err := b.againstEach("a new chart version: "+shape.name, plan, "helm template", once); err != nil {
			return err
		}
	}
	return nil
}

// againstEach times a plan against a program that runs for each cluster and state, as if on every core at once and with no loss by that.
func (b *bench) againstEach(name string, plan program, baselineName string, once program) error {
	medians, err := b.race(plan, once)
	if err == nil {
		all := medians[1].time * 2 * renderedClusters / time.Duration(runtime.GOMAXPROCS(0))
		share := fmt.Sprintf("1/%.0f", all.Seconds()/medians[0].time.Seconds())
		row(name, short(medians[0].time), baselineName+" for each", short(all), share)
	}
	return err
}
