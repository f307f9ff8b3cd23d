package classify

import (
	"fmt"
	"strconv"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
)

// Guard is for runs whose labels are written, to a fleet or to files. It holds removals that look
// like an accident. A plan has none, since it must show every withdrawal.
type Guard struct {
	// MaxRemovals, if set, is how many clusters one classifier may let go of, in place of the default rule.
	MaxRemovals *int
	// Recent were made a short while ago, and count too. A watch sees one accident as many small changes.
	Recent []Removal
}

// ParseMaxRemovals reads a value for Guard.MaxRemovals.
func ParseMaxRemovals(text string) (*int, error) {
	count, err := strconv.Atoi(text)
	if err != nil || count < 0 {
		return nil, fmt.Errorf("%q is not a number of clusters", text)
	}
	return &count, nil
}

// Removal is a label that its owner has let go of.
type Removal struct {
	Cluster    object.Ref
	Key, Owner string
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
	clusters := s.clusters
	leaving := map[string]map[*Cluster]bool{}
	for _, i := range s.notable {
		c := clusters[i]
		for _, owner := range c.leavers {
			if leaving[owner] == nil {
				leaving[owner] = map[*Cluster]bool{}
			}
			leaving[owner][c] = true
		}
	}
	braked := map[string]*tally{}
	for owner, theirs := range leaving {
		t := &tally{leaving: len(theirs)}
		for _, removal := range s.options.Guard.Recent {
			i, exists := s.index[removal.Cluster]
			// One that was labelled again since was no loss.
			if exists && removal.Owner == owner && !theirs[clusters[i]] && clusters[i].Record[removal.Key].Owner == "" {
				theirs[clusters[i]] = true
				t.leaving++
				t.recent++
			}
		}
		if s.options.Guard.allows(t.leaving, 0) {
			continue
		}
		for _, c := range clusters {
			if theirs[c] || c.Before.hasOwner(owner) && s.judged(owner, c.Ref) {
				t.labelled++
			}
		}
		if !s.options.Guard.allows(t.leaving, t.labelled) {
			braked[owner] = t
		}
	}
	return braked
}

// judged reports whether an owner had the chance to let go of a cluster. One that looks into
// managed clusters has not, where they are out of scope.
func (s *settlement) judged(owner string, cluster object.Ref) bool {
	v := s.byOwner[owner]
	return v == nil || !v.LooksInside() || s.inScope(cluster)
}
