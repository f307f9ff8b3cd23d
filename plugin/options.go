package plugin

import (
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// addKubeFlags adds kubectl's connection flags. As in kubectl, `options` lists them, so that
// they do not bury each command's own.
func (a *app) addKubeFlags(root *cobra.Command) {
	// --cluster names a managed cluster here, as in sveltosctl, and nothing is cached on disk.
	a.kube.ClusterName, a.kube.Namespace, a.kube.CacheDir = nil, nil, nil
	a.kube.AddFlags(root.PersistentFlags())
	root.PersistentFlags().VisitAll(func(flag *pflag.Flag) { flag.Hidden = flag.Name != "context" && flag.Name != "kubeconfig" })
}

func (a *app) optionsCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "options",
		Short:   "List kubectl's connection flags, which every command takes",
		Example: "  kubectl sveltos options",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			flags := cmd.Root().PersistentFlags()
			flags.VisitAll(func(flag *pflag.Flag) { flag.Hidden = false })
			_, err := fmt.Fprint(a.Out, flags.FlagUsages())
			return err
		},
	}
}
