package inventory

import (
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/render"
)

// Findings returns one finding for each two units that some of the inventory's conflicts are between.
func (inv *Inventory) Findings(conflicts []Conflict) (findings []finding.Finding) {
	type sides struct {
		winner, loser object.Ref
		won, lost     *render.Unit
	}
	first, resources := map[sides]Conflict{}, map[sides][]string{}
	for _, c := range conflicts {
		between := sides{c.Winner.Owner, c.Loser.Owner, c.Winner.Unit, c.Loser.Unit}
		first[between], resources[between] = c, append(resources[between], c.Loser.Resource.Shown().String())
	}
	for between, c := range first {
		slices.Sort(resources[between])
		what := phrase.Some(resources[between])
		var found finding.Finding
		switch {
		case c.Winner.Owner == c.Loser.Owner:
			found = finding.ResourceRace.New("it deploys %s from both %s and %s, so it conflicts with itself",
				what, c.Winner.Unit.Name, c.Loser.Unit.Name)
		case c.Winner.Tier == c.Loser.Tier:
			found = finding.ResourceRace.New("it deploys %s, as does %s at the same tier (%d); one of them fails",
				what, c.Winner.Owner, c.Loser.Tier)
		default:
			found = finding.ResourceConflict.New("it loses %s to %s, whose tier is lower (%d, not %d)",
				what, c.Winner.Owner, c.Winner.Tier, c.Loser.Tier)
		}
		findings = append(findings, found.At(inv.Deployments[c.Loser.Owner].Object, c.Loser.Unit.Field))
	}
	return findings
}
