package classify

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/Masterminds/semver/v3"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/managed"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/property"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/script"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/selector"
)

// look is what one Classifier or PropertyClassifier makes of one managed cluster.
type look struct {
	// matches is set, with the labels that are wanted, if the cluster matches.
	matches bool
	wants   []api.Label
	reason  string
	doubt   *doubt
	unseen  bool
	// broken is the failure of a filter without which the cluster might match.
	broken   *selector.Failed
	findings []finding.Finding
}

// judgeInside evaluates the classifiers that look into managed clusters, visiting each cluster once.
func (r *run) judgeInside(ctx context.Context, verdicts []*Verdict) {
	if len(verdicts) == 0 {
		return
	}
	clusters := slices.DeleteFunc(slices.Clone(r.clusters), func(cluster *object.Object) bool { return !r.isWorthALook(cluster.Ref) })
	looks, overruns := make([][]look, len(clusters)), make([]script.Overruns, len(verdicts))
	r.input.Managed.Visit(ctx, clusters, func(i int, inside managed.Cluster) {
		var queries []object.Query
		for _, v := range verdicts {
			if !r.reports[clusters[i].Ref].stands(v.Classifier, clusters[i]) {
				queries = append(queries, v.Queries()...)
			}
		}
		object.Prefetch(ctx, inside, queries)
		for j, v := range verdicts {
			looks[i] = append(looks[i], r.look(ctx, v.Classifier, clusters[i], r.reports[clusters[i].Ref], inside, &overruns[j]))
		}
	})
	for j, v := range verdicts {
		v.Wants, v.Reasons, v.doubts = map[object.Ref][]api.Label{}, map[object.Ref]string{}, map[object.Ref]doubt{}
		v.broken = map[object.Ref]*selector.Failed{}
		for _, cluster := range r.clusters {
			v.doubts[cluster.Ref] = doubt{}
		}
		for i, cluster := range clusters {
			v.add(cluster.Ref, looks[i][j])
		}
	}
}

// isWorthALook reports whether a cluster is in scope, or its labels could decide those of one that is.
func (r *run) isWorthALook(cluster object.Ref) bool {
	return r.inScope(cluster) || slices.ContainsFunc(r.classifiers, (*Classifier).readsClusters)
}

// set makes a look the verdict on a cluster.
func (v *Verdict) set(cluster object.Ref, seen look) {
	delete(v.Wants, cluster)
	delete(v.doubts, cluster)
	delete(v.broken, cluster)
	delete(v.faults, cluster)
	if seen.matches {
		v.Wants[cluster] = seen.wants
	}
	if seen.doubt != nil {
		v.doubts[cluster] = *seen.doubt
	}
	if seen.broken != nil {
		v.broken[cluster] = seen.broken
	}
	if v.faults != nil && seen.doubt != nil && seen.doubt.failed {
		v.faults[cluster] = seen.reason
	}
}

// add is set, and also keeps what explains the look.
func (v *Verdict) add(cluster object.Ref, seen look) {
	v.set(cluster, seen)
	v.Reasons[cluster] = seen.reason
	if seen.unseen {
		v.Unseen = append(v.Unseen, cluster)
	}
	for _, found := range seen.findings {
		v.Findings = append(v.Findings, found.On(cluster))
	}
}

// stands reports whether Sveltos' agent has judged this very spec on the cluster.
func (r clusterReports) stands(c *Classifier, cluster *object.Object) bool {
	_, reported := r.verdict(c, cluster)
	return reported && api.OwnedBySveltos(c.Object) && !c.Edited()
}

func (r *run) look(
	ctx context.Context, c *Classifier, cluster *object.Object, reports clusterReports, inside managed.Cluster, overruns *script.Overruns,
) look {
	matched, reported := reports.verdict(c, cluster)
	byReport := look{matches: matched, wants: c.Sets, reason: "its ClassifierReport says so"}
	if reports.stands(c, cluster) {
		return byReport
	}
	var seen look
	var err error
	if c.Kind == api.PropertyClassifier {
		seen, err = lookAtProperties(ctx, c, inside)
	} else {
		seen, err = r.lookAtResources(ctx, c, inside, overruns)
	}
	switch {
	case errors.Is(err, managed.ErrUnseen), err != nil && script.AsError(err).Unknown && r.toleratesUnknown():
		if !reported {
			byReport = look{doubt: &doubt{}, reason: err.Error()}
		}
		byReport.unseen = true
		byReport.findings = []finding.Finding{finding.NotObserved.New("%v", err).Hinting(script.AsError(err).Hint)}
		return byReport
	case err != nil:
		fault := script.AsError(err)
		return failedLook(finding.ClassifierFailed.New("it could not be evaluated: %v", fault).At(c.Object, "spec").Hinting(fault.Hint))
	}
	return seen
}

