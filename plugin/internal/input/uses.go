package input

import (
	"slices"
	"strings"
)

// Use says whether a file's objects are read.
type Use struct {
	File    string `json:"file"`
	Objects int    `json:"objects"`
	// Why says what reads the file, or why nothing does.
	Why string `json:"why"`
}

// Found counts what was followed to get at the objects.
type Found struct {
	Files, Objects, Kustomizations, Charts, Unlisted int
	// Appliers are those that apply files of this repository, by kind.
	Appliers map[string]int
	// Ahead is the base, if that has commits which HEAD lacks.
	Ahead string
}

// uses tells what became of each file.
func (s *state) uses() (uses []Use) {
	read := map[string]*Use{}
	for _, root := range s.roots {
		for _, it := range root.all {
			if read[it.file] == nil {
				read[it.file] = &Use{File: it.Origin.File, Why: root.readerOf(it)}
			}
			read[it.file].Objects++
		}
	}
	for _, use := range read {
		uses = append(uses, *use)
	}
	for _, c := range s.candidates {
		if c.sort == plainFile && read[c.key] == nil && c.at.tree != nil {
			uses = append(uses, Use{File: s.name(c.at), Why: s.whyNotRead(c)})
		}
	}
	uses = append(uses, s.passedOver...)
	slices.SortFunc(uses, func(a, b Use) int { return strings.Compare(a.File, b.File) })
	return uses
}

func (s *state) found() Found {
	found, files := Found{Appliers: map[string]int{}, Unlisted: len(s.unlisted())}, map[string]bool{}
	for _, root := range s.roots {
		root.count(&found)
		for _, it := range root.all {
			files[it.file] = true
		}
	}
	found.Files = len(files)
	return found
}

func (e *expansion) count(found *Found) {
	found.Objects += len(e.all)
	if e.sort == kustomization && slices.ContainsFunc(e.all, func(it item) bool { return it.by == nil }) {
		found.Kustomizations++
	}
	if e.sort == chart && len(e.items) > 0 {
		found.Charts++
	}
	for _, a := range e.appliers {
		if len(a.claims)+len(a.items) > 0 {
			found.Appliers[a.Kind.Name]++
		}
	}
}

func (e *expansion) readerOf(it item) string {
	switch {
	case it.by != nil:
		return "applied by " + it.by.String()
	case e.sort == chart:
		return "rendered as part of the chart in " + e.name
	case e.sort == kustomization && e.failure != nil:
		return "read as it is, since the kustomization in " + e.name + " cannot be built"
	case e.sort == kustomization:
		return "built by the kustomization in " + e.name
	}
	return "read as it is"
}

func (s *state) whyNotRead(c *candidate) string {
	own := s.claimOn(c)
	switch {
	case len(c.items) == 0 && len(c.gaps) > 0:
		return "it cannot be understood: " + c.gaps[0].Detail
	case own != nil && own.payload:
		return "it is payload of " + own.by
	case own != nil:
		return own.by + " takes no object from it"
	case c.isUnlisted():
		return "the kustomization in " + c.below.name + " does not list it"
	case s.claimOfOther(c) != nil:
		return s.claimOfOther(c).by + " claims it only in the earlier state"
	}
	return "its objects are local-config"
}

// unlisted returns the files that hold Sveltos' objects, and that nothing reads because a kustomization above them leaves them out.
func (s *state) unlisted() (files []*candidate) {
	for _, c := range s.candidates {
		if c.isUnlisted() && slices.ContainsFunc(c.items, func(it item) bool { return isSveltos(it.Kind) }) && s.claimOn(c) == nil {
			files = append(files, c)
		}
	}
	return files
}
