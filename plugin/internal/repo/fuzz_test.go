package repo

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"
)

// A commit and its work tree read as the disk does, and no link leads out of them.
// Each line of a layout is a file, or a link as NAME>TARGET.
func FuzzTree(f *testing.F) {
	f.Add("a/b\nlink>a\na/up>../link/b", "link/up")
	f.Add("out>../outside\nup>..\nloop>loop", "up/outside")
	f.Add("a/b/c\nd>a/b\ne>d/../b/c", "e")
	f.Add("with space/tab\there\n\"quoted\"\n-dash\nü/ß\nback\\slash", "ü/ß")
	f.Fuzz(func(t *testing.T, layout, asked string) {
		if strings.Contains(strings.ToLower(layout+asked), "git") { // Git gives such names a meaning
			return
		}
		top := filepath.Join(t.TempDir(), "top")
		shell(t, filepath.Dir(top), "echo outside > outside; git init -q --template= top")
		disk, err := os.OpenRoot(top)
		if err != nil {
			t.Fatal(err)
		}
		defer disk.Close()
		names := append(lay(disk, layout), asked)
		shell(t, top, "echo inside > git-needs-a-file; commit")
		g := Open(t.Context(), top)
		commit, err := g.Commit("HEAD")
		if err != nil {
			t.Fatal(err)
		}
		work, err := g.WorkTree()
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range names {
			want, diskErr := fs.ReadFile(disk.FS(), name)
			for _, files := range []*Files{commit, work} {
				got, err := files.ReadFile(name)
				if diskErr == nil && string(got) != string(want) || err == nil && !strings.HasPrefix(string(got), "inside") {
					t.Errorf("%q: got %q, %v; the disk has %q, %v", name, got, err, want, diskErr)
				}
			}
		}
		if commit.Digest(".") != work.Digest(".") {
			t.Error("the commit differs from its work tree")
		}
	})
}

// lay makes what it can of a layout, and returns those names. It leaves no folder empty, since Git has none such.
func lay(disk *os.Root, layout string) (names []string) {
	for line := range strings.SplitSeq(layout, "\n") {
		name, target, isLink := strings.Cut(line, ">")
		if !fs.ValidPath(name) || disk.MkdirAll(path.Dir(name), 0o755) != nil {
			continue
		}
		for folder := path.Dir(name); folder != "."; folder = path.Dir(folder) {
			_ = disk.WriteFile(folder+"/keep", []byte("inside"), 0o644)
		}
		if isLink && disk.Symlink(target, name) == nil || !isLink && disk.WriteFile(name, []byte("inside "+name), 0o644) == nil {
			names = append(names, name)
		}
	}
	return names
}
