package engine

import (
	"context"
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/classify"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/health"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/manifest"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/mistakes"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/parallel"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/rollout"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/state"
)

// Rendering is the function's job: the labels to write into the files, and all that can be
// checked from them.
type Rendering struct {
	Classification
	Edits manifest.Edits
}

// Render labels the clusters that the files hold.
func (e *Engine) Render(ctx context.Context, input Input) (*Rendering, error) {
	s, shown, err := e.loader().MatchedUnder(ctx, input, &e.Guard)
	if err != nil {
		return nil, err
	}
	edits := edits(s, shown)
	findings := append(mistakes.WithoutRendering(ctx, s, shown), removals(s.Labels, edits)...)
	// A new profile cannot be healthy before it is rendered.
	recorded := slices.DeleteFunc(slices.Clone(shown), func(c *classify.Cluster) bool { return !s.Snapshots.Has(c.Ref) })
	for _, verdicts := range checkHealth(ctx, s, recorded, &rollout.Summaries{}, nil) {
		for _, found := range health.Findings(verdicts) {
			findings = append(findings, found.As(finding.Warning))
		}
	}
	return &Rendering{Classification{e.report(s.Labels.Clusters, shown, findings), s.Labels, e.Scope}, edits}, nil
}

func edits(s *state.State, clusters []*classify.Cluster) manifest.Edits {
	files, changes := make([]*object.Object, len(clusters)), make([][]manifest.Change, len(clusters))
	parallel.Each(len(clusters), func(i int) {
		files[i] = clusters[i].Object
		if s.Given.Fleet != nil {
			files[i] = s.Files.Find(clusters[i].Ref)
		}
		if files[i] != nil {
			changes[i] = clusters[i].Writes(files[i], nil)
		}
	})
	edits := make(manifest.Edits, len(clusters))
	for i, file := range files {
		if len(changes[i]) > 0 {
			edits[file] = changes[i]
		}
	}
	return edits
}
