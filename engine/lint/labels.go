package lint

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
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
	classifiers, _ := api.ListAll(ctx, l.Management, api.ClassifierKinds...)
	for _, c := range classifiers {
		for _, label := range c.Content.Maps("spec", "classifierLabels") {
			known.add(label.String("key"), label.String("value"))
		}
		for _, property := range c.Content.Maps("spec", "properties") {
			known.add(cmp.Or(property.String("label"), property.String("name")), anyValue)
		}
	}
	return known
}

// lack reports whether no known label can satisfy a term, and what may have been meant.
func (k knownLabels) lack(term api.Term) (advice string, lacking bool) {
	values := k[term.Key]
	switch {
	case term.Negated || api.HasVariable(term.String()):
		return "", false
	case values == nil:
		return finding.Suggest(term.Key, slices.Collect(maps.Keys(k))), true
	case len(term.Values) == 0 || values[anyValue] || slices.ContainsFunc(term.Values, func(value string) bool { return values[value] }):
		return "", false
	}
	return finding.Suggest(term.Values[0], slices.Collect(maps.Keys(values))), true
}
