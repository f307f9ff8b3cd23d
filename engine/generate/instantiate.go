package generate

import (
	"cmp"
	"encoding/base64"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/marker"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/rollout"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/world"
)

// sveltosNamespace is where a trigger's generators put their objects.
const sveltosNamespace = "projectsveltos"

// passedOn are the fields of a trigger that its profiles get. patchesFrom is not among them: the event-manager loses it.
const passedOn = "syncMode tier continueOnConflict maxUpdate stopMatchingBehavior reloader dependsOn templateResourceRefs " +
	"policyRefs helmCharts kustomizationRefs preDeployChecks validateHealths preDeleteChecks postDeleteChecks patches " +
	"driftExclusions extraLabels extraAnnotations"

// instantiate adds to a side the profile and the objects that its trigger makes for some events.
func (r *run) instantiate(f *firing, s *side, events []event) {
	in, spec := r.newInstance(s, events), copyOf(s.trigger.spec)
	rewriteTemplates(spec, func(field, text string) string { return in.text(s.trigger.Object, field, text) })
	generated := in.generateObjects(spec)
	d := &draft{spec: only(spec, passedOn), copies: in.copies(spec, generated)}
	walk(map[string]any(d.spec), []string{"policyRefs", "*"}, "", func(_ string, reference any) any {
		fields, _ := reference.(map[string]any)
		return map[string]any(only(fields, "kind namespace name path deploymentType optional remoteURL"))
	})
	maps.Copy(d.spec, in.destination(f, spec))
	d.from = rollout.Generated{
		By: f.trigger, Cluster: f.cluster, Terms: s.trigger.terms, Source: s.source.Ref, Way: s.way, Inputs: in.inputs,
		Outcomes: in.outcomes,
	}
	for _, e := range events {
		if e.known {
			d.from.Events = append(d.from.Events, e.found.Ref)
		}
	}
	if !events[0].fired {
		d.from.Way = max(s.way, rollout.MaybeFired)
	}
	id := ""
	if s.trigger.OneForEvent {
		id = events[0].id
	}
	in.name(f, d, id, spec.String("profileNameFormat"))
	s.drafts = append(s.drafts, d)
}

// destination returns the fields of the profile that say where it goes.
func (in *instance) destination(f *firing, spec object.Fields) object.Fields {
	switch {
	case in.trigger.goesElsewhere():
		fields := object.Fields{}.With(spec["destinationClusterSelector"], "clusterSelector")
		if named := spec["destinationCluster"]; named != nil {
			fields["clusterRefs"] = []any{named}
		}
		return fields
	case f.cluster.Name == "":
		return in.trigger.toSources()
	}
	return toCluster(f.cluster)
}

func toCluster(cluster object.Ref) object.Fields {
	version := api.SveltosVersion
	if cluster.Kind == api.CAPICluster {
		version = clusterAPIVersion
	}
	return object.Fields{"clusterRefs": []any{map[string]any{
		"apiVersion": cluster.Kind.APIVersion(version), "kind": cluster.Kind.Name, "namespace": cluster.Namespace, "name": cluster.Name,
	}}}
}

// name gives a profile its identity. id is its event's, or "" if it is for all. formatted is what profileNameFormat gives.
func (in *instance) name(f *firing, d *draft, id, formatted string) {
	d.instance = object.Digest(f.trigger, f.cluster, in.source.Name, id)
	earlier, named := f.names[d.instance]
	sameFormat := f.active()[0].trigger.ProfileNameFormat == in.trigger.ProfileNameFormat
	at := slices.IndexFunc(f.live, func(p *rollout.Profile) bool {
		source := labelOf(p, "eventreportname")
		return eventOf(p) == id && (source == "" || source == in.source.Name)
	})
	switch {
	case formatted != "" && !marker.In(formatted):
		d.ref, d.claim = object.Ref{Kind: api.ClusterProfile, Name: formatted}, formatted
		if problems := content.IsDNS1123Subdomain(formatted); problems != nil && !api.HasVariable(formatted) {
			in.report(finding.DeployFails.New("profileNameFormat gives %q, which is not a valid name", formatted).
				At(in.trigger.Object, "spec.profileNameFormat").Hinting("A name has only lower-case letters, digits, '-' and '.'."))
		}
	case formatted == "" && named: // Sveltos finds it again by its labels
		d.ref = earlier
	case at >= 0 && (formatted == "" || sameFormat):
		d.ref = f.live[at].Ref
	case formatted != "":
		d.ref = rollout.Unnamed(api.ClusterProfile, "", formatted, d.instance)
		if d.claim = formatted + f.cluster.String(); f.cluster.Name == "" {
			d.claim += in.trigger.terms.String()
		}
	default:
		title := f.trigger.Name + "[" + cmp.Or(id, "all") + "]"
		if in.trigger.goesElsewhere() && f.cluster.Name != "" {
			title += "@" + f.cluster.Path()
		}
		d.ref = rollout.Unnamed(api.ClusterProfile, "", title, d.instance)
	}
	f.names[d.instance] = d.ref
}

