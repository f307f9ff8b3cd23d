package state

import (
	"context"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/classify"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/generate"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/rollout"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/scope"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/script"
)

// Loader makes States. Its settings are those of engine.Options.
type Loader struct {
	Scripts   *script.Runtime
	Evaluator *classify.Evaluator
	Merged    *MergeCache

	Scope              scope.Scope
	SelfCluster        string
	Prune              bool
	TrustFiles         bool
	ManualDependencies bool
}

// Scoped adds the loader's settings to options.
func (l *Loader) Scoped(options classify.Options) classify.Options {
	options.Prune = l.Prune
	if l.Scope.ByName() {
		options.Narrow = l.Scope.IncludesName
	}
	return options
}

// Classify decides the labels. With options.WholeClusters it also loads the profiles, but generates none.
func (l *Loader) Classify(ctx context.Context, w *Opened, options classify.Options) (*State, error) {
	// No label can be written to a cluster that is yet to be made.
	if (options.WholeClusters || options.Earlier != nil) && options.Guard == nil {
		w.Management = generate.WithDeployedClusters(w.Management)
	}
	labels, err := l.Evaluator.Classify(ctx, w.Input, l.Scoped(options))
	if err != nil {
		return nil, err
	}
	s := &State{Opened: w, Labels: labels}
	if !options.WholeClusters {
		return s, nil
	}
	if s.Graph, err = rollout.Load(ctx, w.Management, w.Schemas, l.ManualDependencies); err != nil {
		return nil, err
	}
	s.Graph.PickSets(s.Targets, nil)
	return s, nil
}

// Classified is Open and Classify.
func (l *Loader) Classified(ctx context.Context, input Input, options classify.Options) (*State, error) {
	w, err := l.Open(ctx, input)
	if err != nil {
		return nil, err
	}
	return l.Classify(ctx, w, options)
}

// Matched classifies, loads and generates the profiles, and returns the clusters in scope.
func (l *Loader) Matched(ctx context.Context, input Input) (s *State, shown []*classify.Cluster, err error) {
	if s, shown, err = l.MatchedUnder(ctx, input, nil); err != nil {
		return nil, nil, err
	}
	return s, shown, l.Generate(ctx, s)
}

// MatchedUnder is Matched under a guard, which may be nil, and without generated profiles.
func (l *Loader) MatchedUnder(ctx context.Context, input Input, guard *classify.Guard) (s *State, shown []*classify.Cluster, err error) {
	if s, err = l.Classified(ctx, input, classify.Options{WholeClusters: true, Guard: guard}); err != nil {
		return nil, nil, err
	}
	shown, err = l.Scope.Narrow(s.Labels.Clusters)
	return s, shown, err
}

// MatchedOne is Matched for one cluster, and looks into no other.
func (l *Loader) MatchedOne(ctx context.Context, input Input, name string, shows Shows) (*State, *classify.Cluster, error) {
	narrowed := *l
	narrowed.Scope.Clusters = []string{name}
	s, _, err := narrowed.MatchedUnder(ctx, input, nil)
	if err != nil {
		return nil, nil, err
	}
	if err := narrowed.generate(ctx, nil, s, shows); err != nil {
		return nil, nil, err
	}
	cluster, err := l.Scope.One(name, s.Labels.Clusters)
	return s, cluster, err
}

// Through returns the state with its generated profiles, which reads the fleet through another Lister from then on.
func (l *Loader) Through(ctx context.Context, s *State, fleet object.Lister) (*State, error) {
	opened := *s.Opened
	opened.Management = generate.WithDeployedClusters(&overlay{files: s.Files, fleet: fleet, cache: l.Merged})
	rerouted := &State{Opened: &opened, Labels: s.Labels, Graph: s.Graph}
	return rerouted, l.Generate(ctx, rerouted)
}
