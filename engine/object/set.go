package object

import (
	"context"
	"sync"
)

// Set is a Lister over objects in memory. It sorts a kind when that is first asked for.
type Set struct {
	kinds map[Kind]*kindList
}

type kindList struct {
	sorted  sync.Once
	objects []*Object
}

// NewSet indexes objects by kind.
func NewSet(objects []*Object) *Set {
	s := &Set{kinds: map[Kind]*kindList{}}
	for _, o := range objects {
		list := s.kinds[o.Kind]
		if list == nil {
			list = &kindList{}
			s.kinds[o.Kind] = list
		}
		list.objects = append(list.objects, o)
	}
	return s
}

// OfKind returns the objects of a kind, in namespace, name order.
func (s *Set) OfKind(kind Kind) []*Object {
	list := s.kinds[kind]
	if list == nil {
		for known, candidate := range s.kinds {
			if known.Is(kind) {
				list = candidate
			}
		}
	}
	if list == nil {
		return nil
	}
	list.sorted.Do(func() { Sort(list.objects) })
	return list.objects
}

// Find returns the object with that identity, or nil.
func (s *Set) Find(ref Ref) *Object {
	for _, o := range (Query{Kind: ref.Kind, Namespace: ref.Namespace, Name: ref.Name}).Narrow(s.OfKind(ref.Kind)) {
		if o.Ref == ref {
			return o
		}
	}
	return nil
}

// List implements Lister. It never fails.
func (s *Set) List(_ context.Context, query Query) ([]*Object, error) {
	return query.Narrow(s.OfKind(query.Kind)), nil
}
