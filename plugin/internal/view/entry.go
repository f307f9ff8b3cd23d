package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/diff"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/parallel"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/plan"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/render"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/rollout"
)

// cellEnd joins printable texts, which cannot hold it.
const cellEnd = "\x00"

func printable(texts ...string) []string {
	for i, text := range texts {
		texts[i] = phrase.Printable(text)
	}
	return texts
}

// told is a change in words. Clusters that share a change share these.
type told struct {
	lines  []line
	losses []loss
	// text has the lines and the cause in its first `shown` bytes, and then all else in which clusters could differ.
	text  string
	shown int
	// outline is the same for changes that differ only in values.
	outline string
}

// placed is a change with the cluster or stand-in that it is on.
type placed struct {
	*plan.Change
	place
	told *told
}

func (p placed) bucket() string { return p.Kind + "/" + p.Name + "/" + string(p.Action) }

// changeKey is the same for changes that came from one computation, since those share their slices.
type changeKey struct {
	before, after *rollout.Profile
	withdrawn     *plan.Withdrawal
	resources     *plan.ResourceChange
	details       *plan.Detail
	cause         *plan.Step
	added         **render.Unit
	rest          string
}

func first[T any](list []T) *T {
	if len(list) == 0 {
		return nil
	}
	return &list[0]
}

func keyOf(c *plan.Change) changeKey {
	rest := string(c.Action) + c.May.String() + c.Waits.String()
	for i := 0; (c.Protected || c.Accepted != nil) && i <= len(c.Withdrawn); i++ {
		rest += cellEnd + gateNote(c, *cmp.Or(first(c.Withdrawn[i:]), &plan.Withdrawal{}))
	}
	return changeKey{c.Before, c.After, first(c.Withdrawn), first(c.Resources), first(c.Details), first(c.Cause), first(c.Added), rest}
}

// placeChanges returns every change of a report, in words.
func (p Plan) placeChanges(report *engine.Report) (changes []placed) {
	for i := range report.Clusters {
		cluster := &report.Clusters[i]
		for k := range cluster.ProfileChanges {
			changes = append(changes, placed{Change: &cluster.ProfileChanges[k], place: place{cluster: cluster}})
		}
	}
	for _, standIn := range report.StandIns {
		for k := range standIn.ProfileChanges {
			changes = append(changes, placed{Change: &standIn.ProfileChanges[k], place: place{standIn: standIn.Clusters}})
		}
	}
	var known parallel.Memo[changeKey, *told]
	parallel.Each(len(changes), func(i int) {
		change := changes[i].Change
		changes[i].told = known.Get(keyOf(change), func() *told { return p.tell(change) })
	})
	return changes
}

func (p Plan) tell(change *plan.Change) *told {
	t := &told{lines: tell(change, !p.showsDiffsInline())}
	if p.isComment() {
		t.losses = lossesOf(change)
	}
	var cells []string
	for _, l := range t.lines {
		cells = append(cells, l.text, l.before, l.after)
	}
	cause := plan.Texts(change.Cause)
	t.text = strings.Join(printable(append(cells, cause...)...), cellEnd)
	t.shown = len(t.text)

	headline := []string{t.lines[0].text, change.May.String()}
	outline := slices.Concat(headline, plan.Texts(change.Withdrawn), plan.Texts(change.Details), cause)
	for _, w := range change.Withdrawn {
		outline = append(outline, gateNote(change, w))
	}
	diffs := []*diff.Diff{change.Settings}
	for _, release := range change.Releases {
		if release.Before != (plan.Chart{}) || p.showsDiffs() {
			diffs = append(diffs, release.Values)
		}
	}
	for _, r := range change.Resources {
		outline = append(outline, string(r.Action), r.Ref().String())
		if r.Fields != nil || p.showsDiffs() && !r.Lost() {
			diffs = append(diffs, r.Diff)
		}
	}
	t.outline = strings.Join(outline, cellEnd)
	var whole strings.Builder
	whole.WriteString(t.text + cellEnd + t.outline)
	for _, d := range diffs {
		whole.WriteString(cellEnd + diff.JSON(d.Fields()))
	}
	t.text = whole.String()
	return t
}

// entry is one change on the clusters that have it, but for their own names and labels.
type entry struct {
	*group[placed]
	// objects are where its cause starts, on all of them.
	objects []string
	// others are clusters on which it is the same but for values, and which are not shown.
	others alike
}

// entries groups the changes. Of those that differ only in values, the short form keeps the commonest few.
func (p Plan) entries(changes []placed) (entries []*entry) {
	const mostVariants = 3
	var outlines groups[*groups[placed]]
	objects := map[*group[placed]][]string{}
	for _, c := range changes {
		variants := outlines.add(c.bucket(), c.told.outline, c.place, &groups[placed]{}).first
		variant := variants.add("", c.told.text, c.place, c)
		objects[variant] = append(objects[variant], c.Objects...)
	}
	for _, outline := range outlines.all {
		variants := outline.first.all
		slices.SortStableFunc(variants, func(a, b *group[placed]) int { return len(b.clusters) - len(a.clusters) })
		for i, variant := range variants {
			if i == 0 || len(variants) <= mostVariants || p.showsDiffsInline() || i < mostVariants && len(variant.clusters) > 1 {
				entries = append(entries, &entry{group: variant, objects: objects[variant]})
			} else {
				last := entries[len(entries)-1]
				last.others = append(last.others, variant.clusters...)
			}
		}
	}
	return entries
}

// addTo adds the entry's rows to a section.
func (e *entry) addTo(section *Section) {
	text, traits := e.common(e.first.told.shown)
	cells := strings.Split(text, cellEnd)
	label := string(e.first.Action)
	for _, l := range e.first.told.lines {
		l.text, l.before, l.after, cells = cells[0], cells[1], cells[2], cells[3:]
		section.Add(l.tone, label, l.String())
		label = ""
	}
	addCause(section, e.objects, cells)
	for _, trait := range traits {
		if strings.HasPrefix(trait, labelTrait) {
			section.Add(Faint, "", "where ⟨"+trait+"⟩ is "+phrase.Some(e.clusters.distinct(trait)))
		}
	}
	if e.others != nil {
		section.Add(e.first.told.lines[0].tone, "", "the same with other values on "+e.others.title()+"; --diff or --cluster shows them")
	}
}

// example says whose diffs stand for the entry's, if it has several clusters.
func (e *entry) example() string {
	if len(e.clusters) < 2 {
		return ""
	}
	return "as on " + e.clusters[0].Ref().Path()
}

func addCause(section *Section, objects, cause []string) {
	slices.Sort(objects)
	objects = slices.Compact(objects)
	if len(objects) > 2 {
		cause = append([]string{fmt.Sprintf("%s, and %d more objects", objects[0], len(objects)-1)}, cause...)
	} else if objects != nil {
		cause = append([]string{strings.Join(objects, ", ")}, cause...)
	}
	for i, step := range cause {
		lead := "      → "
		if i == 0 {
			lead = "because "
		}
		section.Add(Faint, "", lead+step)
	}
}
