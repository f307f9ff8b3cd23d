// Package selector picks objects as Sveltos' resource selectors do, for every kind of
// classifier and for health checks.
package selector

import (
	"cmp"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/script"
)

// Selector is a compiled resource selector.
type Selector struct {
	Field string
	Query object.Query
	Terms api.Terms
	Rules []Rule
	Lua   *Script
}

// Selector compiles the selector at a field.
func (c *Compiler) Selector(field string, spec api.ResourceSelector) *Selector {
	if spec.Kind == "" {
		c.Invalid(field+".kind", "%s.kind is required", field)
	}
	if group, version, mixed := strings.Cut(spec.Group+"/"+spec.Version, "/"); mixed && strings.Contains(version, "/") {
		c.Invalid(field, "%s has a '/' in its group or version; write them apart, as in group: %s, version: v1",
			field, cmp.Or(group, "apps"))
	}
	labelTerms, fault := spec.Selector.Terms()
	if fault != nil {
		c.Invalid(field+".selector"+fault.Field, "%s", fault.Text)
	}
	filterTerms, fault := api.FilterTerms(spec.LabelFilters)
	if fault != nil {
		c.Invalid(field+fault.Field, "%s", fault.Text)
	}
	const warning = " Its labels stay here, but Sveltos' controller would take the rule for false and remove them."
	kind := object.Kind{Group: spec.Group, Name: spec.Kind}
	return &Selector{
		Field: field,
		Query: object.Query{Kind: kind, Version: spec.Version, Namespace: spec.Namespace, Name: spec.Name},
		Terms: append(labelTerms, filterTerms...),
		Rules: c.Rules(field+".evaluateCEL", spec.EvaluateCEL, warning),
		Lua:   c.Lua(field+".evaluate", spec.Evaluate),
	}
}

// HasFilter reports whether the selector looks at more than an object's metadata.
func (s *Selector) HasFilter() bool { return len(s.Rules) > 0 || s.Lua != nil }

// Selection is what a selector made of the objects of its kind.
type Selection struct {
	// Listed have its kind, namespace and name. Candidates also have its labels, and are not being deleted.
	Listed, Candidates, Matched []*object.Object
	// Failed are the candidates that nothing accepted, and on which a filter failed.
	Failed []Failed
	// New are the candidates that the last selection lacked, and gone those that only that had.
	New, gone []*object.Object
	// state is what the filter has shown of its state, if that was followed.
	state *script.State
}

// Failed is an object with the first failure that a filter had on it.
type Failed struct {
	Object *object.Object
	*Failure
}

// AllFailed reports whether the filter is no use: it failed on every candidate.
func (s Selection) AllFailed() bool { return len(s.Failed) > 0 && len(s.Failed) == len(s.Candidates) }

// Broken returns the objects on which a filter failed for another cause than an absent field. Nobody
// knows whether they were meant to match.
func (s Selection) Broken() (broken []Failed) {
	for _, failed := range s.Failed {
		if !failed.Absent {
			broken = append(broken, failed)
		}
	}
	return broken
}

// State says how a Lua filter gets its objects.
type State int

const (
	// Shared is one state for all objects, which are passed as the argument only.
	Shared State = iota
	// Fresh is a new state for each object, which is also the global `obj`.
	Fresh
)

// Filter keeps the candidates that a CEL rule or the Lua filter accepts.
func (s *Selector) Filter(session *script.Session, selection Selection, state State) Selection {
	candidates := selection.Candidates
	if !s.HasFilter() {
		selection.Matched = candidates
		return selection
	}
	loaded := false
	for _, o := range candidates {
		if session.Stopped() {
			break
		}
		accepted, failure := AnyHolds(session, s.Rules, o)
		if !accepted && s.Lua != nil {
			var err error
			if accepted, err = s.luaAccepts(session, o, state, &loaded); err != nil {
				failure = graver(failure, s.Lua.Fail(err))
			}
		}
		if accepted {
			selection.Matched = append(selection.Matched, o)
		} else if failure != nil {
			selection.Failed = append(selection.Failed, Failed{o, failure})
		}
	}
	return selection
}

func (s *Selector) luaAccepts(session *script.Session, o *object.Object, state State, loaded *bool) (bool, error) {
	input := script.Argument(o)
	if state == Fresh {
		input, *loaded = script.Obj(o), false
	}
	if !*loaded {
		if err := session.Load(s.Lua.Lua, nil); err != nil {
			return false, err
		}
		*loaded = true
	}
	return session.Matches(input)
}
