package content

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

// Difference is how a profile's content changes on a cluster, in the user's words.
type Difference struct {
	// Releases are the charts that leave the profile. Another profile may take them over.
	Releases []*Item
	// Withdrawn are the references and resources that leave, and the releases that it uninstalls.
	Withdrawn []string
	Unknown   []string
	Updated   []string
}

// Loses reports whether something leaves, or may.
func (d *Difference) Loses() bool { return len(d.Releases)+len(d.Withdrawn)+len(d.Unknown) > 0 }

// Compare returns what happens when before's content becomes after's.
func Compare(before, after *Content) *Difference {
	c := &comparison{after: after}
	byName := func(items []*Item) map[string]*Item {
		named := make(map[string]*Item, len(items))
		for _, item := range items {
			named[item.Name] = item
		}
		return named
	}
	old, now := byName(before.Items), byName(after.Items)
	for _, item := range after.Items {
		if old[item.Name] == nil {
			c.added = append(c.added, item)
		}
	}
	for _, item := range before.Items {
		if kept := now[item.Name]; old[item.Name] != item {
			continue // the same entry twice
		} else if kept != nil {
			c.changed(item, kept)
		} else {
			c.removed(item)
		}
	}
	for _, item := range c.added {
		if item.Uninstalls() {
			c.Withdrawn = append(c.Withdrawn, item.AsUninstalled())
		} else {
			c.Updated = append(c.Updated, item.Name+" is added")
		}
	}
	if slices.ContainsFunc(after.deletions, func(patch string) bool { return !slices.Contains(before.deletions, patch) }) {
		c.Unknown = append(c.Unknown, "a patch with `$patch: delete` is new or changes, and may take a resource away")
	}
	settings := slices.AppendSeq(slices.Collect(maps.Keys(before.Settings)), maps.Keys(after.Settings))
	slices.Sort(settings)
	for _, name := range slices.Compact(settings) {
		if before.Settings[name] != after.Settings[name] {
			c.Updated = append(c.Updated, name+" changes")
		}
	}
	return &c.Difference
}

type comparison struct {
	Difference
	after *Content
	added []*Item
	// deployed is what the later content deploys through any reference, once that is needed.
	deployed map[placed][]Resource
}

type placed struct {
	object.Ref
	place string
}

func (c *comparison) stillDeployed(item *Item, resource Resource) []Resource {
	if c.deployed == nil {
		c.deployed = map[placed][]Resource{}
		for _, later := range c.after.Items {
			if later.Resources != nil {
				resources, _ := later.Resources()
				for _, r := range resources {
					at := placed{r.identity(), later.Place}
					c.deployed[at] = append(c.deployed[at], r)
				}
			}
		}
	}
	return c.deployed[placed{resource.identity(), item.Place}]
}

// survives reports whether a resource is still deployed wherever it was.
func (c *comparison) survives(item *Item, resource Resource) bool {
	return slices.ContainsFunc(c.stillDeployed(item, resource), func(later Resource) bool {
		return later.Guard == resource.Guard || later.Certain()
	})
}

func (c *comparison) removed(item *Item) {
	// With a name that we cannot expand on either side, an added item may be the same one.
	mayRemain := slices.ContainsFunc(c.added, func(added *Item) bool {
		return (added.Chart == nil) == (item.Chart == nil) && (added.Unresolved || item.Unresolved)
	})
	var resources []Resource
	var err error
	if item.Resources != nil {
		resources, err = item.Resources()
	}
	successor := slices.IndexFunc(c.added, func(added *Item) bool { return added.Family == item.Family && added.Place == item.Place })
	switch {
	case item.Uninstalls():
		c.Updated = append(c.Updated, "the entry that uninstalls "+item.Name+" is taken out")
	case mayRemain:
		c.Unknown = append(c.Unknown, item.Name+" is replaced, and one of the names cannot be expanded here")
	case item.Chart != nil:
		c.Releases = append(c.Releases, item)
	case err != nil && successor >= 0:
		c.Unknown = append(c.Unknown, fmt.Sprintf("%s becomes %s, and %v", item.Name, c.added[successor].Name, err))
	case len(resources) > 0 && !slices.ContainsFunc(resources, func(r Resource) bool { return !c.survives(item, r) }):
		c.Updated = append(c.Updated, item.Name+" is taken out, and its resources stay through another reference")
	default:
		c.Withdrawn = append(c.Withdrawn, item.Name)
	}
}

