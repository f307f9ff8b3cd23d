package classify

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/script"
)

// chainWork is what a Tracker knows of a classifier that selects clusters, and so sees others' labels.
// It is evaluated together with those of that sort whose labels it reads, and waits for no others.
type chainWork struct {
	// group has the places of the classifiers in the latest evaluation.
	group []int
	// outdated is set if labels have changed since the latest evaluation began.
	outdated bool
	// basis has the ages of the other verdicts that its own rests on, and jobBasis the same for its job.
	basis, jobBasis []time.Time
	// labelsRead are the labels that its script has looked up so far, and readsAny is set once it may have read any.
	labelsRead []string
	readsAny   bool
}

func (t *tracked) isChained() bool { return t.runs() && t.readsClusters() }

func (c *chainWork) learn(reads *script.Reads) {
	if reads == nil { // the script failed, and so removes nothing
		return
	}
	keys, anyKey := reads.Labels()
	c.readsAny = c.readsAny || anyKey
	c.labelsRead = union(c.labelsRead, keys)
}

func union(keys, more []string) []string {
	for _, key := range more {
		if !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	return keys
}

// keysReadBy returns the labels of clusters that a classifier is known to decide by.
func (t *Tracker) keysReadBy(each *tracked) []string {
	keys, readsAny := slices.Clone(each.chain.labelsRead), each.chain.readsAny
	for _, s := range each.Selectors {
		if api.IsCluster(s.Query.Kind) {
			readsAny = readsAny || s.HasFilter()
			for _, term := range s.Terms {
				keys = append(keys, term.Key)
			}
		}
	}
	if !readsAny {
		return keys
	}
	for _, other := range t.tracked {
		for _, label := range other.Sets {
			keys = append(keys, label.Key)
		}
	}
	return keys
}

// upstream returns the labels that a chained classifier decides by, directly or through others, and who can set them.
func (t *Tracker) upstream(of *tracked) (keys []string, setters []*tracked) {
	keys = union(nil, t.keysReadBy(of))
	for i := 0; i < len(keys); i++ {
		for _, each := range t.tracked {
			if !each.SetsKey(keys[i]) || !each.runs() || slices.Contains(setters, each) {
				continue
			}
			setters = append(setters, each)
			if each.readsClusters() {
				keys = union(keys, t.keysReadBy(each))
			}
		}
	}
	return keys, setters
}

// groupOf returns the places of a chained classifier and of the chained ones upstream, and the ages of the other verdicts there.
func (t *Tracker) groupOf(r *run, of *tracked) (places []int, ages []time.Time) {
	_, setters := t.upstream(of)
	for _, each := range append(setters, of) {
		if each.readsClusters() {
			places = append(places, slices.Index(r.classifiers, each.Classifier))
		} else if !each.LooksInside() {
			ages = append(ages, each.asOf)
		}
	}
	return sortedSet(places), ages
}

// judgeChains returns the settlement with the chained classifiers' latest verdicts.
func (t *Tracker) judgeChains(s *settlement, change fleetChange) *settlement {
	var chained []*tracked
	for _, c := range s.classifiers {
		if each := t.tracked[c.Owner]; each.isChained() {
			chained = append(chained, each)
		}
	}
	if chained == nil {
		return s
	}
	relabelled := change.regrouped || !slices.Equal(change.base.clusters, s.clusters)
	for _, each := range chained {
		each.chain.outdated = each.chain.outdated || relabelled
		if change.base == nil { // the places are others now
			each.cancel()
			each.work = work{}
		}
	}
	s = t.collectChains(s, chained)
	t.await(t.startChains(s, chained))
	return t.collectChains(s, chained)
}

// startChains starts the evaluations that are due. Classifiers of the same group share one.
func (t *Tracker) startChains(s *settlement, chained []*tracked) (started []*job) {
	byGroup := map[string]*job{}
	for _, each := range chained {
		group, ages := t.groupOf(s.run, each)
		members := make([]*Classifier, len(group))
		for i, place := range group {
			members[i] = s.classifiers[place]
		}
		asked, chain := t.ask(s.run, members...), &each.chain
		switch {
		case each.job != nil || asked == nil:
		case !chain.outdated && slices.Equal(chain.group, group) && each.asked.equal(asked):
			each.asOf, chain.basis = t.now, ages
		default:
			name := fmt.Sprint(group)
			if byGroup[name] == nil {
				byGroup[name] = t.start(func(ctx context.Context) []*Verdict { return s.settleChains(ctx, asked, group).verdicts })
				started = append(started, byGroup[name])
			}
			each.asked, each.job = asked, byGroup[name]
			chain.group, chain.outdated, chain.jobBasis = group, false, ages
		}
	}
	return started
}

// collectChains takes in the evaluations that have ended. One in which a script turned out to read
// the label of a chained classifier outside its group is made again, with that one.
func (t *Tracker) collectChains(s *settlement, chained []*tracked) *settlement {
	verdicts := slices.Clone(s.verdicts)
	for _, each := range chained {
		ended := each.takeEnded()
		if ended == nil {
			continue
		}
		for _, place := range each.chain.group {
			t.tracked[s.classifiers[place].Owner].chain.learn(ended.verdicts[place].reads)
		}
		if group, _ := t.groupOf(s.run, each); !slices.Equal(group, each.chain.group) {
			t.Wake()
			continue
		}
		place := slices.Index(s.classifiers, each.Classifier)
		verdicts[place] = ended.verdicts[place]
		each.verdict, each.asOf, each.chain.basis = verdicts[place], ended.began, each.chain.jobBasis
	}
	if slices.Equal(verdicts, s.verdicts) {
		return s
	}
	return s.resolveFrom(s, verdicts, nil)
}
