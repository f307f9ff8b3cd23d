package rollout

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/schema"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/template"
)

// Generated says what a profile is made from.
type Generated struct {
	// By is the EventTrigger, ClusterPromotion, MultiClusterService or ClusterDeployment.
	By object.Ref
	// Cluster is the one that it is made for, and Terms are those by which the generator selects that.
	// Cluster is empty where it is not known, or plays no part.
	Cluster object.Ref
	Terms   api.Terms
	// Source is a trigger's EventSource, and Events are those of its objects that are known.
	Source object.Ref
	Events []object.Ref
	// Stage is a promotion's, and Position its place among the stages, from 1.
	Stage    string
	Position int
	// WaitsFor is what must happen before it is made or updated, in order.
	WaitsFor []string
	// Way is the most certain one by which it can come to a cluster.
	Way Way
	// Inputs are the objects that went into it, the generator first.
	Inputs []*object.Object
	// Outcomes has, by the marker that stands for a template's output in the profile's Copies, what that may come to.
	Outcomes map[string]func() []template.Outcome
	// Observed is set if the profile is the fleet's own, and not our prediction of it.
	Observed bool
}

// Unnamed returns the identity of a profile whose real name cannot be foretold. Reports call it by
// title, which its counterparts on other clusters share, so that equal changes are shown once.
// instance tells it from those, as part of the group, which no report prints.
func Unnamed(kind object.Kind, namespace, title, instance string) object.Ref {
	kind.Group += "/" + instance
	return object.Ref{Kind: kind, Namespace: namespace, Name: title}
}

// IsUnnamed reports whether the profile's name is one that Unnamed made up.
func (p *Profile) IsUnnamed() bool { return p.Generated != nil && p.Kind.Group != api.ConfigGroup }

// Predict returns the profile that a generator makes. Findings on its fields are the generator's, unless it cannot be read.
func Predict(ctx context.Context, schemas *schema.Catalog, ref object.Ref, o *object.Object, from *Generated) *Profile {
	p := Read(ctx, schemas, o)
	o.Ref, p.Generated = ref, from
	if !p.Unreadable {
		p.Shape.Findings = nil
	}
	p.Shape.Findings = slices.DeleteFunc(p.Shape.Findings, func(f finding.Finding) bool { return f.Code == finding.UnknownField })
	return p
}

// SetCopies gives a new profile its Copies, which are then part of its spec and its content.
func (p *Profile) SetCopies(copies map[object.Ref]*object.Object) {
	if len(copies) == 0 {
		return
	}
	p.Copies = copies
	var digests []string
	for _, ref := range slices.SortedFunc(maps.Keys(copies), object.Ref.Compare) {
		digests = append(digests, ref.String(), p.CopyDigest(ref))
	}
	spec, content := p.specDigest, p.contentDigest
	p.specDigest = sync.OnceValue(func() string { return object.Digest(spec(), digests) })
	p.contentDigest = sync.OnceValue(func() string { return object.Digest(content(), digests) })
}

// CopyDigest covers one of the profile's Copies.
func (p *Profile) CopyDigest(original object.Ref) string {
	held := p.Copies[original]
	return object.Digest(held.Content["data"], held.Content.Get("metadata", "annotations"), held.Origin.InCluster)
}

// Observed returns the fleet's profile as one that a generator has made.
func (p *Profile) Observed(from Generated) *Profile {
	observed := *p
	from.Observed, from.Way = true, Direct
	observed.Generated = &from
	return &observed
}

func (p *Profile) bestWay() Way {
	if p.Generated == nil {
		return Direct
	}
	return p.Generated.Way
}

// isPredicted reports whether we made up the profile, or the dependent that brings it.
func (e *Entry) isPredicted() bool {
	return e.Generated != nil && !e.Generated.Observed || e.Via != nil && !e.Way.Certain() && e.Via.isPredicted()
}

// byName keeps the stages of a promotion together and in order.
func byName(a, b *Profile) int {
	place := func(p *Profile) (string, int) {
		if p.Generated != nil && p.Generated.Stage != "" {
			return p.Generated.By.Name, p.Generated.Position
		}
		return p.Name, 0
	}
	first, firstStage := place(a)
	second, secondStage := place(b)
	return cmp.Or(strings.Compare(first, second), firstStage-secondStage)
}
