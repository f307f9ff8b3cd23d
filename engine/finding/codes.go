package finding

import (
	"fmt"
	"slices"
)

// Code names a kind of finding. Codes are stable: users put them in flags and annotations.
type Code string

// Findings about input.
const (
	BadInput             Code = "bad-input"
	DuplicateObject      Code = "duplicate-object"
	KustomizationIgnored Code = "kustomization-ignored"
	UnknownField         Code = "unknown-field"
	InvalidField         Code = "invalid-field"
	OldAPIVersion        Code = "old-api-version"
	UnquotedLabel        Code = "unquoted-label"
	NewPath              Code = "new-path"
	NotRendered          Code = "not-rendered"
)

// Findings about scripts.
const (
	ScriptSyntax  Code = "script-syntax"
	NoEvaluate    Code = "no-evaluate"
	ObjNotSet     Code = "obj-not-set"
	UnknownMetric Code = "unknown-metric"
	CELSpelling   Code = "cel-spelling"
)

// Findings about labels.
const (
	ClassifierFailed Code = "classifier-failed"
	FilterFailed     Code = "filter-failed"
	UnknownCluster   Code = "unknown-cluster"
	LabelConflict    Code = "label-conflict"
	LabelReplaced    Code = "label-replaced"
	BadRecord        Code = "bad-record"
	NoClassifiers    Code = "no-classifiers"
	OwnerNotGiven    Code = "owner-not-given"
	OwnedBySveltos   Code = "owned-by-sveltos"
	GeneratedName    Code = "generated-name"
	WriteFailed      Code = "write-failed"
	NotObserved      Code = "not-observed"
	BadSnapshot      Code = "bad-snapshot"
)

// Findings about profiles and plans.
const (
	DependencyCycle     Code = "dependency-cycle"
	MissingDependency   Code = "missing-dependency"
	DryRunDependency    Code = "dry-run-dependency"
	DryRunDeploys       Code = "dry-run-deploys"
	PrerequisiteAbsent  Code = "prerequisite-absent"
	PrerequisiteLost    Code = "prerequisite-lost"
	UngatedPrerequisite Code = "ungated-prerequisite"
	ReleaseRace         Code = "release-race"
	ReleaseConflict     Code = "release-conflict"
	HandoverOrder       Code = "handover-order"
	ClusterNotReady     Code = "cluster-not-ready"
	MissingReference    Code = "missing-reference"
	UnknownLabel        Code = "unknown-label"
	UnknownOutcome      Code = "unknown-outcome"
	TooManyWithdrawals  Code = "too-many-withdrawals"
	ProtectedWithdrawal Code = "protected-withdrawal"
)

// Findings about health checks, properties and tests.
const (
	CheckFailed        Code = "check-failed"
	CheckError         Code = "check-error"
	CheckSkipped       Code = "check-skipped"
	CheckNeverRuns     Code = "check-never-runs"
	ExclusiveFields    Code = "exclusive-fields"
	JobNeedsEnterprise Code = "job-needs-enterprise"
	NotProvisioned     Code = "not-provisioned"
	InvalidProperty    Code = "invalid-property"
	LongClusterID      Code = "long-cluster-id"
	ReservedProperty   Code = "reserved-property"
	MemberWithoutID    Code = "member-without-id"
	DuplicateClusterID Code = "duplicate-cluster-id"
	ImmutableProperty  Code = "immutable-property"
	MembershipChanged  Code = "membership-changed"
	PropertyNotALabel  Code = "property-not-a-label"
	TestFailed         Code = "test-failed"
)

// Rule documents a code.
type Rule struct {
	Code     Code
	Severity Severity
	Cause    string
	Fix      string
	// Gate is set for codes that an annotation cannot silence, since the author of a change
	// writes its annotations too.
	Gate bool
}

// Rules returns every code's rule.
func Rules() []Rule { return slices.Clone(rules) }

// Rule returns the code's rule, or the zero Rule for a code that does not exist.
func (c Code) Rule() Rule {
	for _, rule := range rules {
		if rule.Code == c {
			return rule
		}
	}
	return Rule{}
}

// ParseCodes returns names as codes, and refuses one that is none.
func ParseCodes(names []string) ([]Code, error) {
	var codes []Code
	for _, name := range names {
		if Code(name).Rule().Code == "" {
			return nil, fmt.Errorf("%q is not the code of a finding%s", name, Suggest(name, CodeNames()))
		}
		codes = append(codes, Code(name))
	}
	return codes, nil
}

// CodeNames returns every code as text.
func CodeNames() []string {
	names := make([]string, len(rules))
	for i, rule := range rules {
		names[i] = string(rule.Code)
	}
	return names
}
