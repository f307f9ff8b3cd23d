// Package rollout works out which profiles Sveltos puts on which cluster, and in what order.
// It takes values and returns values; what changes between two states is package plan's job.
package rollout

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"strconv"
	"sync"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/schema"
)

// Profile is a ClusterProfile or a Profile.
type Profile struct {
	*object.Object
	Spec api.ProfileSpec
	// Stored is the spec as an API server would hold it, with its defaults.
	Stored object.Fields
	Terms  api.Terms
	// Shape has what is wrong with its fields.
	Shape *schema.Checked
	// Unreadable is set if it is so wrong that nobody can tell what it would do.
	Unreadable bool

	// Generated is set for a profile that another object makes.
	Generated *Generated
	// Copies are the ConfigMaps and Secrets that a trigger instantiates for it, by the names of their originals.
	Copies map[object.Ref]*object.Object

	// Needs are its prerequisites that exist.
	Needs []*Profile
	// Wave is one more than its deepest prerequisite's, or 0 if it waits for ever.
	Wave int
	// Stuck says why it waits for ever, wherever it goes.
	Stuck *Blocker

	index int
	// specDigest and contentDigest are worked out when they are first needed.
	specDigest, contentDigest func() string
}

// Read reads one profile, without its prerequisites.
func Read(ctx context.Context, schemas *schema.Catalog, o *object.Object) *Profile {
	p := &Profile{Object: o, Shape: schemas.Read(ctx, o)}
	p.Stored = p.Shape.Spec
	var err error
	var fault *api.FieldError
	typed := p.Stored
	for _, field := range []string{"tier", "continueOnConflict"} {
		if api.HasVariable(typed.String(field)) { // the default stands in for what Flux fills in
			typed = typed.With(nil, field)
		}
	}
	if p.Spec, err = api.Decode[api.ProfileSpec](typed); err != nil {
		if p.Shape.Validate(); !finding.AnyAtLeast(p.Shape.Findings, finding.Error) { // which names the field and its line
			p.Shape.Findings = append(p.Shape.Findings, finding.InvalidField.New("%v", err).At(o, "spec"))
		}
	} else if p.Terms, fault = p.Spec.ClusterSelector.Terms(); fault != nil {
		p.Shape.Findings = append(p.Shape.Findings,
			finding.InvalidField.New("the clusterSelector is invalid: %s", fault.Text).At(o, "spec.clusterSelector"+fault.Field))
	}
	isOld := slices.ContainsFunc(p.Shape.Findings, func(f finding.Finding) bool { return f.Code == finding.OldAPIVersion })
	p.Unreadable = err != nil || fault != nil || isOld
	if p.Unreadable {
		p.Spec, p.Terms = api.ProfileSpec{}, nil
	}
	const defaultTier = 100
	p.Spec.Tier = cmp.Or(p.Spec.Tier, defaultTier)
	p.specDigest = sync.OnceValue(func() string { return object.SemanticHash(p.Stored) + strconv.FormatBool(p.Unreadable) })
	p.contentDigest = sync.OnceValue(func() string {
		content := []any{o.String(), p.Unreadable}
		for _, field := range ContentFields {
			content = append(content, p.Stored[field])
		}
		return object.Digest(content...)
	})
	return p
}

// ContentFields are those of a profile's spec from which its resources are rendered.
var ContentFields = []string{"helmCharts", "policyRefs", "kustomizationRefs", "patches", "patchesFrom", "templateResourceRefs"}

// ContentDigest covers the profile's identity and its ContentFields.
func (p *Profile) ContentDigest() string { return p.contentDigest() }

// SameSpec reports whether Sveltos makes the same of two profiles.
func (p *Profile) SameSpec(other *Profile) bool {
	if p == other {
		return true
	}
	writtenAlike := reflect.DeepEqual(p.Stored, other.Stored) && p.Unreadable == other.Unreadable && len(p.Copies)+len(other.Copies) == 0
	return p.Paused() == other.Paused() && (writtenAlike || p.specDigest() == other.specDigest())
}

// Sibling returns the identity of the profile that a name in dependsOn means.
func (p *Profile) Sibling(name string) object.Ref {
	return object.Ref{Kind: object.Kind{Group: api.ConfigGroup, Name: p.Kind.Name}, Namespace: p.Namespace, Name: name}
}

// SetRef returns the identity of the set that a name in setRefs means.
func (p *Profile) SetRef(name string) object.Ref {
	if p.Namespace != "" {
		return object.Ref{Kind: api.Set, Namespace: p.Namespace, Name: name}
	}
	return object.Ref{Kind: api.ClusterSet, Name: name}
}

// Sees reports whether a cluster is within the profile's reach: a Profile sees only its namespace.
func (p *Profile) Sees(cluster object.Ref) bool {
	return p.Namespace == "" || p.Namespace == cluster.Namespace
}

// Selects reports whether the profile's selector accepts labels. An empty one accepts none.
func (p *Profile) Selects(lookup func(key string) (string, bool)) bool {
	return len(p.Terms) > 0 && p.Terms.Failing(lookup) == nil
}

// ClusterRefs returns the clusters that the profile names. A Profile's are in its own
// namespace, whatever they say.
func (p *Profile) ClusterRefs() []object.Ref {
	refs := make([]object.Ref, len(p.Spec.ClusterRefs))
	for i, named := range p.Spec.ClusterRefs {
		named.Namespace = cmp.Or(p.Namespace, named.Namespace)
		refs[i], _ = named.Ref()
	}
	return refs
}

// Paused reports whether Sveltos leaves the profile alone for now.
func (p *Profile) Paused() bool {
	_, paused := p.Annotation("profile.projectsveltos.io/paused")
	_, pausedAsCluster := p.Annotation("cluster.x-k8s.io/paused")
	return paused || pausedAsCluster
}
