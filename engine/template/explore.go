package template

import (
	"context"
	"errors"
	"maps"
	"regexp"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/marker"
)

// Outcome is what a template gives if the values that are not known are of a certain sort.
type Outcome struct {
	Assumed Assumptions
	Text    string
	// Fails is set for a template that gives nothing. Text is then a sketch of what it was meant to give.
	Fails bool
}

// Assumptions answer questions. Equal markers are equal values, so they also hold for other templates and states.
type Assumptions map[question]int

// question is whether a marker is true (1) or false (0) or, for a loop, how many items it has.
type question struct {
	marker string
	isLoop bool
	// through names the functions that carried the marker there. Such as toString can make a false value true.
	through string
}

const (
	// maxItems is the longest list that is tried. Two items show how one turn of a loop joins the next, and more show nothing new.
	maxItems = 2
	// maxOutcomes allows for eight conditions that do not depend on each other.
	maxOutcomes = 256
)

func (q question) answers() int {
	if q.isLoop {
		return maxItems + 1
	}
	return 2
}

// Agree reports whether both can hold at once.
func (a Assumptions) Agree(other Assumptions) bool {
	for q, answer := range a {
		if theirs, asked := other[q]; asked && theirs != answer {
			return false
		}
	}
	return true
}

// Explore runs the template once for each way through the branches and loops that unknown values decide. Whatever those
// values are, one of the outcomes stands for the real output. It returns none if it cannot promise that: if one way fails,
// if there are too many, or if the template carries something from one turn of a loop to the next.
func (t *Template) Explore(ctx context.Context, data Data) (outcomes []Outcome) {
	if t.mutates || t.carries {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, t.limits.Time)
	defer cancel()
	r, err := newRun(t)
	if err != nil {
		return nil
	}
	var written int
	for open := []Assumptions{{}}; len(open) > 0; open = open[1:] {
		output, err := r.execute(ctx, data, open[0])
		if undecided, is := errors.AsType[*Undecided](err); is {
			open = append(open, open[0].refined(undecided.asks)...)
		} else if err != nil {
			return nil
		} else {
			outcomes, written = append(outcomes, Outcome{Assumed: open[0], Text: output.Text}), written+len(output.Text)
		}
		if len(outcomes)+len(open)-1 > maxOutcomes || int64(written) > t.limits.Memory {
			return nil
		}
	}
	return outcomes
}

// refined returns the assumptions with each answer to one more question.
func (a Assumptions) refined(q question) (more []Assumptions) {
	for answer := range q.answers() {
		each := maps.Clone(a)
		each[q] = answer
		more = append(more, each)
	}
	return more
}

// decide takes the value of an if, a with or a range.
func (r *run) decide(isLoop bool, through string, value any) (any, error) {
	q := question{directMarker(value), isLoop, through}
	if q.marker == "" {
		return value, nil
	}
	answer, isAssumed := r.assumed[q]
	switch {
	case !isAssumed:
		return nil, &Undecided{Origin: marker.Origin(q.marker), asks: q}
	case isLoop:
		items := map[string]any{}
		for i := range answer {
			items[marker.Derive(q.marker, "key", i)] = marker.Derive(q.marker, "item", i)
		}
		return items, nil
	case answer == 0:
		return false, nil
	}
	return value, nil
}

var (
	anyAction = regexp.MustCompile(`(?s)\{\{.*?\}\}`)
	comment   = regexp.MustCompile(`(?s)^\{\{-?\s*/\*.*\*/\s*-?\}\}$`)
	// silentAction prints nothing of its own.
	silentAction = regexp.MustCompile(`^\{\{-?\s*((if|else|end|range|with)\b|/\*|\$\w*\s*:?=)`)
)

// Sketch returns the outcome of a template that fails: the text of all its branches, with a marker for each value that it prints.
func Sketch(text string) []Outcome {
	var sketch strings.Builder
	for {
		at := anyAction.FindStringIndex(text)
		if at == nil {
			return []Outcome{{Text: sketch.String() + text, Fails: true}}
		}
		action := firstAction(text[at[0]:at[1]])
		sketch.WriteString(text[:at[0]])
		if !silentAction.MatchString(action) {
			sketch.WriteString(marker.Derive(marker.New(FailingOutput), action))
		}
		text = text[at[0]+len(action):]
	}
}

// firstAction ends an action that was left open at its line, so that it does not swallow the resources after it.
func firstAction(text string) string {
	line, rest, _ := strings.Cut(text, "\n")
	if !comment.MatchString(text) && (strings.Contains(rest, "{{") || strings.Contains(rest, "kind:")) {
		return line
	}
	return text
}

// FailingOutput is the origin of what a template would give that fails.
const FailingOutput = "the-output-of-a-failing-template"
