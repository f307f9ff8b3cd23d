package engine

import (
	"context"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/classify"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/manifest"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/parallel"
)

// Rendering is the function's job: the labels to write into the files, and all that can be
// checked from them.
type Rendering struct {
	Classification
	Edits manifest.Edits
}

// Render labels the clusters that the files hold.
func (e *Engine) Render(ctx context.Context, input Input) (*Rendering, error) {
	s, err := e.classified(ctx, input, classify.Options{WholeClusters: true})
	if err != nil {
		return nil, err
	}
	shown, err := e.Scope.narrow(s.labels.Clusters)
	if err != nil {
		return nil, err
	}
	findings := s.findings()
	//RENDER
	return &Rendering{Classification{e.report(s.labels.Clusters, shown, findings), s.labels}, s.edits(shown)}, nil
}

func (s *state) edits(clusters []*classify.Cluster) manifest.Edits {
	files, changes := make([]*object.Object, len(clusters)), make([][]manifest.Change, len(clusters))
	parallel.Each(len(clusters), func(i int) {
		if files[i] = clusters[i].Object; s.input.Fleet != nil {
			files[i] = s.files.Find(clusters[i].Ref)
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