func (c *comparison) changed(item, later *Item) {
	switch {
	case item.Chart != nil:
		c.changedChart(item, later)
		return
	case item.Revision != later.Revision:
		c.Unknown = append(c.Unknown, item.Name+": its source changes or points elsewhere")
		return
	case item.Source != later.Source || item.Reads != later.Reads || item.inputs != later.inputs || item.inputNames != later.inputNames:
		c.changedResources(item, later)
	case item.candidates != nil && later.candidates != nil:
		c.changedCandidates(item, later)
	}
	if item.values != later.values {
		resources, _ := item.Resources()
		if i := slices.IndexFunc(resources, func(r Resource) bool { return !r.Certain() }); i >= 0 {
			c.Unknown = append(c.Unknown, fmt.Sprintf("%s: its values change, and may decide whether %s stays", item.Name, resources[i].title()))
		}
	}
	if item.Digest != later.Digest {
		c.Updated = append(c.Updated, item.Name+": its settings or values change")
	}
}

func (c *comparison) changedCandidates(item, later *Item) {
	old, now := item.candidates(), later.candidates()
	if old.digest == now.digest {
		return
	}
	kept := map[Resource]bool{}
	for _, r := range now.resources {
		kept[Resource{Ref: r.identity(), Guard: r.Guard}] = true
	}
	if i := slices.IndexFunc(old.resources, func(r Resource) bool { return !kept[Resource{Ref: r.identity(), Guard: r.Guard}] }); i >= 0 {
		c.Unknown = append(c.Unknown, fmt.Sprintf("%s cannot be expanded here, and something that it may name loses %s", item.Name, old.resources[i].title()))
	} else {
		c.Updated = append(c.Updated, item.Name+": something that it may name changes")
	}
}

func (c *comparison) changedChart(item, later *Item) {
	switch old, now := item.Chart, later.Chart; {
	case now.Uninstalls() && !old.Uninstalls():
		c.Withdrawn = append(c.Withdrawn, item.AsUninstalled())
	case old.HelmChartAction != now.HelmChartAction && api.HasVariable(now.HelmChartAction):
		c.Unknown = append(c.Unknown, item.Name+": its helmChartAction is a ${…} that Flux fills in")
	case item.Reads != later.Reads:
		c.Unknown = append(c.Unknown, item.Name+": its name is a template over something that changes")
	case old.ChartVersion != now.ChartVersion:
		c.Updated = append(c.Updated, fmt.Sprintf("%s: %s → %s", item.Name, cmp.Or(old.ChartVersion, "no version"), cmp.Or(now.ChartVersion, "no version")))
	case item.Digest != later.Digest:
		c.Updated = append(c.Updated, item.Name+": its chart, options or values change")
	}
}

func (c *comparison) changedResources(item, later *Item) {
	old, oldErr := item.Resources()
	now, nowErr := later.Resources()
	if item.Source == "" && nowErr == nil { // it did not exist, and so deployed nothing
		oldErr = nil
	}
	if err := cmp.Or(nowErr, oldErr); err != nil {
		c.Unknown = append(c.Unknown, fmt.Sprintf("%s changes, and %v", item.Name, err))
		return
	}
	var doubtful, updated []string
	for _, resource := range old {
		name := resource.title()
		switch survives := c.survives(item, resource); {
		case survives && !resource.mayFollow(item, later):
		case !resource.Literal(), len(c.stillDeployed(item, resource)) > 0, mayBeAmong(resource, old, now):
			doubtful = append(doubtful, name)
		default:
			c.Withdrawn = append(c.Withdrawn, name+" in "+item.Name)
		}
	}
	for _, resource := range now {
		if !slices.Contains(old, resource) {
			updated = append(updated, cmp.Or(strings.Trim(resource.String(), "/"), "a template"))
		}
	}
	switch {
	case doubtful != nil:
		c.Unknown = append(c.Unknown, fmt.Sprintf("%s: a template decides whether %s stays", item.Name, finding.Some(doubtful)))
	case updated != nil:
		c.Updated = append(c.Updated, fmt.Sprintf("%s: %s added or changed", item.Name, finding.Some(updated)))
	case item.Reads != later.Reads:
		c.Updated = append(c.Updated, item.Name+": its templates read something that changes")
	}
}

// mayBeAmong reports whether a literal resource that is gone may be written with a template for its namespace now.
func mayBeAmong(gone Resource, old, now []Resource) bool {
	return slices.ContainsFunc(now, func(r Resource) bool {
		return r.Kind == gone.Kind && r.Name == gone.Name && (!r.Certain() || !gone.Certain()) && !slices.Contains(old, r)
	})
}
