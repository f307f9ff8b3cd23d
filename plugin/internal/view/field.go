package view

import (
	"regexp"
	"slices"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/diff"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/marker"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
)

// fields adds the lines of the first few fields, each after lead.
func (t *telling) fields(lead string, fields []diff.Field, most int) {
	if !t.withFields {
		return
	}
	indent := strings.Repeat(" ", len(lead)-len(strings.TrimLeft(lead, " ")))
	if len(fields) == most+1 { // as long as the line that would count it
		most++
	}
	for _, f := range fields[:min(len(fields), most)] {
		t.field(lead+f.Path+": ", indent, f)
	}
	if len(fields) > most {
		t.add(Faint, indent+"and "+phrase.Plural(len(fields)-most, "more field"))
	}
}

func (t *telling) field(path, indent string, f diff.Field) {
	old, wasText := f.Before.(string)
	now, isText := f.After.(string)
	switch {
	case f.Hidden:
		verbs := map[diff.Action]string{diff.Add: "is added", diff.Remove: "is removed", diff.Change: "changes"}
		t.add(Plain, path+verbs[f.Action]+" (hidden)")
	case marker.Is(old) && marker.Is(now) && marker.Origin(old) == marker.Origin(now):
		t.add(Plain, path+"changes (made from "+marker.Origin(now)+")")
	case wasText && isText && strings.Contains(strings.TrimSpace(old+now), "\n"):
		t.add(Plain, path)
		t.changedLines(indent+"  ", old, now)
	case f.Action == diff.Add:
		t.lines = append(t.lines, line{text: path, before: none, after: valueText(f.After)})
	case f.Action == diff.Remove:
		t.lines = append(t.lines, line{text: path, before: valueText(f.Before), after: none})
	case f.Action == diff.Reorder:
		t.lines = append(t.lines, line{text: path + "in the order ", before: valueText(f.Before), after: valueText(f.After)})
	default:
		t.lines = append(t.lines, line{text: path, before: valueText(f.Before), after: valueText(f.After)})
	}
}

// changedLines adds the first few lines in which two texts differ.
func (t *telling) changedLines(indent, old, now string) {
	const most = 6
	isContext := func(text string) bool { return toneOfDiff(text) != Bad && toneOfDiff(text) != Good }
	changed := slices.DeleteFunc(diff.Lines(old, now, 0), isContext)
	for _, text := range changed[:min(len(changed), most)] {
		t.lines = append(t.lines, line{tone: toneOfDiff(text), text: indent + text[:1] + " ", after: text[1:]})
	}
	if len(changed) > most {
		t.add(Faint, indent+"and "+phrase.Plural(len(changed)-most, "more line"))
	}
}

const none = "(none)"

var (
	bareText = regexp.MustCompile(`^[\pL\pN/⟨_][^\s"]*$`)
	// otherType is text that would be taken for a number, a boolean or null.
	otherType = regexp.MustCompile(`^(true|false|null|\d+(\.\d+)?)$`)
)

// valueText writes a value on one line, and a string in quotes only where it needs them.
func valueText(value any) string {
	if text, is := value.(string); is && bareText.MatchString(text) && !otherType.MatchString(text) {
		return text
	}
	return diff.JSON(value)
}

// String cuts long values, and keeps the place at which they start to differ.
func (l line) String() string {
	const width, context = 70, 20
	if l.before == "" {
		return l.text + cut([]rune(l.after), 0, 2*width)
	}
	before, after := []rune(l.before), []rune(l.after)
	if l.before == none || l.after == none {
		return l.text + cut(before, 0, 2*width) + " → " + cut(after, 0, 2*width)
	}
	same := 0
	for same < min(len(before), len(after)) && before[same] == after[same] {
		same++
	}
	from := 0
	if max(len(before), len(after)) > width && same > 2*context {
		from = same - context
	}
	return l.text + cut(before, from, width) + " → " + cut(after, from, width)
}

func cut(text []rune, from, width int) string {
	kept := string(text[from:min(len(text), from+width)])
	if from > 0 {
		kept = "…" + kept
	}
	if from+width < len(text) {
		kept += "…"
	}
	return kept
}
