package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/diff"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/plan"
)

// How much of one change the short form shows.
const (
	mostWithdrawals = 20
	mostSettings    = 8
	mostValues      = 6
	mostResources   = 8
	mostFields      = 4
)

// line is one line of a change. The line of a field has its values apart, so that they are cut to length last.
type line struct {
	tone                Tone
	text, before, after string
}

// telling puts one change into lines.
type telling struct {
	*plan.Change
	// withFields is not set where whole diffs follow.
	withFields bool
	lines      []line
}

func (t *telling) add(tone Tone, text string) {
	t.lines = append(t.lines, line{tone: tone, text: text})
}

// tell returns the lines of a change, from its profile's name up to its cause.
func tell(change *plan.Change, withFields bool) []line {
	t := &telling{Change: change, withFields: withFields}
	name := t.Kind + "/" + t.Name
	if t.Action == plan.Withdraw {
		name += inBrackets(gateNote(change, t.Withdrawn[0]))
	}
	if waits := t.Waits.String(); waits != "" {
		name += " (not yet: " + waits + ")"
	}
	t.add([...]Tone{Bad, Notable, Notable, Notable, Notable, Good}[t.Rank()], name)
	if !t.May.IsZero() {
		t.add(Notable, "only "+t.May.String())
	}
	t.losses()
	t.fields("", t.Settings.Fields(), mostSettings)
	for _, detail := range t.Details {
		if !t.isToldElsewhere(detail) {
			t.add(Plain, detail.String())
		}
	}
	for _, unit := range unitsOf(change) {
		t.unit(unit)
	}
	return t.lines
}

func inBrackets(text string) string {
	if text == "" {
		return ""
	}
	return " (" + text + ")"
}

// gateNote says what the gate makes of a withdrawal, if that is not simply to count it.
func gateNote(change *plan.Change, w plan.Withdrawal) string {
	accepted := change.Accepted[w.String()]
	switch {
	case change.Protected && (accepted == nil || accepted.Commit != ""):
		return "protected"
	case accepted != nil:
		return "accepted by " + accepted.Source()
	}
	return ""
}

func (t *telling) losses() {
	if data := namesOf(t.Resources, func(r plan.ResourceChange) bool { return r.DestroysData }); data != nil {
		t.add(Bad, "DESTROYS DATA: "+phrase.Some(data))
	}
	for i := 0; t.Action != plan.Withdraw && i < len(t.Withdrawn); i++ {
		if i == mostWithdrawals {
			t.add(Bad, fmt.Sprintf("and %d more; -o json lists them all", len(t.Withdrawn)-i))
			break
		}
		t.add(Bad, "withdraws "+t.Withdrawn[i].String()+inBrackets(gateNote(t.Change, t.Withdrawn[i])))
	}
	if units := leavingUnits(t.Change); units != nil {
		t.add(Plain, phrase.Some(units))
	}
	var lost []string
	for _, w := range t.Withdrawn {
		if w.Resource == nil {
			lost = append(lost, namesOf(t.LostWith(w), func(r plan.ResourceChange) bool { return !r.DestroysData })...)
		}
	}
	if lost != nil {
		t.add(Bad, "deletes "+phrase.Some(lost))
	}
}

func leavingUnits(change *plan.Change) (units []string) {
	for _, detail := range change.Details {
		if detail.Reason == plan.UnitLeaves {
			units = append(units, detail.String())
		}
	}
	return units
}

func namesOf(resources []plan.ResourceChange, wanted func(plan.ResourceChange) bool) (names []string) {
	for _, r := range resources {
		if wanted(r) {
			names = append(names, r.Ref().String())
		}
	}
	return names
}

func (t *telling) isToldElsewhere(detail plan.Detail) bool {
	if detail.Reason == plan.SettingChanges {
		return slices.ContainsFunc(t.Settings.Fields(), func(f diff.Field) bool { return strings.HasPrefix(f.Path, detail.Setting) })
	}
	return detail.Reason == plan.UnitLeaves || headsUnit(detail)
}

func headsUnit(detail plan.Detail) bool {
	return slices.Contains([]plan.DetailReason{plan.UnitAdded, plan.VersionChanges, plan.ValuesChange, plan.UnitChanges}, detail.Reason)
}

// unitChange is what comes or changes in one release or reference.
type unitChange struct {
	name, title string
	release     plan.ReleaseChange
	resources   []plan.ResourceChange
}

