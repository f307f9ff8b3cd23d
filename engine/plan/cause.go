package plan

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/classify"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/content"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/rollout"
)

// explainPresence says why a profile is on the cluster on one side and not on the other.
func (s *step) explainPresence(change *Change, entry *rollout.Entry, with, without side) {
	word := func(ifLeaving, ifArriving string) string {
		if with.rollout == s.from.rollout {
			return ifLeaving
		}
		return ifArriving
	}
	root := entry
	for root.Via != nil && without.rollout.Entry(root.Via.Ref) == nil {
		root = root.Via
	}
	other := without.Graph.Profile(root.Ref)
	var failing *api.Term
	if with.Ready && root.Selects(with.Lookup) {
		failing = root.Terms.Failing(without.Lookup)
	}
	matching := root.String() + word(" stops matching", " matches")
	switch {
	case without.cluster == nil:
		change.Cause = []string{word("the cluster is deleted", "the cluster is new"), matching}
	case root.Via != nil:
		change.Cause = []string{root.Via.String() + word(" no longer depends on ", " now depends on ") + root.Name}
	case other == nil:
		change.Cause = []string{root.String() + word(" is deleted", " is new")}
	case failing != nil:
		change.label, change.Cause = failing.Key, append(s.labelChain(failing.Key), matching)
	case with.Ready && !without.Ready:
		change.Cause = []string{word("the cluster is not ready", "the cluster is ready"), matching}
	case with.Deployed != nil && with.Graph.For(with.Target).Entry(root.Ref) == nil:
		change.Cause = []string{root.String() + " has a ClusterSummary, and does not match"}
	case without.Deployed != nil && without.Graph.For(without.Target).Entry(root.Ref) != nil:
		change.Cause = []string{root.String() + " matches, and has no ClusterSummary yet"}
	default:
		change.Cause = []string{"its clusterSelector, clusterRefs or sets change", matching}
	}
	if root != entry {
		change.Cause = append(change.Cause, entry.Name+" is a prerequisite of "+entry.Via.Name)
	}
}

// explainEdit says why the content of a profile changes.
func (s *step) explainEdit(ctx context.Context, change *Change, old, entry *rollout.Entry) {
	if object.Essence(old.Stored) != object.Essence(entry.Stored) {
		change.Cause = []string{entry.String() + " is edited"}
		return
	}
	// Which label is it? Try each change alone, in the later state.
	if now := s.to.contentOf(ctx, entry.Subject()); now.PerCluster {
		for _, label := range s.labels {
			undone := s.to
			undone.Target.Labels = maps.Clone(undone.Target.Labels)
			if delete(undone.Target.Labels, label.Key); label.Old != nil {
				undone.Target.Labels[label.Key] = *label.Old
			}
			if difference := content.Compare(undone.contentOf(ctx, entry.Subject()), now); difference.Loses() || difference.Updated != nil {
				change.label, change.Cause = label.Key, append(s.labelChain(label.Key), "a template of "+entry.String()+" reads it")
				return
			}
		}
	}
	change.Cause = []string{"what " + entry.String() + " refers to changes"}
}

// labelChain returns the classifier and the label change behind a key.
func (s *step) labelChain(key string) []string {
	i := slices.IndexFunc(s.labels, func(change classify.Change) bool { return change.Key == key })
	if i < 0 {
		return nil
	}
	return chainOf(s.labels[i])
}

func chainOf(change classify.Change) []string {
	return []string{cmp.Or(change.Owner, "the cluster's own labels"), describeLabel(change)}
}

func describeLabel(change classify.Change) string {
	switch {
	case change.Old == nil:
		return "label " + change.Key + "=" + *change.New + " is set"
	case change.New == nil:
		return "label " + change.Key + "=" + *change.Old + " is removed"
	}
	return "label " + change.Key + " goes from " + *change.Old + " to " + *change.New
}

// objectsBehind returns the changed objects that made a label change on a cluster.
func (p *planner) objectsBehind(ctx context.Context, c *Cluster, key string) (objects []string) {
	for _, cluster := range []*classify.Cluster{c.Before, c.After} {
		if cluster == nil || cluster.Record[key].Owner == "" {
			continue
		}
		owner := cluster.Record[key].Owner
		changed := p.inputs.Get(owner, func() *changedInputs {
			return p.compareInputs(ctx, owner)
		})
		if objects = changed.about(cluster.Name); objects != nil {
			break
		}
	}
	return objects
}

// changedInputs is what differs in a classifier, and in what reaches its script.
type changedInputs struct {
	itself string
	all    []string
	// byText finds the changed objects that hold a string.
	byText map[string][]string
}

func (p *planner) compareInputs(ctx context.Context, owner string) *changedInputs {
	before, after := p.before.Labels.Verdict(owner), p.after.Labels.Verdict(owner)
	c := &changedInputs{byText: map[string][]string{}}
	switch {
	case before == nil && after == nil:
		return c
	case before == nil:
		return &changedInputs{itself: owner + " is new"}
	case after == nil:
		return &changedInputs{itself: owner + " is deleted"}
	case object.Essence(before.Content["spec"]) != object.Essence(after.Content["spec"]):
		c.itself = owner + " is edited"
	}
	seen := map[object.Ref]bool{}
	for _, o := range slices.Concat(before.Inputs(), after.Inputs()) {
		// An object that reached the script in one state may exist unselected in the other.
		was, _ := object.Get(ctx, p.before.Objects, o.Ref)
		is, _ := object.Get(ctx, p.after.Objects, o.Ref)
		switch {
		case seen[o.Ref]:
		case is == nil:
			c.add(o.String()+" is deleted", was)
		case was == nil:
			c.add(o.String()+" is new", is)
		case !reflect.DeepEqual(was.Content, is.Content), api.IsCluster(o.Kind) && p.relabelled(o.Ref):
			c.add(o.String()+" changes", was, is)
		}
		seen[o.Ref] = true
	}
	return c
}

func (p *planner) relabelled(cluster object.Ref) bool {
	before, after := p.before.Labels.Cluster(cluster), p.after.Labels.Cluster(cluster)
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
