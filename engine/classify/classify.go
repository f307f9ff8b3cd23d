// Package classify decides each cluster's labels: what every classifier wants, and who gets
// each key. It returns changes and writes nothing.
//
// A removed label uninstalls software, so a label goes only when it is certain that no
// classifier wants it. docs/classifiers.md has the rules.
package classify

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/managed"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/parallel"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/schema"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/script"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/selector"
)

// Input is the world to classify.
type Input struct {
	Management object.Lister
	Managed    managed.Fleet
	Schemas    *schema.Catalog
	// Live is set if Management includes a live cluster.
	Live bool
	// HasFleet is set if Management includes a fleet, live or a snapshot of it.
	HasFleet bool
	// Encrypted returns the objects in the user's files for which CannotBeSelected holds.
	Encrypted func() []*object.Object
}

// Options change how labels are decided.
type Options struct {
	// Prune removes the labels of every owner that is not in the input.
	Prune bool
	// Earlier is the state from whose labels and owners a plan's later state starts.
	Earlier *Result
	// WholeClusters reads the clusters' spec and status too, which labels alone do not need.
	WholeClusters bool
	// Writing is set where the labels may be written to a live fleet. A label then also stays while
	// the next in line cannot look into its cluster. A plan shows the withdrawal that may follow.
	Writing bool
	// Guard, if set, holds removals that look like an accident.
	Guard *Guard
	// Gone are kinds that were deleted and have had no object since, of which the records may not know.
	Gone []object.Kind
	// Narrow, if set, tells the clusters that are worth looking into.
	Narrow func(object.Ref) bool
}

// Result is the fleet after classification.
type Result struct {
	// Clusters are in namespace, name order, and Verdicts in order of seniority.
	Clusters []*Cluster
	Verdicts []*Verdict
	Findings []finding.Finding
	// Holds are the labels in scope that stay although their owners do not want them. Their findings are among Findings.
	Holds []Hold
	// Reports are the ManagementClusterClassifierReports that were read.
	Reports []*object.Object

	// incomplete is set if some kind of classifier could not be listed.
	incomplete bool
	index      map[object.Ref]int
	byOwner    map[string]*Verdict
	predicted  map[string]bool
	latest     map[string]*object.Object
}

// Cluster returns one cluster, or nil.
func (r *Result) Cluster(ref object.Ref) *Cluster {
	if i, exists := r.index[ref]; exists {
		return r.Clusters[i]
	}
	return nil
}

// Verdict returns the verdict of the classifier that records call owner, or nil.
func (r *Result) Verdict(owner string) *Verdict { return r.byOwner[owner] }

// FailureMessage returns what a classifier's status says.
func (r *Result) FailureMessage(owner string) string {
	return r.latest[owner].Content.String("status", "failureMessage")
}

// Predicted reports whether Sveltos' controller writes an owner's labels.
func (r *Result) Predicted(owner string) bool { return r.predicted[owner] }

// Evaluator classifies, once or again and again. It runs a ManagementClusterClassifier again
// only if that or one of its objects is another than last time. It is not for concurrent use.
type Evaluator struct {
	scripts *script.Runtime
	last    map[*object.Object]*Verdict
}

// NewEvaluator returns an Evaluator that has seen nothing yet.
func NewEvaluator(scripts *script.Runtime) *Evaluator { return &Evaluator{scripts: scripts} }

// run is the state of one classification.
type run struct {
	scripts *script.Runtime
	input   Input
	options Options

	clusters    []*object.Object
	index       map[object.Ref]int
	starts      []start
	records     *parallel.Memo[string, Record]
	classifiers []*Classifier
	byOwner     map[string]*Classifier
	// latest has the classifiers' objects as this run read them.
	latest      map[string]*object.Object
	predicted   map[string]bool
	sveltosRuns bool
	// unreadable are the names of the classifier kinds that could not be listed, and unserved
	// of those that the server does not have.
	unreadable, unserved map[string]bool
	// installed are the names of the classifier kinds of which the management cluster has an object.
	installed map[string]bool
	// reports are those that can decide an owner or a verdict. Indexing all is seldom worth it,
	// so allReports does that when asked. It is nil where reports has all.
	reports    reports
	allReports func() reports
	findings   []finding.Finding
}

