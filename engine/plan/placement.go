package plan

import (
	"fmt"
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/rollout"
)

// placement is what is known of where the earlier state's profiles are.
type placement struct {
	graph *rollout.Graph
	// onStage is what may be on a known cluster.
	onStage map[object.Ref]bool
	// unplaced says why a profile may be on a cluster although no rollout shows it.
	unplaced map[object.Ref]string
	// variableKeys are the labels whose value has a ${…} on some cluster.
	variableKeys map[string]bool
	seen         map[[2]*rollout.Rollout]bool
}

func (p *planner) place(clusters []Cluster, partial bool) *placement {
	placed := &placement{
		graph: p.before.Graph, onStage: map[object.Ref]bool{}, unplaced: map[object.Ref]string{},
		variableKeys: map[string]bool{}, seen: map[[2]*rollout.Rollout]bool{},
	}
	for _, c := range clusters {
		if c.Before != nil {
			placed.addCluster(p.before.sideOf(c.Before), p.opaque, !partial)
		}
	}
	for _, pair := range p.opaque {
		if o := pair.before; o != nil && placed.onStage[o.Ref] && o.picked == nil && o.subject.Spec != nil {
			placed.doubtPrerequisites(o.Ref, o.subject.Spec.DependsOn)
		}
	}
	for _, profile := range placed.graph.Profiles {
		if api.HasVariable(fmt.Sprint(profile.Namespace, profile.Spec.ClusterRefs, profile.Spec.SetRefs, profile.Spec.DependsOn)) {
			placed.doubt(profile.Ref, "it has a ${…} that Flux fills in")
		} else if slices.ContainsFunc(profile.Terms, func(term api.Term) bool { return placed.variableKeys[term.Key] }) {
			placed.doubt(profile.Ref, "it selects by a label with a ${…} that Flux fills in")
		}
	}
	return placed
}

func (p *placement) addCluster(s side, opaques []*opaquePair, hasFleet bool) {
	stored := s.rollout
	if hasFleet && len(s.cluster.Changes) > 0 && !s.AsRead {
		stored = p.graph.For(rollout.NewTarget(s.cluster.Object, s.cluster.Labels()))
	}
	if pair := [2]*rollout.Rollout{s.rollout, stored}; !p.seen[pair] {
		p.seen[pair] = true
		for _, entry := range s.rollout.Entries {
			p.onStage[entry.Ref] = true
		}
		for _, entry := range stored.Entries {
			if s.rollout.Entry(entry.Ref) == nil {
				p.doubt(entry.Ref, "it selects by labels that the fleet has and the earlier files do not give")
			}
		}
	}
	for key, value := range s.Target.Labels {
		if api.HasVariable(value) {
			p.variableKeys[key] = true
		}
	}
	for _, pair := range opaques {
		if o := pair.before; o != nil && !p.onStage[o.Ref] && o.mayReach(s) {
			p.onStage[o.Ref] = true
		}
	}
}

func (p *placement) doubt(ref object.Ref, why string) {
	if profile := p.graph.Profile(ref); profile != nil && p.unplaced[ref] == "" {
		p.unplaced[ref] = why
		p.doubtPrerequisites(ref, profile.Spec.DependsOn)
	}
}

// doubtPrerequisites takes those of a profile, or of something that generates ClusterProfiles.
func (p *placement) doubtPrerequisites(of object.Ref, names []string) {
	for _, name := range names {
		needed := object.Ref{Kind: api.ClusterProfile, Name: name}
		if profile := p.graph.Profile(of); profile != nil {
			needed = profile.Sibling(name)
		}
		p.doubt(needed, "it is a prerequisite of "+of.String())
	}
}
