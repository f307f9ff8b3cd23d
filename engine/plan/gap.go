package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/inventory"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/render"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/rollout"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/world"
)

// unknown is the one rule for what a plan does not know: a Gap whose inputs differ between the
// states. It returns that Gap, or nil.
func unknown(before, after *world.Gap) *world.Gap {
	if world.Differ(before, after) {
		return cmp.Or(after, before)
	}
	return nil
}

// compareGaps notes the change of a unit that a Gap hides, and reports whether there is one.
func (d *difference) compareGaps(profile object.Ref, old, now *render.Unit) bool {
	before, after := gapOf(old), gapOf(now)
	d.countUnread(old)
	d.countUnread(now)
	onlyChartsLack := (before == nil || before.Reason == world.ChartNotAtHand) && (after == nil || after.Reason == world.ChartNotAtHand)
	if gap := cmp.Or(after, before); gap != nil && onlyChartsLack && !d.RequireCharts {
		// A new version or new values of the same chart are taken for an update.
		before = &world.Gap{Inputs: cmp.Or(old.Release.Lineage, now.Release.Lineage)}
		after = &world.Gap{Reason: gap.Reason, Subject: gap.Subject, Detail: gap.Detail, Inputs: now.Release.Lineage}
	}
	gap := unknown(before, after)
	if gap == nil {
		return false
	}
	decided, atRisk := d.compareCases(profile, old, now)
	if !decided {
		d.cannotSee(profile, old, now, gap, atRisk...)
	}
	return true
}

// gapOf also takes text that cannot be read for a Gap, since what it held before it broke may still be deployed.
func gapOf(unit *render.Unit) *world.Gap {
	output := unit.Output()
	if output.Gap == nil && output.Unread {
		return &world.Gap{Reason: world.EarlierFailure, Detail: output.Failure.Text, Inputs: unit.Digest}
	}
	return output.Gap
}

func (d *difference) countUnread(unit *render.Unit) {
	if gap := unit.Output().Gap; gap != nil && gap.Reason == world.ChartNotAtHand && gap.Subject != "" {
		d.unread = append(d.unread, gap.Subject)
	}
}

// cannotSee makes a profile's change unknown. The units may be nil.
func (d *difference) cannotSee(profile object.Ref, old, now *render.Unit, gap *world.Gap, atRisk ...object.Ref) {
	detail := Detail{Reason: NotSeen, Before: old, After: now, Gap: gap, Resources: atRisk}
	d.of(profile).note(detail)
	field := ""
	if now != nil {
		field = now.Field
	}
	subject := cmp.Or(d.After.Graph.Profile(profile), d.Before.Graph.Profile(profile))
	if subject == nil { // only its ClusterSummary is left
		subject = d.earlier.Deployments[profile].Profile
	}
	d.findings = append(d.findings, finding.UnknownOutcome.New("%s", detail).At(subject.Object, field).Hinting(hintFor(gap)))
}

func hintFor(gap *world.Gap) string {
	return strings.TrimSpace(gap.Hint() + " " + finding.UnknownOutcome.Rule().Fix)
}

// notePlacementGaps notes what is not known of a profile apart from its content.
func (s *step) notePlacementGaps(each *pair, delta *delta, d *difference) {
	if each.old == nil || each.later == nil {
		return
	}
	if each.now != nil && each.now.Way == rollout.MaybeSelected {
		s.private = true
		if gap := unknown(selectionGap(each.old, s.from), selectionGap(each.now, s.to)); gap != nil {
			d.cannotSee(each.Ref, nil, nil, gap)
		}
	}
	old, now := &each.old.Spec, &each.later.Spec
	switch {
	case each.later.Unreadable:
		delta.note(Detail{Reason: NotSeen, Gap: unreadableGap(each.later)}) // the finding is among the unknowns
	case old.SyncMode == now.SyncMode || now.DryRun() || s.after.Fates[each.Ref] == inventory.Frozen:
	case (old.DryRun() || old.OneTime() && each.now != nil) && !s.isRecorded(each):
		d.cannotSee(each.Ref, nil, nil, &world.Gap{Reason: world.LeavesMode, Detail: old.SyncMode})
	}
}

// isRecorded reports whether the fleet tells all that a profile has deployed on the cluster.
func (s *step) isRecorded(each *pair) bool {
	if !s.Summaries.Any() {
		return false
	}
	summary := s.Summaries.Summary(s.from.Ref, each.Ref)
	return summary == nil || s.configuration() != nil || len(summary.Content.Maps("status", "deployedGVKs")) == 0
}

// selectionGap is for a profile that comes by a ${…} in a selector or a label.
func selectionGap(entry *rollout.Entry, on *side) *world.Gap {
	if entry.Way != rollout.MaybeSelected {
		return nil
	}
	for entry.Via != nil {
		entry = entry.Via
	}
	inputs := entry.Terms.String()
	for _, term := range entry.Terms {
		inputs += fmt.Sprintln(on.Lookup(term.Key))
	}
	detail := "the clusterSelector of " + entry.Name + ", or a label that it selects by,"
	return &world.Gap{Reason: world.Variable, Detail: detail, Inputs: inputs}
}

func unreadableGap(p *rollout.Profile) *world.Gap {
	return &world.Gap{
		Reason: world.NotReadable, Subject: p.String(), Detail: p.Shape.Findings[0].Message,
		Inputs: object.Digest(p.Content["spec"]), Object: p.Object,
	}
}

// unknowns compares the Gaps that are not on one cluster.
func (p *planner) unknowns() (findings []finding.Finding) {
	type identity struct {
		reason  world.Reason
		subject string
	}
	pairs := map[identity]*[2]*world.Gap{}
	before, after := p.classifierGaps()
	for i, state := range []*State{&p.Before, &p.After} {
		gaps := slices.Concat(state.Gaps, [][]world.Gap{before, after}[i])
		for _, profile := range state.Graph.Profiles {
			if profile.Unreadable {
				gaps = append(gaps, *unreadableGap(profile))
			}
		}
		for _, gap := range gaps {
			id := identity{gap.Reason, gap.Subject}
			if pairs[id] == nil {
				pairs[id] = new([2]*world.Gap)
			}
			if known := pairs[id][i]; known != nil {
				gap.Inputs += known.Inputs
			}
			pairs[id][i] = &gap
		}
	}
	for _, pair := range pairs {
		if gap := unknown(pair[0], pair[1]); gap != nil {
			found := finding.UnknownOutcome.New("%s", gap).Hinting(hintFor(gap))
			if found.File, found.Line = gap.File, gap.Line; gap.Object != nil {
				found = found.InScript(gap.Object, gap.Field, gap.Line)
			}
			findings = append(findings, found)
		}
	}
	return findings
}
