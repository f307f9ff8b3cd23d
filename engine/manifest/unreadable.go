package manifest

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

// Cause is why input that stands for manifests cannot be read. Taken for empty, it would remove labels.
type Cause int

// The causes. Malformed is any other fault, such as one of syntax.
const (
	Malformed Cause = iota
	DanglingLink
	// OutsideLink is a link that leaves the work tree or, outside Git, the paths that were given.
	OutsideLink
	// LinkAsText is a link that Git checked out as a file, as it does without core.symlinks.
	LinkAsText
	LFSPointer
	// NearMissKind is one of Sveltos' kinds with a slip in its group or its name.
	NearMissKind
	// SOPS is an object of which SOPS hides even what it is. One that keeps its identity is read; see object.Sealed.
	SOPS
	// Vault is a file or a value that Ansible Vault or a like tool has encrypted.
	Vault
)

func unreadable(line int, cause Cause, format string, args ...any) *nodeError {
	return &nodeError{line: line, text: fmt.Sprintf(format, args...), cause: cause}
}

// standIn returns the fault of a file that only stands in for its content, or nil.
func (f *File) standIn(text []byte) *nodeError {
	head := bytes.TrimLeft(text[:min(len(text), maxLinkBytes)], " \r\n")
	startsWith := func(prefix string) bool { return bytes.HasPrefix(head, []byte(prefix)) }
	switch {
	case startsWith("version https://git-lfs.github.com/spec/"):
		return unreadable(1, LFSPointer, "this is a Git LFS pointer, not the file; run `git lfs pull`")
	case slices.ContainsFunc(encryptedPrefixes, startsWith):
		return unreadable(1, Vault, "the file is encrypted, by a vault or a like tool; decrypt it first")
	case looksLikeLink(f.Path, text):
		return unreadable(1, LinkAsText,
			"this is a symbolic link to %s, checked out as text; check it out again with core.symlinks=true", text)
	}
	return nil
}

var encryptedPrefixes = []string{
	"$ANSIBLE_VAULT;", "!vault |", "vault:v", "\x00GITCRYPT", "age-encryption.org/",
	"-----BEGIN AGE ENCRYPTED FILE-----", "-----BEGIN PGP MESSAGE-----",
}

const maxLinkBytes = 1024

// looksLikeLink reports whether a file holds nothing but a path, with no end of line, as Git writes a link.
func looksLikeLink(path string, text []byte) bool {
	if len(text) == 0 || len(text) > maxLinkBytes || bytes.ContainsAny(text, "\r\n\x00:#{[\"") {
		return false
	}
	target := string(text)
	if strings.HasPrefix(target, "../") || HasManifestExtension(target) {
		return true
	}
	info, err := os.Stat(filepath.Join(filepath.Dir(path), target))
	return path != "" && err == nil && (info.IsDir() || HasManifestExtension(filepath.Base(path)))
}

// hiddenBySOPS reports whether SOPS has encrypted what selectors and the engine know an object by.
func hiddenBySOPS(content object.Fields) (hidden bool) {
	if content["sops"] == nil || content["apiVersion"] == nil || content["kind"] == nil {
		return false
	}
	metadata := content.Map("metadata")
	identity := []any{content["apiVersion"], content["kind"], metadata["name"], metadata["namespace"], metadata["labels"]}
	if slices.Contains(api.ClassifierKinds, object.KindOf(content.String("apiVersion"), content.String("kind"))) {
		identity = append(identity, content["spec"])
	}
	object.EachString(identity, "", func(_, text string) { hidden = hidden || strings.HasPrefix(text, "ENC[") })
	return hidden
}

var sveltosKinds = []object.Kind{
	api.SveltosCluster, api.ManagementClassifier, api.Classifier, api.PropertyClassifier, api.ManagementReport, api.ClassifierReport,
	api.ClusterProfile, api.Profile, api.ClusterSummary, api.ClusterPromotion, api.ClusterSet, api.Set, api.EventTrigger, api.EventSource,
	api.MultiClusterService, api.ClusterDeployment,
}

// meantKind returns the kind of Sveltos' that a type is a near miss of. Other projects have kinds
// of the same names, such as ClusterProfile, under groups that are nothing like Sveltos'.
func meantKind(apiVersion, name string) (meant object.Kind, missed bool) {
	const groupSlips, nameSlips, shortName = 3, 2, 8
	written := object.KindOf(apiVersion, name)
	if slices.Contains(sveltosKinds, written) {
		return meant, false
	}
	inSveltos := strings.Contains(strings.ToLower(apiVersion), "sveltos")
	for _, kind := range sveltosKinds {
		if strings.EqualFold(kind.Name, name) {
			if inSveltos || written.Group == "" || levenshtein.ComputeDistance(written.Group, kind.Group) <= groupSlips {
				return kind, true
			}
		} else if inSveltos && len(kind.Name) > shortName && levenshtein.ComputeDistance(name, kind.Name) <= nameSlips {
			return kind, true
		}
	}
	return meant, false
}

// disguise returns the fault of an object that would be passed over as one of an unrelated kind, or nil.
func (f *File) disguise(content object.Fields) *nodeError {
	if f.InCluster {
		return nil
	}
	if hiddenBySOPS(content) {
		return unreadable(1, SOPS, "SOPS has encrypted this object's type, name, labels or classifier; decrypt it first")
	}
	apiVersion, kind := content.String("apiVersion"), content.String("kind")
	if meant, missed := meantKind(apiVersion, kind); missed && apiVersion != "" {
		return unreadable(1, NearMissKind, "there is no %s in %s; did you mean %s in the group %s?",
			kind, apiVersion, meant.Name, meant.Group)
	}
	return nil
}
