package render

import (
	"context"
	"fmt"
	"hash/maphash"
	"slices"
	"sync"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/parallel"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/rollout"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/script"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/template"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/world"
)

// Renderer renders profiles, and does each piece of work once. It is safe for concurrent use.
//
// It works in two stages. The first is cheap: it looks references up and runs Sveltos' templates,
// and all reading happens there. The second parses, patches, builds and runs Helm, only for the
// units whose Output is asked for.
type Renderer struct {
	Options

	scripts   *script.Runtime
	templates *template.Parser

	contents  parallel.Memo[string, *world.Memo[Content]]
	outputs   parallel.Memo[string, *Output]
	documents parallel.Memo[string, []any]
	manifests parallel.Memo[textHash, []any]
	seeds     [2]maphash.Seed
	firsts    parallel.Memo[chartResource, any]
	placed    parallel.Memo[placing, [2]object.Fields]
	asYAML    parallel.Memo[string, string]
	files     parallel.Memo[treePath, []piece]
	inputs    parallel.Memo[treePath, []string]
	archives  parallel.Memo[string, world.Tree]
	builds    parallel.Memo[string, []string]
	charts    parallel.Memo[string, Chart]
	words     parallel.Memo[Chart, vocabulary]
}

// Options configure a Renderer.
type Options struct {
	Tools
	// Shows reports whether a Secret's values may be shown, as `template` does. If nil, none may.
	Shows func(secret *object.Object) bool
}

// New returns a Renderer whose templates have the limits of its scripts.
func New(scripts *script.Runtime, options Options) *Renderer {
	var limits template.Limits
	limits.Time, limits.Memory = scripts.Limits()
	seeds := [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}
	return &Renderer{Options: options, scripts: scripts, templates: &template.Parser{Limits: limits}, seeds: seeds}
}

// Render returns what a profile deploys on the view's cluster.
func (r *Renderer) Render(ctx context.Context, view *world.View, p *rollout.Profile) *Content {
	compute := func() (*Content, world.Reads) {
		content := (&rendering{Renderer: r, ctx: ctx, view: view, profile: p}).content()
		return content, content.Reads
	}
	memo := r.contents.Get(p.ContentDigest(), func() *world.Memo[Content] { return &world.Memo[Content]{} })
	return memo.Get(ctx, view, compute)
}

// rendering is the first stage for one profile and one view.
type rendering struct {
	*Renderer
	ctx     context.Context
	view    *world.View
	profile *rollout.Profile

	reads world.Reads
	read  map[world.Key]string
	// changed holds the objects that templates have changed in place, for the first and the second attempt at each unit.
	changed [2]changedObjects
}

func (r *rendering) content() *Content {
	r.read = map[world.Key]string{}
	spec := &r.profile.Spec
	var units []*Unit
	for i, entry := range r.profile.Stored.Maps("helmCharts")[:len(spec.HelmCharts)] {
		units = append(units, r.unit(fmt.Sprintf("spec.helmCharts[%d]", i), func(a *attempt) { a.chart(spec.HelmCharts[i], entry) }))
	}
	for _, local := range []bool{true, false} {
		for i, reference := range spec.PolicyRefs {
			if isLocal(reference) == local {
				units = append(units, r.unit(fmt.Sprintf("spec.policyRefs[%d]", i), func(a *attempt) { a.policy(reference) }))
			}
		}
	}
	for i, reference := range spec.KustomizationRefs {
		units = append(units, r.unit(fmt.Sprintf("spec.kustomizationRefs[%d]", i), func(a *attempt) { a.kustomization(reference) }))
	}
	return &Content{Units: units, Reads: r.reads}
}

// unit first renders with markers for the values of Secrets, which tells exactly what is made from
// them. Only where that leaves a Gap do the real values count, and then all the output is sensitive.
func (r *rendering) unit(field string, fill func(*attempt)) *Unit {
	masked := r.attempt(field, false, fill)
	unit := masked.Unit
	if !masked.hidSecret {
		unit.output = sync.OnceValue(masked.output)
		return unit
	}
	revealed := r.attempt(field, true, fill)
	unit.Reads = slices.Concat(unit.Reads, revealed.Reads)
	unit.Digest += revealed.Digest
	unit.output = sync.OnceValue(func() *Output {
		output := masked.output()
		if output.Gap == nil {
			return output
		}
		return revealed.output().wordedAs(output)
	})
	return unit
}
