package plan

import (
	"maps"
	"slices"
	"sync"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/diff"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/render"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/rollout"
)

// Describe gives the clusters' changes their diffs. There is one for each distinct pair, and none is worked out until it is read.
func Describe(clusters []Cluster) {
	d := &describer{
		settings:  map[settingsKey]*diff.Diff{},
		resources: map[[2]uintptr]*diff.Diff{},
		values:    map[[2]*render.Unit]*diff.Diff{},
		described: map[*ResourceChange]bool{},
	}
	for _, c := range clusters {
		for i := range c.Changes {
			change := &c.Changes[i]
			secrets := sync.OnceValue(change.secrets)
			change.Settings, change.Releases = d.settingsOf(change), d.releasesOf(change, secrets)
			d.describeResources(change.Resources, secrets)
		}
	}
}

type describer struct {
	settings  map[settingsKey]*diff.Diff
	resources map[[2]uintptr]*diff.Diff
	values    map[[2]*render.Unit]*diff.Diff
	// described has the first item of each list that is done, since clusters share lists.
	described map[*ResourceChange]bool
}

type settingsKey struct {
	before, after *rollout.Profile
	moves         bool
}

// settingsOf compares the placement of a profile that comes or goes, and the other settings of one that stays.
func (d *describer) settingsOf(change *Change) *diff.Diff {
	key := settingsKey{change.Before, change.After, change.Action == Deploy || change.Action == Withdraw || change.Action == Leave}
	if key.before == nil || key.after == nil || key.before.Unreadable || key.after.Unreadable {
		return nil
	}
	if _, known := d.settings[key]; !known && !key.before.SameSpec(key.after) {
		before, after := settings(key.before.Stored, key.after.Stored)
		isOther := func(field string, _ any) bool { return slices.Contains(placement, field) != key.moves }
		maps.DeleteFunc(before, isOther)
		maps.DeleteFunc(after, isOther)
		d.settings[key] = diff.New(before, after)
	} else if !known {
		d.settings[key] = nil
	}
	return d.settings[key]
}

func (d *describer) releasesOf(change *Change, secrets func() diff.Secrets) (releases []ReleaseChange) {
	add := func(old, now *render.Unit) {
		if now.Release == nil || now.Uninstalls() || slices.ContainsFunc(releases, func(r ReleaseChange) bool { return r.Unit == now }) {
			return
		}
		release := ReleaseChange{Namespace: now.Release.Namespace, Name: now.Release.Name, After: chartOf(now), Unit: now}
		var values object.Fields
		if old != nil {
			values, release.Before = old.Release.Values, chartOf(old)
			release.SecretValuesChange = old.Release.SecretValues != now.Release.SecretValues
		}
		key := [2]*render.Unit{old, now}
		if d.values[key] == nil {
			d.values[key] = diff.New(values, now.Release.Values)
		}
		release.Values = d.values[key].Beside(secrets)
		releases = append(releases, release)
	}
	for _, detail := range change.Details {
		if detail.Reason == VersionChanges || detail.Reason == ValuesChange {
			add(detail.Before, detail.After)
		}
	}
	for _, unit := range change.Added {
		add(nil, unit)
	}
	return releases
}

func chartOf(unit *render.Unit) Chart {
	return Chart{Name: unit.Release.Chart, Version: unit.Release.Version}
}

// holdsData are the kinds whose deletion destroys data, or all that is in them.
var holdsData = []object.Kind{
	{Name: "PersistentVolumeClaim"}, {Name: "PersistentVolume"}, {Group: "apps", Name: "StatefulSet"}, namespaceKind, api.CRD,
}

func (d *describer) describeResources(resources []ResourceChange, secrets func() diff.Secrets) {
	if len(resources) == 0 || d.described[&resources[0]] {
		return
	}
	d.described[&resources[0]] = true
	for i := range resources {
		r := &resources[i]
		r.DestroysData = r.Lost() && slices.Contains(holdsData, r.Before.Kind)
		if r.Sensitive {
			continue
		}
		before, after := contentOf(r.Before), contentOf(r.After)
		key := [2]uintptr{before.Address(), after.Address()} // equal texts share their content
		if d.resources[key] == nil {
			d.resources[key] = diff.New(before, after)
		}
		if r.Diff = d.resources[key].Beside(secrets); before != nil && after != nil {
			r.Fields = r.Diff
		}
	}
}

func contentOf(resource *render.Resource) object.Fields {
	if resource == nil {
		return nil
	}
	return resource.Content
}

// secrets returns the values of the Secrets that the change's units deploy, in either state. Those of a
// sensitive unit are left out: whether a text of the change gets hidden would tell if it is a right guess.
func (c *Change) secrets() diff.Secrets {
	var contents []object.Fields
	units := slices.Clone(c.Added)
	for _, detail := range c.Details {
		units = append(units, detail.Before, detail.After)
	}
	for _, r := range c.Resources {
		units = append(units, r.Unit)
		if !r.Sensitive {
			contents = append(contents, contentOf(r.Before))
		}
	}
	seen := map[*render.Unit]bool{nil: true}
	for _, unit := range units {
		if !seen[unit] && !unit.Output().Sensitive {
			for _, resource := range unit.Output().Resources {
				contents = append(contents, resource.Content)
			}
		}
		seen[unit] = true
	}
	return diff.SecretsIn(contents)
}

// added returns the units that the profile did not have.
func (d *delta) added() (units []*render.Unit) {
	for _, detail := range d.details {
		if detail.Reason == UnitAdded {
			units = append(units, detail.After)
		}
	}
	return units
}
