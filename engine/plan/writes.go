package plan

import (
	"cmp"
	"maps"
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/rollout"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/world"
)

// writeSet is the writes that reach a cluster.
type writeSet struct {
	// reach has the profiles whose spec or content each changes.
	reach map[world.Write][]object.Ref
	// places are those that may change where profiles go, or how they are treated.
	places map[world.Write]bool
	// labels are those that change the cluster or its labels, and so may reach any profile.
	labels  map[world.Write]bool
	deletes bool
}

func (w *writeSet) place(write world.Write, reached ...object.Ref) {
	w.places[write] = true
	w.reach[write] = append(w.reach[write], reached...)
}

func (s *step) writes() *writeSet {
	w := &writeSet{reach: map[world.Write][]object.Ref{}, places: map[world.Write]bool{}, labels: map[world.Write]bool{}}
	w.deletes = s.deregisters()
	if s.edited {
		w.place(theCluster)
		w.labels[theCluster] = true
	}
	for _, label := range s.labels {
		write, isDeletion := s.writeBehind(label.Owner)
		if isDeletion {
			w.deletes = true
			continue
		}
		w.place(write)
		w.labels[write] = true
	}
	for _, each := range s.pairs {
		s.addProfileWrites(w, each)
	}
	for _, t := range s.touched {
		for _, key := range s.readsThatDiffer(t) {
			write := world.Write{Ref: key.Object, Files: key.Part == world.Files}
			switch {
			case key.InCluster() || key.Object == s.from.Ref || key.Part == world.Candidates || key.Part == world.Trust:
			case s.After.World.Find(s.ctx, key.Object).Object == nil && !write.Files:
				w.deletes = true
			default:
				w.reach[write] = append(w.reach[write], t.Ref)
			}
		}
	}
	return w
}

// addProfileWrites adds the edits of a profile and of its sets.
func (s *step) addProfileWrites(w *writeSet, each *pair) {
	write := world.Write{Ref: each.Ref}
	switch {
	case each.later == nil:
		w.deletes = true
	case each.earlier != nil && each.earlier.SameSpec(each.later):
	case each.earlier != nil && samePlacement(each.earlier, each.later):
		w.reach[write] = append(w.reach[write], each.Ref)
	default:
		w.place(write, each.Ref)
	}
	for _, set := range each.sets() {
		s.private = true
		if s.After.World.Find(s.ctx, set).Object != nil && s.differs(set) {
			w.place(world.Write{Ref: set}, each.Ref)
		}
	}
}

func (p *pair) sets() (sets []object.Ref) {
	for _, profile := range p.versions() {
		for _, name := range profile.Spec.SetRefs {
			sets = append(sets, profile.SetRef(name))
		}
	}
	return sets
}

func samePlacement(old, now *rollout.Profile) bool {
	rest := func(p *rollout.Profile) string {
		spec := maps.Clone(p.Stored)
		maps.DeleteFunc(spec, func(field string, _ any) bool { return slices.Contains(rollout.ContentFields, field) })
		return object.SemanticHash(spec)
	}
	return rest(old) == rest(now)
}

// entangled returns the writes whose order could matter. One that only changes the content of
// profiles which nothing else changes leaves each of them as before or as after.
func (w *writeSet) entangled() (writes []world.Write) {
	if len(w.reach) == 0 || len(w.reach) == 1 && !w.deletes {
		return nil
	}
	reached := map[object.Ref]int{}
	for write, profiles := range w.reach {
		w.reach[write] = slices.Compact(profiles)
		for _, profile := range w.reach[write] {
			reached[profile]++
		}
	}
	for write, profiles := range w.reach {
		shares := slices.ContainsFunc(profiles, func(profile object.Ref) bool { return reached[profile] > 1 })
		if len(w.places) > 0 || w.deletes || shares {
			writes = append(writes, write)
		}
	}
	slices.SortFunc(writes, func(a, b world.Write) int { return cmp.Or(a.Compare(b.Ref), int(flag(a.Files))-int(flag(b.Files))) })
	return writes
}

// writeBehind returns the write that a label's owner stands for. isDeletion is set if only deletions make it act.
func (s *step) writeBehind(owner string) (write world.Write, isDeletion bool) {
	if owner == "" {
		return theCluster, false
	}
	now := s.After.Labels.Verdict(owner)
	if now == nil {
		return write, true
	}
	inputs := s.inputsOf(owner)
	return world.Write{Ref: now.Ref}, len(inputs.all) > 0 && len(inputs.written) == 0
}
