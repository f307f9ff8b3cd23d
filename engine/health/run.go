package health

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/managed"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/script"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/selector"
)

// Outcome is how a check ended.
type Outcome string

// The outcomes.
const (
	Pass    Outcome = "pass"
	Fail    Outcome = "fail"
	Error   Outcome = "error"
	Skipped Outcome = "skipped"
)

// Result is one check on one cluster.
type Result struct {
	Name    string  `json:"name"`
	Outcome Outcome `json:"result"`
	Message string  `json:"message,omitempty"`

	check *Check
	// failure, if set, is the script or rule that the message comes from.
	failure *selector.Failure
}

func result(outcome Outcome, format string, args ...any) Result {
	return Result{Outcome: outcome, Message: fmt.Sprintf(format, args...)}
}

// visit is the work on one cluster.
type visit struct {
	*Checker
	cluster *object.Object
	inside  managed.Cluster
	// probeNames counts the cluster's probes by name.
	probeNames map[string]int
}

func (v *visit) run(ctx context.Context, c *Check, blocked bool) Result {
	if i := slices.IndexFunc(c.Problems, func(f finding.Finding) bool { return f.Severity == finding.Error }); i >= 0 {
		return result(Error, "%s", c.Problems[i].Message)
	}
	probe := managed.Probe{Profile: c.owner, Check: c.Name, SharedName: v.probeNames[c.Name] > 1, Trusted: v.Scripts.Trusts(c.proposed)}
	if c.JobCheck != nil && blocked {
		return result(Skipped, "its Job is not run while a prerequisite is not ready")
	} else if c.JobCheck != nil {
		return v.runJob(ctx, c, probe)
	}
	metrics := map[string]float64{}
	var err error
	if c.MetricSource != nil {
		probe.Source, probe.Queries = c.MetricSource, c.MetricQueries
		if metrics, err = v.inside.Metrics(ctx, probe); err != nil {
			return result(Error, "%v", err)
		}
		for _, query := range c.MetricQueries {
			if math.IsNaN(metrics[query.Name]) { // which would pass a test such as > 0.05
				return result(Error, "the query %q gives NaN, as a ratio does when nothing happens", query.Name)
			}
		}
	}
	objects := []*object.Object{nil} // a script without a kind runs once, with no obj
	if c.Kind != "" {
		var ended *Result
		if objects, ended = v.selected(ctx, c); ended != nil {
			return *ended
		}
	}
	if c.Lua == nil && len(c.rules) == 0 {
		return Result{Outcome: Pass}
	}
	task := script.Task{Name: c.task, Objects: len(objects), Proposed: c.proposed, Overruns: &c.overruns}
	judged, err := script.Run(ctx, v.Scripts, task, func(s *script.Session) (Result, error) { return c.judgeAll(s, objects, metrics), nil })
	if err != nil {
		return Result{Outcome: Error, Message: err.Error(), failure: &selector.Failure{Error: script.AsError(err), Field: c.Field}}
	}
	return judged
}

// selected returns the objects that a check looks at, or its result if there are none.
func (v *visit) selected(ctx context.Context, c *Check) ([]*object.Object, *Result) {
	if c.Version == "" {
		return nil, new(result(Fail, "it "+noVersion))
	}
	listed, err := v.inside.List(ctx, c.Query)
	if err != nil && !errors.Is(err, object.ErrNotServed) {
		return nil, new(result(Error, "%v", err))
	}
	if c.Namespace != "" && len(listed) > 0 && listed[0].Namespace == "" {
		return nil, new(result(Fail, "%s is cluster-scoped, so Sveltos finds none in the namespace %s", c.Query.Kind, c.Namespace))
	}
	// Unlike a classifier, a check in Sveltos also sees what is being deleted.
	if len(c.terms) > 0 {
		listed = slices.DeleteFunc(slices.Clone(listed), func(o *object.Object) bool { return c.terms.Failing(o.Label) != nil })
	}
	if len(listed) > 0 {
		return listed, nil
	}
	message := "there is no " + c.Query.Kind.String()
	if c.Namespace != "" {
		message += " in the namespace " + c.Namespace
	}
	if len(c.terms) > 0 {
		message += " with " + c.terms.String()
	}
	if err != nil {
		message += ": " + err.Error()
	}
	return nil, new(result(Fail, "%s", message))
}

// judgeAll returns the result of the first object that fails, or else of the first that could not be judged.
func (c *Check) judgeAll(s *script.Session, objects []*object.Object, metrics map[string]float64) Result {
	worst, unwell := Result{Outcome: Pass}, 0
	for i := 0; i < len(objects) && !s.Stopped(); i++ {
		judged := c.judge(s, objects[i], metrics)
		if judged.Outcome == Pass {
			continue
		}
		unwell++
		if worst.Outcome == Pass || worst.Outcome == Error && judged.Outcome == Fail {
			worst = judged
			if objects[i] != nil {
				worst.Message = objects[i].String() + ": " + worst.Message
			}
		}
	}
	if unwell > 1 {
		worst.Message += fmt.Sprintf(" (and %s)", phrase.Plural(unwell-1, "more object"))
	}
	return worst
}

func (c *Check) judge(s *script.Session, o *object.Object, metrics map[string]float64) Result {
	if c.Lua != nil {
		verdict, err := c.verdict(s, o, metrics)
		if err != nil {
			return Result{Outcome: Error, Message: "the script fails: " + err.Error(), failure: c.Lua.Fail(err)}
		} else if !verdict.Holds {
			return Result{Outcome: Fail, Message: cmp.Or(verdict.Message, "the script says it is not healthy")}
		}
	}
	holds, failure := selector.AnyHolds(s, c.rules, o)
	switch {
	case holds || len(c.rules) == 0:
		return Result{Outcome: Pass}
	case failure != nil:
		return Result{Outcome: Fail, Message: failure.What + " fails: " + failure.Text, failure: failure}
	}
	names := make([]string, len(c.rules))
	for i, rule := range c.rules {
		written := cmp.Or(c.EvaluateCEL[i].Rule, c.EvaluateCEL[i].Expression)
		names[i] = fmt.Sprintf("%s (%s)", rule, strings.Join(strings.Fields(written), " "))
	}
	return result(Fail, "%s is false", strings.Join(names, " is false, and "))
}

func (c *Check) verdict(s *script.Session, o *object.Object, metrics map[string]float64) (script.Verdict, error) {
	if err := s.Load(c.Lua.Lua, metrics); err != nil {
		return script.Verdict{}, err
	}
	returned, err := s.Evaluate(script.Obj(o))
	if err != nil {
		return script.Verdict{}, err
	}
	return returned.Verdict("healthy")
}
