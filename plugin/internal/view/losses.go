package view

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/plan"
)

// loss is one row of the table of withdrawals, less its clusters.
type loss struct {
	what, data, rest, cause, condition, gate string
}

func lossesOf(change *plan.Change) (losses []loss) {
	profile := change.Kind + "/" + change.Name
	// The first steps of a cause are in the list of changes.
	cause := plan.Texts(slices.DeleteFunc(slices.Clone(change.Cause), func(s plan.Step) bool { return s.Reason == plan.IsRead }))
	row := loss{cause: strings.Join(cause[max(len(cause)-2, 0):], " → "), condition: change.Waits.String()}
	if row.cause == "" && change.May.Ordered {
		row.cause = "the change lands one object at a time"
	}
	if !change.May.IsZero() {
		row.condition = "only " + change.May.String()
	} else if row.condition != "" {
		row.condition = "not yet: " + row.condition
	}
	add := func(what string, lost []plan.ResourceChange, rest []string, gate string) {
		row.what, row.gate, row.rest = what, gate, phrase.Some(rest)
		row.data = phrase.Some(namesOf(lost, func(r plan.ResourceChange) bool { return r.DestroysData }))
		losses = append(losses, row)
	}
	holdsNoData := func(r plan.ResourceChange) bool { return !r.DestroysData }
	for _, w := range change.Withdrawn {
		what, lost := w.String(), change.LostWith(w)
		if w.Unit != "" {
			what += " of " + profile
		}
		var rest []string
		if w.Resource == nil {
			rest = append(unreadUnits(change, w), namesOf(lost, holdsNoData)...)
		} else if len(lost) > 0 && lost[0].Action == plan.RecreateResource {
			what += ", and made again"
		}
		add(what, lost, rest, gateNote(change, w))
	}
	if lost := change.Collateral(); lost != nil {
		row.cause = "their Namespace or CRD is deleted"
		add("resources of "+profile, lost, namesOf(lost, holdsNoData), gateNote(change, plan.Withdrawal{}))
	}
	return losses
}

// unreadUnits names what leaves with a withdrawal, and may hold data although no resource of it is listed.
func unreadUnits(change *plan.Change, w plan.Withdrawal) (names []string) {
	if w.Unit != "" && change.LostWith(w) == nil {
		return []string{"its resources (not read)"}
	}
	for _, detail := range change.Details {
		if w.Unit == "" && detail.Reason == plan.UnitLeaves && !detail.Before.Output().Seen() {
			names = append(names, detail.String()+" (not read)")
		}
	}
	return names
}

// lossTable lists the withdrawals, first those that destroy data, and then those that are not accepted.
func lossTable(changes []placed) Section {
	var rows groups[loss]
	for _, c := range changes {
		for _, l := range c.told.losses {
			cells := printable(l.what, l.data, l.rest, l.cause, l.condition, l.gate)
			rows.add(c.bucket(), strings.Join(cells, cellEnd), c.place, l)
		}
	}
	isAccepted := func(g *group[loss]) bool { return strings.HasPrefix(g.first.gate, "accepted") }
	slices.SortStableFunc(rows.all, func(a, b *group[loss]) int {
		return cmp.Or(
			firstIf(a.first.data != "", b.first.data != ""),
			firstIf(isAccepted(b), isAccepted(a)),
			len(b.clusters)-len(a.clusters),
		)
	})
	table := Section{Role: Losses, Header: []string{"Withdrawn", "From", "⚠️ Destroys data", "Deletes", "Because", "When", "Gate"}}
	for _, g := range rows.all {
		text, _ := g.common(len(g.text))
		table.Add(Bad, slices.Insert(strings.Split(text, cellEnd), 1, g.title())...)
	}
	return withoutEmptyColumns(table)
}

func withoutEmptyColumns(table Section) Section {
	for column := len(table.Header) - 1; column >= 0; column-- {
		if !slices.ContainsFunc(table.Rows, func(row Row) bool { return row.Cells[column] != "" }) {
			table.Header = slices.Delete(table.Header, column, column+1)
			for i := range table.Rows {
				table.Rows[i].Cells = slices.Delete(table.Rows[i].Cells, column, column+1)
			}
		}
	}
	return table
}

// advice returns the lines that would make a failing gate pass, each list under a sentence that says where they go.
func advice(summary *plan.Summary) (sections []Section) {
	if summary == nil {
		return nil
	}
	trailers := Section{Title: "To accept this, add to a commit message of the change:"}
	flags := Section{Title: "To accept this, add to the command:"}
	for _, needed := range summary.ToAccept {
		if summary.Trailers && !needed.Protected {
			trailers.Add(Plain, plan.Trailer+": "+needed.Pattern)
			continue
		}
		flags.Add(Plain, "--accept '"+strings.ReplaceAll(needed.Pattern, "'", `'\''`)+"'")
		if summary.Trailers {
			flags.Title = "No commit message can accept what is protected. To accept it, add to the command:"
		}
	}
	return slices.DeleteFunc([]Section{trailers, flags}, func(s Section) bool { return s.Rows == nil })
}

// adviceLines is advice for formats that have only text.
func adviceLines(summary *plan.Summary) (lines []string) {
	for _, section := range advice(summary) {
		lines = append(lines, section.Title)
		for _, text := range align(section.Rows) {
			lines = append(lines, "  "+text)
		}
	}
	return lines
}
