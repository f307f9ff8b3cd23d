package manifest

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/parallel"
)

// Reader reads files and folders.
type Reader struct {
	// Exclude holds globs for what to pass over in folders.
	Exclude []string
	// Stdin is what the path "-" reads.
	Stdin io.Reader
	// Dir, if set, is a checkout that stands in for the working directory. Messages call a file
	// by its path from Dir, after Prefix.
	Dir, Prefix string
	// Root, if set, is the work tree that links may not leave. Otherwise that is looked for.
	Root string
	// InCluster marks all objects as what a cluster holds.
	InCluster bool
	// Like are files that were read before. Text that they hold too is not parsed again.
	Like []*File
}

// Read reads and parses the files at paths, and the manifests in folders below them. It fails
// only for a path that cannot be read; a file keeps its own faults.
func (r Reader) Read(paths ...string) ([]*File, error) {
	for _, glob := range r.Exclude {
		if !doublestar.ValidatePattern(glob) {
			return nil, fmt.Errorf("--exclude %q is not a valid glob", glob)
		}
	}
	w := &walker{Reader: r, seen: map[string]bool{}}
	for _, path := range paths {
		if err := w.add(path, paths); err != nil {
			return nil, err
		}
	}
	failures := make([]error, len(w.files))
	parallel.Each(len(w.files), func(i int) { failures[i] = w.files[i].load(r.Stdin) })
	if err := errors.Join(failures...); err != nil {
		return nil, err
	}
	r.Parse(w.files...)
	return w.files, nil
}

// Parse parses files that were not read from disk.
func (r Reader) Parse(files ...*File) { parse(files, twinsIn(r.Like)) }

type walker struct {
	Reader
	files []*File
	// seen holds real paths, so that a file reached twice is read once and a link cannot loop.
	seen map[string]bool
	// within are the folders that links may lead to.
	within []string
}

// asGiven returns a path as the user would write it.
func (r Reader) asGiven(path string) string {
	if below, err := filepath.Rel(r.Dir, path); r.Dir != "" && err == nil {
		return below
	}
	return path
}

// Name returns what messages call the file at a path.
func (r Reader) Name(path string) string { return r.Prefix + r.asGiven(path) }

// Rename replaces the paths of a checkout in another program's message.
func (r Reader) Rename(message string) string {
	if r.Dir == "" {
		return message
	}
	return strings.ReplaceAll(message, r.Dir+string(filepath.Separator), r.Prefix)
}

// HasManifestExtension reports whether a file of that name is read when it is found in a folder.
func HasManifestExtension(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name)))
}

// IsEditorsFile reports whether a name is that of an editor's lock file or a macOS resource fork, which carry the name of a manifest.
func IsEditorsFile(name string) bool {
	return strings.HasPrefix(name, ".#") || strings.HasPrefix(name, "._")
}

func (w *walker) excluded(root, path string) bool {
	if len(w.Exclude) == 0 {
		return false
	}
	below, _ := filepath.Rel(root, path)
	return w.Excludes(filepath.Base(path), below, w.asGiven(path))
}

// Excludes reports whether a glob matches one of the ways to write a path.
func (r Reader) Excludes(spellings ...string) bool {
	return slices.ContainsFunc(r.Exclude, func(glob string) bool {
		glob = strings.TrimSuffix(strings.TrimPrefix(glob, "./"), "/")
		return slices.ContainsFunc(spellings, func(path string) bool { return doublestar.MatchUnvalidated(glob, filepath.ToSlash(path)) })
	})
}

// RealPath returns the absolute path without symbolic links, as far as it can be resolved.
func RealPath(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

func pathError(name string, err error) error {
	if cause := (*fs.PathError)(nil); errors.As(err, &cause) {
		err = cause.Err
	}
	return fmt.Errorf("%s: %w", name, err)
}

func (f *File) load(stdin io.Reader) (err error) {
	if f.fault != nil {
		return nil
	}
	from := stdin
	if f.Path != "" {
		file, err := os.Open(f.Path)
		if err != nil {
			return pathError(f.Name, err)
		}
		defer func() { _ = file.Close() }()
		from = file
	}
	if f.Data, err = readAll(from); err != nil {
		return pathError(f.Name, err)
	}
	return nil
}

// readAll reads up to the limit on a file's size, in one piece where the size is known. Otherwise it
// joins the pieces only at the end, since a buffer that doubles would take four times the limit to refuse a stream.
func readAll(from io.Reader) ([]byte, error) {
	tooLarge := fmt.Errorf("larger than the limit of %d MiB", maxFileBytes>>20)
	size := int64(0)
	if file, isFile := from.(*os.File); isFile {
		if info, err := file.Stat(); err == nil {
			size = info.Size()
		}
	}
	var pieces [][]byte
	for total := int64(0); max(size, total) <= maxFileBytes; {
		piece := make([]byte, max(size-total, min(total, maxFileBytes/16))+1)
		n, err := io.ReadFull(from, piece)
		pieces = append(pieces, piece[:n])
		total += int64(n)
		switch {
		case err == nil || total > maxFileBytes:
		case !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF):
			return nil, err
		case len(pieces) == 1:
			return pieces[0], nil
		default:
			return slices.Concat(pieces...), nil
		}
	}
	return nil, tooLarge
}
