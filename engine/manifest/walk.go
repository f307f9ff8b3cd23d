package manifest

import (
	"bytes"
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

func (w *walker) add(path string, given []string) error {
	if path == "-" {
		w.files = append(w.files, &File{Name: "<stdin>", InCluster: w.InCluster})
		return nil
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return pathError(w.Name(path), err)
	case w.leavesOwnTree(path):
		w.addFault(path, path, unreadable(0, OutsideLink, "a link takes this path out of the work tree; to read its target, name that"))
		return nil
	case info.IsDir():
		w.within = w.bounds(path, given)
		return w.addFolder(path, path)
	}
	w.addFile(path, RealPath(path), "")
	return nil
}

// addFile adds a file that was found below root, or that was named if root is "".
func (w *walker) addFile(path, realPath, root string) {
	if !w.seen[realPath] {
		w.seen[realPath] = true
		below, _ := filepath.Rel(cmp.Or(root, filepath.Dir(path)), path)
		w.files = append(w.files, &File{Name: w.Name(path), Path: path, Below: below, InCluster: w.InCluster, inFolder: root != ""})
	}
}

func (w *walker) addFolder(root, folder string) error {
	realFolder := RealPath(folder)
	if w.seen[realFolder] {
		return nil
	}
	w.seen[realFolder] = true
	entries, err := os.ReadDir(folder)
	if err != nil {
		return pathError(w.Name(folder), err)
	}
	isChart := slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == "Chart.yaml" })
	for _, entry := range entries {
		name, mode := entry.Name(), entry.Type()
		path, realPath := filepath.Join(folder, name), filepath.Join(realFolder, name)
		if IsEditorsFile(name) || w.excluded(root, path) {
			continue
		}
		isLink := mode&fs.ModeSymlink != 0
		if isLink {
			target, err := os.Stat(path)
			if err != nil {
				w.addDangling(path, root)
				continue
			}
			mode, realPath = target.Mode(), RealPath(path)
		}
		isFolder := mode.IsDir() && name[0] != '.' && (!isChart || name != "templates")
		isManifest := mode.IsRegular() && (HasManifestExtension(name) || name == "Kustomization")
		holdsIt := func(folder string) bool { return holds(folder, realPath) }
		switch {
		case isLink && (isFolder || isManifest) && !slices.ContainsFunc(w.within, holdsIt):
			fault := unreadable(0, OutsideLink, "the link leads out of the work tree or, outside Git, out of the paths given")
			w.addFault(path, root, fault)
		case isFolder:
			if err := w.addFolder(root, path); err != nil {
				return err
			}
		case isManifest, mode.IsRegular() && name[0] != '.' && isFolderLinkAsText(path, entry):
			w.addFile(path, realPath, root)
		}
	}
	return nil
}

// addDangling reports a link to nothing. Whatever its name, it may stand for a folder.
func (w *walker) addDangling(path, root string) {
	if name := filepath.Base(path); name[0] != '.' || HasManifestExtension(name) {
		target, _ := os.Readlink(path)
		w.addFault(path, root, unreadable(0, DanglingLink, "the link's target, %s, does not exist", target))
	}
}

// addFault adds a file that is not opened.
func (w *walker) addFault(path, root string, fault *nodeError) {
	below, _ := filepath.Rel(root, path)
	file := &File{Name: w.Name(path), Path: path, Below: below, inFolder: path != root}
	file.fault = file.errorOf(fault, 1)
	w.files = append(w.files, file)
}

// isFolderLinkAsText reports whether a file that has no manifest's name may stand for manifests all the same.
func isFolderLinkAsText(path string, entry fs.DirEntry) bool {
	if info, err := entry.Info(); err != nil || info.Size() > maxLinkBytes {
		return false
	}
	text, _ := os.ReadFile(path)
	if !bytes.HasPrefix(text, []byte("../")) || !looksLikeLink(path, text) { // what lies below is read anyway
		return false
	}
	target, err := os.Stat(filepath.Join(filepath.Dir(path), string(text)))
	return err != nil && filepath.Ext(string(text)) == "" || err == nil && target.IsDir()
}
