package rollout

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

// Rollout is the profiles of one cluster, or of many that have the same.
type Rollout struct {
	// Entries are in order of wave, so that a prerequisite comes before its dependents.
	Entries []*Entry
	// Findings hold on every cluster that has this rollout. They name none.
	Findings []finding.Finding

	byRef map[object.Ref]*Entry
}

// Entry is one profile on a cluster.
type Entry struct {
	*Profile
	Way Way
	// Via is the dependent that brings it there. It is nil if the profile matches by itself.
	Via *Entry
	// Hangs says why nothing of it is ever deployed there.
	Hangs *Blocker
	// Loses says to whom it loses a release, which keeps it from being provisioned.
	Loses *Blocker
}

// Blocker returns what keeps the profile from being provisioned on the cluster, or nil.
func (e *Entry) Blocker() *Blocker { return cmp.Or(e.Hangs, e.Loses) }

// Entry returns a profile's entry, or nil if the profile does not go there.
func (r *Rollout) Entry(profile object.Ref) *Entry { return r.byRef[profile] }

// Empty is the rollout of a cluster that does not exist.
func Empty() *Rollout { return &Rollout{} }

func newRollout(entries []*Entry) *Rollout {
	r := &Rollout{Entries: entries, byRef: make(map[object.Ref]*Entry, len(entries))}
	for _, entry := range entries {
		r.byRef[entry.Ref] = entry
	}
	return r
}

func (g *Graph) rollOut(matches []match) *Rollout {
	r := &Rollout{byRef: make(map[object.Ref]*Entry, len(matches))}
	for _, m := range matches {
		r.add(&Entry{Profile: m.Profile, Way: max(m.way, m.bestWay()), Hangs: m.Stuck})
	}
	for queue := slices.Clone(r.Entries); len(queue) > 0 && !g.manual; queue = queue[1:] {
		dependent := queue[0]
		way := max(dependent.Way, AsPrerequisite) // it is as doubtful as its dependent
		for _, needed := range dependent.Needs {
			switch there := r.byRef[needed.Ref]; {
			case there == nil:
				queue = append(queue, r.add(&Entry{Profile: needed, Way: way, Via: dependent, Hangs: needed.Stuck}))
			case way < there.Way:
				there.Way, there.Via = way, dependent
				queue = append(queue, there)
			}
		}
	}
	slices.SortFunc(r.Entries, func(a, b *Entry) int { return a.index - b.index })
	r.resolveReleases()
	for _, entry := range r.Entries {
		for _, needed := range entry.Needs {
			if entry.Hangs == nil {
				r.waitFor(entry, needed, r.byRef[needed.Ref])
			}
		}
	}
	return r
}

func (r *Rollout) add(entry *Entry) *Entry {
	r.Entries = append(r.Entries, entry)
	r.byRef[entry.Ref] = entry
	return entry
}

// Certain returns the entries of the profiles that surely go to the cluster.
func (r *Rollout) Certain() []*Entry {
	if !slices.ContainsFunc(r.Entries, func(entry *Entry) bool { return !entry.Way.Certain() }) {
		return r.Entries
	}
	return slices.DeleteFunc(slices.Clone(r.Entries), func(entry *Entry) bool { return !entry.Way.Certain() })
}

func (r *Rollout) waitFor(entry *Entry, needed *Profile, there *Entry) {
	if there != nil {
		entry.Hangs = there.Blocker().Behind(needed.Name)
		return
	}
	entry.Hangs = &Blocker{Reason: UnmatchedPrerequisite, Prerequisite: needed.Name}
	field := fmt.Sprintf("spec.dependsOn[%d]", slices.Index(entry.Spec.DependsOn, needed.Name))
	r.Findings = append(r.Findings, finding.PrerequisiteAbsent.New("%s, so it waits for ever", entry.Hangs).At(entry.Object, field))
}

// MayClash reports whether any rollout could have findings, whatever the clusters' labels.
func (g *Graph) MayClash() bool { return g.manual || len(g.Together(g.Profiles).Findings) > 0 }

// Together returns the rollout of any cluster that these profiles match.
func (g *Graph) Together(profiles []*Profile) *Rollout {
	matches := make([]match, len(profiles))
	for i, p := range profiles {
		matches[i] = match{p, Direct}
	}
	return g.rollOut(matches)
}
