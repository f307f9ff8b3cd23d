package mistakes

import (
	"context"
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/lint"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/property"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/rollout"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/schema"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/state"
)

// lintGenerators checks the kinds that make profiles: those of the files, or of the fleet if there are no files.
func lintGenerators(ctx context.Context, w *state.Opened, linter *lint.Linter) (findings []finding.Finding) {
	for _, kind := range append(slices.Clone(api.GeneratorKinds), api.EventSource) {
		for _, o := range own(ctx, w, kind) {
			findings = append(findings, linter.Generator(ctx, o)...)
		}
	}
	return append(findings, linter.Generated(ctx)...)
}

func own(ctx context.Context, w *state.Opened, kind object.Kind) []*object.Object {
	if len(w.Given.Files) > 0 {
		return w.Files.OfKind(kind)
	}
	objects, _ := api.ListAll(ctx, w.Management, kind) // generating reports what cannot be listed
	return objects
}

// InObjects lints what the files hold, or the whole fleet if there are no files.
func InObjects(ctx context.Context, w *state.Opened, graph *rollout.Graph, clusters, repeated []*object.Object) []finding.Finding {
	var subjects []*object.Object
	var findings []finding.Finding
	for _, kind := range schema.Kinds {
		objects, err := object.ListIfServed(ctx, w.Management, object.Query{Kind: kind})
		if err != nil && kind != api.ClusterProperty {
			findings = append(findings, finding.BadInput.New("%v", err).Hinting("These objects were not checked."))
		}
		subjects = append(subjects, objects...)
	}
	subjects = slices.DeleteFunc(append(subjects, repeated...), func(o *object.Object) bool {
		return !isOwn(w, o) || !slices.Contains(schema.Kinds, o.Kind)
	})
	linter := newLinter(w, graph, clusters)
	findings = ownOrErrors(w, slices.Concat(findings, linter.Lint(ctx, subjects), lintGenerators(ctx, w, linter)))
	members, _ := property.Read(ctx, w.Snapshots, w.Recorded(clusters))
	return append(findings, property.Check(members)...)
}

// isOwn reports whether an object, which may be nil, is the user's to mend: in the files, or in the fleet if there are none.
func isOwn(w *state.Opened, o *object.Object) bool {
	return o == nil || len(w.Given.Files) == 0 || !o.Origin.InCluster
}

// ownOrErrors drops the warnings on the fleet's own objects, which are not the files' business.
func ownOrErrors(w *state.Opened, findings []finding.Finding) []finding.Finding {
	return slices.DeleteFunc(findings, func(f finding.Finding) bool { return !isOwn(w, f.Subject) && f.Severity != finding.Error })
}

func newLinter(w *state.Opened, graph *rollout.Graph, clusters []*object.Object) *lint.Linter {
	return &lint.Linter{
		Scripts: w.Scripts, Schemas: w.Schemas, Management: w.Management, Files: w.Files,
		Graph: graph, Clusters: clusters, Complete: w.Given.Fleet != nil,
	}
}
