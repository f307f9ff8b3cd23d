// Package template runs Go templates as Sveltos does, within limits, over data in which some
// values are not known.
//
// Go's text/template does the work. Each parse tree is rewritten so that field reads, calls and
// conditions first go through functions of ours, which pass markers along and count the cost.
package template

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	gotemplate "text/template"
	"time"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/parallel"
)

// Dialect is one of the ways in which Sveltos runs templates.
type Dialect int

const (
	// Content has the resource functions, which take an identifier of templateResourceRefs.
	Content Dialect = iota
	// Name is for the names of references. Its output is escaped as HTML.
	Name
	// Plain has only the base functions.
	Plain
	// Event is an EventTrigger's. Its resource functions take an object.
	Event
)

// Resources is the root field that the resource functions read.
const Resources = "MgmtResources"

// Limits hold for one run of a template.
type Limits struct {
	Time time.Duration
	// Memory is how many bytes its functions may make in all. One value, or the output, may take a quarter.
	Memory int64
}

// Parser parses each text once. It is safe for concurrent use.
type Parser struct {
	Limits Limits

	parsed parallel.Memo[source, *Template]
}

type source struct {
	text    string
	dialect Dialect
}

// Template is a parsed template. It is safe for concurrent use.
type Template struct {
	// Uses cover all that it may read of its root.
	Uses []Use

	source
	limits Limits
	parsed *gotemplate.Template
	// operands counts the functions and arguments of its commands.
	operands int
	// mutates is set if it may change its data.
	mutates bool
	// carries is set if a variable takes a value from one turn of a loop to the next, or from a condition to its else.
	carries bool
	// functions are the names of those that it calls.
	functions map[string]bool
	// textLines has the line on which each stretch of plain text starts, by the address of its first byte.
	textLines map[*byte]int
	runs      sync.Pool
	// overruns counts the runs that reached a limit, and overrun is the last such error.
	overruns atomic.Int32
	overrun  atomic.Pointer[Error]
}

// Use is a field that a template may read, with all that is below it.
type Use struct {
	// Path starts at the root. It is empty where the root itself is passed on.
	Path []string
	Line int
	// Reach says whether a run comes to it.
	Reach Reach
	// Guarded is set where the template may be testing whether there is such a field, before it relies on that.
	Guarded bool
}

// Reach is how surely a run reads a field of the root.
type Reach int

const (
	// Always is outside every branch and loop.
	Always Reach = iota
	// InBranch is where a condition decides.
	InBranch
	// InDefine is in a named template, which may be given something else than the root.
	InDefine
)

// maxOverruns keeps an endless loop from costing its limit on every cluster.
const maxOverruns = 3

// maxTextBytes bounds a template's own text.
const maxTextBytes = 8 << 20

// Parse returns text as a template, or an *Error.
func (p *Parser) Parse(text string, dialect Dialect) (*Template, error) {
	return p.parsed.Try(source{text, dialect}, func() (*Template, error) {
		if len(text) > maxTextBytes {
			return nil, &Error{Text: fmt.Sprintf("the template is over the limit of %d MiB", maxTextBytes>>20), Limit: true}
		}
		if strings.Count(text, "{{") > maxActions {
			return nil, &Error{Text: fmt.Sprintf("the template is over the limit of %d actions", maxActions), Limit: true}
		}
		trees, err := parseTrees(text, dialect)
		if err != nil {
			return nil, asError(err)
		}
		t := &Template{source: source{text, dialect}, limits: p.Limits, parsed: gotemplate.New(rootName), functions: map[string]bool{}}
		t.textLines = map[*byte]int{}
		t.parsed.Option("missingkey=error")
		for name, tree := range trees {
			if err := newRewriter(t).rewrite(tree); err != nil {
				return nil, err
			}
			if _, err := t.parsed.AddParseTree(name, tree); err != nil {
				return nil, asError(err)
			}
		}
		return t, nil
	})
}

// Mutates reports whether the template may change its data, so that it must be given a copy.
func (t *Template) Mutates() bool { return t.mutates }

// Data is what a template runs on.
type Data struct {
	// Root holds unstructured content, in which any string may be a marker.
	Root map[string]any
	// Partial are the objects in Root that may lack fields which they have in a cluster.
	Partial []Partial
	// Samples are lists in Root whose one item stands for any number of them.
	Samples [][]any
}

// Partial is an object of which some absent fields are not known, rather than absent.
type Partial struct {
	Content map[string]any
	// Absent returns the marker of a field that Content lacks, or "" if it really is absent.
	// An item of a list is the step "*".
	Absent func(path []string) string
}

// Run returns the template's output. Its error is an *Error, or an *Undecided.
func (t *Template) Run(ctx context.Context, data Data) (string, error) {
	output, err := t.Trace(ctx, data)
	return output.Text, err
}

// Trace is Run for a caller that needs to know which line wrote what.
func (t *Template) Trace(ctx context.Context, data Data) (Output, error) {
	if t.overruns.Load() >= maxOverruns {
		return Output{}, t.overrun.Load()
	}
	r, _ := t.runs.Get().(*run)
	if r == nil {
		var err error
		if r, err = newRun(t); err != nil {
			return Output{}, asError(err)
		}
	}
	defer t.runs.Put(r)
	output, err := r.execute(ctx, data, nil)
	if err == nil {
		return output, nil
	}
	err = asError(err)
	if fault, is := err.(*Error); is && fault.Limit { //nolint:errorlint // asError wraps nothing
		t.overrun.Store(fault)
		t.overruns.Add(1)
	}
	return Output{}, err
}
