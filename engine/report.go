package engine

import (
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/classify"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

// Report is the result of any command. Every output format is a view of it.
type Report struct {
	APIVersion string            `json:"apiVersion"`
	Kind       string            `json:"kind"`
	Clusters   []Cluster         `json:"clusters"`
	Findings   []finding.Finding `json:"findings"`
	//REPORT

	disabled []finding.Code
}

// Cluster is one cluster in a Report.
type Cluster struct {
	Kind         string            `json:"kind"`
	Namespace    string            `json:"namespace"`
	Name         string            `json:"name"`
	Labels       map[string]string `json:"labels"`
	LabelChanges []classify.Change `json:"labelChanges,omitempty"`
	// Owners and Conflicts are filled in by Owners.
	Owners    map[string]string   `json:"labelOwners,omitempty"`
	Conflicts []classify.Conflict `json:"labelConflicts,omitempty"`
	//CLUSTER

	// Classified is what the entry was made from.
	Classified *classify.Cluster `json:"-"`
}

// Ref returns the cluster's identity.
func (c *Cluster) Ref() object.Ref { return c.Classified.Ref }

// NewReport returns a report with findings and no clusters.
func (e *Engine) NewReport(findings ...finding.Finding) *Report {
	report := &Report{APIVersion: api.APIVersion, Kind: "Report", Clusters: []Cluster{}, disabled: e.Disable}
	report.Add(findings...)
	return report
}

// report returns a report on the clusters in scope. Findings on other clusters are left out.
func (e *Engine) report(all, shown []*classify.Cluster, findings []finding.Finding) *Report {
	if len(shown) < len(all) {
		inScope := make(map[string]bool, len(shown))
		for _, cluster := range shown {
			inScope[cluster.String()] = true
		}
		findings = slices.DeleteFunc(findings, func(f finding.Finding) bool { return f.Cluster != "" && !inScope[f.Cluster] })
	}
	report := e.NewReport(findings...)
	report.Clusters = make([]Cluster, len(shown))
	for i, c := range shown {
		report.Clusters[i] = Cluster{Kind: c.Kind.Name, Namespace: c.Namespace, Name: c.Name, Labels: c.Now, LabelChanges: c.Changes, Classified: c}
	}
	return report
}

// Add adds findings, and keeps the list tidy.
func (r *Report) Add(findings ...finding.Finding) {
	r.Findings = finding.Tidy(append(r.Findings, findings...), r.disabled)
}
