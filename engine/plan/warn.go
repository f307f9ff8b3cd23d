package plan

import (
	"fmt"
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/inventory"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
)

// reportConflicts reports the resources that profiles start to fight over.
func (d *difference) reportConflicts() {
	type sides struct {
		inventory.Key
		winner, loser object.Ref
	}
	known := map[sides]bool{}
	for _, c := range d.earlier.Conflicts {
		known[sides{c.Loser.Key(), c.Winner.Owner, c.Loser.Owner}] = true
		// Of two equal tiers, either may be the one that has won.
		known[sides{c.Loser.Key(), c.Loser.Owner, c.Winner.Owner}] = c.Winner.Tier == c.Loser.Tier
	}
	var fresh []inventory.Conflict
	for _, c := range d.later.Conflicts {
		switch {
		case known[sides{c.Loser.Key(), c.Winner.Owner, c.Loser.Owner}]:
			if d.deltas[c.Loser.Owner] != nil {
				d.deltas[c.Loser.Owner].stillFails = true
			}
		case c.Winner.Owner == c.Loser.Owner:
			fresh = append(fresh, c)
		default:
			fresh = append(fresh, c)
			d.of(c.Loser.Owner).note(Detail{Reason: LosesTo, Other: c.Winner.Owner, Resources: []object.Ref{c.Loser.Resource.Shown()}})
		}
	}
	d.findings = append(d.findings, d.later.Findings(fresh)...)
}

// warn adds the warnings on a cluster's changes as a whole.
func (s *step) warn() {
	s.reportMistakes()
	withdrawn := map[object.Ref]bool{}
	for _, change := range s.changes {
		withdrawn[change.Subject().Ref] = change.Action == Withdraw
	}
	for _, change := range s.changes {
		for _, detail := range change.Details {
			s.warnOfMove(&change, detail)
		}
		for i := 0; change.Action == Leave && i < len(change.Before.Spec.DependsOn); i++ {
			if name := change.Before.Spec.DependsOn[i]; withdrawn[change.Before.Sibling(name)] {
				s.findings = append(s.findings, finding.PrerequisiteLost.New(
					"it stays behind under LeavePolicies, while its prerequisite %s is withdrawn", name).
					At(change.Subject().Object, fmt.Sprintf("spec.dependsOn[%d]", i)))
			}
		}
	}
	switch {
	case len(s.changes) == 0:
	case s.to.cluster == nil && s.from.Kind == api.SveltosCluster:
		s.findings = append(s.findings, finding.ClusterDeregistered.New("it is deleted, and its add-ons stay on the cluster"))
	case s.from.Ready && s.to.cluster != nil && !s.to.Ready:
		s.findings = append(s.findings,
			finding.ClusterNotReady.New("it stops being ready, so its add-ons are uninstalled, and reinstalled when it returns"))
	}
}

// warnOfMove reports resources that move to where Sveltos may never get them.
func (s *step) warnOfMove(change *Change, move Detail) {
	switch giver := change.After; {
	case move.Reason == MovesToReference:
		s.findings = append(s.findings, finding.ResourceRace.New("%s", move).At(change.Subject().Object, move.After.Field).
			Hinting("A resource remembers the reference that it came from. Keep it there, or give the new reference a lower tier."))
	case move.Reason == MovesToProfile && change.Action == Update && inventory.DependsOn(giver, move.Other):
		if s.after.Deployments[move.Other].Spec.Tier >= change.Before.Spec.Tier {
			found := finding.ResourceRace.New("%s moves to its prerequisite %s, and each profile may then wait for the other for ever",
				phrase.Some(Texts(move.Resources)), move.Other)
			s.findings = append(s.findings, found.As(finding.Warning).At(giver.Object, "spec.dependsOn").
				Hinting("Take the resources out in one change and add them in the next, or give the prerequisite a lower tier."))
		}
	}
}

// laggingPrerequisites warns of a dependent that moves between clusters. Sveltos seems to notice only how many it has.
func (p *planner) laggingPrerequisites(clusters []Cluster) (findings []finding.Finding) {
	balance, needs := map[object.Ref]int{}, map[object.Ref]string{}
	for _, c := range clusters {
		for _, change := range c.Changes {
			if change.Before == nil || change.After == nil {
				continue
			}
			switch change.Action {
			case Withdraw, Leave:
				balance[change.After.Ref]--
			case Deploy:
				balance[change.After.Ref]++
			}
			at := slices.IndexFunc(change.Cause, func(s Step) bool { return s.Reason == IsPrerequisite })
			if at >= 0 && change.Action == Deploy {
				needs[change.Cause[at].Other] = change.Name
			}
		}
	}
	for dependent, prerequisite := range needs {
		if moved, changes := balance[dependent]; changes && moved == 0 {
			findings = append(findings, finding.PrerequisiteLags.New(
				"it moves to as many clusters as it leaves, and Sveltos may not bring %s along", prerequisite).
				At(p.After.Graph.Profile(dependent).Object, "spec.dependsOn"))
		}
	}
	return findings
}
