package plan

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/classify"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/content"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/rollout"
)

// step is one cluster's way from its earlier rollout to its later one.
type step struct {
	*planner
	from, to side
	labels   []classify.Change

	changes  []Change
	findings []finding.Finding
}

func (p *planner) newStep(ctx context.Context, from, to side, labels []classify.Change) *step {
	s := &step{planner: p, from: from, to: to, labels: labels}
	lingering := s.lingering()
	for _, entry := range from.rollout.Entries {
		now := p.after.Graph.Profile(entry.Ref)
		switch {
		case entry.Spec.DryRun(), now != nil && now.Spec.DryRun():
		case now != nil && now.Unreadable:
			s.unknown(s.add(now, Unknown), "it cannot be read any more")
		case to.rollout.Entry(entry.Ref) == nil && !lingering[entry.Ref]:
			s.leaves(ctx, entry, now)
		}
	}
	for _, entry := range to.rollout.Entries {
		switch old := from.rollout.Entry(entry.Ref); {
		case entry.Spec.DryRun(), entry.Unreadable:
		case old == nil || old.Spec.DryRun() || old.Hangs != "" && entry.Hangs == "":
			s.arrives(ctx, entry, old)
		case !entry.Spec.OneTime() && !old.Unreadable:
			s.stays(ctx, old, entry)
		}
	}
	s.warnOfLosses()
	return s
}

// lingering returns the profiles that stay although the later rollout lacks them: a deleted
// prerequisite that is still needed, and the prerequisites of that or of an unreadable profile.
func (s *step) lingering() map[object.Ref]bool {
	lingering := map[object.Ref]bool{}
	var keep func(ref object.Ref)
	keep = func(ref object.Ref) {
		if entry := s.from.rollout.Entry(ref); entry != nil && !lingering[ref] {
			lingering[ref] = true
			for _, name := range entry.Spec.DependsOn {
				keep(entry.Sibling(name))
			}
		}
	}
	for _, entry := range s.to.rollout.Entries {
		for i := 0; len(entry.Needs) < len(entry.Spec.DependsOn) && i < len(entry.Spec.DependsOn); i++ {
			if needed := entry.Sibling(entry.Spec.DependsOn[i]); s.after.Graph.Profile(needed) == nil {
				keep(needed)
			}
		}
	}
	for _, entry := range s.from.rollout.Entries {
		if now := s.after.Graph.Profile(entry.Ref); now != nil && now.Unreadable {
			keep(entry.Ref)
		}
	}
	return lingering
}

// add starts a change. The pointer is good until the next call.
func (s *step) add(p *rollout.Profile, action Action) *Change {
	change := Change{Kind: p.Kind.Name, Name: p.Name, Action: action, subject: p.Object, wave: p.Wave}
	change.labelled = append(change.labelled, p.Labels())
	if old := s.before.Graph.Profile(p.Ref); old != nil {
		change.labelled = append(change.labelled, old.Labels())
	}
	switch cluster := s.to.cluster; {
	case cluster != nil && api.Paused(cluster.Object):
		change.Waits = "the cluster is paused"
	case p.Paused():
		change.Waits = "the profile is paused"
	case cluster != nil && !s.to.Ready && action != Withdraw:
		change.Waits = "the cluster is not ready"
	}
	s.changes = append(s.changes, change)
	return &s.changes[len(s.changes)-1]
}

func (s *step) unknown(change *Change, reasons ...string) {
	for _, reason := range reasons {
		change.Details = append(change.Details, reason)
		s.findings = append(s.findings, finding.UnknownOutcome.New("%s", reason).At(change.subject, ""))
	}
}

// leaves plans a profile that is no longer on the cluster. now is nil if it is deleted.
func (s *step) leaves(ctx context.Context, entry *rollout.Entry, now *rollout.Profile) {
	change := s.add(cmp.Or(now, entry.Profile), Withdraw)
	change.wave = entry.Wave
	s.explainPresence(change, entry, s.from, s.to)
	// A cluster's summary keeps the old setting if the profile stops matching in the same edit.
	if entry.Spec.LeavesPolicies() && (now == nil || now.Spec.LeavesPolicies()) {
		change.Action = Leave
		return
	}
	if now != nil && api.HasVariable(now.Terms.String()) {
		change.Action = Unknown // doubts says why
		return
	}
	items, lost := s.from.contentOf(ctx, entry.Subject()).Items, false
	for _, item := range items {
		if item.Uninstalls() {
			continue
		}
		if passed := s.passOn(ctx, entry, item); passed != "" {
			change.Details = append(change.Details, passed)
			change.Action = Handover
		} else {
			lost, change.Details = true, append(change.Details, item.Name)
		}
	}
	if lost || change.Action == Withdraw {
		change.Action, change.Withdrawn = Withdraw, []string{entry.String()}
	}
}

