package property

import (
	"slices"
	"strings"
	"testing"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

var shortNames = strings.NewReplacer("ID", ID, "SET", Set, "OLD", OldID)

// members reads clusters that are written as "ID=a SET=x | ID=b". They are named a, b and so on.
func members(text string) (all []Member) {
	for cluster := range strings.SplitSeq(shortNames.Replace(text), "|") {
		var properties []*object.Object
		for pair := range strings.FieldsSeq(cluster) {
			name, value, _ := strings.Cut(pair, "=")
			properties = append(properties, object.New(Manifest(Versions[0], name, value), object.Origin{}))
		}
		all = append(all, NewMember(object.Ref{Kind: object.Kind{Name: "Cluster"}, Name: "abc"[len(all):][:1]}, properties))
	}
	return all
}

func codes(findings []finding.Finding) (all []finding.Code) {
	for _, found := range findings {
		all = append(all, found.Code)
	}
	return all
}

func TestCheck(t *testing.T) {
	for fleet, want := range map[string][]finding.Code{
		"":                                nil,
		"ID=a SET=x region.example.com=1": nil,
		"Region=west":                     {finding.InvalidProperty},
		"region=":                         {finding.InvalidProperty},
		"region=a region=b":               {finding.InvalidProperty},
		"region.k8s.io=west":              {finding.ReservedProperty},
		"kubernetes.io=west":              {finding.ReservedProperty},
		"notk8s.io=west":                  nil,
		"ID=a_b":                          {finding.InvalidProperty},
		"ID=" + strings.Repeat("a", 127):  nil,
		"ID=" + strings.Repeat("a", 128):  {finding.LongClusterID},
		"ID=" + strings.Repeat("a", 254):  {finding.InvalidProperty},
		"ID=a SET=x,y":                    {finding.InvalidProperty},
		"SET=x":                           {finding.MemberWithoutID},
		"OLD=a SET=x":                     nil,
		"ID=a | ID=a":                     nil,
		"ID=a SET=x | ID=a SET=y":         nil,
		"ID=a SET=x | OLD=a SET=x":        {finding.DuplicateClusterID, finding.DuplicateClusterID},
	} {
		if got := codes(Check(members(fleet))); !slices.Equal(got, want) {
			t.Errorf("%q: %v, want %v", fleet, got, want)
		}
	}
}

func TestChanges(t *testing.T) {
	for _, c := range []struct {
		before, after string
		want          []string
	}{
		{"ID=a SET=x", "ID=a SET=x", nil},
		{"OLD=a SET=x", "ID=a SET=x", nil},
		{"", "ID=a", nil},
		{"ID=a", "ID=a | ID=b SET=x", nil},
		{"ID=a", "ID=a SET=x", []string{"joins"}},
		{"ID=a SET=x", "ID=a", []string{"leaves"}},
		{"ID=a SET=x", "ID=a SET=y", []string{"moves"}},
		{"ID=a", "ID=b", []string{"its ID is reassigned"}},
		{"ID=a SET=x", "ID=b SET=x", []string{"while it is a member"}},
		{"ID=a SET=x", "ID=b SET=y", []string{"moves", "its ID is reassigned"}},
		{"ID=a SET=x | ID=b", "ID=a | ID=a SET=x", []string{"leaves", "joins", "reassigned to it from Cluster/a"}},
	} {
		got := Changes(members(c.before), members(c.after))
		if !slices.EqualFunc(got, c.want, func(f finding.Finding, part string) bool { return strings.Contains(f.Message, part) }) {
			t.Errorf("%q to %q: %v, want %q", c.before, c.after, got, c.want)
		}
	}
}

func TestEdit(t *testing.T) {
	for _, c := range []struct {
		// The edit is of the fleet's first cluster. A name alone removes the property.
		fleet, edit string
		want        []finding.Code
	}{
		{"", "ID=a", nil},
		{"", "ID=A", []finding.Code{finding.InvalidProperty}},
		{"ID=a", "ID=b", nil},
		{"ID=a", "SET=x", nil},
		{"", "SET=x", []finding.Code{finding.MemberWithoutID}},
		{"ID=a SET=x", "SET=x", nil},
		{"ID=a SET=x", "SET", nil},
		{"ID=a SET=x", "SET=y", []finding.Code{finding.ImmutableProperty}},
		{"ID=a SET=x", "ID=b", []finding.Code{finding.ImmutableProperty}},
		{"ID=a SET=x", "ID", []finding.Code{finding.ImmutableProperty}},
		{"ID=a | ID=a SET=x", "SET=y", nil},
		{"ID=a | ID=a SET=x", "SET=x", []finding.Code{finding.DuplicateClusterID}},
		{"ID=a SET=x | ID=a SET=x", "region=west", nil},
	} {
		name, value, sets := strings.Cut(shortNames.Replace(c.edit), "=")
		edit := Edit{Name: name}
		if sets {
			edit.Value = &value
		}
		fleet := members(c.fleet)
		if got := codes(edit.Check(fleet[0], fleet)); !slices.Equal(got, c.want) {
			t.Errorf("%s on %q: %v, want %v", c.edit, c.fleet, got, c.want)
		}
	}
}
