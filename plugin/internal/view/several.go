package view

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/plan"
)

// Part is a command's output for one management cluster.
type Part struct {
	Management string
	Output
}

// Merged is the output for several management clusters.
type Merged struct {
	Output
	parts []Part
}

// Merge makes one report of the parts, of which there is at least one.
func Merge(parts []Part) Merged {
	dropUnshared(parts)
	m := Merged{parts[0].Output, parts}
	first := *m.Report
	report := &first
	report.Findings, report.Clusters = slices.Clone(report.Findings), slices.Clone(report.Clusters)
	for _, part := range parts[1:] {
		m.Failed = m.Failed || part.Failed
		report.Add(part.Report.Findings...)
		report.Clusters = append(report.Clusters, part.Report.Clusters...)
		report.Explanation = slices.Concat(report.Explanation, part.Report.Explanation)
		report.Graph = slices.Concat(report.Graph, part.Report.Graph)
		report.Plan = sum(report.Plan, part.Report.Plan)
	}
	m.Report, m.Layout = report, func(*engine.Report) Page { return pageOf(parts) }
	return m
}

// dropUnshared takes away the findings on a gate's settings that some part lacks: an acceptance or a
// protected label need be of use on only one management cluster.
func dropUnshared(parts []Part) {
	isOnSettings := func(f finding.Finding) bool {
		return f.Code == finding.UnusedAcceptance || f.Code == finding.UnknownProtectKey
	}
	// What a message suggests differs between the parts.
	byMessage := map[string][]finding.Finding{}
	for _, part := range parts {
		for _, f := range part.Report.Findings {
			if message, _, _ := strings.Cut(f.Message, "; did you mean"); isOnSettings(f) {
				byMessage[message] = append(byMessage[message], f)
			}
		}
	}
	if len(byMessage) == 0 {
		return
	}
	var shared []finding.Finding
	for _, same := range byMessage {
		if len(same) == len(parts) {
			shared = append(shared, slices.MaxFunc(same, func(a, b finding.Finding) int { return len(a.Message) - len(b.Message) }))
		}
	}
	for i, part := range parts {
		part.Report.Findings = slices.DeleteFunc(part.Report.Findings, isOnSettings)
		part.Report.Add(shared...)
		parts[i].Failed = finding.AnyAtLeast(part.Report.Findings, part.FailOn)
	}
}

func sum(a, b *plan.Summary) *plan.Summary {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	total := &plan.Summary{Actions: map[plan.Action]int{}}
	total.Add(a)
	total.Add(b)
	return total
}

// pageOf puts each section under its management cluster's name, and the summaries after them.
func pageOf(parts []Part) (page Page) {
	summaries := Section{Title: "Management clusters"}
	var total *plan.Summary
	for _, part := range parts {
		own := part.Layout(part.Report)
		for _, section := range own.Sections {
			section.Title = strings.TrimSuffix(part.Management+": "+section.Title, ": ")
			page.Sections = append(page.Sections, section)
		}
		summaries.Add(Plain, part.Management, own.Summary)
		total = sum(total, part.Report.Plan)
	}
	page.Sections = append(page.Sections, summaries)
	page.Summary = phrase.Plural(len(parts), "management cluster") + "."
	if total != nil {
		page.Summary = "Plan: " + withdrawals(total) + " on " + page.Summary + dataLosses(total)
	}
	return page
}

// Write writes the output. In JSON and YAML, each cluster and stand-in names its management cluster.
func (m Merged) Write(to io.Writer, format string) error {
	if format != "json" && format != "yaml" {
		return m.Output.Write(to, format)
	}
	type cluster struct {
		Management string `json:"managementCluster"`
		engine.Cluster
	}
	type standIn struct {
		Management string `json:"managementCluster"`
		engine.StandIn
	}
	report := struct {
		*engine.Report
		Clusters []cluster `json:"clusters"`
		StandIns []standIn `json:"standIns,omitempty"`
	}{Report: m.Report, Clusters: []cluster{}}
	for _, part := range m.parts {
		for _, each := range part.Report.Clusters {
			report.Clusters = append(report.Clusters, cluster{part.Management, each})
		}
		for _, each := range part.Report.StandIns {
			report.StandIns = append(report.StandIns, standIn{part.Management, each})
		}
	}
	return writeData(to, format, report)
}
