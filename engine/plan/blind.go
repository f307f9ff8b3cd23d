package plan

import (
	"cmp"
	"context"
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/classify"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/content"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/rollout"
)

// FleetHint is the fix for a plan that does not know the clusters.
const FleetHint = "Give --fleet PATH or --live, so that the plan knows the clusters."

// blindSpots returns what the comparison as a whole could not see.
func (p *planner) blindSpots(ctx context.Context, clusters []Cluster, partial bool) (findings []finding.Finding) {
	for _, v := range p.before.Labels.Verdicts {
		if now := p.after.Labels.Verdict(v.Owner); v.Failed && (now == nil || !now.Failed) {
			findings = append(findings, finding.UnknownOutcome.New("it fails in the earlier state, so its earlier labels are not known").At(v.Object, ""))
		}
	}
	for _, v := range p.after.Labels.Verdicts {
		old := p.before.Labels.Verdict(v.Owner)
		if len(v.Unseen) > 0 && (old == nil || object.Essence(old.Content["spec"]) != object.Essence(v.Content["spec"])) {
			findings = append(findings, unseen(v, "is new or changes"))
		}
	}
	for _, v := range p.before.Labels.Verdicts {
		// Its reports say which labels go; without them, nothing does.
		if p.after.Labels.Verdict(v.Owner) == nil && partial && len(v.Unseen) > len(v.Wants) {
			findings = append(findings, unseen(v, "is deleted"))
		}
	}
	for _, old := range p.before.Graph.Profiles {
		if now := p.after.Graph.Profile(old.Ref); old.Unreadable && (now == nil || !now.Unreadable) {
			findings = append(findings, finding.UnknownOutcome.New("it cannot be read in the earlier state (%s), so what it deployed is not known",
				old.Shape.Findings[0].Message).At(old.Object, ""))
		}
	}
	if partial && len(clusters) > 0 {
		findings = append(findings, p.offStage(ctx, clusters)...)
	}
	return findings
}

func unseen(v *classify.Verdict, event string) finding.Finding {
	return finding.UnknownOutcome.New("it %s, and %s could not be looked into", event, finding.Plural(len(v.Unseen), "cluster")).
		At(v.Object, "").Hinting("Give --fleet with snapshots of the clusters, or --live.")
}

// offStage finds the losses that hit no cluster in the files, and so may hit one that is not.
func (p *planner) offStage(ctx context.Context, clusters []Cluster) (findings []finding.Finding) {
	report := func(subject *object.Object, format string, args ...any) {
		findings = append(findings, finding.UnknownOutcome.New(format, args...).At(subject, "").Hinting(FleetHint))
	}
	onStage, rollouts := map[object.Ref]bool{}, map[*rollout.Rollout]bool{}
	for _, c := range clusters {
		before, after := p.before.sideOf(c.Before), p.after.sideOf(c.After)
		rollouts[before.rollout], rollouts[after.rollout] = true, true
		for _, pair := range p.opaque {
			if pair.before.mayReach(before) {
				onStage[pair.before.Ref] = true
			}
		}
	}
	for r := range rollouts {
		for _, entry := range r.Entries {
			onStage[entry.Ref] = true
		}
	}
	for _, old := range p.before.Graph.Profiles {
		if onStage[old.Ref] {
			continue
		}
		if loss := p.lossOf(ctx, old); loss != "" {
			report(cmp.Or(p.after.Graph.Profile(old.Ref), old).Object, "it %s, and matches no known cluster", loss)
		}
	}
	for _, pair := range p.opaque {
		if old := pair.before; old != nil && !slices.Contains(api.ProfileKinds, old.Kind) && !onStage[old.Ref] && pair.changed() {
			report(pair.latest().Object, "it changes or is deleted, and matches no known cluster")
		}
	}
	for _, v := range p.before.Labels.Verdicts {
		lost, now := 0, p.after.Labels.Verdict(v.Owner)
		for cluster, labels := range v.Wants {
			if p.before.Labels.Cluster(cluster) == nil && (now == nil || !now.Failed && !slices.Equal(now.Wants[cluster], labels)) {
				lost++
			}
		}
		if lost > 0 {
			report(v.Object, "its labels leave %s that the input lacks", finding.Plural(lost, "cluster"))
		}
	}
	return findings
}

// lossOf says how a profile could take something off the clusters that it is on, or "".
func (p *planner) lossOf(ctx context.Context, old *rollout.Profile) string {
	now := p.after.Graph.Profile(old.Ref)
	reach := func(of *rollout.Profile) string {
		return object.Essence([]any{of.Stored["clusterSelector"], of.Stored["clusterRefs"], of.Stored["setRefs"]})
	}
	switch {
	case old.Spec.DryRun() || old.Unreadable:
		return ""
	case now == nil:
		return "is deleted"
	case content.Compare(p.before.Content.Of(ctx, old.Subject(), nil), p.after.Content.Of(ctx, now.Subject(), nil)).Loses():
		return "loses content"
	case slices.ContainsFunc(old.Spec.DependsOn, func(name string) bool { return !slices.Contains(now.Spec.DependsOn, name) }):
		return "drops a prerequisite"
	case reach(old) != reach(now) && len(old.Terms)+len(old.Spec.ClusterRefs)+len(old.Spec.SetRefs) > 0:
		return "selects other clusters"
	}
	return ""
}
