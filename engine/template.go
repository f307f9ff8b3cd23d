package engine

import (
	"context"
	"slices"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/classify"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/inventory"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/marker"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/render"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/rollout"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/scope"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/state"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/world"
)

// Deployed is what Sveltos would apply for one cluster.
type Deployed struct {
	*Report
	// Parts are in the order of applying.
	Parts []inventory.Part
	// Idle are the profiles that deploy nothing, since they hang or are in DryRun mode.
	Idle []*rollout.Entry

	world     *world.World
	inventory *inventory.Inventory
}

// Complete reports whether every part could be rendered. Silencing a finding does not change that.
func (d *Deployed) Complete() bool {
	return !slices.ContainsFunc(d.Parts, func(part inventory.Part) bool {
		output := part.Unit.Output()
		return !part.Blocked && (output.Gap != nil || output.Failure != nil)
	})
}

// TemplateOptions say what Template renders.
type TemplateOptions struct {
	Cluster string
	// Profiles, if there are any, are rendered alone, whether or not they go to the cluster.
	Profiles []string
	// Shows reports whether a Secret's values may be in the result. If nil, none may.
	Shows func(secret *object.Object) bool
}

// Template renders what Sveltos would apply for a cluster.
func (e *Engine) Template(ctx context.Context, input Input, options TemplateOptions) (*Deployed, error) {
	s, cluster, err := e.loader().MatchedOne(ctx, input, options.Cluster, options.Shows)
	if err != nil {
		return nil, err
	}
	shown := []*classify.Cluster{cluster}
	entries, findings := s.RolloutOf(cluster).Entries, s.ChainFindings(shown)
	findings = slices.DeleteFunc(findings, func(f finding.Finding) bool { return isElsewhere(f, s, cluster) })
	if len(options.Profiles) > 0 {
		if entries, findings, err = namedEntries(s, cluster, options.Profiles); err != nil {
			return nil, err
		}
	}
	deployed := e.deploy(ctx, s, cluster, entries, options.Shows)
	for _, found := range deployed.findings(ctx) {
		findings = append(findings, found.On(cluster.Ref))
	}
	deployed.Report = e.report(s.Labels.Clusters, shown, findings)
	return deployed, ctx.Err()
}

// isElsewhere reports whether a finding is about a profile that is known not to go to a cluster.
func isElsewhere(found finding.Finding, s *state.State, cluster *classify.Cluster) bool {
	if found.Subject == nil || found.Cluster != "" {
		return false
	}
	p := s.Graph.Profile(found.Subject.Ref)
	return p != nil && p.Shape.Findings == nil && s.RolloutOf(cluster).Entry(p.Ref) == nil
}

// namedEntries returns profiles as if they were alone on a cluster and had nothing to wait for, and the findings on their fields.
func namedEntries(
	s *state.State, cluster *classify.Cluster, names []string,
) (entries []*rollout.Entry, findings []finding.Finding, err error) {
	for _, name := range names {
		named, err := scope.ProfilesFor(s.Graph, cluster, name)
		if err != nil {
			return nil, nil, err
		}
		// Of a promotion's stages, one is enough: they have the same content.
		if isPromotion(named) {
			at := slices.IndexFunc(named, func(p *rollout.Profile) bool { return s.RolloutOf(cluster).Entry(p.Ref) != nil })
			named = named[max(at, 0):][:1]
		}
		for _, p := range named {
			forced := *p
			forced.Spec.SyncMode = ""
			entries = append(entries, &rollout.Entry{Profile: &forced})
			findings = append(findings, p.Shape.Findings...)
			if s.RolloutOf(cluster).Entry(p.Ref) == nil {
				found := finding.NotOnCluster.New("it does not go to this cluster, and is rendered as if it did")
				findings = append(findings, found.At(p.Object, "").On(cluster.Ref))
			}
		}
	}
	return entries, append(findings, s.LabelFindings()...), nil
}

func isPromotion(profiles []*rollout.Profile) bool {
	return !slices.ContainsFunc(profiles, func(p *rollout.Profile) bool { return p.Generated == nil || p.Generated.Stage == "" })
}

func (e *Engine) deploy(
	ctx context.Context, s *state.State, cluster *classify.Cluster, entries []*rollout.Entry, shows state.Shows,
) *Deployed {
	deployed := &Deployed{world: s.NewWorld(false)}
	renderer := render.New(e.scripts, render.Options{Tools: s.Given.Tools, Shows: shows})
	view := state.SecretTrust(ctx, s).View(deployed.world, deployed.world.Find(ctx, cluster.Ref))
	var wishes []inventory.Wish
	for _, entry := range entries {
		if entry.Hangs != nil || entry.Spec.DryRun() {
			deployed.Idle = append(deployed.Idle, entry)
			continue
		}
		units := renderer.Render(ctx, view, entry.Profile).Units
		wishes = append(wishes, inventory.Wish{Ref: entry.Ref, Profile: entry.Profile, Entry: entry, Units: units})
	}
	deployed.inventory, deployed.Parts = inventory.Deploy(wishes)
	return deployed
}

func (d *Deployed) findings(ctx context.Context) []finding.Finding {
	findings := d.inventory.Findings(d.inventory.Conflicts)
	for _, part := range d.Parts {
		profile, unit := part.Entry.Object, part.Unit
		switch output := unit.Output(); {
		case part.Blocked:
		case output.Failure != nil:
			found := output.Failure.Finding(ctx, d.world, profile, unit)
			found.Hint = strings.TrimSuffix(found.Hint, " "+finding.DeployFails.Rule().Fix)
			findings = append(findings, found)
		case output.Gap != nil:
			found := finding.UnknownOutcome.New("%s: %s", unit.Name, output.Gap).As(finding.Error).At(profile, unit.Field)
			found.Hint = output.Gap.Hint()
			findings = append(findings, found)
		}
		if origins := unknownValues(part.Resources); origins != nil {
			found := finding.UnknownValue.New("%s has markers for %s", unit.Name, phrase.Some(origins))
			findings = append(findings, found.At(profile, unit.Field))
		}
	}
	return findings
}

func unknownValues(resources []*render.Resource) (origins []string) {
	for _, r := range resources {
		object.EachString(map[string]any(r.Content), "", func(_, text string) {
			if marker.In(text) {
				origins = append(origins, marker.Origin(text))
			}
		})
	}
	slices.Sort(origins)
	return slices.Compact(origins)
}
