package explain

import (
	"context"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/inventory"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/render"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/world"
)

// Resource says which profile and reference put a resource on the cluster. name is NAME, KIND/NAME or KIND/NAMESPACE/NAME.
func (e *Explainer) Resource(ctx context.Context, name string, in *world.World, parts []inventory.Part) Node {
	var found, unseen []Node
	var others []string
	for _, part := range parts {
		for _, r := range part.Resources {
			others = append(others, r.Shown().String(), r.Shown().Name)
			if isNamed(r.Shown(), name) {
				found = append(found, e.origin(ctx, in, part, r))
			}
		}
		for _, c := range part.Lost {
			if lost := c.Loser.Resource.Shown(); isNamed(lost, name) {
				loser := node(No, "%s also has %s in %s, and loses it to %s", part.Entry.Ref, lost, part.Unit.Name, c.Winner.Owner)
				found = append(found, loser)
			}
		}
		if output := part.Unit.Output(); output.Gap != nil && !part.Blocked {
			unseen = append(unseen, node(Unknown, "%s of %s may hold it: %s", part.Unit.Name, part.Entry.Ref, output.Gap))
		} else if output.Unread && !part.Blocked {
			unseen = append(unseen, node(Unknown, "%s of %s may hold it, and fails: %s",
				part.Unit.Name, part.Entry.Ref, output.Failure.Text))
		}
	}
	switch {
	case len(found) == 1:
		return found[0]
	case found != nil:
		return Node{Text: name, Because: found}
	case unseen != nil:
		return Node{Mark: Unknown, Text: name + " is in nothing that could be rendered", Because: unseen}
	}
	return node(No, "no profile deploys %s to %s%s", name, e.Cluster.Ref, phrase.Suggest(name, others))
}

func isNamed(ref object.Ref, name string) bool {
	return ref.IsNamed(name) || strings.EqualFold(name, ref.Kind.Name+"/"+ref.Name)
}

func (e *Explainer) origin(ctx context.Context, in *world.World, part inventory.Part, r *render.Resource) Node {
	top := node(Yes, "%s is deployed by %s", r.Shown(), part.Entry.Ref)
	from := node(Note, "from %s", part.Unit.Name)
	if entry := r.Place.Entry(); entry != "" {
		from.Text += ", in " + entry
	}
	if place := r.Place.Locate(ctx, in, finding.Finding{}, part.Entry.Object, part.Unit).Place(); place != "" {
		from.Text += " (" + place + ")"
	}
	top.add(from, e.profileHeadline(part.Entry.Profile))
	return top
}
