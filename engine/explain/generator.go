package explain

import (
	"context"
	"slices"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/generate"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/rollout"
)

// Concerns reports whether a profile is of interest on a cluster. One that was generated for another cluster is not, unless it goes there.
func Concerns(p *rollout.Profile, cluster object.Ref, here *rollout.Rollout) bool {
	return p.Generated == nil || here.Entry(p.Ref) != nil || p.Generated.Cluster == cluster || p.Generated.Stage != ""
}

func (e *Explainer) generatorHeadline(g generate.Outline) Node {
	target := e.target()
	events, isSource := g.Events[target.Ref]
	switch failing := g.Terms.Failing(target.Lookup); {
	case !isSource && e.hasProfileOf(g.Ref):
		return node(Yes, "%s has a profile for the cluster", g.Ref)
	case !isSource && failing != nil:
		return node(No, "%s needs %s", g.Ref, failing)
	case !isSource:
		return node(No, "%s has no profile for the cluster", g.Ref)
	case events.NoSource:
		return node(No, "%s watches the cluster, but %s does not exist", g.Ref, events.Source)
	case !events.Known:
		return node(Unknown, "%s watches the cluster, and what %s selects there is not known", g.Ref, events.Source)
	}
	return node(markOf(events.Objects != nil), "%s watches the cluster, where %s selects %s", g.Ref, events.Source,
		phrase.Plural(len(events.Objects), "object"))
}

func (e *Explainer) hasProfileOf(generator object.Ref) bool {
	return slices.ContainsFunc(e.Graph.For(e.target()).Entries, func(entry *rollout.Entry) bool {
		return entry.Generated != nil && entry.Generated.By == generator
	})
}

// Generator explains what a trigger or a MultiClusterService does with the cluster.
func (e *Explainer) Generator(ctx context.Context, g generate.Outline) Node {
	top, target, field := e.generatorHeadline(g), e.target(), "clusterSelector"
	if g.Kind == api.EventTrigger {
		field = "sourceClusterSelector"
	}
	for _, term := range g.Terms {
		n := node(markOf(term.Holds(target.Lookup(term.Key))), "%s: %s", field, term)
		n.add(e.Label(ctx, term.Key))
		top.add(n)
	}
	if events, isSource := g.Events[target.Ref]; isSource && !events.Known {
		top.add(node(Note, "--live, or a snapshot of the cluster, shows its events"))
	}
	return top
}

// origin says what a generated profile is made from.
func origin(from *rollout.Generated) Node {
	top := node(Note, "%s generates it", from.By)
	if from.Stage != "" {
		top.Text += " for the stage " + from.Stage
	}
	if from.Source.Name != "" && from.Cluster.Name != "" {
		top.Text += " for the events of " + from.Cluster.String()
	}
	names := make([]string, len(from.Events))
	for i, event := range from.Events {
		names[i] = event.String()
	}
	if len(names) > 0 {
		top.add(node(Yes, "%s selects %s", from.Source, phrase.Some(names)))
	} else if from.Source.Name != "" {
		top.add(node(Unknown, "the objects that %s selects are not known", from.Source))
	}
	if from.WaitsFor != nil {
		top.add(node(Note, "it waits for %s", strings.Join(from.WaitsFor, ", then ")))
	}
	if from.Observed {
		top.add(node(Note, "the fleet holds it already"))
	}
	return top
}
