package rollout

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
)

// claim is one profile's wish for a Helm release.
type claim struct {
	*Entry
	chart int
}

// claims returns the profiles that want each release, the lowest tier first.
func (r *Rollout) claims() map[string][]claim {
	claims := map[string][]claim{}
	for _, entry := range r.Certain() {
		for i, chart := range entry.Spec.HelmCharts {
			// A name that comes from a profile's own templateResourceRefs may differ between two.
			release := chart.Release()
			if entry.Spec.DryRun() || api.HasTemplate(release) && strings.Contains(release, "Resource") {
				continue
			}
			if known := claims[release]; len(known) == 0 || known[len(known)-1].Entry != entry {
				claims[release] = append(known, claim{entry, i})
			}
		}
	}
	for _, rivals := range claims {
		slices.SortStableFunc(rivals, func(a, b claim) int { return a.Spec.Tier - b.Spec.Tier })
	}
	return claims
}

func (r *Rollout) resolveReleases() {
	claims := r.claims()
	maps.DeleteFunc(claims, func(_ string, rivals []claim) bool { return len(rivals) < 2 })
	for _, release := range slices.Sorted(maps.Keys(claims)) {
		winner := claims[release][0]
		for _, rival := range claims[release][1:] {
			found := finding.ReleaseRace.New("it claims the Helm release %s, as does %s at the same tier (%d); either may win",
				release, winner.Ref, winner.Spec.Tier)
			if rival.Spec.Tier > winner.Spec.Tier {
				lost := Lost{Release: release, Winner: winner.Ref, WinnerTier: winner.Spec.Tier, Tier: rival.Spec.Tier}
				rival.Loses = &Blocker{Reason: LostRelease, Lost: lost}
				found = finding.ReleaseConflict.New("%s", rival.Loses)
				if collateral := rival.collateral(); collateral != nil {
					found.Message += "; the charts after it are not installed either: " + phrase.Some(collateral)
				}
			}
			r.Findings = append(r.Findings, found.At(rival.Object, fmt.Sprintf("spec.helmCharts[%d]", rival.chart)))
		}
	}
}

// collateral returns the releases that a loser does not get to.
func (c claim) collateral() (skipped []string) {
	for _, chart := range c.Spec.HelmCharts[c.chart+1:] {
		if !c.Spec.ContinueOnConflict {
			skipped = append(skipped, chart.Release())
		}
	}
	return skipped
}
