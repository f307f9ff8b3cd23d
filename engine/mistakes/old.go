package mistakes

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/classify"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/plan"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/state"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/world"
)

// Old tells the findings that both states have, in something that the change does not touch.
// A plan judges the change, so it does not fail on those. A nil one has none.
type Old struct {
	ctx           context.Context
	before, after *state.State
	// earlier has the subject of each finding of the earlier state.
	earlier func() map[findingKey]*object.Object
	// changed has the profiles that change on each cluster, and under "" those that change on any.
	changed func() map[string]map[string]bool
}

// findingKey leaves out file and line, which an edit of another object may shift.
type findingKey struct {
	code                            finding.Code
	object, field, cluster, message string
}

func keyOf(f finding.Finding) findingKey {
	return findingKey{f.Code, f.Object, f.Field, f.Cluster, f.Message}
}

// FindOld returns nil unless there are two states.
func FindOld(ctx context.Context, before, after *state.State, planned *plan.Plan) *Old {
	if before == nil || before == after {
		return nil
	}
	old := &Old{ctx: ctx, before: before, after: after}
	old.earlier = sync.OnceValue(func() map[findingKey]*object.Object {
		subjects := map[findingKey]*object.Object{}
		for _, f := range slices.Concat(before.ChainFindings(before.Labels.Clusters), InProperties(ctx, nil, before)) {
			subjects[keyOf(f)] = f.Subject
		}
		return subjects
	})
	old.changed = sync.OnceValue(func() map[string]map[string]bool {
		changed := map[string]map[string]bool{"": {}}
		for _, c := range slices.Concat(planned.Clusters, planned.StandIns) {
			own := map[string]bool{}
			for _, change := range c.Changes {
				profile := change.Subject().String()
				own[profile] = true
				changed[""][profile] = true
			}
			changed[c.Name()] = own
		}
		return changed
	})
	return old
}

// Demote puts the old findings that would fail the run just below failOn.
func (o *Old) Demote(findings []finding.Finding, failOn finding.Severity) []finding.Finding {
	for i, f := range findings {
		fails := f.Severity == finding.Error || f.Severity == finding.Warning && failOn == finding.Warning
		if !fails || !o.has(f) {
			continue
		}
		findings[i].Message = "not from this change: " + f.Message
		findings[i].Severity = finding.Warning
		if failOn == finding.Warning {
			findings[i].Severity = finding.Info
		}
	}
	return findings
}

func (o *Old) has(f finding.Finding) bool {
	if o == nil || f.Subject == nil || f.Code.Rule().Gate || !world.Same(o.earlier()[keyOf(f)], f.Subject) {
		return false
	}
	changed := o.changed()[f.Cluster]
	// A finding on two profiles is at one of them, and names the other.
	if changed[f.Object] || slices.ContainsFunc(strings.Fields(f.Message), func(word string) bool { return changed[word] }) {
		return false
	}
	if v := o.after.Labels.Verdict(f.Object); v != nil {
		return o.sameInputs(v)
	}
	return o.after.Graph.Profile(f.Subject.Ref) == nil || f.Cluster != "" || !o.arrives(f.Subject.Ref)
}

// arrives reports whether a profile comes to another cluster. One that is stuck deploys nothing there, and so has no change.
func (o *Old) arrives(profile object.Ref) bool {
	return slices.ContainsFunc(o.after.Labels.Clusters, func(now *classify.Cluster) bool {
		old := o.before.Labels.Cluster(now.Ref)
		return o.after.RolloutOf(now).Entry(profile) != nil && (old == nil || o.before.RolloutOf(old).Entry(profile) == nil)
	})
}

// HasFault reports whether all that is wrong with a classifier is old.
func (o *Old) HasFault(v *classify.Verdict) bool {
	errors := slices.DeleteFunc(slices.Clone(v.Findings), func(f finding.Finding) bool { return f.Severity != finding.Error })
	return len(errors) > 0 && !slices.ContainsFunc(errors, func(f finding.Finding) bool { return !o.has(f) })
}

// sameInputs reports whether a classifier reads the same objects in both states. One that fails here may not fail in Sveltos.
func (o *Old) sameInputs(v *classify.Verdict) bool {
	queries := v.Queries()
	if v.Kind != api.ManagementClassifier {
		queries = object.Queries(api.ClusterSnapshot)
	}
	return !slices.ContainsFunc(queries, func(query object.Query) bool {
		then, err := object.ListIfServed(o.ctx, o.before.Management, query)
		now, otherErr := object.ListIfServed(o.ctx, o.after.Management, query)
		return err != nil || otherErr != nil || !slices.EqualFunc(then, now, world.Same)
	})
}
