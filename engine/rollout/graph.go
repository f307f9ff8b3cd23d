package rollout

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/parallel"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/schema"
)

// Graph is all profiles, with their prerequisites.
type Graph struct {
	// Profiles are in order of wave and name, with those that wait for ever last.
	Profiles []*Profile
	// Sets are the ClusterSets and Sets that profiles name. One that does not exist is nil.
	Sets map[object.Ref]*Set
	// Findings are the faults in dependsOn.
	Findings []finding.Finding

	byRef map[object.Ref]*Profile
	// manual is Sveltos' --auto-deploy-dependencies=false.
	manual bool
	picks  map[object.Ref]picks
	// clusters are those from which the sets have picked.
	clusters map[object.Ref]bool
	matcher  *matcher
}

// Load reads the profiles. With manual, a prerequisite goes only where it matches itself.
func Load(ctx context.Context, from object.Lister, schemas *schema.Catalog, manual bool) (*Graph, error) {
	objects, err := api.ListAll(ctx, from, api.ProfileKinds...)
	if err != nil {
		return nil, err
	}
	objects = slices.DeleteFunc(objects, (*object.Object).Terminating)
	profiles := make([]*Profile, len(objects))
	parallel.Each(len(objects), func(i int) { profiles[i] = Read(ctx, schemas, objects[i]) })
	return Build(ctx, from, profiles, manual)
}

// Build returns the graph of profiles, which it takes over, with the sets that they name.
func Build(ctx context.Context, from object.Lister, profiles []*Profile, manual bool) (*Graph, error) {
	sets := map[object.Ref]*Set{}
	for _, p := range profiles {
		for _, name := range p.Spec.SetRefs {
			set, err := object.Get(ctx, from, p.SetRef(name))
			if err != nil {
				return nil, err
			}
			sets[p.SetRef(name)] = ReadSet(set)
		}
	}
	return newGraph(profiles, sets, manual), nil
}

func newGraph(profiles []*Profile, sets map[object.Ref]*Set, manual bool) *Graph {
	g := &Graph{
		Profiles: profiles,
		Sets:     sets,
		byRef:    make(map[object.Ref]*Profile, len(profiles)),
		picks:    map[object.Ref]picks{},
		manual:   manual,
	}
	for ref, set := range sets {
		g.picks[ref] = statedPicks(set)
	}
	for _, p := range profiles {
		g.byRef[p.Ref] = p
	}
	for _, p := range profiles {
		g.link(p)
	}
	g.order()
	g.matcher = newMatcher(g)
	return g
}

// Of returns the graph of only some profiles, which may come from several graphs. It has no sets.
func (g *Graph) Of(profiles []*Profile) *Graph { return newGraph(unlinked(profiles), nil, g.manual) }

// With returns a graph of other profiles, in which the sets have picked as in this one.
func (g *Graph) With(ctx context.Context, from object.Lister, profiles []*Profile) (*Graph, error) {
	other, err := Build(ctx, from, unlinked(profiles), g.manual)
	if err != nil {
		return nil, err
	}
	maps.Copy(other.picks, g.picks)
	other.clusters, other.matcher = g.clusters, newMatcher(other)
	return other, nil
}

func unlinked(profiles []*Profile) []*Profile {
	copies := make([]*Profile, len(profiles))
	for i, p := range profiles {
		own := *p
		own.Needs, own.Wave, own.Stuck = nil, 0, nil
		copies[i] = &own
	}
	return copies
}

// Profile returns one profile, or nil.
func (g *Graph) Profile(ref object.Ref) *Profile { return g.byRef[ref] }

// Problems returns the findings on the profiles' fields and prerequisites.
func (g *Graph) Problems() []finding.Finding {
	findings := slices.Clone(g.Findings)
	for _, p := range g.Profiles {
		findings = append(findings, p.Shape.Findings...)
	}
	return findings
}

func (g *Graph) link(p *Profile) {
	for i, name := range p.Spec.DependsOn {
		needed := g.byRef[p.Sibling(name)]
		if needed != nil {
			p.Needs = append(p.Needs, needed)
		}
		var found finding.Finding
		switch {
		case needed == nil && api.HasVariable(name):
			continue
		case needed == nil:
			p.Stuck = &Blocker{Reason: MissingPrerequisite, Prerequisite: name}
			found = finding.MissingDependency.New("%s%s", p.Stuck, g.nearest(p, name))
		case needed.Spec.DryRun():
			p.Stuck = &Blocker{Reason: DryRunPrerequisite, Prerequisite: name}
			found = finding.DryRunDependency.New("%s, and is never provisioned", p.Stuck)
		case p.Spec.DryRun() && !g.manual:
			found = finding.DryRunDeploys.New("it is in DryRun mode, but its prerequisite %s is really deployed", name)
		default:
			continue
		}
		g.Findings = append(g.Findings, found.At(p.Object, fmt.Sprintf("spec.dependsOn[%d]", i)))
	}
}

// nearest says what a missing prerequisite's name may have meant.
func (g *Graph) nearest(p *Profile, name string) string {
	var siblings []string
	for _, other := range g.Profiles {
		if other.Name == name {
			return fmt.Sprintf("; there is %s, but dependsOn names only profiles of the same kind and namespace", other.Ref)
		}
		if other.Ref == p.Sibling(other.Name) && other != p {
			siblings = append(siblings, other.Name)
		}
	}
	return phrase.Suggest(name, siblings)
}
