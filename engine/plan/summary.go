package plan

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
)

// Summary counts changes by action, over all clusters.
type Summary struct {
	// Withdrawals also counts the charts, references and resources that leave a profile. Accepted are among them.
	Withdrawals int `json:"withdrawals"`
	Accepted    int `json:"accepted,omitempty"`
	// DataLosses counts the deleted resources that hold data.
	DataLosses int            `json:"dataLosses,omitempty"`
	Actions    map[Action]int `json:"actions"`
	// UnreadCharts are the charts, with their versions, that come or change and are not at hand.
	UnreadCharts []string `json:"unreadCharts,omitempty"`
	// ToAccept is what would make a failing gate pass.
	ToAccept []Needed `json:"toAccept,omitempty"`
	// Trailers is set if commit messages can give that.
	Trailers bool `json:"-"`

	// open would accept all withdrawals.
	open []Needed
}

// Needed is the pattern of an acceptance.
type Needed struct {
	Pattern string `json:"pattern"`
	// Protected is set if only a flag can give it.
	Protected bool `json:"protected,omitempty"`
}

// Summarize counts the clusters' changes.
func Summarize(clusters []Cluster) *Summary {
	summary, unread := &Summary{Actions: map[Action]int{}}, map[string]bool{}
	for _, c := range clusters {
		for _, change := range c.Changes {
			summary.Withdrawals += len(change.Withdrawn)
			summary.Actions[change.Action]++
			for _, r := range change.LostWith(Withdrawal{}) {
				if r.DestroysData {
					summary.DataLosses++
				}
			}
		}
		for _, chart := range c.unread {
			unread[chart] = true
		}
	}
	summary.UnreadCharts = slices.Sorted(maps.Keys(unread))
	return summary
}

// Add adds the counts of another management cluster's plan.
func (s *Summary) Add(other *Summary) {
	s.Withdrawals += other.Withdrawals
	s.Accepted += other.Accepted
	s.DataLosses += other.DataLosses
	s.Trailers = other.Trailers
	for action, count := range other.Actions {
		s.Actions[action] += count
	}
	s.UnreadCharts = slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.UnreadCharts, other.UnreadCharts))))
	s.open = append(s.open, other.open...)
	for _, needed := range other.ToAccept {
		s.need(needed)
	}
}

func (s *Summary) need(needed Needed) {
	if !slices.Contains(s.ToAccept, needed) && !slices.Contains(s.ToAccept, Needed{needed.Pattern, true}) {
		s.ToAccept = append(s.ToAccept, needed)
	}
}

// needs gathers what a gate wants accepted, each with its clusters. A nil cluster is any.
type needs map[string][]*Cluster

// mostNamed is how many clusters a pattern names before it is for all.
const mostNamed = 3

func (n needs) add(what string, c *Cluster) {
	if known := n[what]; len(known) <= mostNamed && !slices.Contains(known, c) {
		n[what] = append(known, c)
	}
}

// lossNeeds gathers losses by their own names, by their units', and by their profiles'.
type lossNeeds [3]needs

func newLossNeeds() lossNeeds { return lossNeeds{{}, {}, {}} }

func (n lossNeeds) add(c *Cluster, losses []Withdrawal) {
	for _, w := range losses {
		profile := w.Profile.String()
		unit := cmp.Or(w.Unit, profile)
		own := unit
		if w.Resource != nil {
			own = w.Resource.Shown().String()
		}
		for level, what := range []string{own, unit, profile} {
			n[level].add(what, c)
		}
	}
}

// list returns the narrowest patterns that are few enough to paste.
func (n lossNeeds) list(protected bool) []Needed {
	const most = 20
	for _, level := range n[:len(n)-1] {
		if len(level) <= most {
			return level.list(protected)
		}
	}
	return n[len(n)-1].list(protected)
}

func (n needs) list(protected bool) (list []Needed) {
	for _, what := range slices.Sorted(maps.Keys(n)) {
		var names []string
		for _, c := range n[what] {
			if c != nil && c.StandIn == nil {
				names = append(names, c.Latest().Path())
			}
		}
		switch {
		case len(names) == len(n[what]) && len(names) <= mostNamed:
			what += onClusters + strings.Join(names, ", ")
		case strings.Contains(what+" ", onClusters):
			what += onClusters + "*"
		}
		list = append(list, Needed{phrase.Printable(what), protected})
	}
	return list
}