// named returns what a reference names. An empty namespace is the source cluster's.
func (in *instance) named(kind object.Kind, reference object.Fields) (ref object.Ref, known bool) {
	ref = refOf(kind, reference, in.cluster.Namespace)
	return ref, ref.Name != "" && !marker.In(ref.Path()) && !api.HasVariable(ref.Path())
}

// generateObjects runs the trigger's ConfigMap and Secret generators.
func (in *instance) generateObjects(spec object.Fields) map[object.Ref]*object.Object {
	generated := map[object.Ref]*object.Object{}
	for _, generators := range generatorFields {
		eachMap(spec, generators.path, func(field string, reference object.Fields) {
			if original := in.original(generators.kind, field, reference); original != nil {
				o := in.generateObject(original, reference.String("nameFormat"))
				generated[o.Ref], in.objects = o.Object, append(in.objects, o)
			}
		})
	}
	return generated
}

// original returns the template of a generator, or nil if there is none to run.
func (in *instance) original(kind object.Kind, field string, reference object.Fields) *object.Object {
	ref, known := in.named(kind, reference)
	if !known { // its entries are then unknown values, which differ where those of any candidate do
		view := &world.View{World: in.World, Cluster: in.cluster}
		entries := marker.Derive(marker.New(field), view.Digest(in.ctx, world.Key{Part: world.Candidates, Object: ref}), in.Root)
		return &object.Object{Ref: ref, Content: object.Fields{
			"apiVersion": "v1", "kind": kind.Name, "type": api.ProfileSecretType, "data": map[string]any{"entries": entries},
		}}
	}
	found := in.World.Find(in.ctx, ref)
	switch {
	case isAbsent(found):
		in.report(finding.DeployFails.New("%s does not exist", ref).At(in.trigger.Object, field).
			Hinting("Add it, or take the generator out."))
	case found.Object != nil && !hasUsableType(found.Object):
		in.report(finding.DeployFails.New("%s must have the type %s", ref, api.ProfileSecretType).At(in.trigger.Object, field))
		return nil
	}
	return found.Object
}

func (in *instance) generateObject(original *object.Object, name string) *generatedObject {
	made := in.instantiated(original)
	proposed := slices.ContainsFunc(in.inputs, in.Proposed)
	if proposed && made.IsLiveSecret() {
		// Other profiles could not tell that files went into it, so it must not hold the fleet's values.
		made = made.Redacted().With(map[string]any{"event": object.Digest(in.Root)}, "data")
	}
	made = made.With(map[string]any{
		"name": name, "namespace": sveltosNamespace, "annotations": made.Content.Get("metadata", "annotations"),
	}, "metadata")
	made.Namespace, made.Name = sveltosNamespace, name
	made.Origin.Under, made.Origin.InCluster = nil, original.Origin.InCluster && !proposed
	return &generatedObject{Object: made, by: in.trigger.Ref, proposed: proposed}
}

func hasUsableType(o *object.Object) bool {
	return !o.IsSecret() || o.Encrypted() || o.Content.String("type") == api.ProfileSecretType
}

// copies instantiates the ConfigMaps and Secrets that ask for it, and fills in the references' namespaces.
// What is missing or cannot be read is left for the renderer to report.
func (in *instance) copies(spec object.Fields, generated map[object.Ref]*object.Object) map[object.Ref]*object.Object {
	copies := map[object.Ref]*object.Object{}
	for _, path := range holderFields {
		eachMap(spec, path, func(_ string, reference object.Fields) {
			ref, known := in.named(object.Kind{Name: reference.String("kind")}, reference)
			reference["namespace"] = ref.Namespace
			if !known || ref.Kind != api.ConfigMap && ref.Kind != api.Secret || copies[ref] != nil {
				return
			}
			original := generated[ref]
			if original == nil {
				original = in.World.Find(in.ctx, ref).Object
			}
			if original != nil && asksToBeInstantiated(original) && hasUsableType(original) {
				copies[ref] = in.instantiated(original)
			}
		})
	}
	return copies
}

func asksToBeInstantiated(o *object.Object) bool {
	_, asks := o.Annotation(api.InstantiateAnnotation)
	return asks
}

// eventAnnotation is on a copy whose entries cannot be read. It covers the event, which could decide them.
const eventAnnotation = api.Group + "/event"

// instantiated returns a ConfigMap or Secret with its entries run as templates.
func (in *instance) instantiated(original *object.Object) *object.Object {
	in.inputs = append(in.inputs, original)
	if original.Sealed() != "" {
		return original.With(object.Digest(in.Root), "metadata", "annotations", eventAnnotation)
	}
	entries, data := original.Data(), map[string]any{}
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		text := in.text(original, "data."+key, entries[key])
		if original.IsSecret() {
			text = base64.StdEncoding.EncodeToString([]byte(text))
		}
		data[key] = text
	}
	return original.With(data, "data").With(nil, "binaryData")
}
