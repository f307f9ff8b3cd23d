package generate

import (
	"errors"
	"strings"
	"sync"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/marker"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/template"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/world"
)

// instance runs a trigger's templates for one event, or for all events of a cluster.
type instance struct {
	*run
	*side
	template.Data
	dialect template.Dialect
	// inputs are the objects that have gone into it.
	inputs []*object.Object
	// outcomes has what each template that gave no output may come to, by the marker in its place.
	outcomes map[string]func() []template.Outcome
	// mutated is set once a template may have changed the data. exploring guards that data afterwards.
	mutated   bool
	exploring sync.Mutex
}

func (r *run) newInstance(s *side, events []event) *instance {
	in := &instance{run: r, side: s, dialect: template.Event, inputs: []*object.Object{s.trigger.Object}}
	if s.source.Object != nil {
		in.inputs = append(in.inputs, s.source.Object)
	}
	var none map[string]any
	references, resources, messages := []any{}, []any{}, []any{}
	for _, e := range events {
		if e.isObject {
			references = append(references, e.reference())
		}
		if e.isObject && e.collected {
			resources = append(resources, in.expose(e.found, e.origin))
		}
		if e.isMessage {
			messages = append(messages, marker.New(e.origin))
		}
		if e.known {
			in.inputs = append(in.inputs, e.found.Object)
		}
	}
	in.inputs = append(in.inputs, s.cluster.Object)
	in.Root = map[string]any{"Cluster": in.expose(s.cluster, "Cluster")}
	if s.trigger.OneForEvent {
		nothing := event{found: &world.Lookup{Object: &object.Object{}}}
		in.Root["MatchingResource"] = append(references, nothing.reference())[0]
		in.Root["Resource"], in.Root["CloudEvent"] = append(resources, none)[0], append(messages, none)[0]
		return in
	}
	in.Root["MatchingResources"], in.Root["Resources"], in.Root["CloudEvents"] = references, resources, messages
	for _, list := range [][]any{references, resources, messages} {
		if len(list) > 0 && !events[0].known {
			in.Samples = append(in.Samples, list)
		}
	}
	return in
}

// expose returns an object as templates get it: a copy, since they may change it, with markers for what is not known.
func (in *instance) expose(found *world.Lookup, origin string) map[string]any {
	content := found.Object.Content
	if !marker.In(content.String("data")) { // which has no values to hide
		content = found.Masked(in.shows(found.Object))
	}
	content = copyOf(content)
	in.Partial = append(in.Partial, template.Partial{Content: content, Absent: func(path []string) string {
		if !found.Unknown(path) {
			return ""
		}
		return marker.New(origin + "." + strings.Join(path, "."))
	}})
	return content
}

// text runs the template in a field of the trigger, or in an entry of a ConfigMap or Secret. Output that
// cannot be worked out is one marker, which differs wherever the template or what it reads does.
func (in *instance) text(holder *object.Object, field, text string) string {
	if !api.HasTemplate(text) {
		return text
	}
	sketch := func() []template.Outcome { return template.Sketch(text) }
	parsed, err := in.templates.Parse(text, in.dialect)
	if err != nil {
		in.failures = append(in.failures, in.checker().failure(holder, field, err, in.shows(holder)))
		return in.standFor(marker.Derive(marker.New(template.FailingOutput), text), sketch)
	}
	in.mutated = in.mutated || parsed.Mutates()
	output, err := parsed.Run(in.ctx, in.Data)
	if err == nil {
		return output
	}
	origin, outcomes := template.FailingOutput, sketch
	if undecided, is := errors.AsType[*template.Undecided](err); is {
		origin, outcomes = undecided.Origin, func() []template.Outcome { return in.explore(parsed) }
	} else {
		in.fail(holder, field, parsed, err)
	}
	read := make([]any, len(parsed.Uses))
	for i, use := range parsed.Uses {
		read[i] = deepestAt(in.Root, use.Path)
	}
	return in.standFor(marker.Derive(marker.New(origin), text, read), outcomes)
}

// standFor notes what a marker may come to, and returns it.
func (in *instance) standFor(unknown string, outcomes func() []template.Outcome) string {
	if in.outcomes == nil {
		in.outcomes = map[string]func() []template.Outcome{}
	}
	in.outcomes[unknown] = outcomes
	return unknown
}

func (in *instance) explore(parsed *template.Template) []template.Outcome {
	if in.mutated {
		return nil
	}
	in.exploring.Lock() // getResource and copy take fields out of their object
	defer in.exploring.Unlock()
	return parsed.Explore(in.ctx, in.Data)
}

// deepestAt returns the value at a path or, if it leads through something other than a map, that.
func deepestAt(value any, path []string) any {
	for _, name := range path {
		holder, isMap := value.(map[string]any)
		if !isMap {
			break
		}
		value = holder[name]
	}
	return value
}

func (in *instance) checker() *Checker {
	checker := &Checker{Templates: in.templates, Trigger: in.trigger.Object}
	if in.source != nil {
		checker.Source = in.source.Object
	}
	return checker
}

// fail reports a template that fails. If it would for any event, it says so in lint's words.
func (in *instance) fail(holder *object.Object, field string, parsed *template.Template, err error) {
	if unset := in.checker().unsetFields(holder, field, parsed); finding.AnyAtLeast(unset, finding.Error) {
		in.failures = append(in.failures, unset...)
	} else {
		in.report(in.checker().failure(holder, field, err, in.shows(holder)))
	}
}

func (in *instance) report(found finding.Finding) {
	if !marker.In(in.cluster.Name) {
		found = found.On(in.cluster.Ref)
	}
	in.failures = append(in.failures, found)
}
