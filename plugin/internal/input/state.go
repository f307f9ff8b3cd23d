package input

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/manifest"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/parallel"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/kustomize"
)

// state is one state while it is read.
type state struct {
	*reader
	// other is the plan's other state, or nil.
	other     *state
	isEarlier bool

	given []given
	// commit is the root of the state, if that is a commit.
	commit *place
	// home is the folder on disk from which keys start. A file has the same key in both states.
	home string
	// tops returns the folders that may be the root of this repository, outermost first.
	tops func() []place
	// mapped are the sources that flags and settings give a folder.
	mapped map[object.Ref]mapping
	// bootstraps has the URL in each file that `flux bootstrap` wrote, by its key.
	bootstraps map[string]string

	candidates []*candidate
	// charts are the candidates of that sort.
	charts []*candidate
	// skimmed are the files that have not been parsed yet.
	skimmed []*candidate
	// passedOver are the paths that the scan left out, with why.
	passedOver []Use
	// included has what kustomizations include, and applied what appliers claim.
	included, applied claims
	roots             []*expansion
	// holders finds the objects that appliers refer to.
	holders *holders

	parsed  parallel.Memo[fileKey, *manifest.File]
	byKey   sync.Map
	outputs parallel.Memo[string, output]
	packed  parallel.Memo[packKey, packedSource]
}

// given is a path from a flag.
type given struct {
	written, absolute string
	build             bool
}

func (r *reader) newState(files, kustomizations []string) *state {
	s := &state{reader: r, mapped: map[object.Ref]mapping{}}
	for i, written := range slices.Concat(kustomizations, files) {
		s.given = append(s.given, given{written: written, absolute: r.absolute(written), build: i < len(kustomizations)})
	}
	return s
}

// locateStates returns the states, with nothing read yet. earlier may be nil.
func (r *reader) locateStates() (earlier, later *state, err error) {
	later = r.newState(r.Files, r.Kustomizations)
	later.home = later.commonFolder()
	switch {
	case r.Base != "":
		earlier, err = r.atBase(later)
	case len(r.From) > 0:
		earlier = r.fromPaths()
	}
	if err != nil {
		return nil, nil, fmt.Errorf("the earlier state: %w", err)
	}
	later.tops = sync.OnceValue(later.findTops)
	if earlier != nil {
		earlier.isEarlier, earlier.other, later.other = true, later, earlier
		earlier.tops = sync.OnceValue(earlier.findTops)
	}
	return earlier, later, later.mapSources()
}

func (r *reader) atBase(later *state) (*state, error) {
	git := r.repositoryOf(later.given[0].absolute)
	if git == nil {
		return nil, fmt.Errorf("--base needs a Git work tree, and %s is in none", later.given[0].written)
	}
	commit, err := atRevision(git, r.Base)
	if err != nil {
		return nil, err
	}
	earlier := r.newState(r.Files, r.Kustomizations)
	earlier.commit, earlier.home, later.home = &commit, git.Top, git.Top
	return earlier, nil
}

// fromPaths returns the state of --from. With -k, a folder that has a kustomization is built.
func (r *reader) fromPaths() *state {
	s := r.newState(r.From, nil)
	for i, g := range s.given {
		s.given[i].build = len(r.Kustomizations) > 0 && kustomize.FileIn(os.DirFS(g.absolute), ".") != ""
	}
	s.home = s.commonFolder()
	return s
}

func (s *state) describe(err error) error {
	if s.isEarlier {
		return fmt.Errorf("the earlier state: %w", err)
	}
	return err
}

// place returns where a path on disk is in this state.
func (s *state) place(absolute string) (place, error) {
	if s.commit != nil {
		return s.commit.counterpart(absolute)
	}
	return s.locate(absolute), nil
}

func isFolderOnDisk(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}

// commonFolder returns the deepest folder that holds all paths given.
func (s *state) commonFolder() (common string) {
	for _, g := range s.given {
		folder := g.absolute
		if !isFolderOnDisk(folder) {
			folder = filepath.Dir(folder)
		}
		common = cmp.Or(common, folder)
		for !isWithin(common, folder) && common != filepath.Dir(common) {
			common = filepath.Dir(common)
		}
	}
	return common
}

// findTops guesses at the root of the repository. A fleet may also lie in a folder of a larger one, or outside Git.
func (s *state) findTops() (tops []place) {
	folders := []string{s.commonFolder()}
	git := s.repositoryOf(s.given[0].absolute)
	switch {
	case len(s.From) > 0:
		// The states lie side by side, so their roots are at or above where their paths stop being alike.
		folders = nil
		for own, other := s.home, s.other.home; own != other; own, other = filepath.Dir(own), filepath.Dir(other) {
			folders = slices.Insert(folders, 0, own)
			if filepath.Base(own) != filepath.Base(other) {
				break
			}
		}
		if other := s.repositoryOf(s.other.given[0].absolute); git != nil && other != nil && other != git {
			folders = slices.Insert(folders, 0, git.Top)
		}
	case git != nil:
		folders = slices.Insert(folders, 0, git.Top)
	case isWithin(s.here, folders[0]):
		folders = slices.Insert(folders, 0, s.here)
	}
	for _, folder := range folders {
		if top, err := s.place(folder); err == nil {
			tops = append(tops, top)
		}
	}
	return tops
}

// key returns what identifies a path on disk in both states.
func (s *state) key(absolute string) string {
	if below, found := strings.CutPrefix(absolute, s.home+string(filepath.Separator)); found {
		return filepath.ToSlash(below)
	}
	below, err := filepath.Rel(s.home, absolute)
	if err != nil {
		return filepath.ToSlash(absolute)
	}
	return filepath.ToSlash(below)
}

func (s *state) keyOf(p place) string { return s.key(p.onDisk()) }

// name returns what messages call a place: its path as the user would write it.
func (s *state) name(p place) string {
	absolute := p.onDisk()
	for _, g := range s.given {
		below, found := strings.CutPrefix(absolute, g.absolute)
		isAboveHere := found && !filepath.IsAbs(g.written) && isWithin(g.absolute, s.here)
		if found && !isAboveHere && (below == "" || below[0] == filepath.Separator) {
			return p.revision + filepath.Join(g.written, below)
		}
	}
	if below, err := filepath.Rel(s.here, absolute); err == nil {
		absolute = below
	}
	return p.revision + absolute
}
