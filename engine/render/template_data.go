package render

import (
	"fmt"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/marker"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/template"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/world"
)

// templateData collects what one template may read.
type templateData struct {
	*attempt
	template.Data
	mutates bool
	// loaded holds the objects that are in Data already, by root field or identifier.
	loaded map[string]bool
}

// dataFor notes all that a template may read, and returns that much of its root.
func (a *attempt) dataFor(parsed *template.Template, dialect template.Dialect) template.Data {
	d := &templateData{attempt: a, mutates: parsed.Mutates(), loaded: map[string]bool{}}
	fields := contentRoots
	var none map[string]any
	d.Root = map[string]any{controlPlaneRoot: none, infrastructureRoot: none, template.Resources: map[string]any{}}
	if dialect == template.Name {
		d.Root = nameRoot(a.view.Cluster.Ref, none)
		fields = nameRoots
	}
	for _, use := range parsed.Uses {
		for _, field := range fields {
			if len(use.Path) == 0 {
				d.load(field, nil)
			} else if use.Path[0] == field {
				d.load(field, use.Path[1:])
			}
		}
	}
	if changed := a.changedObjects(); d.mutates {
		changed.reads = changed.reads[:0]
		for _, read := range a.Reads {
			changed.reads = append(changed.reads, read.Key)
		}
	}
	return d.Data
}

func nameRoot(cluster object.Ref, content any) map[string]any {
	return map[string]any{clusterRoot: content, "ClusterName": cluster.Name, "ClusterNamespace": cluster.Namespace}
}

func (a *attempt) changedObjects() *changedObjects {
	if a.reveals {
		return &a.changed[1]
	}
	return &a.changed[0]
}

// mayReadAnything notes what the templates or scripts of an object could read, which itself cannot be read.
func (a *attempt) mayReadAnything(holder *object.Object) {
	if api.Interpretation(holder) == api.Manifests {
		return
	}
	root := map[string]any{template.Resources: map[string]any{}}
	d := &templateData{attempt: a, Data: template.Data{Root: root}, loaded: map[string]bool{}}
	for _, field := range contentRoots {
		d.load(field, nil)
	}
}

func (d *templateData) load(field string, path []string) {
	switch field {
	case "ClusterName":
		d.note(world.Key{Part: world.ClusterField, Path: world.FieldPath("metadata", "name")})
	case "ClusterNamespace":
		d.note(world.Key{Part: world.ClusterField, Path: world.FieldPath("metadata", "namespace")})
	case clusterRoot:
		d.note(world.Key{Part: world.ClusterField, Path: world.FieldPath(path...)})
		d.put(d.Root, field, field, d.view.Cluster, func() object.Fields { return d.view.Cluster.Object.Content })
	case template.Resources:
		for _, entry := range d.profile.Spec.TemplateResourceRefs {
			if len(path) == 0 {
				d.loadResource(entry, nil)
			} else if path[0] == entry.Identifier {
				d.loadResource(entry, path[1:])
			}
		}
	default:
		d.loadProvider(field, path)
	}
}

func (d *templateData) loadProvider(field string, path []string) {
	for _, deciding := range [][]string{{"kind"}, {"metadata", "namespace"}, {"spec", providerFields[field]}} {
		d.note(world.Key{Part: world.ClusterField, Path: world.FieldPath(deciding...)})
	}
	cluster := d.view.Cluster
	ref, named := provider(cluster.Object, field)
	if !named {
		if cluster.Kind != api.SveltosCluster && cluster.Unknown([]string{"spec", providerFields[field]}) {
			d.Root[field] = marker.New(field) // a ClusterClass fills it in
		}
		return
	}
	d.note(world.Key{Part: world.Field, Object: ref, Path: world.FieldPath(path...)})
	switch found := d.view.Find(d.ctx, ref); {
	case found.Gap != nil:
		d.Root[field] = marker.New(field)
	case found.Object == nil:
		d.fail(MissingObject, Place{}, "%s, which the cluster names, does not exist", ref)
	default:
		d.put(d.Root, field, field, found, func() object.Fields { return found.Masked(false) })
	}
}

