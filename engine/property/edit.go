package property

import (
	"maps"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

// Edit is the setting of one property on one cluster, or its removal where Value is nil.
type Edit struct {
	Name  string
	Value *string
}

// Check returns the rules that the edit would break on a cluster with those values. others are
// the rest of the fleet; they matter only if Joins.
func (e Edit) Check(target Member, others []Member) (findings []finding.Finding) {
	now, next := target.Values, e.apply(target.Values)
	if e.Value != nil {
		findings = CheckOne(object.New(Manifest(Versions[0], e.Name, *e.Value), object.Origin{}))
	}
	add := func(code finding.Code, format string, args ...any) {
		findings = append(findings, code.New(format, args...))
	}
	switch set := now.Set(); {
	case set != "" && next.Set() != "" && next.Set() != set:
		add(finding.ImmutableProperty, "the cluster is a member of the ClusterSet %s, and %s cannot change; unset it first", set, Set)
	case set != "" && now.ID() != "" && next.ID() != now.ID():
		add(finding.ImmutableProperty, "the ID %q cannot change while the cluster is a member of the ClusterSet %s", now.ID(), set)
	case set == "" && next.Set() != "" && next.ID() == "":
		add(finding.MemberWithoutID, "a member of a ClusterSet must have an ID; set %s first", ID)
	}
	for _, other := range others {
		if e.Joins(now) && other.Cluster != target.Cluster && other.Values.Set() == next.Set() && other.Values.ID() == next.ID() {
			found := finding.DuplicateClusterID.New("%s already has the ID %q in the ClusterSet %s", other.Cluster, next.ID(), next.Set())
			findings = append(findings, found.Hinting("Choose another ID."))
		}
	}
	return findings
}

// Joins reports whether the edit brings an ID into a ClusterSet, where it must be unique.
func (e Edit) Joins(now Values) bool {
	next := e.apply(now)
	return next.Set() != "" && next.ID() != "" && (next.Set() != now.Set() || next.ID() != now.ID())
}

func (e Edit) apply(values Values) Values {
	next := Values{}
	maps.Copy(next, values)
	delete(next, e.Name)
	if e.Value != nil {
		next[e.Name] = *e.Value
	}
	return next
}

// Manifest returns a ClusterProperty.
func Manifest(version, name, value string) object.Fields {
	return object.Fields{
		"apiVersion": api.ClusterProperty.APIVersion(version), "kind": api.ClusterProperty.Name,
		"metadata": map[string]any{"name": name}, "spec": map[string]any{"value": value},
	}
}
