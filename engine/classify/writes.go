package classify

import (
	"cmp"
	"maps"
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/manifest"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

// Writes returns what brings one copy of the cluster, in a file or in the management cluster,
// up to date. It leaves alone the keys of owners for which skip, if set, holds.
func (c *Cluster) Writes(target *object.Object, skip func(owner string) bool) []manifest.Change {
	if c.Frozen {
		return nil
	}
	stored, hasRecord := target.Annotation(RecordAnnotation)
	var own Record // the target's, parsed only if it is needed
	if read, _ := c.Annotation(RecordAnnotation); stored != read {
		own, _ = RecordOf(target) // a file's record may be older than the fleet's
	}
	keys := keysOf(c.Record, c.Before, own)
	var writes []manifest.Change
	record := make(Record, len(c.Record))
	for _, key := range keys {
		holding, held := c.Record[key]
		if skip != nil && (skip(cmp.Or(holding.Owner, c.Before[key].Owner)) || slices.Contains(c.sveltosKeeps, key)) {
			if own == nil {
				own, _ = RecordOf(target)
			}
			if own[key].Owner != "" { // it may remember a value set by hand
				record[key] = own[key]
			}
			continue
		}
		hasRecord = true // from here on the record outranks reports, so it is written even if it is empty
		if skip != nil && target != c.Object {
			holding.Replaced = c.replacedUnderFile(target, key)
		}
		if held {
			record[key] = holding
		}
		writes = c.appendLabelWrite(writes, target, key)
	}
	if text := record.String(); hasRecord && text != stored {
		writes = append(writes, manifest.Change{Section: manifest.Annotations, Key: RecordAnnotation, Value: &text})
	}
	return writes
}

// keysOf returns the keys of all the records, sorted and each once.
func keysOf(records ...Record) []string {
	keys := make([]string, 0, 2*len(records[0]))
	for _, record := range records {
		keys = slices.AppendSeq(keys, maps.Keys(record))
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// replacedUnderFile returns the value to put back on the server's copy: its own, not that of a file that lies over it.
func (c *Cluster) replacedUnderFile(stored *object.Object, key string) *string {
	holding, before := c.Record[key], c.Before[key]
	old, was := stored.Label(key)
	if holding.Replaced != before.Replaced && was && holding.isByHand(old, before) {
		return new(old)
	}
	return before.Replaced
}

func (c *Cluster) appendLabelWrite(writes []manifest.Change, target *object.Object, key string) []manifest.Change {
	now, present := c.Now[key]
	old, was := target.Label(key)
	switch {
	case present && (!was || old != now || slices.Contains(target.Origin.UnquotedLabels, key)):
		return append(writes, manifest.Change{Section: manifest.Labels, Key: key, Value: new(now)})
	case was && !present:
		return append(writes, manifest.Change{Section: manifest.Labels, Key: key})
	}
	return writes
}
