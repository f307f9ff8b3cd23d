package input

import (
	"fmt"
	"path/filepath"
	"strings"
	"sync"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/manifest"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/kustomize"
)

// build returns a kustomization's output as one file, whose objects point at their sources.
func build(reader manifest.Reader, folder string) (*manifest.File, error) {
	text, sources, err := kustomize.Build(folder)
	if err != nil {
		return nil, fmt.Errorf("kustomization %s: %s", reader.Name(folder), reader.Rename(err.Error()))
	}
	file := &manifest.File{Name: reader.Name(folder) + " (as built)", Data: text}
	reader.Parse(file)
	parsed := map[string]func() []*object.Object{}
	for _, o := range file.Objects() {
		source, known := sources[o.Ref]
		if !known {
			continue
		}
		path := filepath.Join(folder, source)
		if parsed[path] == nil {
			parsed[path] = sync.OnceValue(func() []*object.Object {
				if files, err := (manifest.Reader{}).Read(path); err == nil {
					return files[0].Objects()
				}
				return nil
			})
		}
		o.Origin.File, o.Origin.Locator = reader.Name(path), sourceLocator{o.Ref, parsed[path]}
	}
	return file, nil
}

// sourceLocator finds a built object's fields in its source file, which is parsed only if asked.
type sourceLocator struct {
	built   object.Ref
	objects func() []*object.Object
}

func (l sourceLocator) Line(field string, textLine int) int {
	var best *object.Object // kustomize may have added a prefix and a suffix to the name
	for _, o := range l.objects() {
		if o.Kind == l.built.Kind && strings.Contains(l.built.Name, o.Name) && (best == nil || len(o.Name) > len(best.Name) || o.Ref == l.built) {
			best = o
		}
	}
	if best == nil {
		return 0
	}
	return best.Origin.Line(field, textLine)
}
