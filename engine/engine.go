// Package engine has the entry points that the plugin and the function call. Each takes an
// Input and returns a Report; none prints or writes anything.
package engine

import (
	"cmp"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/classify"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/scope"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/script"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/state"
)

// Input is one state of the management cluster: files, a fleet, or the files over the fleet.
type Input = state.Input

// DefaultSelfCluster is where Sveltos registers the management cluster.
const DefaultSelfCluster = "mgmt/mgmt"

// Options hold for every run of an Engine.
type Options struct {
	Scripts script.Options
	// Prune removes the labels of every owner that is not in the input.
	Prune bool
	// Guard holds for the commands that write labels.
	Guard classify.Guard
	// TrustFiles lets a cluster's Secret values and credentials reach code that only the files hold.
	TrustFiles bool
	// ManualDependencies is Sveltos' --auto-deploy-dependencies=false.
	ManualDependencies bool
	// SelfCluster is the management cluster's NAMESPACE/NAME as a managed one. If empty, it is DefaultSelfCluster.
	SelfCluster string
	Scope       scope.Scope
	Disable     []finding.Code
}

// Engine keeps compiled scripts and verdicts from one run to the next. It is not for concurrent use.
type Engine struct {
	Options
	scripts   *script.Runtime
	evaluator *classify.Evaluator
	merged    state.MergeCache
}

// New returns an Engine.
func New(options Options) *Engine {
	options.Scripts.TrustFiles = options.TrustFiles
	scripts := script.NewRuntime(options.Scripts)
	return &Engine{Options: options, scripts: scripts, evaluator: classify.NewEvaluator(scripts)}
}

// Compiled returns how many scripts and rules the engine has compiled.
func (e *Engine) Compiled() int { return e.scripts.Compiled() }

// loader returns a Loader with the options as they are now.
func (e *Engine) loader() *state.Loader {
	return &state.Loader{
		Scripts:            e.scripts,
		Evaluator:          e.evaluator,
		Merged:             &e.merged,
		Scope:              e.Scope,
		SelfCluster:        cmp.Or(e.SelfCluster, DefaultSelfCluster),
		Prune:              e.Prune,
		TrustFiles:         e.TrustFiles,
		ManualDependencies: e.ManualDependencies,
	}
}
