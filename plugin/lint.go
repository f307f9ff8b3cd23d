package plugin

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/view"
)

func (a *app) lintCommand() *cobra.Command {
	j := a.newJob(&cobra.Command{
		Use:   "lint",
		Short: "Find mistakes in classifiers, profiles and what they deploy",
		Long: `Find mistakes in classifiers, profiles and properties, with file and line, also inside
templates, payloads, values, patches and charts.

It renders each profile for each cluster in the input, and once for any cluster. It needs no
cluster, goes on past a broken file, and checks both copies of an object that is given twice.
To silence a code for one object, annotate that with ` + finding.IgnoreAnnotation + `: CODE.`,
		Example: `  kubectl sveltos lint -f fleet/

  # In GitHub Actions, with annotations on the lines
  kubectl sveltos lint -f fleet/ -o github --fail-on warning

  # Also render the charts, and hold the values to their schemas
  kubectl sveltos lint -f fleet/ --fetch-charts`,
	}).withFiles().withScripts().withDependencies().withOutput()
	j.withCharts().withSources()
	return j.runs(func(e *engine.Engine, _ []string) error {
		loaded, in, err := j.readAround()
		if err != nil {
			return err
		}
		var repeated []*object.Object
		for _, fault := range loaded.Faults {
			in.Findings = append(in.Findings, fault.Finding())
			if fault.Repeated != nil {
				repeated = append(repeated, fault.Repeated)
			}
		}
		if j.paths.Given() && len(loaded.Objects)+len(loaded.Faults) == 0 {
			found := finding.BadInput.New("the input holds no object").As(finding.Warning)
			in.Findings = append(in.Findings, found.Hinting("Check the path."))
		}
		linted, err := e.Lint(j.cmd.Context(), in, repeated)
		if err != nil {
			return err
		}
		summary := "Checked the fleet."
		if j.paths.Given() {
			summary = "Checked " + phrase.Plural(len(loaded.Objects), "object") + " in " + phrase.Plural(len(loaded.Files), "file") + "."
		}
		if linted.Unrendered > 0 {
			summary += fmt.Sprintf(" Could not render %d of the charts and references.", linted.Unrendered)
		}
		return j.print(linted.Report, view.Line(summary))
	})
}
