package plugin

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/schema"
)

func (a *app) crdCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "crd",
		Short:   "Print the CRD of PropertyClassifier",
		Example: "  kubectl sveltos crd | kubectl apply -f -",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			_, err := io.WriteString(a.Out, schema.PropertyClassifierCRD)
			return err
		},
	}
}
