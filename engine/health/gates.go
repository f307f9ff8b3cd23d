package health

import (
	"fmt"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/rollout"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/script"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/selector"
)

// gateFields are the lists of checks, besides validateHealths, that hold up a step of Sveltos' until they pass.
var gateFields = []string{"preDeployChecks", "preDeleteChecks", "postDeleteChecks"}

// CompileGates compiles those checks of a profile, so that they can be linted. Nothing here runs them.
func CompileGates(scripts *script.Runtime, p *rollout.Profile) (checks []*Check) {
	for _, field := range gateFields {
		for i, written := range p.Stored.Maps(field) {
			spec, err := api.Decode[api.HealthCheck](written)
			if err != nil || p.Unreadable {
				continue // the schema says what is wrong with it
			}
			c := &Check{HealthCheck: spec, Profile: p, Field: fmt.Sprintf("spec.%s[%d]", field, i), Runs: p.Spec.Has(spec.FeatureID)}
			compiler := &selector.Compiler{Scripts: scripts, Owner: p.Object}
			c.compile(compiler)
			c.Problems = compiler.Findings
			checks = append(checks, c)
		}
	}
	return checks
}
