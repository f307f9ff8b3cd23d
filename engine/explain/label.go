package explain

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/classify"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/selector"
)

func (e *Explainer) setters(key string) (setters []*classify.Verdict, names []string) {
	for _, v := range e.Labels.Verdicts {
		if v.SetsKey(key) {
			setters = append(setters, v)
			names = append(names, v.Owner)
		}
	}
	return setters, names
}

func (e *Explainer) labelHeadline(key string) Node {
	value, present := e.Cluster.Lookup(key)
	holding, held := e.Cluster.Record[key]
	_, setters := e.setters(key)
	switch {
	case present && held:
		return node(Yes, "%s=%s, owned by %s", key, value, holding.Owner)
	case present:
		return node(Yes, "%s=%s, set by hand", key, value)
	case setters != nil:
		return node(No, "%s is not set; %s could set it", key, phrase.Some(setters))
	}
	return node(No, "%s is not set, and no classifier sets it%s", key, phrase.Suggest(key, e.knownKeys()))
}

// knownKeys returns the keys that the cluster has or a classifier can set. One may come twice.
func (e *Explainer) knownKeys() []string {
	known := slices.Collect(maps.Keys(e.Cluster.Now))
	for _, v := range e.Labels.Verdicts {
		for _, label := range v.Sets {
			known = append(known, label.Key)
		}
	}
	return known
}

// Label explains one label.
func (e *Explainer) Label(ctx context.Context, key string) Node {
	top, holding := e.labelHeadline(key), e.Cluster.Record[key]
	for _, change := range e.Cluster.Changes {
		if change.Key == key && change.Old != nil {
			top.add(node(Note, "it was %s before classification", *change.Old))
		}
	}
	if holding.Replaced != nil {
		top.add(node(Note, "the value %s, set by hand, comes back when no classifier wants the key", *holding.Replaced))
	}
	if holding.Owner != "" && e.Labels.Verdict(holding.Owner) == nil {
		top.add(node(Unknown, "%s is not in the input, and keeps the label", holding.Owner))
	}
	setters, _ := e.setters(key)
	for _, v := range setters {
		top.add(e.classifier(ctx, v, key))
	}
	return top
}

func (e *Explainer) classifier(ctx context.Context, v *classify.Verdict, key string) Node {
	owner := e.Cluster.Record[key].Owner
	wanted := slices.IndexFunc(v.Wants[e.Cluster.Ref], func(label api.Label) bool { return label.Key == key })
	var n Node
	switch {
	case wanted >= 0 && owner == v.Owner:
		n = node(Yes, "%s sets %s=%s", v.Owner, key, v.Wants[e.Cluster.Ref][wanted].Value)
	case wanted >= 0:
		n = node(No, "%s wants %s=%s, but %s owns the key", v.Owner, key, v.Wants[e.Cluster.Ref][wanted].Value, owner)
	case v.Terminating():
		return node(No, "%s is being deleted", v.Owner)
	case v.Unsure(e.Cluster.Ref, key):
		n = node(Unknown, "%s could not be evaluated, so nothing that it owns changes", v.Owner)
	default:
		n = node(No, "%s does not match the cluster", v.Owner)
	}
	for _, found := range slices.Concat(v.Problems, v.Findings) {
		if found.Severity == finding.Error && found.Cluster == "" {
			n.add(node(Unknown, "%s", found.Message))
		}
	}
	if reason := v.Reasons[e.Cluster.Ref]; reason != "" {
		n.add(node(Note, "%s", reason))
	}
	for i, selection := range v.Selections {
		n.add(e.selection(ctx, v.Selectors[i], selection))
	}
	if v.Kind == api.ManagementClassifier && v.Wants != nil {
		n.add(node(markOf(wanted >= 0), "classificationLua gets %s and names %s, %s", phrase.Plural(len(v.Inputs()), "object"),
			phrase.Plural(len(v.Wants), "cluster"), map[bool]string{true: "this one among them", false: "but not this one"}[wanted >= 0]))
	}
	return n
}

// selection says what became of each object of a selector's kind.
func (e *Explainer) selection(ctx context.Context, s *selector.Selector, selection selector.Selection) Node {
	fates, matched := map[string][]*object.Object{}, map[object.Ref]bool{}
	for _, o := range selection.Matched {
		matched[o.Ref] = true
	}
	judged := maps.Clone(matched)
	for _, failed := range selection.Failed {
		fate := "dropped, since " + failed.What + " fails: " + failed.Error.Error()
		fates[fate] = append(fates[fate], failed.Object)
		judged[failed.Object.Ref] = true
	}
	for _, o := range selection.Candidates {
		if fate := "dropped by " + filtersOf(s); !judged[o.Ref] {
			fates[fate] = append(fates[fate], o)
			judged[o.Ref] = true
		}
	}
	all, _ := e.Management.List(ctx, s.Query)
	for _, o := range all {
		lookup := o.Label
		if cluster := e.Labels.Cluster(o.Ref); cluster != nil {
			lookup = cluster.Lookup
		}
		if fate := "dropped, being deleted"; !judged[o.Ref] {
			if term := s.Terms.Failing(lookup); term != nil {
				fate = "dropped by the label term " + term.String()
			}
			fates[fate] = append(fates[fate], o)
		}
	}
	where := s.Query.Kind.Name
	if s.Query.Name != "" {
		where += " " + s.Query.Name
	}
	if s.Query.Namespace != "" {
		where += " in " + s.Query.Namespace
	}
	n := node(Note, "%s: %s (%d)", strings.TrimPrefix(s.Field, "spec."), where, len(all))
	if len(selection.Matched) > 0 {
		n.add(node(Yes, "reach the script: %s", e.some(selection.Matched)))
	}
	for _, fate := range slices.Sorted(maps.Keys(fates)) {
		n.add(node(No, "%s: %s", fate, e.some(fates[fate])))
	}
	return n
}

func filtersOf(s *selector.Selector) string {
	var names []string
	for _, rule := range s.Rules {
		names = append(names, rule.String())
	}
	if s.Lua != nil {
		names = append(names, "the Lua filter")
	}
	return strings.Join(names, " and ")
}

// some names a few objects, first those that mention the cluster.
func (e *Explainer) some(objects []*object.Object) string {
	var mentioning, others []string
	for _, o := range objects {
		mentions := false
		object.EachString(map[string]any(o.Content), "", func(_, text string) { mentions = mentions || text == e.Cluster.Name })
		if mentions && !o.IsSecret() {
			mentioning = append(mentioning, o.Path())
		} else {
			others = append(others, o.Path())
		}
	}
	return phrase.Some(append(mentioning, others...))
}
