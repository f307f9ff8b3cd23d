package view

import (
	"bufio"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
)

const (
	// maxCommentBytes stays under GitHub's 65,536 characters for a comment, with room for the last note.
	maxCommentBytes = 64_000
	maxCellBytes    = 2_000
	// leastShare is the room that is kept for findings, and that one diff may always take.
	leastShare = 4_000
	// mostOpenRows is how long a plan's list of changes may be before it is folded.
	mostOpenRows = 40
)

// writeMarkdown writes a pull-request comment. Its parts get their room in the order in which they are
// shown, so that diffs are cut first and withdrawals last.
func (o Output) writeMarkdown(w *bufio.Writer) {
	page, verdict := o.Layout(o.Report), "passed"
	if o.Failed {
		verdict = "failed"
	}
	byRole, rows := map[Role][]Section{}, 0
	for _, section := range page.Sections {
		byRole[section.Role] = append(byRole[section.Role], section)
		if section.Role == Body {
			rows += len(section.Rows)
		}
	}
	c := &comment{}
	fmt.Fprintf(c, "### kubectl sveltos %s: %s\n\n%s\n", o.Command, verdict, inline(o.summary(page)))
	for _, section := range byRole[Losses] {
		c.add(unfolded(section, table(section)), c.room()-leastShare)
	}
	for _, section := range advice(o.Report.Plan) {
		c.add(unfolded(section, fenced("text", align(section.Rows))), c.room()/2)
	}
	// Findings may take half of the room, so that neither they nor the changes crowd the other out.
	findings := findingsSection(o.Report.Findings)
	c.add(folded(findings, o.Failed, table(findings)), max(c.room()/2, min(c.room(), leastShare)))
	for _, section := range byRole[Body] {
		c.add(folded(section, o.Report.Plan != nil && rows <= mostOpenRows, body(section)), c.room())
	}
	c.addDiffs(byRole[Diffs])
	c.noteCuts()
	put(w, c.String())
}

func findingsSection(findings []finding.Finding) Section {
	groups := finding.Fold(findings)
	section := Section{Title: phrase.Plural(len(groups), "finding"), Header: []string{"Severity", "Where", "What", "Fix"}}
	for _, group := range groups {
		section.Add(Plain, string(group.Severity), group.Place(), group.Text()+" ["+string(group.Code)+"]", group.Hint)
	}
	return withoutEmptyColumns(section)
}

type comment struct {
	strings.Builder
	linesLeftOut, diffsLeftOut int
}

func (c *comment) room() int { return maxCommentBytes - c.Len() }

// block is Markdown of which any number of lines may be left out.
type block struct {
	head, tail string
	lines      []string
}

// add adds as many of a block's lines as fit in room.
func (c *comment) add(b block, room int) {
	fitting, size := 0, len(b.head)+len(b.tail)
	for ; fitting < len(b.lines) && size+len(b.lines[fitting]) < room; fitting++ {
		size += len(b.lines[fitting]) + 1
	}
	c.linesLeftOut += len(b.lines) - fitting
	if fitting > 0 {
		c.WriteString(b.head + strings.Join(b.lines[:fitting], "\n") + "\n" + b.tail)
	}
}

// addDiffs shares the room that is left between the diffs, and works out none for which there is no room.
func (c *comment) addDiffs(sections []Section) {
	for i, section := range sections {
		if c.room() < leastShare/4 {
			c.diffsLeftOut = len(sections) - i
			return
		}
		share := max(c.room()/(len(sections)-i), min(c.room(), leastShare))
		c.add(folded(section, false, fenced("diff", align(section.Later()))), share)
	}
}

func (c *comment) noteCuts() {
	var cuts []string
	if c.linesLeftOut > 0 {
		cuts = append(cuts, phrase.Plural(c.linesLeftOut, "more line"))
	}
	if c.diffsLeftOut > 0 {
		cuts = append(cuts, "the diffs of "+phrase.Plural(c.diffsLeftOut, "change"))
	}
	if cuts != nil {
		fmt.Fprintf(c, "\nTo fit a comment, this has left out %s. Run the command for all of it.\n", strings.Join(cuts, " and "))
	}
}

func unfolded(s Section, b block) block {
	b.head = "\n" + b.head
	if s.Title != "" {
		b.head = "\n" + inline(s.Title) + "\n" + b.head
	}
	return b
}

func folded(s Section, open bool, b block) block {
	tag := "\n<details>"
	if open {
		tag = "\n<details open>"
	}
	title := clip(phrase.Printable(cmp.Or(s.Title, "Details")))
	if !isPlain(title) {
		title = htmlCode(title)
	}
	b.head, b.tail = tag+"<summary>"+title+"</summary>\n\n"+b.head, b.tail+"\n</details>\n"
	return b
}

func body(s Section) block {
	if s.Header != nil {
		return table(s)
	}
	lines := align(s.Rows)
	for i, row := range s.Rows {
		lines[i] = [...]string{Plain: " ", Good: "+", Notable: "!", Bad: "-", Faint: "#", Strong: " "}[row.Tone] + " " + lines[i]
	}
	return fenced("diff", lines)
}

func table(s Section) block {
	b := block{head: "| " + strings.Join(s.Header, " | ") + " |\n" + strings.Repeat("| --- ", len(s.Header)) + "|\n"}
	for _, row := range s.Rows {
		line := "|"
		for _, cell := range row.Cells {
			line += " " + inline(cell) + " |"
		}
		b.lines = append(b.lines, line)
	}
	return b
}

// fenced puts lines in a fence that none of them can close.
func fenced(language string, lines []string) block {
	fence := "```"
	for i := range lines {
		lines[i] = clip(lines[i])
		for strings.Contains(lines[i], fence) {
			fence += "`"
		}
	}
	return block{head: fence + language + "\n", tail: fence + "\n", lines: lines}
}

func clip(text string) string {
	if len(text) <= maxCellBytes {
		return text
	}
	return strings.ToValidUTF8(text[:maxCellBytes], "") + "…"
}

var (
	// plainWord can be no markup, link, mention or emoji.
	plainWord = regexp.MustCompile(`^[("]?[A-Za-z0-9→][A-Za-z0-9'-]*[)"]?[.,;:?]?$`)
	listMark  = regexp.MustCompile(`^\d+[.)]`)
)

func isPlain(text string) bool {
	return !slices.ContainsFunc(strings.Split(text, " "), func(word string) bool { return !plainWord.MatchString(word) })
}

// inline returns text in which nothing is markup, a link or a mention, also inside a table. Words
// stay prose, and all else, such as the name of an object, is code.
func inline(text string) string {
	text = clip(phrase.Printable(text))
	if strings.ContainsAny(text, "`|\\") || listMark.MatchString(text) {
		return htmlCode(text)
	}
	words := strings.Fields(text)
	for i, word := range words {
		if !plainWord.MatchString(word) {
			name := cmp.Or(strings.TrimRight(word, ".,;:"), word)
			words[i] = "`" + name + "`" + word[len(name):]
		}
	}
	return strings.ReplaceAll(strings.Join(words, " "), "` `", " ")
}

func htmlCode(text string) string {
	var escaped strings.Builder
	for _, r := range text {
		if strings.ContainsRune("\\`*_[]<>&|~!$", r) {
			fmt.Fprintf(&escaped, "&#%d;", r)
		} else {
			escaped.WriteRune(r)
		}
	}
	return "<code>" + escaped.String() + "</code>"
}
