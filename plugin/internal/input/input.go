// Package input finds the objects that a repository applies to its management clusters, in the
// work tree and in an earlier state. docs/repositories.md has the rules.
//
// Each state is scanned for candidates: files, kustomizations and charts. Their objects may be
// appliers, such as Flux Kustomizations, which claim further files and give further objects. The
// candidates that nothing claims in either state are the roots. Roots that disagree about an
// object belong to different management clusters.
package input

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/generate"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/manifest"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/parallel"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/script"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/template"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/world"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/helm"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/kustomize"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/repo"
)

// Paths says what to read, and how.
type Paths struct {
	manifest.Reader
	Files []string
	// Kustomizations are folders to build.
	Kustomizations []string
}

// Given reports whether there is anything to read.
func (p Paths) Given() bool { return len(p.Files)+len(p.Kustomizations) > 0 }

func (p Paths) check() error {
	if stdin := slices.Index(p.Files, "-"); stdin >= 0 && slices.Contains(p.Files[stdin+1:], "-") {
		return errors.New("standard input can be read only once")
	}
	_, err := p.Read() // which checks the globs
	return err
}

// Load reads each file as it is, and each kustomization's output as one more. Any fault is an error.
func (p Paths) Load(ctx context.Context, limits script.Options) ([]*manifest.File, []*object.Object, error) {
	if err := p.check(); err != nil {
		return nil, nil, err
	}
	files, err := p.Read(p.Files...)
	if err != nil {
		return nil, nil, err
	}
	r := newReader(ctx, Request{Paths: p, Limits: limits})
	for _, written := range p.Kustomizations {
		built, err := r.buildAsItIs(written)
		if err != nil {
			return nil, nil, err
		}
		files = append(files, built)
	}
	objects, faults := manifest.Collect(files)
	return files, objects, manifest.Join(faults)
}

// Request says which states to read.
type Request struct {
	Paths
	// Base is the commit of the earlier state, or From are its paths. With neither there is one state.
	Base string
	From []string
	// Sources say where the files of Flux sources are, as --source does. Those in MoreSources
	// count only for a source whose files are not found otherwise.
	Sources, MoreSources []string
	// Elsewhere are paths that hold no input, such as snapshots and charts.
	Elsewhere []string
	// Strict parses every file, and takes any that cannot be understood for one that matters. It is for runs that write.
	Strict bool
	// Fleet, if set, returns the fleet's profiles and classifiers, which may read any object of the files.
	Fleet  func() []*object.Object
	Limits script.Options
}

// Result is what was read.
type Result struct {
	// Managements has at least one entry.
	Managements []*Management
	// Files tells of each file of the later state whether it is read, and by what.
	Files func() []Use
	// Found counts what applies the files.
	Found Found
	// Kustomize is the builder that was used.
	Kustomize *kustomize.Builder
}

// Management is one management cluster.
type Management struct {
	// Name is "" for the only one.
	Name string
	// Before is nil if there is one state.
	Before, After *State
}

// State is what one state applies to one management cluster.
type State struct {
	Objects []*object.Object
	Sources world.Sources
	// Swept, if set, reports whether an object of the fleet is deleted with its Namespace or CRD.
	Swept func(object.Ref) bool
	// Gaps are set where there are two states, and Faults where there is one.
	Gaps     []world.Gap
	Faults   []Fault
	Findings []finding.Finding
}

// Fault is a file that matters, and cannot be understood.
type Fault struct {
	*manifest.Error
	// Passable is set if a command that only reads can go on with a warning: for a template of another
	// tool, a submodule that is not checked out, or a kustomization whose files can be read as they are.
	Passable bool
}

// reader is what the states of one run share.
type reader struct {
	Request
	ctx       context.Context
	kustomize *kustomize.Builder
	helm      *helm.Charts
	templates *template.Parser
	// here is the working directory, without links.
	here string

	repositories parallel.Memo[string, *repo.Git]
	disks        parallel.Memo[string, *repo.Files]
	// builds are by a digest of their inputs, so that a kustomization that did not change is built once.
	builds parallel.Memo[string, []kustomize.Resource]
	// skims are by Git's id of a file.
	skims sync.Map
	// fleet is Fleet, called once.
	fleet func() []*object.Object
	// mentions holds, by a file's digest, what its text speaks of.
	mentions parallel.Memo[string, topics]
}

func newReader(ctx context.Context, request Request) *reader {
	r := &reader{
		Request: request, ctx: ctx, here: manifest.RealPath("."),
		kustomize: kustomize.New(request.Limits), helm: helm.New(helm.Options{Limits: request.Limits}),
		templates: generate.NewParser(script.NewRuntime(request.Limits)),
	}
	r.fleet = sync.OnceValue(func() []*object.Object {
		if r.Fleet == nil {
			return nil
		}
		return r.Fleet()
	})
	r.Elsewhere = nil
	for _, written := range request.Elsewhere {
		r.Elsewhere = append(r.Elsewhere, r.absolute(written))
	}
	return r
}

// Read reads the states. It fails for a path that was named and cannot be read or built.
func Read(ctx context.Context, request Request) (*Result, error) {
	if err := request.check(); err != nil {
		return nil, err
	}
	r := newReader(ctx, request)
	if !request.Given() {
		nothing := &Management{After: &State{}}
		return &Result{Managements: []*Management{nothing}, Files: func() []Use { return nil }, Kustomize: r.kustomize}, nil
	}
	earlier, later, err := r.locateStates()
	if err != nil {
		return nil, err
	}
	states := []*state{later}
	if earlier != nil {
		states = append(states, earlier)
	}
	for _, s := range states {
		if err := s.scan(); err != nil {
			return nil, s.describe(err)
		}
		s.findBootstraps()
		s.expand()
	}
	wanted := sync.OnceValue(func() map[string]bool { return r.wantedKinds(states) })
	for _, s := range states {
		s.readSkimmed(wanted)
	}
	for _, s := range slices.Backward(states) {
		s.chooseRoots()
	}
	dropWrongGuesses(states)
	matters := r.relevanceOf(states)
	result := &Result{Managements: managements(earlier, later, matters), Kustomize: r.kustomize}
	result.Files, result.Found = later.uses, later.found()
	if r.Base != "" && earlier.commit.git.IsBehind(r.Base) {
		result.Found.Ahead = r.Base
	}
	return result, ctx.Err()
}
