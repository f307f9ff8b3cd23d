package input

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/manifest"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/world"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/repo"
)

// gap is something that could not be seen, with what decides whether anybody must hear of it.
type gap struct {
	world.Gap
	root string
	// matters is nil for a gap that may hide anything.
	matters func(*relevance) bool
	// mayCome and mayGo are set if it is harmless that only the later state has it, or only the earlier.
	mayCome, mayGo bool
	// here is set for a source that is this repository, and exact if it was read at its own revision.
	here, exact bool
	// variable is the name of the ${…} that it is for, or "".
	variable string
	// quiet is set for a gap that is worth a word only when it changes.
	quiet bool

	// faults are set for a file. named is set if a flag names it, and usual for one that a sound repository may hold.
	faults                     []*manifest.Error
	named, usual, holdsProfile bool
	// broken is set if whatever applies the files would fail too.
	broken bool
	// asListed is set for a kustomization whose appliers are known all the same.
	asListed bool
	// covers are the keys of the files and folders whose objects it hides.
	covers []string
}

func gapAt(it item, reason world.Reason, detail string, inputs ...any) gap {
	return gap{Gap: world.Gap{Reason: reason, Subject: it.String(), Detail: detail, Inputs: object.Digest(inputs...), Object: it.Object}}
}

type gapID struct {
	reason  world.Reason
	subject string
}

func (g *gap) id() gapID { return gapID{g.Reason, g.Subject} }

// indexGaps merges the gaps of one identity, as when two appliers build one folder.
func indexGaps(gaps []gap) map[gapID]*gap {
	slices.SortStableFunc(gaps, func(a, b gap) int { return strings.Compare(a.Inputs, b.Inputs) })
	index, last := map[gapID]*gap{}, map[gapID]string{}
	for _, g := range gaps {
		switch first := index[g.id()]; {
		case first == nil:
			index[g.id()] = &g
		case last[g.id()] != g.Inputs:
			first.Inputs, first.faults = object.Digest(first.Inputs, g.Inputs), slices.Concat(first.faults, g.faults)
		}
		last[g.id()] = g.Inputs
	}
	return index
}

func inOrder(gaps map[gapID]*gap) []*gap {
	return slices.SortedFunc(maps.Values(gaps), func(a, b *gap) int {
		return cmp.Or(strings.Compare(a.Subject, b.Subject), strings.Compare(string(a.Reason), string(b.Reason)))
	})
}

func (g *gap) isRelevant(r *relevance) bool { return g != nil && (g.matters == nil || g.matters(r)) }

// reportGaps turns the gaps of a state that is not compared into faults and findings.
func (a *applied) reportGaps(r *relevance) {
	for _, g := range inOrder(a.gaps) {
		if g.quiet || !g.isRelevant(r) && (!a.state.Strict || g.faults == nil) {
			continue
		}
		for _, fault := range g.faults {
			a.Faults = append(a.Faults, Fault{fault, g.usual})
		}
		switch {
		case g.faults != nil:
		case g.broken:
			text := "the kustomization cannot be built: " + g.Detail
			fault := &manifest.Error{File: g.File, Text: text, Code: finding.BadInput, Excludable: true}
			a.Faults = append(a.Faults, Fault{fault, true})
		default:
			a.Findings = append(a.Findings, g.finding(finding.KustomizationIgnored, "it is not built, so not all its objects are known: "))
		}
	}
}

func (g *gap) finding(code finding.Code, lead string) finding.Finding {
	found := code.New("%s%s", lead, g.Detail)
	if g.Object != nil {
		return found.At(g.Object, "")
	}
	found.File, found.Line = g.File, g.Line
	return found
}

// compareGaps hands each state the gaps that differ and matter.
func compareGaps(before, after *applied, r *relevance) {
	for _, g := range inOrder(before.gaps) {
		if differs(g, after.gaps[g.id()], after.state, r) || after.leavesUnfilled(g) {
			before.Gaps = append(before.Gaps, g.Gap)
		}
	}
	for _, g := range inOrder(after.gaps) {
		earlier := before.gaps[g.id()]
		if g.named {
			for _, fault := range g.faults {
				after.Faults = append(after.Faults, Fault{Error: fault})
			}
		}
		if !differs(earlier, g, before.state, r) {
			continue
		}
		after.Gaps = append(after.Gaps, g.Gap)
		if g.broken && !g.usual && (earlier == nil || !earlier.broken) {
			after.Findings = append(after.Findings, g.finding(finding.BadInput, ""))
		}
	}
}

