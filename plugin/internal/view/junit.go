package view

import (
	"bufio"
	"encoding/xml"
	"slices"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
)

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	File    string        `xml:"file,attr,omitempty"`
	Line    int           `xml:"line,attr,omitempty"`
	Failure *junitFailure `xml:"failure"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitFailure struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// writeJUnit writes one test case for each finding and for each case of `test`. A finding
// fails if it fails the run.
func (o Output) writeJUnit(w *bufio.Writer) error {
	suite := junitSuite{Name: "kubectl sveltos " + o.Command}
	add := func(c junitCase, failed bool, message string, details ...string) {
		for i, line := range details {
			details[i] = phrase.Printable(line)
		}
		c.Name, c.Class, c.File = phrase.Printable(c.Name), phrase.Printable(c.Class), phrase.Printable(c.File)
		c.Output = strings.Join(details, "\n")
		if failed {
			c.Failure, c.Output = &junitFailure{phrase.Printable(message), c.Output}, ""
			suite.Failures++
		}
		suite.Cases = append(suite.Cases, c)
	}
	for _, test := range o.Report.Tests {
		c := junitCase{Name: test.Case, Class: test.Test, File: test.File, Line: test.Line}
		add(c, !test.Passed, "not as expected", slices.Clone(test.Details)...)
	}
	for _, group := range finding.Fold(o.Report.Findings) {
		if group.Code != finding.TestFailed {
			c := junitCase{Name: group.Text(), Class: string(group.Code), File: group.File, Line: group.Line}
			fails := finding.AnyAtLeast([]finding.Finding{group.Finding}, o.FailOn)
			add(c, fails, group.Message, string(group.Severity)+": "+group.Text(), group.Hint)
		}
	}
	// CI shows an empty suite as "no tests ran", and one without a failure as a pass.
	if summary := o.summary(o.Layout(o.Report)); len(suite.Cases) == 0 || o.Failed && suite.Failures == 0 {
		add(junitCase{Name: o.Command, Class: "kubectl-sveltos"}, o.Failed, summary, summary)
	}
	if lines := adviceLines(o.Report.Plan); lines != nil {
		add(junitCase{Name: "what to accept", Class: "kubectl-sveltos"}, true, lines[0], lines...)
	}
	suite.Tests = len(suite.Cases)
	text, err := xml.MarshalIndent(struct {
		XMLName xml.Name   `xml:"testsuites"`
		Suite   junitSuite `xml:"testsuite"`
	}{Suite: suite}, "", "  ")
	put(w, xml.Header, string(text), "\n")
	return err
}
