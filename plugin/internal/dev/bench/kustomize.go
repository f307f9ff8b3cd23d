package main

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/dev/fleetgen"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/dev/testenv"
)

// kustomizations times a plan in which one kustomization on every cluster changes.
func (b *bench) kustomizations() error {
	fleet := fleetgen.New(fleetgen.Options{Clusters: renderedClusters, Seed: b.seed})
	tools, err := testenv.Tools()
	var states [2][]string
	for i := range states {
		archive, packErr := b.packKustomization(fmt.Sprint("kustomization-", i), fmt.Sprint("v", i))
		states[i], err = slices.Concat(fleet.Data, fleet.Policy, fleetgen.KustomizeProfile("apps", archive)), cmp.Or(err, packErr)
	}
	plan, planErr := b.planOf("kustomization", states[0], states[1], "1000 to update")
	if err := cmp.Or(err, planErr); err != nil {
		return err
	}
	build := program{args: []string{filepath.Join(tools, "kustomize"), "build", filepath.Join(b.dir, "kustomization-1", "apps")}}
	classify := b.plugin("classify", "-f", filepath.Join(b.dir, "kustomization-later.yaml"))
	medians, err := b.race(plan, build, classify)
	if err == nil {
		distinct := 2*medians[1].time + medians[2].time
		row("a changed kustomization", short(medians[0].time), "kustomize build twice, and classify", short(distinct),
			ratio(medians[0].time, distinct))
	}
	return err
}

// packKustomization writes a kustomization of 20 Deployments into a folder, and returns that as kustomize.tar.gz in base64.
func (b *bench) packKustomization(folder, tag string) (string, error) {
	text := "namePrefix: shop-\nimages: [{name: registry.example.com/web, newTag: " + tag + "}]\nresources:\n"
	var err error
	for n := 0; n < 20 && err == nil; n++ {
		text += fmt.Sprintf("- %d.yaml\n", n)
		_, err = b.write(fmt.Sprintf("%s/apps/%d.yaml", folder, n), fleetgen.Deployment("apps", "shop", n))
	}
	_, writeErr := b.write(folder+"/apps/kustomization.yaml", text)
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	archive := tar.NewWriter(zipped)
	err = cmp.Or(err, writeErr, archive.AddFS(os.DirFS(filepath.Join(b.dir, folder))), archive.Close(), zipped.Close())
	return base64.StdEncoding.EncodeToString(packed.Bytes()), err
}
