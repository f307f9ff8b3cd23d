package verdict

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/plugin"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/dev/scenario"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/dev/testenv"
)

// Cases returns the folder of the project's own cases.
func Cases() string { return filepath.Join(testenv.Root(), "testdata", "conformance", "cases") }

// Charts returns the folder of the charts that cases deploy.
func Charts() string { return filepath.Join(testenv.Root(), "testdata", "conformance", "charts") }

// Side is one of a case's two states.
type Side string

// The sides.
const (
	Before Side = "before"
	After  Side = "after"
)

// Workspace is a case as files, for the plugin to read.
type Workspace struct {
	dir     string
	sources []*scenario.Object
}

// NewWorkspace writes a case into a temporary folder.
func NewWorkspace(c *scenario.Case) (*Workspace, error) {
	dir, err := os.MkdirTemp("", c.Name+"-")
	if err != nil {
		return nil, err
	}
	w, err := Unpack(c, dir)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	return w, nil
}

// Unpack writes a case into a given folder.
func Unpack(c *scenario.Case, dir string) (*Workspace, error) {
	w := &Workspace{dir: dir}
	for _, o := range slices.Concat(c.Before.Objects, c.After.Objects) {
		if scenario.IsSource(o) && (scenario.State{Objects: w.sources}).Find(scenario.ID(o)) == nil {
			w.sources = append(w.sources, o)
		}
	}
	return w, errors.Join(w.write(Before, c.Before), w.write(After, c.After))
}

func (w *Workspace) write(side Side, state scenario.State) error {
	files := map[string]string{filepath.Join(w.fleet(side), "fleet.yaml"): scenario.YAML(state.Manifests()...)}
	var failures []error
	for _, source := range w.sources {
		failures = append(failures, os.MkdirAll(w.tree(side, source), 0o755))
		for path, text := range state.Tree(source) {
			files[filepath.Join(w.tree(side, source), path)] = text
		}
	}
	for path, text := range files {
		failures = append(failures, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644))
	}
	return errors.Join(failures...)
}

func (w *Workspace) fleet(side Side) string { return filepath.Join(w.dir, string(side)) }

func (w *Workspace) tree(side Side, source *scenario.Object) string {
	return filepath.Join(w.dir, "sources", string(side), source.GetName())
}

// Remove deletes the files.
func (w *Workspace) Remove() { _ = os.RemoveAll(w.dir) }

// PlanArguments returns the command line of a plan whose gate allows no withdrawal.
func (w *Workspace) PlanArguments(from, to Side) []string {
	arguments := []string{"plan", "--from", w.fleet(from), "-f", w.fleet(to), "--charts", Charts(), "--max-withdrawals", "0"}
	for _, source := range w.sources {
		arguments = append(arguments, "--source", scenario.ID(source)+"="+w.tree(from, source)+","+w.tree(to, source))
	}
	return arguments
}

// Plan runs that plan.
func (w *Workspace) Plan(from, to Side) (*Report, error) {
	output, passed, err := call(append(w.PlanArguments(from, to), "-o", "json")...)
	if err != nil {
		return nil, err
	}
	report := &Report{Passed: passed}
	return report, json.Unmarshal(output, report)
}

// Template returns what `template` prints for a cluster, and whether it could render it all.
func (w *Workspace) Template(side Side, cluster string, local bool) (objects []*scenario.Object, complete bool, err error) {
	_, name, _ := strings.Cut(cluster, "/")
	arguments := []string{"template", name, "-f", w.fleet(side), "--charts", Charts(), fmt.Sprintf("--local=%t", local)}
	for _, source := range w.sources {
		arguments = append(arguments, "--source", scenario.ID(source)+"="+w.tree(side, source))
	}
	output, complete, err := call(arguments...)
	if err != nil {
		return nil, false, err
	}
	objects, err = scenario.Objects(output)
	return objects, complete, err
}

// call runs the plugin in this process. It fails if the command could not run.
func call(arguments ...string) (output []byte, passed bool, err error) {
	var stdout, stderr bytes.Buffer
	status := plugin.Main(append([]string{"kubectl-sveltos"}, arguments...), strings.NewReader(""), &stdout, &stderr)
	if status > 1 {
		return nil, false, fmt.Errorf("%s could not run: %s", arguments[0], strings.TrimSpace(stderr.String()))
	}
	return stdout.Bytes(), status == 0, nil
}