func failedLook(findings ...finding.Finding) look {
	return look{doubt: &doubt{failed: true}, reason: findings[len(findings)-1].Message, findings: findings}
}

func (r *run) lookAtResources(ctx context.Context, c *Classifier, inside managed.Cluster, overruns *script.Overruns) (look, error) {
	if len(c.versions) > 0 || len(c.Selectors) == 0 {
		text, err := inside.Version(ctx)
		if err != nil {
			return look{}, err
		}
		version, err := semver.NewVersion(releaseOf(text))
		if err != nil {
			return look{}, fmt.Errorf("%q is not a version of Kubernetes", text)
		}
		for _, constraint := range c.versions {
			if !constraint.Check(version) {
				return look{reason: fmt.Sprintf("Kubernetes %s is not %s", version, constraint)}, nil
			}
		}
	}
	selections := make([]selector.Selection, len(c.Selectors))
	for i, s := range c.Selectors {
		var err error
		selections[i], err = s.Select(ctx, inside, selector.Selection{})
		if isForbiddenSecret(s.Query, err) {
			return look{}, &script.Error{Text: err.Error(), Unknown: true}
		}
		// Whether a cluster has some CRD's objects is a usual thing to classify by.
		if err != nil && !errors.Is(err, object.ErrNotServed) {
			return look{}, err
		}
	}
	task := c.task(selections)
	task.Overruns = overruns
	return script.Run(ctx, r.scripts, task, func(s *script.Session) (look, error) {
		return matchResources(s, c, slices.Clone(selections)), nil
	})
}

func matchResources(s *script.Session, c *Classifier, selections []selector.Selection) look {
	seen := look{matches: true, wants: c.Sets, reason: "all its constraints hold"}
	var all []*object.Object
	for i, each := range c.Selectors {
		selection := each.Filter(s, selections[i], selector.Fresh)
		seen.findings = append(seen.findings, filterFindings(c.Object, selection)...)
		if selection.AllFailed() {
			return failedLook(seen.findings...)
		}
		if len(selection.Matched) == 0 && c.Script == nil && seen.matches {
			seen.matches = false
			kind := each.Query.Kind.Name
			seen.reason = fmt.Sprintf("%s selects no %s (%d before its filters)", each.Field, kind, len(selection.Candidates))
		}
		selections[i], all = selection, append(all, selection.Matched...)
	}
	if c.Script != nil {
		var err error
		if seen.matches, err = aggregate(s, c, all); err != nil {
			return failedLook(append(seen.findings, c.Script.Fail(err).Finding(finding.ClassifierFailed, c.Object, "fails"))...)
		}
		seen.reason = fmt.Sprintf("aggregatedClassification returns matching = %t for %s", seen.matches, phrase.Plural(len(all), "object"))
	}
	if !seen.matches {
		seen.broken = decidingFailure(s, c, selections)
	}
	return seen
}

func aggregate(s *script.Session, c *Classifier, inputs []*object.Object) (matches bool, err error) {
	if err := s.Load(c.Script.Lua, nil); err != nil {
		return false, err
	}
	return s.Matches(script.Resources(inputs))
}

// decidingFailure returns the failure of a filter without which the cluster might match, or nil.
func decidingFailure(s *script.Session, c *Classifier, selections []selector.Selection) *selector.Failed {
	s.Mute()
	staysEmpty := slices.ContainsFunc(selections, func(each selector.Selection) bool { return len(each.Matched)+len(each.Broken()) == 0 })
	for _, tried := range trials(selections) {
		if c.Script == nil && !staysEmpty {
			return tried.broken
		}
		if c.Script != nil {
			if matches, err := aggregate(s, c, tried.inputs); matches || err != nil {
				return tried.broken
			}
		}
	}
	return nil
}

func lookAtProperties(ctx context.Context, c *Classifier, inside managed.Cluster) (look, error) {
	properties, err := property.List(ctx, inside)
	if err != nil && !errors.Is(err, object.ErrNotServed) {
		return look{}, err
	}
	seen, values := look{reason: "the cluster has none of its properties"}, property.ValuesOf(properties)
	var unusable []string
	for i, wanted := range c.Sets {
		name := wanted.Value
		value, isText := values.Get(name)
		switch {
		case isText && api.LabelProblem(wanted.Key, value) == "":
			seen.matches, seen.reason = true, "the cluster has the property"
			seen.wants = append(seen.wants, api.Label{Key: wanted.Key, Value: value})
		case isText || slices.ContainsFunc(properties, func(o *object.Object) bool { return o.Name == name }):
			unusable = append(unusable, wanted.Key)
			found := finding.PropertyNotALabel.New("the value of the property %s cannot be the value of the label %s", name, wanted.Key)
			seen.findings = append(seen.findings, found.At(c.Object, fmt.Sprintf("spec.properties[%d]", i)))
		}
	}
	if unusable != nil {
		seen.doubt = &doubt{keys: unusable}
	}
	return seen, nil
}