func unitsOf(change *plan.Change) (units []*unitChange) {
	of := func(name string) *unitChange {
		at := slices.IndexFunc(units, func(u *unitChange) bool { return u.name == name })
		if at < 0 {
			at = len(units)
			units = append(units, &unitChange{name: name})
		}
		return units[at]
	}
	for _, release := range change.Releases {
		unit := of(release.Unit.Name)
		unit.release = release
		if release.Before == (plan.Chart{}) {
			unit.title = strings.TrimSpace(unit.name + ": installs " + release.After.Name + " " + release.After.Version)
		}
	}
	for _, detail := range change.Details {
		if headsUnit(detail) && detail.Resources == nil {
			unit := of(detail.After.Name)
			unit.title = cmp.Or(unit.title, detail.String())
		}
	}
	for _, r := range change.Resources {
		if !r.Lost() || r.Fields != nil && !r.Fields.IsZero() {
			unit := of(r.Unit.Name)
			unit.resources = append(unit.resources, r)
		}
	}
	return units
}

func (t *telling) unit(unit *unitChange) {
	t.add(Plain, cmp.Or(unit.title, unit.name))
	if unit.release.Before != (plan.Chart{}) {
		t.fields("  values ", unit.release.Values.Fields(), mostValues)
	}
	if unit.release.SecretValuesChange {
		t.add(Notable, "  values from a Secret change")
	}
	if created := namesOf(unit.resources, func(r plan.ResourceChange) bool { return r.Action == plan.CreateResource }); created != nil {
		t.add(Good, "  creates "+phrase.Some(created))
	}
	if hidden := namesOf(unit.resources, func(r plan.ResourceChange) bool { return r.Sensitive && r.Before != nil }); hidden != nil {
		t.add(Plain, "  changes "+phrase.Some(hidden)+" (hidden: made from a Secret)")
	}
	edited := slices.DeleteFunc(slices.Clone(unit.resources), func(r plan.ResourceChange) bool { return r.Fields == nil })
	relabelled := namesOf(edited, onlyVersionLabels)
	t.edits(slices.DeleteFunc(edited, onlyVersionLabels))
	if relabelled != nil {
		t.add(Faint, "  changes only the version labels of "+phrase.Plural(len(relabelled), "resource"))
	}
}

// edits adds the fields of the first few resources. Those whose fields change alike are named together.
func (t *telling) edits(resources []plan.ResourceChange) {
	var distinct [][]diff.Field
	var others []string
	names := map[string][]string{}
	for _, r := range resources {
		fields := byInterest(r.Fields.Fields())
		key := diff.JSON(fields)
		if names[key] == nil && len(distinct) == mostResources {
			others = append(others, r.Ref().String())
			continue
		}
		if names[key] == nil {
			distinct = append(distinct, fields)
		}
		names[key] = append(names[key], r.Ref().String())
	}
	for _, fields := range distinct {
		t.add(Plain, "  changes "+phrase.Some(names[diff.JSON(fields)]))
		t.fields("    ", fields, mostFields)
	}
	if others != nil {
		t.add(Plain, "  also changes "+phrase.Some(others))
	}
}

// isVersionLabel reports whether a field is one of the labels that a chart's new version changes on all its resources.
func isVersionLabel(f diff.Field) bool {
	_, key, _ := strings.Cut(f.Path, "metadata.labels")
	return f.Action == diff.Change && (key == `["helm.sh/chart"]` || key == `["app.kubernetes.io/version"]` || key == ".chart")
}

func onlyVersionLabels(r plan.ResourceChange) bool {
	return r.Unit.Release != nil && !r.Fields.IsZero() && len(slices.DeleteFunc(slices.Clone(r.Fields.Fields()), isVersionLabel)) == 0
}

// byInterest puts metadata last, and leaves out version labels where more changes.
func byInterest(fields []diff.Field) []diff.Field {
	others := slices.DeleteFunc(slices.Clone(fields), isVersionLabel)
	if len(others) == 0 {
		return fields
	}
	inMetadata := func(f diff.Field) bool { return strings.Contains(f.Path, "metadata.") }
	slices.SortStableFunc(others, func(a, b diff.Field) int { return firstIf(inMetadata(b), inMetadata(a)) })
	return others
}

// firstIf orders that of two things first for which a condition holds.
func firstIf(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}
