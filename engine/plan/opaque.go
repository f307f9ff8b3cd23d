package plan

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/classify"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/content"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/rollout"
)

// opaque is something that deploys to clusters by rules that a plan cannot follow: an
// EventTrigger, a ClusterPromotion, a profile whose selector Flux completes, or one whose set
// picks its clusters at run time.
type opaque struct {
	*object.Object
	why string
	// selectors and named tell the clusters that it may reach.
	selectors []api.Terms
	named     []object.Ref
	// digest covers all that decides what it does there.
	digest string
	// picked is what its sets have picked, if they say.
	picked []object.Ref
	// subject is what it deploys. Its Spec is nil if that cannot be read.
	subject content.Subject
}

// opaquePair is one of them in both states. Either may be nil.
type opaquePair struct{ before, after *opaque }

func (o *opaquePair) latest() *opaque { return cmp.Or(o.after, o.before) }

func (o *opaquePair) changed() bool {
	return o.before == nil || o.after == nil || o.before.digest != o.after.digest
}

func (p *planner) loadOpaque(ctx context.Context) error {
	before, err := p.before.opaques(ctx)
	if err != nil {
		return err
	}
	after, err := p.after.opaques(ctx)
	refs := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.SortFunc(refs, object.Ref.Compare)
	for _, ref := range slices.Compact(refs) {
		p.opaque = append(p.opaque, &opaquePair{before[ref], after[ref]})
	}
	return err
}

func (s State) opaques(ctx context.Context) (map[object.Ref]*opaque, error) {
	generators, err := api.ListAll(ctx, s.Objects, api.EventTrigger, api.ClusterPromotion)
	found := map[object.Ref]*opaque{}
	for _, o := range generators {
		found[o.Ref] = s.generator(ctx, o)
	}
	for _, p := range s.Graph.Profiles {
		o := &opaque{Object: p.Object, subject: p.Subject()}
		whole := func() string { return object.Essence(p.Stored) + s.Content.Of(ctx, o.subject, nil).Digest() }
		for _, name := range p.Spec.SetRefs {
			set := s.Graph.Sets[p.SetRef(name)]
			if o.why = "its set picks clusters at run time"; set == nil || set.Content["status"] == nil {
				o.digest += whole() // nothing else shows where it is
			}
			o.addSet(set)
		}
		if api.HasVariable(p.Terms.String()) {
			o.why, o.selectors, o.digest = "its clusterSelector has a ${…} that Flux fills in", append(o.selectors, p.Terms), o.digest+whole()
		}
		if o.why != "" && !p.Spec.DryRun() {
			found[p.Ref] = o
		}
	}
	return found, err
}

func (s State) generator(ctx context.Context, source *object.Object) *opaque {
	spec := source.Content.Map("spec")
	o := &opaque{Object: source, why: "the profiles that it generates cannot be predicted", digest: object.Essence(spec)}
	for _, selecting := range append(spec.Maps("stages"), spec) {
		for _, field := range []string{"sourceClusterSelector", "destinationClusterSelector", "clusterSelector"} {
			o.addSelector(selecting.Map(field))
		}
	}
	for _, name := range spec.StringList("clusterSetRefs") {
		set, _ := object.Get(ctx, s.Objects, object.Ref{Kind: api.ClusterSet, Name: name})
		o.addSet(set)
	}
	o.picked = nil // what its sets picked says nothing of what it generates
	used := []object.Ref{{Kind: api.EventSource, Name: spec.String("eventSourceName")}}
	for field, kind := range map[string]object.Kind{"configMapGenerator": api.ConfigMap, "secretGenerator": api.Secret} {
		for _, generator := range spec.Maps(field) {
			used = append(used, object.Ref{Kind: kind, Namespace: generator.String("namespace"), Name: generator.String("name")})
		}
	}
	slices.SortFunc(used, object.Ref.Compare)
	for _, ref := range used {
		if other, _ := object.Get(ctx, s.Objects, ref); other != nil {
			o.digest += object.Essence([]any{other.Content["spec"], other.Content["data"]})
		}
	}
	if spec.Map("profileSpec") != nil {
		spec = spec.Map("profileSpec")
	}
	if typed, err := api.Decode[api.ProfileSpec](spec); err == nil {
		o.subject = content.Subject{Owner: source.Ref, Spec: &typed, Stored: spec}
		o.digest += s.Content.Of(ctx, o.subject, nil).Digest()
	}
	return o
}

