package view

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/plan"
)

// Plan says how to lay a plan out.
type Plan struct {
	// Format is one of Formats. No more is worked out than it shows.
	Format string
	// Diff asks for whole diffs in a table. Markdown always has them, folded.
	Diff bool
}

func (p Plan) isComment() bool        { return p.Format == "markdown" }
func (p Plan) showsDiffsInline() bool { return p.Diff && !p.isComment() }
func (p Plan) showsDiffs() bool       { return p.Diff || p.isComment() }

// Layout lays out what changes if the report is against an earlier state, and otherwise the waves.
func (p Plan) Layout(report *engine.Report) Page {
	if report.Plan == nil {
		return waves(report)
	}
	page := Page{Summary: planSummary(report)}
	if p.Format != "table" && !p.isComment() {
		return page
	}
	changes := p.placeChanges(report)
	if p.isComment() {
		page.Sections = append(page.Sections, lossTable(changes))
	}
	for _, entries := range byClusters(p.entries(changes)) {
		section := Section{Title: entries[0].title()}
		for _, e := range entries {
			e.addTo(&section)
			switch {
			case p.showsDiffsInline():
				addDiffs(&section, e)
			case p.isComment():
				page.Sections = append(page.Sections, foldedDiffs(e))
			}
		}
		page.Sections = append(page.Sections, section)
	}
	return page
}

func addDiffs(section *Section, e *entry) {
	rows := diffRows(e.first.Change, false)
	if rows != nil && e.example() != "" {
		section.Add(Faint, "", e.example()+":")
	}
	section.Rows = append(section.Rows, rows...)
}

func foldedDiffs(e *entry) Section {
	return Section{
		Title: "Diff of " + e.first.Kind + "/" + e.first.Name + " " + cmp.Or(e.example(), "on "+e.title()),
		Role:  Diffs,
		Later: func() []Row { return diffRows(e.first.Change, true) },
	}
}

// byClusters puts together the entries that are on the same clusters, so that each is shown once. The gravest come first.
func byClusters(entries []*entry) (sections [][]*entry) {
	byData := func(a, b *entry) int { return firstIf(a.first.DestroysData(), b.first.DestroysData()) }
	slices.SortStableFunc(entries, func(a, b *entry) int { return cmp.Or(byData(a, b), plan.InOrder(*a.first.Change, *b.first.Change)) })
	positions := map[string]int{}
	for _, e := range entries {
		var places strings.Builder
		places.WriteString(e.standIn)
		for _, cluster := range e.clusters {
			fmt.Fprintf(&places, "\x00%p", cluster)
		}
		at, known := positions[places.String()]
		if !known {
			at, positions[places.String()] = len(sections), len(sections)
			sections = append(sections, nil)
		}
		sections[at] = append(sections[at], e)
	}
	slices.SortStableFunc(sections, func(a, b []*entry) int {
		return cmp.Or(byData(a[0], b[0]), a[0].first.Rank()-b[0].first.Rank(), len(b[0].clusters)-len(a[0].clusters))
	})
	return sections
}

func planSummary(report *engine.Report) string {
	changed, relabelled := 0, 0
	for _, cluster := range report.Clusters {
		changed += min(len(cluster.ProfileChanges), 1)
		relabelled += len(cluster.LabelChanges)
	}
	if changed+len(report.StandIns) == 0 {
		return fmt.Sprintf("Plan: no profile changes on %s; %s.",
			phrase.Plural(len(report.Clusters), "cluster"), phrase.Plural(relabelled, "label change"))
	}
	counts := []string{withdrawals(report.Plan)}
	nouns := map[plan.Action]string{
		plan.Unknown: "unknown", plan.Leave: "left behind", plan.Handover: "handed over",
		plan.Update: "to update", plan.Deploy: "to deploy",
	}
	for _, action := range plan.Actions {
		if count := report.Plan.Actions[action]; count > 0 && nouns[action] != "" {
			counts = append(counts, strconv.Itoa(count)+" "+nouns[action])
		}
	}
	var where []string
	if len(report.Clusters) > 0 {
		where = append(where, fmt.Sprintf("%d of %s", changed, phrase.Plural(len(report.Clusters), "cluster")))
	}
	if report.StandIns != nil {
		where = append(where, phrase.Plural(len(report.StandIns), "stand-in"))
	}
	summary := fmt.Sprintf("Plan: %s, on %s.", strings.Join(counts, ", "), strings.Join(where, " and ")) + dataLosses(report.Plan)
	if unread := report.Plan.UnreadCharts; unread != nil {
		summary += fmt.Sprintf(" %s not read; see --fetch-charts.", phrase.Plural(len(unread), "chart"))
	}
	return summary
}

func withdrawals(summary *plan.Summary) string {
	text := phrase.Plural(summary.Withdrawals, "withdrawal")
	if summary.Accepted > 0 {
		text += fmt.Sprintf(" (%d accepted)", summary.Accepted)
	}
	return text
}

func dataLosses(summary *plan.Summary) string {
	if summary.DataLosses == 0 {
		return ""
	}
	return " It destroys the data of " + phrase.Plural(summary.DataLosses, "resource") + "."
}
