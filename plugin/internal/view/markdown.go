package view

import (
	"bufio"
	"cmp"
	"fmt"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
)

const (
	// maxCommentBytes stays under GitHub's 65,536 characters for a comment, with room for the last note.
	maxCommentBytes = 64_000
	maxCellBytes    = 2_000
)

// writeMarkdown writes a pull-request comment: the summary first, and the details folded.
func (o Output) writeMarkdown(w *bufio.Writer) {
	page, verdict := o.Layout(o.Report), "passed"
	if o.Failed {
		verdict = "failed"
	}
	c := &comment{}
	fmt.Fprintf(c, "### kubectl sveltos %s: %s\n\n%s\n", o.Command, verdict, code(o.summary(page)))
	// Findings may take half of the room, so that neither they nor the plan crowd the other out.
	c.section(findingsSection(o.Report.Findings), o.Failed, maxCommentBytes/2)
	for _, section := range page.Sections {
		c.section(section, false, maxCommentBytes)
	}
	if c.leftOut > 0 {
		fmt.Fprintf(c, "\n%s left out to fit a comment. Run the command for all of it.\n", finding.Plural(c.leftOut, "more line"))
	}
	put(w, c.String())
}

func findingsSection(findings []finding.Finding) Section {
	section := Section{Title: finding.Plural(len(findings), "finding"), Header: []string{"Severity", "Where", "What", "Fix"}}
	for _, group := range finding.Fold(findings) {
		section.Add(Plain, string(group.Severity), group.Place(), group.Text()+" ["+string(group.Code)+"]", group.Hint)
	}
	return section
}

type comment struct {
	strings.Builder
	leftOut int
}

// section adds as many of a section's rows as fit below limit.
func (c *comment) section(s Section, open bool, limit int) {
	head := "\n<details>"
	if open {
		head = "\n<details open>"
	}
	head += "<summary>" + code(cmp.Or(s.Title, "Details")) + "</summary>\n\n"
	var lines []string
	var tail string
	if s.Header != nil {
		head += "| " + strings.Join(s.Header, " | ") + " |\n" + strings.Repeat("| --- ", len(s.Header)) + "|\n"
		for _, row := range s.Rows {
			line := "|"
			for _, cell := range row.Cells {
				line += " " + code(cell) + " |"
			}
			lines = append(lines, line)
		}
	} else {
		// Each line starts with a mark, so that none can close the fence.
		head, tail = head+"```diff\n", "```\n"
		for i, line := range align(s.Rows) {
			lines = append(lines, [...]string{Plain: "#", Good: "+", Notable: "!", Bad: "-", Faint: "#"}[s.Rows[i].Tone]+" "+clip(line))
		}
	}
	tail += "\n</details>\n"
	fitting, size := 0, c.Len()+len(head)+len(tail)
	for ; fitting < len(lines) && size+len(lines[fitting]) < limit; fitting++ {
		size += len(lines[fitting]) + 1
	}
	if c.leftOut += len(lines) - fitting; fitting > 0 {
		c.WriteString(head + strings.Join(lines[:fitting], "\n") + "\n" + tail)
	}
}

func clip(text string) string {
	if len(text) <= maxCellBytes {
		return text
	}
	return strings.ToValidUTF8(text[:maxCellBytes], "") + "…"
}

// code returns text as HTML in which nothing is markup, a link or a mention, also inside a table.
func code(text string) string {
	if text == "" {
		return ""
	}
	var escaped strings.Builder
	for _, r := range clip(finding.Printable(text)) {
		if strings.ContainsRune("\\`*_[]<>&|~!$", r) {
			fmt.Fprintf(&escaped, "&#%d;", r)
		} else {
			escaped.WriteRune(r)
		}
	}
	return "<code>" + escaped.String() + "</code>"
}
