package input

import (
	"errors"
	"slices"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/parallel"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/kustomize"
)

// candidate is a file, kustomization or chart that is a root unless something claims it.
type candidate struct {
	key, name string
	sort      candidateSort
	// named is set if a flag names it, and not a folder above it.
	named bool
	// below is the nearest kustomization in a folder above it, or nil.
	below *candidate
	// at is not set for a file that was named on disk, which may be a pipe.
	at     place
	survey *kustomize.Survey
	// kinds are set for a file that was only skimmed.
	kinds []string
	// data is a file's content from when it was skimmed until it is parsed, if that was kept.
	data []byte
	output
	expansion *expansion
}

type candidateSort int

const (
	plainFile candidateSort = iota
	kustomization
	chart
	// skippedFile is a file that isForAnotherTool, or lies in a hidden folder.
	skippedFile
)

// scan finds the candidates at the paths given, and reads each as if nothing claimed it.
func (s *state) scan() error {
	// A path that is given beside a folder above it is read for its own sake.
	order := slices.Clone(s.given)
	slices.SortStableFunc(order, func(a, b given) int { return len(b.absolute) - len(a.absolute) })
	w := &walker{state: s, byID: map[candidateID]*candidate{}, entered: map[string]bool{}}
	for _, g := range order {
		if err := w.add(g); err != nil {
			return err
		}
	}
	s.surveyKustomizations()
	s.skimFiles()
	failures := make([]error, len(s.candidates))
	parallel.Each(len(s.candidates), func(i int) { failures[i] = s.read(s.candidates[i]) })
	s.candidates = slices.DeleteFunc(s.candidates, func(c *candidate) bool {
		if c.kinds != nil {
			s.skimmed = append(s.skimmed, c)
		}
		return (c.sort == plainFile || c.sort == skippedFile) && !c.named && len(c.items)+len(c.gaps) == 0
	})
	slices.SortStableFunc(s.candidates, func(a, b *candidate) int { return strings.Compare(a.key, b.key) })
	return errors.Join(failures...)
}

// surveyKustomizations notes what each kustomization includes.
func (s *state) surveyKustomizations() {
	parallel.Each(len(s.candidates), func(i int) {
		if c := s.candidates[i]; c.sort == kustomization {
			restricted := c.named || c.at.git == nil
			c.survey = kustomize.Request{Files: c.at.files, Folder: c.at.path, AsInput: true, Restricted: restricted}.Survey()
		}
	})
	s.included = claims{}
	for _, c := range s.candidates {
		switch {
		case c.sort != kustomization:
		case c.survey.IsUnreadable && !c.named && len(s.readFile(c.file()).items) > 0: // such as a Flux Kustomization of that name
			c.sort, c.at = plainFile, c.file()
			c.key = s.keyOf(c.at)
		default:
			s.included.add(s.claimsOf(c.at, c.survey), "the kustomization in "+c.name)
		}
	}
}

// file returns the file of a kustomization.
func (c *candidate) file() place { return c.at.at(kustomize.FileIn(c.at.files, c.at.path)) }

func (s *state) read(c *candidate) error {
	switch {
	case c.sort == kustomization && (c.named || !c.survey.IsComponent && s.included.on(c.key) == nil):
		c.output = s.build(c.at, c.survey)
		if c.named && !s.isEarlier && c.failure != nil {
			return s.buildError(c.at, c.failure)
		}
	case c.sort == chart:
		c.output = s.unclaimedChart(c.at)
	case c.sort == skippedFile:
		c.output = s.unreadFile(c.at)
	}
	return nil
}
