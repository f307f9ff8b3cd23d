package view

import (
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/diff"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/plan"
)

// diffRows returns a change's unified diffs. For a comment, each is cut to a length, and it leaves out
// those of version labels, and all but the first few of the resources that come or go.
func diffRows(change *plan.Change, forComment bool) (rows []Row) {
	const linesOfEdit, linesOfWhole, mostWhole = 120, 30, 5
	add := func(name string, d *diff.Diff, hasBefore, hasAfter bool) {
		lines := d.Unified()
		if lines == nil {
			return
		}
		before, after, most := name, name, linesOfEdit
		if !hasBefore {
			before, most = "/dev/null", linesOfWhole
		} else if !hasAfter {
			after, most = "/dev/null", linesOfWhole
		}
		if !forComment {
			most = len(lines)
		}
		rows = append(rows, Row{Strong, []string{"--- " + before}}, Row{Strong, []string{"+++ " + after}})
		for _, text := range lines[:min(len(lines), most)] {
			rows = append(rows, Row{toneOfDiff(text), []string{text}})
		}
		if len(lines) > most {
			rows = append(rows, Row{Faint, []string{"# " + phrase.Plural(len(lines)-most, "more line") + "; --diff shows them"}})
		}
	}
	add("settings of "+change.Kind+"/"+change.Name, change.Settings, true, true)
	for _, release := range change.Releases {
		add("values of "+release.Unit.Name, release.Values, release.Before != (plan.Chart{}), true)
	}
	resources := slices.Clone(change.Resources)
	slices.SortStableFunc(resources, func(a, b plan.ResourceChange) int { return firstIf(a.Fields != nil, b.Fields != nil) })
	whole := 0
	for _, r := range resources {
		if r.Fields == nil && r.Diff != nil {
			whole++
		}
		if !forComment || !onlyVersionLabels(r) && whole <= mostWhole {
			add(r.Ref().String(), r.Diff, r.Before != nil, r.After != nil)
		}
	}
	if forComment && whole > mostWhole {
		note := "# " + phrase.Plural(whole-mostWhole, "more resource") + " to come or go; --diff shows them"
		rows = append(rows, Row{Faint, []string{note}})
	}
	return rows
}

func toneOfDiff(line string) Tone {
	switch line[0] {
	case '+':
		return Good
	case '-':
		return Bad
	case ' ':
		return Plain
	}
	return Faint
}
