package input

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/marker"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

// isSveltos reports whether a kind is one that the chain from labels to profiles is made of.
func isSveltos(kind object.Kind) bool {
	return kind == api.CAPICluster || kind.Group == api.Group && kind != api.Test && kind != api.FunctionConfig ||
		strings.HasSuffix(kind.Group, ".projectsveltos.io") || kind.Group == "k0rdent.mirantis.com"
}

func isLocalConfig(o *object.Object) bool {
	value, marked := o.Annotation(api.LocalConfig)
	return marked && value != "false"
}

// mustBeApplied reports whether objects of a kind do nothing unless they are on the management cluster.
// Classifiers, their facts and clusters may also be there just for this program to read.
func mustBeApplied(kind object.Kind) bool {
	switch kind {
	case api.EventTrigger, api.EventSource, api.ClusterSet, api.Set, fluxKustomization, helmRelease, application, applicationSet:
		return true
	}
	return kind.Group == api.ConfigGroup || kind.Group == "k0rdent.mirantis.com"
}

// relevance tells the objects that can change a label or a plan from all the others in a repository.
type relevance struct {
	// references returns what Sveltos' objects refer to. It may ask the fleet, so it is called only when needed.
	references func() references
	// variables returns the names of the ${…} that are left in Sveltos' objects.
	variables func() map[string]bool
	// holdsSveltos reports whether a path from the root of the repository has files of Sveltos' objects, in either state.
	holdsSveltos func(written string) bool
}

type references struct {
	// selected are the kinds of which classifiers may read any object.
	selected map[string]bool
	// names has, for each kind, the names that are referred to. patterns has those with templates.
	names    map[string]map[string]bool
	patterns map[string][]string
}

func (r *reader) relevanceOf(states []*state) *relevance {
	var objects []*object.Object
	for _, s := range states {
		for it := range s.everyItem {
			if isSveltos(it.Kind) {
				objects = append(objects, it.Object)
			}
		}
	}
	return &relevance{
		references: sync.OnceValue(func() references { return referencesOf(slices.Concat(objects, r.fleet())) }),
		variables:  sync.OnceValue(func() map[string]bool { return variablesIn(objects) }),
		holdsSveltos: func(written string) bool {
			return slices.ContainsFunc(states, func(s *state) bool {
				top, has := place{}, false
				if len(s.tops()) > 0 {
					top, has = s.topWith(address{paths: []string{written}})
				}
				return has && s.topicsBelow(top.under(written)).has(sveltosObjects)
			})
		},
	}
}

func variablesIn(objects []*object.Object) map[string]bool {
	names := map[string]bool{}
	for _, o := range objects {
		object.EachString(map[string]any(o.Content), "", func(_, text string) {
			for _, match := range expression.FindAllStringSubmatch(text, -1) {
				names[match[1]] = true
			}
		})
	}
	return names
}

func referencesOf(objects []*object.Object) references {
	r := references{selected: map[string]bool{}, names: map[string]map[string]bool{}, patterns: map[string][]string{}}
	for _, o := range objects {
		if o.Kind == api.ManagementClassifier {
			for _, selector := range o.Content.Maps("spec", "matchResources") {
				r.selected[strings.ToLower(selector.String("kind"))] = true
			}
		} else if o.Kind != api.ClusterSnapshot {
			r.note(o.Content["spec"])
		}
		for _, p := range payloadsOf(o.Content.Map("spec")) {
			r.note(map[string]any(p.Fields))
		}
	}
	return r
}

// note finds each mapping that has a kind and a name.
func (r references) note(value any) {
	switch typed := value.(type) {
	case []any:
		for _, each := range typed {
			r.note(each)
		}
	case map[string]any:
		kind, name := strings.ToLower(object.Fields(typed).String("kind")), object.Fields(typed).String("name")
		switch {
		case kind == "" || name == "":
		case open.MatchString(name):
			r.patterns[kind] = append(r.patterns[kind], name)
		case r.names[kind] == nil:
			r.names[kind] = map[string]bool{name: true}
		default:
			r.names[kind][name] = true
		}
		for _, each := range typed {
			r.note(each)
		}
	}
}

func (r *relevance) includes(ref object.Ref) bool {
	if isSveltos(ref.Kind) {
		return true
	}
	return r.references().selected[strings.ToLower(ref.Kind.Name)] || r.isNamed(ref)
}

// isNamed reports whether one of Sveltos' objects refers to an object by name.
func (r *relevance) isNamed(ref object.Ref) bool {
	known, kind := r.references(), strings.ToLower(ref.Kind.Name)
	return known.names[kind][ref.Name] ||
		slices.ContainsFunc(known.patterns[kind], func(pattern string) bool { return marker.Fits(pattern, ref.Name) })
}

var (
	nameLine = regexp.MustCompile(`name["']?:\s*["']?([\w.-]+)`)
	pathLine = regexp.MustCompile(`(?:path|chart)["']?:\s*["']?([\w./-]+)`)
)

// appliedBy reports whether a text that is not understood could hold an applier of Sveltos' objects.
func (r *relevance) appliedBy(text []byte) bool {
	leads := func(match [][]byte) bool { return r.holdsSveltos(string(match[1])) }
	return topicsOf(text).has(appliers) && slices.ContainsFunc(pathLine.FindAllSubmatch(text, -1), leads)
}

// mentionedIn reports whether a text that is not understood could hold an object that matters.
func (r *relevance) mentionedIn(text []byte) bool {
	if topicsOf(text).has(sveltos) {
		return true
	}
	kinds := map[string]bool{"ConfigMap": holdsAny(text, "configMapGenerator"), "Secret": holdsAny(text, "secretGenerator")}
	for _, match := range kindLine.FindAllSubmatch(text, -1) {
		kinds[string(match[1])] = true
	}
	names := append(nameLine.FindAllSubmatch(text, -1), [][]byte{nil, nil})
	for kind, mentioned := range kinds {
		if mentioned && slices.ContainsFunc(names, func(name [][]byte) bool {
			return r.includes(object.Ref{Kind: object.Kind{Name: kind}, Name: string(name[1])})
		}) {
			return true
		}
	}
	return false
}
