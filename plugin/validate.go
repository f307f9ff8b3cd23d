package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/live"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/view"
)

type validateJob struct {
	*job
	profiles       []string
	wait           bool
	timeout, pause time.Duration
}

func (a *app) validateCommand() *cobra.Command {
	j := &validateJob{job: a.newJob(&cobra.Command{
		Use:   "validate",
		Short: "Run the profiles' health checks, in dependency order",
		Long: `Run every validateHealths check now, live or from snapshots, and say what blocks what.

A profile is ready when its checks pass and its prerequisites are ready. The exit status is 1
unless all are. Job checks are the only ones that write, and need --run-jobs.`,
		Example: `  # The live fleet at a glance
  kubectl sveltos validate

  # Try an edited check on one real cluster before it is merged
  kubectl sveltos validate -f profiles/certs.yaml --live --cluster shops/oslo --profile certs

  # Wait for a rollout
  kubectl sveltos validate --wait --timeout 10m --run-jobs`,
	}).withFiles().withReach().withJobs().withScope().withScripts().withDependencies().withOutput()}
	flags := j.cmd.Flags()
	flags.StringSliceVar(&j.profiles, "profile", nil, "only this profile and its prerequisites; repeatable")
	flags.BoolVar(&j.wait, "wait", false, "repeat until every profile is ready")
	flags.DurationVar(&j.timeout, "timeout", 5*time.Minute, "with --wait, when to give up")
	flags.DurationVar(&j.pause, "interval", 2*time.Second, "with --wait, the pause between two rounds")
	_ = j.cmd.RegisterFlagCompletionFunc("profile", j.completeNames(api.ProfileKinds))
	return j.runs(j.validate)
}

func (j *job) withJobs() *job {
	j.cmd.Flags().BoolVar(&j.reach.RunJobs, "run-jobs", false, "run Job checks, which create and delete a Job in the managed cluster")
	return j
}

func (j *validateJob) validate(e *engine.Engine, _ []string) error {
	switch {
	case j.wait && !j.isLive():
		return errors.New("--wait is for the live fleet, since files do not change; add --live")
	case j.timeout <= 0 || j.pause <= 0:
		return errors.New("--timeout and --interval must be above zero")
	}
	in, err := j.read()
	if err != nil {
		return err
	}
	ctx, stop := interruptible(j.cmd.Context())
	defer stop()
	var report *engine.Validation
	if j.wait {
		report, err = j.waitUntilReady(ctx, e, in)
	} else {
		report, err = e.Validate(ctx, in, j.profiles)
	}
	if err != nil {
		return err
	}
	return j.printVerdict(report.Report, view.Health, j.fails(report.Report) || !report.Ready())
}

// waitUntilReady returns the last round that ran to its end before the timeout.
func (j *validateJob) waitUntilReady(ctx context.Context, e *engine.Engine, in engine.Input) (last *engine.Validation, err error) {
	waiting, cancel := context.WithTimeout(ctx, j.timeout)
	defer cancel()
	status := func(string) {}
	if isTerminal(j.ErrOut) {
		status = func(line string) { _, _ = fmt.Fprint(j.ErrOut, "\r\x1b[K", line) }
		defer status("")
	}
	// Only the first round outlasts the timeout, and then only to say that its Jobs did not end.
	deadline, _ := waiting.Deadline()
	j.reach.JobsEndBy = deadline
	for round := ctx; ; round = waiting {
		report, err := e.Validate(round, j.uncached(in), j.profiles)
		switch {
		case ctx.Err() != nil || err != nil && last == nil:
			return nil, cmp.Or(ctx.Err(), err)
		case err == nil && report.Ready():
			return report, nil
		case err == nil && (last == nil || waiting.Err() == nil): // otherwise the next round may do better
			last = report
		}
		j.reach.Progress = live.NoProgress
		status(fmt.Sprintf("%s Waiting %s more.", view.HealthSummary(last.Report), time.Until(deadline).Round(time.Second)))
		select {
		case <-time.After(j.pause):
		case <-waiting.Done():
			return last, ctx.Err()
		}
	}
}
