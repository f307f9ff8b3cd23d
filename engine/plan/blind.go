package plan

import (
	"context"
	"fmt"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/classify"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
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
	for _, v := range p.before.Labels.Verdicts {
		if api.HasVariable(fmt.Sprint(v.Content.Get("spec", "matchResources"))) &&
			p.before.variableInputs(ctx, v) != p.after.variableInputs(ctx, p.after.Labels.Verdict(v.Owner)) {
			findings = append(findings, finding.UnknownOutcome.New("it selects by a ${…} that Flux fills in, and it or what it may select changes").At(v.Object, ""))
		}
	}
	if len(clusters) > 0 {
		findings = append(findings, p.offStage(ctx, clusters, partial)...)
	}
	return findings
}

func unseen(v *classify.Verdict, event string) finding.Finding {
	return finding.UnknownOutcome.New("it %s, and %s could not be looked into", event, finding.Plural(len(v.Unseen), "cluster")).
		At(v.Object, "").Hinting("Give --fleet with snapshots of the clusters, or --live.")
}

// variableInputs digests a ManagementClusterClassifier whose selectors have a ${…}, with all that they could select.
func (s State) variableInputs(ctx context.Context, v *classify.Verdict) (digest string) {
	if v == nil {
		return ""
	}
	for _, query := range v.Queries() {
		objects, _ := s.Objects.List(ctx, object.Query{Kind: query.Kind, Version: query.Version}) // what cannot be read fails the classifier
		for _, o := range objects {
			if isWithin(query.Namespace, o.Namespace) && isWithin(query.Name, o.Name) {
				digest = object.Digest(digest, o.Content)
			}
		}
	}
	return digest + object.Essence(v.Content["spec"])
}

func isWithin(written, name string) bool {
	return written == "" || written == name || api.HasVariable(written)
}
