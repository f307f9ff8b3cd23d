package input

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/manifest"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/parallel"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/world"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/repo"
)

// item is an object, with how it gets to the management cluster.
type item struct {
	*object.Object
	// file is the key of the file that holds it.
	file string
	// parsed locates it in the text that it was parsed from, which for a built object is not its file.
	parsed object.Locator
	// named is set if a flag names that file.
	named bool
	// labelled is set if it goes through sveltos-fn in the mode that labels clusters.
	labelled bool

	// guessed is set for what a profile deploys to clusters that may or may not be the management cluster.
	guessed bool

	// These are set as the item is expanded.
	by *applier
	// root is the path of what puts it on a management cluster, and loose is set if that is just its folder.
	root  string
	loose bool
}

// output is what a file, a build or an applier gives.
type output struct {
	items  []item
	claims []claim
	gaps   []gap
	// unfollowed are the keys of the paths that it may read, if its source is this repository or its generators give them.
	unfollowed []string
	// failure is why a chart or a kustomization could not be built. The items of the latter are then its files as they are.
	failure error
}

func (o *output) add(more output) {
	o.items, o.claims = append(o.items, more.items...), append(o.claims, more.claims...)
	o.gaps, o.failure = append(o.gaps, more.gaps...), cmp.Or(o.failure, more.failure)
	o.unfollowed = append(o.unfollowed, more.unfollowed...)
}

// changed returns the output with other objects. change returns the same object, another, or nil to drop it.
func (o output) changed(change func(item) *object.Object) output {
	items := make([]item, 0, len(o.items))
	for _, it := range o.items {
		if it.Object = change(it); it.Object != nil {
			items = append(items, it)
		}
	}
	o.items, o.claims, o.gaps, o.unfollowed = items, slices.Clip(o.claims), slices.Clip(o.gaps), slices.Clip(o.unfollowed)
	return o
}

// inNamespace gives a namespace to the objects that are written without one, as Helm and Argo CD do.
func (o output) inNamespace(namespace string) output {
	return o.changed(func(it item) *object.Object {
		placed := object.Placed(object.Ref{Kind: it.Kind, Namespace: namespace})
		isWritten := it.Namespace != "" && (it.Namespace != "default" || manifest.WritesNamespace(it.parsed))
		if isWritten || placed.Namespace == "" || placed.Namespace == it.Namespace {
			return it.Object
		}
		return movedTo(it.Object, namespace)
	})
}

func movedTo(o *object.Object, namespace string) *object.Object {
	moved := o.With(namespace, "metadata", "namespace")
	moved.Namespace = namespace
	return moved
}

type fileKey struct {
	key, revision string
	named         bool
}

// readFile returns the objects of a file as it is.
func (s *state) readFile(at place) output {
	key := s.keyOf(at)
	file, err := s.parsed.Try(fileKey{key, at.revision, false}, func() (*manifest.File, error) {
		file, err := s.unparsed(at, false, nil)
		if err == nil {
			manifest.Reader{Like: s.like(key)}.Parse(file)
			s.byKey.Store(key, file)
		}
		return file, err
	})
	if err != nil {
		return s.unreadable(at, err)
	}
	return outputOf(file, key, false)
}

// unparsed returns a file that a flag may name, and whose data may be at hand.
func (s *state) unparsed(at place, named bool, data []byte) (_ *manifest.File, err error) {
	if len(data) == 0 {
		data, err = at.files.ReadFile(at.path)
	}
	if named {
		return &manifest.File{Name: s.name(at), Data: data}, err
	}
	return manifest.Found(s.name(at), data), err
}

// parseTogether gives plain files their objects. For small files that costs much less than a readFile for each.
func (s *state) parseTogether(candidates []*candidate) {
	var pending []*candidate
	var files, like []*manifest.File
	for _, c := range candidates {
		file, err := s.unparsed(c.at, c.named, c.data)
		if c.data = nil; err != nil {
			c.output = s.unreadable(c.at, err)
			continue
		}
		pending, files, like = append(pending, c), append(files, file), append(like, s.like(c.key)...)
	}
	manifest.Reader{Like: like}.Parse(files...)
	for i, c := range pending {
		s.parsed.Get(fileKey{c.key, c.at.revision, c.named}, func() *manifest.File { return files[i] })
		s.byKey.Store(c.key, files[i])
		c.output = outputOf(files[i], c.key, c.named)
	}
}

