package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
)

// Gate is what a plan must keep to.
type Gate struct {
	// MaxWithdrawals, unless nil, is how many withdrawals may happen besides the accepted ones.
	MaxWithdrawals *int
	// Protect are selectors of the clusters and profiles from which nothing may be withdrawn.
	Protect []Selector
	Accept  []*Acceptance
	// Trailers is set if commit messages can add to Accept.
	Trailers bool
	// AllowUnknown lets through what the plan cannot see.
	AllowUnknown bool
	// RequireCharts makes any change of a release unknown if its chart is not at hand.
	RequireCharts bool
	// FailOn is the least severity that fails the run. What the change does not touch stays below it.
	FailOn finding.Severity
}

// Set reports whether there is a gate at all.
func (g Gate) Set() bool { return g.MaxWithdrawals != nil || len(g.Protect) > 0 }

// CheckKeys returns an error for each key of Protect that is not among the known ones, since it would protect nothing.
func (g Gate) CheckKeys(known func() []string) (findings []finding.Finding) {
	if g.Protect == nil {
		return nil
	}
	keys := known()
	for _, selector := range g.Protect {
		for _, key := range selector.Keys {
			if !slices.Contains(keys, key) {
				findings = append(findings, finding.UnknownProtectKey.New("--protect %s: nothing has the label %s%s",
					selector.Text, key, phrase.Suggest(key, keys)))
			}
		}
	}
	return findings
}

// Judge holds the clusters' changes and the unknowns among the findings to the gate. It marks the
// changes that are accepted or protected, and returns the findings with its own among them.
func (g Gate) Judge(clusters []Cluster, findings []finding.Finding) (*Summary, []finding.Finding) {
	j := &judge{
		Gate: g, summary: Summarize(clusters), used: map[*Acceptance]bool{}, counts: map[string]int{},
		open: newLossNeeds(), protected: newLossNeeds(), unknowns: needs{},
	}
	j.summary.Trailers = g.Trailers
	for i := range clusters {
		c, accepts := &clusters[i], j.reaching(&clusters[i])
		for k := range c.Changes {
			j.count(c, &c.Changes[k], accepts)
			j.protect(c, &c.Changes[k], accepts)
		}
	}
	j.judgeUnknowns(clusters, findings)
	j.summary.ToAccept, j.summary.open = slices.Concat(j.protected.list(true), j.unknowns.list(false)), j.open.list(false)
	j.findings = append(j.findings, g.CheckTotal(j.summary, "", ": "+listWithdrawals(j.counts))...)
	for _, a := range g.Accept {
		if !j.used[a] {
			j.findings = append(j.findings, finding.UnusedAcceptance.New("%q of %s fits nothing in this plan", a.Pattern, a.Source()))
		}
	}
	return j.summary, append(findings, j.findings...)
}

// CheckTotal returns an error if there are more withdrawals than are allowed, and adds them to what is to accept.
// Its message says where they are, and ends with detail.
func (g Gate) CheckTotal(summary *Summary, where, detail string) []finding.Finding {
	total := summary.Withdrawals - summary.Accepted
	if g.MaxWithdrawals == nil || total <= *g.MaxWithdrawals {
		return nil
	}
	for _, needed := range summary.open {
		summary.need(needed)
	}
	count := phrase.Plural(total, "withdrawal") + where
	if summary.Accepted > 0 {
		count += " besides the accepted"
	}
	return []finding.Finding{finding.TooManyWithdrawals.New("%s, and --max-withdrawals allows %d%s", count, *g.MaxWithdrawals, detail)}
}

type judge struct {
	Gate
	summary  *Summary
	findings []finding.Finding
	used     map[*Acceptance]bool
	// counts has the number of clusters of each withdrawal that is not accepted.
	counts          map[string]int
	open, protected lossNeeds
	unknowns        needs
}

func (j *judge) reaching(c *Cluster) acceptances {
	list := slices.DeleteFunc(slices.Clone(j.Accept), func(a *Acceptance) bool { return !a.reaches(c) })
	return acceptances{list, j.used}
}

func (j *judge) count(c *Cluster, change *Change, accepts acceptances) {
	var open []Withdrawal
	for _, w := range change.Withdrawn {
		name := w.String()
		if a := accepts.ofWithdrawal(change, w); a != nil {
			if change.Accepted == nil {
				change.Accepted = map[string]*Acceptance{}
			}
			change.Accepted[name] = a
			j.summary.Accepted++
			continue
		}
		if w.Unit != "" {
			name += " of " + w.Profile.String()
		}
		j.counts[name]++
		open = append(open, w)
	}
	j.open.add(c, open)
}

// protect fails a change that loses something protected, unless a flag accepts that. The author of a change writes its trailers.
func (j *judge) protect(c *Cluster, change *Change, accepts acceptances) {
	losses := slices.Clone(change.Withdrawn)
	for _, r := range change.Collateral() {
		losses = append(losses, Withdrawal{Profile: change.Subject().Ref, Unit: r.Unit.Name, Resource: r.Before})
	}
	losses = slices.DeleteFunc(losses, func(w Withdrawal) bool {
		a := accepts.ofWithdrawal(change, w)
		return a != nil && a.Commit == ""
	})
	at := slices.IndexFunc(j.Protect, func(s Selector) bool { return len(losses) > 0 && s.protects(c, change) })
	if at < 0 {
		return
	}
	change.Protected = true
	j.protected.add(c, losses)
	found := finding.ProtectedWithdrawal.New("the plan withdraws %s, which --protect %s forbids",
		phrase.Some(Texts(losses)), j.Protect[at].Text)
	found.Cluster = c.Name()
	j.findings = append(j.findings, found.At(change.Subject().Object, ""))
}

// judgeUnknowns makes errors of the findings on what could not be seen, unless they are accepted or allowed.
func (j *judge) judgeUnknowns(clusters []Cluster, findings []finding.Finding) {
	var byName map[string]*Cluster
	for i, f := range findings {
		if f.Code != finding.UnknownOutcome {
			continue
		}
		if byName == nil {
			byName = make(map[string]*Cluster, len(clusters))
			for k := range clusters {
				byName[clusters[k].Name()] = &clusters[k]
			}
		}
		if a := j.reaching(byName[f.Cluster]).ofUnknown(f); a != nil {
			findings[i].Severity, findings[i].Hint = finding.Info, ""
			findings[i].Message += "; accepted by " + a.Source()
		} else if j.Set() && !j.AllowUnknown {
			findings[i].Severity = finding.Error
			j.unknowns.add(unknownPrefix+unknownName(f), byName[f.Cluster])
		}
	}
}

func listWithdrawals(counts map[string]int) string {
	const most = 10
	names := slices.Sorted(maps.Keys(counts))
	slices.SortStableFunc(names, func(a, b string) int { return counts[b] - counts[a] })
	var texts []string
	for _, name := range names[:min(len(names), most)] {
		texts = append(texts, fmt.Sprintf("%s from %s", name, phrase.Plural(counts[name], "cluster")))
	}
	if len(names) > most {
		texts = append(texts, fmt.Sprintf("and %d more", len(names)-most))
	}
	return strings.Join(texts, ", ")
}
