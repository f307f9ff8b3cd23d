package script

import (
	"context"
	"fmt"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

// Session runs scripts for one task, on one goroutine.
type Session struct {
	runtime *Runtime
	task    Task
	memory  int64
	ctx     context.Context
	stop    context.CancelCauseFunc

	sandbox *sandbox
	// source is the text of the loaded Lua script.
	source string
	// sawSecret is set once a script has read a Secret's values. Whatever it says from then on
	// could hold them, in any encoding.
	sawSecret    bool
	printed      []string
	printedBytes int
}

// Stopped reports whether the task has reached a limit or was cancelled, so that going on is useless.
func (s *Session) Stopped() bool { return s.ctx.Err() != nil }

func (s *Session) close() {
	if cause := recover(); cause != nil {
		s.stop(errorf("the script broke its interpreter: %s", s.vet(fmt.Sprint(cause), s.source)))
	}
	if s.sandbox != nil && !s.Stopped() {
		s.sandbox.release()
		s.runtime.sandboxes.Put(s.sandbox)
	}
	s.sandbox = nil // a stopped one may hold all the memory that it was stopped for
	if report := s.runtime.options.Print; report != nil && len(s.printed) > 0 {
		report(s.task.Name, s.printed)
	}
}

// fits reports whether one value of that size may be built, and stops the task if not.
func (s *Session) fits(bytes float64) bool {
	const shareOfOneValue = 4
	if bytes <= float64(s.memory/shareOfOneValue) {
		return true
	}
	s.stop(s.runtime.memoryLimit())
	return false
}

// open notes that a script reads an object's data. It stops the task if the data is sealed,
// since a verdict on values that are not there would be a guess.
func (s *Session) open(o *object.Object) bool {
	s.sawSecret = s.sawSecret || o.IsSecret()
	if reason := o.Sealed(); reason != "" {
		s.stop(errorf("it reads the data of %s, and %s", o.Ref, reason))
		return false
	}
	return true
}

// Withheld stands in for text that could hold a Secret's value.
const Withheld = "(withheld, since the script read a Secret; see --show-secrets)"

// Withholding reports whether what scripts say is being withheld.
func (s *Session) Withholding() bool { return s.sawSecret && !s.runtime.options.ShowSecrets }

// Vet returns text that the loaded script made, unless that could hold a Secret's value.
func (s *Session) Vet(text string) string { return s.vet(text, s.source) }

// vet lets text through after a Secret was read only if it stands in the source, or is one of the
// interpreters' own messages about a name that does.
func (s *Session) vet(text, source string) string {
	if s.Withholding() {
		own := text
		for _, prefix := range []string{"no such key: ", "attempt to index a non-table object(nil) with key "} {
			if name, is := strings.CutPrefix(text, prefix); is {
				own = strings.Trim(name, "'")
			}
		}
		if !strings.Contains(source, own) {
			return Withheld
		}
	}
	if len(text) > maxMessageBytes {
		return strings.ToValidUTF8(text[:maxMessageBytes], "") + "…"
	}
	return text
}

func (s *Session) print(line string) {
	if s.printedBytes > maxPrintedBytes {
		return
	}
	line = s.Vet(line)
	if s.printedBytes += len(line) + 1; s.printedBytes > maxPrintedBytes {
		line = "(no more is printed)"
	}
	s.printed = append(s.printed, line)
}
