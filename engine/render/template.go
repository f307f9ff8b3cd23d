package render

import (
	"errors"
	"slices"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/template"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/world"
)

// The fields of a template's root, besides template.Resources.
const (
	clusterRoot        = "Cluster"
	controlPlaneRoot   = "KubeadmControlPlane"
	infrastructureRoot = "InfrastructureProvider"
)

// providerFields say which field of a Cluster API cluster names the object behind a root field.
var providerFields = map[string]string{controlPlaneRoot: "controlPlaneRef", infrastructureRoot: "infrastructureRef"}

// Providers returns the objects, besides those that a profile names, that templates can read for a cluster.
func Providers(cluster *object.Object) (refs []object.Ref) {
	for _, root := range []string{controlPlaneRoot, infrastructureRoot} {
		if ref, named := provider(cluster, root); named {
			refs = append(refs, ref)
		}
	}
	return refs
}

func provider(cluster *object.Object, root string) (ref object.Ref, named bool) {
	fields := cluster.Content.Map("spec", providerFields[root])
	kind := object.KindOf(fields.String("apiVersion"), fields.String("kind"))
	ref = object.Ref{Kind: kind, Namespace: cluster.Namespace, Name: fields.String("name")}
	if group := fields.String("apiGroup"); group != "" {
		ref.Kind.Group = group
	}
	return ref, cluster.Kind == api.CAPICluster && ref.Kind.Name != "" && ref.Name != ""
}

// changedObjects are a rendering's own copies of objects that its templates may have changed, with what those templates read.
type changedObjects struct {
	content map[string]map[string]any
	reads   []world.Key
}

// run returns a template's output. If it fails or cannot be decided, that is noted and ok is false.
func (a *attempt) run(text string, dialect template.Dialect, place Place) (output string, ok bool) {
	traced, ok := a.trace(text, dialect, place)
	return traced.Text, ok
}

func (a *attempt) trace(text string, dialect template.Dialect, place Place) (output template.Output, ok bool) {
	if !api.HasTemplate(text) {
		return template.Output{Text: text}, true
	}
	var inspected []Failure
	var data template.Data
	parsed, err := a.templates.Parse(text, dialect)
	if err == nil {
		inspected = inspect(parsed, dialect, a.identifiers(), place)
		data = a.dataFor(parsed, dialect)
		output, err = parsed.Trace(a.ctx, data)
	}
	if err == nil {
		a.others = append(a.others, inspected...)
		return output, true
	}
	a.noteOutcomes(place, text, parsed, data, err)
	if gap, failure := templateFault(err, place); gap != nil {
		a.cannotSee(*gap)
	} else {
		explain(failure, err, parsed, a.identifiers(), inspected)
		a.failWith(*failure)
		inspected = slices.DeleteFunc(inspected, func(mistake Failure) bool { return strings.HasSuffix(failure.Text, mistake.Text) })
	}
	a.others = append(a.others, inspected...)
	return output, false
}

// runEach runs the pieces that are templates, and leaves out those that give nothing.
func (a *attempt) runEach(pieces []piece) (rendered []piece) {
	for _, p := range pieces {
		if !api.HasTemplate(p.text) {
			rendered = append(rendered, p)
			continue
		}
		place := p.Place
		if p.rendered { // as inline values are, whose second run reads the first one's output
			place.Line = noLine
		}
		output, ok := a.trace(p.text, template.Content, place)
		if next := (piece{Place: p.Place, text: output.Text, rendered: true}); ok {
			if !p.rendered {
				next.lines = &lineMap{Output: output}
			}
			rendered = append(rendered, next)
		}
	}
	return rendered
}

// templateFault turns a template's error into a Gap or a Failure.
func templateFault(err error, place Place) (*world.Gap, *Failure) {
	if undecided, is := errors.AsType[*template.Undecided](err); is {
		gap := gapAt(world.UnknownBranch, place.down(undecided.Line), undecided.Origin)
		return &gap, nil
	}
	failure := &Failure{Reason: BadTemplate, Place: place, Text: err.Error()}
	if fault, is := errors.AsType[*template.Error](err); is {
		failure.Place, failure.Text, failure.Missing = place.down(fault.Line), fault.Text, fault.Missing
		if fault.Limit {
			failure.Reason = OverLimit
		} else if fault.Missing != "" {
			failure.Reason = MissingField
		}
	}
	return nil, failure
}
