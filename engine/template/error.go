package template

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
)

// Error is a fault on which Sveltos fails too, or a limit that was reached.
type Error struct {
	// Line is the line of the template, or 0.
	Line  int
	Text  string
	Limit bool
	// Missing is the field that was read and is not there. OfNothing is set if the object itself is not.
	Missing   string
	OfNothing bool
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.Text
	}
	return fmt.Sprintf("line %d: %s", e.Line, e.Text)
}

// Undecided says that a value which is not known decides a branch or a loop.
type Undecided struct {
	Line int
	// Origin is where the value comes from.
	Origin string

	asks question
}

func (u *Undecided) Error() string {
	return fmt.Sprintf("line %d tests %s, which is not known", u.Line, u.Origin)
}

// rootName is what text/template's messages call a template.
const rootName = "text"

// messageParts takes one of text/template's messages apart. The node that it quotes is a rewritten one.
var messageParts = regexp.MustCompile(`(?s)^template: ` + rootName + `:(\d+)(?::\d+)?: (?:executing ".*?" at <.*?>: )?(.*)$`)

// asError turns one of text/template's errors into an *Error or an *Undecided, with its line.
func asError(err error) error {
	line, text := 0, err.Error()
	if parts := messageParts.FindStringSubmatch(text); parts != nil {
		line, _ = strconv.Atoi(parts[1])
		text = parts[2]
	}
	if undecided, is := errors.AsType[*Undecided](err); is {
		return &Undecided{Line: line, Origin: undecided.Origin}
	}
	if own, is := errors.AsType[*Error](err); is {
		located := *own
		located.Line = line
		return &located
	}
	const longest = 500
	if len(text) > longest {
		text = string([]rune(text[:longest])) + "…"
	}
	return &Error{Line: line, Text: text}
}
