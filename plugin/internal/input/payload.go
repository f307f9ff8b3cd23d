package input

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/manifest"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/render"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/world"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/kustomize"
)

const madeByTemplate = "a profile that another deploys changes, and is in a template or a Secret, which is not followed"

// payload is a reference of a profile's.
type payload struct {
	object.Fields
	sort payloadSort
}

type payloadSort int

const (
	policyRef payloadSort = iota
	kustomizationRef
	chartRef
)

// chartSchemes has the kind of Flux source that a repositoryURL names by each scheme.
var chartSchemes = map[string]string{"gitrepository": "GitRepository", "ocirepository": "OCIRepository", "bucket": "Bucket"}

func payloadsOf(spec object.Fields) (payloads []payload) {
	for _, reference := range spec.Maps("policyRefs") {
		payloads = append(payloads, payload{reference, policyRef})
	}
	for _, reference := range spec.Maps("kustomizationRefs") {
		payloads = append(payloads, payload{reference, kustomizationRef})
	}
	for _, chart := range spec.Maps("helmCharts") {
		scheme, rest, _ := strings.Cut(chart.String("repositoryURL"), "://")
		if kind, steps := chartSchemes[strings.ToLower(scheme)], strings.SplitN(rest+"//", "/", 3); kind != "" {
			reference := merged(chart, object.Fields{"kind": kind, "namespace": steps[0], "name": steps[1], "path": steps[2]})
			payloads = append(payloads, payload{reference, chartRef})
		}
	}
	return payloads
}

func (p payload) isInSource() bool {
	return chartSchemes[strings.ToLower(p.String("kind"))] != ""
}

// payload returns what a reference claims. It has the objects too if they land on the management cluster, or may be Sveltos'.
func (f follower) payload(it item, p payload, lands bool) (out output) {
	namespace := p.String("namespace")
	if it.Kind == api.Profile {
		namespace = it.Namespace
	}
	if open.MatchString(namespace) {
		namespace = ""
	}
	if !p.isInSource() {
		if p.sort == policyRef {
			return inlinePayload(it, f.find(object.Kind{Name: p.String("kind")}, namespace, p.String("name")), lands)
		}
		return out
	}
	ref, source := f.fluxSource(p.With(namespace, "namespace"), "")
	found := f.resolve(f.addressOf(f.mappedAs(ref), source, p.String("path")))
	if found.certainty < otherRevision {
		return out
	}
	for _, at := range f.pack(found.place, source).matching(p.String("path")) {
		out.add(f.outputs.Get(object.Digest(fmt.Sprintf("%p", at.tree), at.path, p, lands, isCode(source)), func() output {
			return f.sourcePayload(at, p, lands, isCode(source))
		}))
	}
	return out
}

// mappedAs returns the source that --source names, for a reference that takes its namespace from the cluster.
func (s *state) mappedAs(ref object.Ref) object.Ref {
	if ref.Namespace == "" {
		for _, mapped := range slices.SortedFunc(maps.Keys(s.mapped), object.Ref.Compare) {
			if mapped.Kind == ref.Kind && mapped.Name == ref.Name {
				return mapped
			}
		}
	}
	return ref
}

// isCode reports whether a holder's content is templates or scripts. The holder may be nil.
func isCode(holder *object.Object) bool {
	return holder != nil && api.Interpretation(holder) != api.Manifests
}

