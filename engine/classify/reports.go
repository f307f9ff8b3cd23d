package classify

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"iter"
	"slices"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

// reports is what Sveltos' reports say, by cluster.
type reports map[object.Ref]clusterReports

type clusterReports []reported

// reported is one classifier's report on one cluster.
type reported struct {
	kind object.Kind // of the classifier
	name string
	// status holds managedLabels.
	status object.Fields
	// from is the report, or the Classifier in whose own status this is an entry.
	from *object.Object
}

func (r reported) isEntry() bool { return r.from.Kind == r.kind }

func clusterStatuses(classifier *object.Object) []object.Fields {
	return classifier.Content.Maps("status", "machingClusterStatuses") // Sveltos spells it so
}

// reportsIn returns what a report, or a classifier's status, says of each cluster.
func reportsIn(o *object.Object) iter.Seq2[object.Ref, reported] {
	return func(yield func(object.Ref, reported) bool) {
		name, status := o.Content.String("spec", "classifierName"), o.Content.Map("status")
		switch o.Kind {
		case api.ManagementReport:
			yield(api.ClusterOf(o), reported{api.ManagementClassifier, name, status, o})
		case api.ClassifierReport:
			yield(api.ClusterOf(o), reported{api.Classifier, name, status, o})
		default:
			for _, entry := range clusterStatuses(o) {
				cluster, known := api.ClusterRefAt(entry.Map("clusterRef"))
				if known && !yield(cluster, reported{o.Kind, o.Name, entry, o}) {
					return
				}
			}
		}
	}
}

// byListOrder orders a cluster's reports as one list of each kind after the other would.
func byListOrder(a, b reported) int {
	rank := func(r reported) int {
		return -slices.Index([]object.Kind{api.ClassifierReport, api.ManagementReport}, r.from.Kind)
	}
	return cmp.Or(rank(a)-rank(b), a.from.Compare(b.from.Ref))
}

func indexReports(objects []*object.Object, classifiers []*Classifier) reports {
	index := reports{}
	objects = slices.Clip(objects)
	for _, c := range classifiers {
		objects = append(objects, c.Object)
	}
	for _, o := range objects {
		for cluster, report := range reportsIn(o) {
			index[cluster] = append(index[cluster], report)
		}
	}
	return index
}

// stored returns the ManagementClusterClassifierReports.
func (r clusterReports) stored() (objects []*object.Object) {
	for _, report := range r {
		if report.from.Kind == api.ManagementReport {
			objects = append(objects, report.from)
		}
	}
	return objects
}

// StoredReports returns the ManagementClusterClassifierReports on a cluster of a Round.
func (c *Cluster) StoredReports() []*object.Object { return c.reports.stored() }

// verdict returns what Sveltos' agent last said of a Classifier on a cluster.
func (r clusterReports) verdict(c *Classifier, cluster *object.Object) (matches, found bool) {
	for _, report := range r {
		if c.Kind == api.Classifier && report.isOf(c, cluster) && !report.isEntry() {
			return report.from.Content.Bool("spec", "match"), true
		}
	}
	return false, false
}

// claims reports whether a report says that a classifier manages a cluster's key.
func (r clusterReports) claims(c *Classifier, cluster *object.Object, key string) bool {
	return slices.ContainsFunc(r, func(report reported) bool {
		return report.isOf(c, cluster) && slices.Contains(report.status.StringList("managedLabels"), key)
	})
}

func (r reported) isOf(c *Classifier, cluster *object.Object) bool {
	return r.kind == c.Kind && r.name == c.Name && !r.outdated(cluster)
}

// outdated reports whether a report is about an earlier cluster of the same name.
func (r reported) outdated(cluster *object.Object) bool {
	return !r.isEntry() && !r.from.Created().IsZero() && r.from.Created().Before(cluster.Created())
}

// Report is a ManagementClusterClassifierReport, in Sveltos' format.
type Report struct {
	Classifier string
	Cluster    object.Ref
	Managed    []string
	Unmanaged  []Conflict
}

// Reports returns the reports that describe a cluster, for the classifiers that include accepts.
func (c *Cluster) Reports(include func(*Classifier) bool) []Report {
	var all []Report
	for _, v := range c.claimants {
		if v.Kind != api.ManagementClassifier || !include(v.Classifier) {
			continue
		}
		report := Report{Classifier: v.Name, Cluster: c.Ref}
		for _, label := range v.Sets {
			if owner := c.Record[label.Key].Owner; owner == v.Owner {
				report.Managed = append(report.Managed, label.Key)
			} else {
				report.Unmanaged = append(report.Unmanaged, Conflict{Key: label.Key, WantedBy: v.Owner, Owner: owner})
			}
		}
		all = append(all, report)
	}
	return all
}

