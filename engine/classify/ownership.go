package classify

import (
	"maps"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

// start is the state of a cluster before classifiers have their say.
type start struct {
	// carried holds the labels that an earlier state's owners set, over the cluster's own.
	carried map[string]string
	record  Record
	frozen  *finding.Finding
	reports clusterReports
	// removals are those that the cluster lists, where they count.
	removals []removal
}

// startOf works out who owns what: by the record, by Sveltos' reports, and in a plan by the
// earlier state. The record that it returns may be shared.
func (r *run) startOf(cluster *object.Object) start {
	text, _ := cluster.Annotation(RecordAnnotation)
	var record Record
	var err error
	if text == "" {
		record, err = RecordOf(cluster)
	} else { // clusters with the same labels have the same record
		record, err = r.records.Try(text, func() (Record, error) { return RecordOf(cluster) })
	}
	if err != nil {
		frozen := finding.BadRecord.New("the annotation %s cannot be read: %v", RecordAnnotation, err).
			At(cluster, "metadata.annotations."+RecordAnnotation).On(cluster.Ref)
		return start{frozen: &frozen, reports: r.reports[cluster.Ref]}
	}
	s := start{record: r.withReports(cluster, record), reports: r.reports[cluster.Ref]}
	if r.options.Guard != nil && !r.options.Guard.Now.IsZero() {
		s.removals = removalsOf(cluster)
	}
	if r.options.Earlier != nil {
		if earlier := r.options.Earlier.Cluster(cluster.Ref); earlier != nil {
			s.carryOver(cluster, earlier)
		}
	}
	return s
}

// withReports adds what Sveltos' reports say, where the cluster has no record and for
// classifiers that Sveltos' controller runs.
func (r *run) withReports(cluster *object.Object, record Record) Record {
	var reported Record
	for _, report := range r.reports[cluster.Ref] {
		if record != nil && !r.sveltosRuns {
			break
		}
		owner := object.Ref{Kind: report.kind, Name: report.name}.String()
		c := r.byOwner[owner]
		if record != nil && (c == nil || !api.OwnedBySveltos(c.Object)) || report.outdated(cluster) {
			continue
		}
		for _, key := range report.status.StringList("managedLabels") {
			// Of two reports that claim a key, the one whose classifier still exists is right.
			if other, claimed := reported[key]; claimed && (c == nil || r.byOwner[other.Owner] != nil) {
				continue
			}
			if reported == nil {
				reported = Record{}
			}
			value, _ := cluster.Label(key)
			reported[key] = Holding{Owner: owner, From: FromCluster, Value: value, Replaced: record[key].Replaced}
		}
	}
	if reported == nil {
		return record
	}
	merged := Record{}
	maps.Copy(merged, record)
	maps.Copy(merged, reported)
	return merged
}

// carryOver starts the cluster from the labels and owners that it had in the earlier state.
// What counts as set by hand is up to the later state alone.
func (s *start) carryOver(cluster *object.Object, earlier *Cluster) {
	own := s.record
	s.record, s.carried = Record{}, map[string]string{}
	maps.Copy(s.record, own)
	for key, holding := range earlier.Record {
		value, labelled := cluster.Label(key)
		ownHolding, held := own[key]
		holding.Replaced = ownHolding.Replaced
		wasOwned := earlier.Before[key].Owner != "" && value == earlier.Before[key].Value
		if labelled && !wasOwned && (!held || value != ownHolding.Value) {
			holding.Replaced = &value
		}
		s.record[key] = holding
		if carried, present := earlier.Now[key]; present {
			s.carried[key] = carried
		}
	}
}

// keepsWhileAbsent reports whether an owner that is not in the input keeps its label.
func (r *run) keepsWhileAbsent(holding Holding) bool {
	kind, _, _ := strings.Cut(holding.Owner, "/")
	switch {
	case r.unreadable[kind]:
		return true
	case r.options.Prune, r.options.Earlier != nil && r.options.Earlier.Verdict(holding.Owner) != nil:
		return false
	case r.input.Live:
		// A server that has just started may not serve a kind yet.
		return holding.From == FromFiles || r.unserved[kind]
	}
	// Files without any classifier are more likely a wrong path than an intent.
	return len(r.classifiers) == 0
}
