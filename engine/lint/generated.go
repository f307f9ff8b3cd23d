package lint

import (
	"context"
	"fmt"
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/generate"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/render"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/world"
)

// Generator returns the findings on an EventSource, or on an object of one of api.GeneratorKinds.
func (l *Linter) Generator(ctx context.Context, o *object.Object) []finding.Finding {
	shape := l.Schemas.Read(ctx, o)
	findings, spec := l.shape(ctx, shape), shape.Spec
	switch o.Kind {
	case api.EventSource:
		source := generate.CompileSource(ctx, l.Scripts, l.Schemas, o)
		findings = slices.Concat(findings, source.Problems, objUses(o, source.Aggregate, false))
		for _, each := range source.Selectors {
			findings = append(findings, objUses(o, each.Lua, true)...)
		}
	case api.EventTrigger:
		findings = append(findings, l.trigger(ctx, o, spec)...)
	case api.ClusterPromotion:
		references := generate.References(spec.Map("profileSpec"))
		for i := range references {
			references[i].Field = "spec.profileSpec" + references[i].Field[len("spec"):]
		}
		findings = append(findings, l.missing(ctx, o, references)...)
	default:
		findings = append(findings, l.missingServices(ctx, o, spec)...)
	}
	return findings
}

// Generated returns the findings on the fields that generators pass on. One profile of each stands for all.
func (l *Linter) Generated(ctx context.Context) (findings []finding.Finding) {
	seen := map[object.Ref]bool{}
	for _, p := range l.Graph.Profiles {
		if from := p.Generated; from != nil && !from.Observed && !seen[from.By] {
			seen[from.By], findings = true, append(findings, l.Profile(ctx, p)...)
		}
	}
	return findings
}

// WithoutConsequences drops what rendering says of a line that lacks its instantiate annotation, since that is the cause.
func WithoutConsequences(findings []finding.Finding) []finding.Finding {
	causes := map[string]bool{}
	for _, found := range findings {
		if found.Code == finding.NotInstantiated && found.Line > 0 {
			causes[found.Place()] = true
		}
	}
	consequences := []finding.Code{finding.DeployFails, finding.UnknownRootField, finding.UnrenderedTemplate}
	return slices.DeleteFunc(findings, func(f finding.Finding) bool { return causes[f.Place()] && slices.Contains(consequences, f.Code) })
}

func (l *Linter) trigger(ctx context.Context, o *object.Object, spec object.Fields) []finding.Finding {
	sourceRef := object.Ref{Kind: api.EventSource, Name: spec.String("eventSourceName")}
	source, _ := object.Get(ctx, l.Management, sourceRef)
	checker := &generate.Checker{Templates: generate.NewParser(l.Scripts), Trigger: o, Source: source}
	checker.Named = func(pattern object.Ref) []*object.Object {
		query := object.Query{Kind: pattern.Kind, Name: pattern.Name}
		if (render.Reference{Pattern: pattern}).Literal() {
			query.Namespace = pattern.Namespace
		}
		named, _ := l.Management.List(ctx, query) // what cannot be read is not checked
		return slices.DeleteFunc(slices.Clone(named), func(o *object.Object) bool { return !world.Fits(pattern, o.Ref) })
	}
	// What generators make is in no file.
	references := slices.DeleteFunc(generate.References(spec), func(r render.Reference) bool { return l.isGenerated(ctx, r.Pattern) })
	findings := slices.Concat(checker.Check(), l.missing(ctx, o, references), l.missingByName(ctx, o, "spec.eventSourceName", sourceRef))
	for i, name := range spec.StringList("clusterSetRefs") {
		set := object.Ref{Kind: api.ClusterSet, Name: name}
		findings = append(findings, l.missingByName(ctx, o, fmt.Sprintf("spec.clusterSetRefs[%d]", i), set)...)
	}
	return findings
}

// isGenerated reports whether a trigger's generator may make an object.
func (l *Linter) isGenerated(ctx context.Context, ref object.Ref) bool {
	triggers, _ := api.ListAll(ctx, l.Management, api.EventTrigger)
	return slices.ContainsFunc(triggers, func(o *object.Object) bool { return generate.MayMake(o.Content.Map("spec"), ref) })
}

func (l *Linter) missing(ctx context.Context, o *object.Object, references []render.Reference) (findings []finding.Finding) {
	for _, r := range references {
		if !r.Literal() || r.Optional || r.Pattern.Kind.Group == api.FluxSourceGroup {
			continue
		}
		if named, err := object.Get(ctx, l.Management, r.Pattern); named == nil && err == nil {
			findings = append(findings, l.absent(finding.MissingReference.New("%s is not in the input", r.Pattern)).At(o, r.Field))
		}
	}
	return findings
}

// missingByName looks for an object in any namespace, and suggests a name that is near.
func (l *Linter) missingByName(ctx context.Context, o *object.Object, field string, ref object.Ref) []finding.Finding {
	objects, err := api.ListAll(ctx, l.Management, ref.Kind)
	names := make([]string, len(objects))
	for i, each := range objects {
		names[i] = each.Name
	}
	if err != nil || ref.Name == "" || api.HasTemplate(ref.Name) || api.HasVariable(ref.Name) || slices.Contains(names, ref.Name) {
		return nil
	}
	found := finding.MissingReference.New("%s is not in the input%s", ref, phrase.Suggest(ref.Name, names))
	return []finding.Finding{l.absent(found).At(o, field).Hinting("Add it, or correct the name.")}
}

func (l *Linter) missingServices(ctx context.Context, o *object.Object, spec object.Fields) (findings []finding.Finding) {
	for i, service := range spec.Maps("serviceSpec", "services") {
		template := object.Ref{Kind: api.ServiceTemplate, Name: service.String("template")}
		findings = append(findings, l.missingByName(ctx, o, fmt.Sprintf("spec.serviceSpec.services[%d].template", i), template)...)
	}
	for i, name := range spec.StringList("dependsOn") {
		needed := object.Ref{Kind: api.MultiClusterService, Name: name}
		findings = append(findings, l.missingByName(ctx, o, fmt.Sprintf("spec.dependsOn[%d]", i), needed)...)
	}
	return findings
}
