package engine

import (
	"context"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/rollout"
)

// GraphNode is one profile in the dependency graph.
type GraphNode struct {
	// ID is Kind/name, or Kind/namespace/name.
	ID        string   `json:"id"`
	Name      string   `json:"name"`
	Wave      int      `json:"wave,omitempty"`
	DependsOn []string `json:"dependsOn,omitempty"`
	// Clusters is how many of those in scope it goes to.
	Clusters int `json:"clusters"`
	// GeneratedBy is the object that makes the profile, and WaitsFor what must happen before it does.
	GeneratedBy string   `json:"generatedBy,omitempty"`
	WaitsFor    []string `json:"waitsFor,omitempty"`
	// Missing is set for a prerequisite that does not exist, and Stuck says why one that does waits for ever.
	Missing bool   `json:"missing,omitempty"`
	Stuck   string `json:"stuck,omitempty"`
}

// Graph returns the dependency graph: of all profiles, or with a scope, of those on its clusters.
func (e *Engine) Graph(ctx context.Context, input Input) (*Report, error) {
	s, shown, err := e.loader().Matched(ctx, input)
	if err != nil {
		return nil, err
	}
	report := e.report(s.Labels.Clusters, shown, s.ChainFindings(shown))
	listProfiles(s, report)
	sharing, reach := map[*rollout.Rollout]int{}, map[*rollout.Profile]int{}
	for _, cluster := range shown {
		sharing[s.RolloutOf(cluster)]++
	}
	for r, clusters := range sharing {
		for _, entry := range r.Entries {
			reach[entry.Profile] += clusters
		}
	}
	drawn, position := map[string]bool{}, map[string]int{}
	var absent []GraphNode
	for _, p := range s.Graph.Profiles {
		if reach[p] == 0 && (e.Scope.ByName() || e.Scope.Selector != nil) {
			continue
		}
		if drawn[p.String()] { // a generator's profiles for several clusters
			report.Graph[position[p.String()]].Clusters += reach[p]
			continue
		}
		position[p.String()] = len(report.Graph)
		n := GraphNode{ID: p.String(), Name: p.Path(), Wave: p.Wave, Clusters: reach[p], Stuck: p.Stuck.String()}
		if from := p.Generated; from != nil {
			n.GeneratedBy, n.WaitsFor = from.By.String(), from.WaitsFor
		}
		for _, name := range p.Spec.DependsOn {
			needed := p.Sibling(name)
			n.DependsOn = append(n.DependsOn, needed.String())
			if reach[s.Graph.Profile(needed)] == 0 {
				absent = append(absent, GraphNode{ID: needed.String(), Name: needed.Path(), Missing: true})
			}
		}
		report.Graph = append(report.Graph, n)
		drawn[n.ID] = true
	}
	for _, n := range absent {
		if !drawn[n.ID] {
			report.Graph = append(report.Graph, n)
			drawn[n.ID] = true
		}
	}
	return report, nil
}
