package state

import (
	"context"
	"slices"
	"sync"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/classify"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/managed"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/render"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/schema"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/script"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/world"
)

// Input is one state of the management cluster: files, a fleet, or the files over the fleet.
type Input struct {
	// Files are the objects of the user's files.
	Files []*object.Object
	// Fleet is the live management cluster, a snapshot of it, or nil.
	Fleet object.Lister
	// Managed reaches the managed clusters of a live fleet. Without it, ClusterSnapshots answer.
	Managed managed.Fleet
	// Sources finds the files of Flux sources. It may be nil.
	Sources world.Sources
	// Swept, if set, reports whether an object of the fleet is deleted with its Namespace or CRD.
	Swept func(object.Ref) bool
	// Tools render kustomizations, patches and charts.
	Tools render.Tools
	// Gaps are the parts of the input that could not be seen.
	Gaps []world.Gap
	// Findings came up while the input was read. They join the report.
	Findings []finding.Finding
}

// Opened is an Input, ready to be read.
type Opened struct {
	classify.Input
	// Given is what was opened, and Files indexes its files.
	Given Input
	Files *object.Set
	// Snapshots is empty if the fleet is live.
	Snapshots *managed.Snapshots
	Scripts   *script.Runtime

	trustFiles bool
}

// Recorded returns those of the clusters that have a snapshot.
func (w *Opened) Recorded(clusters []*object.Object) []*object.Object {
	return slices.DeleteFunc(slices.Clone(clusters), func(cluster *object.Object) bool { return !w.Snapshots.Has(cluster.Ref) })
}

// Open lays the files over the fleet.
func (l *Loader) Open(ctx context.Context, input Input) (*Opened, error) {
	return l.openAfter(ctx, input, nil)
}

// openAfter is Open, and deletes from the fleet what is in earlier and not in the files. earlier may be nil.
func (l *Loader) openAfter(ctx context.Context, input Input, earlier *object.Set) (*Opened, error) {
	w := &Opened{
		Given: input, Files: object.NewSet(input.Files), Snapshots: managed.NewSnapshots(nil),
		Scripts: l.Scripts, trustFiles: l.TrustFiles,
	}
	w.Managed = input.Managed
	w.Live = input.Managed != nil
	w.HasFleet = input.Fleet != nil
	w.Encrypted = sync.OnceValue(func() []*object.Object {
		encrypted := slices.DeleteFunc(slices.Clone(input.Files), func(o *object.Object) bool { return !classify.CannotBeSelected(o) })
		object.Sort(encrypted)
		return encrypted
	})
	switch {
	case input.Fleet == nil:
		w.Management = w.Files
	case len(input.Files) == 0 && earlier == nil:
		w.Management = input.Fleet
	default:
		w.Management = &overlay{files: w.Files, fleet: input.Fleet, earlier: earlier, swept: input.Swept, cache: l.Merged}
	}
	w.Schemas = schema.NewCatalog(w.Management)
	if !w.Live {
		snapshots, err := api.ListAll(ctx, w.Management, api.ClusterSnapshot)
		if err != nil {
			return nil, err
		}
		w.Snapshots = managed.NewSnapshots(snapshots)
		w.Managed = w.Snapshots
	}
	return w, nil
}
