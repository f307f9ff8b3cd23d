package plugin

import (
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/manifest"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/snapshot"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/tuning"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/input"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/view"
)

// isLive reports whether the run reads the live management cluster.
func (j *job) isLive() bool { return j.live || !j.paths.Given() && len(j.fleet) == 0 }

// read returns all that the flags name. Any fault in a file ends the run.
func (j *job) read() (engine.Input, error) {
	_, in, err := j.readFiles()
	return in, err
}

func (j *job) readFiles() (*input.Loaded, engine.Input, error) {
	loaded, in, err := j.readAround()
	if err == nil {
		err = manifest.Join(loaded.Faults)
	}
	return loaded, in, err
}

// readAround is readFiles for a command that goes on past faults in files.
func (j *job) readAround() (*input.Loaded, engine.Input, error) {
	if !j.isLive() {
		tuning.ForFiles()
	}
	loaded, err := j.paths.Load()
	if err != nil {
		return nil, engine.Input{}, err
	}
	in := engine.Input{Files: loaded.Objects, Findings: loaded.Findings}
	if j.isLive() {
		if err := j.connect(); err != nil {
			return nil, in, err
		}
		in = j.afresh(in)
	}
	if len(j.fleet) > 0 {
		saved, err := input.Paths{Reader: manifest.Reader{Stdin: j.In, InCluster: true}, Files: j.fleet}.LoadWhole()
		if err != nil {
			return nil, in, err
		}
		in.Fleet = snapshot.Replay(saved.Objects)
	}
	return loaded, in, nil
}

func (j *job) fails(report *engine.Report) bool {
	return finding.Reach(report.Findings, finding.Severity(j.failOn))
}

// print writes the report, and ends the run with status 1 if its findings call for that.
func (j *job) print(report *engine.Report, layout func(*engine.Report) view.Page) error {
	return j.printVerdict(report, layout, j.fails(report))
}

func (j *job) printVerdict(report *engine.Report, layout func(*engine.Report) view.Page, failed bool) error {
	err := view.Output{
		Command: strings.TrimPrefix(j.cmd.CommandPath(), j.cmd.Root().CommandPath()+" "),
		Report:  report, Layout: layout, Failed: failed, FailOn: finding.Severity(j.failOn), Colour: colours(j.Out),
	}.Write(j.Out, j.format)
	if err == nil && failed {
		return errFindings
	}
	return err
}

// warn writes findings to standard error, for commands whose standard output is for a program.
func (j *job) warn(report *engine.Report) error {
	_, _ = io.WriteString(j.ErrOut, view.Findings(report.Findings, colours(j.ErrOut)))
	if j.fails(report) {
		return errFindings
	}
	return nil
}

func isTerminal(w io.Writer) bool {
	file, isFile := w.(*os.File)
	return isFile && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

func colours(w io.Writer) bool { return isTerminal(w) && os.Getenv("NO_COLOR") == "" }

// replace rewrites the user's files, and says which.
func (j *job) replace(replacements []manifest.Replacement) error {
	if err := manifest.Replace(replacements); err != nil {
		return err
	}
	for _, replacement := range replacements {
		_, _ = fmt.Fprintln(j.ErrOut, "wrote", finding.Printable(replacement.Path))
	}
	return nil
}
