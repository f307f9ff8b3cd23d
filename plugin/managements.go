package plugin

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/plan"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/input"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/view"
)

// severalError is for a command that was to run on one management cluster, and found several.
type severalError []string

func (e severalError) Error() string {
	return "the files are for several management clusters; give --management-cluster with one of " + strings.Join(e, ", ")
}

func (j *job) chooseManagement() (*input.Management, error) {
	all := j.result.Managements
	if j.current != nil {
		return j.current, nil
	}
	var names []string
	for _, m := range all {
		if m.Name == j.management {
			return m, nil
		}
		names = append(names, m.Name)
	}
	switch {
	case len(all) == 1: // it has a name only beside others, which a change may add or take away
		return all[0], nil
	case j.management != "":
		return nil, fmt.Errorf("--management-cluster %q is not one of %s", j.management, strings.Join(names, ", "))
	}
	return nil, severalError(names)
}

// forEachManagement runs a command. If that finds several management clusters, and only makes a report,
// it runs again for each, and the reports are printed as one.
func (j *job) forEachManagement(args []string, run func() error) error {
	err := run()
	if errors.Is(err, errListed) {
		return nil
	}
	if _, isSeveral := errors.AsType[severalError](err); !isSeveral || j.writes() {
		return err
	}
	chosen := j.holding(slices.Concat(args, j.options.Scope.Clusters))
	if len(chosen) == 1 {
		j.management = chosen[0].Name
		return run()
	}
	if j.cmd.Flags().Lookup("output") == nil || !slices.Contains(view.Formats, j.format) || j.cmd.Flags().Changed("wait") {
		return err
	}
	j.options.Scope.MayBeAbsent = j.holdsAll(j.options.Scope.Clusters)
	for _, j.current = range chosen {
		if err := run(); err != nil {
			return fmt.Errorf("the management cluster %s: %w", j.current.Name, err)
		}
	}
	merged := view.Merge(j.parts)
	merged.Report.Add(j.checkTotal(merged.Report)...)
	merged.Failed = merged.Failed || j.fails(merged.Report)
	return verdict(merged.Write(j.Out, j.format), merged.Failed)
}

func holds(m *input.Management, name string) bool {
	return slices.ContainsFunc([]*input.State{m.Before, m.After}, func(s *input.State) bool {
		return s != nil && slices.ContainsFunc(s.Objects, func(o *object.Object) bool {
			return api.IsCluster(o.Kind) && o.IsNamed(name)
		})
	})
}

// holding returns the management clusters whose files hold one of the clusters named, or all if there is none.
func (j *job) holding(clusters []string) []*input.Management {
	chosen := slices.DeleteFunc(slices.Clone(j.result.Managements), func(m *input.Management) bool {
		return !slices.ContainsFunc(clusters, func(name string) bool { return holds(m, name) })
	})
	if len(chosen) == 0 {
		return j.result.Managements
	}
	return chosen
}

// holdsAll reports whether each of the clusters named is in the files of some management cluster.
func (j *job) holdsAll(clusters []string) bool {
	return !slices.ContainsFunc(clusters, func(name string) bool {
		return !slices.ContainsFunc(j.result.Managements, func(m *input.Management) bool { return holds(m, name) })
	})
}

// checkTotal holds the withdrawals of all management clusters together to --max-withdrawals.
func (j *job) checkTotal(report *engine.Report) []finding.Finding {
	limit, _ := j.cmd.Flags().GetInt("max-withdrawals") // not every command has the flag
	if !j.cmd.Flags().Changed("max-withdrawals") || report.Plan == nil {
		return nil
	}
	findings := plan.Gate{MaxWithdrawals: &limit}.CheckTotal(report.Plan, " on all management clusters together", "")
	if slices.ContainsFunc(report.Findings, func(f finding.Finding) bool { return f.Code == finding.TooManyWithdrawals }) {
		return nil
	}
	return findings
}
