package input

import (
	"slices"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/classify"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/manifest"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/world"
)

// applied is what one state applies to one management cluster, while that is worked out.
type applied struct {
	State
	state *state
	items []item
	index map[object.Ref]int
	// copies has all of them, for each object that comes more than once.
	copies   map[object.Ref][]item
	appliers map[object.Ref]*applier
	// gaps are made from unindexed, once all is gathered.
	gaps      map[gapID]*gap
	unindexed []gap
	// broken has what the broken gaps cover.
	broken []string
}

func (g group) management(sp *splitter, earlier, later *state, r *relevance) *Management {
	m := &Management{Name: strings.TrimSuffix(g.name, "/.")}
	if earlier == nil {
		only := later.gather(sp, g.after, nil, r)
		only.gaps, m.After = indexGaps(only.unindexed), &only.State
		only.reportGaps(r)
		only.finish(nil)
		return m
	}
	before := earlier.gather(sp, g.before, nil, r)
	after := later.gatherPruned(sp, g.after, before, r)
	before.gaps, after.gaps = indexGaps(before.unindexed), indexGaps(after.unindexed)
	after.Gaps = after.moveGaps(before)
	compareGaps(before, after, r)
	after.dropNewLocalConfig(before, r)
	after.keepUndeleted(before)
	after.dropLabelling(before)
	after.sweep(before, r)
	after.Gaps = append(after.Gaps, after.holderGaps(before)...)
	gaps, findings := earlier.pathGaps()
	before.Gaps, after.Findings = append(before.Gaps, gaps...), append(after.Findings, findings...)
	before.finish(after)
	after.finish(before)
	m.Before, m.After = &before.State, &after.State
	return m
}

// gather takes the objects of the roots that are on some sides. Equal copies are one object.
// It leaves out a root's own copy of a pruned object, with all that this applies.
func (s *state) gather(sp *splitter, sides []string, pruned map[object.Ref]bool, r *relevance) *applied {
	a := &applied{state: s, appliers: map[object.Ref]*applier{}, copies: map[object.Ref][]item{}}
	a.items, a.index = make([]item, 0, s.itemCount()), make(map[object.Ref]int, s.itemCount())
	known := map[string]bool{}
	belongs := func(root string) bool {
		if _, asked := known[root]; !asked {
			known[root] = isSubset(sp.sidesOf(root), sides)
		}
		return known[root]
	}
	for _, root := range s.roots {
		a.take(root, func(it item) bool { return belongs(it.root) && !pruned[it.first().Ref] }, r)
		a.addGaps(slices.DeleteFunc(slices.Clone(root.gaps), func(g gap) bool { return !belongs(g.root) })...)
	}
	return a
}

func (a *applied) addGaps(gaps ...gap) {
	a.unindexed = append(a.unindexed, gaps...)
	for _, g := range gaps {
		if g.broken {
			a.broken = append(a.broken, g.covers...)
		}
	}
}

// take adds some of an expansion's objects and appliers.
func (a *applied) take(e *expansion, isTaken func(item) bool, r *relevance) {
	for _, it := range e.all {
		if isTaken(it) {
			a.addGaps(a.add(it, r)...)
		}
	}
	for _, each := range e.appliers {
		if isTaken(each.item) {
			a.appliers[each.Ref] = each
		}
	}
}

// add adds an object. Of two copies it keeps one that something applies, and returns a gap if they differ.
func (a *applied) add(it item, r *relevance) []gap {
	i, isRepeated := a.index[it.Ref]
	if !isRepeated {
		a.index[it.Ref], a.items = len(a.items), append(a.items, it)
		return nil
	}
	first := a.items[i]
	a.copies[it.Ref] = append(a.copiesOf(first), it)
	if first.loose && !it.loose || first.by == nil && it.by != nil {
		a.items[i] = it
	}
	if isSame(first.Object, it.Object) || !r.includes(it.Ref) {
		return nil
	}
	return []gap{repeated(first, it)}
}

