package input

import (
	"bytes"
	"io/fs"
	"path"
	"regexp"
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/manifest"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/kustomize"
)

// topics are what a text speaks of. They tell what is worth building, and what cannot be passed over if it is not understood.
type topics uint8

const (
	// sveltos is any mention of a group of Sveltos, Cluster API, k0rdent or this program.
	sveltos topics = 1 << iota
	// sveltosObjects is an apiVersion of one of these.
	sveltosObjects
	profiles
	appliers
	// holderKinds are ConfigMaps and Secrets.
	holderKinds
)

func (t topics) has(any topics) bool { return t&any != 0 }

var (
	sveltosGroups  = []string{"projectsveltos.io", "cluster.x-k8s.io", "k0rdent.mirantis.com", api.Group}
	sveltosVersion = regexp.MustCompile(`apiVersion\\?["']?:\s*\\?["']?` +
		`(\w+\.projectsveltos\.io|cluster\.x-k8s\.io|k0rdent\.mirantis\.com|kubectl-sveltos\.io)/`)
	kindLine = regexp.MustCompile(`kind\\?["']?:\s*\\?["']?(\w+)`)
)

func holdsAny(text []byte, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return bytes.Contains(text, []byte(word)) })
}

func topicsOf(text []byte) (found topics) {
	if holdsAny(text, sveltosGroups...) {
		found |= sveltos
		if sveltosVersion.Match(text) {
			found |= sveltosObjects
		}
		if holdsAny(text, api.ConfigGroup+"/") {
			found |= profiles
		}
	}
	if holdsAny(text, fluxKustomization.Group+"/v", helmRelease.Group+"/v", application.Group+"/v") {
		found |= appliers
	}
	if holdsAny(text, "kind: ConfigMap", "kind: Secret") {
		found |= holderKinds
	}
	return found
}

// topicsBelow returns what the files at or below a place speak of. Documentation does not count.
func (r *reader) topicsBelow(at place) (found topics) {
	_ = fs.WalkDir(at.files, at.path, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return nil //nolint:nilerr // what cannot be read is a gap where it is read
		}
		switch {
		case mayHoldManifests(name):
			found |= r.mentions.Get(at.files.Digest(name), func() topics { return topicsOf(at.at(name).text()) })
		case path.Ext(name) == ".tgz":
			found |= r.mentions.Get(at.files.Digest(name), func() topics { return r.topicsOfArchive(at.at(name)) })
		}
		return nil
	})
	return found
}

// topicsFrom is topicsBelow with what the folder's kustomization takes from elsewhere.
func (r *reader) topicsFrom(at place) topics {
	found := r.topicsBelow(at)
	if kustomize.FileIn(at.files, at.path) != "" {
		for _, name := range (kustomize.Request{Files: at.files, Folder: at.path, AsInput: true}).Survey().Resources {
			found |= r.topicsBelow(at.at(name))
		}
	}
	return found
}

// topicsOfArchive tells whether a packed chart holds Sveltos' objects. Most are other people's, whose other topics do not count.
func (r *reader) topicsOfArchive(at place) (found topics) {
	packed, err := r.helm.Load(at.files, at.path)
	if err != nil {
		return 0
	}
	for _, text := range packed.Texts() {
		if each := topicsOf([]byte(text)); each.has(sveltosObjects) {
			found |= each
		}
	}
	return found
}

func mayHoldManifests(name string) bool {
	return manifest.HasManifestExtension(name) || isForAnotherTool(name)
}

// isForAnotherTool reports whether a file is a template or a program that may write manifests.
func isForAnotherTool(name string) bool {
	return slices.Contains([]string{".tpl", ".tmpl", ".gotmpl", ".j2", ".jinja", ".jsonnet", ".libsonnet", ".cue"}, path.Ext(name))
}
