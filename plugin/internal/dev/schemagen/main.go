// Command schemagen writes the built-in schemas: schemagen OUT_DIR CRD_FILE_OR_FOLDER...
package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"log"
	"os"
	"path/filepath"
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/manifest"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/schema"
)

func main() {
	if err := generate(os.Args[1], os.Args[2:]); err != nil {
		log.Fatal(err)
	}
}

func generate(out string, paths []string) error {
	files, err := manifest.Reader{}.Read(paths...)
	if err != nil {
		return err
	}
	crds, faults := manifest.Collect(files)
	if err := manifest.Join(faults); err != nil {
		return err
	}
	specs := map[object.Kind][]byte{}
	for _, crd := range crds {
		kind := object.Kind{Group: crd.Content.String("spec", "group"), Name: crd.Content.String("spec", "names", "kind")}
		if slices.Contains(schema.Kinds, kind) {
			version := crd.Content.Maps("spec", "versions")[0].String("name")
			if specs[kind], err = json.Marshal(schema.SpecOf(crd.Content, version)); err != nil {
				return err
			}
		}
	}
	if !bytes.Equal(specs[api.Profile], specs[api.ClusterProfile]) {
		return errors.New("the specs of Profile and ClusterProfile differ now; give each a built-in schema")
	}
	delete(specs, api.Profile)
	for kind, spec := range specs {
		if err := os.WriteFile(filepath.Join(out, kind.Name+".json"), append(spec, '\n'), 0o644); err != nil {
			return err
		}
	}
	return nil
}
