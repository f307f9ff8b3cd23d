package selector

import (
	"context"
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/script"
)

// Select returns a Selection that is not filtered yet. It looks only at the objects that differ
// from those of last, which may be the zero Selection.
func (s *Selector) Select(ctx context.Context, from object.Lister, last Selection) (selection Selection, err error) {
	if s.Query.Kind.Is(api.ClusterSnapshot) { // no cluster holds one, and it may hold Secrets
		return selection, nil
	}
	selection.Listed, err = from.List(ctx, s.Query)
	listed := selection.Listed
	if index, isIndex := from.(*Index); isIndex && len(last.Listed) == 0 {
		listed = index.narrow(s.Query, listed, s.Terms)
	}
	gone, come := object.Diff(last.Listed, listed)
	selection.gone = slices.DeleteFunc(gone, s.passesOver)
	selection.New = slices.DeleteFunc(come, s.passesOver)
	selection.Candidates = object.Patch(last.Candidates, selection.gone, selection.New)
	return selection, err
}

func (s *Selector) passesOver(o *object.Object) bool {
	return s.Terms.Failing(o.Label) != nil || o.Terminating()
}

// Changed reports whether the candidates are others than those of the last selection.
func (s Selection) Changed() bool { return len(s.gone)+len(s.New) > 0 }

// Refilter is Filter with a Shared state, for a selection that was made from last. It runs the
// filters only on the new candidates, unless the Lua filter keeps state from one object to the next.
func (s *Selector) Refilter(session *script.Session, selection, last Selection) Selection {
	if last.state != nil && !last.state.Kept() {
		state := session.FollowState(last.state)
		fresh := s.Filter(session, Selection{Candidates: selection.New}, Shared)
		if !state.Kept() {
			selection.state = state
			selection.Matched = object.Patch(last.Matched, selection.gone, fresh.Matched)
			isGone := func(f Failed) bool { return object.Contains(selection.gone, f.Object.Ref) }
			selection.Failed = append(slices.DeleteFunc(slices.Clone(last.Failed), isGone), fresh.Failed...)
			slices.SortFunc(selection.Failed, func(a, b Failed) int { return a.Object.Compare(b.Object.Ref) })
			return selection
		}
	}
	selection.state = session.FollowState(nil)
	return s.Filter(session, selection, Shared)
}
