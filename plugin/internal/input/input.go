// Package input turns paths into the objects that the engine reads: files, folders,
// kustomizations, and the same at an earlier commit.
package input

import (
	"errors"
	"path/filepath"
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
	var built []*manifest.File
	if p.Kustomization != "" {
		file, err := build(p.Reader, p.Kustomization)
		if err != nil {
			return nil, err
		}
		built = append(built, file)
	}
	return assemble(append(files, built...)), nil
}

func assemble(files []*manifest.File) *Loaded {
	loaded := &Loaded{Files: files}
	loaded.Objects, loaded.Faults = manifest.Collect(files)
	loaded.kustomizations = findUnbuilt(files, loaded.Objects)
	for _, k := range loaded.kustomizations {
		loaded.Findings = append(loaded.Findings, k.findings()...)
	}
	return loaded
}

// Without returns what was loaded, less the files at or below some paths.
func (l *Loaded) Without(paths []string) *Loaded {
	if len(paths) == 0 {
		return l
	}
	return assemble(slices.DeleteFunc(slices.Clone(l.Files), func(file *manifest.File) bool {
		path := manifest.RealPath(file.Path)
		return file.Path != "" && slices.ContainsFunc(paths, func(folder string) bool { return within(folder, path) })
	}))
}

// within reports whether a path is at or below a folder. Both are real paths.
func within(folder, path string) bool {
	below, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(below)
}

// LoadWhole is Load for commands that must not go on with part of the input.
func (p Paths) LoadWhole() (*Loaded, error) {
	loaded, err := p.Load()
	if err != nil {
		return nil, err
	}
	return loaded, manifest.Join(loaded.Faults)
}
