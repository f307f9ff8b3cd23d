// Package repo has folders, work trees and commits as file systems, and packs them as Flux does.
// It writes nothing to disk.
package repo

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/parallel"
)

// Errors of paths that are there, and cannot be read.
var (
	ErrOutside   = errors.New("the link leads out of the repository")
	ErrSubmodule = errors.New("the submodule's files are not at hand")

	errNotFolder = errors.New("not a folder")
	errFolder    = errors.New("is a folder")
	errLinkLoop  = errors.New("too many links")
)

// Files is a tree of files. It follows links that stay inside it, and is safe for concurrent use.
type Files struct {
	root *node
	// dir is the place on disk that the root stands for, or "".
	dir string
	// tracked is set for a work tree, and is the same without what Git ignores.
	tracked      *Files
	hidesIgnored bool
	digests      parallel.Memo[string, string]
}

// Folder returns all that is below an absolute path on disk.
func Folder(dir string) *Files {
	return &Files{root: &node{name: ".", mode: fs.ModeDir, disk: dir}, dir: dir}
}

// InMemory returns a tree with these contents, by path.
func InMemory(contents map[string][]byte) *Files {
	root := newFolder(".", "")
	for _, name := range slices.Sorted(maps.Keys(contents)) {
		root.add(name, &node{data: contents[name]})
	}
	return &Files{root: root}
}

