package input

import (
	"cmp"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/manifest"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/world"
)

// splitter tells which roots belong to which management cluster.
//
// Where two roots disagree, the folders at which their paths part are sides, such as overlays/staging
// and overlays/production. Sides of one name are one management cluster. A root on no side is in all.
type splitter struct {
	sides map[string]bool
}

// holding is an object as one root has it.
type holding struct {
	item
	// leads is set for an applier of Sveltos' objects in either state.
	leads bool
}

// slot is an object of one root.
type slot struct {
	object.Ref
	root string
}

func (s *state) noteLeading(leading map[slot]bool) {
	for _, root := range s.roots {
		for _, a := range root.appliers {
			if a.leads {
				leading[slot{a.Ref, root.key}] = true
			}
		}
	}
}

// holdings returns, for each object that several roots have, one copy for each root, in their order.
func (s *state) holdings() map[object.Ref][]holding {
	if s.hasOneRoot() {
		return nil
	}
	firstRoot, shared := make(map[object.Ref]string, s.itemCount()), map[object.Ref][]holding{}
	for it := range s.everyItem {
		if first, seen := firstRoot[it.Ref]; !seen {
			firstRoot[it.Ref] = it.root
		} else if first != it.root {
			shared[it.Ref] = nil
		}
	}
	if len(shared) == 0 {
		return nil
	}
	leading := map[slot]bool{}
	s.noteLeading(leading)
	if s.other != nil {
		s.other.noteLeading(leading)
	}
	for _, root := range s.roots {
		for _, it := range root.all {
			copies, isShared := shared[it.Ref]
			if isShared && !slices.ContainsFunc(copies, func(h holding) bool { return h.root == it.root }) {
				shared[it.Ref] = append(copies, holding{it, leading[slot{it.Ref, root.key}]})
			}
		}
	}
	for _, copies := range shared {
		slices.SortFunc(copies, func(a, b holding) int { return strings.Compare(a.root, b.root) })
	}
	return shared
}

func (s *state) hasOneRoot() bool {
	first := ""
	for it := range s.everyItem {
		if first = cmp.Or(first, it.root); first != it.root {
			return false
		}
	}
	return true
}

func (s *state) itemCount() (count int) {
	for _, root := range s.roots {
		count += len(root.all)
	}
	return count
}

func isSame(a, b *object.Object) bool { return a == b || reflect.DeepEqual(a.Content, b.Content) }

// disagreements returns the copies of each object that matters, and that roots define differently.
func disagreements(holdings map[object.Ref][]holding, r *relevance) (found [][]holding) {
	for ref, copies := range holdings {
		differ := func(h holding) bool { return !isSame(h.Object, copies[0].Object) }
		if slices.ContainsFunc(copies, differ) && !r.includes(ref) {
			copies = slices.DeleteFunc(slices.Clone(copies), func(h holding) bool { return !h.leads })
		}
		if slices.ContainsFunc(copies, differ) {
			found = append(found, copies)
		}
	}
	slices.SortFunc(found, func(a, b []holding) int { return a[0].Compare(b[0].Ref) })
	return found
}

// dropped returns the copies of each object that matters and that one build lets go of, while another root
// keeps it. Taken for one object, it would seem to stay.
func dropped(before, after map[object.Ref][]holding, later *state, r *relevance) (found [][]holding) {
	var kept map[object.Ref]string
	inUse := map[string]bool{}
	for ref, copies := range before {
		if len(after[ref]) >= len(copies) || ref.Kind != namespaceKind && !r.includes(ref) {
			continue
		}
		if kept == nil {
			kept = map[object.Ref]string{}
			for it := range later.everyItem {
				kept[it.Ref], inUse[it.Namespace] = it.root, inUse[it.Namespace] || isSveltos(it.Kind)
			}
		}
		if ref.Kind == namespaceKind && !inUse[ref.Name] {
			continue
		}
		letsGo := func(h holding) bool {
			sameRoot := func(other holding) bool { return other.root == h.root }
			return !h.loose && h.root != kept[ref] && !slices.ContainsFunc(after[ref], sameRoot)
		}
		if kept[ref] != "" && slices.ContainsFunc(copies, letsGo) {
			found = append(found, copies)
		}
	}
	return found
}

// part notes the sides of roots that belong to different management clusters. It reports whether any is new.
func (sp *splitter) part(copies []holding) (isNew bool) {
	for i := 1; i < len(copies); i++ {
		shared := sharedSteps(copies[i-1].root, copies[i].root)
		for _, h := range copies[i-1 : i+1] {
			steps := strings.Split(h.root, "/")
			side := strings.Join(steps[:min(shared+1, len(steps))], "/")
			isNew = isNew || !sp.sides[side]
			sp.sides[side] = true
		}
	}
	return isNew
}