// Classify decides the labels. It fails only if it cannot tell which clusters there are, or
// who owns their labels; a classifier that fails is a finding.
func (e *Evaluator) Classify(ctx context.Context, input Input, options Options) (*Result, error) {
	r := &run{scripts: e.scripts, input: input, options: options, records: &parallel.Memo[string, Record]{}}
	// Clusters are read first. A write that is conditional on a cluster's version then never
	// rests on classifiers or objects that are older than that version.
	if err := r.readClusters(ctx); err != nil {
		return nil, err
	}
	r.readClassifiers(ctx, func(o *object.Object) *Classifier {
		if known := e.last[o]; known != nil {
			return known.Classifier
		}
		return nil
	})
	reportObjects, err := r.readRest(ctx)
	if err != nil {
		return nil, err
	}
	verdicts, chained := r.judge(ctx, e.last)
	settled := r.resolveFrom(nil, verdicts, nil).settleChains(ctx, input.Management, chained)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	result := settled.result()
	result.Reports = reportObjects
	e.last = make(map[*object.Object]*Verdict, len(verdicts))
	for i, v := range settled.verdicts {
		result.Verdicts[i] = r.excuse(v)
		e.last[v.Object], result.byOwner[v.Owner] = v, result.Verdicts[i]
	}
	result.Findings = r.collectFindings(result)
	return result, nil
}

func (r *run) inScope(cluster object.Ref) bool {
	return r.options.Narrow == nil || r.options.Narrow(cluster)
}

func (r *run) clusterQueries() []object.Query {
	queries := object.Queries(api.ClusterKinds...)
	for i := range queries {
		queries[i].MetadataOnly = !r.options.WholeClusters
	}
	return queries
}

func (r *run) readClusters(ctx context.Context) (err error) {
	r.clusters, err = object.ListEach(ctx, r.input.Management, r.clusterQueries())
	r.indexClusters()
	return err
}

func (r *run) indexClusters() {
	r.index = make(map[object.Ref]int, len(r.clusters))
	for i, cluster := range r.clusters {
		r.index[cluster.Ref] = i
	}
}

// readClassifiers compiles the classifiers for which known returns nil.
func (r *run) readClassifiers(ctx context.Context, known func(*object.Object) *Classifier) {
	object.Prefetch(ctx, r.input.Management, object.Queries(api.ClassifierKinds...))
	var objects []*object.Object
	r.unreadable, r.unserved, r.installed = map[string]bool{}, map[string]bool{}, map[string]bool{}
	r.byOwner, r.predicted = map[string]*Classifier{}, map[string]bool{}
	for _, kind := range api.ClassifierKinds {
		listed, err := r.input.Management.List(ctx, object.Query{Kind: kind})
		if errors.Is(err, object.ErrNotServed) {
			r.unserved[kind.Name] = true
		} else if err != nil {
			r.unreadable[kind.Name] = true
			found := finding.ClassifierFailed.New("%v", err).Hinting("The labels that this kind of classifier owns stay as they are.")
			r.findings = append(r.findings, found)
		}
		objects = append(objects, listed...)
	}
	r.classifiers = make([]*Classifier, len(objects))
	parallel.Each(len(objects), func(i int) {
		if r.classifiers[i] = known(objects[i]); r.classifiers[i] == nil {
			r.classifiers[i] = Compile(ctx, r.scripts, r.input.Schemas, objects[i])
		}
	})
	r.latest = make(map[string]*object.Object, len(objects))
	for i, o := range objects {
		r.latest[r.classifiers[i].Owner] = o
	}
	slices.SortFunc(r.classifiers, bySeniority)
	for _, c := range r.classifiers {
		r.byOwner[c.Owner], r.predicted[c.Owner] = c, c.Predicted()
		r.installed[c.Kind.Name] = r.installed[c.Kind.Name] || c.Installed()
		r.sveltosRuns = r.sveltosRuns || api.OwnedBySveltos(c.Object)
	}
}

