package main

import (
	"archive/tar"
	"debug/elf"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/validate"
)

const resourceList = `apiVersion: config.kubernetes.io/v1
kind: ResourceList
items:
- apiVersion: lib.projectsveltos.io/v1beta1
  kind: SveltosCluster
  metadata:
    name: a
    namespace: fleet
- apiVersion: lib.projectsveltos.io/v1beta1
  kind: ManagementClusterClassifier
  metadata: {name: all}
  spec:
    matchResources: [{group: lib.projectsveltos.io, version: v1beta1, kind: SveltosCluster}]
    classificationLua: |
      function evaluate(all) return {{kind = all[1].kind, namespace = "fleet", name = all[1].metadata.name}} end
    classifierLabels: [{key: tier, value: gold}]
`

func TestTheImagesEntryPointLabelsClusters(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	program, written, root := filepath.Join(t.TempDir(), "sveltos-fn"), t.TempDir(), t.TempDir()
	build := exec.CommandContext(t.Context(), "go", "build", "-o", program, "./cmd/sveltos-fn")
	build.Dir, build.Env, build.Stderr = "../../..", append(os.Environ(), "CGO_ENABLED=0"), t.Output()
	check(build.Run())
	check(run([]string{"image", program, runtime.GOARCH, "v1.2.3", written}))

	index, err := layout.ImageIndexFromPath(written)
	check(err)
	check(validate.Index(index))
	listed, err := index.IndexManifest()
	check(err)
	image, err := index.Image(listed.Manifests[0].Digest)
	check(err)
	settings, err := image.ConfigFile()
	check(err)
	if user, _, _ := strings.Cut(settings.Config.User, ":"); user == "" || user == "0" || user == "root" {
		t.Errorf("the image runs as %q", settings.Config.User)
	}
	for files := tar.NewReader(mutate.Extract(image)); ; {
		header, err := files.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		check(err)
		data, err := io.ReadAll(files)
		check(err)
		if header.Mode&0o005 != 0o005 {
			t.Errorf("the image's user cannot run %s, of mode %o", header.Name, header.Mode)
		}
		check(os.WriteFile(filepath.Join(root, filepath.Base(header.Name)), data, header.FileInfo().Mode()))
	}

	entry := filepath.Join(root, settings.Config.Entrypoint[0])
	binary, err := elf.Open(entry)
	check(err)
	defer binary.Close()
	if binary.Section(".interp") != nil {
		t.Error("the program needs a loader, which the image lacks")
	}
	function := exec.CommandContext(t.Context(), entry)
	function.Dir, function.Env, function.Stdin, function.Stderr = root, []string{}, strings.NewReader(resourceList), t.Output()
	out, err := function.Output()
	check(err)
	if !strings.Contains(string(out), "    labels:\n      tier: gold\n") {
		t.Errorf("the cluster is not labelled:\n%s", out)
	}
}
