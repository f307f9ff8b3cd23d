package input

import (
	"reflect"
	"strings"
	"sync"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

// holders finds the sources, ConfigMaps and Secrets that appliers refer to, and remembers what was asked.
type holders struct {
	byName func() map[object.Ref][]held
	asked  sync.Map
}

type held struct {
	*object.Object
	candidate string
	// isPart is set if a kustomization includes its file, which may be a patch. The build has the whole object.
	isPart bool
}

type query struct {
	from string
	object.Ref
}

// newHolders takes the candidates' items as they are now, and indexes them when it is first asked.
func newHolders(candidates []*candidate, included claims) *holders {
	items := make([][]item, len(candidates))
	for i, c := range candidates {
		if items[i] = c.items; c.expansion != nil {
			items[i] = c.expansion.all
		}
	}
	return &holders{byName: sync.OnceValue(func() map[object.Ref][]held {
		byName := map[object.Ref][]held{}
		for i, c := range candidates {
			for _, it := range items[i] {
				if it.Kind == api.ConfigMap || it.Kind == api.Secret || it.Kind.Group == api.FluxSourceGroup {
					name := object.Ref{Kind: it.Kind, Name: it.Name}
					byName[name] = append(byName[name], held{it.Object, c.key, included.on(c.key) != nil})
				}
			}
		}
		return byName
	})}
}

// find prefers the object that lies nearest to the candidate that asks, since overlays each have their own.
func (h *holders) find(q query) (found *object.Object) {
	nearest, isWhole := -1, false
	for _, each := range h.byName()[object.Ref{Kind: q.Kind, Name: q.Name}] {
		inNamespace := q.Namespace == "" || each.Namespace == "" || each.Namespace == q.Namespace
		if !inNamespace || isWhole && each.isPart {
			continue
		}
		if shared := sharedSteps(q.from+"/.", each.candidate+"/."); shared >= nearest || !isWhole && !each.isPart {
			found, nearest, isWhole = each.Object, shared, !each.isPart
		}
	}
	h.asked.Store(q, found)
	return found
}

// answersAs reports whether other holders give the same answers to all that these were asked.
func (h *holders) answersAs(other *holders) bool {
	for q, answer := range h.asked.Range {
		was, is := answer.(*object.Object), other.find(q.(query))
		if was != is && (was == nil || is == nil || !reflect.DeepEqual(was.Content, is.Content)) {
			return false
		}
	}
	return true
}

// sharedSteps returns how many steps two paths have in common at their start.
func sharedSteps(a, b string) (count int) {
	first, second := strings.Split(a, "/"), strings.Split(b, "/")
	for count < min(len(first), len(second)) && first[count] == second[count] {
		count++
	}
	return count
}
