package plugin

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/view"
)

func (a *app) templateCommand() *cobra.Command {
	j := a.newJob(&cobra.Command{
		Use:   "template CLUSTER",
		Short: "Print the manifests that Sveltos would apply to a cluster",
		Long: `Print the manifests that Sveltos would apply to a cluster, as one YAML stream in order.

CLUSTER is NAME, NAMESPACE/NAME or KIND/NAMESPACE/NAME. A value that the input does not hold is
printed as a marker, such as ⟨?Cluster.status.version⟩. Findings go to standard error, and the exit
status is 1 if something fails or cannot be rendered. The values of Secrets in your files are
printed; those of the fleet only with --show-secrets.`,
		Example: `  # Debug one profile's templates
  kubectl sveltos template shops/oslo --profile ingress -f fleet/

  # Check everything against the schemas, or against the cluster itself
  kubectl sveltos template shops/oslo -f fleet/ --fetch-charts | kubeconform
  kubectl sveltos template shops/oslo --fetch-charts | kubectl --context oslo diff -f -`,
		Args: oneCluster,
	}).withFiles().withReach().withScripts().withDependencies().withFindings()
	states := j.withCharts().withSources()
	var options engine.TemplateOptions
	flags := j.cmd.Flags()
	flags.StringVarP(&j.options.Scope.Namespace, "namespace", "n", "", "the cluster's namespace")
	flags.StringSliceVar(&options.Profiles, "profile", nil, "only this profile, also if it does not go to the cluster; repeatable")
	local := flags.Bool("local", false, "print instead what goes to the management cluster for it (deploymentType: Local)")
	flags.Lookup("show-secrets").Usage = "also print the values of the fleet's Secrets"
	j.cmd.ValidArgsFunction = j.completeNames(api.ClusterKinds)
	_ = j.cmd.RegisterFlagCompletionFunc("profile", j.completeNames(api.ProfileKinds))
	return j.runs(func(e *engine.Engine, args []string) error {
		in, err := states.read()
		if err != nil {
			return err
		}
		options.Cluster = args[0]
		options.Shows = func(secret *object.Object) bool { return !secret.Origin.InCluster || j.options.Scripts.ShowSecrets }
		deployed, err := e.Template(j.cmd.Context(), in, options)
		if err != nil {
			return err
		}
		if err := view.Manifests(j.Out, deployed, *local); err != nil {
			return err
		}
		if err := j.warn(deployed.Report); err != nil || deployed.Complete() {
			return err
		}
		return errFindings
	})
}

func oneCluster(cmd *cobra.Command, args []string) error {
	if len(args) != 1 {
		return errors.New(cmd.Name() + " takes one cluster, as NAME or NAMESPACE/NAME")
	}
	return nil
}
