package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
)

// Gate is what a plan must keep to.
type Gate struct {
	// MaxWithdrawals, unless nil, is how many withdrawals may happen.
	MaxWithdrawals *int
	// Protect are selectors of the clusters and profiles from which nothing may be withdrawn.
	Protect []Selector
	// AllowUnknown lets through what the plan cannot see.
	AllowUnknown bool
}

// Selector is a label selector.
type Selector struct {
	Text    string
	Keys    []string
	Matches func(labels map[string]string) bool
}

// Set reports whether there is a gate at all.
func (g Gate) Set() bool { return g.MaxWithdrawals != nil || len(g.Protect) > 0 }

// Harden makes errors of the findings on what could not be seen, unless the gate allows those.
func (g Gate) Harden(findings []finding.Finding) {
	for i := range findings {
		if findings[i].Code == finding.UnknownOutcome && g.Set() && !g.AllowUnknown {
			findings[i].Severity = finding.Error
		}
	}
}

// Check returns an error for each way in which the clusters' changes break the gate.
func (g Gate) Check(clusters []Cluster) (findings []finding.Finding) {
	total, counts := 0, map[string]int{}
	for _, c := range clusters {
		for _, change := range c.Changes {
			for _, withdrawn := range change.Withdrawn {
				if change.Action != Withdraw {
					withdrawn += " of " + change.subject.String()
				}
				total++
				counts[withdrawn]++
			}
			if i := slices.IndexFunc(g.Protect, func(s Selector) bool { return change.Withdrawn != nil && s.protects(c, change) }); i >= 0 {
				findings = append(findings, finding.ProtectedWithdrawal.New("the plan withdraws %s, which --protect %s forbids",
					finding.Some(change.Withdrawn), g.Protect[i].Text).At(change.subject, "").On(c.Latest().Ref))
			}
		}
	}
	if g.MaxWithdrawals != nil && total > *g.MaxWithdrawals {
		findings = append(findings, finding.TooManyWithdrawals.New("%s, and --max-withdrawals allows %d: %s",
			finding.Plural(total, "withdrawal"), *g.MaxWithdrawals, listWithdrawals(counts)))
	}
	return findings
}

// protects looks at both states, since the change may be the one that takes the label away.
func (s Selector) protects(c Cluster, change Change) bool {
	if c.Before != nil && (s.Matches(c.Before.Now) || s.Matches(c.Before.Labels())) || c.After != nil && s.Matches(c.After.Now) {
		return true
	}
	return slices.ContainsFunc(change.labelled, func(labels map[string]string) bool {
		// A profile without any of the keys is not what `env!=dev` is about.
		return s.Matches(labels) && slices.ContainsFunc(s.Keys, func(key string) bool { _, has := labels[key]; return has })
	})
}

func listWithdrawals(counts map[string]int) string {
	const most = 10
	names := slices.Sorted(maps.Keys(counts))
	slices.SortStableFunc(names, func(a, b string) int { return counts[b] - counts[a] })
	var texts []string
	for _, name := range names[:min(len(names), most)] {
		texts = append(texts, fmt.Sprintf("%s from %s", name, finding.Plural(counts[name], "cluster")))
	}
	if len(names) > most {
		texts = append(texts, fmt.Sprintf("and %d more", len(names)-most))
	}
	return strings.Join(texts, ", ")
}

// Summary counts changes by action, over all clusters.
type Summary struct {
	// Withdrawals also counts the charts, references and resources that leave a profile.
	Withdrawals int            `json:"withdrawals"`
	Actions     map[Action]int `json:"actions"`
}

// Summarize counts the clusters' changes.
func Summarize(clusters []Cluster) *Summary {
	summary := &Summary{Actions: map[Action]int{}}
	for _, c := range clusters {
		for _, change := range c.Changes {
			summary.Withdrawals += len(change.Withdrawn)
			summary.Actions[change.Action]++
		}
	}
	return summary
}
