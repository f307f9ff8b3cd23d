package plugin

import (
	"github.com/spf13/cobra"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/view"
)

func (a *app) explainCommand() *cobra.Command {
	j := a.newJob(&cobra.Command{
		Use:   "explain CLUSTER",
		Short: "Say why a cluster has or lacks a label, a profile or a resource",
		Long: `Say why a cluster has or lacks a label, a profile or a resource, down to the object and the rule.

CLUSTER is NAME, NAMESPACE/NAME or KIND/NAMESPACE/NAME. With --profile, the profile's health
checks are shown, and run if the cluster is live or has a snapshot. Jobs are never run.`,
		Example: `  # Every label and profile, one line each
  kubectl sveltos explain shops/oslo -f fleet/

  # Why is the database not on this cluster?
  kubectl sveltos explain shops/oslo --profile database -f fleet/

  # What put this Deployment there?
  kubectl sveltos explain shops/oslo --resource Deployment/apps/web -f fleet/`,
		Args: oneCluster,
	}).withFiles().withReach().withScripts().withDependencies().withOutput()
	states := j.withCharts().withSources()
	var question engine.Question
	flags := j.cmd.Flags()
	flags.StringVarP(&j.options.Scope.Namespace, "namespace", "n", "", "the cluster's namespace")
	flags.StringSliceVar(&question.Labels, "label", nil, "explain the label with this key; repeatable")
	flags.StringSliceVar(&question.Profiles, "profile", nil, "explain this profile; repeatable")
	flags.StringSliceVar(&question.Resources, "resource", nil,
		"say what deploys this resource, as NAME, KIND/NAME or KIND/NAMESPACE/NAME; repeatable")
	j.cmd.ValidArgsFunction = j.completeNames(api.ClusterKinds)
	_ = j.cmd.RegisterFlagCompletionFunc("profile", j.completeNames(api.ProfileKinds))
	return j.runs(func(e *engine.Engine, args []string) error {
		in, err := states.read()
		if err != nil {
			return err
		}
		question.Cluster = args[0]
		report, err := e.Explain(j.cmd.Context(), in, question)
		if err != nil {
			return err
		}
		return j.print(report, view.Explanation)
	})
}