// Assembled returns a tree of some of this tree's folders, by the path that each is to have. Links give way to their targets,
// and files to the contents given.
func (f *Files) Assembled(folders map[string]string, contents map[string][]byte) (*Files, error) {
	root := newFolder(".", "")
	for to, from := range folders {
		err := fs.WalkDir(f, from, func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			n, _, err := f.find(name)
			if err == nil {
				copied := &node{mode: n.mode, id: n.id, disk: n.disk, git: n.git, data: n.data, expand: n.entries}
				root.add(path.Join(to, strings.TrimPrefix(name, from+"/")), copied)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	for name, data := range contents {
		root.add(name, &node{data: data})
	}
	return &Files{root: root}, nil
}

// Dir returns the place on disk that the root stands for.
func (f *Files) Dir() string { return f.dir }

// Tracked returns the tree without the files that Git ignores.
func (f *Files) Tracked() *Files { return cmp.Or(f.tracked, f) }

// PathOf returns the path in the tree of an absolute path on disk.
func (f *Files) PathOf(absolute string) (name string, inside bool) {
	below, err := filepath.Rel(f.dir, absolute)
	return filepath.ToSlash(below), err == nil && f.dir != "" && filepath.IsLocal(below)
}

// find returns the node at a path, and that path without links.
func (f *Files) find(name string) (*node, string, error) {
	const maxLinks = 40
	if !fs.ValidPath(name) {
		return nil, "", pathError(name, fs.ErrInvalid)
	}
	target := name
	for range maxLinks {
		found, next, err := f.findUpToLink(target)
		if err != nil {
			return nil, "", pathError(name, err)
		}
		if found != nil {
			return found, next, nil
		}
		target = next
	}
	return nil, "", pathError(name, errLinkLoop)
}

// findUpToLink returns the node at a path and that path without "..", or else the path with its first link replaced.
func (f *Files) findUpToLink(name string) (found *node, next string, err error) {
	found = f.root
	for rest := name; rest != "" && rest != "."; {
		folder := name[:len(name)-len(rest)]
		var step string
		step, rest, _ = strings.Cut(rest, "/")
		if step == ".." { // only here is it known that the folder before it is no link
			if folder == "" {
				return nil, "", ErrOutside
			}
			return f.findUpToLink(joinSteps(path.Dir(path.Clean(folder)), rest))
		}
		if found, err = found.child(step); err != nil {
			return nil, "", err
		}
		if found.ignored && f.hidesIgnored {
			return nil, "", fs.ErrNotExist
		}
		if found.mode == fs.ModeSymlink {
			next, err = f.follow(folder, found)
			return nil, joinSteps(next, rest), err
		}
	}
	return found, name, nil
}

// joinSteps is path.Join that keeps each "..".
func joinSteps(first, second string) string {
	steps := slices.DeleteFunc(strings.Split(first+"/"+second, "/"), func(step string) bool { return step == "" || step == "." })
	return cmp.Or(strings.Join(steps, "/"), ".")
}

func (f *Files) follow(folder string, link *node) (string, error) {
	written, err := link.content()
	if err != nil {
		return "", err
	}
	if !filepath.IsAbs(string(written)) {
		return joinSteps(folder, filepath.ToSlash(string(written))), nil
	}
	target, inside := f.PathOf(string(written))
	if !inside {
		return "", ErrOutside
	}
	return target, nil
}

// pathError names a path as the tree does, and not as the disk does.
func pathError(name string, err error) error {
	if err == nil {
		return nil
	}
	if cause, wrapped := errors.AsType[*fs.PathError](err); wrapped {
		err = cause.Err
	}
	return &fs.PathError{Op: "open", Path: name, Err: err}
}

// Real returns a path without links. One that does not exist is returned as it is.
func (f *Files) Real(name string) string {
	if _, resolved, err := f.find(name); err == nil {
		return resolved
	}
	return name
}

// Stat implements fs.StatFS.
func (f *Files) Stat(name string) (fs.FileInfo, error) {
	found, _, err := f.find(name)
	if err != nil {
		return nil, err
	}
	return found, nil
}

// ReadFile implements fs.ReadFileFS.
func (f *Files) ReadFile(name string) ([]byte, error) {
	found, _, err := f.find(name)
	if err != nil {
		return nil, err
	}
	data, err := found.content()
	if found.disk == "" {
		data = bytes.Clone(data) // the caller may change it
	}
	return data, pathError(name, err)
}

// ReadDir implements fs.ReadDirFS. It leaves out what Git ignores, unless Git ignores the folder itself.
func (f *Files) ReadDir(name string) ([]fs.DirEntry, error) {
	found, _, err := f.find(name)
	if err != nil {
		return nil, err
	}
	entries, err := found.entries()
	listed := make([]fs.DirEntry, 0, len(entries))
	for _, entry := range entries {
		listed = append(listed, entry)
	}
	slices.SortFunc(listed, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return listed, pathError(name, err)
}

// KnownID returns Git's id of a file or submodule, or "" if the file would have to be read for that.
func (f *Files) KnownID(name string) string {
	if found, _, err := f.find(name); err == nil {
		return found.id
	}
	return ""
}

// EntryID returns what tells one version of a path from another, without following it if it is a link.
func (f *Files) EntryID(name string) string {
	folder, _, err := f.find(path.Dir(name))
	if err != nil {
		return ""
	}
	entry, err := folder.child(path.Base(name))
	if err != nil {
		return ""
	}
	id, _ := entry.contentID() // what cannot be read has that of no content
	return id
}

// Digest implements world.Tree.
func (f *Files) Digest(name string) string {
	found, resolved, err := f.find(path.Clean(name))
	if err != nil {
		return ""
	}
	return f.digest(resolved, found)
}

func (f *Files) digest(name string, n *node) string {
	return f.digests.Get(name, func() string {
		if !n.IsDir() {
			id, err := n.contentID()
			if err != nil {
				return unreadable(n)
			}
			return id
		}
		entries, err := n.entries()
		if err != nil {
			return unreadable(n)
		}
		digests := map[string]string{}
		for _, entry := range entries {
			if digest := f.digest(path.Join(name, entry.name), entry); digest != "" {
				digests[entry.name] = digest
			}
		}
		if len(digests) == 0 {
			return ""
		}
		return object.Digest(digests)
	})
}

// unreadable is the digest of what cannot be read. It is the same in two trees only for one submodule commit or one place on disk.
func unreadable(n *node) string { return object.Digest("unreadable", n.id, n.disk) }

// Open implements fs.FS.
func (f *Files) Open(name string) (fs.File, error) {
	found, _, err := f.find(name)
	if err != nil {
		return nil, err
	}
	if found.IsDir() {
		entries, err := f.ReadDir(name)
		return &openFile{Reader: bytes.NewReader(nil), node: found, entries: entries}, err
	}
	data, err := found.content()
	return &openFile{Reader: bytes.NewReader(data), node: found}, pathError(name, err)
}

type openFile struct {
	*bytes.Reader
	node    *node
	entries []fs.DirEntry
}

func (o *openFile) Stat() (fs.FileInfo, error) { return o.node, nil }
func (o *openFile) Close() error               { return nil }

func (o *openFile) ReadDir(count int) ([]fs.DirEntry, error) {
	if count > 0 && len(o.entries) == 0 {
		return nil, io.EOF
	}
	if count <= 0 || count > len(o.entries) {
		count = len(o.entries)
	}
	read := o.entries[:count]
	o.entries = o.entries[count:]
	return read, nil
}

// Within reports whether a path is at or below a folder. Both are clean.
func Within(folder, name string) bool {
	rest, found := strings.CutPrefix(name, folder)
	return folder == "." || found && (rest == "" || rest[0] == '/')
}

// Under joins a path from a manifest to a folder, which it cannot climb out of.
func Under(folder, written string) string { return path.Join(folder, path.Clean("/"+written)) }