// like returns the other state's file of a key, whose documents need not be parsed again.
func (s *state) like(key string) []*manifest.File {
	if file := s.other.file(key); file != nil {
		return []*manifest.File{file}
	}
	return nil
}

// likeNamed is like for a file that is named, and so has another name in the other state.
func (s *state) likeNamed() (files []*manifest.File) {
	if s.isEarlier {
		for _, c := range s.other.candidates {
			files = append(files, s.like(c.key)...)
		}
	}
	return files
}

// file returns the parsed file of a key, or nil. The state may be nil.
func (s *state) file(key string) *manifest.File {
	if s == nil {
		return nil
	}
	stored, _ := s.byKey.Load(key)
	file, _ := stored.(*manifest.File)
	return file
}

func outputOf(file *manifest.File, key string, named bool) (out output) {
	objects := file.Objects()
	out.items = make([]item, 0, len(objects))
	for _, o := range objects {
		out.items = append(out.items, item{Object: o, file: key, parsed: o.Origin.Locator, named: named})
	}
	faults := file.Errors()
	if len(faults) == 0 {
		return out
	}
	text := file.Text()
	g := gap{
		Gap: world.Gap{
			Reason: world.UnreadableFile, Subject: key, Detail: faults[0].Text, File: file.Name, Line: faults[0].Line,
			Inputs: object.Digest(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))),
		},
		faults: faults, covers: []string{key}, named: named, broken: true, holdsProfile: topicsOf(text).has(profiles),
		usual: !named && (bytes.Contains(text, []byte("{{")) || bytes.Contains(text, []byte("{%"))),
	}
	// What stands in for a file, or is nearly a kind of Sveltos', says nothing of whether it matters.
	if !named && faults[0].Cause == manifest.Malformed {
		g.matters = func(r *relevance) bool { return r.mentionedIn(text) || r.appliedBy(text) }
	}
	out.gaps = []gap{g}
	return out
}

// unreadable returns the gap of a file, link or folder that cannot be opened.
func (s *state) unreadable(at place, err error) output {
	if cause, wrapped := errors.AsType[*fs.PathError](err); wrapped {
		err = cause.Err
	}
	key, name := s.keyOf(at), s.name(at)
	fault := &manifest.Error{File: name, Text: err.Error(), Code: finding.BadInput, Excludable: true}
	return output{gaps: []gap{{
		Gap:    world.Gap{Reason: world.UnreadableFile, Subject: key, Detail: fault.Text, File: name, Inputs: at.files.EntryID(at.path)},
		faults: []*manifest.Error{fault}, covers: []string{key}, broken: true, usual: errors.Is(err, repo.ErrSubmodule),
	}}}
}

// filesBelow returns the files at or below a place, in order. enter tells whether to look into a folder below it.
func (s *state) filesBelow(top place, enter func(folder place) bool) (files []place, unread output) {
	_ = fs.WalkDir(top.files, top.path, func(name string, entry fs.DirEntry, err error) error {
		at := top.at(name)
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			unread.add(s.unreadable(at, err))
		case entry.IsDir() && name != top.path && (s.excluded(top, at) || !enter(at)):
			return fs.SkipDir
		case !entry.IsDir() && !s.excluded(top, at):
			files = append(files, at)
		}
		return nil
	})
	return files, unread
}

func everyFolder(place) bool { return true }

// readFiles returns the objects of files as they are.
func (s *state) readFiles(files []place) (out output) {
	outputs := make([]output, len(files))
	parallel.Each(len(files), func(i int) { outputs[i] = s.readFile(files[i]) })
	for _, each := range outputs {
		out.add(each)
	}
	return out
}
