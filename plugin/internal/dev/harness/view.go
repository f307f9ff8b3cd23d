package harness

import (
	"path"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/dev/scenario"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/dev/testenv"
)

// resource is an object that Sveltos has deployed. It must not be changed.
type resource struct {
	*scenario.Object
	server *testenv.Server
	// content is all but the metadata and status.
	content string
	// deployedFor is Sveltos' name for the cluster, as of when the resource last bore it.
	deployedFor string
}

// view is what the servers hold of one tenant.
type view struct {
	resources map[types.UID]resource
	summaries map[string]summary
	profiles  map[string]profile
	// changes counts what has happened to resources and summaries.
	changes int
	// takenOver says that a resource has passed from one profile to another.
	takenOver bool
	// fault is set once the tenant's objects have reached beyond it.
	fault error
}

// profile is what the harness reads from a ClusterProfile or Profile.
type profile struct {
	spec string
	// clusters are those that its status says it matches.
	clusters []string
	oneTime  bool
}

func readProfile(o *scenario.Object) profile {
	p := profile{spec: field(o, "spec"), oneTime: text(o.Object, "spec", "syncMode") == "OneTime"}
	for _, ref := range list(o, "status", "matchingClusters") {
		p.clusters = append(p.clusters, path.Join(text(ref, "kind"), text(ref, "namespace"), text(ref, "name")))
	}
	return p
}

// quiet returns for how long nothing must happen before Sveltos counts as done.
func (v view) quiet() time.Duration {
	quiet, matches, current := shortQuiet, 0, 0
	for _, p := range v.profiles {
		matches += len(p.clusters)
	}
	for _, s := range v.summaries {
		quiet = max(quiet, s.quiet())
		if p := v.profiles[s.profile]; slices.Contains(p.clusters, s.cluster) && (p.spec == s.spec || p.oneTime) {
			current++
		}
	}
	if current != matches || current != len(v.summaries) {
		// Sveltos has not brought the summaries in line with the profiles. It shows no sign of its retries.
		quiet = max(quiet, longQuiet)
	}
	return quiet
}
