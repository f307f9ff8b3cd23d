package live

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/classify"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/parallel"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
)

// reportsAtOnce is for a watch. It is low, so that reports leave the server free for labels.
const reportsAtOnce = 4

// Reports says which ManagementClusterClassifierReports to bring in line with a result.
type Reports struct {
	Result *classify.Result
	// Clusters are those whose labels are as the result says.
	Clusters []*classify.Cluster
	// Stored are the present reports on those clusters, and on any that do not exist.
	Stored  []*object.Object
	InScope func(object.Ref) bool
	// NoStatuses leaves the classifiers' failure messages as they are.
	NoStatuses bool
}

// WriteReports writes the reports, and the classifiers' failure messages.
func (w *Writer) WriteReports(ctx context.Context, reports Reports) []finding.Finding {
	atOnce := WritesAtOnce
	if w.Cache != nil {
		atOnce = reportsAtOnce
	}
	writes := w.reportWrites(ctx, reports)
	if !reports.NoStatuses {
		writes = append(writes, w.statusWrites(ctx, reports.Result)...)
	}
	failures := make([]error, len(writes))
	step, done := w.Progress("writing reports", len(writes))
	defer done()
	parallel.Limited(atOnce, len(writes), func(i int) {
		failures[i] = writes[i]()
		step()
	})
	var findings []finding.Finding
	for _, err := range failures {
		// Another run got there first, or the namespace is going; either way nothing is left to do.
		isMoot := apierrors.IsAlreadyExists(err) || apierrors.IsConflict(err) || errors.Is(err, object.ErrNotServed)
		if err != nil && !isMoot && ctx.Err() == nil {
			findings = append(findings, finding.WriteFailed.New("a report was not written: %v", err).
				Hinting("The labels are not affected. Fix the cause, or give --reports=false."))
		}
	}
	return findings
}

func (w *Writer) reportWrites(ctx context.Context, reports Reports) (writes []func() error) {
	result, stored := reports.Result, reports.Stored
	query := object.Query{Kind: api.ManagementReport}
	served, err := w.Server.resolve(ctx, query)
	if err != nil {
		return []func() error{func() error { return err }}
	}
	type subject struct {
		classifier string
		cluster    object.Ref
	}
	left := make(map[subject]*object.Object, len(stored))
	for _, report := range stored {
		if report = report.Stored(); report == nil {
			continue
		}
		left[subject{report.Content.String("spec", "classifierName"), api.ClusterOf(report)}] = report
	}
	ours := make(map[object.Ref]bool, len(reports.Clusters))
	for _, cluster := range reports.Clusters {
		ours[cluster.Ref] = true
		for _, report := range cluster.Reports(func(c *classify.Classifier) bool { return !result.Predicted(c.Owner) }) {
			old := left[subject{report.Classifier, report.Cluster}]
			delete(left, subject{report.Classifier, report.Cluster})
			if old == nil || !report.Describes(old) {
				writes = append(writes, func() error { return w.writeReport(ctx, served, report, old) })
			}
		}
	}
	for about, report := range left {
		isOrphan := result.Cluster(about.cluster) == nil && reports.InScope(about.cluster)
		if (ours[about.cluster] || isOrphan) && result.Stale(report) {
			writes = append(writes, func() error {
				err := w.Server.remove(ctx, served.path(report.Namespace, report.Name), report.Content, "resourceVersion")
				return served.explain("delete", query, err)
			})
		}
	}
	return writes
}

func (w *Writer) writeReport(ctx context.Context, served resource, report classify.Report, old *object.Object) error {
	ref, options := report.Ref(), writeOptions{accept: acceptMetadata}
	if old != nil {
		ref = old.Ref
	} else if _, err := w.Server.send(ctx, http.MethodPost, served.path(ref.Namespace, ""), report.Content(), options); err != nil {
		if apierrors.HasStatusCause(err, "NamespaceTerminating") {
			return nil
		}
		return served.explain("create", object.Query{Kind: ref.Kind}, err)
	}
	status := map[string]any{"managedLabels": nil, "unmanagedLabels": nil}
	maps.Copy(status, report.Status())
	return w.writeStatus(ctx, served, ref, status)
}

func (w *Writer) writeStatus(ctx context.Context, served resource, ref object.Ref, status map[string]any) error {
	options := writeOptions{accept: acceptMetadata}
	_, err := w.Server.send(ctx, http.MethodPatch, served.path(ref.Namespace, ref.Name)+"/status", object.Fields{"status": status}, options)
	served.plural += "/status"
	return served.explain("patch", object.Query{Kind: ref.Kind}, err)
}

func (w *Writer) statusWrites(ctx context.Context, result *classify.Result) (writes []func() error) {
	conflicts := map[string]map[string]int{}
	for _, cluster := range result.Clusters {
		for _, conflict := range cluster.Conflicts {
			if conflicts[conflict.WantedBy] == nil {
				conflicts[conflict.WantedBy] = map[string]int{}
			}
			conflicts[conflict.WantedBy]["the key "+conflict.Key+" is owned by "+conflict.Owner]++
		}
	}
	for _, v := range result.Verdicts {
		if v.LooksInside() || v.Pending || !v.Installed() || v.Predicted() || v.Edited() || v.Terminating() {
			continue
		}
		message := w.failureMessage(v, result.Holds, conflicts[v.Owner])
		if message == result.FailureMessage(v.Owner) {
			continue
		}
		status := map[string]any{"failureMessage": nil}
		if message != "" {
			status["failureMessage"] = message
		}
		writes = append(writes, func() error {
			served, err := w.Server.resolve(ctx, object.Query{Kind: v.Kind})
			if err != nil {
				return err
			}
			return w.writeStatus(ctx, served, v.Ref, status)
		})
	}
	return writes
}

// Storable returns what a classifier's scripts may have had a part in, in a form that is fit to be
// stored in the cluster. --show-secrets is for the terminal only.
func Storable(v *classify.Verdict, options engine.Options, text string) string {
	readsSecrets := slices.ContainsFunc(v.Queries(), func(query object.Query) bool { return query.Kind.Is(api.Secret) })
	if options.Scripts.ShowSecrets && readsSecrets {
		return "(withheld, since the classifier reads Secrets; see the log)"
	}
	return text
}

func (w *Writer) failureMessage(v *classify.Verdict, holds []classify.Hold, conflicts map[string]int) string {
	var parts []string
	for _, text := range v.Errors() {
		parts = append(parts, Storable(v, w.Options, text))
	}
	for _, hold := range holds {
		if hold.Owner == v.Owner {
			parts = append(parts, Storable(v, w.Options, hold.Finding.Message))
		}
	}
	for _, conflict := range slices.Sorted(maps.Keys(conflicts)) {
		parts = append(parts, fmt.Sprintf("%s on %s", conflict, phrase.Plural(conflicts[conflict], "cluster")))
	}
	return strings.Join(parts, "; ")
}
