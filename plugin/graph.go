package plugin

import (
	"github.com/spf13/cobra"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/view"
)

func (a *app) graphCommand() *cobra.Command {
	j := a.newJob(&cobra.Command{
		Use:   "graph [CLUSTER]",
		Short: "Draw the profiles' dependencies as a tree, Mermaid or DOT",
		Long: `Draw the profiles' dependencies, for the fleet or for some clusters.

In the tree, prerequisites hang below the profile that needs them. In Mermaid and DOT, an arrow
points from a prerequisite to what waits for it, and findings go to standard error.`,
		Example: `  kubectl sveltos graph -f fleet/
  kubectl sveltos graph shops/lisbon -f fleet/ -o mermaid
  kubectl sveltos graph -o dot | dot -Tsvg > profiles.svg`,
		Args: cobra.MaximumNArgs(1),
	}).withFiles().withReach().withScope().withScripts().withDependencies().withOutput("tree", "mermaid", "dot")
	j.cmd.ValidArgsFunction = j.completeNames(api.ClusterKinds)
	return j.runs(func(e *engine.Engine, args []string) error {
		in, err := j.read()
		if err != nil {
			return err
		}
		e.Scope.Clusters = append(e.Scope.Clusters, args...)
		report, err := e.Graph(j.cmd.Context(), in)
		if err != nil {
			return err
		}
		if j.format == "mermaid" || j.format == "dot" {
			_ = j.warn(report) // print gives the same verdict
		}
		return j.print(report, view.Graph)
	})
}
