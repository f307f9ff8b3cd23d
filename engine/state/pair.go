package state

import (
	"context"
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/classify"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

// Pair returns the states that a plan compares. before is nil if there is none, and is after itself
// if a fleet is only compared with what classification makes of it: see State.AsRead.
func (l *Loader) Pair(ctx context.Context, earlier *Input, later Input) (before, after *State, err error) {
	options := classify.Options{WholeClusters: true}
	var deletions *object.Set
	if earlier != nil {
		deletions = object.NewSet(earlier.Files)
		later.Files = withGenerated(later.Files, earlier.Files)
	} else if later.Fleet != nil && len(later.Files) > 0 {
		earlier = &Input{Fleet: later.Fleet, Managed: later.Managed, Sources: later.Sources}
	}
	if earlier != nil {
		if before, err = l.Classified(ctx, *earlier, options); err != nil {
			return nil, nil, err
		}
		options.Earlier = before.Labels
	}
	w, err := l.openAfter(ctx, later, deletions)
	if err != nil {
		return nil, nil, err
	}
	if after, err = l.Classify(ctx, w, options); err != nil {
		return nil, nil, err
	}
	if before == nil && later.Fleet != nil {
		before = after
	}
	return before, after, l.generate(ctx, before, after, nil)
}

// ClassifyMixed classifies the state in which some of the later files have been applied, and nothing is deleted yet.
func (l *Loader) ClassifyMixed(ctx context.Context, before, after *State, applied func(object.Ref) bool) (*classify.Result, error) {
	input := before.Given
	input.Files = slices.DeleteFunc(slices.Clone(input.Files), func(o *object.Object) bool {
		return applied(o.Ref) && after.Files.Find(o.Ref) != nil
	})
	for _, o := range after.Given.Files {
		if applied(o.Ref) {
			input.Files = append(input.Files, o)
		}
	}
	w, err := l.openAfter(ctx, input, before.Files)
	if err != nil {
		return nil, err
	}
	mixed, err := l.Classify(ctx, w, classify.Options{Earlier: before.Labels})
	if err != nil {
		return nil, err
	}
	return mixed.Labels, nil
}

// withGenerated keeps what generators made: Git lacking it deletes nothing.
func withGenerated(later, earlier []*object.Object) []*object.Object {
	held := object.NewSet(later)
	later = slices.Clip(later)
	for _, o := range earlier {
		if api.Generated(o) && held.Find(o.Ref) == nil {
			later = append(later, o)
		}
	}
	return later
}
