package classify

import (
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

// claim is one classifier's wish for one label.
type claim struct {
	key, value string
	by         *Classifier
}

func (s *settlement) settle(o *object.Object, from start, claimants []claimant) *Cluster {
	c := &Cluster{
		Object: o, Now: o.Labels(), Before: from.record,
		claimants: claimants, reports: from.reports, viewed: new(atomic.Pointer[clusterView]),
	}
	if from.frozen != nil {
		c.Frozen, c.claimants, c.findings = true, nil, []finding.Finding{*from.frozen}
		return c
	}
	maps.Copy(c.Now, from.carried)
	claims := make([]claim, 0, len(c.claimants)+len(c.Before))
	for _, v := range c.claimants {
		for _, label := range v.wants {
			claims = append(claims, claim{label.Key, label.Value, v.Classifier})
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
	return c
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
	case held && s.keeps(c, key, holding):
	case len(rivals) > 0:
		s.award(c, rivals[0])
	default:
		s.release(c, key, holding)
	}
	for _, rival := range rivals {
		if owner := c.Record[key].Owner; rival.by.Owner != owner {
			c.Conflicts = append(c.Conflicts, Conflict{Key: key, WantedBy: rival.by.Owner, Owner: owner})
			c.findings = append(c.findings, finding.LabelConflict.New("it wants %s=%s, but %s owns that key", key, rival.value, owner).
				At(rival.by.Object, rival.by.labelField(key)).On(c.Ref))
		}
	}
}

// keeps leaves a key with an owner that does not ask for it, if that may be for want of knowing.
func (s *settlement) keeps(c *Cluster, key string, holding Holding) bool {
	holding.Awaits = s.awaited(holding)
	if !s.inDoubt(c, key, holding) {
		reason := s.holdsKey(c, key, holding)
		if reason == notHeld {
			return false
		}
		c.held = append(c.held, heldLabel{key, holding.Owner, reason})
	}
	c.Record[key] = holding
	return true
}

// release removes a label that nobody wants, or puts back the value that was set by hand.
func (s *settlement) release(c *Cluster, key string, holding Holding) {
	holding.Awaits = ""
	for _, v := range s.doubtful {
		broke := v.brokenFor(c.Ref) != nil && v.SetsKey(key)
		if broke {
			c.held = append(c.held, heldLabel{key, v.Owner, FilterBroke})
		}
		if broke || v.mightTake(c.Ref, key, s.options.Writing) {
			c.Record[key] = holding // or the label could go missing in the middle of a hand-over
			return
		}
	}
	now, present := c.Now[key]
	if present && now != holding.Value { // it was changed by hand since, and is not ours to remove
		return
	}
	if loses := present && (holding.Replaced == nil || *holding.Replaced != now); loses && s.guards(holding.Owner) {
		reason := s.holdsRemoval(holding.Owner)
		if reason != EncryptedInput {
			c.leavers = append(c.leavers, holding.Owner)
		}
		if reason != notHeld {
			c.Record[key], c.held = holding, append(c.held, heldLabel{key, holding.Owner, reason})
			return
		}
	}
	s.change(c, Change{Key: key, New: holding.Replaced, Owner: holding.Owner, Cause: releaseCause(s.byOwner[holding.Owner], key)})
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
		found := finding.OwnerNotGiven.New("%s stays: its owner %s came from files that are not given", key, holding.Owner)
		c.findings = append(c.findings, found.On(c.Ref))
	} else if kind, _, _ := strings.Cut(holding.Owner, "/"); s.input.Live && s.unserved[kind] {
		c.findings = append(c.findings, finding.OwnerNotGiven.New("%s stays: the kind of its owner %s is not served", key, holding.Owner).
			On(c.Ref).
			Hinting("Install the CRD and the classifier again, or give --prune to remove the label."))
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
	setBySveltos := present && !held && now == winner.value &&
		(winner.by.Predicted() || s.reportsOn(c).claims(winner.by, c.Object, winner.key))
	if present && !setBySveltos && holding.isByHand(now, before) {
		holding.Replaced = new(now)
		if now != winner.value {
			found := finding.LabelReplaced.New("it replaces %s=%s, which was set by hand, with %s", winner.key, now, winner.value)
			c.findings = append(c.findings, found.At(winner.by.Object, winner.by.labelField(winner.key)).On(c.Ref))
		}
	}
	c.Record[winner.key] = holding
	s.change(c, Change{Key: winner.key, New: &winner.value, Owner: holding.Owner})
}

func (s *settlement) reportsOn(c *Cluster) clusterReports {
	if s.allReports == nil {
		return c.reports
	}
	return s.allReports()[c.Ref]
}

// change sets a label, or removes it for nil, and notes the change if it is one.
func (s *settlement) change(c *Cluster, change Change) {
	key, value := change.Key, change.New
	old, present := c.Now[key]
	if value == nil && !present || value != nil && present && *value == old {
		return
	}
	change.Predicted = s.predicted[change.Owner] || slices.Contains(c.sveltosKeeps, key)
	if present {
		change.Old = new(old)
	}
	c.Changes = append(c.Changes, change)
	delete(c.Now, key)
	if value != nil {
		c.Now[key] = *value
	}
}
