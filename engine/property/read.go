package property

import (
	"context"
	"errors"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/managed"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

// Read looks into clusters, and says why it could not see the others. One without the CRD has no properties.
func Read(ctx context.Context, fleet managed.Fleet, clusters []*object.Object) (members []Member, unseen map[object.Ref]error) {
	read, failures := make([][]*object.Object, len(clusters)), make([]error, len(clusters))
	fleet.Visit(ctx, clusters, func(i int, inside managed.Cluster) { read[i], failures[i] = List(ctx, inside) })
	unseen = map[object.Ref]error{}
	for i, cluster := range clusters {
		if failures[i] != nil && !errors.Is(failures[i], object.ErrNotServed) {
			unseen[cluster.Ref] = failures[i]
		} else {
			members = append(members, NewMember(cluster.Ref, read[i]))
		}
	}
	return members, unseen
}
