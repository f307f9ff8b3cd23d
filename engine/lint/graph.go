package lint

import (
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/rollout"
)

// prerequisites warns, in one finding, of those that count as ready as soon as they are applied.
func prerequisites(profiles []*rollout.Profile, dependents map[*rollout.Profile][]string) []finding.Finding {
	var each []finding.Finding
	for _, p := range profiles {
		hasContent := len(p.Spec.HelmCharts)+len(p.Spec.PolicyRefs)+len(p.Spec.KustomizationRefs) > 0
		if dependents[p] != nil && hasContent && len(p.Spec.ValidateHealths) == 0 && !waitsItself(p) {
			each = append(each, finding.UngatedPrerequisite.New("it is a prerequisite of %s and has no validateHealths, "+
				"so it counts as ready as soon as it is applied", phrase.Some(dependents[p])).At(p.Object, "spec"))
		}
	}
	return foldAll(each, "%d prerequisites have no validateHealths, so each counts as ready as soon as it is applied: %s")
}

// waitsItself reports whether all that a profile deploys is charts for which Helm waits.
func waitsItself(p *rollout.Profile) bool {
	hurries := func(chart object.Fields) bool {
		return !chart.Bool("options", "wait") && !chart.Bool("options", "atomic")
	}
	return len(p.Spec.PolicyRefs)+len(p.Spec.KustomizationRefs) == 0 && !slices.ContainsFunc(p.Stored.Maps("helmCharts"), hurries)
}

// unused names, in one finding, the profiles that nothing brings to any cluster.
func unused(profiles []*rollout.Profile, dependents map[*rollout.Profile][]string) []finding.Finding {
	var each []finding.Finding
	for _, p := range profiles {
		if len(p.Terms)+len(p.Spec.ClusterRefs)+len(p.Spec.SetRefs)+len(dependents[p]) == 0 && !p.Unreadable {
			each = append(each, finding.UnusedProfile.New("it selects no cluster, and no profile here depends on it").At(p.Object, "spec"))
		}
	}
	return foldAll(each, "%d profiles select no cluster, and no profile here depends on them: %s")
}

func dependentsIn(graph *rollout.Graph) map[*rollout.Profile][]string {
	dependents := map[*rollout.Profile][]string{}
	for _, p := range graph.Profiles {
		for _, needed := range p.Needs {
			dependents[needed] = append(dependents[needed], p.Name)
		}
	}
	return dependents
}

// Alike groups the profiles that go to the same clusters because they have the same selector. One without is alone.
func Alike(profiles []*rollout.Profile) (groups [][]*rollout.Profile) {
	index := map[string]int{}
	for _, p := range profiles {
		key := p.Namespace + "/" + p.Terms.String()
		if at, known := index[key]; known && len(p.Terms) > 0 {
			groups[at] = append(groups[at], p)
		} else {
			index[key], groups = len(groups), append(groups, []*rollout.Profile{p})
		}
	}
	return groups
}

// certainClashes finds, where no cluster is known, the profiles that claim one release wherever they go.
func (l *Linter) certainClashes() (findings []finding.Finding) {
	if len(l.Clusters) > 0 || !l.Graph.MayClash() {
		return nil
	}
	for _, profiles := range Alike(l.Graph.Profiles) {
		if len(profiles[0].Terms) > 0 {
			findings = append(findings, l.Graph.Together(profiles).Findings...)
		}
	}
	return slices.DeleteFunc(findings, func(f finding.Finding) bool { return f.Code == finding.PrerequisiteAbsent })
}
