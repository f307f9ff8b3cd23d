package classify

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/script"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/selector"
)

// judgeManagement evaluates a ManagementClusterClassifier. It returns last, its earlier verdict,
// if that was reached from the very same objects.
func judgeManagement(ctx context.Context, scripts *script.Runtime, c *Classifier, from object.Lister, last *Verdict) *Verdict {
	selections, size := make([]selector.Selection, len(c.Selectors)), 0
	for i, s := range c.Selectors {
		var err error
		if selections[i].Candidates, err = s.Candidates(ctx, from); err != nil {
			return (&Verdict{Classifier: c}).fail(finding.ClassifierFailed.New("%v", err).At(c.Object, s.Field))
		}
		size += len(selections[i].Candidates)
	}
	if last != nil && slices.EqualFunc(selections, last.Selections, func(a, b selector.Selection) bool {
		return slices.Equal(a.Candidates, b.Candidates)
	}) {
		return last
	}
	verdict, err := script.Run(ctx, scripts, script.Task{Name: c.Owner, Objects: size}, func(s *script.Session) (*Verdict, error) {
		return runScripts(s, c, slices.Clone(selections)), nil
	})
	if err != nil {
		fault := script.AsError(err)
		return (&Verdict{Classifier: c, Selections: selections}).
			fail(finding.ClassifierFailed.New("it could not be evaluated: %v", fault).At(c.Object, c.Script.Field).Hinting(fault.Hint))
	}
	return verdict
}

func runScripts(s *script.Session, c *Classifier, selections []selector.Selection) *Verdict {
	v := &Verdict{Classifier: c, Selections: selections}
	for i, each := range c.Selectors {
		selections[i] = each.Filter(s, selections[i].Candidates, selector.Shared)
		v.Findings = append(v.Findings, filterFindings(c.Object, selections[i])...)
		v.Findings = append(v.Findings, generatedNames(c, each, selections[i])...)
		v.Failed = v.Failed || selections[i].AllFailed()
	}
	if v.Failed {
		return v
	}
	entries, err := namedClusters(s, c.Script, v.Inputs())
	if err != nil {
		return v.fail(c.Script.Fail(err).Finding(finding.ClassifierFailed, c.Object, "fails"))
	}
	v.Wants, v.withheld = make(map[object.Ref][]api.Label, len(entries)), s.Withholding()
	problems := map[string]bool{}
	for _, entry := range entries {
		cluster, known := api.ClusterRef{Kind: entry.Kind, Namespace: entry.Namespace, Name: entry.Name}.Ref()
		switch {
		case entry.Problem != "" && entry.Name != "":
			problems[fmt.Sprintf("%s (%s)", entry.Problem, s.Vet(entry.Name))] = true
		case entry.Problem != "":
			problems[entry.Problem] = true
		case !known:
			problems[fmt.Sprintf("the kind %q (%s) is neither Cluster nor SveltosCluster", s.Vet(entry.Kind), s.Vet(cluster.Path()))] = true
		default:
			v.Wants[cluster] = c.Sets
		}
	}
	if len(problems) > 0 {
		v.fail(finding.ClassifierFailed.New("classificationLua returns entries that name no cluster: %s", finding.Some(slices.Sorted(maps.Keys(problems)))).
			At(c.Object, c.Script.Field).Hinting("The other entries are labelled, and no label of this classifier is removed until this is fixed."))
	}
	return v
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
	listed := finding.Some(names)
	if v.withheld {
		listed = script.Withheld
	}
	return []finding.Finding{
		finding.UnknownCluster.New("classificationLua names %s that the input lacks: %s", finding.Plural(len(names), "cluster"), listed).
			At(v.Object, v.Script.Field),
	}
}
