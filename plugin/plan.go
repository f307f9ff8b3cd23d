package plugin

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/plan"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/repo"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/view"
)

type planJob struct {
	*states
	maxWithdrawals int
	protect        []string
	accept         []string
	noTrailers     bool
	diff           bool
	allowUnknown   bool
	requireCharts  bool
}

func (a *app) planCommand() *cobra.Command {
	j := &planJob{states: a.newJob(&cobra.Command{
		Use:   "plan",
		Short: "Show what a change will deploy and withdraw",
		Long: `Show each cluster's profiles in waves or, against an earlier state, what changes and why.

Withdrawals come first, and first among them those that destroy data. --max-withdrawals and --protect
make the plan a gate, which never passes what it could not see. A gate that fails prints the line
that accepts each loss, for a commit message or for --accept.`,
		Example: `  # The profiles of each cluster, in waves
  kubectl sveltos plan -f fleet/

  # The check for a pull request: fail if it uninstalls anything from the live fleet
  kubectl sveltos plan -f fleet/ --base origin/main --live --max-withdrawals 0

  # Every line that changes on one cluster
  kubectl sveltos plan -f fleet/ --base main --cluster oslo --diff

  # Also compare the files that profiles deploy from this repository
  kubectl sveltos plan -f fleet/ --base main --source GitRepository/flux-system/fleet=.`,
	}).withFiles().withReach().withScope().withScripts().withPrune().withDependencies().withOutput().withStates()}
	j.withCharts()
	flags := j.cmd.Flags()
	flags.BoolVar(&j.requireCharts, "require-charts", false, "take any change of a release as unknown if its chart is not at hand")
	flags.IntVar(&j.maxWithdrawals, "max-withdrawals", 0, "fail if there are more withdrawals than this (default no limit)")
	flags.StringArrayVar(&j.protect, "protect", nil,
		"fail on a withdrawal from a cluster, or of a profile, that has these labels; repeatable")
	flags.BoolVar(&j.allowUnknown, "allow-unknown", false, "let a gate pass what the plan cannot see")
	flags.StringArrayVar(&j.accept, "accept", nil,
		"let a gate pass the losses or unknowns that fit `PATTERN`, such as 'release db/main on shops/oslo'; repeatable")
	flags.BoolVar(&j.noTrailers, "no-trailers", false,
		"do not take acceptances from the "+plan.Trailer+" trailers of the commits since --base")
	flags.BoolVar(&j.diff, "diff", false, "show whole unified diffs of settings, values and resources")
	return j.runs(j.plan)
}

func (j *planJob) gate() (plan.Gate, error) {
	gate := plan.Gate{AllowUnknown: j.allowUnknown, RequireCharts: j.requireCharts, FailOn: finding.Severity(j.failOn)}
	gate.Trailers = j.readsTrailers()
	if j.cmd.Flags().Changed("max-withdrawals") {
		gate.MaxWithdrawals = &j.maxWithdrawals
		if j.maxWithdrawals < 0 {
			return gate, errors.New("--max-withdrawals must not be negative")
		}
	}
	for _, text := range j.protect {
		selector, err := plan.ParseSelector(text)
		if err != nil {
			return gate, fmt.Errorf("--protect: %w", err)
		}
		gate.Protect = append(gate.Protect, selector)
	}
	for _, pattern := range j.accept {
		acceptance, err := plan.ParseAcceptance(pattern, "")
		if err != nil {
			return gate, fmt.Errorf("--accept %q: %w", pattern, err)
		}
		gate.Accept = append(gate.Accept, acceptance)
	}
	return gate, nil
}

func (j *planJob) readsTrailers() bool { return j.base != "" && !j.noTrailers }

// trailers returns the acceptances in the commits since the base. A commit is hard to mend, so a bad one is only a warning.
func (j *planJob) trailers() (accepted []*plan.Acceptance, findings []finding.Finding) {
	if !j.readsTrailers() {
		return nil, nil
	}
	top, _ := j.settingsFolder()
	trailers, err := repo.Open(j.cmd.Context(), top).Trailers(j.base, plan.Trailer)
	if err != nil {
		found := finding.BadTrailer.New("no trailer is read: %v", err)
		return nil, []finding.Finding{found.Hinting("Fetch all history: `git fetch --unshallow`, or in GitHub Actions fetch-depth: 0.")}
	}
	for _, trailer := range trailers {
		if acceptance, err := plan.ParseAcceptance(trailer.Value, trailer.Commit); err != nil {
			findings = append(findings, finding.BadTrailer.New("%q of commit %s: %v", trailer.Value, trailer.Commit, err))
		} else {
			accepted = append(accepted, acceptance)
		}
	}
	return accepted, findings
}

func (j *planJob) plan(e *engine.Engine, _ []string) error {
	gate, err := j.gate()
	if err != nil {
		return err
	}
	report, err := j.planEach(func(before *engine.Input, after engine.Input) (*engine.Report, error) {
		accepted, findings := j.trailers()
		gate.Accept = append(gate.Accept, accepted...)
		after.Findings = slices.Concat(after.Findings, findings)
		return e.Plan(j.cmd.Context(), before, after, gate)
	})
	if err != nil {
		return err
	}
	return j.print(report, view.Plan{Format: j.format, Diff: j.diff}.Layout)
}
