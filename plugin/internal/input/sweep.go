package input

import (
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/render"
)

var (
	namespaceKind = object.Kind{Name: "Namespace"}
	// immortal are the namespaces that an API server refuses to delete.
	immortal = []string{"default", "kube-public", "kube-system"}
)

// container is a Namespace or a CRD, whose deletion takes other objects along.
type container struct {
	item
	defines object.Kind
}

func containerOf(it item) (c container, isContainer bool) {
	if it.Kind == api.CRD && it.by != nil { // a copy that nothing applies is mostly there for its schema
		defined, _ := render.Defines(it.Content)
		return container{it, defined}, true
	}
	return container{item: it}, it.Kind == namespaceKind && !slices.Contains(immortal, it.Name)
}

func (c container) takes(it item) bool { return c.holds(it.Ref) && it.isElsewhere() == c.isElsewhere() }

func (c container) holds(ref object.Ref) bool {
	if c.Kind == namespaceKind {
		return ref.Namespace == c.Name
	}
	return ref.Kind == c.defines
}

// isElsewhere reports whether an applier puts the object on another cluster than its own.
func (it item) isElsewhere() bool { return it.by != nil && (it.by.elsewhere || it.by.isElsewhere()) }

// sweep drops the objects that a deleted Namespace or CRD takes with it, although Git keeps them.
func (a *applied) sweep(before *applied, r *relevance) {
	var own []container
	for _, c := range a.deletedContainers(before) {
		var taken []string
		for i, it := range a.items {
			if it.Object == nil || !c.takes(it) {
				continue
			}
			if a.items[i].Object = nil; before.find(it.Ref) != nil && r.includes(it.Ref) {
				taken = append(taken, it.String())
			}
		}
		if taken != nil {
			found := finding.DeletedWith.New("it is deleted, and takes %s with it", phrase.Some(taken))
			a.Findings = append(a.Findings, found.At(c.Object, ""))
		}
		if !c.isElsewhere() {
			own = append(own, c)
		}
	}
	if own != nil {
		a.Swept = func(ref object.Ref) bool {
			return slices.ContainsFunc(own, func(c container) bool { return c.holds(ref) })
		}
	}
}

func (a *applied) deletedContainers(before *applied) (deleted []container) {
	stays := map[object.Ref]bool{}
	for _, it := range a.items {
		if it.Object != nil && (it.Kind == namespaceKind || it.Kind == api.CRD) {
			stays[it.Ref] = true
		}
	}
	for _, it := range before.items {
		if c, isContainer := containerOf(it); isContainer && !stays[it.Ref] {
			deleted = append(deleted, c)
		}
	}
	return deleted
}
