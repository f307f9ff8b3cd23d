package classify

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/script"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/selector"
)

// judgeManagement evaluates a ManagementClusterClassifier. Of last, its earlier verdict or nil, it
// keeps all that does not depend on the objects that differ.
func judgeManagement(ctx context.Context, scripts *script.Runtime, c *Classifier, from object.Lister, last *Verdict) *Verdict {
	isFirst := last == nil || last.Selections == nil
	if isFirst {
		last = &Verdict{Selections: make([]selector.Selection, len(c.Selectors))}
	}
	selections, failed := selectAll(ctx, c, from, last.Selections)
	if failed != nil {
		return failed
	}
	if !isFirst && !slices.ContainsFunc(selections, selector.Selection.Changed) {
		same := *last
		same.Selections = slices.Clone(last.Selections)
		for i := range selections {
			same.Selections[i].Listed = selections[i].Listed
		}
		return &same
	}
	verdict, err := script.Run(ctx, scripts, c.task(selections), func(s *script.Session) (*Verdict, error) {
		return runScripts(s, c, slices.Clone(selections), last), nil
	})
	if err == nil {
		return verdict
	}
	fault, verdict := script.AsError(err), &Verdict{Classifier: c, Selections: selections}
	cause := finding.ClassifierFailed.New("it could not be evaluated: %v", fault).At(c.Object, c.Script.Field).Hinting(fault.Hint)
	if fault.Unknown {
		return verdict.lack(cause, selections)
	}
	return verdict.fail(cause)
}

// selectAll returns each selector's candidates, or the verdict of a classifier that cannot have them.
func selectAll(ctx context.Context, c *Classifier, from object.Lister, last []selector.Selection) ([]selector.Selection, *Verdict) {
	selections, failed := make([]selector.Selection, len(c.Selectors)), &Verdict{Classifier: c}
	var lacking *finding.Finding
	for i, s := range c.Selectors {
		var err error
		selections[i], err = s.Select(ctx, from, last[i])
		if errors.Is(err, object.ErrNotServed) {
			failed.unserved = append(failed.unserved, s.Query.Kind.String())
		}
		encrypted := slices.IndexFunc(selections[i].New, CannotBeSelected)
		switch {
		case isForbiddenSecret(s.Query, err):
			lacking = new(finding.ClassifierFailed.New("%v", err).At(c.Object, s.Field))
		case err != nil:
			failed.fail(finding.ClassifierFailed.New("%v", err).At(c.Object, s.Field))
		case encrypted >= 0:
			cause := finding.ClassifierFailed.New("it cannot be evaluated, since %s", describeEncrypted(selections[i].New[encrypted]))
			lacking = new(cause.At(c.Object, s.Field).Hinting(encryptedHint))
		}
	}
	switch {
	case failed.Failed:
		return nil, failed
	case lacking != nil:
		return nil, failed.lack(*lacking, selections)
	}
	return selections, nil
}

func isForbiddenSecret(query object.Query, err error) bool {
	return query.Kind.Is(api.Secret) && errors.Is(err, object.ErrForbidden)
}

func runScripts(s *script.Session, c *Classifier, selections []selector.Selection, last *Verdict) *Verdict {
	v := &Verdict{Classifier: c, Selections: selections}
	for i, each := range c.Selectors {
		selections[i] = each.Refilter(s, selections[i], last.Selections[i])
		v.Findings = append(v.Findings, filterFindings(c.Object, selections[i])...)
		v.Findings = append(v.Findings, generatedNames(c, each, selections[i])...)
		v.Failed = v.Failed || selections[i].AllFailed()
	}
	if v.Failed {
		return v
	}
	if v.looksLike(last) {
		v.Wants, v.withheld, v.reads = last.Wants, last.withheld, last.reads
		return v
	}
	reads := s.FollowReads()
	entries, err := namedClusters(s, c.Script, v.Inputs())
	if err != nil {
		return v.fail(c.Script.Fail(err).Finding(finding.ClassifierFailed, c.Object, "fails"))
	}
	v.withheld, v.reads = s.Withholding(), reads
	if problems := v.want(s, entries); len(problems) > 0 {
		v.fail(finding.ClassifierFailed.New("classificationLua returns entries that name no cluster: %s", phrase.Some(problems)).
			At(c.Object, c.Script.Field).
			Hinting("The other entries are labelled, and no label of this classifier is removed until this is fixed."))
	}
	v.tryBroken(s)
	return v
}

