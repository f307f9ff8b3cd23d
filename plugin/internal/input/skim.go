package input

import (
	"bytes"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"unicode"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/manifest"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/parallel"
)

// Most files of a large repository are none of our business, and parsing them would take far longer than
// reading them. So a file is skimmed for its kinds first, and parsed once one of them is known to be wanted.

// skim is what a file holds, as far as can be told without parsing it.
type skim struct {
	// parse is set for a file that is worth parsing whatever the others hold.
	parse bool
	// kinds are in lower case.
	kinds []string
}

// alwaysWanted are parts of the names of kinds that are read although none of Sveltos' objects names them.
var alwaysWanted = []string{
	"configmap", "secret", "namespace", "customresourcedefinition", "repository", "bucket",
	"kustomization", "helmrelease", "application", "flux",
	"cluster", "profile", "classif", "event", // for a slip in the group of a kind of Sveltos'
}

func isAlwaysWanted(kind string) bool {
	return kind == "set" || !strings.HasPrefix(kind, "clusterrole") &&
		slices.ContainsFunc(alwaysWanted, func(part string) bool { return strings.Contains(kind, part) })
}

func skimText(file *manifest.File) (found skim) {
	text := file.Text()
	if file.StandsIn() || holdsAny(text, sveltosGroups...) {
		return skim{parse: true}
	}
	for {
		_, rest, more := bytes.Cut(text, []byte("kind"))
		if !more {
			return found
		}
		text = rest
		value, isKey := bytes.CutPrefix(bytes.TrimLeft(rest, "\"' \t"), []byte(":"))
		if !isKey {
			continue
		}
		value = bytes.TrimLeft(value, "\"' \t")
		end := bytes.IndexFunc(value, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
		if end <= 0 || value[end] == '\\' { // such as an alias, or a value on the next line
			return skim{parse: true}
		}
		kind := strings.ToLower(string(value[:end]))
		if isAlwaysWanted(kind) {
			return skim{parse: true}
		}
		if kind = strings.TrimSuffix(kind, "list"); !slices.Contains(found.kinds, kind) { // the items of a typed List may name no kind
			found.kinds = append(found.kinds, kind)
		}
	}
}

// maxKeptBytes bounds the content that is kept of files which may be wanted later, so that they need not be read again.
const maxKeptBytes = 8 << 20

// skimFiles parses the plain files that are worth it, and notes the kinds of the others.
func (s *state) skimFiles() {
	var kept atomic.Int64
	eachBatch(s.candidates, func(batch []*candidate) {
		var worthIt []*candidate
		for _, c := range batch {
			if c.sort != plainFile || c.at.tree == nil || len(c.gaps) > 0 {
				continue
			}
			found, data := s.skim(c.at)
			if c.named || found.parse || s.Strict {
				c.data, worthIt = data, append(worthIt, c)
			} else if c.kinds = found.kinds; c.kinds != nil && kept.Add(int64(len(data))) <= maxKeptBytes {
				c.data = data
			}
		}
		s.parseTogether(worthIt)
	})
}

// eachBatch works on a few candidates at a time, side by side.
func eachBatch(candidates []*candidate, do func([]*candidate)) {
	const most, batchesPerCore = 64, 8
	size := min(most, 1+len(candidates)/(batchesPerCore*runtime.GOMAXPROCS(0)))
	batches := slices.Collect(slices.Chunk(candidates, size))
	parallel.Each(len(batches), func(i int) { do(batches[i]) })
}

// skim reads a file unless one with its content was skimmed before. One that cannot be read is worth parsing, which reports that.
// It returns the data if it has read that.
func (r *reader) skim(at place) (skim, []byte) {
	id := at.files.KnownID(at.path)
	if known, skimmed := r.skims.Load(id); skimmed {
		return known.(skim), nil
	}
	data, err := at.files.ReadFile(at.path)
	found := skim{parse: true}
	if err == nil {
		found = skimText(manifest.Found("", data))
	}
	if id != "" {
		r.skims.Store(id, found)
	}
	return found, data
}

// wantedKinds returns every kind that one of Sveltos' objects names, in the files or in the fleet.
func (r *reader) wantedKinds(states []*state) map[string]bool {
	wanted := map[string]bool{}
	note := func(o *object.Object) {
		for field, value := range o.Content.Map("spec") {
			if isInsideClusters(field) {
				continue
			}
			object.EachString(value, field, func(key, text string) {
				if key == "kind" {
					wanted[strings.TrimSuffix(strings.ToLower(text), "list")] = true
				}
			})
		}
	}
	for _, s := range states {
		for _, c := range s.candidates {
			for _, it := range c.expansion.all {
				if isSveltos(it.Kind) {
					note(it.Object)
				}
			}
		}
	}
	for _, o := range r.fleet() {
		note(o)
	}
	return wanted
}

// isInsideClusters reports whether a field of a spec is about the objects inside managed clusters.
func isInsideClusters(field string) bool {
	return strings.HasSuffix(field, "Checks") ||
		slices.Contains([]string{"validateHealths", "patches", "driftExclusions", "deployedResourceConstraint", "objects"}, field)
}

// readSkimmed parses the files that hold a wanted kind. None of them holds an applier.
func (s *state) readSkimmed(wanted func() map[string]bool) {
	chosen := slices.DeleteFunc(s.skimmed, func(c *candidate) bool {
		return !slices.ContainsFunc(c.kinds, func(kind string) bool { return wanted()[kind] })
	})
	eachBatch(chosen, func(batch []*candidate) {
		s.parseTogether(batch)
		for _, c := range batch {
			c.expansion = s.expandItems(c, c.output)
		}
	})
	s.candidates, s.skimmed = append(s.candidates, chosen...), nil
	slices.SortStableFunc(s.candidates, func(a, b *candidate) int { return strings.Compare(a.key, b.key) })
}
