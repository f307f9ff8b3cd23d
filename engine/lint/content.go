package lint

import (
	"context"
	"encoding/binary"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"sync"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/inventory"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/parallel"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/render"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/rollout"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/world"
)

// Content finds the mistakes in what profiles deploy, by rendering it.
type Content struct {
	Renderer *render.Renderer
	World    *world.World
	// Undecided are the labels that a cluster may have although the input does not show it.
	Undecided map[string]bool

	rendered parallel.Memo[*render.Content, *rendered]
	meetings parallel.Memo[string, *meeting]
	inFiles  parallel.Memo[object.Kind, definitions]
	// isValid is by the address of a resource's content, which the renderer keeps.
	isValid parallel.Memo[uintptr, bool]
}

// Site is a cluster, or a stand-in for any that its profiles may go to.
type Site struct {
	// Cluster is "" for a stand-in.
	Cluster string
	// KubeVersion is the cluster's, or "".
	KubeVersion string
	Entries     []*rollout.Entry
	// View is called only if the site has something to render.
	View func() *world.View
}

// Checked is what Check found.
type Checked struct {
	Findings []finding.Finding
	// Unrendered is how many releases and references could be rendered for no site, and so were checked only in part.
	Unrendered int
}

// rendered is one profile's content, on any number of sites.
type rendered struct {
	profile  *rollout.Profile
	content  *render.Content
	mistakes []mistake
	custom   []applied
	crds     definitions
}

// meeting is the contents that are together on any number of sites.
type meeting struct {
	contents  []*rendered
	mistakes  []mistake
	conflicts []finding.Finding
}

// Check returns each mistake once, however many sites have it. It names clusters only for one that no stand-in has.
func (c *Content) Check(ctx context.Context, sites []Site) Checked {
	meetings := make([]*meeting, len(sites))
	var anywhere parallel.Memo[profileAt, *render.Content]
	parallel.Each(len(sites), func(i int) { meetings[i] = c.visit(ctx, sites[i], &anywhere) })
	tally := newTally()
	for i, m := range meetings {
		tally.add(sites[i].Cluster, m)
	}
	findings := slices.Concat(tally.conflicts(), tally.findings(func(m mistake) finding.Finding { return m.locate(ctx, c.World) }))
	return Checked{Findings: findings, Unrendered: tally.unrendered()}
}

type profileAt struct {
	profile     *rollout.Profile
	kubeVersion string
}

// visit renders a site. anywhere has each profile's first content, which is every site's if it read nothing of its cluster.
func (c *Content) visit(ctx context.Context, site Site, anywhere *parallel.Memo[profileAt, *render.Content]) *meeting {
	view := sync.OnceValue(site.View)
	contents, key := make([]*render.Content, len(site.Entries)), make([]byte, 0, 128)
	for i, entry := range site.Entries {
		own := func() *render.Content { return c.Renderer.Render(ctx, view(), entry.Profile) }
		if contents[i] = anywhere.Get(profileAt{entry.Profile, site.KubeVersion}, own); contents[i].Reads.OfCluster() {
			contents[i] = own()
		}
		// The renderer keeps every content, so its address stands for it.
		key = binary.AppendUvarint(key, uint64(reflect.ValueOf(contents[i]).Pointer()))
		key = strconv.AppendBool(key, entry.Hangs == nil)
	}
	return c.meetings.Get(string(key), func() *meeting { return c.meet(site.Entries, contents) })
}

func (c *Content) meet(entries []*rollout.Entry, contents []*render.Content) *meeting {
	m, crds := &meeting{}, definitions{}
	var wishes []inventory.Wish
	for i, entry := range entries {
		r := c.rendered.Get(contents[i], func() *rendered { return c.alone(entry.Profile, contents[i]) })
		m.contents = append(m.contents, r)
		maps.Copy(crds, r.crds)
		if entry.Spec.Has(string(api.Resources)) || entry.Spec.Has(string(api.Kustomize)) {
			wishes = append(wishes, inventory.Wish{Ref: entry.Ref, Profile: entry.Profile, Entry: entry, Units: contents[i].Units})
		}
	}
	for _, r := range m.contents {
		for _, custom := range r.custom {
			m.mistakes = append(m.mistakes, c.invalidFields(r.profile, custom, c.schemaOf(custom, crds))...)
		}
	}
	held := new(inventory.Inventory).Next(wishes)
	m.conflicts = held.Findings(held.Conflicts)
	return m
}

// alone checks a profile's content for all that does not depend on the other profiles.
func (c *Content) alone(p *rollout.Profile, content *render.Content) *rendered {
	r := &rendered{profile: p, content: content, crds: definitions{}}
	for _, unit := range content.Units {
		for _, found := range c.inUnit(p, unit) {
			if found, stands := c.weigh(found); stands {
				r.mistakes = append(r.mistakes, found)
			}
		}
		r.custom = append(r.custom, customResources(unit, r.crds)...)
	}
	r.mistakes = append(r.mistakes, aheadOfCRDs(p, content.Units, func(applied) bool { return false })...)
	return r
}

// weigh tones down a failure that something outside the input may well prevent.
func (c *Content) weigh(found mistake) (_ mistake, stands bool) {
	switch failure := found.failure; {
	case failure == nil:
	case failure.Reason == render.MissingField && c.Undecided[failure.Missing]:
		found.Finding = found.As(finding.Warning)
	case failure.Reason == render.MissingObject:
		field := found.identity().place.Field
		found.Finding = found.place.Say(finding.MissingReference, found.unit, found.text)
		return found, !slices.ContainsFunc(render.References(found.profile), func(r render.Reference) bool {
			return r.Field == field && isLookedUp(r)
		})
	}
	return found, true
}
