package api

import "github.com/kubectl-sveltos/kubectl-sveltos/engine/object"

// ClassifierSpec has the fields of all three classifier kinds.
type ClassifierSpec struct {
	ClassifierLabels []Label `json:"classifierLabels"`

	// ManagementClusterClassifier
	MatchResources    []ResourceSelector `json:"matchResources"`
	ClassificationLua string             `json:"classificationLua"`

	// Classifier
	KubernetesVersionConstraints []struct {
		Version    string `json:"version"`
		Comparison string `json:"comparison"`
	} `json:"kubernetesVersionConstraints"`
	DeployedResourceConstraint struct {
		ResourceSelectors        []ResourceSelector `json:"resourceSelectors"`
		AggregatedClassification string             `json:"aggregatedClassification"`
	} `json:"deployedResourceConstraint"`

	// PropertyClassifier
	Properties []struct {
		Name  string `json:"name"`
		Label string `json:"label"`
	} `json:"properties"`
}

// Label is a label that a classifier sets.
type Label struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

// ResourceSelector picks the objects that a classifier looks at.
type ResourceSelector struct {
	Group        string        `json:"group"`
	Version      string        `json:"version"`
	Kind         string        `json:"kind"`
	Namespace    string        `json:"namespace"`
	Name         string        `json:"name"`
	Selector     LabelSelector `json:"selector"`
	LabelFilters []LabelFilter `json:"labelFilters"`
	Evaluate     string        `json:"evaluate"`
	EvaluateCEL  []CELRule     `json:"evaluateCEL"`
}

// CELRule is a rule over the variable `resource`.
type CELRule struct {
	Name string `json:"name"`
	Rule string `json:"rule"`
	// Expression is a rule over `object`, as one example in Sveltos' docs spells it.
	Expression string `json:"expression"`
}

// OwnedBySveltos reports whether Sveltos' controller has marked a classifier as its own.
func OwnedBySveltos(classifier *object.Object) bool {
	return classifier.HasFinalizer("managementclusterclassifierfinalizer.projectsveltos.io") ||
		classifier.HasFinalizer("classifierfinalizer.projectsveltos.io")
}
