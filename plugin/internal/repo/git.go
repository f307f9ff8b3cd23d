package repo

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/parallel"
)

// Git's modes of a link and of a submodule.
const (
	linkMode      = "120000"
	submoduleMode = "160000"
)

// Git is a repository with a work tree. It is only read. The one process that it keeps ends with
// the context, or with this program.
type Git struct {
	// Top is the root of the work tree.
	Top string
	ctx context.Context

	work    func() (*workTree, error)
	commits parallel.Memo[string, *Files]
	remotes func() []string

	mu      sync.Mutex
	request io.Writer
	reply   *bufio.Reader
}

type workTree struct {
	*Files
	// unchanged has the place on disk of each content, by id, that is there as Git has it.
	unchanged map[string]string
}

// TopOf returns the root of the work tree that holds a folder on disk, or "".
func TopOf(folder string) string {
	for {
		if _, err := os.Lstat(filepath.Join(folder, ".git")); err == nil {
			return folder
		}
		if filepath.Dir(folder) == folder {
			return ""
		}
		folder = filepath.Dir(folder)
	}
}

// Open returns the repository whose work tree is at top.
func Open(ctx context.Context, top string) *Git {
	g := &Git{Top: top, ctx: ctx}
	g.work, g.remotes = sync.OnceValues(g.listWorkTree), sync.OnceValue(g.listRemotes)
	return g
}

func (g *Git) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(g.ctx, "git", args...)
	cmd.Dir = g.Top
	// A hook is given variables that name its own repository, relative to another folder.
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); name != "GIT_DIR" && name != "GIT_WORK_TREE" && name != "GIT_INDEX_FILE" {
			cmd.Env = append(cmd.Env, variable)
		}
	}
	return cmd
}

func (g *Git) run(args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := g.command(args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %s", args[0], cmp.Or(strings.TrimSpace(stderr.String()), err.Error()))
	}
	return strings.TrimSuffix(string(out), "\n"), nil
}

func records(listing string) []string {
	return strings.FieldsFunc(listing, func(r rune) bool { return r == 0 })
}

// WorkTree returns the files that a commit of all changes would hold. Others are found only by name.
func (g *Git) WorkTree() (*Files, error) {
	work, err := g.work()
	if err != nil {
		return nil, err
	}
	return work.Files, nil
}

func (g *Git) listWorkTree() (*workTree, error) {
	listing, err := g.run("ls-files", "-z", "-v", "--stage", "--cached", "--modified", "--others", "--exclude-standard")
	if err != nil {
		return nil, err
	}
	type entry struct{ tag, mode, id string }
	var names []string
	entries := map[string]entry{}
	for _, record := range records(listing) {
		// A record is "? PATH" or "TAG MODE ID STAGE\tPATH". A file that has changed has a second one.
		e, name := entry{tag: record[:1]}, record[2:]
		if strings.HasSuffix(name, "/") { // another repository, whose files no commit of this one would hold
			continue
		}
		if e.tag != "?" {
			var fields string
			fields, name, _ = strings.Cut(name, "\t")
			e.mode, fields, _ = strings.Cut(fields, " ")
			e.id, _, _ = strings.Cut(fields, " ")
		}
		if _, repeated := entries[name]; !repeated {
			names = append(names, name)
		}
		entries[name] = e
	}
	work := &workTree{Files: &Files{root: newFolder(".", g.Top), dir: g.Top}, unchanged: make(map[string]string, len(names))}
	work.tracked = &Files{root: work.root, dir: g.Top, hidesIgnored: true}
	for _, name := range names {
		e, disk := entries[name], g.Top+string(filepath.Separator)+filepath.FromSlash(name)
		n := g.stored(e.mode, e.id)
		switch {
		case e.mode == submoduleMode:
			n = g.submodule(disk, e.id, (*Git).WorkTree)
		case e.tag == "H" && e.mode != linkMode:
			n.disk, work.unchanged[e.id] = disk, disk
		case e.tag != "H":
			changed, err := onDisk(disk, false)
			if err != nil && !strings.EqualFold(e.tag, "S") { // a sparse checkout leaves out what is not deleted
				continue
			}
			n = cmp.Or(changed, n)
		}
		work.root.add(name, n)
	}
	return work, nil
}

func (g *Git) stored(mode, id string) *node {
	if mode == linkMode {
		return &node{mode: fs.ModeSymlink, id: id, git: g}
	}
	return &node{id: id, git: g}
}

