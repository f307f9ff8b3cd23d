package rollout

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
)

// Rollout is the profiles of one cluster, or of many that have the same.
type Rollout struct {
	// Entries are in order of wave, so that a prerequisite comes before its dependents.
	Entries []*Entry
	// Findings hold on every cluster that has this rollout. They name none.
	Findings []finding.Finding

	byRef map[object.Ref]*Entry
}

// Entry is one profile on a cluster.
type Entry struct {
	*Profile
	Way Way
	// Via is the dependent that brings it there. It is nil if the profile matches by itself.
	Via *Entry
	// Hangs says why nothing of it is ever deployed there.
	Hangs string
	// Loses says to whom it loses a release, which keeps it from being provisioned.
	Loses string
}

// Entry returns a profile's entry, or nil if the profile does not go there.
func (r *Rollout) Entry(profile object.Ref) *Entry { return r.byRef[profile] }

// Empty is the rollout of a cluster that does not exist.
func Empty() *Rollout { return &Rollout{} }

func newRollout(entries []*Entry) *Rollout {
	r := &Rollout{Entries: entries, byRef: make(map[object.Ref]*Entry, len(entries))}
	for _, entry := range entries {
		r.byRef[entry.Ref] = entry
	}
	return r
}

func (g *Graph) rollOut(matches []match) *Rollout {
	r := &Rollout{byRef: make(map[object.Ref]*Entry, len(matches))}
	for _, m := range matches {
		r.add(&Entry{Profile: m.Profile, Way: max(m.way, m.doubt()), Hangs: m.Stuck})
	}
	for queue := slices.Clone(r.Entries); len(queue) > 0 && !g.manual; queue = queue[1:] {
		dependent := queue[0]
		way := max(dependent.Way, AsPrerequisite) // it is as doubtful as its dependent
		for _, needed := range dependent.Needs {
			switch there := r.byRef[needed.Ref]; {
			case there == nil:
				queue = append(queue, r.add(&Entry{Profile: needed, Way: way, Via: dependent, Hangs: needed.Stuck}))
			case way < there.Way:
				there.Way, there.Via = way, dependent
				queue = append(queue, there)
			}
		}
	}
	slices.SortFunc(r.Entries, func(a, b *Entry) int { return a.index - b.index })
	r.settleReleases()
	for _, entry := range r.Entries {
		for _, needed := range entry.Needs {
			if entry.Hangs == "" {
				r.waitFor(entry, needed, r.byRef[needed.Ref])
			}
		}
	}
	return r
}

func (r *Rollout) add(entry *Entry) *Entry {
	r.Entries, r.byRef[entry.Ref] = append(r.Entries, entry), entry
	return entry
}

// Certain returns the entries of the profiles that surely go to the cluster.
func (r *Rollout) Certain() []*Entry {
	if !slices.ContainsFunc(r.Entries, func(entry *Entry) bool { return !entry.Way.Certain() }) {
		return r.Entries
	}
	return slices.DeleteFunc(slices.Clone(r.Entries), func(entry *Entry) bool { return !entry.Way.Certain() })
}

func (r *Rollout) waitFor(entry *Entry, needed *Profile, there *Entry) {
	switch {
	case there == nil:
		entry.Hangs = "its prerequisite " + needed.Name + " does not match the cluster"
		field := fmt.Sprintf("spec.dependsOn[%d]", slices.Index(entry.Spec.DependsOn, needed.Name))
		r.Findings = append(r.Findings, finding.PrerequisiteAbsent.New("%s, so it waits for ever", entry.Hangs).At(entry.Object, field))
	case there.Hangs != "":
		entry.Hangs = Behind(needed.Name, there.Hangs)
	case there.Loses != "":
		entry.Hangs = Behind(needed.Name, there.Loses)
	}
}

// MayClash reports whether any rollout could have findings, whatever the clusters' labels.
func (g *Graph) MayClash() bool { return g.manual || len(g.Together(g.Profiles).Findings) > 0 }

// Together returns the rollout of any cluster that these profiles match.
func (g *Graph) Together(profiles []*Profile) *Rollout {
	matches := make([]match, len(profiles))
	for i, p := range profiles {
		matches[i] = match{p, Direct}
	}
	return g.rollOut(matches)
}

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

func (r *Rollout) settleReleases() {
	claims := r.claims()
	maps.DeleteFunc(claims, func(_ string, rivals []claim) bool { return len(rivals) < 2 })
	for _, release := range slices.Sorted(maps.Keys(claims)) {
		winner := claims[release][0]
		for _, rival := range claims[release][1:] {
			found := finding.ReleaseRace.New("it claims the Helm release %s, as does %s at the same tier (%d); either may win",
				release, winner.Ref, winner.Spec.Tier)
			if rival.Spec.Tier > winner.Spec.Tier {
				rival.Loses = fmt.Sprintf("it loses the Helm release %s to %s, whose tier is lower (%d, not %d)",
					release, winner.Ref, winner.Spec.Tier, rival.Spec.Tier)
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
