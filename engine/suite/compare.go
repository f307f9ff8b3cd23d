package suite

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/explain"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/health"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/manifest"
)

// observe returns what a report says, in the shape of want: the same sections and the same
// clusters. A section without clusters gets all, and no section at all gets labels and profiles.
func observe(report *engine.Report, want expectations) (got expectations, err error) {
	if reflect.ValueOf(want).IsZero() {
		want.Labels, want.Profiles = map[string]map[string]string{}, map[string][]string{}
	}
	var failures [4]error
	got.Labels, failures[0] = perCluster(report, want.Labels, func(c *engine.Cluster) map[string]string { return c.Labels })
	got.Profiles, failures[1] = perCluster(report, want.Profiles, func(c *engine.Cluster) []string {
		return slices.Sorted(maps.Keys(perProfile(c, func(engine.Profile) bool { return true })))
	})
	got.Waves, failures[2] = perCluster(report, want.Waves, func(c *engine.Cluster) map[string]int {
		return perProfile(c, func(p engine.Profile) int { return p.Wave })
	})
	got.States, failures[3] = perCluster(report, want.States, func(c *engine.Cluster) map[string]health.State {
		return perProfile(c, func(p engine.Profile) health.State { return p.State })
	})
	got.Findings = observeFindings(report.Findings, want.Findings)
	return got.tidy(), cmp.Or(failures[:]...)
}

func perProfile[T any](c *engine.Cluster, value func(engine.Profile) T) map[string]T {
	values := map[string]T{}
	for _, p := range c.Profiles {
		values[p.Name] = value(p)
	}
	return values
}

func perCluster[T any](report *engine.Report, want map[string]T, value func(*engine.Cluster) T) (map[string]T, error) {
	if want == nil {
		return nil, nil
	}
	names := slices.Sorted(maps.Keys(want))
	for i := 0; len(want) == 0 && i < len(report.Clusters); i++ {
		names = append(names, report.Clusters[i].Ref().String())
	}
	got := map[string]T{}
	for _, name := range names {
		cluster, err := report.Cluster(name)
		if err != nil {
			return nil, err
		}
		got[name] = value(cluster)
	}
	return got, nil
}

// observeFindings returns the expected findings that there are, and those that are not expected
// and should be: errors always, and warnings too if any findings are expected. Health has its
// own section.
func observeFindings(findings []finding.Finding, want []expectedFinding) []expectedFinding {
	healthCodes := []finding.Code{finding.CheckFailed, finding.CheckError, finding.CheckSkipped, finding.NotProvisioned}
	got := slices.DeleteFunc(slices.Clone(want), func(x expectedFinding) bool { return !slices.ContainsFunc(findings, x.matches) })
	for _, f := range findings {
		isHealth := slices.Contains(healthCodes, f.Code)
		matters := f.Severity == finding.Error || f.Severity == finding.Warning && want != nil
		if matters && !isHealth && !slices.ContainsFunc(want, func(x expectedFinding) bool { return x.matches(f) }) {
			got = append(got, expectedFinding{f.Code, f.Severity, f.Object, f.Cluster, f.Message})
		}
	}
	return got
}

// tidy gives "none" one spelling, and profiles one order.
func (e expectations) tidy() expectations {
	e.Labels, e.Waves, e.States, e.Profiles = filled(e.Labels), filled(e.Waves), filled(e.States), maps.Clone(e.Profiles)
	e.Resources = filled(e.Resources)
	for cluster, names := range e.Profiles {
		e.Profiles[cluster] = append([]string{}, slices.Sorted(slices.Values(names))...)
	}
	return e
}

func filled[M ~map[string]T, T any](byCluster map[string]M) map[string]M {
	byCluster = maps.Clone(byCluster)
	for cluster, values := range byCluster {
		if values == nil {
			byCluster[cluster] = M{}
		}
	}
	return byCluster
}

// difference returns a unified diff from what is expected to what was got, or nil.
func difference(want, got expectations) ([]string, error) {
	expected, err := manifest.ToYAML(want.tidy())
	actual, otherErr := manifest.ToYAML(got)
	if err := cmp.Or(err, otherErr); err != nil || bytes.Equal(expected, actual) {
		return nil, err
	}
	return strings.Split(strings.TrimSpace(udiff.Unified("expected", "actual", string(expected), string(actual))), "\n"), nil
}

// explainDifference explains the labels and profiles that differ.
func explainDifference(ctx context.Context, e *engine.Engine, input engine.Input, want, got expectations) (lines []string) {
	labels, profiles := map[string][]string{}, map[string][]string{}
	differing(want.Labels, got.Labels, labels)
	differing(want.Waves, got.Waves, profiles)
	differing(want.States, got.States, profiles)
	for cluster, names := range want.Profiles {
		for _, name := range slices.Concat(names, got.Profiles[cluster]) {
			if slices.Contains(names, name) != slices.Contains(got.Profiles[cluster], name) {
				profiles[cluster] = append(profiles[cluster], name)
			}
		}
	}
	ask := func(cluster string, question engine.Question) {
		question.Cluster = cluster
		if report, err := e.Explain(ctx, input, question); err != nil {
			lines = append(lines, "", err.Error())
		} else {
			lines = append(lines, "", fmt.Sprintf("On %s:", cluster))
			for _, line := range explain.Lines(report.Explanation) {
				lines = append(lines, line.Text)
			}
		}
	}
	// A profile follows from labels, so where those differ they are the story.
	for _, cluster := range slices.Sorted(maps.Keys(labels)) {
		ask(cluster, engine.Question{Labels: slices.Compact(slices.Sorted(slices.Values(labels[cluster])))})
	}
	for _, cluster := range slices.Sorted(maps.Keys(profiles)) {
		if labels[cluster] == nil {
			ask(cluster, engine.Question{Profiles: slices.Compact(slices.Sorted(slices.Values(profiles[cluster])))})
		}
	}
	return lines
}

// differing adds to keys, by cluster, those whose values differ or that only one side has.
func differing[T comparable](want, got map[string]map[string]T, keys map[string][]string) {
	for cluster, wanted := range want {
		for _, key := range slices.AppendSeq(slices.Collect(maps.Keys(wanted)), maps.Keys(got[cluster])) {
			a, inWanted := wanted[key]
			if b, inGot := got[cluster][key]; a != b || inWanted != inGot {
				keys[cluster] = append(keys[cluster], key)
			}
		}
	}
}
