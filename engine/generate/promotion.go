package generate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/rollout"
)

// promotions makes one profile for each stage of each ClusterPromotion.
func (r *run) promotions() {
	// Their names are not documented, so the fleet's are found by their selectors, in the first state that has the stage.
	names, taken := map[string]object.Ref{}, map[object.Ref]bool{}
	for _, s := range r.states {
		for _, g := range s.ofKind(api.ClusterPromotion) {
			for _, d := range stagesOf(g) {
				if _, named := names[d.instance]; !named {
					names[d.instance] = r.stageName(d, taken)
				}
				d.ref = names[d.instance]
				if taken[d.ref] {
					d.from.Way = rollout.Direct // its stage has been reached
				}
				s.drafts = append(s.drafts, d)
			}
		}
	}
}

func (r *run) stageName(d *draft, taken map[object.Ref]bool) object.Ref {
	for _, p := range r.live[d.from.By] {
		if !taken[p.Ref] && p.Terms.String() == d.from.Terms.String() {
			taken[p.Ref] = true
			return p.Ref
		}
	}
	return rollout.Unnamed(api.ClusterProfile, "", d.from.By.Name+"["+d.from.Stage+"]", d.instance)
}

func stagesOf(g *generator) (drafts []*draft) {
	var earlier api.PromotionStage
	seen := map[string]int{}
	for i, fields := range g.spec.Maps("stages") {
		stage, _ := api.Decode[api.PromotionStage](fields) // it has been checked
		seen[stage.Name]++
		d := &draft{
			instance: object.Digest(g.Ref, stage.Name, seen[stage.Name]),
			spec:     g.spec.Map("profileSpec").With(fields["clusterSelector"], "clusterSelector"),
			from:     rollout.Generated{By: g.Ref, Stage: stage.Name, Position: i + 1, Inputs: []*object.Object{g.Object}},
			field: func(field string) string {
				if rest, is := strings.CutPrefix(field, "spec.clusterSelector"); is {
					return fmt.Sprintf("spec.stages[%d].clusterSelector%s", i, rest)
				}
				return strings.Replace(field, "spec", "spec.profileSpec", 1)
			},
		}
		d.from.Terms, _ = termsOf(fields.Map("clusterSelector"))
		if i > 0 {
			d.from.Way, d.from.WaitsFor = rollout.MaybePromoted, waitsAfter(earlier)
		}
		drafts, earlier = append(drafts, d), stage
	}
	return drafts
}

// waitsAfter returns what the stage after this one waits for, in order.
func waitsAfter(stage api.PromotionStage) []string {
	waits := []string{"the stage " + stage.Name}
	gate := cmp.Or(stage.Trigger.Manual, stage.Trigger.Auto, &api.PromotionGate{})
	if gate.Delay != "" {
		waits = append(waits, "a delay of "+gate.Delay)
	}
	for _, reference := range gate.PreHealthCheckDeployment {
		waits = append(waits, "the deployment of "+reference.Kind+"/"+reference.Name)
	}
	var checks []string
	for _, check := range gate.PostDelayHealthChecks {
		checks = append(checks, check.Name)
	}
	if checks != nil {
		waits = append(waits, phrase.Plural(len(checks), "check")+" ("+phrase.Some(slices.Clone(checks))+")")
	}
	switch window := gate.PromotionWindow; {
	case stage.Trigger.Manual != nil && gate.Approved:
		waits = append(waits, "approval, which is given")
	case stage.Trigger.Manual != nil:
		waits = append(waits, "approval")
	case window != nil:
		waits = append(waits, fmt.Sprintf("the window from %q to %q", window.From, window.To))
	}
	return waits
}