// Ref returns the report's identity.
func (r Report) Ref() object.Ref {
	sum := sha256.Sum256([]byte(strings.ToLower(api.ClusterType(r.Cluster.Kind)) + ":" + r.Classifier + ":" + r.Cluster.Name))
	return object.Ref{Kind: api.ManagementReport, Namespace: r.Cluster.Namespace, Name: hex.EncodeToString(sum[:16])}
}

// Content returns the report as an object.
func (r Report) Content() object.Fields {
	clusterType, labels := api.ClusterType(r.Cluster.Kind), map[string]any{}
	for key, value := range map[string]string{
		"projectsveltos.io/managementclusterclassifier-name": r.Classifier,
		"classifier.projectsveltos.io/cluster-name":          r.Cluster.Name,
		"classifier.projectsveltos.io/cluster-type":          strings.ToLower(clusterType),
	} {
		if api.LabelProblem(key, value) == "" { // a name may be longer than a label can be
			labels[key] = value
		}
	}
	return object.Fields{
		"apiVersion": api.ManagementReport.APIVersion(api.SveltosVersion), "kind": api.ManagementReport.Name,
		"metadata": map[string]any{"name": r.Ref().Name, "namespace": r.Cluster.Namespace, "labels": labels},
		"spec": map[string]any{
			"classifierName":   r.Classifier,
			"clusterNamespace": r.Cluster.Namespace,
			"clusterName":      r.Cluster.Name,
			"clusterType":      clusterType,
		},
		"status": r.Status(),
	}
}

// Status returns the report's status.
func (r Report) Status() map[string]any {
	var managed, unmanaged []any
	for _, key := range r.Managed {
		managed = append(managed, key)
	}
	for _, conflict := range r.Unmanaged {
		kind, name, _ := strings.Cut(conflict.Owner, "/")
		if kind == api.ManagementClassifier.Name {
			name = managementPrefix + name
		}
		unmanaged = append(unmanaged, map[string]any{"key": conflict.Key, "failureMessage": conflictBefore + name + conflictAfter})
	}
	status := map[string]any{}
	if managed != nil {
		status["managedLabels"] = managed
	}
	if unmanaged != nil {
		status["unmanagedLabels"] = unmanaged
	}
	return status
}

// Describes reports whether a stored report says the same.
func (r Report) Describes(stored *object.Object) bool {
	status := stored.Content.Map("status")
	if len(r.Unmanaged) == 0 { // nearly always, and a watch asks for every report
		return status["unmanagedLabels"] == nil && slices.Equal(status.StringList("managedLabels"), r.Managed)
	}
	return object.Equivalent(status, r.Status())
}

// Stale reports whether a stored report that the result does not call for may be deleted. It
// may not while the labels that it speaks for are in doubt.
func (r *Result) Stale(stored *object.Object) bool {
	owner := object.Ref{Kind: api.ManagementClassifier, Name: stored.Content.String("spec", "classifierName")}.String()
	cluster := r.Cluster(api.ClusterOf(stored))
	if v := r.Verdict(owner); r.incomplete || v != nil && (v.Failed || v.Predicted()) {
		return false
	}
	return cluster == nil || !cluster.Frozen && !cluster.Record.hasOwner(owner)
}

// ReportedConflicts returns the conflicts that Sveltos' reports of both kinds state, by cluster.
func (r *Result) ReportedConflicts(classifierReports []*object.Object) map[object.Ref][]Conflict {
	classifiers := make([]*Classifier, len(r.Verdicts))
	for i, v := range r.Verdicts {
		classifiers[i] = v.Classifier
	}
	conflicts := map[object.Ref][]Conflict{}
	for cluster, all := range indexReports(slices.Concat(r.Reports, classifierReports), classifiers) {
		for _, report := range all {
			for _, label := range slices.Concat(report.status.Maps("unmanagedLabels"), report.status.Maps("unManagedLabels")) {
				conflicts[cluster] = append(conflicts[cluster], Conflict{
					Key:      label.String("key"),
					WantedBy: report.kind.Name + "/" + report.name,
					Owner:    ownerIn(label.String("failureMessage")),
				})
			}
		}
	}
	return conflicts
}

const conflictBefore, conflictAfter, managementPrefix = "classifier ", " currently manages this label", "mgmt:"

// ownerIn returns the owner that a report's message names, or else the message.
func ownerIn(message string) string {
	name, named := strings.CutSuffix(strings.TrimPrefix(message, conflictBefore), conflictAfter)
	if name, isManagement := strings.CutPrefix(name, managementPrefix); named && isManagement {
		return api.ManagementClassifier.Name + "/" + name
	} else if named {
		return api.Classifier.Name + "/" + name
	}
	return message
}
