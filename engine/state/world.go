package state

import (
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/rollout"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/world"
)

// NewWorld returns the state as rendering reads it. With asRead, clusters keep the labels that they were read with.
func (s *State) NewWorld(asRead bool) *world.World {
	recorded, _ := s.Given.Fleet.(interface{ Covers(object.Query) bool })
	return &world.World{
		Objects: s.Management,
		Files:   s.Files,
		Sources: s.Given.Sources,
		Covers:  func(query object.Query) bool { return s.Live || recorded != nil && recorded.Covers(query) },
		Labels: func(cluster object.Ref) map[string]string {
			if classified := s.Labels.Cluster(cluster); classified != nil && !asRead {
				return classified.Now
			}
			return nil
		},
	}
}

// Targets returns the clusters as profiles see them.
func (s *State) Targets() []rollout.Target {
	targets := make([]rollout.Target, len(s.Labels.Clusters))
	for i, cluster := range s.Labels.Clusters {
		targets[i] = rollout.NewTarget(cluster.Object, cluster.Now)
	}
	return targets
}
