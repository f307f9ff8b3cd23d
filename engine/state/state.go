// Package state takes an Input through the steps that every command shares: it lays the files over the fleet,
// decides the clusters' labels, loads the profiles and adds those that generators make.
package state

import (
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/classify"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/generate"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/rollout"
)

// State is an opened Input with its labels decided.
type State struct {
	*Opened
	Labels *classify.Result
	// Graph is nil for commands that need only labels.
	Graph *rollout.Graph
	// Generated is what its generators make.
	Generated generate.Result
	// AsRead, if set, is the same fleet with its labels as they were read.
	AsRead *State
}

// RolloutOf returns the profiles of a cluster.
func (s *State) RolloutOf(cluster *classify.Cluster) *rollout.Rollout {
	return s.Graph.For(rollout.NewTarget(cluster.Object, cluster.Now))
}

// LabelFindings returns what is wrong with the input and the labels.
func (s *State) LabelFindings() []finding.Finding {
	return slices.Concat(s.Given.Findings, s.Labels.Findings, s.Snapshots.Findings(Objects(s.Labels.Clusters)))
}

// RolloutFindings returns what is wrong between the profiles of each cluster.
func (s *State) RolloutFindings(clusters []*classify.Cluster) (findings []finding.Finding) {
	if !s.Graph.MayClash() {
		return nil
	}
	for _, cluster := range clusters {
		for _, found := range s.RolloutOf(cluster).Findings {
			findings = append(findings, found.On(cluster.Ref))
		}
	}
	return findings
}

// ChainFindings returns what is wrong with the labels, the profiles, and their rollouts on the clusters.
func (s *State) ChainFindings(clusters []*classify.Cluster) []finding.Finding {
	return slices.Concat(s.LabelFindings(), s.Graph.Problems(), s.RolloutFindings(clusters))
}

// Objects returns the clusters as they were read.
func Objects(clusters []*classify.Cluster) []*object.Object {
	objects := make([]*object.Object, len(clusters))
	for i, cluster := range clusters {
		objects[i] = cluster.Object
	}
	return objects
}
