package plan

import (
	"maps"
	"slices"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/rollout"
)

var (
	// placement are the fields that say where a profile goes, which shows in its coming and going.
	placement = []string{"clusterSelector", "clusterRefs", "setRefs"}
	// unitLists are the fields whose entries are units.
	unitLists = []string{"helmCharts", "policyRefs", "kustomizationRefs"}
	// identityFields say which unit an entry is.
	identityFields = []string{"releaseNamespace", "releaseName", "kind", "namespace", "name", "path", "targetNamespace"}
	// renderedFields of a release show in its ReleaseChange.
	renderedFields = []string{"chartName", "chartVersion", "values", "valuesFrom"}
)

// settingChanges returns the fields that differ, apart from placement.
func settingChanges(old, now *rollout.Profile) (details []Detail) {
	before, after := settings(old.Stored, now.Stored)
	fields := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(fields)
	for _, field := range slices.Compact(fields) {
		if !slices.Contains(placement, field) {
			details = append(details, Detail{Reason: SettingChanges, Setting: field})
		}
	}
	return details
}

// settings returns the fields of two specs that differ. Of the entries that are units it has only
// the options of those that both specs have, since the rest shows as releases and resources.
func settings(old, now object.Fields) (before, after object.Fields) {
	before, after = object.Fields{}, object.Fields{}
	maps.Copy(before, old)
	maps.Copy(after, now)
	for _, list := range unitLists {
		before[list], after[list] = sharedOptions(old.Maps(list), now.Maps(list))
	}
	for _, field := range slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after)) {
		if object.Equivalent(before[field], after[field]) {
			delete(before, field)
			delete(after, field)
		}
	}
	return before, after
}

// sharedOptions returns the options that differ, of each entry that both lists have, by the entry's name.
func sharedOptions(old, now []object.Fields) (before, after map[string]any) {
	before, after = map[string]any{}, map[string]any{}
	earlier, later := optionsByName(old), optionsByName(now)
	for name, options := range later {
		if was, shared := earlier[name]; shared && !object.Equivalent(was, options) {
			before[name], after[name] = was, options
		}
	}
	return before, after
}

func optionsByName(entries []object.Fields) map[string]map[string]any {
	byName := make(map[string]map[string]any, len(entries))
	for _, entry := range entries {
		var name []string
		options := maps.Clone(entry)
		for _, field := range identityFields {
			if text := entry.String(field); text != "" {
				name = append(name, text)
			}
			delete(options, field)
		}
		if entry["releaseName"] != nil {
			maps.DeleteFunc(options, func(field string, _ any) bool { return slices.Contains(renderedFields, field) })
		}
		byName[strings.Join(name, "/")] = options
	}
	return byName
}
