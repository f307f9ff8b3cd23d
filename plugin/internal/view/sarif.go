package view

import (
	"net/url"
	"slices"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
)

// The part of SARIF 2.1.0 that code scanning reads.
type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver struct {
				Name    string      `json:"name"`
				Version string      `json:"version"`
				Rules   []sarifRule `json:"rules"`
			} `json:"driver"`
		} `json:"tool"`
		Results []sarifResult `json:"results"`
	}
	sarifRule struct {
		ID          string    `json:"id"`
		Description sarifText `json:"shortDescription"`
		Help        sarifText `json:"help"`
	}
	sarifText struct {
		Text string `json:"text"`
	}
	sarifResult struct {
		RuleID    string          `json:"ruleId"`
		Level     string          `json:"level"`
		Message   sarifText       `json:"message"`
		Locations []sarifLocation `json:"locations,omitempty"`
	}
	sarifLocation struct {
		Physical struct {
			Artifact struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region struct {
				StartLine int `json:"startLine"`
			} `json:"region"`
		} `json:"physicalLocation"`
	}
)

func (o Output) sarif() sarifLog {
	run := sarifRun{Results: []sarifResult{}}
	driver := &run.Tool.Driver
	driver.Name, driver.Version, driver.Rules = "kubectl-sveltos", engine.Version(), []sarifRule{}
	// In a SARIF message, brackets make a link and braces a placeholder.
	plain := strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, "{", "{{", "}", "}}")
	for _, group := range finding.Fold(o.Report.Findings) {
		result := sarifResult{RuleID: string(group.Code), Level: string(group.Severity)}
		if group.Severity == finding.Info {
			result.Level = "note"
		}
		result.Message.Text = plain.Replace(phrase.Printable(group.Sentence()))
		if path := repositoryPath(group.File); path != "" {
			var location sarifLocation
			location.Physical.Artifact.URI, location.Physical.Region.StartLine = (&url.URL{Path: path}).String(), max(group.Line, 1)
			result.Locations = []sarifLocation{location}
		}
		run.Results = append(run.Results, result)
		if rule := group.Code.Rule(); !slices.ContainsFunc(driver.Rules, func(r sarifRule) bool { return r.ID == result.RuleID }) {
			driver.Rules = append(driver.Rules, sarifRule{result.RuleID, sarifText{rule.Cause}, sarifText{rule.Fix}})
		}
	}
	return sarifLog{Schema: "https://json.schemastore.org/sarif-2.1.0.json", Version: "2.1.0", Runs: []sarifRun{run}}
}
