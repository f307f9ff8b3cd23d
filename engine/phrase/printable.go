package phrase

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"
	"unicode"
)

// Printable escapes line breaks, terminal controls and other invisible characters, so that
// a user's text stays text on one line. It also breaks what a CI runner would take for a command.
func Printable(text string) string {
	text = strings.ReplaceAll(text, "##[", `##\x5b`)
	if strings.HasPrefix(strings.TrimSpace(text), "::") {
		text = strings.Replace(text, ":", `\x3a`, 1)
	}
	if !strings.ContainsFunc(text, hidden) {
		return text
	}
	var escaped strings.Builder
	for _, r := range text {
		if hidden(r) {
			escaped.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}

func hidden(r rune) bool { return r == unicode.ReplacementChar || !unicode.IsGraphic(r) }

// Printer returns a function that writes what scripts print, one task at a time.
func Printer(to io.Writer) func(task string, lines []string) {
	var mu sync.Mutex
	return func(task string, lines []string) {
		mu.Lock()
		defer mu.Unlock()
		for _, line := range lines {
			_, _ = fmt.Fprintf(to, "print: %s: %s\n", Printable(task), Printable(line))
		}
	}
}

// ErrorLines returns an error that ends a run as lines for a terminal, one for each joined error.
func ErrorLines(err error) string {
	if joined, is := err.(interface{ Unwrap() []error }); is && strings.Count(err.Error(), "\n") >= len(joined.Unwrap())-1 {
		var text strings.Builder
		for _, each := range joined.Unwrap() {
			text.WriteString(ErrorLines(each))
		}
		return text.String()
	}
	return "error: " + Printable(err.Error()) + "\n"
}
