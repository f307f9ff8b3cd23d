package engine

import (
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/classify"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/explain"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/health"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/plan"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/property"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/rollout"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/scope"
)

// Report is the result of any command. Every output format is a view of it.
type Report struct {
	APIVersion string            `json:"apiVersion"`
	Kind       string            `json:"kind"`
	Clusters   []Cluster         `json:"clusters"`
	Findings   []finding.Finding `json:"findings"`
	// StandIns are the clusters that a plan's profiles may be on, and that the input lacks.
	StandIns []StandIn `json:"standIns,omitempty"`
	// Plan is set if profileChanges are against an earlier state.
	Plan        *plan.Summary  `json:"plan,omitempty"`
	Explanation []explain.Node `json:"explanation,omitempty"`
	Graph       []GraphNode    `json:"graph,omitempty"`
	Tests       []TestResult   `json:"tests,omitempty"`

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
	// Profiles may be shared between clusters.
	Profiles       []Profile     `json:"profiles,omitempty"`
	ProfileChanges []plan.Change `json:"profileChanges,omitempty"`
	// Deleted is set for a cluster that only the earlier state has.
	Deleted bool `json:"deleted,omitempty"`
	// Properties is set if the cluster's were read, and Unseen says why they were not.
	Properties property.Values `json:"properties,omitzero"`
	Unseen     string          `json:"unseen,omitempty"`

	// Classified is what the entry was made from.
	Classified *classify.Cluster `json:"-"`
}

// StandIn is what changes on clusters that are not known.
type StandIn struct {
	// Clusters says which they are, and Selector is what is known of their labels.
	Clusters       string        `json:"clusters"`
	Selector       string        `json:"selector,omitempty"`
	ProfileChanges []plan.Change `json:"profileChanges"`
}

// Profile is one profile on one cluster.
type Profile struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
	// Wave is absent if the profile waits for ever.
	Wave int `json:"wave,omitempty"`
	// NeededBy is the dependent that brings a profile to a cluster that it does not match.
	NeededBy string `json:"neededBy,omitempty"`
	DryRun   bool   `json:"dryRun,omitempty"`
	// GeneratedBy is the object that makes the profile, and WaitsFor what must happen before it does.
	GeneratedBy string   `json:"generatedBy,omitempty"`
	WaitsFor    []string `json:"waitsFor,omitempty"`
	// May says on what it depends whether the profile is there.
	May    string          `json:"may,omitempty"`
	State  health.State    `json:"state,omitempty"`
	Reason string          `json:"reason,omitempty"`
	Checks []health.Result `json:"checks,omitempty"`
}

func profileOf(entry *rollout.Entry) Profile {
	p := Profile{Kind: entry.Kind.Name, Name: entry.Name, Wave: entry.Wave, DryRun: entry.Spec.DryRun(), Reason: entry.Blocker().String()}
	p.May = entry.Way.Condition()
	if entry.Via != nil {
		p.NeededBy = entry.Via.Name
	}
	if from := entry.Generated; from != nil {
		p.GeneratedBy, p.WaitsFor = from.By.String(), from.WaitsFor
	}
	return p
}

// TestResult is how one case of a user's Test ended.
type TestResult struct {
	Test   string `json:"test"`
	Case   string `json:"case"`
	File   string `json:"file"`
	Line   int    `json:"line"`
	Passed bool   `json:"passed"`
	// Details are the lines of a diff, and of the explanation of what differs.
	Details []string `json:"details,omitempty"`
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
	report := e.NewReport(withoutOthers(all, shown, findings)...)
	report.Clusters = make([]Cluster, len(shown))
	for i, c := range shown {
		report.Clusters[i] = Cluster{
			Kind: c.Kind.Name, Namespace: c.Namespace, Name: c.Name,
			Labels: c.Now, LabelChanges: c.Changes, Classified: c,
		}
	}
	return report
}

// withoutOthers drops the findings on clusters that are not shown.
func withoutOthers(all, shown []*classify.Cluster, findings []finding.Finding) []finding.Finding {
	if len(shown) == len(all) {
		return findings
	}
	hidden := make(map[string]bool, len(all))
	for _, cluster := range all {
		hidden[cluster.String()] = true
	}
	for _, cluster := range shown {
		delete(hidden, cluster.String())
	}
	return slices.DeleteFunc(findings, func(f finding.Finding) bool { return hidden[f.Cluster] })
}

// Add adds findings, and keeps the list tidy.
func (r *Report) Add(findings ...finding.Finding) {
	r.Findings = finding.Tidy(append(r.Findings, findings...), r.disabled)
}

// Cluster returns the one cluster in the report that a name means.
func (r *Report) Cluster(name string) (*Cluster, error) {
	clusters := make([]*classify.Cluster, len(r.Clusters))
	for i := range r.Clusters {
		clusters[i] = r.Clusters[i].Classified
	}
	found, err := scope.Scope{}.One(name, clusters)
	if err != nil {
		return nil, err
	}
	return &r.Clusters[slices.Index(clusters, found)], nil
}