func (d *templateData) loadResource(entry api.TemplateResource, path []string) {
	resources, _ := d.Root[template.Resources].(map[string]any)
	d.dependsOn(fmt.Sprint(entry))
	found := d.lookUp(entry)
	if found == nil {
		resources[entry.Identifier] = marker.New(template.Resources + "." + entry.Identifier)
		return
	}
	if found.Object != nil && (found.Object.IsSecret() || found.Object.Content["sops"] != nil) {
		path = nil // its markers depend on more than the field
	}
	d.note(world.Key{Part: world.Field, Object: found.Ref, Path: world.FieldPath(path...)})
	origin := found.String()
	switch {
	case found.Gap != nil && entry.Optional:
		resources[entry.Identifier] = marker.New(origin)
	case found.Gap != nil:
		d.put(resources, entry.Identifier, origin, found, func() object.Fields { return skeleton(entry.Resource.APIVersion, found.Ref) })
	case found.Object != nil:
		reveal := d.mayRead(found.Object)
		d.put(resources, entry.Identifier, origin, found, func() object.Fields { return asTemplatesSee(found.Masked(reveal), entry) })
	}
}

// put gives the template an object. One that it may change is a copy, which the profile's later templates get too.
func (d *templateData) put(into map[string]any, name, origin string, found *world.Lookup, content func() object.Fields) {
	slot := origin + " as " + name
	if d.loaded[slot] {
		return
	}
	d.loaded[slot] = true
	changed := d.changedObjects()
	fields, isChanged := changed.content[slot]
	if isChanged {
		for _, key := range changed.reads {
			d.note(key)
		}
	} else {
		fields = content()
	}
	if d.mutates && !isChanged {
		fields, _ = object.Copy(fields).(map[string]any)
		if changed.content == nil {
			changed.content = map[string]map[string]any{}
		}
		changed.content[slot] = fields
	}
	into[name] = fields
	d.Partial = append(d.Partial, template.Partial{Content: fields, Absent: func(path []string) string {
		if !found.Unknown(path) {
			return ""
		}
		return marker.New(origin + "." + strings.Join(path, "."))
	}})
}

// declareResources looks up templateResourceRefs. Sveltos fails without a required one, whether or not a template reads it.
func (a *attempt) declareResources() {
	a.harmless = true
	defer func() { a.harmless = false }()
	for i, entry := range a.profile.Spec.TemplateResourceRefs {
		found := a.lookUp(entry)
		if found != nil && found.Gap == nil && found.Object == nil && !entry.Optional {
			a.failReadable(MissingObject, Place{Field: fmt.Sprintf("spec.templateResourceRefs[%d]", i)}, "%s does not exist", found.Ref)
		}
	}
}

// lookUp returns an object of templateResourceRefs, or nil if its name is not known. That is no Gap until a template needs it.
func (a *attempt) lookUp(entry api.TemplateResource) *world.Lookup {
	gap := a.gap
	ref, resolved := a.resolve(patternOf(entry.Resource, ""), Place{Field: "spec.templateResourceRefs"})
	if a.gap = gap; !resolved {
		return nil
	}
	if api.IsCluster(ref.Kind) { // it may be the view's own cluster
		a.note(world.Key{Part: world.ClusterField, Path: world.FieldPath("metadata", "name")})
	}
	a.note(world.Key{Part: world.Existence, Object: ref})
	return a.view.Find(a.ctx, ref)
}

// skeleton is an object of which only the identity is known.
func skeleton(apiVersion string, ref object.Ref) object.Fields {
	body := "spec"
	if ref.Kind == api.ConfigMap || ref.Kind == api.Secret {
		body = "data"
	}
	return object.Fields{
		"apiVersion": apiVersion,
		"kind":       ref.Kind.Name,
		"metadata":   map[string]any{"name": ref.Name, "namespace": ref.Namespace},
		body:         marker.New(ref.String() + "." + body),
	}
}

func asTemplatesSee(content object.Fields, entry api.TemplateResource) object.Fields {
	if len(entry.WatchFields) > 0 {
		watched := object.Fields{}
		for _, field := range entry.WatchFields {
			path := strings.Split(field, ".")
			watched = watched.With(content.Get(path...), path...)
		}
		return watched
	}
	if entry.IgnoreStatusChanges {
		content = content.With(nil, "status")
	}
	return content.With(nil, "metadata", "resourceVersion").With(nil, "metadata", "uid")
}
