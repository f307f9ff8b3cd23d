package classify

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/schema"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/script"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/selector"
)

// Classifier is a compiled classifier of any of the three kinds.
type Classifier struct {
	*object.Object
	// Owner is what records and reports call it.
	Owner string
	// Sets are the labels that it sets. A PropertyClassifier's have the property's name as their value.
	Sets      []api.Label
	Selectors []*selector.Selector
	// Script is classificationLua or aggregatedClassification.
	Script *selector.Script
	// Problems are the findings on its spec. With an error among them it is not evaluated.
	Problems []finding.Finding

	versions []*semver.Constraints
	edited   bool
	// proposed is set if the cluster does not hold its scripts and selectors.
	proposed bool
}

// Compile reads a classifier's spec and compiles its scripts.
func Compile(ctx context.Context, scripts *script.Runtime, schemas *schema.Catalog, o *object.Object) *Classifier {
	checked := schemas.Read(ctx, o)
	compiler := &selector.Compiler{Scripts: scripts, Owner: o, Findings: checked.Findings}
	c := &Classifier{Object: o, Owner: o.String()}
	c.edited = o.Origin.Under != nil && !object.Equivalent(o.Origin.Under.Content["spec"], o.Content["spec"])
	c.proposed = o.Stored() == nil || c.edited && codeOf(o.Origin.Under) != codeOf(o)
	if spec, err := api.Decode[api.ClassifierSpec](checked.Spec); err != nil {
		checked.Validate() // which names the field and its line
		if compiler.Findings = checked.Findings; !compiler.Broken() {
			compiler.Invalid("spec", "%v", err)
		}
	} else if checked.Spec != nil || !compiler.Broken() {
		c.compile(compiler, spec, checked.Spec)
	}
	c.Problems = compiler.Findings
	return c
}

// codeOf digests all of a classifier that decides what its scripts read, and what they do with it.
func codeOf(classifier *object.Object) string {
	return object.SemanticHash(classifier.Content.Map("spec").With(nil, "classifierLabels"))
}

func (c *Classifier) compile(compiler *selector.Compiler, spec api.ClassifierSpec, given object.Fields) {
	labelsField, selectorsField, selectors := "classifierLabels", "spec.matchResources", spec.MatchResources
	required := []string{labelsField}
	c.Sets = spec.ClassifierLabels
	switch c.Kind {
	case api.ManagementClassifier:
		required = append(required, "matchResources", "classificationLua")
		c.Script = compiler.Lua("spec.classificationLua", spec.ClassificationLua)
	case api.Classifier:
		constraint := spec.DeployedResourceConstraint
		selectorsField, selectors = "spec.deployedResourceConstraint.resourceSelectors", constraint.ResourceSelectors
		c.Script = compiler.Lua("spec.deployedResourceConstraint.aggregatedClassification", constraint.AggregatedClassification)
		for i, version := range spec.KubernetesVersionConstraints {
			c.addVersion(compiler, fmt.Sprintf("spec.kubernetesVersionConstraints[%d]", i), version.Comparison, version.Version)
		}
	default:
		labelsField, required = "properties", []string{"properties"}
		for _, property := range spec.Properties {
			c.Sets = append(c.Sets, api.Label{Key: cmp.Or(property.Label, property.Name), Value: property.Name})
		}
	}
	// A missing field must not read as "no cluster", which would remove labels.
	for _, name := range required {
		if given[name] == nil || given[name] == "" {
			compiler.Invalid("spec."+name, "spec.%s is required", name)
		}
	}
	for i, resources := range selectors {
		compiled := compiler.Selector(fmt.Sprintf("%s[%d]", selectorsField, i), resources)
		compiled.Query.MetadataOnly = c.Script == nil && !compiled.HasFilter()
		c.Selectors = append(c.Selectors, compiled)
	}
	c.checkLabels(compiler, "spec."+labelsField)
}

func (c *Classifier) checkLabels(compiler *selector.Compiler, listField string) {
	var distinct []api.Label
	for i, label := range c.Sets {
		field, problem := fmt.Sprintf("%s[%d]", listField, i), api.LabelProblem(label.Key, label.Value)
		if c.Kind == api.PropertyClassifier || api.HasVariable(label.Value) {
			problem = api.LabelProblem(label.Key)
		}
		if problem != "" {
			compiler.Invalid(field, "%s", problem)
		}
		if earlier, given := valueOf(distinct, label.Key); !given {
			distinct = append(distinct, label)
		} else if earlier != label.Value {
			compiler.Invalid(field, "the key %s is given twice, with different values", label.Key)
		}
	}
	c.Sets = distinct
}

