package render

import (
	"testing"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

func TestHelmKeepsEarlierValues(t *testing.T) {
	a, b, both := object.Fields{"a": 1}, object.Fields{"b": 1}, object.Fields{"a": 1, "b": 1}
	for name, c := range map[string]struct {
		old, now   Release
		kept, only bool
	}{
		"none before or after":        {only: true},
		"all are taken out":           {old: Release{Values: a}, kept: true, only: true},
		"a Secret's are taken out":    {old: Release{SecretValues: "x"}, kept: true, only: true},
		"a Secret's stay":             {old: Release{Values: a, SecretValues: "x"}, now: Release{SecretValues: "x"}},
		"some are taken out":          {old: Release{Values: both}, now: Release{Values: a}},
		"all, with resetValues":       {old: Release{Values: a}, now: Release{Reuse: ReuseNothing}},
		"some, with reuse":            {old: Release{Values: both}, now: Release{Values: a, Reuse: ReuseValues}, kept: true, only: true},
		"one for another, with reuse": {old: Release{Values: a}, now: Release{Values: b, Reuse: ReuseDefaults}, kept: true},
		"one is added, with reuse":    {old: Release{Values: a}, now: Release{Values: both, Reuse: ReuseValues}},
	} {
		if kept, only := c.now.KeepsValuesOf(&c.old); kept != c.kept || only != c.only {
			t.Errorf("%s: kept is %t, and only is %t", name, kept, only)
		}
	}
}
