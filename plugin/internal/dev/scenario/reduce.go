package scenario

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// cut takes one thing out of a case. It may be applied after other cuts.
type cut func(before, after *State)

// Reduce returns a smaller case that keeps a property, or c. keep says which of some cases have it.
// It is called at most twice, since each call may take minutes: for each cut alone, and for the cuts that did no harm together.
func Reduce(c *Case, keep func([]*Case) ([]bool, error)) (*Case, error) {
	var singles [][]cut
	for _, one := range cuts(c) {
		singles = append(singles, []cut{one})
	}
	cases, kept, err := try(c, "cut", singles, keep)
	if err != nil || !slices.Contains(kept, true) {
		return c, err
	}
	smallest := cases[slices.Index(kept, true)]
	var harmless []cut
	var growing [][]cut
	for i := range singles {
		if kept[i] {
			harmless = append(harmless, singles[i]...)
			growing = append(growing, slices.Clone(harmless))
		}
	}
	if cases, kept, err = try(c, "cuts", growing[1:], keep); err != nil {
		return c, err
	}
	for i := range cases {
		if kept[i] {
			smallest = cases[i]
		}
	}
	return smallest, nil
}

func try(c *Case, round string, lists [][]cut, keep func([]*Case) ([]bool, error)) ([]*Case, []bool, error) {
	cases := make([]*Case, len(lists))
	for i, list := range lists {
		before, after := c.Before.Clone(), c.After.Clone()
		for _, one := range list {
			one(&before, &after)
		}
		before.dropUnused(after)
		after.dropUnused(before)
		var err error
		name := fmt.Sprintf("%s-%s-%d", c.Name, round, i+1)
		if cases[i], err = New(name, "Reduced from "+c.Name+".\n"+c.About(), before, after); err != nil {
			return nil, nil, err
		}
	}
	kept, err := keep(cases)
	return cases, kept, err
}

// cuts returns the ways to make a case smaller: without a cluster or a profile, a field of a profile, or one of its edits.
func cuts(c *Case) []cut {
	var all []cut
	for _, o := range c.Before.Objects {
		if IsProfile(o) || IsCluster(o) && len(c.Clusters()) > 1 {
			all = append(all, func(before, after *State) {
				if IsProfile(o) || len((&Case{Before: *before, After: *after}).Clusters()) > 1 {
					before.Remove(ID(o))
					after.Remove(ID(o))
				}
			})
		}
	}
	if edits := slices.Concat(c.Writes(), c.Deletions()); len(edits) > 1 {
		for _, id := range edits {
			all = append(all, func(before, after *State) { undo(id, before, after) })
		}
	}
	for _, o := range c.Before.Objects {
		spec, _ := o.Object["spec"].(map[string]any)
		for _, field := range slices.Sorted(maps.Keys(spec)) {
			if IsProfile(o) && field != "clusterSelector" {
				all = append(all, func(before, after *State) {
					before.removeField(ID(o), field)
					after.removeField(ID(o), field)
				})
			}
		}
	}
	return all
}

func undo(id string, before, after *State) {
	after.Remove(id)
	if old := before.Find(id); old != nil {
		after.Objects = append(after.Objects, old.DeepCopy())
		for path, text := range before.Tree(old) {
			after.Files[old.GetName()+"/"+path] = text
		}
	}
}

func (s *State) removeField(id, field string) {
	if o := s.Find(id); o != nil {
		unstructured.RemoveNestedField(o.Object, "spec", field)
	}
}

// Remove takes an object out of the state, with its files.
func (s *State) Remove(id string) {
	if o := s.Find(id); o != nil {
		for path := range s.Tree(o) {
			delete(s.Files, o.GetName()+"/"+path)
		}
		s.Objects = slices.DeleteFunc(s.Objects, func(other *Object) bool { return other == o })
	}
}

// dropUnused removes the objects that no profile of either state names. The part of a name before a dash is enough, since a
// template may write the rest.
func (s *State) dropUnused(other State) {
	profiles := YAML(slices.DeleteFunc(slices.Concat(s.Objects, other.Objects), func(o *Object) bool { return !IsProfile(o) })...)
	for _, o := range slices.Clone(s.Objects) {
		stem, _, _ := strings.Cut(o.GetName(), "-")
		if !IsProfile(o) && !IsCluster(o) && !strings.Contains(profiles, stem) {
			s.Remove(ID(o))
		}
	}
}
