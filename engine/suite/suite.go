// Package suite runs users' own fixture tests: objects of the kind Test. docs/tests.md has the format.
package suite

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	kjson "sigs.k8s.io/json"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/health"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/manifest"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

// test is one object of the kind Test.
type test struct {
	*object.Object
	file *manifest.File
	spec
}

type spec struct {
	// Every case starts from this fixture.
	fixture
	Cases []testCase `json:"cases"`
}

// fixture is input. An object replaces one of the same identity from before.
type fixture struct {
	// Files are paths from the Test's own file.
	Files   []string         `json:"files"`
	Objects []map[string]any `json:"objects"`
}

type testCase struct {
	Name string `json:"name"`
	fixture
	// Without names objects to leave out, as Kind/namespace/name.
	Without []string     `json:"without"`
	Expect  expectations `json:"expect"`
}

// expectations are by cluster. What is given for a cluster must be all that it has.
type expectations struct {
	Labels   map[string]map[string]string       `json:"labels,omitzero"`
	Profiles map[string][]string                `json:"profiles,omitzero"`
	Waves    map[string]map[string]int          `json:"waves,omitzero"`
	States   map[string]map[string]health.State `json:"states,omitzero"`
	// Resources are the exception: only those that are named are compared, and only the fields that are given.
	Resources map[string]resources `json:"resources,omitzero"`
	Findings  []expectedFinding    `json:"findings,omitzero"`
}

func (e expectations) empty() bool {
	return len(e.Labels)+len(e.Profiles)+len(e.Waves)+len(e.States)+len(e.Resources) == 0 && e.Findings == nil
}

// expectedFinding matches a finding that has its code, and whose other fields contain what is given.
type expectedFinding struct {
	Code     finding.Code     `json:"code"`
	Severity finding.Severity `json:"severity,omitempty"`
	Object   string           `json:"object,omitempty"`
	Cluster  string           `json:"cluster,omitempty"`
	Message  string           `json:"message,omitempty"`
}

func (x expectedFinding) matches(f finding.Finding) bool {
	return x.Code == f.Code && (x.Severity == "" || x.Severity == f.Severity) &&
		strings.Contains(f.Object, x.Object) && strings.Contains(f.Cluster, x.Cluster) && strings.Contains(f.Message, x.Message)
}

func (t *test) errorAt(field, format string, args ...any) error {
	text := t.String() + ": " + fmt.Sprintf(format, args...)
	return &manifest.Error{File: t.Origin.File, Line: t.Origin.Line(field, 0), Code: finding.BadInput, Text: text}
}

// findTests returns the Tests in files. A file that does not parse matters only if it may be one,
// since fixtures may be broken on purpose.
func findTests(files []*manifest.File) (tests []*test, err error) {
	for _, file := range files {
		if bytes.Contains(file.Text(), []byte(api.APIVersion)) && bytes.Contains(file.Text(), []byte(api.Test.Name)) {
			err = errors.Join(err, manifest.Join(file.Errors()))
		}
		for _, o := range file.Objects() {
			if o.Kind == api.Test {
				t := &test{Object: o, file: file}
				tests = append(tests, t)
				err = errors.Join(err, t.decode())
			}
		}
	}
	return tests, err
}

// decode refuses an unknown field, since a misspelt expectation would never be checked.
func (t *test) decode() error {
	var whole struct {
		APIVersion string         `json:"apiVersion"`
		Kind       string         `json:"kind"`
		Metadata   map[string]any `json:"metadata"`
		Spec       *spec          `json:"spec"`
	}
	whole.Spec = &t.spec
	text, err := json.Marshal(t.Content)
	if err != nil {
		return err
	}
	unknown, err := kjson.UnmarshalStrict(text, &whole, kjson.DisallowUnknownFields)
	if err != nil {
		return t.errorAt("spec", "%s; a label's value must be in quotes", strings.TrimPrefix(err.Error(), "json: "))
	}
	if len(unknown) > 0 {
		field, _ := errors.AsType[kjson.FieldError](unknown[0])
		return t.errorAt(field.FieldPath(), "%v", unknown[0])
	}
	if len(t.Cases) == 0 {
		return t.errorAt("spec", "it has no cases")
	}
	for i, c := range t.Cases {
		if c.Name == "" {
			return t.errorAt(caseField(i), "a case needs a name")
		}
		for j, expected := range c.Expect.Findings {
			if _, err := finding.ParseCodes([]string{string(expected.Code)}); err != nil {
				return t.errorAt(fmt.Sprintf("%s.expect.findings[%d]", caseField(i), j), "%v", err)
			}
		}
	}
	return nil
}

func caseField(index int) string { return fmt.Sprintf("spec.cases[%d]", index) }
