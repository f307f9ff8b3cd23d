package render

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/manifest"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/marker"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/template"
)

// piece is one entry of a ConfigMap or Secret, or one file.
type piece struct {
	Place
	text string
	// rendered is set if the text is a template's or a script's output, whose lines are not the user's.
	rendered bool
	// lines, if it is set, leads from the lines of that output to the user's.
	lines *lineMap
}

// lineMap is a template's output. Both it and the template have some lines before the user's text.
type lineMap struct {
	template.Output
	before int
}

// noLine is the Line of a Place in text whose lines are not the user's. No line below it is one either.
const noLine = math.MinInt32

// document is one YAML document, which starts after some lines of a piece.
type document struct {
	piece
	before int
	text   string
}

// piecesOf returns an object's entries, in the order of their keys.
func piecesOf(holder *object.Object) []piece {
	data := holder.Data()
	pieces := make([]piece, 0, len(data))
	for _, key := range slices.Sorted(maps.Keys(data)) {
		pieces = append(pieces, piece{Place: Place{Object: holder.Ref, Field: "data." + key}, text: data[key]})
	}
	return pieces
}

// at returns where the user wrote a line of the piece.
func (p piece) at(line int) Place {
	switch {
	case !p.rendered:
		p.Line = line
	case p.lines != nil:
		p.Line = max(p.lines.SourceLine(line+p.lines.before)-p.lines.before, 0)
	}
	return p.Place
}

// fault returns a mistake in a piece as an error. line counts from the piece's start.
func (p piece) fault(reason FailureReason, line int, format string, args ...any) error {
	failure := Failure{Reason: reason, Place: p.at(line), Text: fmt.Sprintf(format, args...)}
	if p.rendered && p.lines != nil {
		failure.Text = "once rendered, " + failure.Text
	} else if p.rendered {
		failure.Text += fmt.Sprintf(", at line %d of its output", line)
	}
	return failureError{failure}
}

// syntaxFault is fault for a YAML error in text, which starts after some lines of the piece.
func (p piece) syntaxFault(reason FailureReason, before int, text string, err error) error {
	if mayParseOnceKnown(text) {
		return gapError{gapIn(text, p.Place)}
	}
	line, cause := manifest.PayloadFault(text, err)
	return p.fault(reason, before+line, "it is not YAML: %s", cause)
}

// mayParseOnceKnown reports whether an unknown part may be why text is not YAML. A marker that follows other text on
// its line is taken for a scalar or for nothing, and one that starts a line may stand for any block.
func mayParseOnceKnown(text string) bool {
	if api.HasVariable(text) || !marker.In(text) {
		return isOpen(text)
	}
	for line := range strings.Lines(marker.Replace(text, "\x00")) {
		if strings.HasPrefix(strings.TrimLeft(line, " \t-"), "\x00") {
			return true
		}
	}
	_, err := manifest.Payload(marker.Replace(text, ""))
	return err == nil
}
