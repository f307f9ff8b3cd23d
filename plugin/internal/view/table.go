package view

import (
	"bufio"
	"strings"
	"unicode/utf8"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
)

func (o Output) writeTable(w *bufio.Writer) {
	page := o.Layout(o.Report)
	for _, section := range page.Sections {
		if len(section.Rows) == 0 {
			continue
		}
		indent := ""
		if section.Title != "" {
			put(w, paint(o.Colour, bold, phrase.Printable(section.Title)), "\n")
			indent = "  "
		}
		rows := section.Rows
		if section.Header != nil {
			rows = append([]Row{{Plain, section.Header}}, rows...)
		}
		for i, line := range align(rows) {
			put(w, indent, paint(o.Colour, toneColours[rows[i].Tone], line), "\n")
		}
		put(w, "\n")
	}
	if len(o.Report.Findings) > 0 {
		put(w, Findings(o.Report.Findings, o.Colour), "\n")
	}
	if lines := adviceLines(o.Report.Plan); lines != nil {
		put(w, strings.Join(lines, "\n"), "\n\n")
	}
	put(w, phrase.Printable(o.summary(page)), "\n")
}

// summary is the page's one line, with the count of findings.
func (o Output) summary(page Page) string {
	var counts []string
	for _, severity := range []finding.Severity{finding.Error, finding.Warning} {
		if count := finding.Count(o.Report.Findings, severity); count > 0 {
			counts = append(counts, phrase.Plural(count, string(severity)))
		}
	}
	if counts == nil {
		return page.Summary
	}
	return page.Summary + " " + strings.Join(counts, ", ") + "."
}

// Findings returns findings as lines for a terminal.
func Findings(findings []finding.Finding, colour bool) string {
	return finding.Lines(findings, func(severity finding.Severity) string {
		tone := map[finding.Severity]Tone{finding.Error: Bad, finding.Warning: Notable}[severity]
		return paint(colour, toneColours[tone], string(severity))
	})
}

// align pads cells into columns. A row's last cell is not padded, and does not widen its column.
func align(rows []Row) []string {
	var widths []int
	cells := make([][]string, len(rows))
	for i, row := range rows {
		for column, cell := range row.Cells {
			cell = phrase.Printable(cell)
			cells[i] = append(cells[i], cell)
			if column == len(widths) {
				widths = append(widths, 0)
			}
			if column+1 < len(row.Cells) {
				widths[column] = max(widths[column], utf8.RuneCountInString(cell))
			}
		}
	}
	const gap = 2
	lines := make([]string, len(rows))
	for i, row := range cells {
		for column := 0; column+1 < len(row); column++ {
			row[column] += strings.Repeat(" ", widths[column]+gap-utf8.RuneCountInString(row[column]))
		}
		lines[i] = strings.TrimRight(strings.Join(row, ""), " ")
	}
	return lines
}

const bold = "1"

var toneColours = [...]string{Plain: "", Good: "32", Notable: "33", Bad: "31", Faint: "2", Strong: bold}

func paint(colour bool, code, text string) string {
	if !colour || code == "" {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}
