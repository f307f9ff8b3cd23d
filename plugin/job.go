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
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/view"
)

func (j *job) fails(report *engine.Report) bool {
	return finding.AnyAtLeast(report.Findings, finding.Severity(j.failOn))
}

// print writes the report, and ends the run with status 1 if its findings call for that.
func (j *job) print(report *engine.Report, layout func(*engine.Report) view.Page) error {
	return j.printVerdict(report, layout, j.fails(report))
}

func (j *job) printVerdict(report *engine.Report, layout func(*engine.Report) view.Page, failed bool) error {
	output := view.Output{
		Command: strings.TrimPrefix(j.cmd.CommandPath(), j.cmd.Root().CommandPath()+" "),
		Report:  report, Layout: layout, Failed: failed, FailOn: finding.Severity(j.failOn), Colour: colours(j.Out),
	}
	if j.current != nil {
		j.parts = append(j.parts, view.Part{Management: j.current.Name, Output: output})
		return nil
	}
	return verdict(output.Write(j.Out, j.format), failed)
}

func verdict(err error, failed bool) error {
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
		_, _ = fmt.Fprintln(j.ErrOut, "wrote", phrase.Printable(replacement.Path))
	}
	return nil
}
