package view

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/plan"
)

// Plan lays out what changes if the report is against an earlier state, and otherwise the waves.
func Plan(report *engine.Report) Page {
	if report.Plan == nil {
		return waves(report)
	}
	groups, changed := groupBy(report, func(c *engine.Cluster) string { return changeKey(c.ProfileChanges...) }), 0
	var sections []Section
	slices.SortStableFunc(groups, func(a, b alike) int { return a[0].ProfileChanges[0].Gravity() - b[0].ProfileChanges[0].Gravity() })
	for _, group := range groups {
		section := Section{Title: group.title()}
		for i, change := range group[0].ProfileChanges {
			var objects []string
			for _, cluster := range group {
				objects = append(objects, cluster.ProfileChanges[i].Objects...)
			}
			addChange(&section, change, objects, "")
		}
		sections, changed = append(sections, section), changed+len(group)
	}
	if len(groups) > maxGroups {
		sections = []Section{byChange(report)}
	}
	return Page{sections, planSummary(report, changed)}
}

func changeKey(changes ...plan.Change) string {
	var key strings.Builder
	for _, c := range changes {
		key.WriteString(strings.Join(slices.Concat([]string{c.Kind, c.Name, string(c.Action), c.Waits}, c.Withdrawn, c.Details, c.Cause), "\x00") + "\x01")
	}
	return key.String()
}

// byChange lists each distinct change once, for a fleet in which too many clusters differ.
func byChange(report *engine.Report) Section {
	type entry struct {
		plan.Change
		clusters alike
		objects  []string
	}
	var entries []*entry
	index := map[string]*entry{}
	for i := range report.Clusters {
		for _, change := range report.Clusters[i].ProfileChanges {
			key := changeKey(change)
			if index[key] == nil {
				index[key] = &entry{Change: change}
				entries = append(entries, index[key])
			}
			index[key].clusters, index[key].objects = append(index[key].clusters, &report.Clusters[i]), append(index[key].objects, change.Objects...)
		}
	}
	slices.SortStableFunc(entries, func(a, b *entry) int { return plan.InOrder(a.Change, b.Change) })
	section := Section{Title: "By profile"}
	for _, e := range entries {
		addChange(&section, e.Change, e.objects, " on "+e.clusters.title())
	}
	return section
}

func addChange(section *Section, change plan.Change, objects []string, where string) {
	tone := [...]Tone{Bad, Notable, Notable, Notable, Notable, Good}[change.Gravity()]
	name := change.Kind + "/" + change.Name + where
	if change.Waits != "" {
		name += " (not yet: " + change.Waits + ")"
	}
	section.Add(tone, string(change.Action), name)
	for i := 0; change.Action != plan.Withdraw && i < len(change.Withdrawn); i++ {
		section.Add(Bad, "", "withdraws "+change.Withdrawn[i])
	}
	if change.Action == plan.Withdraw && change.Details != nil {
		section.Add(Plain, "", finding.Some(change.Details))
	} else {
		for _, detail := range change.Details {
			section.Add(Plain, "", detail)
		}
	}
	slices.Sort(objects)
	cause := change.Cause
	if objects = slices.Compact(objects); len(objects) > 2 {
		cause = append([]string{fmt.Sprintf("%s, and %d more objects", objects[0], len(objects)-1)}, cause...)
	} else if objects != nil {
		cause = append([]string{strings.Join(objects, ", ")}, cause...)
	}
	for i, step := range cause {
		lead := "      → "
		if i == 0 {
			lead = "because "
		}
		section.Add(Faint, "", lead+step)
	}
}

func planSummary(report *engine.Report, changed int) string {
	relabelled := 0
	for _, cluster := range report.Clusters {
		relabelled += len(cluster.LabelChanges)
	}
	if changed == 0 {
		return fmt.Sprintf("Plan: no profile changes on %s; %s.", finding.Plural(len(report.Clusters), "cluster"), finding.Plural(relabelled, "label change"))
	}
	counts := []string{finding.Plural(report.Plan.Withdrawals, "withdrawal")}
	for _, action := range plan.Actions {
		noun := map[plan.Action]string{plan.Unknown: "unknown", plan.Leave: "left behind", plan.Handover: "handed over", plan.Update: "to update", plan.Deploy: "to deploy"}[action]
		if count := report.Plan.Actions[action]; count > 0 && noun != "" {
			counts = append(counts, strconv.Itoa(count)+" "+noun)
		}
	}
	return fmt.Sprintf("Plan: %s, on %d of %s.", strings.Join(counts, ", "), changed, finding.Plural(len(report.Clusters), "cluster"))
}
