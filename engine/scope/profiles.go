package scope

import (
	"fmt"
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/classify"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/explain"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/rollout"
)

// WithPrerequisites returns the named profiles with all that they depend on, or nil for no names.
func WithPrerequisites(graph *rollout.Graph, names []string) (map[*rollout.Profile]bool, error) {
	if len(names) == 0 {
		return nil, nil
	}
	only := map[*rollout.Profile]bool{}
	var queue []*rollout.Profile
	for _, name := range names {
		named, err := Profiles(graph, name)
		if err != nil {
			return nil, err
		}
		queue = append(queue, named...)
	}
	for ; len(queue) > 0; queue = queue[1:] {
		if p := queue[0]; !only[p] {
			only[p] = true
			queue = append(queue, p.Needs...)
		}
	}
	return only, nil
}

// Profiles returns the profiles that have a name, or whose generator has it.
func Profiles(graph *rollout.Graph, name string) (named []*rollout.Profile, err error) {
	var others []string
	for _, p := range graph.Profiles {
		others = append(others, p.Name)
		if p.IsNamed(name) || p.Generated != nil && p.Generated.By.IsNamed(name) {
			named = append(named, p)
		}
	}
	if named == nil {
		err = fmt.Errorf("no profile in the input is named %q%s", name, phrase.Suggest(name, others))
	}
	return named, err
}

// ProfilesFor is Profiles, less what a generator of that name makes for other clusters.
func ProfilesFor(graph *rollout.Graph, cluster *classify.Cluster, name string) ([]*rollout.Profile, error) {
	named, err := Profiles(graph, name)
	here := graph.For(rollout.NewTarget(cluster.Object, cluster.Now))
	isElsewhere := func(p *rollout.Profile) bool { return !explain.Concerns(p, cluster.Ref, here) }
	if own := slices.DeleteFunc(slices.Clone(named), isElsewhere); len(own) > 0 || err != nil {
		return own, err
	}
	if len(named) == 1 && named[0].IsNamed(name) {
		return named, nil
	}
	return nil, fmt.Errorf("%s generates no profile for %s", named[0].Generated.By, cluster.Ref)
}
