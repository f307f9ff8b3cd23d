package explain

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/health"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/rollout"
)

func (e *Explainer) profileHeadline(p *rollout.Profile) Node {
	target := e.target()
	entry, failing := e.Graph.For(target).Entry(p.Ref), p.Terms.Failing(target.Lookup)
	switch {
	case p.Unreadable:
		return node(Unknown, "%s cannot be read: %s", p.Ref, p.Shape.Findings[0].Message)
	case entry != nil && entry.Hangs != nil:
		return node(Unknown, "%s is wanted, and never deployed: %s", p.Ref, entry.Hangs)
	case entry != nil && !entry.Way.Certain():
		return node(Unknown, "%s may be in wave %d: %s", p.Ref, p.Wave, entry.Way.Condition())
	case entry != nil && entry.Via != nil:
		return node(Yes, "%s is in wave %d, as a prerequisite of %s", p.Ref, p.Wave, entry.Via.Name)
	case entry != nil && p.Spec.DryRun():
		return node(Yes, "%s matches, in DryRun mode", p.Ref)
	case entry != nil:
		return node(Yes, "%s is in wave %d", p.Ref, p.Wave)
	case !p.Sees(target.Ref):
		return node(No, "%s sees only clusters in its own namespace", p.Ref)
	case len(p.Terms) == 0 && p.Generated != nil:
		return node(No, "%s goes to another cluster", p.Ref)
	case len(p.Terms) == 0:
		return node(No, "%s has no selector, and nothing brings it here", p.Ref)
	case failing != nil:
		return node(No, "%s needs %s", p.Ref, failing)
	}
	return node(No, "%s selects the cluster's labels, but the cluster is not ready", p.Ref)
}

// Profile explains one profile. verdict, if not nil, is how its checks ended on the cluster.
func (e *Explainer) Profile(ctx context.Context, p *rollout.Profile, checks []*health.Check, verdict *health.Verdict) Node {
	top, target := e.profileHeadline(p), e.target()
	here := e.Graph.For(target)
	if p.Generated != nil {
		top.add(origin(p.Generated))
	}
	for _, term := range p.Terms {
		n := node(markOf(term.Holds(target.Lookup(term.Key))), "clusterSelector: %s", term)
		n.add(e.Label(ctx, term.Key))
		top.add(n)
	}
	if len(p.Spec.ClusterRefs) > 0 {
		top.add(node(markOf(slices.Contains(p.ClusterRefs(), target.Ref)), "clusterRefs name the cluster"))
	}
	for _, name := range p.Spec.SetRefs {
		if way := e.Graph.Picked(p.SetRef(name), target); way.Certain() || way == rollout.NoWay {
			top.add(node(markOf(way.Certain()), "%s has picked the cluster", p.SetRef(name)))
		} else {
			top.add(node(Unknown, "%s picks some of its clusters, and may pick this one", p.SetRef(name)))
		}
	}
	if !target.Ready {
		top.add(node(No, "the cluster is not ready: no selector matches it, and a reference to it waits"))
	}
	if api.Paused(e.Cluster.Object) || p.Paused() {
		top.add(node(Note, "the cluster or the profile is paused, so nothing happens until it is resumed"))
	}
	for _, other := range e.Graph.Profiles {
		if slices.Contains(other.Needs, p) && Concerns(other, target.Ref, here) {
			n := node(markOf(here.Entry(other.Ref) != nil), "it is a prerequisite of %s", other.Name)
			n.add(e.profileHeadline(other))
			top.add(n)
		}
	}
	for _, needed := range p.Needs {
		top.add(node(Note, "it waits for %s", needed.Name))
	}
	if entry := here.Entry(p.Ref); entry != nil && entry.Loses != nil {
		top.add(node(No, "%s", entry.Loses))
	}
	if verdict != nil || len(checks) > 0 {
		top.add(explainHealth(checks, verdict))
	}
	return top
}

func explainHealth(checks []*health.Check, verdict *health.Verdict) Node {
	top := node(Note, "health checks")
	var results []health.Result
	if verdict != nil {
		results = verdict.Results
		marks := map[health.State]Mark{health.Ready: Yes, health.Unknown: Unknown}
		top = node(cmp.Or(marks[verdict.State], No), "its state is %s", verdict.State)
		if verdict.Reason != "" {
			top.Text += ": " + verdict.Reason
		}
	}
	for _, c := range checks {
		n := node(Note, "the check %q, after %s: %s", c.Name, c.FeatureID, describeCheck(c))
		switch {
		case !c.Runs:
			n.add(node(Note, "never runs, since the profile does not use %s", c.FeatureID))
		case len(results) > 0:
			marks := map[health.Outcome]Mark{health.Pass: Yes, health.Fail: No}
			n.Mark = cmp.Or(marks[results[0].Outcome], Unknown)
			if results[0].Message != "" {
				n.add(node(Note, "%s", results[0].Message))
			}
			results = results[1:]
		}
		top.add(n)
	}
	return top
}

func describeCheck(c *health.Check) string {
	switch {
	case c.JobCheck != nil:
		return fmt.Sprintf("the Job in %s %s", c.JobCheck.JobRef.Kind, c.JobCheck.JobRef.Name)
	case c.MetricSource != nil:
		return "a script over " + phrase.Plural(len(c.MetricQueries), "metric")
	case c.Kind == "":
		return "a script"
	}
	return fmt.Sprintf("every %s in %s", c.Kind, cmp.Or(c.Namespace, "any namespace"))
}
