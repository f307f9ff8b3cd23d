package main

import (
	"cmp"
	"fmt"

	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/dev/fleetgen"
)

// tenfold times shapes whose cost could grow faster than their size. In each, one resource goes from every cluster.
func (b *bench) tenfold() error {
	heading("Ten times the size", "what", "time", "against", "time", "ratio")
	shapes := []struct {
		name  string
		state func(size, resources int) []string
	}{
		{"clusters, with a profile for each", profileForEach},
		{"clusters, with a templated reference for each", referenceForEach},
		{"resources in one ConfigMap", oneLargePayload},
		{"profiles that a trigger generates", profileForEachEvent},
		{"clusters under a trigger and a promotion", generatedEverywhere},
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

// profileForEachEvent has the management cluster deploy something for each of the others.
func profileForEachEvent(size, resources int) []string {
	documents := append(fleetgen.Trigger("role: hub", "{group: lib.projectsveltos.io, version: v1beta1, kind: SveltosCluster}", resources),
		"apiVersion: lib.projectsveltos.io/v1beta1\nkind: SveltosCluster\nmetadata: {name: mgmt, namespace: mgmt, labels: {role: hub}}\n")
	for i := range size {
		documents = append(documents, namedCluster(fmt.Sprint("c", i)))
	}
	return documents
}

func generatedEverywhere(size, resources int) []string {
	documents := append(fleetgen.Trigger("team: shop", `{group: "", version: v1, kind: Namespace}`, resources),
		fleetgen.Promotion("staged", "team: shop", "staged"), fleetgen.Payload("staged", resources))
	for i := range size {
		documents = append(documents, namedCluster(fmt.Sprint("c", i)))
	}
	return documents
}
