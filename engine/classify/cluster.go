package classify

import (
	"maps"
	"slices"
	"sync/atomic"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

// Cluster is one cluster after classification.
type Cluster struct {
	// Object is the cluster as it was read.
	*object.Object
	// Now are all its labels afterwards, and Record says who owns which.
	Now       map[string]string
	Record    Record
	Changes   []Change
	Conflicts []Conflict
	// Frozen is set if its record cannot be read, so that it is left as it is.
	Frozen bool

	// Before is who owned what at the start.
	Before Record

	claimants []claimant
	reports   clusterReports
	viewed    *atomic.Pointer[clusterView]
	// sveltosKeeps are keys of classifiers that a file edits, while Sveltos' controller runs them unedited.
	sveltosKeeps []string
	findings     []finding.Finding
	held         []heldLabel
	// leavers are the guarded owners that let go of one of its labels, or would but for the brake.
	leavers []string
}

// Change is one label that is added, changed or removed.
type Change struct {
	Key string  `json:"key"`
	Old *string `json:"old,omitempty"`
	New *string `json:"new,omitempty"`
	// Owner is the classifier that sets the label, or that has let go of it.
	Owner string `json:"owner"`
	// Predicted is set for a change that Sveltos' controller makes, and --apply does not.
	Predicted bool  `json:"predicted,omitempty"`
	Cause     Cause `json:"-"`
}

// Conflict is a key that a classifier wants and another owns.
type Conflict struct {
	Key      string `json:"key"`
	WantedBy string `json:"wantedBy"`
	Owner    string `json:"owner"`
}

// Lookup returns the value of a label after classification.
func (c *Cluster) Lookup(key string) (value string, found bool) {
	value, found = c.Now[key]
	return value, found
}

// Change returns the change of a label, or the zero Change.
func (c *Cluster) Change(key string) Change {
	if i := slices.IndexFunc(c.Changes, func(change Change) bool { return change.Key == key }); i >= 0 {
		return c.Changes[i]
	}
	return Change{}
}

// Labelled returns the cluster's object with its new labels.
func (c *Cluster) Labelled() *object.Object { return c.WithLabels(c.Now) }

// Undecided returns the keys whose label or record is to change, but for those that Sveltos' controller writes.
func (c *Cluster) Undecided(predicted func(owner string) bool) (keys []string) {
	for _, record := range []Record{c.Before, c.Record} {
		for key, holding := range record {
			differs := !c.Before[key].Equal(c.Record[key]) || c.Change(key).Key != ""
			if differs && !predicted(holding.Owner) && !slices.Contains(keys, key) {
				keys = append(keys, key)
			}
		}
	}
	return keys
}

// Without returns the cluster with some keys left as they were.
func (c *Cluster) Without(keys []string) *Cluster {
	if len(keys) == 0 {
		return c
	}
	rest := *c
	rest.Now, rest.Record = maps.Clone(c.Now), maps.Clone(c.Record)
	rest.Changes = slices.DeleteFunc(slices.Clone(c.Changes), func(change Change) bool { return slices.Contains(keys, change.Key) })
	for _, key := range keys {
		delete(rest.Now, key)
		delete(rest.Record, key)
		if value, present := c.Label(key); present {
			rest.Now[key] = value
		}
		if holding, held := c.Before[key]; held {
			rest.Record[key] = holding
		}
	}
	return &rest
}

// UnquotedLabels warns of a cluster's labels that an API server would refuse.
func UnquotedLabels(cluster *object.Object) (findings []finding.Finding) {
	for _, key := range cluster.Origin.UnquotedLabels {
		found := finding.UnquotedLabel.New("the value of the label %s is not a string", key)
		findings = append(findings, found.At(cluster, "metadata.labels."+key).On(cluster.Ref))
	}
	return findings
}
