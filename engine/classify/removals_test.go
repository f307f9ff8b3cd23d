package classify

import (
	"testing"
	"time"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/manifest"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

func TestARemovalCountsTowardsTheBrakeForTenMinutes(t *testing.T) {
	start := time.Date(2027, 1, 2, 9, 30, 0, 0, time.UTC)
	gold := setter("tier", "gold", 2020, misses)
	first := classifyAll(t, Options{}, gold, clusterWith("a", "gold", "gold", nil)).Clusters[0]
	unlabelled := manifest.Apply(first.Object, append(first.Writes(first.Object, nil), first.NoteRemovals(start)...))
	for _, each := range []struct {
		name  string
		gold  *object.Object
		now   time.Time
		holds int
	}{
		{"after nine minutes", gold, start.Add(9 * time.Minute), 1},
		{"on a clock that is behind", gold, start.Add(-time.Minute), 1},
		{"after eleven minutes", gold, start.Add(11 * time.Minute), 0},
		{"outside a watch", gold, time.Time{}, 0},
		{"once the cluster is labelled again", setter("tier", "gold", 2020, matches), start, 0},
	} {
		guard := &Guard{MaxRemovals: new(1), Now: each.now}
		result := classifyAll(t, Options{Guard: guard}, each.gold, unlabelled, clusterWith("b", "gold", "gold", nil))
		if len(result.Holds) != each.holds {
			t.Errorf("%s: the holds are %v", each.name, result.Holds)
		}
	}

	later := classifyAll(t, Options{}, gold, unlabelled).Clusters[0]
	if edits := later.NoteRemovals(start.Add(11 * time.Minute)); len(edits) != 1 || edits[0].Value != nil {
		t.Errorf("an annotation that no longer counts gets the edits %v", edits)
	}
}
