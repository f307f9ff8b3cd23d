package state

import (
	"context"
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/generate"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/rollout"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/world"
)

// Shows reports whether a Secret's values may be in a result. If it is nil, none may.
type Shows = func(secret *object.Object) bool

// Generate adds to a state what its generators make.
func (l *Loader) Generate(ctx context.Context, s *State) error { return l.generate(ctx, nil, s, nil) }

// generate is Generate for the states of a plan. before may be nil, or after itself: see Pair.
func (l *Loader) generate(ctx context.Context, before, after *State, shows Shows) error {
	states := []*State{after}
	if before == after {
		// The sets have picked from the labels as they were.
		graph, err := rollout.Load(ctx, after.Management, after.Schemas, l.ManualDependencies)
		if err != nil {
			return err
		}
		opened := *after.Opened
		before = &State{Opened: &opened, Labels: after.Labels, Graph: graph}
		after.AsRead = before
	}
	if before != nil {
		states = []*State{before, after}
	}
	given := make([]generate.State, len(states))
	for i, s := range states {
		given[i] = s.forGenerators(s == after.AsRead)
	}
	if before != nil {
		world.Pair(given[0].World, given[1].World)
	}
	results, err := generate.Run(ctx, l.generateOptions(after, shows), given...)
	if err != nil {
		return err
	}
	var earlier []*object.Object
	for i, s := range states {
		s.Graph, s.Generated = results[i].Graph, results[i]
		s.Given.Gaps = slices.Concat(s.Given.Gaps, results[i].Gaps)
		s.addObjects(results[i].Objects, earlier)
		earlier = results[i].Objects
	}
	return nil
}

func (l *Loader) generateOptions(s *State, shows Shows) generate.Options {
	options := generate.Options{
		Scripts: l.Scripts, Management: l.SelfCluster,
		HasFleet: s.Given.Fleet != nil, Proposed: isProposed,
	}
	if l.Scope.ByName() {
		options.Wanted = l.Scope.IncludesName
	}
	// A trigger may match any Secret, so the fleet's values reach none while files could have changed it.
	trusted := l.TrustFiles || len(s.Given.Files) == 0
	options.Shows = func(secret *object.Object) bool {
		return shows != nil && shows(secret) && (trusted || !secret.IsLiveSecret())
	}
	return options
}

func (s *State) forGenerators(asRead bool) generate.State {
	given := generate.State{
		World: s.NewWorld(asRead), Files: s.Given.Files, Schemas: s.Schemas, Graph: s.Graph,
		Clusters: s.Targets, AsRead: asRead, Managed: s.Managed,
	}
	if asRead {
		given.Clusters = func() []rollout.Target {
			targets := s.Targets()
			for i, cluster := range s.Labels.Clusters {
				targets[i].Labels = cluster.Labels()
			}
			return targets
		}
	}
	return given
}

// addObjects lays generated objects over the state as if they were files. Those that only earlier has are deleted.
func (s *State) addObjects(generated, earlier []*object.Object) {
	if len(generated)+len(earlier) == 0 {
		return
	}
	made := object.NewSet(generated)
	s.Management = &overlay{files: made, fleet: s.Management, earlier: object.NewSet(earlier), cache: &MergeCache{}}
	written := slices.DeleteFunc(slices.Clone(s.Given.Files), func(o *object.Object) bool { return made.Find(o.Ref) != nil })
	s.Files = object.NewSet(slices.Concat(written, generated))
}
