package classify

import (
	"maps"
	"slices"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/parallel"
)

// resolve settles every cluster's labels from the verdicts, which are in order of seniority.
func (r *run) resolve(verdicts []*Verdict) []*Cluster {
	clusters := make([]Cluster, len(r.clusters))
	s := settlement{run: r, byOwner: make(map[string]*Verdict, len(verdicts))}
	for _, v := range verdicts {
		s.byOwner[v.Owner] = v
		if v.Failed || len(v.doubts) > 0 {
			s.doubtful = append(s.doubtful, v)
		}
		for ref := range v.Wants {
			if i, exists := r.index[ref]; exists {
				clusters[i].claimants = append(clusters[i].claimants, v)
			}
		}
	}
	settled := make([]*Cluster, len(clusters))
	parallel.Each(len(clusters), func(i int) {
		settled[i] = &clusters[i]
		s.settle(settled[i], r.clusters[i], r.starts[i])
	})
	return settled
}

type settlement struct {
	*run
	byOwner  map[string]*Verdict
	doubtful []*Verdict
}

// claim is one classifier's wish for one label.
type claim struct {
	key, value string
	by         *Verdict
}

func (s *settlement) settle(c *Cluster, o *object.Object, from start) {
	c.Object, c.Now, c.Before = o, o.Labels(), from.record
	if from.frozen != nil {
		c.Frozen, c.claimants, c.findings = true, nil, []finding.Finding{*from.frozen}
		return
	}
	maps.Copy(c.Now, from.carried)
	claims := make([]claim, 0, len(c.claimants)+len(c.Before))
	for _, v := range c.claimants {
		for _, label := range v.Wants[o.Ref] {
			claims = append(claims, claim{label.Key, label.Value, v})
		}
	}
	for key := range c.Before {
		claims = append(claims, claim{key: key}) // so that a key that nobody wants comes up too
	}
	slices.SortStableFunc(claims, func(a, b claim) int { return strings.Compare(a.key, b.key) })
	c.Record = make(Record, len(c.Before))
	for len(claims) > 0 {
		key, count := claims[0].key, 1
		for count < len(claims) && claims[count].key == key {
			count++
		}
		s.settleKey(c, key, slices.DeleteFunc(claims[:count], func(each claim) bool { return each.by == nil }))
		claims = claims[count:]
	}
}

func (s *settlement) settleKey(c *Cluster, key string, rivals []claim) {
	holding, held := c.Before[key]
	if v := s.byOwner[holding.Owner]; v != nil && v.Predicted() && v.Edited() {
		c.sveltosKeeps = append(c.sveltosKeeps, key)
	}
	incumbent := slices.IndexFunc(rivals, func(each claim) bool { return each.by.Owner == holding.Owner })
	switch {
	case incumbent >= 0:
		s.award(c, rivals[incumbent])
	case held && s.inDoubt(c, key, holding):
		c.Record[key] = holding
	case len(rivals) > 0:
		s.award(c, rivals[0])
	case slices.ContainsFunc(s.doubtful, func(v *Verdict) bool { return v.mightTake(c.Ref, key, s.options.Writing) }):
		c.Record[key] = holding // or the label could go missing in the middle of a hand-over
	default:
		// A value that was changed by hand since is not ours to remove.
		if now, present := c.Now[key]; !present || now == holding.Value {
			s.change(c, key, holding.Replaced, holding.Owner)
		}
	}
	for _, rival := range rivals {
		if owner := c.Record[key].Owner; rival.by.Owner != owner {
			c.Conflicts = append(c.Conflicts, Conflict{Key: key, WantedBy: rival.by.Owner, Owner: owner})
			c.findings = append(c.findings, finding.LabelConflict.New("it wants %s=%s, but %s owns that key", key, rival.value, owner).
				At(rival.by.Object, rival.by.labelField(key)).On(c.Ref))
		}
	}
}

// inDoubt reports whether it is not certain that the owner has let go of the key.
func (s *settlement) inDoubt(c *Cluster, key string, holding Holding) bool {
	if v := s.byOwner[holding.Owner]; v != nil {
		// A key that the classifier no longer lists goes, whether or not the cluster matches.
		return v.Unsure(c.Ref, key) && (v.Failed || v.doubts[c.Ref].failed || v.SetsKey(key))
	}
	if !s.keepsWhileAbsent(holding) {
		return false
	}
	if s.input.Live && holding.From == FromFiles {
		c.findings = append(c.findings, finding.OwnerNotGiven.New("%s stays: its owner %s came from files that are not given", key, holding.Owner).On(c.Ref))
	}
	return true
}

func (s *settlement) award(c *Cluster, winner claim) {
	before, held := c.Before[winner.key]
	holding := Holding{Owner: winner.by.Owner, From: FromFiles, Value: winner.value, Replaced: before.Replaced}
	if winner.by.Installed() {
		holding.From = FromCluster
	}
	now, present := c.Now[winner.key]
	setBySveltos := present && !held && now == winner.value && (winner.by.Predicted() || s.allReports().claims(winner.by.Classifier, c.Object, winner.key))
	if present && !setBySveltos && holding.isByHand(now, before) {
		holding.Replaced = new(now)
		if now != winner.value {
			c.findings = append(c.findings, finding.LabelReplaced.New("it replaces %s=%s, which was set by hand, with %s", winner.key, now, winner.value).
				At(winner.by.Object, winner.by.labelField(winner.key)).On(c.Ref))
		}
	}
	c.Record[winner.key] = holding
	s.change(c, winner.key, &winner.value, holding.Owner)
}

// change sets a label, or removes it for nil, and notes the change if it is one.
func (s *settlement) change(c *Cluster, key string, value *string, owner string) {
	old, present := c.Now[key]
	if value == nil && !present || value != nil && present && *value == old {
		return
	}
	change := Change{Key: key, New: value, Owner: owner, Predicted: s.predicted[owner] || slices.Contains(c.sveltosKeeps, key)}
	if present {
		change.Old = new(old)
	}
	c.Changes = append(c.Changes, change)
	if delete(c.Now, key); value != nil {
		c.Now[key] = *value
	}
}
