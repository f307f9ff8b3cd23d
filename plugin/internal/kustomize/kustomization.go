// Package kustomize builds kustomizations offline, with kustomize's own library.
package kustomize

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/manifest"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

// IsKustomization reports whether a file has one of the names that kustomize looks for.
func IsKustomization(path string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(path))
}

// Parse returns the fields of a kustomization, or nil if it does not parse.
func Parse(text []byte) object.Fields {
	values, _ := manifest.Values(string(text))
	for _, value := range values {
		if fields, isMap := value.(map[string]any); isMap {
			return fields
		}
	}
	return nil
}

// LineOf returns the line of a top-level field of a kustomization, or 1.
func LineOf(text []byte, field string) int {
	at := bytes.Index(text, []byte("\n"+field+":"))
	return 1 + bytes.Count(text[:at+1], []byte("\n"))
}

// NamedPaths returns the paths, from folder, of all that exists and is named in part of a kustomization.
func NamedPaths(folder string, entry any) (paths []string) {
	object.EachString(entry, "", func(_, text string) {
		_, afterKey, _ := strings.Cut(text, "=") // a generator's files may be written as key=path
		for _, name := range []string{text, afterKey} {
			if _, err := os.Stat(filepath.Join(folder, name)); err == nil && name != "" && !filepath.IsAbs(name) {
				paths = append(paths, filepath.Join(folder, name))
			}
		}
	})
	slices.Sort(paths)
	return paths
}

// NamedFiles returns the content of the files among NamedPaths.
func NamedFiles(folder string, entry any) (contents []string) {
	for _, path := range NamedPaths(folder, entry) {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			content, _ := os.ReadFile(path) // one that cannot be read counts as empty in both states
			contents = append(contents, string(content))
		}
	}
	return contents
}

// FileIn returns the kustomization file in a folder, or "".
func FileIn(folder string) string {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if _, err := os.Stat(filepath.Join(folder, name)); err == nil {
			return filepath.Join(folder, name)
		}
	}
	return ""
}
