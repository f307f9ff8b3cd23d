package engine

import (
	"context"
	"errors"
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/classify"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/generate"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/health"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/inventory"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/managed"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/render"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/rollout"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/snapshot"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/state"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/world"
)

// Snapshot is what the engine reads from a live fleet, fit to be written to files.
type Snapshot struct {
	*Report
	// Management are the management cluster's objects.
	Management []*object.Object
	// Inside has a ClusterSnapshot for each cluster that was visited, or nil if it could not be looked into.
	Inside map[object.Ref]*object.Object
}

// SnapshotOptions say what a snapshot holds.
type SnapshotOptions struct {
	ManagementOnly bool
	IncludeSecrets bool
}

// Snapshot records the fleet. Files, if any, only add to what is worth recording.
func (e *Engine) Snapshot(ctx context.Context, input Input, options SnapshotOptions) (*Snapshot, error) {
	fleet := input.Managed
	if options.ManagementOnly {
		input.Managed = managed.NewSnapshots(nil)
	}
	s, shown, err := e.loader().MatchedUnder(ctx, input, nil)
	if err != nil {
		return nil, err
	}
	recorder := &snapshot.Recorder{From: input.Fleet}
	if s, err = e.loader().Through(ctx, s, recorder); err != nil {
		return nil, err
	}
	findings, err := e.readAll(ctx, s, recorder)
	if err != nil {
		return nil, err
	}
	result := &Snapshot{Management: recorder.Objects(options.IncludeSecrets), Inside: map[object.Ref]*object.Object{}}
	if !options.ManagementOnly {
		checker := &health.Checker{Scripts: e.scripts, Management: s.Management, Summaries: &rollout.Summaries{}}
		taken, problems := make([]*object.Object, len(shown)), make([][]finding.Finding, len(shown))
		fleet.Visit(ctx, state.Objects(shown), func(i int, inside managed.Cluster) {
			taken[i], problems[i] = snapshotOf(ctx, s, checker, shown[i], inside, options.IncludeSecrets)
		})
		for i, cluster := range shown {
			result.Inside[cluster.Ref] = taken[i]
			findings = append(findings, problems[i]...)
		}
	}
	result.Report = e.report(s.Labels.Clusters, shown, findings)
	return result, ctx.Err()
}

// readAll reads through the recorder all that any command reads of the management cluster.
func (e *Engine) readAll(ctx context.Context, s *state.State, recorder *snapshot.Recorder) (findings []finding.Finding, err error) {
	kinds := slices.Concat(api.ClusterKinds, api.ClassifierKinds, api.ProfileKinds,
		[]object.Kind{api.ManagementReport, api.ClassifierReport, api.ClusterSummary, api.ClusterSet, api.Set})
	if _, err := api.ListAll(ctx, recorder, kinds...); err != nil {
		return nil, err
	}
	for _, v := range s.Labels.Verdicts {
		for i := 0; v.Kind == api.ManagementClassifier && i < len(v.Selectors); i++ {
			// A kind that is left out would read as empty, and its labels as gone.
			if _, err := recorder.List(ctx, v.Selectors[i].Query); errors.Is(err, object.ErrNotServed) {
				recorder.Unserved(v.Selectors[i].Query.Kind)
				findings = append(findings, finding.ClassifierFailed.New("%v", err).At(v.Object, v.Selectors[i].Field).As(finding.Warning))
			} else if err != nil {
				return nil, err
			}
		}
	}
	in, renderer := s.NewWorld(false), render.New(e.scripts, render.Options{Tools: s.Given.Tools})
	checker := &health.Checker{Scripts: e.scripts, Management: s.Management}
	var references []render.Reference
	for _, p := range s.Graph.Profiles {
		references = append(references, render.References(p)...)
	}
	triggers, _ := api.ListAll(ctx, s.Management, api.EventTrigger, api.EventSource) // generating has reported what cannot be listed
	for _, o := range triggers {
		references = append(references, generate.References(o.Content.Map("spec"))...)
	}
	for _, reference := range references {
		if reference.Literal() {
			in.Find(ctx, reference.Pattern)
		}
	}
	for _, cluster := range s.Labels.Clusters {
		view := &world.View{World: in, Cluster: in.Find(ctx, cluster.Ref)}
		for _, entry := range s.RolloutOf(cluster).Entries {
			renderer.Render(ctx, view, entry.Profile) // its first stage does all the reading
			for _, c := range checker.Checks(entry.Profile) {
				if c.JobCheck != nil {
					_, _ = checker.JobHolder(ctx, c, cluster.Labelled()) // what is wrong with it is validate's to say
				}
			}
		}
	}
	inventory.Configurations(ctx, recorder)
	return findings, nil
}

func snapshotOf(
	ctx context.Context, s *state.State, checker *health.Checker, cluster *classify.Cluster, inside managed.Cluster, secrets bool,
) (*object.Object, []finding.Finding) {
	queries := slices.Clone(s.Generated.Queries[cluster.Ref])
	for _, v := range s.Labels.Verdicts {
		if v.Kind == api.Classifier {
			queries = append(queries, v.Queries()...)
		}
	}
	entries := s.RolloutOf(cluster).Entries
	for _, entry := range entries {
		for _, c := range checker.Checks(entry.Profile) {
			if c.LooksAtObjects() {
				queries = append(queries, c.Query)
			}
		}
	}
	taking, problems := snapshot.Take(ctx, cluster.Ref, inside, queries)
	if taking == nil {
		return nil, problems
	}
	checker.Check(ctx, cluster.Labelled(), entries, taking)
	return taking.Object(secrets), problems
}
