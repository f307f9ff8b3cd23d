package input

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/manifest"
)

// checkout is a commit's files in a temporary folder. The user's work tree and index are not touched.
type checkout struct {
	// top is the work tree, and tree its stand-in.
	top, tree string
	// files are the commit's paths, and submodules those among them that it does not hold.
	files, submodules []string
}

// AtCommit reads the same paths as they were at a commit.
func AtCommit(ctx context.Context, ref string, later Paths) (_ *State, err error) {
	c, err := checkOut(ctx, cmp.Or((&State{Paths: later}).folder(), "."), ref)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			c.remove()
		}
	}()
	s := &State{Paths: Paths{Reader: later.Reader}, checkout: c}
	s.Paths.Prefix = ref + ":"
	if s.Paths.Dir, err = c.place("."); err != nil {
		s.Paths.Dir = c.tree
	}
	var added []string
	for i, path := range append([]string{later.Kustomization}, later.Files...) {
		if path == "" {
			continue
		}
		then, err := c.place(path)
		if err != nil {
			return nil, err
		}
		if below, _ := filepath.Rel(c.tree, then); c.submoduleAt(below) != "" {
			s.Doubts = append(s.Doubts, finding.UnknownOutcome.New("%s is a submodule, whose earlier files are not read", c.submoduleAt(below)).
				Hinting("Check the earlier commit out with its submodules, and give it with --from."))
		}
		switch _, err := os.Lstat(then); {
		case errors.Is(err, os.ErrNotExist):
			added = append(added, path)
		case i == 0:
			s.Paths.Kustomization = then
		default:
			s.Paths.Files = append(s.Paths.Files, then)
		}
	}
	if added != nil {
		s.Doubts = append(s.Doubts, c.newPaths(added, ref))
	}
	s.Loaded, err = s.Paths.Load()
	return s, err
}

// newPaths says what to make of paths that the commit lacks. If manifests went from elsewhere,
// they may have moved here, and what was dropped on the way cannot be seen.
func (c *checkout) newPaths(paths []string, ref string) finding.Finding {
	for _, file := range c.files {
		if _, err := os.Lstat(filepath.Join(c.top, file)); err != nil && manifest.HasManifestExtension(file) {
			return finding.UnknownOutcome.New("%s did not exist at %s, and %s is gone since; if files moved, their earlier content is not read",
				finding.Some(paths), ref, file).Hinting("Check the earlier commit out, and give the old path with --from.")
		}
	}
	return finding.NewPath.New("%s did not exist at %s, so all in it counts as new", finding.Some(paths), ref)
}

func git(ctx context.Context, folder string, environment []string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", args...)
	var stderr bytes.Buffer
	// Offline means offline, also for large files that Git LFS would fetch.
	cmd.Dir, cmd.Stderr, cmd.Env = folder, &stderr, slices.Concat(os.Environ(), environment, []string{"GIT_LFS_SKIP_SMUDGE=1"})
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %s", args[0], cmp.Or(strings.TrimSpace(stderr.String()), err.Error()))
	}
	return strings.TrimSuffix(string(out), "\n"), nil
}

func checkOut(ctx context.Context, inside, ref string) (*checkout, error) {
	top, err := git(ctx, inside, nil, "rev-parse", "--show-toplevel")
	if err != nil {
		return nil, fmt.Errorf("--base needs a Git work tree: %w", err)
	}
	commit, err := git(ctx, top, nil, "rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{commit}")
	if err != nil {
		if shallow, _ := git(ctx, top, nil, "rev-parse", "--is-shallow-repository"); shallow == "true" {
			return nil, fmt.Errorf("%q is not a commit in this shallow clone; fetch it with `git fetch --unshallow`, or in GitHub Actions with fetch-depth: 0", ref)
		}
		return nil, fmt.Errorf("%q is not a commit in this repository; a branch that was never checked out is origin/NAME", ref)
	}
	temporary, err := os.MkdirTemp("", "kubectl-sveltos-")
	if err != nil {
		return nil, err
	}
	c := &checkout{top: manifest.RealPath(top), tree: filepath.Join(manifest.RealPath(temporary), "tree")}
	ownIndex := []string{"GIT_INDEX_FILE=" + filepath.Join(temporary, "index")}
	var listing string
	err = os.Mkdir(c.tree, 0o700)
	for _, args := range [][]string{
		{"read-tree", "--no-sparse-checkout", commit}, {"checkout-index", "--all", "--prefix=" + filepath.ToSlash(c.tree) + "/"}, {"ls-files", "--stage", "-z"},
	} {
		if err == nil {
			listing, err = git(ctx, top, ownIndex, args...)
		}
	}
	if err != nil {
		c.remove()
		return nil, err
	}
	for entry := range strings.SplitSeq(strings.TrimSuffix(listing, "\x00"), "\x00") {
		mode, path, _ := strings.Cut(entry, "\t")
		if c.files = append(c.files, path); strings.HasPrefix(mode, "160000") {
			c.submodules = append(c.submodules, filepath.FromSlash(path))
		}
	}
	return c, nil
}

func (c *checkout) remove() { _ = os.RemoveAll(filepath.Dir(c.tree)) }

// place returns where a path of the work tree is in the checkout.
func (c *checkout) place(path string) (string, error) {
	absolute, err := filepath.Abs(path)
	// The last step may be a link, which the commit has its own version of.
	below, _ := filepath.Rel(c.top, filepath.Join(manifest.RealPath(filepath.Dir(absolute)), filepath.Base(absolute)))
	if !filepath.IsLocal(below) {
		below, _ = filepath.Rel(c.top, manifest.RealPath(path))
	}
	if err != nil || !filepath.IsLocal(below) {
		return "", fmt.Errorf("%s is outside the repository %s, and has no earlier commit there", path, c.top)
	}
	return filepath.Join(c.tree, below), nil
}

// submoduleAt returns a submodule that is above or below a path of the commit, or "".
func (c *checkout) submoduleAt(path string) string {
	for _, submodule := range c.submodules {
		if within(path, submodule) || within(submodule, path) {
			return submodule
		}
	}
	return ""
}