func (o *opaque) addSelector(fields object.Fields) {
	selector, _ := api.Decode[api.LabelSelector](fields)
	if terms, _ := selector.Terms(); len(terms) > 0 {
		o.selectors = append(o.selectors, terms)
	}
}

func (o *opaque) addSet(set *object.Object) {
	if set == nil {
		return
	}
	o.addSelector(set.Content.Map("spec", "clusterSelector"))
	for _, named := range set.Content.Maps("spec", "clusterRefs") {
		cluster, _ := api.ClusterRefAt(named)
		o.named = append(o.named, cluster)
	}
	o.digest += object.Essence(set.Content["spec"])
	o.picked = append(o.picked, rollout.Selected(set)...)
}

// mayReach reports whether the cluster could be one that it deploys to.
func (o *opaque) mayReach(s side) bool {
	if o == nil || s.cluster == nil || o.Namespace != "" && o.Namespace != s.Namespace {
		return false
	}
	return slices.Contains(o.named, s.Ref) || s.Ready && slices.ContainsFunc(o.selectors, func(terms api.Terms) bool {
		return !slices.ContainsFunc(terms, func(term api.Term) bool {
			value, present := s.Lookup(term.Key)
			return !term.Holds(value, present) && !api.HasVariable(value) && (!api.HasVariable(term.String()) || !present && !api.HasVariable(term.Key))
		})
	})
}

// decidingLabel returns the label change that its selectors look at, and whether a variable hides its effect.
func (o *opaque) decidingLabel(labels []classify.Change) (deciding *classify.Change, hidden bool) {
	for _, term := range slices.Concat(o.selectors...) {
		if i := slices.IndexFunc(labels, func(c classify.Change) bool { return c.Key == term.Key }); i >= 0 {
			deciding, hidden = &labels[i], hidden || api.HasVariable(term.String()+describeLabel(labels[i]))
		}
	}
	return deciding, hidden
}

// doubts returns the unknown changes on one cluster that no rollout shows.
func (p *planner) doubts(ctx context.Context, before, after side, labels []classify.Change) (doubts []Change) {
	if before.cluster == nil { // nothing can leave a new cluster
		return nil
	}
	add := func(subject *object.Object, why, event string, label *classify.Change) {
		doubt := Change{Kind: subject.Kind.Name, Name: subject.Name, Action: Unknown, subject: subject, Cause: []string{subject.String() + " " + event}}
		if label != nil {
			event = "selects by a label that changes"
			doubt.label, doubt.Cause = label.Key, append(chainOf(*label), subject.String()+" selects by it")
		}
		doubt.Details = []string{"it " + event + ", and " + why}
		doubts = append(doubts, doubt)
	}
	for _, pair := range p.opaque {
		o := pair.latest()
		was, is := pair.before.mayReach(before), pair.after.mayReach(after)
		if !was && !is || p.settled(pair, before, after, is) {
			continue
		}
		switch label, hidden := o.decidingLabel(labels); {
		case pair.after == nil && p.after.Graph.Profile(o.Ref) == nil:
			add(o.Object, o.why, "is deleted", nil)
		case pair.changed():
			add(o.Object, o.why, "is new or changes", nil)
		case was != is || hidden:
			add(o.Object, o.why, "starts or stops selecting the cluster", label)
		case labels != nil && o.subject.Spec != nil && content.Compare(before.contentOf(ctx, pair.before.subject), after.contentOf(ctx, o.subject)).Loses():
			add(o.Object, o.why, "has templates that read what changes in the cluster", nil)
		}
	}
	for i, label := range labels {
		if !api.HasVariable(describeLabel(label)) {
			continue
		}
		for _, profile := range p.before.Graph.Profiles {
			if profile.Sees(before.Ref) && slices.ContainsFunc(profile.Terms, func(term api.Term) bool { return term.Key == label.Key }) {
				add(profile.Object, "that label has a ${…} that Flux fills in", "", &labels[i])
			}
		}
	}
	return doubts
}

// settled reports whether rollouts already tell what a profile with sets does on the cluster.
func (p *planner) settled(pair *opaquePair, before, after side, eligible bool) bool {
	now := p.after.Graph.Profile(pair.latest().Ref)
	switch {
	case now != nil && after.Ready && now.Selects(after.Lookup):
		return true
	case pair.before == nil:
		return pair.after.picked != nil
	case pair.before.picked == nil:
		return false
	}
	// The sets say what they picked. Unless they say so again, a picked cluster may be dropped.
	return pair.after == nil || !slices.Equal(pair.before.picked, pair.after.picked) ||
		!eligible && !slices.Contains(pair.before.picked, before.Ref)
}
