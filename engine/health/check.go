// Package health runs profiles' validateHealths on a cluster, in dependency order. A verdict is
// a function of what the cluster answers; what could not be checked is never a pass.
package health

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/rollout"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/script"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/selector"
)

const (
	defaultJobTimeout = 5 * time.Minute
	noVersion         = "names a kind and no version, so Sveltos cannot list its objects"
)

// Check is one entry of validateHealths, compiled once for the whole fleet.
type Check struct {
	api.HealthCheck
	Profile *rollout.Profile
	Field   string
	// Runs is false if the check follows a feature that its profile lacks. Sveltos never runs such a one.
	Runs bool
	// Query is for the objects that it looks at, if it names a kind.
	Query object.Query
	Lua   *selector.Script
	// Problems are the findings on how it is written. With an error among them it cannot run.
	Problems []finding.Finding

	terms       api.Terms
	rules       []selector.Rule
	timeout     time.Duration
	owner, task string
	overruns    script.Overruns
	// proposed is set if the cluster does not hold the check, for the same clusters.
	proposed bool
}

// Compile compiles a profile's checks.
func Compile(scripts *script.Runtime, p *rollout.Profile) []*Check {
	checks := make([]*Check, len(p.Spec.ValidateHealths))
	for i, spec := range p.Spec.ValidateHealths {
		c := &Check{HealthCheck: spec, Profile: p, Field: fmt.Sprintf("spec.validateHealths[%d]", i), Runs: p.Spec.Has(spec.FeatureID)}
		c.owner, c.task = p.String(), fmt.Sprintf("%s, check %s", p.Ref, c.Name)
		c.proposed = isProposed(p.Object, i)
		compiler := &selector.Compiler{Scripts: scripts, Owner: p.Object}
		c.compile(compiler)
		c.Problems, checks[i] = compiler.Findings, c
	}
	return checks
}

// isProposed reports whether a profile's check, or the clusters that it is for, are not the stored profile's.
func isProposed(profile *object.Object, index int) bool {
	stored := profile.Stored()
	if stored == nil || stored == profile {
		return stored == nil
	}
	for _, field := range []string{"clusterSelector", "clusterRefs", "setRefs"} {
		if !object.Equivalent(stored.Content.Get("spec", field), profile.Content.Get("spec", field)) {
			return true
		}
	}
	check := codeOf(profile.Content.Maps("spec", "validateHealths")[index])
	return !slices.ContainsFunc(stored.Content.Maps("spec", "validateHealths"), func(other object.Fields) bool {
		return codeOf(other) == check
	})
}

// codeOf digests a check without the fields to which a server gives defaults, and that say nothing of what it reads.
func codeOf(check object.Fields) string {
	job := check.Map("jobCheck", "jobRef")
	jobRef := []any{job["kind"], job["namespace"], job["name"]}
	return object.SemanticHash(check.With(jobRef, "jobCheck"))
}

func (c *Check) compile(compiler *selector.Compiler) {
	report := func(code finding.Code, field, format string, args ...any) {
		found := code.New("the check %q %s", c.Name, fmt.Sprintf(format, args...))
		compiler.Findings = append(compiler.Findings, found.At(c.Profile.Object, c.Field+field))
	}
	warn := func(code finding.Code, field, text string) {
		report(code, field, "%s", text)
		compiler.Findings[len(compiler.Findings)-1].Severity = finding.Warning
	}
	c.Lua = compiler.Lua(c.Field+".script", c.Script)
	c.rules = compiler.Rules(c.Field+".evaluateCEL", c.EvaluateCEL, "")
	var fault *api.FieldError
	if c.terms, fault = api.FilterTerms(c.LabelFilters); fault != nil {
		compiler.Invalid(c.Field+fault.Field, "%s", fault.Text)
	}
	c.Query = object.Query{
		Kind: object.Kind{Group: c.Group, Name: c.Kind}, Version: c.Version, Namespace: c.Namespace,
		MetadataOnly: c.Script == "" && len(c.EvaluateCEL) == 0,
	}
	switch {
	case c.FeatureID != "Helm" && c.FeatureID != "Resources" && c.FeatureID != "Kustomize":
		c.Runs = true // so that it is an error, and not passed over
		report(finding.InvalidField, ".featureID", "has the featureID %q, which is not one of Helm, Resources and Kustomize", c.FeatureID)
	case !c.Runs:
		report(finding.CheckNeverRuns, ".featureID", "follows %s, which the profile does not use, so Sveltos never runs it", c.FeatureID)
	}
	hasQueries := len(c.MetricQueries) > 0
	if checksElse := c.Kind != "" || c.Script != "" || c.JobCheck != nil; checksElse && c.MetricSource != nil && !hasQueries {
		c.MetricSource = nil
		warn(finding.ExclusiveFields, ".metricSource", "has a metricSource and no metricQueries, so the source is never asked")
	}
	if c.LooksAtObjects() && c.Version == "" {
		warn(finding.InvalidField, "", noVersion)
	}
	switch {
	case c.JobCheck != nil && (c.Script != "" || len(c.EvaluateCEL) > 0):
		report(finding.ExclusiveFields, "", "has jobCheck together with script or evaluateCEL")
	case c.JobCheck != nil && hasQueries:
		report(finding.ExclusiveFields, "", "has jobCheck together with a metric")
	case c.JobCheck != nil:
		var err error
		if c.timeout, err = time.ParseDuration(cmp.Or(c.JobCheck.Timeout, defaultJobTimeout.String())); err != nil || c.timeout <= 0 {
			report(finding.InvalidField, ".jobCheck.timeout", "has the timeout %q, which is not a duration such as 2m", c.JobCheck.Timeout)
		}
	case hasQueries != (c.MetricSource != nil):
		report(finding.ExclusiveFields, "", "needs both metricSource and metricQueries, or neither")
	case hasQueries && c.Script == "":
		report(finding.ExclusiveFields, "", "has metricQueries and no script to judge them")
	case c.Kind == "" && len(c.EvaluateCEL) > 0:
		report(finding.ExclusiveFields, "", "has evaluateCEL and no kind of object to evaluate")
	case c.Kind == "" && c.Script == "":
		report(finding.ExclusiveFields, "", "checks nothing: it needs a kind, a metric or a jobCheck")
	}
}

// IsProbe reports whether the check asks a metric source or runs a Job.
func (c *Check) IsProbe() bool { return c.JobCheck != nil || c.MetricSource != nil }

// LooksAtObjects reports whether Query is to be listed.
func (c *Check) LooksAtObjects() bool { return c.Runs && c.Kind != "" && c.JobCheck == nil }
