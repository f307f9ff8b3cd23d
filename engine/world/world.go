// Package world is what rendering reads: one state of the management cluster and of its Flux
// sources. It notes each read, so that a rendering is shared wherever the same is read again.
package world

import (
	"context"
	"maps"
	"reflect"
	"sync"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/marker"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/parallel"
)

// World is one state. It is safe for concurrent use.
type World struct {
	Objects object.Lister
	// Files are those of the objects that come from files.
	Files *object.Set
	// Labels returns a cluster's labels as classified, or nil to leave it as it was read.
	Labels func(cluster object.Ref) map[string]string
	// Covers reports whether a fleet was asked, so that what a query does not find does not exist.
	Covers func(query object.Query) bool
	// Sources may be nil.
	Sources Sources

	// other is the plan's other state, or nil, and isLater tells which is which.
	other   *World
	isLater bool

	objects    parallel.Memo[object.Ref, *object.Object]
	lookups    parallel.Memo[object.Ref, *Lookup]
	candidates parallel.Memo[object.Ref, string]
}

// Pair makes two worlds the states of one plan. What only one of them holds is then known to be absent from the other.
func Pair(before, after *World) {
	before.other, after.other, after.isLater = after, before, true
}

// Lookup is what is known of one object.
type Lookup struct {
	object.Ref
	// Object is nil if it does not exist, or is not known.
	Object *object.Object
	// Gap is set if nobody can tell whether it exists.
	Gap *Gap

	// other is the object in the plan's other state, and earlier is the same if that state comes first.
	other, earlier *object.Object
	// standIn is set for a cluster of which nothing is known but what its content holds.
	standIn        bool
	whole, entries func() string
}

// Find looks an object up.
func (w *World) Find(ctx context.Context, ref object.Ref) *Lookup {
	return w.lookups.Get(ref, func() *Lookup {
		found := &Lookup{Ref: ref}
		var err error
		found.Object, err = w.get(ctx, ref)
		if w.other != nil {
			found.other, _ = w.other.get(ctx, ref) // that state's own lookup has the error
		}
		if w.isLater {
			found.earlier = found.other
		}
		switch query := (object.Query{Kind: ref.Kind, Namespace: ref.Namespace, Name: ref.Name}); {
		case err != nil:
			found.Gap = &Gap{Reason: NotReadable, Subject: ref.String(), Detail: err.Error()}
		case found.Object == nil && found.other == nil && !w.Covers(query):
			found.Gap = &Gap{Reason: NotInInput, Subject: ref.String()}
		}
		return found.withDigests()
	})
}

func (w *World) get(ctx context.Context, ref object.Ref) (*object.Object, error) {
	return w.objects.Try(ref, func() (*object.Object, error) {
		o, err := object.Get(ctx, w.Objects, ref)
		if o == nil && err == nil {
			// Files do not tell that a kind has no namespace, and a server would ignore the one that was asked for.
			o = w.Files.Find(object.Ref{Kind: ref.Kind, Name: ref.Name})
		}
		if o != nil && api.IsCluster(o.Kind) {
			if labels := w.Labels(o.Ref); labels != nil && !maps.Equal(labels, o.Labels()) {
				o = o.WithLabels(labels)
			}
		}
		return o, err
	})
}

// StandIn returns a cluster that is not known, of which only the content is.
func StandIn(cluster *object.Object) *Lookup {
	return (&Lookup{Ref: cluster.Ref, Object: cluster, standIn: true}).withDigests()
}

// WithLabels returns a cluster with other labels.
func (l *Lookup) WithLabels(labels map[string]string) *Lookup {
	relabelled := *l
	relabelled.Object = l.Object.WithLabels(labels)
	return relabelled.withDigests()
}

func (l *Lookup) withDigests() *Lookup {
	l.whole = sync.OnceValue(func() string { return l.fieldDigest(nil) })
	l.entries = sync.OnceValue(func() string {
		o := l.Object
		if o == nil {
			return l.existence()
		}
		if o.Kind.Group == api.FluxSourceGroup {
			return object.SemanticHash([]any{sourceLocation(o), api.Interpretation(o)})
		}
		isLiveSecret := o.Origin.InCluster && o.IsSecret()
		return object.Digest(o.Content["data"], o.Content["binaryData"], o.Content["type"], api.Interpretation(o), o.Sealed(), isLiveSecret)
	})
	return l
}

func (l *Lookup) existence() string {
	switch {
	case l.Gap != nil:
		return string(l.Gap.Reason)
	case l.Object == nil:
		return "absent"
	}
	return "present"
}

// sourceLocation returns the fields of a Flux source that decide which files it holds.
func sourceLocation(source *object.Object) object.Fields {
	spec := maps.Clone(source.Content.Map("spec"))
	for _, field := range []string{
		"interval", "timeout", "suspend", "secretRef", "certSecretRef", "proxySecretRef", "serviceAccountName", "provider", "verify",
	} {
		delete(spec, field)
	}
	return spec
}

// Same reports whether two objects, either of which may be nil, have the same content.
func Same(a, b *object.Object) bool {
	return a == b || a != nil && b != nil && reflect.DeepEqual(a.Content, b.Content)
}

// candidatesDigest covers the objects in the files that a reference could name whose own name is not known.
func (w *World) candidatesDigest(ctx context.Context, pattern object.Ref) string {
	return w.candidates.Get(pattern, func() string {
		var digests []string
		for _, o := range w.Files.OfKind(pattern.Kind) {
			if Fits(pattern, o.Ref) {
				digests = append(digests, o.Path(), w.Find(ctx, o.Ref).whole())
			}
		}
		return object.Digest(digests)
	})
}

// Fits reports whether a reference could name an object. Its namespace and name may be templates,
// and an empty namespace may be any.
func Fits(pattern, ref object.Ref) bool {
	inNamespace := pattern.Namespace == "" || ref.Namespace == "" || marker.Fits(pattern.Namespace, ref.Namespace)
	return pattern.Kind.Is(ref.Kind) && inNamespace && marker.Fits(pattern.Name, ref.Name)
}
