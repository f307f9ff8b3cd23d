package object

import (
	"cmp"
	"strings"
)

// Kind is an API group and a kind. Versions are views of one object, so none is part of it.
type Kind struct {
	Group string
	Name  string
}

// KindOf returns the Kind that a manifest's apiVersion and kind name.
func KindOf(apiVersion, kind string) Kind {
	group, _, grouped := strings.Cut(apiVersion, "/")
	if !grouped {
		group = ""
	}
	return Kind{Group: group, Name: kind}
}

// Is reports whether two kinds are the same, in any letter case.
func (k Kind) Is(other Kind) bool {
	return k.Group == other.Group && strings.EqualFold(k.Name, other.Name)
}

// APIVersion returns the apiVersion of the kind at a version.
func (k Kind) APIVersion(version string) string {
	if k.Group == "" {
		return version
	}
	return k.Group + "/" + version
}

func (k Kind) String() string {
	if k.Group == "" {
		return k.Name
	}
	return k.Name + "." + k.Group
}

// Ref identifies an object.
type Ref struct {
	Kind      Kind
	Namespace string
	Name      string
}

// String returns Kind/namespace/name, or Kind/name where there is no namespace.
func (r Ref) String() string {
	return r.Kind.Name + "/" + r.Path()
}

// Path returns namespace/name, or the name alone where there is no namespace.
func (r Ref) Path() string {
	if r.Namespace == "" {
		return r.Name
	}
	return r.Namespace + "/" + r.Name
}

// Compare orders by namespace, name and kind.
func (r Ref) Compare(other Ref) int {
	if order := strings.Compare(r.Namespace, other.Namespace); order != 0 {
		return order
	}
	if order := strings.Compare(r.Name, other.Name); order != 0 {
		return order
	}
	return cmp.Or(strings.Compare(r.Kind.Name, other.Kind.Name), strings.Compare(r.Kind.Group, other.Kind.Group))
}

// IsNamed reports whether name, as NAME, NAMESPACE/NAME or KIND/NAMESPACE/NAME, names the object.
func (r Ref) IsNamed(name string) bool {
	return strings.HasSuffix(name, r.Name) && (name == r.Name || name == r.Path() || strings.EqualFold(name, r.String()))
}
