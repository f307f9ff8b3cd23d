package world

import (
	"context"
	"strconv"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

// View is a World as the renderings for one cluster see it.
type View struct {
	World   *World
	Cluster *Lookup
	// Mixed, if set, takes each object and each source's files from a state of their own.
	Mixed func(Write) *World
	// Trusts reports whether a live Secret's values may reach a profile's code. If nil, they may.
	Trusts func(profile, secret object.Ref) bool
}

// Write is something that changes in one step: an object, or the files of a Flux source.
type Write struct {
	object.Ref
	Files bool
}

func (v *View) state(write Write) *World {
	if v.Mixed != nil {
		return v.Mixed(write)
	}
	return v.World
}

// Find looks an object up.
func (v *View) Find(ctx context.Context, ref object.Ref) *Lookup {
	if ref == v.Cluster.Ref {
		return v.Cluster
	}
	return v.state(Write{Ref: ref}).Find(ctx, ref)
}

// Tree returns a Flux source's files; see Sources.
func (v *View) Tree(ctx context.Context, source object.Ref) (tree Tree, known bool) {
	sources := v.state(Write{Ref: source, Files: true}).Sources
	if sources == nil {
		return nil, false
	}
	return sources.Tree(source, v.Find(ctx, source).Object)
}

// Key says what is read.
type Key struct {
	Part Part
	// Object is what is read. It is empty for ClusterField and ClusterVersion, and a pattern for Candidates.
	Object object.Ref
	// Path is a field, as FieldPath writes it, or a path of a source.
	Path string
	// Profile is set for Trust.
	Profile object.Ref
}

// Part is which part of an object is read.
type Part int

// The parts.
const (
	// ClusterField is a field of the cluster.
	ClusterField Part = iota
	// Existence is whether an object exists.
	Existence
	// Field is a field of an object. With no path, it is the whole object.
	Field
	// Entries are a ConfigMap's or Secret's data, or where a Flux source points, and how to interpret that.
	Entries
	// Files are those at or below a path of a Flux source.
	Files
	// Candidates are all objects that a reference could name.
	Candidates
	// Trust is whether a live Secret may reach a profile's code.
	Trust
	// ClusterVersion is the cluster's version of Kubernetes.
	ClusterVersion
)

// InCluster reports whether the cluster's own object decides the read.
func (k Key) InCluster() bool { return k.Part == ClusterField || k.Part == ClusterVersion }

const pathSeparator = "\x00"

// FieldPath returns a field as a Key's Path.
func FieldPath(path ...string) string { return strings.Join(path, pathSeparator) }

// Steps returns the field that a Key's Path names.
func (k Key) Steps() []string {
	if k.Path == "" {
		return nil
	}
	return strings.Split(k.Path, pathSeparator)
}

// Digest returns what a read gives. Reads with equal digests give a rendering the same.
func (v *View) Digest(ctx context.Context, key Key) string {
	switch key.Part {
	case ClusterField:
		return v.Cluster.fieldDigest(key.Steps())
	case ClusterVersion:
		return api.KubeVersion(v.Cluster.Object)
	case Existence:
		return v.Find(ctx, key.Object).existence()
	case Field:
		if key.Path == "" {
			return v.Find(ctx, key.Object).whole()
		}
		return v.Find(ctx, key.Object).fieldDigest(key.Steps())
	case Entries:
		return v.Find(ctx, key.Object).entries()
	case Files:
		tree, known := v.Tree(ctx, key.Object)
		if tree == nil {
			return ""
		}
		return strconv.FormatBool(known) + tree.Digest(key.Path)
	case Candidates:
		return v.World.candidatesDigest(ctx, key.Object)
	}
	return strconv.FormatBool(v.Trusts == nil || v.Trusts(key.Profile, key.Object))
}
