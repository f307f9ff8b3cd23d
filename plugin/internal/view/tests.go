package view

import (
	"fmt"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine"
)

// Tests lays out each case, and for one that failed the diff and the explanation.
func Tests(report *engine.Report) Page {
	sections, failed := []Section{{}}, 0
	for _, test := range report.Tests {
		name := test.Test + "/" + test.Case
		if test.Passed {
			sections[0].Add(Good, "ok", name)
			continue
		}
		sections[0].Add(Bad, "FAIL", name)
		details := Section{Title: name}
		for _, line := range test.Details {
			switch {
			case strings.HasPrefix(line, "-"):
				details.Add(Bad, line)
			case strings.HasPrefix(line, "+"):
				details.Add(Good, line)
			default:
				details.Add(Plain, line)
			}
		}
		sections = append(sections, details)
		failed++
	}
	return Page{sections, fmt.Sprintf("%d passed, %d failed.", len(report.Tests)-failed, failed)}
}
