package plugin

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/live"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/view"
)

type classifyJob struct {
	*job
	apply, watch, reports, events bool
	dryRun                        string

	pollEvery      time.Duration
	leaderElect    bool
	leaseNamespace string
	healthAddress  string
}

func (a *app) classifyCommand() *cobra.Command {
	j := &classifyJob{job: a.newJob(&cobra.Command{
		Use:   "classify",
		Short: "Show each cluster's labels and what would change, or apply them",
		Long: `Run the classifiers, and show each cluster's labels and what would change.

--apply writes the labels to the live cluster, and --watch keeps doing so. A classifier that
Sveltos' controller runs is predicted, and never written for.`,
		Example: `  # Preview the labels of the clusters in a folder
  kubectl sveltos classify -f fleet/

  # Try a classifier that is not installed on the live fleet
  kubectl sveltos classify -f new-classifier.yaml --live

  # Label the live fleet, once or for as long as this runs
  kubectl sveltos classify --apply
  kubectl sveltos classify --watch`,
	}).withFiles().withReach().withScope().withScripts().withPrune().withBrake().withOutput().withLogFormat()}
	flags := j.cmd.Flags()
	flags.BoolVar(&j.apply, "apply", false, "write the labels to the live cluster")
	flags.BoolVarP(&j.watch, "watch", "w", false, "apply, and keep the labels up to date until stopped")
	flags.StringVar(&j.dryRun, "dry-run", "none",
		"none; server, to have the server check each write and store nothing; or client, to send none")
	flags.Lookup("dry-run").NoOptDefVal = "client"
	j.complete("dry-run", "none", "server", "client")
	flags.BoolVar(&j.reports, "reports", true, "also write ManagementClusterClassifierReports and the classifiers' failure messages")
	flags.BoolVar(&j.events, "events", true, "with --watch, write Events on clusters and classifiers, where the role allows it")
	flags.DurationVar(&j.pollEvery, "poll-interval", time.Minute, "with --watch, how often managed clusters are looked into")
	flags.BoolVar(&j.leaderElect, "leader-elect", false, "with --watch, write only while holding a Lease, so that several replicas can run")
	flags.StringVar(&j.leaseNamespace, "leader-elect-namespace", "", "the Lease's namespace (default that of the pod or the context)")
	flags.StringVar(&j.healthAddress, "health-addr", "",
		"with --watch, serve /healthz, /readyz and /metrics at this address, such as :8081")
	return j.runs(j.classify)
}

func (j *classifyJob) classify(e *engine.Engine, _ []string) error {
	switch {
	case j.dryRun != "none" && j.dryRun != "server" && j.dryRun != "client":
		return fmt.Errorf("--dry-run %q is not one of none, server and client", j.dryRun)
	case (j.apply || j.watch || j.dryRun == "server") && !j.isLive():
		return errors.New("--apply, --watch and --dry-run=server need the live cluster: " +
			"add --live, or use `render --in-place` to write to files")
	case j.watch && j.dryRun != "none":
		return errors.New("--watch writes; it cannot be a --dry-run")
	case !j.watch && (j.leaderElect || j.healthAddress != ""):
		return errors.New("--leader-elect and --health-addr are for --watch")
	}
	in, err := j.read()
	switch {
	case err != nil:
		return err
	case j.watch:
		return j.runWatch(in)
	case j.apply && j.dryRun == "none" || j.dryRun == "server":
		return j.runApply(e, in)
	}
	classified, err := e.Classify(j.cmd.Context(), in)
	if err != nil {
		return err
	}
	return j.print(classified.Report, view.Labels("to make"))
}

func (j *classifyJob) runApply(e *engine.Engine, in engine.Input) error {
	ctx := j.cmd.Context()
	writer := &live.Writer{Server: j.server, DryRun: j.dryRun == "server", Progress: j.reach.Progress, Options: j.options}
	applied, err := writer.Apply(ctx, func() (*engine.Classification, error) { return e.Classify(ctx, j.uncached(in)) })
	if err != nil {
		return err
	}
	if writer.DryRun {
		return j.print(applied.Report, view.Labels("accepted in a dry run"))
	}
	if j.reports {
		applied.Add(writer.WriteReports(ctx, applied.Reports())...)
	}
	return j.print(applied.Report, view.Labels("made"))
}