func valueOf(labels []api.Label, key string) (value string, found bool) {
	for _, label := range labels {
		if label.Key == key {
			return label.Value, true
		}
	}
	return "", false
}

// SetsKey reports whether the classifier can set a key.
func (c *Classifier) SetsKey(key string) bool {
	_, found := valueOf(c.Sets, key)
	return found
}

func (c *Classifier) addVersion(compiler *selector.Compiler, field, comparison, version string) {
	operator, known := map[string]string{
		"Equal": "=", "NotEqual": "!=", "GreaterThan": ">", "LessThan": "<", "GreaterThanOrEqualTo": ">=", "LessThanOrEqualTo": "<=",
	}[comparison]
	constraint, err := semver.NewConstraint(operator + " " + releaseOf(version))
	switch {
	case !known:
		compiler.Invalid(field+".comparison", "the comparison %q is not one of Equal, NotEqual, GreaterThan, LessThan, "+
			"GreaterThanOrEqualTo and LessThanOrEqualTo", comparison)
	case err != nil:
		compiler.Invalid(field+".version", "%q is not a version such as 1.33.0", version)
	default:
		c.versions = append(c.versions, constraint)
	}
}

// releaseOf cuts a vendor's suffix off a version, which semver would take for a pre-release.
func releaseOf(version string) string {
	if end := strings.IndexAny(version, "-+"); end >= 0 {
		version = version[:end]
	}
	return strings.TrimSpace(version)
}

// Broken reports whether the classifier's spec keeps it from being evaluated.
func (c *Classifier) Broken() bool { return finding.AnyAtLeast(c.Problems, finding.Error) }

// Edited reports whether a file gives the classifier another spec than it has in the cluster.
func (c *Classifier) Edited() bool { return c.edited }

// Installed reports whether the management cluster holds the classifier.
func (c *Classifier) Installed() bool { return c.Stored() != nil }

// Predicted reports whether Sveltos' controller writes the classifier's labels, and we do not.
func (c *Classifier) Predicted() bool { return c.Installed() && api.OwnedBySveltos(c.Object) }

func (c *Classifier) runs() bool { return !c.Broken() && !c.Terminating() }

// LooksInside reports whether the classifier decides from what is in managed clusters.
func (c *Classifier) LooksInside() bool { return c.Kind != api.ManagementClassifier }

// task returns the task of running the classifier's scripts on its candidates.
func (c *Classifier) task(selections []selector.Selection) script.Task {
	task := script.Task{Name: c.Owner, Proposed: c.proposed}
	loadsCode := c.Script.LoadsCode() || slices.ContainsFunc(c.Selectors, func(s *selector.Selector) bool { return s.Lua.LoadsCode() })
	for _, selection := range selections {
		task.Objects += len(selection.Candidates)
		// What a script loads from an object is code too.
		if loadsCode && slices.ContainsFunc(selection.Candidates, func(o *object.Object) bool { return !o.Origin.InCluster }) {
			task.Proposed = true
		}
	}
	return task
}

func (c *Classifier) readsClusters() bool {
	return c.Kind == api.ManagementClassifier &&
		slices.ContainsFunc(c.Selectors, func(s *selector.Selector) bool { return api.IsCluster(s.Query.Kind) })
}

// Queries returns what the classifier reads: from the management cluster for a
// ManagementClusterClassifier, and otherwise from each managed cluster.
func (c *Classifier) Queries() []object.Query {
	var queries []object.Query
	for _, s := range c.Selectors {
		if s.Query.Kind.Name != "" {
			queries = append(queries, s.Query)
		}
	}
	return queries
}

// bySeniority orders rivals for a key: the oldest first, and one that no server has stored last.
func bySeniority(a, b *Classifier) int {
	first, second := a.Created(), b.Created()
	if first.IsZero() != second.IsZero() {
		return second.Compare(first)
	}
	return cmp.Or(first.Compare(second), strings.Compare(a.Name, b.Name), strings.Compare(a.Owner, b.Owner))
}

// labelField returns the field in which the classifier lists a key.
func (c *Classifier) labelField(key string) string {
	index := slices.IndexFunc(c.Sets, func(label api.Label) bool { return label.Key == key })
	if c.Kind == api.PropertyClassifier {
		return fmt.Sprintf("spec.properties[%d]", index)
	}
	return fmt.Sprintf("spec.classifierLabels[%d]", index)
}
