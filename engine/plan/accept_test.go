package plan

import (
	"strings"
	"testing"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/classify"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/render"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/rollout"
)

// losing returns a cluster with env=prod that loses a profile, its one reference, or only the two resources of that.
func losing(level string) Cluster {
	profile := &rollout.Profile{Object: &object.Object{Ref: object.Ref{Kind: api.ClusterProfile, Name: "web"}}}
	unit := render.Recorded(api.Resources, nil)
	unit.Name = "policyRef ConfigMap/default/web"
	change := Change{Before: profile, Action: Update}
	for _, name := range []string{"front", "back on time"} {
		resource := &render.Resource{Ref: object.Ref{Kind: object.Kind{Name: "Service"}, Namespace: "app", Name: name}}
		change.Resources = append(change.Resources, newResourceChange(DeleteResource, resource, nil, unit))
		change.Withdrawn = append(change.Withdrawn, Withdrawal{Profile: profile.Ref, Unit: unit.Name, Resource: resource})
	}
	switch level {
	case "profile":
		change.Withdrawn, change.Details = []Withdrawal{{Profile: profile.Ref}}, []Detail{{Reason: UnitLeaves, Before: unit}}
	case "unit":
		change.Withdrawn = []Withdrawal{{Profile: profile.Ref, Unit: unit.Name}}
	case "collateral":
		change.Withdrawn = nil
	}
	oslo := &object.Object{Ref: object.Ref{Kind: api.SveltosCluster, Namespace: "shops", Name: "oslo"}}
	return Cluster{After: &classify.Cluster{Object: oslo, Now: map[string]string{"env": "prod"}}, Changes: []Change{change}}
}

func onStandIn(c Cluster) Cluster {
	c.StandIn, c.After = NewStandIn(object.Ref{}, api.Terms{{Key: "env", Values: []string{"prod"}}})
	return c
}

// passes judges a cluster with the patterns, which have semicolons between them.
func passes(t *testing.T, gate Gate, c Cluster, patterns, commit string) (bool, *Summary) {
	t.Helper()
	for _, pattern := range strings.FieldsFunc(patterns, func(r rune) bool { return r == ';' }) {
		a, err := ParseAcceptance(pattern, commit)
		if err != nil {
			t.Fatal(pattern, err)
		}
		gate.Accept = append(gate.Accept, a)
	}
	summary, findings := gate.Judge([]Cluster{c}, nil)
	return !finding.AnyAtLeast(findings, finding.Error), summary
}

func TestWhatAPatternAccepts(t *testing.T) {
	for _, c := range []struct {
		cluster  Cluster
		patterns string
		want     bool
	}{
		{losing("profile"), "ClusterProfile/web", true},
		{losing("profile"), "web", true},
		{losing("profile"), "clusterprofile/w*", true},
		{losing("profile"), "ClusterProfile/we", false},
		{losing("profile"), "Profile/web", false},
		{losing("profile"), "unknown ClusterProfile/web", false},
		{losing("profile"), "policyRef ConfigMap/default/web", true},
		{losing("profile"), "Service/app/front", false},
		{losing("profile"), "Service/app/front; Service/app/back*", true},
		{losing("unit"), "policyRef/ConfigMap/default/web", true},
		{losing("unit"), "ConfigMap/default/web", false},
		{losing("resources"), "web", true},
		{losing("resources"), "policyRef *", true},
		{losing("resources"), "Service/app/front", false},
		{losing("profile"), "web on lisbon, oslo", true},
		{losing("profile"), "web on shops/*", true},
		{losing("profile"), "web on lab/oslo", false},
		{losing("profile"), "web on env in (prod, test)", true},
		{losing("profile"), "web on env!=prod", false},
		{onStandIn(losing("profile")), "web on env=prod", true},
		{onStandIn(losing("profile")), "web on tier!=gold", false},
		{onStandIn(losing("profile")), "web on *o*", false},
	} {
		if got, _ := passes(t, Gate{MaxWithdrawals: new(int)}, c.cluster, c.patterns, "1234"); got != c.want {
			t.Errorf("%s for %s: got %t", c.patterns, c.cluster.Changes[0].Withdrawn, got)
		}
	}
}

func TestThePrintedPatternsPassTheGate(t *testing.T) {
	prod, _ := ParseSelector("env=prod")
	gate := Gate{MaxWithdrawals: new(int), Protect: []Selector{prod}}
	for _, level := range []string{"profile", "unit", "resources", "collateral"} {
		for _, place := range []func(Cluster) Cluster{onStandIn, func(c Cluster) Cluster { return c }} {
			passed, summary := passes(t, gate, place(losing(level)), "", "")
			patterns := ""
			for _, needed := range summary.ToAccept {
				patterns += needed.Pattern + ";"
			}
			byTrailer, _ := passes(t, gate, place(losing(level)), patterns, "1234")
			byFlag, _ := passes(t, gate, place(losing(level)), patterns, "")
			if passed || byTrailer || !byFlag {
				t.Errorf("%s, with %s: it passes as it is: %t, by trailers: %t, by flags: %t", level, patterns, passed, byTrailer, byFlag)
			}
		}
	}
}

func TestBadPatterns(t *testing.T) {
	for _, pattern := range []string{"", " ", "unknown", "web on", "web on a,,b", "web on a b", "web on env in ("} {
		if _, err := ParseAcceptance(pattern, ""); err == nil {
			t.Errorf("%q is taken", pattern)
		}
	}
}
