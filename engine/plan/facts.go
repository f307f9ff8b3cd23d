package plan

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/classify"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

// objectsBehind returns the changed objects that made a label change on a cluster.
func (p *planner) objectsBehind(c *Cluster, key string) (objects []string) {
	for _, cluster := range []*classify.Cluster{c.Before, c.After} {
		if cluster == nil || cluster.Record[key].Owner == "" {
			continue
		}
		if objects = p.inputsOf(cluster.Record[key].Owner).about(cluster.Name); objects != nil {
			break
		}
	}
	return objects
}

// changedInputs is what differs in a classifier, and in what reaches its script.
type changedInputs struct {
	itself string
	all    []string
	// written are those that are added or edited, itself among them.
	written []object.Ref
	// byText finds the changed objects that hold a string.
	byText map[string][]string
}

func (p *planner) inputsOf(owner string) *changedInputs {
	return p.inputs.Get(owner, func() *changedInputs { return p.compareInputs(owner) })
}

func (p *planner) compareInputs(owner string) *changedInputs {
	before, after := p.Before.Labels.Verdict(owner), p.After.Labels.Verdict(owner)
	c := &changedInputs{byText: map[string][]string{}}
	switch {
	case before == nil && after == nil:
		return c
	case before == nil:
		return &changedInputs{itself: owner + " is new", written: []object.Ref{after.Ref}}
	case after == nil:
		return &changedInputs{itself: owner + " is deleted"}
	case !object.Equivalent(before.Content["spec"], after.Content["spec"]):
		c.itself, c.written = owner+" is edited", []object.Ref{after.Ref}
	}
	seen := map[object.Ref]bool{}
	for _, o := range slices.Concat(before.Inputs(), after.Inputs()) {
		// An object that reached the script in one state may exist unselected in the other.
		was, _ := object.Get(p.ctx, p.Before.World.Objects, o.Ref)
		is, _ := object.Get(p.ctx, p.After.World.Objects, o.Ref)
		switch {
		case seen[o.Ref]:
		case is == nil:
			c.add(o.String()+" is deleted", was)
		case was == nil:
			c.add(o.String()+" is new", is)
			c.written = append(c.written, o.Ref)
		case !reflect.DeepEqual(was.Content, is.Content), api.IsCluster(o.Kind) && p.relabelled(o.Ref):
			c.add(o.String()+" changes", was, is)
			c.written = append(c.written, o.Ref)
		}
		seen[o.Ref] = true
	}
	return c
}

func (p *planner) relabelled(cluster object.Ref) bool {
	before, after := p.Before.Labels.Cluster(cluster), p.After.Labels.Cluster(cluster)
	return before != nil && after != nil && !maps.Equal(before.Now, after.Now)
}

func (c *changedInputs) add(description string, versions ...*object.Object) {
	c.all = append(c.all, description)
	for _, o := range versions {
		if o == nil {
			continue
		}
		object.EachString(map[string]any(o.Content), "", func(_, text string) {
			for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(" \n,/:\"'[]", r) }) {
				if known := c.byText[word]; !slices.Contains(known[max(len(known)-1, 0):], description) {
					c.byText[word] = append(known, description)
				}
			}
		})
	}
}

// about returns the changed objects that mention a cluster. If none does, any of them may be the cause.
func (c *changedInputs) about(cluster string) []string {
	const most = 10
	objects := c.byText[cluster]
	if objects == nil && c.itself == "" {
		objects = c.all
	}
	if objects = objects[:min(len(objects), most)]; c.itself != "" {
		return append([]string{c.itself}, objects...)
	}
	return objects
}
