package helm

import (
	"sync"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/render"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/template"
)

// Clusters' values mostly differ in a few scalars, such as a name, which few of a chart's files read. A trial rendering finds
// the other files: it has a varying in the place of each such scalar, and a file that makes any use of one fails.
// What the other files gave then holds for every cluster.

// varying stands for a scalar that is not empty and not zero. It is true, as they all are. Each has a number of its own.
type varying = template.Untouchable

// maxTrials bounds the trials for one family. Later clusters that differ in yet other scalars are rendered in full.
const maxTrials = 8

// family is the installs of one program that differ only in such scalars.
type family struct {
	mu sync.Mutex
	// pattern has the values that all its installs so far have in common, and a varying for each of the others.
	pattern table
	trials  int
	fixed   fixedOutputs
}

// fixedOutputs are the outputs that hold for a whole family.
type fixedOutputs map[*templateFile]fixedOutput

type fixedOutput struct {
	made render.Manifest
	// changes is set if the file changes what files share. It then has to run all the same.
	changes bool
}

// fixedFor returns the outputs that a rendering need not make again.
func (p *program) fixedFor(r *run, given table) fixedOutputs {
	f := p.families.Get(familyKey(r.install, given), func() *family { return &family{pattern: given} })
	f.mu.Lock()
	defer f.mu.Unlock()
	w := widener{}
	pattern := w.widen(f.pattern, given).(table)
	switch {
	case !w.widened:
		return f.fixed
	case f.trials == maxTrials:
		return nil
	}
	f.pattern, f.fixed = pattern, p.trial(r, pattern)
	f.trials++
	return f.fixed
}

func familyKey(install render.Install, given table) string {
	outline := object.MapScalars(given, func(scalar any) any {
		if mayVary(scalar) {
			return "scalar"
		}
		return scalar
	})
	install.Values = nil
	return object.Digest(install, outline)
}

func mayVary(value any) bool {
	switch typed := value.(type) {
	case string:
		return typed != ""
	case float64:
		return typed != 0
	}
	return false
}

type widener struct {
	count   varying
	widened bool
}

// widen returns a pattern that also fits another value of its family.
func (w *widener) widen(pattern, value any) any {
	switch typed := pattern.(type) {
	case table:
		wider := make(table, len(typed))
		for key, item := range typed {
			wider[key] = w.widen(item, value.(table)[key])
		}
		return wider
	case []any:
		wider := make([]any, len(typed))
		for i, item := range typed {
			wider[i] = w.widen(item, value.([]any)[i])
		}
		return wider
	case varying:
	default:
		if !mayVary(pattern) || pattern == value {
			return pattern
		}
		w.widened = true
	}
	w.count++
	return w.count
}

// trial renders a pattern.
func (p *program) trial(r *run, pattern table) fixedOutputs {
	values, err := withDefaults(p.chart, pattern, nullsDelete)
	if err != nil {
		return nil
	}
	s, err := p.begin(r, values)
	if err != nil {
		return nil
	}
	defer s.end()
	fixed := fixedOutputs{}
	for _, file := range p.outputs {
		made, changes, err := s.watch(file)
		if err == nil {
			fixed[file] = fixedOutput{made, changes}
		} else if changes {
			break // nobody knows how it would leave things
		}
	}
	return fixed
}

// outputOf returns a file's output, and the fixed ones that still hold after it.
func (s *rendering) outputOf(file *templateFile, fixed fixedOutputs) (made render.Manifest, still fixedOutputs, err error) {
	known, isFixed := fixed[file]
	switch {
	case len(fixed) == 0, known.changes:
		made, err = s.execute(file)
		s.shared = nil
	case isFixed:
		s.scopeOf(file)
		made = known.made
	default:
		var changes bool
		if made, changes, err = s.watch(file); changes {
			fixed = nil
		}
	}
	return made, fixed, err
}