// selected returns what the classifiers read of the management cluster.
func (r *run) selected() (queries []object.Query) {
	for _, c := range r.classifiers {
		if c.runs() && !c.LooksInside() {
			queries = append(queries, c.Queries()...)
		}
	}
	return queries
}

// readReports returns Sveltos' reports of both kinds, and meanwhile reads more.
func (r *run) readReports(ctx context.Context, more []object.Query) (lists [2][]*object.Object, err error) {
	queries := append(object.Queries(api.ManagementReport, api.ClassifierReport), more...)
	object.Prefetch(ctx, r.input.Management, queries)
	for i := range lists {
		if lists[i], err = object.ListIfServed(ctx, r.input.Management, queries[i]); err != nil {
			return lists, fmt.Errorf("cannot tell who owns which label: %w", err)
		}
	}
	return lists, nil
}

// readRest reads the reports, and works out who owns what.
func (r *run) readRest(ctx context.Context) (managementReports []*object.Object, err error) {
	lists, err := r.readReports(ctx, r.selected())
	if err != nil {
		return nil, err
	}
	needed := r.sveltosRuns || slices.ContainsFunc(r.clusters, func(cluster *object.Object) bool {
		_, hasRecord := cluster.Annotation(RecordAnnotation)
		return !hasRecord
	})
	r.allReports = sync.OnceValue(func() reports { return indexReports(slices.Concat(lists[0], lists[1]), r.classifiers) })
	if needed {
		r.reports = r.allReports()
	} else {
		r.reports = indexReports(lists[1], nil)
	}
	r.starts = make([]start, len(r.clusters))
	parallel.Each(len(r.clusters), func(i int) { r.starts[i] = r.startOf(r.clusters[i]) })
	return lists[0], nil
}

// judge evaluates all classifiers but those that select clusters, whose places it returns.
func (r *run) judge(ctx context.Context, last map[*object.Object]*Verdict) (verdicts []*Verdict, chained []int) {
	var inside []*Verdict
	var direct []int
	for i, c := range r.classifiers {
		v := &Verdict{Classifier: c}
		switch verdicts = append(verdicts, v); {
		case c.Terminating():
		case c.Broken():
			v.Failed = true
		case c.LooksInside():
			inside = append(inside, v)
		case c.readsClusters():
			v.Failed, chained = true, append(chained, i)
		default:
			direct = append(direct, i)
		}
	}
	index := &selector.Index{Lister: r.input.Management}
	parallel.Each(len(direct), func(i int) {
		c := r.classifiers[direct[i]]
		verdicts[direct[i]] = judgeManagement(ctx, r.scripts, c, index, last[c.Object])
	})
	r.judgeInside(ctx, inside)
	return verdicts, chained
}

func (r *run) collectFindings(result *Result) []finding.Finding {
	findings := r.findings
	for _, v := range result.Verdicts {
		findings = append(append(findings, v.findings()...), unknownClusters(v, r.index)...)
	}
	for _, hold := range result.Holds {
		findings = append(findings, hold.Finding)
	}
	stranded := 0
	for _, c := range result.Clusters {
		findings = append(findings, c.findings...)
		findings = append(findings, UnquotedLabels(c.Object)...)
		if len(c.Record) > 0 {
			stranded++
		}
	}
	if stranded > 0 && len(r.classifiers) == 0 && !r.input.Live {
		clusters := phrase.Plural(stranded, "cluster")
		findings = append(findings, finding.NoClassifiers.New("the input has no classifier, so the labels on record for %s stay", clusters))
	}
	return findings
}
