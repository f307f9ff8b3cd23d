package harness

import (
	"slices"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/dev/scenario"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/dev/testenv"
)

// prepare returns a state as the run applies it: under its tenant, with loopback URLs, and with the status that Flux and the
// clusters' own controllers would have written.
func (r *run) prepare(state scenario.State) (scenario.State, error) {
	own := scenario.State{Files: map[string]string{}}
	for path, text := range state.Files {
		own.Files[r.tenant.own(path)] = r.tenant.own(text)
	}
	manifests := strings.ReplaceAll(r.tenant.own(scenario.YAML(state.Objects...)), scenario.ChartRepository, r.files.URL)
	var err error
	if own.Objects, err = scenario.Objects([]byte(manifests)); err != nil {
		return own, err
	}
	own.Objects = own.Manifests()
	for _, o := range own.Objects {
		switch {
		case o.Object["status"] != nil:
		case scenario.IsSource(o):
			o.Object["status"] = map[string]any{"artifact": r.files.publish(own.Tree(o))}
		case o.GetKind() == "SveltosCluster":
			o.Object["status"] = map[string]any{"ready": true}
		case o.GetKind() == "Cluster":
			o.Object["status"] = map[string]any{"initialization": map[string]any{"controlPlaneInitialized": true}}
		}
	}
	return own, nil
}

// groundwork returns the namespaces that objects need, and the Secrets by which Sveltos reaches the clusters among them.
func (r *run) groundwork(objects []*scenario.Object) []*scenario.Object {
	var needed scenario.State
	need := func(o *scenario.Object) {
		if needed.Find(scenario.ID(o)) == nil {
			needed.Objects = append(needed.Objects, o)
		}
	}
	for _, o := range objects {
		if o.GetNamespace() != "" {
			need(namespace(o.GetNamespace()))
		}
		if scenario.IsCluster(o) {
			need(r.kubeconfig(o))
		}
	}
	return needed.Objects
}

func (r *run) kubeconfig(cluster *scenario.Object) *scenario.Object {
	name := cluster.GetName() + "-sveltos-kubeconfig"
	if cluster.GetKind() == "Cluster" {
		name = cluster.GetName() + "-kubeconfig"
	}
	server := r.managed[slices.Index(r.Case.Clusters(), r.tenant.disown(scenario.ID(cluster)))]
	return &scenario.Object{Object: map[string]any{
		"apiVersion": "v1",
		"kind":       "Secret",
		"metadata":   map[string]any{"namespace": cluster.GetNamespace(), "name": name},
		"stringData": map[string]any{"value": string(testenv.Kubeconfig(server.Config))},
	}}
}
