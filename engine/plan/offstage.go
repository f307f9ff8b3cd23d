package plan

import (
	"cmp"
	"context"
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/content"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/rollout"
)

// offStage finds the losses that the rollouts place on no cluster. They may hit one that the
// files lack, or one that the profile reaches in a way that a plan cannot follow.
func (p *planner) offStage(ctx context.Context, clusters []Cluster, partial bool) (findings []finding.Finding) {
	report := func(subject *object.Object, format string, args ...any) {
		findings = append(findings, finding.UnknownOutcome.New(format, args...).At(subject, "").Hinting(FleetHint))
	}
	placed := p.place(clusters, partial)
	onStage := placed.onStage
	for _, old := range p.before.Graph.Profiles {
		why := placed.unplaced[old.Ref]
		if why == "" && (!partial || onStage[old.Ref]) {
			continue
		}
		subject := cmp.Or(p.after.Graph.Profile(old.Ref), old).Object
		switch loss := p.lossOf(ctx, old); {
		case loss == "":
		case why != "":
			findings = append(findings, finding.UnknownOutcome.New("it %s, and its clusters are not known, because %s", loss, why).At(subject, ""))
		case loss == selectsOthers && slices.ContainsFunc(clusters, func(c Cluster) bool { return p.after.sideOf(c.After).rollout.Entry(old.Ref) != nil }):
			// It is being pointed at a known cluster.
		default:
			report(subject, "it %s, and matches no known cluster", loss)
		}
	}
	if !partial {
		return findings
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

const selectsOthers = "selects other clusters"

// lossOf says how a profile could take something off the clusters that it is on, or "".
func (p *planner) lossOf(ctx context.Context, old *rollout.Profile) string {
	switch now := p.after.Graph.Profile(old.Ref); {
	case old.Spec.DryRun() || old.Unreadable:
		return ""
	case now == nil:
		return "is deleted"
	case !now.Spec.OneTime() && content.Compare(p.before.Content.Of(ctx, old.Subject(), nil), p.after.Content.Of(ctx, now.Subject(), nil)).Loses():
		return "loses content"
	case !containsAll(now.Spec.DependsOn, old.Spec.DependsOn):
		return "drops a prerequisite"
	case !containsAll(now.Spec.SetRefs, old.Spec.SetRefs), !containsAll(now.ClusterRefs(), old.ClusterRefs()), narrows(old.Terms, now.Terms):
		return selectsOthers
	}
	return ""
}

func containsAll[T comparable](all, some []T) bool {
	return !slices.ContainsFunc(some, func(each T) bool { return !slices.Contains(all, each) })
}

// narrows reports whether a selector may stop matching a cluster. An empty one matches none.
func narrows(old, now api.Terms) bool {
	return len(old) > 0 && (len(now) == 0 || slices.ContainsFunc(now, func(term api.Term) bool {
		return !slices.ContainsFunc(old, func(known api.Term) bool { return known.String() == term.String() })
	}))
}
