package watch

import (
	"context"
	"slices"
	"testing"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/classify"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/tuning"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/dev/fleetgen"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/dev/testenv"
)

func stored(b *testing.B, documents ...string) []*object.Object {
	objects, err := testenv.Parse(documents...)
	if err != nil {
		b.Fatal(err)
	}
	for _, o := range objects {
		o.Origin = object.Origin{InCluster: true}
	}
	return objects
}

// editedFleet is a fleet in which one object has another version.
type editedFleet struct {
	*object.Set
	edited []*object.Object
}

func (f editedFleet) List(ctx context.Context, query object.Query) ([]*object.Object, error) {
	listed, err := f.Set.List(ctx, query)
	if query.Kind == f.edited[0].Kind {
		listed = object.Patch(listed, f.edited, f.edited)
	}
	return listed, err
}

// BenchmarkAChange is the work between an event and its write, without a server. Two scripts run, on a third of the fleet each.
func BenchmarkAChange(b *testing.B) {
	tuning.ForWatch()
	fleet := fleetgen.New(fleetgen.Options{Clusters: 10_000})
	set := object.NewSet(stored(b, slices.Concat(fleet.Data, fleet.Policy)...))
	versions := [][]*object.Object{
		stored(b, fleetgen.Entry(0, "live", "small", "north", "")),
		stored(b, fleetgen.Entry(0, "trial", "small", "north", "")),
	}
	woken := newLoop()
	tracker := engine.NewTracker(b.Context(), engine.Options{}, classify.Background{Wake: woken.wake})
	settle := func(version int) {
		for ; ; <-woken.woken {
			round, err := tracker.Next(engine.Input{Fleet: editedFleet{set, versions[version%2]}}, nil)
			if err != nil {
				b.Fatal(err)
			}
			if !round.Waiting && !tracker.Sources("stage").Oldest.Before(round.Began) {
				return
			}
		}
	}
	settle(0)
	b.ReportAllocs()
	for version := 1; b.Loop(); version++ {
		settle(version)
	}
}
