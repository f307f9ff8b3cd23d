// Package input turns paths into the objects that the engine reads: files, folders,
// kustomizations, and the same at an earlier commit.
package input

import (
	"errors"
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/manifest"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

// Paths says what to read, and how.
type Paths struct {
	manifest.Reader
	Files []string
	// Kustomization is a folder to build, or "".
	Kustomization string
	// Payload, if set, tells from all the objects which files are not for the management cluster.
	Payload func(objects []*object.Object) (isPayload func(path string) bool)
}

// Given reports whether there is anything to read.
func (p Paths) Given() bool { return len(p.Files) > 0 || p.Kustomization != "" }

// Loaded is what Paths held.
type Loaded struct {
	Files   []*manifest.File
	Objects []*object.Object
	// Faults are the files that do not parse, and the objects that are given twice.
	Faults   []*manifest.Error
	Findings []finding.Finding

	kustomizations []*unbuilt
}

// Load reads the paths. It fails for a path that cannot be read or built, and not for Faults.
func (p Paths) Load() (*Loaded, error) {
	if stdin := slices.Index(p.Files, "-"); stdin >= 0 && slices.Contains(p.Files[stdin+1:], "-") {
		return nil, errors.New("standard input can be read only once")
	}
	files, err := p.Read(p.Files...)
	if err != nil {
		return nil, err
	}
	if p.Payload != nil {
		var objects []*object.Object
		for _, file := range files {
			objects = append(objects, file.Objects()...)
		}
		isPayload := p.Payload(objects)
		files = slices.DeleteFunc(files, func(file *manifest.File) bool { return file.Path != "" && isPayload(file.Path) })
	}
	loaded := &Loaded{Files: files}
	if p.Kustomization != "" {
		built, err := build(p.Reader, p.Kustomization)
		if err != nil {
			return nil, err
		}
		loaded.Files = append(loaded.Files, built)
	}
	loaded.Objects, loaded.Faults = manifest.Collect(loaded.Files)
	loaded.kustomizations = findUnbuilt(files, loaded.Objects)
	for _, k := range loaded.kustomizations {
		loaded.Findings = append(loaded.Findings, k.findings()...)
	}
	return loaded, nil
}

// LoadWhole is Load for commands that must not go on with part of the input.
func (p Paths) LoadWhole() (*Loaded, error) {
	loaded, err := p.Load()
	if err != nil {
		return nil, err
	}
	return loaded, manifest.Join(loaded.Faults)
}
