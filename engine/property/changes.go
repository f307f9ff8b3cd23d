package property

import (
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

// Changes returns the joins, moves, leaves and reassigned IDs between two states, and an error for
// each ID that changes during membership. A cluster that is in only one of them says nothing.
func Changes(before, after []Member) (findings []finding.Finding) {
	earlier, holder := map[object.Ref]Member{}, map[[2]string]object.Ref{}
	for _, m := range before {
		earlier[m.Cluster], holder[[2]string{m.Values.Set(), m.Values.ID()}] = m, m.Cluster
	}
	for _, m := range after {
		old, known := earlier[m.Cluster]
		note := func(name, format string, args ...any) {
			findings = append(findings, m.at(finding.MembershipChanged.New(format, args...), name))
		}
		set, id, oldSet, oldID := m.Values.Set(), m.Values.ID(), old.Values.Set(), old.Values.ID()
		switch {
		case !known || set == oldSet:
		case oldSet == "":
			note(Set, "it joins the ClusterSet %s", set)
		case set == "":
			note(Set, "it leaves the ClusterSet %s", oldSet)
		default:
			note(Set, "it moves from the ClusterSet %s to %s", oldSet, set)
		}
		switch other, held := holder[[2]string{set, id}]; {
		case known && id != oldID && oldID != "" && set != "" && set == oldSet:
			findings = append(findings, m.at(finding.ImmutableProperty.New("its ID changes from %q to %q while it is a member of the ClusterSet %s", oldID, id, set), ID))
		case held && other != m.Cluster && set != "" && id != "" && (id != oldID || set != oldSet):
			note(ID, "the ID %q in the ClusterSet %s is reassigned to it from %s", id, set, other)
		case known && id != oldID && oldID != "" && id != "":
			note(ID, "its ID is reassigned from %q to %q", oldID, id)
		}
	}
	return findings
}
