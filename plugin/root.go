// Package plugin is the kubectl plugin. Each command is one file: flags in, an engine call, a view out.
package plugin

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
)

// errFindings ends a run that has reported what is wrong, with exit status 1.
var errFindings = errors.New("findings")

// Main runs the plugin and returns its exit status: 0, 1 for findings, or 2 if it could not run.
func Main(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := NewCommand(genericiooptions.IOStreams{In: stdin, Out: stdout, ErrOut: stderr})
	root.SetArgs(args[1:])
	err := root.ExecuteContext(context.Background())
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errFindings):
		return 1
	case errors.Is(err, context.Canceled):
		err = errors.New("interrupted")
	}
	_, _ = io.WriteString(stderr, phrase.ErrorLines(err))
	return 2
}

// interruptible returns a context that ends at the first Ctrl-C, SIGTERM or SIGHUP, for work that has to
// clean up. A second signal ends the process as usual.
func interruptible(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

// app is what all commands share.
type app struct {
	genericiooptions.IOStreams
	kube *genericclioptions.ConfigFlags
}

// NewCommand returns the root command.
func NewCommand(streams genericiooptions.IOStreams) *cobra.Command {
	a := &app{IOStreams: streams, kube: genericclioptions.NewConfigFlags(true)}
	root := &cobra.Command{
		Use:         "kubectl-sveltos",
		Annotations: map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl sveltos"},
		Short:       "See what Project Sveltos will do to a fleet, before it does",
		Long: `See what Project Sveltos will do to a fleet, before it does.

Resources decide cluster labels, labels select profiles, and profiles wait on prerequisites and
health checks. These commands work that chain out, from files (-f, -k) or from the live
management cluster.

The exit status is 0 if all is well, 1 for findings, and 2 if the command could not run.`,
		Example: `  # Label the clusters in a folder
  kubectl sveltos classify -f fleet/

  # See what a branch would uninstall, and fail if it is anything
  kubectl sveltos plan -f fleet/ --base main --max-withdrawals 0`,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetIn(streams.In)
	root.SetOut(streams.Out)
	root.SetErr(streams.ErrOut)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return errors.New(err.Error() + "; see " + cmd.CommandPath() + " --help")
	})
	a.addKubeFlags(root)
	root.AddCommand(
		a.classifyCommand(), a.renderCommand(), a.showCommand(),
		a.planCommand(), a.templateCommand(), a.explainCommand(), a.graphCommand(), a.validateCommand(),
		a.propertiesCommand(), a.snapshotCommand(), a.lintCommand(), a.testCommand(), a.rbacCommand(), a.crdCommand(),
		a.versionCommand(), a.optionsCommand(),
	)
	addCompletion(root)
	return root
}

// group makes a command that only holds others refuse a misspelt one, instead of printing help and passing.
func group(cmd *cobra.Command, children ...*cobra.Command) *cobra.Command {
	cmd.Args = cobra.NoArgs
	if cmd.RunE == nil {
		cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	}
	cmd.AddCommand(children...)
	return cmd
}
