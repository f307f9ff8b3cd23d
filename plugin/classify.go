package plugin

import (
	"github.com/spf13/cobra"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/view"
)

func (a *app) classifyCommand() *cobra.Command {
	j := a.newJob(&cobra.Command{
		Use:   "classify",
		Short: "Show each cluster's labels and what would change",
	}).withFiles().withScope().withScripts().withPrune().withOutput()
	return j.runs(func(e *engine.Engine, _ []string) error {
		in, err := j.read()
		if err != nil {
			return err
		}
		classified, err := e.Classify(j.cmd.Context(), in)
		if err != nil {
			return err
		}
		return j.print(classified.Report, view.Labels("to make"))
	})
}