// passOn says to whom a release passes when a profile lets go of it, or "" if it is uninstalled.
func (s *step) passOn(ctx context.Context, from *rollout.Entry, item *content.Item) string {
	if item.Chart == nil {
		return ""
	}
	has := func(of side, p *rollout.Profile) bool {
		return p != nil && !p.Spec.DryRun() && slices.ContainsFunc(of.contentOf(ctx, p.Subject()).Items, func(other *content.Item) bool {
			return other.Release == item.Release && !other.Chart.Uninstalls()
		})
	}
	for _, successor := range s.to.rollout.Entries {
		if successor.Ref == from.Ref || successor.Stuck != "" || !has(s.to, successor.Profile) {
			continue
		}
		old := s.from.rollout.Entry(successor.Ref)
		if old != nil && old.Spec.Tier < from.Spec.Tier && has(s.from, old.Profile) {
			return item.Name + " stays with " + successor.String()
		}
		if successor.Via != nil { // it arrives too late: Sveltos uninstalls the release first
			continue
		}
		ignoresEdits := old != nil && !old.Spec.DryRun() && successor.Spec.OneTime() && !has(s.from, old.Profile)
		if ignoresEdits || successor.Hangs != "" || slices.Contains(successor.Skips, item.Chart.Release()) {
			continue // it never installs the release
		}
		if !has(s.from, s.before.Graph.Profile(successor.Ref)) {
			s.findings = append(s.findings, finding.HandoverOrder.New("it takes %s over from %s in the change that adds it; apply it first",
				item.Name, from.Ref).At(successor.Object, "spec.helmCharts"))
		}
		return item.Name + " passes to " + successor.String()
	}
	return ""
}

// arrives plans a profile that starts to be deployed. old, if not nil, was held back until now.
func (s *step) arrives(ctx context.Context, entry, old *rollout.Entry) {
	if entry.Hangs != "" {
		return // a finding says why
	}
	change := s.add(entry.Profile, Deploy)
	switch {
	case old == nil:
		s.explainPresence(change, entry, s.to, s.from)
	case old.Spec.DryRun():
		change.Cause = []string{entry.String() + " is no longer in DryRun mode"}
	default:
		change.Cause = []string{entry.String() + " was stuck, because " + old.Hangs}
		// It may have been deployed before it got stuck.
		s.describe(ctx, change, old, s.difference(ctx, old, entry))
		return
	}
	for _, item := range s.to.contentOf(ctx, entry.Subject()).Items {
		if item.Uninstalls() {
			change.Withdrawn = append(change.Withdrawn, item.AsUninstalled())
		}
	}
	if entry.Loses != "" {
		change.Details = append(change.Details, entry.Loses)
	}
}

func (s *step) difference(ctx context.Context, old, entry *rollout.Entry) *content.Difference {
	before, after := s.from.contentOf(ctx, old.Subject()), s.to.contentOf(ctx, entry.Subject())
	for _, missing := range after.Missing {
		if !slices.ContainsFunc(before.Missing, func(m content.Missing) bool { return m.Ref == missing.Ref }) {
			if o, _ := object.Get(ctx, s.before.Objects, missing.Ref); o != nil {
				s.findings = append(s.findings, finding.MissingReference.New("%s is deleted, and the profile fails without it", missing.Ref).At(entry.Object, missing.Field))
			}
		}
	}
	if before.PerCluster || after.PerCluster {
		return content.Compare(before, after)
	}
	return s.differences.Get([2]*content.Content{before, after}, func() *content.Difference { return content.Compare(before, after) })
}

// stays plans a profile that is on the cluster in both states.
func (s *step) stays(ctx context.Context, old, entry *rollout.Entry) {
	difference := s.difference(ctx, old, entry)
	// A release that it gets because the winner leaves shows as that one's handover.
	wins := old.Loses != "" && entry.Loses == "" && (len(old.Skips) > 1 || slices.ContainsFunc(s.to.rollout.Entries, func(rival *rollout.Entry) bool {
		return slices.Contains(rival.Skips, old.Skips[0])
	}))
	if !difference.Loses() && difference.Updated == nil && !wins {
		return
	}
	change := s.add(entry.Profile, Update)
	s.describe(ctx, change, old, difference)
	switch {
	case change.Withdrawn != nil:
	case difference.Unknown != nil:
		change.Action = Unknown
	case difference.Releases != nil:
		change.Action = Handover
	}
	if wins {
		change.Details = append(change.Details, "it no longer loses by tier, and installs "+finding.Some(old.Skips))
	}
	change.Waits = cmp.Or(change.Waits, entry.Hangs)
	s.explainEdit(ctx, change, old, entry)
}

func (s *step) describe(ctx context.Context, change *Change, old *rollout.Entry, difference *content.Difference) {
	for _, item := range difference.Releases {
		if passed := s.passOn(ctx, old, item); passed != "" {
			change.Details = append(change.Details, passed)
		} else {
			change.Withdrawn = append(change.Withdrawn, item.Name)
		}
	}
	change.Withdrawn = append(change.Withdrawn, difference.Withdrawn...)
	s.unknown(change, difference.Unknown...)
	change.Details = append(change.Details, difference.Updated...)
}

func (s *step) warnOfLosses() {
	withdrawn := map[object.Ref]bool{}
	for _, change := range s.changes {
		withdrawn[change.subject.Ref] = change.Action == Withdraw
	}
	for _, change := range s.changes {
		if change.Action != Leave {
			continue
		}
		entry := s.from.rollout.Entry(change.subject.Ref)
		for i, name := range entry.Spec.DependsOn {
			if withdrawn[entry.Sibling(name)] {
				s.findings = append(s.findings, finding.PrerequisiteLost.New("it stays behind under LeavePolicies, while its prerequisite %s is withdrawn", name).
					At(change.subject, fmt.Sprintf("spec.dependsOn[%d]", i)))
			}
		}
	}
	if s.from.Ready && s.to.cluster != nil && !s.to.Ready && len(s.changes) > 0 {
		s.findings = append(s.findings, finding.ClusterNotReady.New("it stops being ready, so its add-ons are uninstalled, and reinstalled when it returns"))
	}
}
