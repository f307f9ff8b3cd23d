package classify

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/manifest"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

// RemovalsAnnotation lists the labels that a watch took from a cluster a short while ago. It is written in
// the same patch as the removal, so the brake's count outlasts a crash and a change of leader.
const RemovalsAnnotation = "kubectl-sveltos.io/removed"

// removalsCountFor is how long a removal counts towards the brake.
const removalsCountFor = 10 * time.Minute

// removal is a label that its owner has let go of.
type removal struct {
	Key   string    `json:"key"`
	Owner string    `json:"owner"`
	At    time.Time `json:"at"`
}

func (r removal) counts(now time.Time) bool { return now.Sub(r.At) < removalsCountFor }

// removalsOf returns what the server's copy of a cluster lists. Text that cannot be read lists nothing.
func removalsOf(cluster *object.Object) (removals []removal) {
	if cluster.Stored() == nil {
		return nil
	}
	text, has := cluster.Stored().Annotation(RemovalsAnnotation)
	if !has || json.Unmarshal([]byte(text), &removals) != nil {
		return nil
	}
	return removals
}

// NoteRemovals returns the edits that add a stored cluster's removals to its RemovalsAnnotation, and
// take out those that no longer count.
func (c *Cluster) NoteRemovals(now time.Time) []manifest.Change {
	removals := slices.DeleteFunc(removalsOf(c.Object), func(r removal) bool { return !r.counts(now) })
	for _, change := range c.Changes {
		if change.Cause != Wanted && !change.Predicted {
			removals = slices.DeleteFunc(removals, func(r removal) bool { return r.Key == change.Key && r.Owner == change.Owner })
			removals = append(removals, removal{change.Key, change.Owner, now.UTC().Truncate(time.Second)})
		}
	}
	edit := manifest.Change{Section: manifest.Annotations, Key: RemovalsAnnotation}
	if len(removals) > 0 {
		text, _ := json.Marshal(removals) // which fails only past the year 9999
		edit.Value = new(string(text))
	} else if _, has := c.Stored().Annotation(RemovalsAnnotation); !has {
		return nil
	}
	return []manifest.Change{edit}
}
