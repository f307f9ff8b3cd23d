package lint

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/rollout"
)

// knownLabels are the values, by key, that a cluster has or a classifier can set.
type knownLabels map[string]map[string]bool

// anyValue stands for a value that is not known before a run.
const anyValue = "*"

func (k knownLabels) add(key, value string) {
	if k[key] == nil {
		k[key] = map[string]bool{}
	}
	if api.HasVariable(value) {
		value = anyValue
	}
	k[key][value] = true
}

func (l *Linter) collectLabels(ctx context.Context) knownLabels {
	known := knownLabels{}
	for _, cluster := range l.Clusters {
		for key := range cluster.Content.Map("metadata", "labels") {
			value, _ := cluster.Label(key)
			known.add(key, value)
		}
	}
	known.addClassifiers(ctx, l.Management, api.ClassifierKinds...)
	return known
}

func (k knownLabels) addClassifiers(ctx context.Context, management object.Lister, kinds ...object.Kind) {
	classifiers, _ := api.ListAll(ctx, management, kinds...)
	for _, c := range classifiers {
		for _, label := range c.Content.Maps("spec", "classifierLabels") {
			k.add(label.String("key"), label.String("value"))
		}
		for _, property := range c.Content.Maps("spec", "properties") {
			k.add(cmp.Or(property.String("label"), property.String("name")), anyValue)
		}
	}
}

// unknownLabels finds the selectors that need a label which nothing has. One that looks like a slip of the pen gets a finding of
// its own, and the others one together, unless the input has no cluster to compare with.
func (l *Linter) unknownLabels(ctx context.Context, profiles []*rollout.Profile) []finding.Finding {
	known := l.collectLabels(ctx)
	var slips, others []finding.Finding
	for _, p := range profiles {
		for _, term := range p.Terms {
			advice, isLacking := known.lack(term)
			if !isLacking {
				continue
			}
			found := l.absent(finding.UnknownLabel.New("no cluster has the label %s, and no classifier sets it%s", term, advice)).
				At(p.Object, "spec.clusterSelector"+term.Field)
			if advice != "" {
				slips = append(slips, found)
			} else if l.Complete || len(l.Clusters) > 0 || known[term.Key] != nil {
				others = append(others, found)
			}
		}
	}
	return append(foldRepeats(slips), foldAll(others, "%d profiles need a label that no cluster has and no classifier sets: %s")...)
}

// LabelsFromInside returns the keys of the labels that classifiers set by looking into a cluster, which lint does not.
func LabelsFromInside(ctx context.Context, management object.Lister) map[string]bool {
	known, keys := knownLabels{}, map[string]bool{}
	known.addClassifiers(ctx, management, api.Classifier, api.PropertyClassifier)
	for key := range known {
		keys[key] = true
	}
	return keys
}

// lack reports whether no known label can satisfy a term, and what may have been meant.
func (k knownLabels) lack(term api.Term) (advice string, lacking bool) {
	values := k[term.Key]
	switch {
	case term.Negated || api.HasVariable(term.String()):
		return "", false
	case values == nil:
		return phrase.SuggestTypo(term.Key, slices.Collect(maps.Keys(k))), true
	case len(term.Values) == 0 || values[anyValue] || slices.ContainsFunc(term.Values, func(value string) bool { return values[value] }):
		return "", false
	}
	return phrase.SuggestTypo(term.Values[0], slices.Collect(maps.Keys(values))), true
}
