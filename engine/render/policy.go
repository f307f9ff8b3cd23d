package render

import (
	"io/fs"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/template"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/world"
)

func isLocal(reference api.Reference) bool { return reference.DeploymentType == "Local" }

// reference fills in what policyRefs and kustomizationRefs have in common. It returns the path
// of the files, and whether they can be looked for.
func (a *attempt) reference(feature api.Feature, reference api.Reference) (folder string, resolved bool) {
	a.Feature, a.Local, a.Force, a.Tier = feature, isLocal(reference), reference.Force, reference.Tier
	pattern := patternOf(reference, a.profile.Namespace)
	if address := reference.RemoteURL.URL; address != "" {
		a.Holder = object.Ref{Kind: object.Kind{Name: "URL"}, Name: withoutCredentials(address)}
		a.Name = referenceName(feature, a.Holder.Name, reference.Path, reference)
		a.Written = a.Name
		a.dependsOn(address)
		a.cannotSee(world.Gap{Reason: world.RemoteContent, Subject: a.Holder.Name})
		return "", false
	}
	a.Written = referenceName(feature, pattern.String(), reference.Path, reference)
	a.Holder, resolved = a.resolve(pattern, Place{Field: ".name"})
	hasPath := true
	if pattern.Kind.Group == api.FluxSourceGroup || feature == api.Kustomize {
		folder, hasPath = a.run(reference.Path, template.Content, Place{Field: ".path"})
		hasPath = hasPath && a.known(folder, Place{Field: ".path"})
	}
	if resolved && hasPath {
		a.Name = referenceName(feature, a.Holder.String(), folder, reference)
		return cleanPath(folder), true
	}
	a.Name = a.Written
	if resolved { // all that the path could come to
		a.note(world.Key{Part: world.Entries, Object: a.Holder})
	}
	if pattern.Kind.Group == api.FluxSourceGroup {
		a.note(world.Key{Part: world.Files, Object: a.Holder, Path: FixedPrefix(reference.Path)})
	}
	return "", false
}

func referenceName(feature api.Feature, holder, folder string, reference api.Reference) string {
	name := "policyRef " + holder
	if feature == api.Kustomize {
		name = "kustomizationRef " + holder
	}
	if folder = cleanPath(folder); folder != "." {
		name += ":" + folder
	}
	if reference.TargetNamespace != "" {
		name += " into " + reference.TargetNamespace
	}
	if isLocal(reference) {
		name += " (Local)"
	}
	return name
}

// cleanPath returns a path as fs.FS takes it. It cannot leave its tree.
func cleanPath(written string) string { return path.Clean("." + path.Clean("/"+written)) }

// FixedPrefix returns the folders of a path that come before any template or variable.
func FixedPrefix(written string) string {
	if at := strings.IndexAny(written, "{$"); at >= 0 {
		written = path.Dir(written[:at] + "x")
	}
	return cleanPath(written)
}

// withoutCredentials drops the parts of a URL that may hold a password or a token.
func withoutCredentials(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return "URL"
	}
	return parsed.Scheme + "://" + parsed.Host + parsed.Path
}

// policy is the first stage of a policyRef.
func (a *attempt) policy(reference api.Reference) {
	folder, resolved := a.reference(api.Resources, reference)
	patches := a.patches()
	wasStopped := a.stopped()
	var holder *object.Object
	var pieces func() ([]piece, error)
	switch {
	case !resolved:
	case a.Holder.Kind.Group == api.FluxSourceGroup:
		holder, pieces = a.policyFiles(folder)
	default:
		holder, pieces = a.policyEntries(reference.Optional, patches != nil)
	}
	if pieces == nil {
		if !wasStopped && a.gap != nil && a.gap.Reason == world.UnknownSource {
			a.cases = a.casesOfLookalike(folder, patches)
		}
		return
	}
	if a.reveals {
		written, _ := pieces() // the second stage reports the error
		for _, p := range written {
			a.ownText = append(a.ownText, p.text)
		}
	}
	written, isStopped := pieces, a.stopped()
	switch {
	case holder == nil:
	case api.Interpretation(holder) == api.Lua:
		a.proofread = a.scriptProofreader(pieces)
		pieces = a.runScripts(pieces)
	case api.Interpretation(holder) == api.Templates:
		pieces = a.runTemplates(pieces)
		fallthrough
	default:
		a.proofread = func() []Failure {
			var scratch Output
			texts, _ := pieces() // files that cannot be read have no mistake to show
			a.manifestsIn(texts, &scratch)
			return scratch.Mistakes()
		}
		if !isStopped {
			a.cases = a.casesOf(written, pieces, patches)
		}
	}
	if a.gap != nil {
		return
	}
	a.finish = func(output *Output) {
		texts, err := pieces()
		if err != nil {
			output.failOn(err, BadScript, Place{})
			return
		}
		if holder == nil && slices.ContainsFunc(texts, func(p piece) bool { return api.HasTemplate(p.text) }) {
			output.Gap = &world.Gap{Reason: world.NotInInput, Subject: a.Holder.String()} // which says if they are templates
			return
		}
		manifests := a.manifestsIn(texts, output)
		a.place(a.patchEach(manifests, patches, output), "default", output)
	}
}