// sidesOf returns the names of the sides that a root is on, outermost first.
func (sp *splitter) sidesOf(root string) (names []string) {
	steps := strings.Split(root, "/")
	for i, step := range steps {
		if !sp.sides[strings.Join(steps[:i+1], "/")] {
			continue
		}
		if step == "." && i > 0 {
			step = steps[i-1] + "/."
		}
		if manifest.HasManifestExtension(step) {
			step = strings.TrimSuffix(step, path.Ext(step))
		}
		names = append(names, step)
	}
	return names
}

// group is a management cluster, by the sides that it has in each state.
type group struct {
	name          string
	before, after []string
}

func isSubset(some, all []string) bool {
	return !slices.ContainsFunc(some, func(name string) bool { return !slices.Contains(all, name) })
}

// groups returns the management clusters. earlier may be nil.
func (sp *splitter) groups(earlier, later *state) (groups []group) {
	before, after := sp.widestSides(earlier), sp.widestSides(later)
	only := func(these, those map[string][]string) []string {
		return slices.DeleteFunc(slices.Collect(maps.Keys(these)), func(name string) bool { return those[name] != nil })
	}
	// One that goes while one comes was renamed.
	if gone, come := only(before, after), only(after, before); len(gone) == 1 && len(come) == 1 {
		before[come[0]] = before[gone[0]]
		delete(before, gone[0])
	}
	for _, name := range slices.Concat(slices.Collect(maps.Keys(after)), only(before, after)) {
		g := group{name, before[name], after[name]}
		if g.before == nil {
			g.before = g.after
		}
		if g.after == nil {
			g.after = g.before
		}
		groups = append(groups, g)
	}
	slices.SortFunc(groups, func(a, b group) int { return strings.Compare(a.name, b.name) })
	return groups
}

// widestSides returns, by name, each set of sides that a root is on and that is part of no larger one.
func (sp *splitter) widestSides(s *state) map[string][]string {
	all := map[string][]string{}
	if s == nil || len(sp.sides) == 0 {
		return all
	}
	seen := map[string]bool{}
	for it := range s.everyItem {
		if !seen[it.root] {
			seen[it.root] = true
			names := sp.sidesOf(it.root)
			all[strings.Join(names, "/")] = names
		}
	}
	delete(all, "")
	widest := maps.Clone(all)
	for name, names := range all {
		for _, other := range all {
			if len(other) > len(names) && isSubset(names, other) {
				delete(widest, name)
			}
		}
	}
	return widest
}

func (s *state) holds(ref object.Ref) bool {
	for it := range s.everyItem {
		if it.Ref == ref {
			return true
		}
	}
	return false
}

// partAlternatives makes a root of each version of a profile that one plain folder already has in several files.
// Nothing says which of them is applied, so each is planned.
func partAlternatives(earlier, later *state) {
	first, alternatives := map[slot]item{}, map[slot]bool{}
	for it := range earlier.everyItem {
		if !it.loose || it.named || it.Kind.Group != api.ConfigGroup {
			continue
		}
		at := slot{it.Ref, it.root}
		if other, seen := first[at]; !seen {
			first[at] = it
		} else if other.file != it.file && !isSame(other.Object, it.Object) {
			alternatives[at] = true
		}
	}
	for _, root := range slices.Concat(earlier.roots, later.roots) {
		for i := 0; len(alternatives) > 0 && i < len(root.all); i++ {
			if it := &root.all[i]; it.loose && alternatives[slot{it.Ref, it.root}] {
				it.root = it.file
			}
		}
	}
}

// managements splits the roots into management clusters, and works out what each state applies to each.
func managements(earlier, later *state, r *relevance) (all []*Management) {
	sp := &splitter{sides: map[string]bool{}}
	if earlier != nil {
		partAlternatives(earlier, later)
	}
	after := later.holdings()
	if earlier != nil {
		before := earlier.holdings()
		for _, copies := range slices.Concat(disagreements(before, r), dropped(before, after, later, r)) {
			sp.part(copies)
		}
	}
	var repeats []world.Gap
	for _, copies := range disagreements(after, r) {
		// A second definition in a plain folder may as well be a mistake, which replaces the first.
		isLoose := slices.ContainsFunc(copies, func(h holding) bool { return h.loose })
		if sp.part(copies) && earlier != nil && isLoose && earlier.holds(copies[0].Ref) {
			repeats = append(repeats, repeated(copies[0].item, copies[1].item).Gap)
		}
	}
	for _, g := range sp.groups(earlier, later) {
		if m := g.management(sp, earlier, later, r); m.holdsSveltos() {
			all = append(all, m)
		}
	}
	if len(all) == 0 {
		all = []*Management{group{}.management(&splitter{}, earlier, later, r)}
	}
	if len(all) == 1 {
		all[0].Name = ""
	}
	all[0].After.Gaps = append(all[0].After.Gaps, repeats...)
	return all
}

func (m *Management) holdsSveltos() bool {
	return slices.ContainsFunc([]*State{m.Before, m.After}, func(s *State) bool {
		return s != nil && slices.ContainsFunc(s.Objects, func(o *object.Object) bool { return isSveltos(o.Kind) })
	})
}
