package property

import (
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

// Changes returns the joins, moves, leaves and reassigned IDs between two states, and an error for
// each ID that changes during membership. A cluster that is in only one of them says nothing.
func Changes(before, after []Member) (findings []finding.Finding) {
	earlier, holders := map[object.Ref]membership{}, map[membership]object.Ref{}
	for _, m := range before {
		earlier[m.Cluster] = m.membership()
		holders[m.membership()] = m.Cluster
	}
	for _, m := range after {
		now := m.membership()
		old, known := earlier[m.Cluster]
		if known && now.set != old.set {
			findings = append(findings, m.at(setChange(old.set, now.set), Set))
		}
		holder, held := holders[now]
		idChanges := old.id != "" && now.id != old.id
		var found finding.Finding
		switch {
		case idChanges && now.set != "" && now.set == old.set:
			found = finding.ImmutableProperty.New("its ID changes from %q to %q while it is a member of the ClusterSet %s",
				old.id, now.id, now.set)
		case held && now != old && now.set != "" && now.id != "":
			found = finding.MembershipChanged.New("the ID %q in the ClusterSet %s is reassigned to it from %s", now.id, now.set, holder)
		case idChanges && now.id != "":
			found = finding.MembershipChanged.New("its ID is reassigned from %q to %q", old.id, now.id)
		default:
			continue
		}
		findings = append(findings, m.at(found, ID))
	}
	return findings
}

func (m Member) membership() membership { return membership{m.Values.Set(), m.Values.ID()} }

func setChange(old, now string) finding.Finding {
	switch {
	case old == "":
		return finding.MembershipChanged.New("it joins the ClusterSet %s", now)
	case now == "":
		return finding.MembershipChanged.New("it leaves the ClusterSet %s", old)
	}
	return finding.MembershipChanged.New("it moves from the ClusterSet %s to %s", old, now)
}
