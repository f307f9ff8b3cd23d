package plugin

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/view"
)

func (a *app) showCommand() *cobra.Command {
	return group(&cobra.Command{
		Use:     "show",
		Short:   "Show who owns which label",
		Example: "  kubectl sveltos show classifier-labels",
	}, a.classifierLabelsCommand())
}

func (a *app) classifierLabelsCommand() *cobra.Command {
	j := a.newJob(&cobra.Command{
		Use:   "classifier-labels",
		Short: "List the labels that classifiers own, or their conflicts",
		Long: `List the labels that classifiers own, in sveltosctl's columns.

From files, this is who owns what once the classifiers have run. On a live cluster alone, it is
who owns what now, by each cluster's record and by Sveltos' reports, whoever wrote them.`,
		Example: `  # Who owns which label in the live fleet
  kubectl sveltos show classifier-labels

  # The keys that two classifiers in a folder want on one cluster
  kubectl sveltos show classifier-labels --warnings -f fleet/`,
	}).withFiles().withScope().withScripts().withOutput()
	warnings := j.cmd.Flags().Bool("warnings", false, "list conflicts instead")
	return j.runs(func(e *engine.Engine, _ []string) error {
		in, err := j.read()
		if err != nil {
			return err
		}
		report, err := e.Owners(j.cmd.Context(), in)
		if err != nil {
			return err
		}
		if !*warnings {
			return j.print(report, view.Owners)
		}
		failed := j.fails(report)
		if j.format == "table" { // which has a row for each
			report.Findings = slices.DeleteFunc(report.Findings, func(f finding.Finding) bool { return f.Code == finding.LabelConflict })
		}
		return j.printVerdict(report, view.Conflicts, failed)
	})
}
