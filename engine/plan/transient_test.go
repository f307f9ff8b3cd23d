package plan

import (
	"slices"
	"strconv"
	"testing"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

func TestLandingsHaveEachTwoWritesInBothOrders(t *testing.T) {
	for _, c := range []struct{ writes, singles, want int }{{0, 1, 0}, {2, 1, 2}, {3, 1, 4}, {5, 100, 10}, {9, 1, 8}, {10, 1, 10}, {200, 10, 36}} {
		var writes []object.Ref
		for i := range c.writes {
			writes = append(writes, object.Ref{Name: strconv.Itoa(i)})
		}
		states := landings(writes, c.singles)
		if len(states) != c.want {
			t.Errorf("%d writes take %d states, and not %d", c.writes, len(states), c.want)
		}
		for _, a := range writes {
			for _, b := range writes {
				if a != b && !slices.ContainsFunc(states, func(l landing) bool { return l.landed(a) && !l.landed(b) }) {
					t.Errorf("of %d writes, %s never lands before %s", c.writes, a.Name, b.Name)
				}
			}
		}
	}
}
