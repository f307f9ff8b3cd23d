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
	state    *state
	items    []item
	index    map[object.Ref]int
	appliers map[object.Ref]*applier
	gaps     map[gapID]*gap
}

func (g group) management(sp *splitter, earlier, later *state, r *relevance) *Management {
	after := later.gather(sp, g.after, r)
	m := &Management{Name: strings.TrimSuffix(g.name, "/."), After: &after.State}
	if earlier == nil {
		after.reportGaps(r)
		after.finish(nil)
		return m
	}
	before := earlier.gather(sp, g.before, r)
	compareGaps(before, after, r)
	after.dropNewLocalConfig(before, r)
	after.keepUndeleted(before)
	after.dropLabelling(before)
	after.sweep(before, r)
	gaps, findings := earlier.pathGaps()
	before.Gaps, after.Findings = append(before.Gaps, gaps...), append(after.Findings, findings...)
	before.finish(after)
	after.finish(before)
	m.Before = &before.State
	return m
}

// gather takes the objects of the roots that are on some sides. Equal copies are one object.
func (s *state) gather(sp *splitter, sides []string, r *relevance) *applied {
	a := &applied{state: s, appliers: map[object.Ref]*applier{}}
	a.items, a.index = make([]item, 0, s.itemCount()), make(map[object.Ref]int, s.itemCount())
	known := map[string]bool{}
	belongs := func(root string) bool {
		if _, asked := known[root]; !asked {
			known[root] = isSubset(sp.sidesOf(root), sides)
		}
		return known[root]
	}
	var gaps []gap
	for _, root := range s.roots {
		for _, it := range root.all {
			if belongs(it.root) {
				gaps = append(gaps, a.add(it, r)...)
			}
		}
		for _, each := range root.appliers {
			if belongs(each.root) {
				a.appliers[each.Ref] = each
			}
		}
		gaps = append(gaps, slices.DeleteFunc(slices.Clone(root.gaps), func(g gap) bool { return !belongs(g.root) })...)
	}
	a.gaps = indexGaps(gaps)
	return a
}

// add adds an object. Of two copies it keeps one that something applies, and returns a gap if they differ.
func (a *applied) add(it item, r *relevance) []gap {
	i, isRepeated := a.index[it.Ref]
	if !isRepeated {
		a.index[it.Ref], a.items = len(a.items), append(a.items, it)
		return nil
	}
	first := a.items[i]
	if first.loose && !it.loose {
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

// dropNewLocalConfig drops a cluster or a profile's content that gains local-config, which builds leave out.
func (a *applied) dropNewLocalConfig(before *applied, r *relevance) {
	for i, it := range a.items {
		earlier := before.find(it.Ref)
		if earlier != nil && isLocalConfig(it.Object) && !isLocalConfig(earlier.Object) && (api.IsCluster(it.Kind) || r.isNamed(it.Ref)) {
			a.items[i].Object = nil
		}
	}
}

// keepUndeleted adds the objects that Git drops and that stay on the management cluster all the same.
func (a *applied) keepUndeleted(before *applied) {
	var broken []string
	for _, g := range a.gaps {
		if g.broken {
			broken = append(broken, g.covers...)
		}
	}
	var kept []item
	for _, it := range before.items {
		if a.find(it.Ref) != nil {
			continue
		}
		isBroken := covers(broken, it.file) && a.state.digestOf(it.file) != ""
		keeper := a.keeperOf(it)
		if keeper != nil && isSveltos(it.Kind) {
			a.Findings = append(a.Findings, finding.NotPruned.New("Git drops it, but %s does not delete it", keeper).At(it.Object, ""))
		}
		if keeper != nil || isBroken {
			kept = append(kept, it)
		}
	}
	a.items = append(a.items, kept...)
}

// keeperOf returns the applier that leaves an earlier object in place although this state lacks it, or nil.
func (a *applied) keeperOf(it item) *applier {
	by := it.by
	if by == nil {
		return nil
	}
	now := a.appliers[by.Ref]
	stays := now != nil || a.find(by.Ref) != nil
	if !stays {
		if keeper := a.keeperOf(by.item); keeper != nil {
			// An applier that is left behind goes on with the files as they are now.
			if by.prunes && a.state.digestOf(it.file) == "" {
				return nil
			}
			return keeper
		}
	}
	// Either version of an applier may be the one that first sees the new files.
	deletes := by.cascades && !stays || stays && (by.prunes || now != nil && now.prunes)
	if !deletes || by.spares != nil && by.spares(it.Object, !stays) {
		return by
	}
	return nil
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
