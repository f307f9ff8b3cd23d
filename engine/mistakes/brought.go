package mistakes

import (
	"context"
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/property"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/state"
)

// Brought returns the errors in profiles that the later state has and the earlier lacks. Those in their content
// come with each cluster's changes, unless there is no earlier state.
func Brought(ctx context.Context, before, after *state.State) (findings []finding.Finding) {
	later := newLinter(after.Opened, after.Graph, nil)
	if before == nil {
		findings = InContent(ctx, after, after.Given.Tools, after.Labels.Clusters).Findings
		for _, p := range after.Graph.Profiles {
			findings = append(findings, append(later.HashedNames(ctx, p), later.Profile(ctx, p)...)...)
		}
		return errorsAmong(findings)
	}
	earlier := newLinter(before.Opened, before.Graph, nil)
	for _, p := range after.Graph.Profiles {
		old := before.Graph.Profile(p.Ref)
		mistakes := later.HashedNames(ctx, p)
		if old == nil || !p.SameSpec(old) {
			mistakes = append(mistakes, later.Profile(ctx, p)...)
		}
		var known []finding.Finding
		mistakes = errorsAmong(mistakes)
		if len(mistakes) > 0 && old != nil {
			known = append(earlier.HashedNames(ctx, old), earlier.Profile(ctx, old)...)
		}
		for _, found := range mistakes {
			if !slices.ContainsFunc(known, func(f finding.Finding) bool { return f.Code == found.Code && f.Message == found.Message }) {
				findings = append(findings, found)
			}
		}
	}
	return findings
}

func errorsAmong(findings []finding.Finding) []finding.Finding {
	return slices.DeleteFunc(findings, func(f finding.Finding) bool { return f.Severity != finding.Error })
}

// InProperties checks the clusters' properties, and how they differ from those of before, which may be nil.
// Those of a live fleet are read once, since no file changes them.
func InProperties(ctx context.Context, before, after *state.State) []finding.Finding {
	read := func(s *state.State) []property.Member {
		clusters := state.Objects(s.Labels.Clusters)
		if !s.Live {
			clusters = s.Recorded(clusters)
		}
		members, _ := property.Read(ctx, s.Managed, clusters)
		return members
	}
	members := read(after)
	if before == nil || after.Live {
		return property.Check(members)
	}
	return append(property.Check(members), property.Changes(read(before), members)...)
}