func (s *state) sourcePayload(at place, p payload, lands, asCode bool) (out output) {
	switch p.sort {
	case kustomizationRef:
		survey := kustomize.Request{Files: at.files, Folder: at.path, AsInput: true, Edit: func(k *kustomize.Spec) {
			k.Components = append(k.Components, slices.DeleteFunc(p.StringList("components"), open.MatchString)...)
		}}.Survey()
		holdsSveltosObjects := func(name string) bool { return s.topicsBelow(at.at(name)).has(sveltosObjects) }
		if !lands && !slices.ContainsFunc(survey.Paths(), holdsSveltosObjects) {
			return output{claims: append(s.claimsOf(at, survey), claim{key: s.keyOf(at)})}
		}
		out = s.build(at, survey).intoNamespace(p.String("targetNamespace"))
		asCode = p.Fields["values"] != nil || p.Fields["valuesFrom"] != nil
	case chartRef:
		out.claims = []claim{{key: s.keyOf(at), deep: true}}
		if s.topicsBelow(at).has(sveltosObjects) {
			given := &values{}
			given.mergeText("values", []byte(p.String("values")))
			install := render.Install{Namespace: p.String("releaseNamespace"), Name: p.String("releaseName"), Values: given.fields}
			out = s.renderChart(at, install, given.err)
		}
		return out
	default:
		out.claims = []claim{{key: s.keyOf(at), deep: true}}
		if lands || s.topicsBelow(at).has(sveltosObjects) {
			files, _ := s.filesBelow(at, everyFolder)
			out.add(s.readFiles(files))
		}
	}
	if asCode {
		return withoutTemplates(out)
	}
	return out
}

// intoNamespace moves all objects, as a kustomizationRef's targetNamespace does.
func (o output) intoNamespace(namespace string) output {
	return o.changed(func(it item) *object.Object {
		if namespace == "" || object.Placed(object.Ref{Kind: it.Kind, Namespace: namespace}).Namespace == "" {
			return it.Object
		}
		return movedTo(it.Object, namespace)
	})
}

// inlinePayload returns the objects in the entries of a ConfigMap or Secret, which may be nil.
func inlinePayload(profile item, holder *object.Object, lands bool) (out output) {
	if holder == nil || holder.Sealed() != "" {
		return out
	}
	data := holder.Data()
	for _, key := range slices.Sorted(maps.Keys(data)) {
		text := []byte(data[key])
		if !lands && !topicsOf(text).has(sveltosObjects) {
			continue
		}
		file := manifest.Found(holder.Origin.File, text)
		manifest.Parse(file)
		entry := outputOf(file, profile.file, false)
		for _, it := range entry.items {
			it.Origin.Locator = entryLocator{holder, key, it.parsed}
		}
		for i := range entry.gaps {
			entry.gaps[i].Subject, entry.gaps[i].Line = holder.String()+" "+key, holder.Origin.Line("data."+key, 0)
		}
		out.add(entry)
	}
	// What a Secret holds is shown only by kind and name, and a profile's plan shows more.
	if holder.IsSecret() {
		return out.changed(func(item) *object.Object { return nil }).withGenerated(out.items)
	}
	if isCode(holder) {
		return withoutTemplates(out)
	}
	return out
}

// withoutTemplates drops the objects that a template has yet to fill in. Profiles among them are gaps.
func withoutTemplates(out output) output {
	var dropped []item
	out = out.changed(func(it item) *object.Object {
		var templated bool
		object.EachString(map[string]any(it.Content), "", func(_, text string) { templated = templated || api.HasTemplate(text) })
		if templated {
			dropped = append(dropped, it)
			return nil
		}
		return it.Object
	})
	out.gaps = slices.Clone(out.gaps)
	for i, g := range out.gaps { // most templates are no YAML until they have run
		if g.holdsProfile {
			out.gaps[i] = gap{Gap: g.Gap, mayCome: true, quiet: true}
			out.gaps[i].Reason, out.gaps[i].Detail = world.Generator, madeByTemplate
		}
	}
	return out.withGenerated(dropped)
}

// withGenerated adds a gap for each profile among objects that are not taken as they are written.
func (o output) withGenerated(items []item) output {
	for _, it := range items {
		if slices.Contains(api.ProfileKinds, it.Kind) {
			g := gapAt(it, world.Generator, madeByTemplate, it.Content)
			g.mayCome, g.quiet = true, true
			o.gaps = append(o.gaps, g)
		}
	}
	return o
}

// entryLocator finds the fields of an object that is written in an entry of a ConfigMap.
type entryLocator struct {
	holder *object.Object
	key    string
	inside object.Locator
}

func (l entryLocator) Line(field string, textLine int) int {
	return l.holder.Origin.Line("data."+l.key, l.inside.Line(field, textLine))
}
