package main

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/dev/fleetgen"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/dev/testenv"
)

// pair times a program against another, and prints one row.
func (b *bench) pair(name string, measured program, baselineName string, baseline program) error {
	medians, err := b.race(measured, baseline)
	if err == nil {
		row(name, short(medians[0].time), baselineName, short(medians[1].time), ratio(medians[0].time, medians[1].time))
	}
	return err
}

func (b *bench) features() error {
	heading("Features against their own baselines", "what", "time", "against", "time", "ratio")
	tools, err := testenv.Tools()
	small, _, smallErr := b.generate("size-10", fleetgen.Options{Clusters: 10})
	large, _, largeErr := b.generate("size-10000", fleetgen.Options{Clusters: 10_000})
	if err := cmp.Or(err, smallErr, largeErr); err != nil {
		return err
	}
	kubectl := program{args: []string{filepath.Join(tools, "kubectl"), "version", "--client"}}
	for _, command := range []string{"render", "classify", "plan", "lint"} {
		err = cmp.Or(err, b.pair(command+", 10 clusters", b.plugin(command, "-f", small.path), "kubectl version --client", kubectl))
	}
	example := filepath.Join(testenv.Root(), "testdata", "examples", "fleet")
	for _, file := range []string{"classifiers/production.yaml", "profiles/certs.yaml"} {
		lint := b.plugin("lint", "-f", filepath.Join(example, file))
		err = cmp.Or(err, b.pair("lint of "+filepath.Base(file), lint, "version", b.plugin("version")))
	}
	return cmp.Or(err,
		b.pair("plan, 10,000 clusters", b.plugin("plan", "-f", large.path), "classify", b.plugin("classify", "-f", large.path)),
		b.graphs(), b.health(), b.suite(example))
}

func (b *bench) graphs() error {
	graph := func(count, needs int) (program, error) {
		documents := fleetgen.New(fleetgen.Options{Clusters: 10}).Data
		var names []string
		for i := range count {
			name := fmt.Sprintf("p%d", i)
			documents, names = append(documents, fleetgen.Profile(name, "team: team-0", names[max(i-needs, 0):]...)), append(names, name)
		}
		path, err := b.write(fmt.Sprintf("graph-%d-%d.yaml", count, needs), strings.Join(documents, "---\n"))
		return b.plugin("plan", "-f", path, "--from", path), err
	}
	for _, shape := range []struct {
		name  string
		needs int
	}{{"in a chain", 1}, {"with 50 prerequisites each", 50}} {
		long, longErr := graph(1000, shape.needs)
		brief, briefErr := graph(250, shape.needs)
		if err := cmp.Or(longErr, briefErr, b.pair("plan --from, 1,000 profiles "+shape.name, long, "250 of them", brief)); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) health() error {
	const clusters, checks, objects = 1000, 12, 3
	var documents []string
	for n := range checks {
		test := "evaluateCEL:\n    - {name: up, rule: resource.status.availableReplicas == resource.spec.replicas}"
		if n%2 == 0 {
			test = "script: |\n      function evaluate()\n        local up = obj.status.availableReplicas or 0\n" +
				"        return {healthy = up == obj.spec.replicas, message = up .. \" are up\"}\n      end"
		}
		documents = append(documents, fleetgen.Profile(fmt.Sprintf("app-%d", n), "checked: 'yes'")+fmt.Sprintf(
			"  validateHealths:\n  - name: up\n    featureID: Helm\n"+
				"    group: apps\n    version: v1\n    kind: Deployment\n    namespace: app-%d\n    %s\n", n, test))
	}
	for index := range clusters {
		name := fmt.Sprintf("c%d", index)
		snapshot := "apiVersion: kubectl-sveltos.io/v1alpha1\nkind: ClusterSnapshot\nmetadata:\n  name: " + name +
			"\nspec:\n  cluster: {kind: SveltosCluster, namespace: fleet, name: " + name + "}\n  objects:\n"
		for n := range checks * objects {
			snapshot += fmt.Sprintf("  - apiVersion: apps/v1\n    kind: Deployment\n"+
				"    metadata:\n      name: part-%d\n      namespace: app-%d\n"+
				"    spec:\n      replicas: 2\n    status:\n      availableReplicas: 2\n", n, n/objects)
		}
		documents = append(documents, snapshot,
			"apiVersion: lib.projectsveltos.io/v1beta1\nkind: SveltosCluster\n"+
				"metadata:\n  name: "+name+"\n  namespace: fleet\n  labels: {checked: 'yes'}\n")
	}
	path, err := b.write("health.yaml", strings.Join(documents, "---\n"))
	// rbac reads the files, and with no classifier does nothing else.
	return cmp.Or(err, b.pair("validate, 1,000 clusters × 12 checks × 3 objects",
		b.plugin("validate", "-f", path), "reading the files", b.plugin("rbac", "-f", path)))
}

func (b *bench) suite(example string) error {
	cases := func(count int) (program, error) {
		fixture, _ := filepath.Rel(b.dir, example)
		text := "apiVersion: kubectl-sveltos.io/v1alpha1\nkind: Test\nmetadata: {name: many}\nspec:\n  files: [" + fixture + "]\n  cases:\n"
		for n := range count {
			text += fmt.Sprintf("  - name: case-%d\n    expect: {profiles: {oslo: [certs, ingress]}}\n", n)
		}
		path, err := b.write(fmt.Sprintf("suite-%d.yaml", count), text)
		return b.plugin("test", path), err
	}
	many, manyErr := cases(1000)
	one, oneErr := cases(1)
	return cmp.Or(manyErr, oneErr, b.pair("test, 1,000 cases", many, "one case", one))
}
