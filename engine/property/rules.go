package property

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
)

// Member is a cluster whose properties were read.
type Member struct {
	Cluster    object.Ref
	Properties []*object.Object
	Values     Values
}

// NewMember returns a cluster with its properties.
func NewMember(cluster object.Ref, properties []*object.Object) Member {
	return Member{cluster, properties, ValuesOf(properties)}
}

// at points a finding at one of the member's properties.
func (m Member) at(found finding.Finding, name string) finding.Finding {
	i := slices.IndexFunc(m.Properties, func(o *object.Object) bool { return o.Name == name || name == ID && o.Name == OldID })
	if i >= 0 {
		found = found.At(m.Properties[i], "spec.value")
	}
	if m.Cluster.Name != "" {
		found = found.On(m.Cluster)
	}
	return found
}

const (
	recommendedIDLength = 128
	subdomain           = "an RFC 1123 subdomain: at most 253 lower-case letters, digits, '-' and '.'"
)

// CheckOne checks the rules that need no other property.
func CheckOne(o *object.Object) (findings []finding.Finding) {
	add := func(code finding.Code, field, format string, args ...any) {
		findings = append(findings, code.New(format, args...).At(o, field))
	}
	isID := o.Name == ID || o.Name == OldID
	if len(content.IsDNS1123Subdomain(o.Name)) > 0 {
		add(finding.InvalidProperty, "metadata.name", "the name %q is not %s", o.Name, subdomain)
	}
	if !isID && o.Name != Set && isReserved(o.Name) {
		meant := phrase.Suggest(o.Name, []string{ID, Set})
		add(finding.ReservedProperty, "metadata.name", "the name %s is under a reserved suffix%s", o.Name, meant)
	}
	switch value, isText := o.Content.Get("spec", "value").(string); {
	case !isText && o.Content.Get("spec", "value") != nil:
		add(finding.InvalidProperty, "spec.value", "the value of %s must be a string; put it in quotes", o.Name)
	case value == "":
		add(finding.InvalidProperty, "spec.value", "%s has no value", o.Name)
	case isID && len(content.IsDNS1123Subdomain(value)) > 0:
		add(finding.InvalidProperty, "spec.value", "the ID %q is not %s", value, subdomain)
	case isID && len(value) >= recommendedIDLength:
		add(finding.LongClusterID, "spec.value", "the ID has %d characters; fewer than %d are recommended", len(value), recommendedIDLength)
	case o.Name == Set && strings.ContainsAny(value, ",;\n"):
		add(finding.InvalidProperty, "spec.value", "%q lists several ClusterSets; a cluster is in one at a time", value)
	}
	return findings
}

func isReserved(name string) bool {
	return strings.HasSuffix("."+name, ".k8s.io") || strings.HasSuffix("."+name, ".kubernetes.io")
}

// membership is an ID within a ClusterSet.
type membership struct{ set, id string }

// Check checks every rule of the About API that one state of the fleet can break.
func Check(members []Member) (findings []finding.Finding) {
	holders := map[membership][]Member{}
	for _, m := range members {
		for _, o := range m.Properties {
			for _, found := range CheckOne(o) {
				findings = append(findings, found.On(m.Cluster))
			}
			if value := o.Content.String("spec", "value"); value != m.Values[o.Name] {
				both := slices.Sorted(slices.Values([]string{value, m.Values[o.Name]}))
				found := finding.InvalidProperty.New("%s is both %q and %q; it has one value at a time", o.Name, both[0], both[1])
				findings = append(findings, m.at(found, o.Name))
			}
		}
		switch set, id := m.Values.Set(), m.Values.ID(); {
		case set != "" && id == "":
			found := finding.MemberWithoutID.New("it is a member of the ClusterSet %s, and has no %s", set, ID)
			findings = append(findings, m.at(found, Set))
		case set != "":
			holders[membership{set, id}] = append(holders[membership{set, id}], m)
		}
	}
	for key, sharing := range holders {
		names := make([]string, len(sharing))
		for i, m := range sharing {
			names[i] = m.Cluster.String()
		}
		for i := 0; len(sharing) > 1 && i < len(sharing); i++ {
			found := finding.DuplicateClusterID.New("the ID %q is not unique in the ClusterSet %s: %s have it",
				key.id, key.set, phrase.Some(names))
			findings = append(findings, sharing[i].at(found, ID))
		}
	}
	return findings
}
