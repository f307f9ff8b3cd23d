package input

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/manifest"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/kustomize"
)

// walker finds candidates.
type walker struct {
	*state
	// byID and entered hold paths without links, so that nothing is read twice and a link cannot loop.
	byID    map[candidateID]*candidate
	entered map[string]bool
	// root is the folder that is walked. otherRoot is that in the other state, under --base.
	root, otherRoot place
}

type candidateID struct {
	absolute string
	sort     candidateSort
}

func (w *walker) add(g given) error {
	if _, err := os.Stat(g.absolute); !g.build && w.commit == nil && (g.written == "-" || err == nil && !isFolderOnDisk(g.absolute)) {
		return w.addNamedFile(g)
	}
	at, err := w.place(g.absolute)
	if err != nil {
		return err
	}
	switch {
	case !at.exists():
		return w.checkMissing(g)
	case g.build && !at.isFolder() && !w.isEarlier:
		return notAFolder(g)
	case g.build:
		w.found(at, kustomization, nil).named = true
	case at.isFolder():
		w.root = at.tracked()
		if w.Base != "" {
			w.otherRoot, _ = w.other.place(g.absolute) // that state's own walk reports the error
		}
		w.addFolder(w.root, nil)
	default:
		w.found(at, plainFile, nil).named = true
	}
	return nil
}

func notAFolder(g given) error {
	return fmt.Errorf("kustomization %s: no such folder; -k takes the folder that holds kustomization.yaml", g.written)
}

// checkMissing lets a path be missing if the change adds or deletes it.
func (w *walker) checkMissing(g given) error {
	if w.commit != nil {
		return nil
	}
	if w.Base != "" {
		if then, err := w.other.place(g.absolute); err == nil && then.exists() {
			return nil
		}
	}
	if g.build {
		return notAFolder(g)
	}
	return fmt.Errorf("%s: no such file or directory", g.written)
}

// addNamedFile reads a file from disk, or standard input. A fault in it is an error, unless it is in the earlier state.
func (w *walker) addNamedFile(g given) error {
	id := candidateID{g.absolute, plainFile}
	if w.byID[id] != nil {
		return nil
	}
	c := &candidate{key: w.key(g.absolute), name: g.written, named: true}
	w.byID[id] = c
	files, err := manifest.Reader{Stdin: w.Stdin, Like: w.likeNamed()}.Read(g.written)
	if err != nil {
		return err
	}
	w.byKey.Store(c.key, files[0])
	c.output = outputOf(files[0], c.key, true)
	w.candidates = append(w.candidates, c)
	return nil
}

// found adds a candidate, or returns the one that is there already.
func (w *walker) found(at place, sort candidateSort, below *candidate) *candidate {
	absolute := at.onDisk()
	c := &candidate{key: w.key(absolute), sort: sort, at: at, below: below}
	if sort != plainFile {
		c.name = w.name(at)
	}
	id := candidateID{absolute, sort}
	if w.byID[id] == nil {
		w.byID[id], w.candidates = c, append(w.candidates, c)
	}
	return w.byID[id]
}

func (w *walker) addFolder(folder place, below *candidate) {
	if w.entered[folder.onDisk()] {
		return
	}
	w.entered[folder.onDisk()] = true
	entries, err := folder.files.ReadDir(folder.path)
	if err != nil {
		w.found(folder, plainFile, below).output = w.unreadable(folder, err)
		return
	}
	isKustomization := slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		return !entry.IsDir() && kustomize.IsKustomization(entry.Name()) && !w.excluded(w.root, folder.join(entry.Name()))
	})
	isChart := slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == chartFile })
	if isChart && !w.excluded(w.root, folder.join("templates")) {
		w.charts = append(w.charts, w.found(folder, chart, nil))
	}
	if isKustomization {
		below = w.found(folder, kustomization, nil)
	}
	for _, entry := range entries {
		if isChartsOwn := isChart && (entry.Name() == "templates" || entry.Name() == "charts"); !isChartsOwn {
			w.addEntry(folder.join(entry.Name()), entry.Type(), below)
		}
	}
}

func (w *walker) addEntry(at place, mode fs.FileMode, below *candidate) {
	name := path.Base(at.path)
	isManifest := manifest.HasManifestExtension(name) && !kustomize.IsKustomization(name) && !manifest.IsEditorsFile(name)
	if mode.IsRegular() && isForAnotherTool(name) && !w.excluded(w.root, at) {
		w.addSkipped(at, below)
	}
	if mode.IsDir() && name[0] == '.' && name != ".github" && at.git != nil && !w.excluded(w.root, at) {
		w.addHidden(at, below)
	}
	if !isManifest && (mode.IsRegular() || name[0] == '.') {
		return
	}
	if w.excluded(w.root, at) {
		w.passedOver = append(w.passedOver, Use{File: w.name(at), Why: "it is excluded"})
		return
	}
	if mode == fs.ModeSymlink {
		target, err := w.followLink(at)
		if err != nil {
			out := w.unreadable(at, err)
			if !isManifest && at.git != nil { // such as a link to a build's result, which hides nothing that Git holds
				out.gaps[0].mayCome, out.gaps[0].usual = true, true
			}
			w.found(at, plainFile, below).output = out
			return
		}
		at, mode = at.at(at.files.Real(at.path)), target.Mode().Type()
	}
	switch {
	case mode.IsDir() && name[0] != '.':
		w.addFolder(at, below)
	case mode.IsRegular() && isManifest:
		w.found(at, plainFile, below)
	}
}

// addHidden notes the manifests in a hidden folder, which are read only if something names them.
func (w *walker) addHidden(folder place, below *candidate) {
	files, _ := w.filesBelow(folder, everyFolder) // what cannot be listed is a gap if something does name it
	for _, file := range files {
		if manifest.HasManifestExtension(file.path) {
			w.addSkipped(file, below)
		}
	}
}

// addSkipped notes a file that matters only if it changes. The others need not be opened.
func (w *walker) addSkipped(file place, below *candidate) {
	id := file.files.KnownID(file.path)
	isUnchanged := id != "" && w.otherRoot.tree != nil && w.otherRoot.files.KnownID(file.path) == id
	if w.other != nil && !isUnchanged {
		w.found(file, skippedFile, below)
	}
}

// followLink returns what a link leads to. Outside Git, that must be among the paths given.
func (w *walker) followLink(at place) (fs.FileInfo, error) {
	target, err := at.files.Stat(at.path)
	resolved := at.at(at.files.Real(at.path)).onDisk()
	isGiven := slices.ContainsFunc(w.given, func(g given) bool { return isWithin(g.absolute, resolved) })
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, errors.New("the link's target does not exist")
	case err == nil && at.git == nil && !isGiven && (target.IsDir() || manifest.HasManifestExtension(at.path)):
		return nil, errors.New("the link leads out of the paths given")
	}
	return target, err
}

// excluded reports whether a flag or a setting passes over a path that was found below a folder.
func (s *state) excluded(folder, at place) bool {
	if len(s.Exclude)+len(s.Elsewhere) == 0 {
		return false
	}
	below := strings.TrimPrefix(at.path, folder.path+"/")
	return slices.Contains(s.Elsewhere, at.onDisk()) ||
		s.Excludes(path.Base(at.path), below, strings.TrimPrefix(s.name(at), at.revision), at.path)
}
