package view

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine"
)

// A trait is a cluster's name, its namespace or one of its labels. It is called what a text shows in its place.
const (
	nameTrait      = "cluster name"
	namespaceTrait = "cluster namespace"
	labelTrait     = "label "
)

func traitOf(c *engine.Cluster, trait string) string {
	switch trait {
	case nameTrait:
		return c.Name
	case namespaceTrait:
		return c.Namespace
	}
	return c.Labels[strings.TrimPrefix(trait, labelTrait)]
}

// likeness is what the texts of some clusters have in common, where they differ only by the clusters' own traits.
type likeness struct {
	// text is the first cluster's, and slots are where it holds a trait of that cluster.
	text  string
	slots []slot
}

type slot struct {
	start, end int
	// traits are those that every cluster so far has here. varies is set once two have had different text.
	traits []string
	varies bool
}

// newLikeness starts from one cluster's text. c is nil for a stand-in.
func newLikeness(text string, c *engine.Cluster) *likeness {
	l := &likeness{text: text}
	if c == nil {
		return l
	}
	byValue := map[string][]string{}
	traits := []string{nameTrait, namespaceTrait}
	for _, key := range slices.Sorted(maps.Keys(c.Labels)) {
		traits = append(traits, labelTrait+key)
	}
	for _, trait := range traits {
		if value := traitOf(c, trait); value != "" {
			byValue[value] = append(byValue[value], trait)
		}
	}
	var found []slot
	for value, traits := range byValue {
		for _, start := range wordsIn(text, value) {
			found = append(found, slot{start: start, end: start + len(value), traits: traits})
		}
	}
	slices.SortFunc(found, func(a, b slot) int { return cmp.Or(a.start-b.start, b.end-a.end) })
	for _, s := range found {
		if len(l.slots) == 0 || l.slots[len(l.slots)-1].end <= s.start {
			l.slots = append(l.slots, s)
		}
	}
	return l
}

// wordsIn returns where a word is in a text, with no letter or digit next to it.
func wordsIn(text, word string) (starts []int) {
	inWord := func(i int) bool {
		return i >= 0 && i < len(text) && ('0' <= text[i] && text[i] <= '9' || 'a' <= text[i]|0x20 && text[i]|0x20 <= 'z')
	}
	for from := 0; ; from++ {
		at := strings.Index(text[from:], word)
		if at < 0 {
			return starts
		}
		from += at
		if !inWord(from-1) && !inWord(from+len(word)) {
			starts = append(starts, from)
		}
	}
}

// admit reports whether another cluster's text is alike, and if so counts it in.
func (l *likeness) admit(text string, c *engine.Cluster) bool {
	var fills []string
	last := 0
	for _, s := range l.slots {
		rest, same := strings.CutPrefix(text, l.text[last:s.start])
		fill := l.fill(s, rest, c)
		if !same || fill == "" {
			return false
		}
		fills = append(fills, fill)
		text = rest[len(fill):]
		last = s.end
	}
	if text != l.text[last:] {
		return false
	}
	for i, fill := range fills {
		s := &l.slots[i]
		s.varies = s.varies || fill != l.text[s.start:s.end]
		if differs := func(trait string) bool { return traitOf(c, trait) != fill }; slices.ContainsFunc(s.traits, differs) {
			s.traits = slices.DeleteFunc(slices.Clone(s.traits), differs)
		}
	}
	return true
}

// fill returns the longest start of a text that a slot could hold for a cluster, or "".
func (l *likeness) fill(s slot, text string, c *engine.Cluster) (longest string) {
	if own := l.text[s.start:s.end]; !s.varies && strings.HasPrefix(text, own) {
		longest = own
	}
	for _, trait := range s.traits {
		if value := traitOf(c, trait); len(value) > len(longest) && strings.HasPrefix(text, value) {
			longest = value
		}
	}
	return longest
}

// common returns the text up to a byte, with ⟨TRAIT⟩ where it varies, and those traits.
func (l *likeness) common(length int) (text string, traits []string) {
	var general strings.Builder
	last := 0
	for _, s := range l.slots {
		if s.varies && s.end <= length {
			general.WriteString(l.text[last:s.start] + "⟨" + s.traits[0] + "⟩")
			traits = append(traits, s.traits[0])
			last = s.end
		}
	}
	slices.Sort(traits)
	return general.String() + l.text[last:length], slices.Compact(traits)
}

// place is a cluster or a stand-in.
type place struct {
	cluster *engine.Cluster
	standIn string
}

// group is the places that have the same to show, with the value that the first of them brought.
type group[T any] struct {
	*likeness
	first    T
	clusters alike
	standIn  string
}

func (g *group[T]) title() string {
	if g.standIn != "" {
		return g.standIn
	}
	return g.clusters.title()
}

// groups are in the order in which they were first seen.
type groups[T any] struct {
	all      []*group[T]
	byBucket map[string][]*group[T]
}

// add puts a place in the group of its text. Texts of different buckets are never alike.
func (gs *groups[T]) add(bucket, text string, at place, value T) *group[T] {
	const mostTried = 200 // so that a fleet in which every cluster differs takes linear time
	bucket += "\x00" + at.standIn
	tried := gs.byBucket[bucket]
	tried = tried[:min(len(tried), mostTried)]
	i := slices.IndexFunc(tried, func(g *group[T]) bool { return g.admit(text, at.cluster) })
	var g *group[T]
	if i >= 0 {
		g = tried[i]
	} else {
		if gs.byBucket == nil {
			gs.byBucket = map[string][]*group[T]{}
		}
		g = &group[T]{likeness: newLikeness(text, at.cluster), first: value, standIn: at.standIn}
		gs.all = append(gs.all, g)
		gs.byBucket[bucket] = append(gs.byBucket[bucket], g)
	}
	if last := len(g.clusters) - 1; at.cluster != nil && (last < 0 || g.clusters[last] != at.cluster) {
		g.clusters = append(g.clusters, at.cluster)
	}
	return g
}