// want makes the verdict want the clusters that its script names, and returns what is wrong with the other entries.
func (v *Verdict) want(s *script.Session, entries []script.Entry) []string {
	v.Wants = make(map[object.Ref][]api.Label, len(entries))
	problems := map[string]bool{}
	for _, entry := range entries {
		cluster, known := clusterOf(entry)
		switch {
		case entry.Problem != "" && entry.Name != "":
			problems[fmt.Sprintf("%s (%s)", entry.Problem, s.Vet(entry.Name))] = true
		case entry.Problem != "":
			problems[entry.Problem] = true
		case !known:
			problems[fmt.Sprintf("the kind %q (%s) is neither Cluster nor SveltosCluster", s.Vet(entry.Kind), s.Vet(cluster.Path()))] = true
		default:
			v.Wants[cluster] = v.Sets
		}
	}
	return slices.Sorted(maps.Keys(problems))
}

func clusterOf(entry script.Entry) (cluster object.Ref, known bool) {
	return api.ClusterRef{Kind: entry.Kind, Namespace: entry.Namespace, Name: entry.Name}.Ref()
}

// looksLike reports whether the script could not tell its objects from those of an earlier verdict.
func (v *Verdict) looksLike(last *Verdict) bool {
	return !last.Failed && last.reads != nil && slices.EqualFunc(last.Selections, v.Selections, func(old, now selector.Selection) bool {
		return len(now.Broken()) == 0 && last.reads.Alike(old.Matched, now.Matched)
	})
}

// tryBroken finds the clusters that the script would name if the objects on which a filter broke were let through.
func (v *Verdict) tryBroken(s *script.Session) {
	s.Mute()
	v.broken = map[object.Ref]*selector.Failed{}
	for _, tried := range trials(v.Selections) {
		entries, err := namedClusters(s, v.Script, tried.inputs)
		for _, entry := range entries {
			cluster, known := clusterOf(entry)
			if !known || entry.Problem != "" {
				v.brokenAnywhere = tried.broken
			} else if _, named := v.Wants[cluster]; !named && v.broken[cluster] == nil {
				v.broken[cluster] = tried.broken
			}
		}
		if err != nil {
			v.brokenAnywhere = tried.broken
		}
	}
}

func namedClusters(s *script.Session, lua *selector.Script, inputs []*object.Object) ([]script.Entry, error) {
	if err := s.Load(lua.Lua, nil); err != nil {
		return nil, err
	}
	result, err := s.Evaluate(script.Resources(inputs))
	if err != nil {
		return nil, err
	}
	return result.Entries()
}

func generatedNames(c *Classifier, s *selector.Selector, selection selector.Selection) (findings []finding.Finding) {
	for i := 0; s.Query.Name != "" && i < len(selection.Candidates); i++ {
		if o := selection.Candidates[i]; o.Origin.HashPending {
			findings = append(findings, finding.GeneratedName.New("it selects %s by name, and kustomize adds a hash to that name", o.Ref).
				At(c.Object, s.Field+".name"))
		}
	}
	return findings
}

// unknownClusters warns of the clusters that a verdict names and that do not exist.
func unknownClusters(v *Verdict, index map[object.Ref]int) []finding.Finding {
	if v.LooksInside() {
		return nil
	}
	var names []string
	for cluster := range v.Wants {
		if _, exists := index[cluster]; !exists {
			names = append(names, cluster.String())
		}
	}
	if len(names) == 0 {
		return nil
	}
	slices.Sort(names)
	listed := phrase.Some(names)
	if v.withheld {
		listed = script.Withheld
	}
	return []finding.Finding{
		finding.UnknownCluster.New("classificationLua names %s that the input lacks: %s", phrase.Plural(len(names), "cluster"), listed).
			At(v.Object, v.Script.Field),
	}
}