// submodule returns the folder of a submodule, which is listed when it is first looked into.
func (g *Git) submodule(top, id string, list func(*Git) (*Files, error)) *node {
	return &node{mode: fs.ModeDir, id: id, submodule: true, expand: sync.OnceValues(func() (map[string]*node, error) {
		if TopOf(top) != top {
			return nil, ErrSubmodule
		}
		files, err := list(Open(g.ctx, top))
		if err != nil {
			return nil, ErrSubmodule
		}
		return files.root.children, nil
	})}
}

// Commit returns the files of a commit. Their content is read when it is asked for.
func (g *Git) Commit(revision string) (*Files, error) {
	return g.commits.Try(revision, func() (*Files, error) {
		id, err := g.run("rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{commit}")
		if err != nil {
			return nil, g.noSuchCommit(revision)
		}
		listing, err := g.run("ls-tree", "-r", "-z", "--full-tree", id)
		if err != nil {
			return nil, err
		}
		work, err := g.work()
		if err != nil {
			return nil, err
		}
		files := &Files{root: newFolder(".", ""), dir: g.Top}
		for _, record := range records(listing) {
			fields, name, _ := strings.Cut(record, "\t") // MODE TYPE ID
			mode, id := fields[:len(linkMode)], fields[strings.LastIndexByte(fields, ' ')+1:]
			n := g.stored(mode, id)
			if mode == submoduleMode {
				n = g.submodule(filepath.Join(g.Top, name), id, func(sub *Git) (*Files, error) { return sub.Commit(id) })
			} else if mode != linkMode {
				// The copy on disk is faster to read, and has been through Git's filters, such as LFS.
				n.disk = work.unchanged[id]
			}
			if fs.ValidPath(name) {
				files.root.add(name, n)
			}
		}
		return files, nil
	})
}

// File returns one file of a commit, without listing the others. It is nil if the commit lacks the file.
func (g *Git) File(revision, name string) ([]byte, error) {
	entry, err := g.run("ls-tree", "--full-tree", "--end-of-options", revision+"^{commit}", name)
	if err != nil {
		return nil, g.noSuchCommit(revision)
	}
	if fields := strings.Fields(entry); len(fields) > 2 { // MODE TYPE ID PATH
		return g.blob(fields[2])
	}
	return nil, nil
}

// IsBehind reports whether a commit has history that HEAD lacks. It is false if a shallow clone hides where the two part.
func (g *Git) IsBehind(revision string) bool {
	if lacked, _ := g.run("rev-list", "--max-count=1", "--end-of-options", "HEAD.."+revision, "--"); lacked == "" {
		return false
	}
	_, err := g.run("merge-base", "--end-of-options", "HEAD", revision)
	return err == nil
}

func (g *Git) noSuchCommit(revision string) error {
	shallow, err := g.run("rev-parse", "--is-shallow-repository")
	switch {
	case err != nil:
		return err
	case shallow == "true":
		return fmt.Errorf("%q is not a commit in this shallow clone; "+
			"fetch it with `git fetch --unshallow`, or in GitHub Actions with fetch-depth: 0", revision)
	}
	return fmt.Errorf("%q is not a commit in this repository; a branch that was never checked out is origin/NAME", revision)
}

func (g *Git) blob(id string) ([]byte, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.reply == nil {
		if err := g.startReader(); err != nil {
			return nil, err
		}
	}
	data, err := g.readBlob(id)
	if err != nil {
		g.reply = nil // what is left of this reply must not be taken for the next
	}
	return data, err
}

func (g *Git) startReader() error {
	cmd := g.command("cat-file", "--batch")
	request, inErr := cmd.StdinPipe()
	reply, outErr := cmd.StdoutPipe()
	if err := cmp.Or(inErr, outErr); err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	context.AfterFunc(g.ctx, func() { _ = cmd.Wait() })
	g.request, g.reply = request, bufio.NewReader(reply)
	return nil
}

func (g *Git) readBlob(id string) ([]byte, error) {
	if _, err := fmt.Fprintln(g.request, id); err != nil {
		return nil, fmt.Errorf("git cat-file: %w", err)
	}
	header, err := g.reply.ReadString('\n') // ID TYPE SIZE, or ID missing
	if err != nil {
		return nil, fmt.Errorf("git cat-file: %w", err)
	}
	size, err := strconv.Atoi(strings.TrimSpace(header[strings.LastIndexByte(header, ' ')+1:]))
	if err != nil {
		return nil, errors.New("this clone lacks its content")
	}
	if size > maxFileBytes {
		return nil, errTooLarge
	}
	data := make([]byte, size+1) // a line end follows
	_, err = io.ReadFull(g.reply, data)
	return data[:size], err
}
