package health

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/managed"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/parallel"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/render"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/rollout"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/script"
)

// State is how a profile is doing on a cluster.
type State string

// The states.
const (
	Ready     State = "ready"
	Unhealthy State = "unhealthy"
	Blocked   State = "blocked"
	Unknown   State = "unknown"
)

// States lists every state.
var States = []State{Ready, Unhealthy, Blocked, Unknown}

// Verdict is one profile on one cluster.
type Verdict struct {
	*rollout.Entry
	Cluster object.Ref
	State   State
	// Reason says why it is not ready. For a blocked profile that is the root cause.
	Reason  string
	Results []Result

	// blocker is what Reason words, and nil if it is ready.
	blocker *rollout.Blocker
	pending string
}

// Checker checks the clusters of one state of the fleet. It is safe for concurrent use.
type Checker struct {
	Scripts    *script.Runtime
	Management object.Lister
	Summaries  *rollout.Summaries

	names    render.Names
	compiled parallel.Memo[*rollout.Profile, []*Check]
}

// Checks returns a profile's compiled checks.
func (k *Checker) Checks(p *rollout.Profile) []*Check {
	return k.compiled.Get(p, func() []*Check { return Compile(k.Scripts, p) })
}

// Check runs the checks of entries, which are in dependency order, on a cluster. A DryRun
// profile deploys nothing and gets no verdict.
func (k *Checker) Check(ctx context.Context, cluster *object.Object, entries []*rollout.Entry, inside managed.Cluster) []Verdict {
	v := &visit{Checker: k, cluster: cluster, inside: inside, probeNames: map[string]int{}}
	entries = slices.DeleteFunc(slices.Clone(entries), func(entry *rollout.Entry) bool { return entry.Spec.DryRun() })
	var queries []object.Query
	for _, entry := range entries {
		for _, c := range k.Checks(entry.Profile) {
			if c.LooksAtObjects() {
				queries = append(queries, c.Query)
			}
			if c.Runs && c.IsProbe() {
				v.probeNames[c.Name]++
			}
		}
	}
	object.Prefetch(ctx, inside, queries)
	verdicts, byProfile := make([]Verdict, len(entries)), make(map[*rollout.Profile]*Verdict, len(entries))
	for i, entry := range entries {
		verdicts[i] = v.verdict(ctx, entry, byProfile)
		byProfile[entry.Profile] = &verdicts[i]
	}
	return verdicts
}

func (v *visit) verdict(ctx context.Context, entry *rollout.Entry, earlier map[*rollout.Profile]*Verdict) Verdict {
	verdict := Verdict{Entry: entry, Cluster: v.cluster.Ref, blocker: entry.Blocker()}
	for _, needed := range entry.Needs {
		if prerequisite := earlier[needed]; prerequisite != nil {
			verdict.blocker = cmp.Or(verdict.blocker, prerequisite.blocker.Behind(needed.Name))
		}
	}
	for _, c := range v.Checks(entry.Profile) {
		if c.Runs {
			ran := v.run(ctx, c, verdict.blocker != nil)
			ran.Name, ran.check = c.Name, c
			verdict.Results = append(verdict.Results, ran)
		}
	}
	pending, failed := v.Summaries.Pending(v.cluster.Ref, entry.Profile)
	if pending != "" {
		verdict.pending = "its ClusterSummary says that " + pending
	}
	verdict.State, verdict.blocker = verdict.state(failed)
	verdict.Reason = verdict.blocker.String()
	return verdict
}

// state ranks what is known: a blocker comes first, then a failure, then what could not be told.
func (v *Verdict) state(deploymentFailed bool) (State, *rollout.Blocker) {
	notReady := func(detail string) *rollout.Blocker {
		return &rollout.Blocker{Reason: rollout.NotReady, Detail: detail}
	}
	failure := v.first(Fail)
	undecided := cmp.Or(v.first(Error), v.first(Skipped), v.pending)
	switch {
	case v.blocker != nil:
		return Blocked, v.blocker
	case failure != "" || deploymentFailed:
		return Unhealthy, notReady(cmp.Or(failure, v.pending))
	case undecided != "":
		return Unknown, notReady(undecided)
	}
	return Ready, nil
}

// first describes the first check with that outcome, or returns "".
func (v *Verdict) first(outcome Outcome) string {
	for _, r := range v.Results {
		if r.Outcome == outcome {
			return r.describe()
		}
	}
	return ""
}

func (r Result) describe() string {
	verbs := map[Outcome]string{Fail: "fails", Error: "cannot run", Skipped: "is skipped"}
	return fmt.Sprintf("the check %q %s: %s", r.Name, verbs[r.Outcome], r.Message)
}

// Findings returns what is wrong in verdicts. A blocked profile adds nothing to its root cause.
func Findings(verdicts []Verdict) (findings []finding.Finding) {
	codes := map[Outcome]finding.Code{Fail: finding.CheckFailed, Error: finding.CheckError, Skipped: finding.CheckSkipped}
	for _, v := range verdicts {
		if v.State == Blocked {
			continue
		}
		if v.pending != "" {
			findings = append(findings, finding.NotProvisioned.New("%s", v.pending).At(v.Object, "").On(v.Cluster))
		}
		for _, r := range v.Results {
			if r.Outcome == Pass {
				continue
			}
			found := codes[r.Outcome].New("%s", r.describe()).On(v.Cluster)
			if r.failure != nil {
				findings = append(findings, found.InScript(v.Object, r.failure.Field, r.failure.Line).Hinting(r.failure.Hint))
			} else {
				findings = append(findings, found.At(v.Object, r.check.Field))
			}
		}
	}
	return findings
}
