package classify

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
)

// Guard is for runs whose labels are written, to a fleet or to files. It holds removals that look
// like an accident. A plan has none, since it must show every withdrawal.
type Guard struct {
	// MaxRemovals, if set, is how many clusters one classifier may let go of, in place of the default rule.
	MaxRemovals *int
	// Now, if set, makes the removals that clusters list from a short while before it count too. A watch
	// sees one accident as many small changes.
	Now time.Time
}

// ParseMaxRemovals reads a value for Guard.MaxRemovals.
func ParseMaxRemovals(text string) (*int, error) {
	count, err := strconv.Atoi(text)
	if err != nil || count < 0 {
		return nil, fmt.Errorf("%q is not a number of clusters", text)
	}
	return &count, nil
}

// By default a classifier may let go of a few clusters, or of a small share of its own.
const (
	fewClusters = 5
	smallShare  = 10 // one in this many
)

// allows reports whether a classifier may let go of some of the clusters that it labels.
func (g *Guard) allows(leaving, labelled int) bool {
	if g.MaxRemovals != nil {
		return leaving <= *g.MaxRemovals
	}
	return leaving <= fewClusters || leaving*smallShare <= labelled
}

// tally counts one owner's clusters. leaving and labelled include those that it let go of recently.
type tally struct{ leaving, recent, labelled int }

func (t *tally) String() string {
	text := fmt.Sprintf("%d of its %s", t.leaving, phrase.Plural(t.labelled, "cluster"))
	if t.recent > 0 {
		text += fmt.Sprintf(", counting %d that it let go of a short while ago", t.recent)
	}
	return text
}

// brake returns the owners that let go of too many clusters.
func (s *settlement) brake() map[string]*tally {
	leaving := map[string]map[*Cluster]bool{}
	for _, i := range s.notable {
		c := s.clusters[i]
		for _, owner := range c.leavers {
			if leaving[owner] == nil {
				leaving[owner] = map[*Cluster]bool{}
			}
			leaving[owner][c] = true
		}
	}
	braked := map[string]*tally{}
	for owner, theirs := range leaving {
		recent := s.addRecent(owner, theirs)
		t := &tally{leaving: len(theirs), recent: recent}
		if s.options.Guard.allows(t.leaving, 0) {
			continue
		}
		t.labelled = s.countLabelled(owner, theirs)
		if !s.options.Guard.allows(t.leaving, t.labelled) {
			braked[owner] = t
		}
	}
	return braked
}

// addRecent adds the clusters that an owner let go of a short while ago, and returns how many were new.
func (s *settlement) addRecent(owner string, leaving map[*Cluster]bool) (added int) {
	for i, c := range s.clusters {
		// One that was labelled again since was no loss.
		isLoss := func(r removal) bool {
			return r.Owner == owner && r.counts(s.options.Guard.Now) && c.Record[r.Key].Owner == ""
		}
		if slices.ContainsFunc(s.starts[i].removals, isLoss) && !leaving[c] {
			leaving[c] = true
			added++
		}
	}
	return added
}

func (s *settlement) countLabelled(owner string, leaving map[*Cluster]bool) (labelled int) {
	for _, c := range s.clusters {
		if leaving[c] || c.Before.hasOwner(owner) && s.judged(owner, c.Ref) {
			labelled++
		}
	}
	return labelled
}

// judged reports whether an owner had the chance to let go of a cluster. One that looks into
// managed clusters has not, where they are out of scope.
func (s *settlement) judged(owner string, cluster object.Ref) bool {
	v := s.byOwner[owner]
	return v == nil || !v.LooksInside() || s.inScope(cluster)
}
