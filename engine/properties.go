package engine

import (
	"context"
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/classify"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/property"
)

// Properties is a report on the fleet's ClusterProperties.
type Properties struct {
	*Report
	// Members are all clusters whose properties were read, in scope or not.
	Members []property.Member
	// Unseen are the others, each with the reason.
	Unseen map[object.Ref]error
}

// Properties reads and checks every cluster's properties. Uniqueness is judged across the whole
// fleet, whatever the scope.
func (e *Engine) Properties(ctx context.Context, input Input) (*Properties, error) {
	w, err := e.loader().Open(ctx, input)
	if err != nil {
		return nil, err
	}
	clusters, err := api.ListAll(ctx, w.Management, api.ClusterKinds...)
	if err != nil {
		return nil, err
	}
	all := unclassified(clusters)
	shown, err := e.Scope.Narrow(all)
	if err != nil {
		return nil, err
	}
	members, unseen := property.Read(ctx, w.Managed, clusters)
	findings := slices.Concat(input.Findings, property.Check(members), w.Snapshots.Findings(clusters))
	for _, loose := range w.Files.OfKind(api.ClusterProperty) {
		findings = append(findings, property.CheckOne(loose)...)
	}
	for cluster, err := range unseen {
		findings = append(findings, finding.NotObserved.New("%v; its properties are not checked", err).On(cluster))
	}
	values := map[object.Ref]property.Values{}
	for _, m := range members {
		values[m.Cluster] = m.Values
	}
	report := e.report(all, shown, findings)
	for i := range report.Clusters {
		cluster := &report.Clusters[i]
		cluster.Properties = values[cluster.Ref()]
		if unseen[cluster.Ref()] != nil {
			cluster.Unseen = unseen[cluster.Ref()].Error()
		}
	}
	return &Properties{report, members, unseen}, ctx.Err()
}

// FindCluster returns the one cluster that a name means.
func (e *Engine) FindCluster(ctx context.Context, from object.Lister, name string) (*object.Object, error) {
	clusters, err := api.ListAll(ctx, from, api.ClusterKinds...)
	if err != nil {
		return nil, err
	}
	found, err := e.Scope.One(name, unclassified(clusters))
	if err != nil {
		return nil, err
	}
	return found.Object, nil
}

func unclassified(clusters []*object.Object) []*classify.Cluster {
	all := make([]*classify.Cluster, len(clusters))
	for i, cluster := range clusters {
		all[i] = &classify.Cluster{Object: cluster, Now: cluster.Labels()}
	}
	return all
}