func repeated(first, second item) gap {
	faults := manifest.Duplicates([]*object.Object{first.Object, second.Object})
	g := gapAt(second, world.Repeated, faults[0].Text, first.Content, second.Content)
	g.faults, g.named = faults, first.named && second.named
	return g
}

func (a *applied) find(ref object.Ref) *item {
	if i, found := a.index[ref]; found && a.items[i].Object != nil {
		return &a.items[i]
	}
	return nil
}

// dropNewLocalConfig drops a cluster, a Namespace, a CRD or a profile's content that gains local-config, which builds leave out.
func (a *applied) dropNewLocalConfig(before *applied, r *relevance) {
	for i, it := range a.items {
		earlier := before.find(it.Ref)
		if earlier == nil || !isLocalConfig(it.Object) || isLocalConfig(earlier.Object) {
			continue
		}
		if _, isContainer := containerOf(it); isContainer || api.IsCluster(it.Kind) || r.isNamed(it.Ref) {
			a.items[i].Object = nil
		}
	}
}

// dropLabelling takes out the classifiers that sveltos-fn ran and runs no more, so that their labels go.
// Labels that are written in the clusters' files stay, so they no longer count as those classifiers'.
func (a *applied) dropLabelling(before *applied) {
	stops := func(it item) bool {
		earlier := before.find(it.Ref)
		return earlier != nil && earlier.labelled && !it.labelled
	}
	for i, it := range a.items {
		switch {
		case it.Object == nil || !stops(it):
		case slices.Contains(api.ClassifierKinds, it.Kind):
			a.items[i].Object = nil
			a.Findings = append(a.Findings, finding.NotLabelled.New("sveltos-fn no longer runs it, so its labels go").At(it.Object, ""))
		case api.IsCluster(it.Kind):
			earlier := before.find(it.Ref)
			earlier.Object = earlier.With(nil, "metadata", "annotations", classify.RecordAnnotation)
			a.items[i].Object = it.With(nil, "metadata", "annotations", classify.RecordAnnotation)
		}
	}
}

// finish fills in the State. other may be nil.
func (a *applied) finish(other *applied) {
	found := &sources{state: a.state, paths: map[object.Ref][]string{}, others: map[object.Ref]*object.Object{}}
	a.Sources, a.Objects = found, make([]*object.Object, 0, len(a.items))
	for _, it := range a.items {
		if it.Object != nil {
			a.Objects = append(a.Objects, it.Object)
			found.notePaths(it.Object)
		}
	}
	if other != nil {
		for _, it := range other.items {
			if it.Object != nil {
				found.notePaths(it.Object)
			}
			if it.Object != nil && it.Kind.Group == api.FluxSourceGroup {
				found.others[it.Ref] = it.Object
			}
		}
	}
	if !a.state.isEarlier {
		a.noteUnlisted()
	}
}

func (s *sources) notePaths(o *object.Object) {
	note := func(reference object.Fields, written string) {
		ref := object.Ref{Kind: object.Kind{Group: api.FluxSourceGroup, Name: reference.String("kind")}, Name: reference.String("name")}
		s.paths[ref] = append(s.paths[ref], written)
	}
	switch {
	case o.Kind == fluxKustomization:
		note(o.Content.Map("spec", "sourceRef"), o.Content.String("spec", "path"))
	case o.Kind.Group == api.ConfigGroup || o.Kind == api.EventTrigger:
		spec := o.Content.Map("spec")
		for _, p := range slices.Concat(payloadsOf(spec), payloadsOf(spec.Map("profileSpec"))) {
			if p.isInSource() {
				note(p.Fields, p.String("path"))
			}
		}
	}
}

// noteUnlisted names the files of Sveltos' objects that a kustomization leaves out. In a plan, those are the ones that change.
func (a *applied) noteUnlisted() {
	s := a.state
	for _, c := range s.unlisted() {
		if s.other == nil || s.other.digestOf(c.key) != c.at.digest() {
			found := finding.KustomizationIgnored.New("the kustomization in %s does not list this file, so it is not read", c.below.name)
			found.File = s.name(c.at)
			a.Findings = append(a.Findings, found.As(finding.Info).Hinting("If something else applies it, name it with -f."))
		}
	}
}
