package view

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
)

func waves(report *engine.Report) Page {
	keys := map[*engine.Profile]string{} // clusters share their lists
	groups := groupBy(report, func(c *engine.Cluster) string {
		if len(c.Profiles) == 0 {
			return "none"
		}
		if keys[&c.Profiles[0]] == "" {
			keys[&c.Profiles[0]] = fmt.Sprint(c.Profiles)
		}
		return keys[&c.Profiles[0]]
	})
	var sections []Section
	deployments := 0
	for _, group := range groups {
		sections = append(sections, waveSection(group))
		deployments += len(group) * len(group[0].Profiles)
	}
	if len(groups) > maxGroups {
		sections = []Section{byProfile(groups)}
	}
	summary := fmt.Sprintf("Plan: %s on %s.", phrase.Plural(deployments, "deployment"), phrase.Plural(len(report.Clusters), "cluster"))
	return Page{sections, summary}
}

func waveSection(group alike) Section {
	section := Section{Title: group.title()}
	for _, p := range group[0].Profiles {
		name, wave := p.Name, "wave "+strconv.Itoa(p.Wave)
		if p.DryRun {
			name += " (DryRun)"
		} else if p.NeededBy != "" {
			name += " (for " + p.NeededBy + ")"
		}
		switch {
		case p.GeneratedBy != "" && p.May != "" && p.WaitsFor == nil:
			name += " (" + generatedFrom(p.GeneratedBy, nil) + ", " + p.May + ")"
		case p.GeneratedBy != "":
			name += " (" + generatedFrom(p.GeneratedBy, p.WaitsFor) + ")"
		case p.May != "":
			name += " (" + p.May + ")"
		}
		switch last := len(section.Rows) - 1; {
		case p.Reason != "":
			section.Add(Bad, "stuck", name+": "+p.Reason)
		case last >= 0 && section.Rows[last].Cells[0] == wave:
			section.Rows[last].Cells[1] += ", " + name
		default:
			section.Add(Plain, wave, name)
		}
	}
	if section.Rows == nil {
		section.Add(Faint, "no profiles")
	}
	return section
}

// fullName returns a profile's kind and name, and its generator if it has one.
func fullName(p engine.Profile) string {
	if p.GeneratedBy == "" {
		return p.Kind + "/" + p.Name
	}
	return p.Kind + "/" + p.Name + " (" + generatedFrom(p.GeneratedBy, nil) + ")"
}

func byProfile(groups []alike) Section {
	type row struct {
		wave         int
		name, reason string
	}
	reach := map[row]alike{}
	for _, group := range groups {
		for _, p := range group[0].Profiles {
			key := row{p.Wave, fullName(p), p.Reason}
			reach[key] = append(reach[key], group...)
		}
	}
	section := Section{Header: []string{"WAVE", "PROFILE", "CLUSTERS", ""}}
	for _, r := range slices.SortedFunc(maps.Keys(reach), func(a, b row) int {
		return cmp.Or(a.wave-b.wave, strings.Compare(a.name, b.name), strings.Compare(a.reason, b.reason))
	}) {
		if r.reason != "" {
			section.Add(Bad, "stuck", r.name, strconv.Itoa(len(reach[r])), r.reason)
		} else {
			section.Add(Plain, strconv.Itoa(r.wave), r.name, strconv.Itoa(len(reach[r])), reach[r].names())
		}
	}
	return section
}