func (a *attempt) policyEntries(optional, patched bool) (*object.Object, func() ([]piece, error)) {
	holder := a.holder(a.Holder, optional, Place{})
	if holder == nil {
		return nil, nil
	}
	// Parsing a Secret's manifests runs no code, and shows only their kinds and names.
	runsCode := patched || api.Interpretation(holder) != api.Manifests
	if holder.Sealed() != "" || runsCode && !a.trusted(holder) {
		a.cannotSee(unreadable(holder))
		a.mayReadAnything(holder)
		return nil, nil
	}
	a.fromSecret = !a.shows(holder)
	return holder, func() ([]piece, error) { return piecesOf(holder), nil }
}

// policyFiles returns the source's object, which is nil if the input lacks it, and the files below a path.
func (a *attempt) policyFiles(folder string) (*object.Object, func() ([]piece, error)) {
	source, tree := a.source(a.Holder, folder)
	if tree == nil {
		return nil, nil // Sveltos takes a source that does not exist for an empty one
	}
	if info, err := fs.Stat(tree, folder); err != nil || !info.IsDir() {
		a.failReadable(MissingPath, Place{Field: ".path"}, "%s has no folder %s", a.Holder, folder)
		return nil, nil
	}
	ref := a.Holder
	return source, func() ([]piece, error) {
		return a.files.Try(treePath{tree, ref, folder}, func() ([]piece, error) { return readFiles(tree, ref, folder) })
	}
}

// source notes that a path of a Flux source is read. It returns no tree if the source does not exist or is a Gap.
func (a *attempt) source(ref object.Ref, folder string) (*object.Object, world.Tree) {
	a.uses(ref.String(), a.note(world.Key{Part: world.Entries, Object: ref}))
	found := a.view.Find(a.ctx, ref)
	if found.Object == nil && found.Gap == nil {
		return nil, nil
	}
	a.uses(folder, a.note(world.Key{Part: world.Files, Object: ref, Path: folder}))
	tree, known := a.view.Tree(a.ctx, ref)
	if known {
		return found.Object, tree
	}
	a.cannotSee(world.Gap{Reason: world.UnknownSource, Subject: ref.String()})
	if found.Object != nil && a.Feature == api.Resources {
		a.mayReadAnything(found.Object)
	}
	return found.Object, nil
}

type treePath struct {
	tree   world.Tree
	source object.Ref
	path   string
}

func readFiles(tree fs.FS, source object.Ref, folder string) (pieces []piece, err error) {
	err = fs.WalkDir(tree, folder, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(tree, name)
		pieces = append(pieces, piece{Place: Place{Object: source, File: name}, text: string(data)})
		return err
	})
	if err != nil {
		return nil, gapError{world.Gap{Reason: world.NotReadable, Subject: source.String(), Detail: err.Error()}}
	}
	return pieces, nil
}

func (a *attempt) runTemplates(pieces func() ([]piece, error)) func() ([]piece, error) {
	texts, err := pieces()
	texts = a.runEach(texts)
	for _, p := range texts {
		if p.rendered {
			a.uses(p.text)
		}
	}
	return func() ([]piece, error) { return texts, err }
}