// differs reports whether a change may be hidden. One of the gaps may be nil, and other is then the state that lacks it.
func differs(before, after *gap, other *state, r *relevance) bool {
	switch {
	case before == nil:
		return !after.mayCome && after.hides(other, r)
	case after == nil:
		return !before.mayGo && before.hides(other, r)
	case before.Inputs == after.Inputs, before.here && after.here && (before.exact || after.exact):
		return false
	case before.faults != nil && after.faults != nil && !after.named && (before.matters == nil) != (after.matters == nil):
		// One only stands in for the file, and the other's text tells what that is about.
		return before.isRelevant(r) && after.isRelevant(r)
	}
	return before.isRelevant(r) || after.isRelevant(r)
}

// hides reports whether a gap that only one state has matters. For a file, the other state's copy may tell.
func (g *gap) hides(other *state, r *relevance) bool {
	if g.faults == nil || g.named {
		return g.isRelevant(r) || g.broken && other.holdsRelevant(g, r)
	}
	if file := other.file(g.Subject); file != nil {
		return r.mentionedIn(file.Text()) || g.matters != nil && g.matters(r) || other.holdsRelevant(g, r)
	}
	return g.isRelevant(r)
}

// holdsRelevant reports whether the state applies an object that matters, or an applier of Sveltos' objects, from a file that a gap covers.
func (s *state) holdsRelevant(g *gap, r *relevance) bool {
	return slices.ContainsFunc(s.roots, func(root *expansion) bool {
		return slices.ContainsFunc(root.all, func(it item) bool { return covers(g.covers, it.file) && r.includes(it.Ref) }) ||
			slices.ContainsFunc(root.appliers, func(a *applier) bool { return a.leads && !g.asListed && covers(g.covers, a.file) })
	})
}

func covers(keys []string, file string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return repo.Within(key, file) })
}

// pathGaps returns what the earlier state cannot vouch for about its paths, and a note on those that are new.
func (s *state) pathGaps() (gaps []world.Gap, findings []finding.Finding) {
	if s.commit == nil {
		if !slices.ContainsFunc(s.candidates, func(c *candidate) bool { return len(c.items)+len(c.gaps) > 0 }) {
			// As when the command that was to write it failed.
			empty := world.Gap{Reason: world.UnreadableFile, Subject: phrase.Some(s.From), Detail: "the earlier state holds no object"}
			gaps = append(gaps, empty)
		}
		return gaps, nil
	}
	var added []string
	for _, g := range s.given {
		if at, err := s.place(g.absolute); err == nil && !at.exists() {
			added = append(added, g.written)
		}
	}
	if added == nil {
		return nil, nil
	}
	// Files may have moved here, and what was dropped on the way cannot be seen.
	if gone := s.goneUnread(*s.commit, s.locate(s.home)); gone != "" {
		detail := fmt.Sprintf("%s did not exist at %s, and %s is gone since; if files moved, give their earlier path too",
			phrase.Some(added), s.Base, gone)
		return []world.Gap{{Reason: world.UnreadableFile, Subject: gone, Detail: detail}}, nil
	}
	return nil, []finding.Finding{finding.NewPath.New("%s did not exist at %s, so all in it counts as new", phrase.Some(added), s.Base)}
}

// goneUnread returns a file of Sveltos' objects that the change deletes and that the earlier state does not read, or "".
func (s *state) goneUnread(then, now place) string {
	files, _ := s.filesBelow(then, func(folder place) bool { return folder.digest() != now.at(folder.path).digest() })
	for _, file := range files {
		if !now.at(file.path).exists() && s.file(s.keyOf(file)) == nil && s.topicsBelow(file).has(sveltosObjects) {
			return file.path
		}
	}
	return ""
}
