package plugin

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/archive"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/view"
)

func (a *app) snapshotCommand() *cobra.Command {
	j := a.newJob(&cobra.Command{
		Use:   "snapshot -d DIR",
		Short: "Save what the engine reads from the live fleet, for offline runs",
		Long: `Save what the engine reads from the live fleet as sorted files, to give to --fleet.

It holds the management cluster's objects, and for each managed cluster its version, its
properties, the kinds that classifiers and checks name, and the results of metric checks.
With -f, it also holds what those files would need. Secrets' values are left out.`,
		Example: `  kubectl sveltos snapshot -d snapshot/
  kubectl sveltos plan -f fleet/ --base main --fleet snapshot/`,
	}).withFiles().withReach().withJobs().withScope().withScripts().withDependencies().withOutput()
	var options engine.SnapshotOptions
	flags := j.cmd.Flags()
	folder := flags.StringP("dir", "d", "", "the folder to write; files of an earlier snapshot in it are replaced")
	flags.BoolVar(&options.ManagementOnly, "management-only", false, "do not reach into managed clusters")
	flags.BoolVar(&options.IncludeSecrets, "include-secrets", false,
		"keep the values of the Secrets that classifiers, profiles and checks read")
	_ = j.cmd.MarkFlagDirname("dir")
	_, _ = flags.MarkHidden("fleet"), flags.MarkHidden("live")
	return j.runs(func(e *engine.Engine, _ []string) error {
		j.live = true
		if *folder == "" || len(j.fleet) > 0 {
			return errors.New("snapshot reads the live fleet, and needs -d DIR")
		}
		in, err := j.read()
		if err != nil {
			return err
		}
		ctx, stop := interruptible(j.cmd.Context())
		defer stop()
		taken, err := e.Snapshot(ctx, in, options)
		if err != nil {
			return err
		}
		inside, err := archive.Write(*folder, taken, options.IncludeSecrets)
		if err != nil {
			return err
		}
		return j.print(taken.Report, view.Line(fmt.Sprintf("Wrote %s and the inside of %s to %s.",
			phrase.Plural(len(taken.Management), "management object"), phrase.Plural(inside, "cluster"), *folder)))
	})
}
