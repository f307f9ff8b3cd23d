package plugin

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/manifest"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/plan"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/input"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/view"
)

type planJob struct {
	*job
	from           []string
	base           string
	sources        []string
	maxWithdrawals int
	protect        []string
	allowUnknown   bool
}

func (a *app) planCommand() *cobra.Command {
	j := &planJob{job: a.newJob(&cobra.Command{
		Use:   "plan",
		Short: "Show what a change will deploy and withdraw",
		Long: `Show each cluster's profiles in waves or, against an earlier state, what changes and why.

Withdrawals come first, in the order in which they will happen. --max-withdrawals and --protect
make the plan a gate, which never passes what it could not see.`,
		Example: `  # The profiles of each cluster, in waves
  kubectl sveltos plan -f fleet/

  # The check for a pull request: fail if it uninstalls anything from the live fleet
  kubectl sveltos plan -f fleet/ --base origin/main --live --max-withdrawals 0

  # Also compare the files that profiles deploy from this repository
  kubectl sveltos plan -f fleet/ --base main --source GitRepository/flux-system/fleet=.`,
	}).withFiles().withReach().withScope().withScripts().withPrune().withDependencies().withOutput()}
	flags := j.cmd.Flags()
	flags.StringArrayVar(&j.from, "from", nil, "the earlier state: a file or folder, or with -k a kustomization; repeatable")
	flags.StringVar(&j.base, "base", "", "the earlier state: the same -f and -k paths at this Git commit")
	flags.StringArrayVar(&j.sources, "source", nil, "where a Flux source's files are, as GitRepository/NAMESPACE/NAME=DIR or …=EARLIER_DIR,DIR; repeatable")
	flags.IntVar(&j.maxWithdrawals, "max-withdrawals", 0, "fail if there are more withdrawals than this (default no limit)")
	flags.StringArrayVar(&j.protect, "protect", nil, "fail on a withdrawal from a cluster, or of a profile, that has these labels; repeatable")
	flags.BoolVar(&j.allowUnknown, "allow-unknown", false, "let a gate pass what the plan cannot see")
	return j.runs(j.plan)
}

func (j *planJob) gate() (plan.Gate, error) {
	gate := plan.Gate{AllowUnknown: j.allowUnknown}
	if j.cmd.Flags().Changed("max-withdrawals") {
		if gate.MaxWithdrawals = &j.maxWithdrawals; j.maxWithdrawals < 0 {
			return gate, errors.New("--max-withdrawals must not be negative")
		}
	}
	for _, text := range j.protect {
		parsed, err := labels.Parse(text)
		if err != nil {
			return gate, fmt.Errorf("--protect: %w", err)
		}
		selector := plan.Selector{Text: text, Matches: func(set map[string]string) bool { return parsed.Matches(labels.Set(set)) }}
		requirements, _ := parsed.Requirements()
		for _, requirement := range requirements {
			selector.Keys = append(selector.Keys, requirement.Key())
		}
		gate.Protect = append(gate.Protect, selector)
	}
	return gate, nil
}

func (j *planJob) plan(e *engine.Engine, _ []string) error {
	gate, err := j.gate()
	hasBase := j.cmd.Flags().Changed("base")
	switch {
	case err != nil:
		return err
	case hasBase && len(j.from) > 0:
		return errors.New("--base and --from both give the earlier state; give one")
	case (hasBase || len(j.from) > 0) && !j.paths.Given():
		return errors.New("--base and --from need the later state too: give -f or -k")
	case slices.Contains(j.paths.Files, "-") && (hasBase || slices.Contains(j.from, "-")):
		return errors.New("standard input can be only one of the states, and has no earlier commit; save the other to a file and give it with --from")
	}
	later := &input.State{Paths: j.paths}
	var in engine.Input
	if later.Loaded, in, err = j.readAround(); err != nil {
		return err
	}
	var earlier *input.State
	j.paths.Like = later.Files
	if hasBase {
		earlier, err = input.AtCommit(j.cmd.Context(), j.base, j.paths)
	} else if len(j.from) > 0 {
		earlier, err = input.From(j.from, j.paths)
	}
	if err != nil {
		return fmt.Errorf("the earlier state: %w", err)
	}
	defer earlier.Close()
	if err := input.MapSources(j.sources, earlier, later); err != nil {
		return err
	}
	before, in, err := inputsOf(earlier, later, in)
	if err != nil {
		return err
	}
	report, err := e.Plan(j.cmd.Context(), before, in, gate)
	if err != nil {
		return err
	}
	return j.print(report, view.Plan)
}

// inputsOf puts each state's files over the same fleet.
func inputsOf(earlier, later *input.State, fleet engine.Input) (before *engine.Input, after engine.Input, err error) {
	after = fleet
	after.Files, after.Findings, after.Payloads = later.Objects, later.Findings, later.Payloads()
	if earlier == nil {
		return nil, after, manifest.Join(later.Faults)
	}
	after.Findings = slices.Concat(later.Findings, later.Hidden(earlier.Loaded), earlier.Doubts)
	before = &engine.Input{Files: earlier.Objects, Fleet: fleet.Fleet, Managed: fleet.Managed, Payloads: earlier.Payloads()}
	if err = manifest.Join(earlier.Faults); err != nil {
		err = errors.Join(errors.New("the earlier state cannot be read, and is not taken for an empty one"), err)
	}
	return before, after, cmp.Or(manifest.Join(later.Faults), err)
}
