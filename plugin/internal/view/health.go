package view

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/health"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
)

// Health lays out the fleet at a glance, one row for each profile, and then only what is not ready.
func Health(report *engine.Report) Page {
	type profile struct {
		wave int
		name string
	}
	counts := map[profile]map[health.State]int{}
	for _, cluster := range report.Clusters {
		for _, p := range cluster.Profiles {
			key := profile{p.Wave, fullName(p)}
			if counts[key] == nil {
				counts[key] = map[health.State]int{}
			}
			counts[key][p.State]++
		}
	}
	glance := Section{Header: []string{"PROFILE", "WAVE", "READY", "UNHEALTHY", "BLOCKED", "UNKNOWN"}}
	byWave := func(a, b profile) int { return cmp.Or(a.wave-b.wave, strings.Compare(a.name, b.name)) }
	for _, p := range slices.SortedFunc(maps.Keys(counts), byWave) {
		tone, cells := Good, []string{p.name, strconv.Itoa(p.wave)}
		for _, state := range health.States {
			cells = append(cells, strconv.Itoa(counts[p][state]))
			if counts[p][state] > 0 {
				tone = max(tone, stateTone(state))
			}
		}
		glance.Add(tone, cells...)
	}
	sections := []Section{glance}
	for _, group := range groupBy(report, func(c *engine.Cluster) string { return strings.Trim(fmt.Sprint(unready(c).Rows), "[]") }) {
		section := unready(group[0])
		section.Title = group.title()
		sections = append(sections, section)
	}
	return Page{sections, HealthSummary(report)}
}

func stateTone(state health.State) Tone {
	return cmp.Or(map[health.State]Tone{health.Ready: Good, health.Unhealthy: Bad}[state], Notable)
}

func unready(cluster *engine.Cluster) (section Section) {
	for _, p := range cluster.Profiles {
		reason := p.Reason
		if root, _, _ := strings.Cut(reason, ": the check "); p.State == health.Blocked {
			reason = root // which has a row of its own
		}
		if p.State != health.Ready {
			section.Add(stateTone(p.State), string(p.State), p.Name, reason)
		}
	}
	return section
}

// HealthSummary counts the profiles on all clusters by state.
func HealthSummary(report *engine.Report) string {
	counts, total := map[health.State]int{}, 0
	for _, cluster := range report.Clusters {
		for _, p := range cluster.Profiles {
			counts[p.State]++
			total++
		}
	}
	summary := fmt.Sprintf("%d of %s ready on %s",
		counts[health.Ready], phrase.Plural(total, "deployment"), phrase.Plural(len(report.Clusters), "cluster"))
	for _, state := range health.States[1:] {
		if counts[state] > 0 {
			summary += fmt.Sprintf(", %d %s", counts[state], state)
		}
	}
	return summary + "."
}
