package script

import (
	"reflect"
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

// Reads are the parts of its objects that a script has looked at. nil stands for all.
type Reads struct {
	all, allLabels bool
	// fields are at the top of an object, metadata below its metadata, and labels below that.
	fields, metadata, labels []string
}

// maxReadKeys is how many keys of one place are told apart.
const maxReadKeys = 32

// FollowReads follows the script that is loaded next. It returns nil unless the Runtime is LongRunning.
func (s *Session) FollowReads() *Reads {
	if s.runtime.options.LongRunning {
		s.state.forget()
		s.state, s.reads = nil, &Reads{}
	}
	return s.reads
}

func (r *Reads) add(at place, key string) {
	switch {
	case r == nil || r.all:
	case at == wholeObject:
		r.addTo(&r.fields, key)
	case at == metadata:
		r.addTo(&r.metadata, key)
	case at == labels:
		r.addTo(&r.labels, key)
	}
}

func (r *Reads) addTo(keys *[]string, key string) {
	if !slices.Contains(*keys, key) {
		*keys = append(*keys, key)
		r.all = len(*keys) > maxReadKeys
	}
}

func (r *Reads) addAll() {
	if r != nil {
		r.all = true
	}
}

func (r *Reads) addAllLabels() {
	if r != nil {
		r.allLabels = true
	}
}

// Labels returns the labels that the script looked up, or that it may have read any.
func (r *Reads) Labels() (keys []string, anyKey bool) {
	if r == nil || r.all || r.allLabels {
		return nil, true
	}
	return r.labels, false
}

// Alike reports whether the script could not tell two lists apart, and so would return the same for both.
func (r *Reads) Alike(old, now []*object.Object) bool {
	if r == nil || r.all {
		return false
	}
	gone, come := object.Diff(old, now)
	return slices.EqualFunc(gone, come, func(a, b *object.Object) bool {
		isSame := a.Ref == b.Ref && a.Sealed() == b.Sealed() && a.Origin.InCluster == b.Origin.InCluster
		return isSame && sameFields(a.Content, b.Content, r.fields) && r.sameMetadata(a.Content.Map("metadata"), b.Content.Map("metadata"))
	})
}

func (r *Reads) sameMetadata(a, b object.Fields) bool {
	return !slices.ContainsFunc(r.metadata, func(key string) bool {
		if key == "labels" && !r.allLabels && a.Map(key) != nil && b.Map(key) != nil {
			return !sameFields(a.Map(key), b.Map(key), r.labels)
		}
		return !reflect.DeepEqual(a[key], b[key])
	})
}

func sameFields(a, b object.Fields, keys []string) bool {
	return !slices.ContainsFunc(keys, func(key string) bool { return !reflect.DeepEqual(a[key], b[key]) })
}
