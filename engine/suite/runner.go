package suite

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/manifest"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/parallel"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/render"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/world"
)

// Runner runs Tests on one Engine, so that cases share compiled scripts and parsed files.
type Runner struct {
	Engine *engine.Engine
	Reader manifest.Reader
	// Tools and Sources are for the cases that expect resources. Sources, which may be nil, finds the
	// files of the Flux sources that the objects at paths name.
	Tools   render.Tools
	Sources func(paths []string) (world.Sources, error)
	// Only selects cases by TEST/CASE.
	Only *regexp.Regexp
	// Update makes a failing case pass, by new expectations.
	Update bool

	fixtures parallel.Memo[string, []*object.Object]
	sources  parallel.Memo[string, world.Sources]
}

// Run runs the Tests at paths. With Update, it also returns the files to replace.
func (r *Runner) Run(ctx context.Context, paths []string) (*engine.Report, []manifest.Replacement, error) {
	files, err := r.Reader.Read(paths...)
	if err != nil {
		return nil, nil, err
	}
	tests, err := findTests(files)
	if err != nil {
		return nil, nil, err
	}
	report, assignments := r.Engine.NewReport(), map[*manifest.File][]manifest.Assignment{}
	var failures []finding.Finding
	for _, t := range tests {
		for i, c := range t.Cases {
			if !r.Only.MatchString(t.Name + "/" + c.Name) {
				continue
			}
			result, update, err := r.runCase(ctx, t, i)
			if err != nil {
				return nil, nil, err
			}
			report.Tests = append(report.Tests, result)
			if update != nil {
				assignment := manifest.Assignment{Object: t.Object, Field: caseField(i), Key: "expect", Value: update}
				assignments[t.file] = append(assignments[t.file], assignment)
			} else if !result.Passed {
				found := finding.TestFailed.New("the case %q does not get what it expects", c.Name)
				failures = append(failures, found.At(t.Object, caseField(i)+".expect"))
			}
		}
	}
	if len(tests) == 0 {
		return nil, nil, fmt.Errorf("no object of the kind Test was found in %s", strings.Join(paths, ", "))
	} else if len(report.Tests) == 0 {
		return nil, nil, errors.New("--run matches no case")
	}
	report.Add(failures...)
	updates, err := replacements(files, assignments)
	return report, updates, err
}

func replacements(files []*manifest.File, assignments map[*manifest.File][]manifest.Assignment) (all []manifest.Replacement, err error) {
	for _, file := range files {
		if assignments[file] == nil {
			continue
		}
		edited, err := manifest.Assign(file, assignments[file])
		if err != nil {
			return nil, err
		}
		more, err := edited.Replacements(file)
		if err != nil {
			return nil, err
		}
		all = append(all, more...)
	}
	return all, nil
}

func (r *Runner) runCase(ctx context.Context, t *test, index int) (result engine.TestResult, update json.RawMessage, err error) {
	c := t.Cases[index]
	result = engine.TestResult{Test: t.Name, Case: c.Name, File: t.Origin.File, Line: t.Origin.Line(caseField(index), 0)}
	if c.Expect.empty() && !r.Update {
		return result, nil, t.errorAt(caseField(index),
			"the case %q expects nothing; add `expect`, or run with --update to fill it in", c.Name)
	}
	objects, err := r.inputOf(t, index)
	if err != nil {
		return result, nil, err
	}
	input := engine.Input{Files: objects, Tools: r.Tools}
	if r.Sources != nil && c.Expect.Resources != nil {
		paths := slices.Concat([]string{t.file.Path}, t.pathsOf(t.fixture), t.pathsOf(c.fixture))
		input.Sources, err = r.sources.Try(strings.Join(paths, "\x00"), func() (world.Sources, error) { return r.Sources(paths) })
		if err != nil {
			return result, nil, t.errorAt(caseField(index), "%v", err)
		}
	}
	report, err := r.Engine.Examine(ctx, input)
	if err != nil {
		return result, nil, err
	}
	deployed, renderErr := r.observeResources(ctx, input, report, c.Expect.Resources)
	got, err := observe(report, c.Expect)
	got.Resources = deployed
	if err := cmp.Or(err, renderErr); err != nil {
		return result, nil, t.errorAt(caseField(index)+".expect", "the case %q: %v", c.Name, err)
	}
	diff, err := difference(c.Expect, got)
	switch {
	case err != nil:
	case diff == nil:
		result.Passed = true
	case r.Update:
		result.Passed = true
		if got.Findings != nil { // once there is a list, it must have the warnings too
			got.Findings = observeFindings(report.Findings, got.Findings)
		}
		update, err = json.Marshal(got)
	default:
		result.Details = slices.Concat(diff, explainDifference(ctx, r.Engine, input, c.Expect, got))
	}
	return result, update, err
}

// inputOf returns a case's objects: the Test's fixture, then its own, less what it leaves out.
func (r *Runner) inputOf(t *test, index int) ([]*object.Object, error) {
	var objects []*object.Object
	place := map[object.Ref]int{}
	for _, field := range []string{"spec", caseField(index)} {
		f := t.fixture
		if field != "spec" {
			f = t.Cases[index].fixture
		}
		read, err := r.read(t, field, f)
		if err != nil {
			return nil, err
		}
		for _, o := range read {
			if at, known := place[o.Ref]; known {
				objects[at] = o
			} else {
				place[o.Ref] = len(objects)
				objects = append(objects, o)
			}
		}
	}
	for i, name := range t.Cases[index].Without {
		count := len(objects)
		objects = slices.DeleteFunc(objects, func(o *object.Object) bool { return strings.EqualFold(o.String(), name) })
		if len(objects) == count {
			field := fmt.Sprintf("%s.without[%d]", caseField(index), i)
			return nil, t.errorAt(field, "the input has no %s to leave out; write it as Kind/namespace/name", name)
		}
	}
	return objects, nil
}

func (t *test) pathsOf(f fixture) []string {
	paths := make([]string, len(f.Files))
	for i, path := range f.Files {
		paths[i] = filepath.Join(filepath.Dir(t.file.Path), filepath.FromSlash(path))
	}
	return paths
}

func (r *Runner) read(t *test, field string, f fixture) (objects []*object.Object, err error) {
	paths := t.pathsOf(f)
	read, err := r.fixtures.Try(strings.Join(paths, "\x00"), func() ([]*object.Object, error) {
		files, err := r.Reader.Read(paths...)
		if err != nil {
			return nil, t.errorAt(field+".files", "%v", err)
		}
		objects, faults := manifest.Collect(files)
		return objects, manifest.Join(faults)
	})
	objects = slices.Clone(read)
	for i, content := range f.Objects {
		at := fmt.Sprintf("%s.objects[%d]", field, i)
		o := object.New(content, object.Origin{File: t.Origin.File, Locator: object.Inside(t.Object, at)})
		if o.APIVersion() == "" || o.Kind.Name == "" || o.Name == "" {
			return nil, t.errorAt(at, "an object needs an apiVersion, a kind and a metadata.name")
		}
		objects = append(objects, o)
	}
	return objects, err
}
