package rollout

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
)

// order gives each profile its wave, by taking away those that wait for nothing. What is left
// is in a cycle or behind one.
func (g *Graph) order() {
	waiting, dependents := map[*Profile]int{}, map[*Profile][]*Profile{}
	var free []*Profile
	for _, p := range g.Profiles {
		waiting[p] = len(p.Needs)
		if len(p.Needs) == 0 {
			free = append(free, p)
		}
		for _, needed := range p.Needs {
			dependents[needed] = append(dependents[needed], p)
		}
	}
	for ; len(free) > 0; free = free[1:] {
		p := free[0]
		p.takeWave()
		for _, dependent := range dependents[p] {
			waiting[dependent]--
			if waiting[dependent] == 0 {
				free = append(free, dependent)
			}
		}
	}
	g.findCycles(func(p *Profile) bool { return waiting[p] > 0 })
	slices.SortFunc(g.Profiles, byWave)
	for i, p := range g.Profiles {
		p.index = i
	}
}

func (p *Profile) takeWave() {
	deepest := 0
	for _, needed := range p.Needs {
		deepest = max(deepest, needed.Wave)
		p.Stuck = cmp.Or(p.Stuck, needed.Stuck.Behind(needed.Name))
	}
	if p.Stuck == nil {
		p.Wave = deepest + 1
	}
}

// findCycles follows prerequisites from each profile that is left, until it meets its own path.
func (g *Graph) findCycles(isLeft func(*Profile) bool) {
	visited := map[*Profile]bool{}
	for _, p := range g.Profiles {
		var path []*Profile
		for ; isLeft(p) && !visited[p]; p = p.Needs[slices.IndexFunc(p.Needs, isLeft)] {
			visited[p] = true
			path = append(path, p)
		}
		if start := slices.Index(path, p); start >= 0 {
			g.reportCycle(path[start:])
			path = path[:start]
		}
		for _, behind := range path {
			behind.Stuck = p.Stuck.Behind(p.Name)
		}
	}
}

func (g *Graph) reportCycle(cycle []*Profile) {
	var names []string
	for _, p := range append(slices.Clone(cycle), cycle[0]) {
		p.Stuck = &Blocker{Reason: InCycle}
		names = append(names, p.Name)
	}
	field := fmt.Sprintf("spec.dependsOn[%d]", slices.Index(cycle[0].Spec.DependsOn, names[1]))
	found := finding.DependencyCycle.New("dependsOn forms a cycle: %s", strings.Join(names, " → "))
	g.Findings = append(g.Findings, found.At(cycle[0].Object, field))
}

func byWave(a, b *Profile) int {
	if (a.Wave == 0) != (b.Wave == 0) {
		return b.Wave - a.Wave
	}
	return cmp.Or(a.Wave-b.Wave, byName(a, b), a.Compare(b.Ref))
}
