// Package managed is how the engine looks into managed clusters. It has the interface, and the
// implementation that answers from ClusterSnapshots.
package managed

import (
	"context"
	"errors"
	"time"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

// Fleet reaches managed clusters.
type Fleet interface {
	// Visit calls look for each cluster, several at a time, and returns when all are done.
	Visit(ctx context.Context, clusters []*object.Object, look func(index int, inside Cluster))
}

// Cluster is the inside of one managed cluster.
type Cluster interface {
	object.Lister
	// Version returns the version of Kubernetes.
	Version(ctx context.Context) (string, error)
	// Metrics returns one value for each of the probe's queries.
	Metrics(ctx context.Context, probe Probe) (map[string]float64, error)
	// Job returns how the probe's Job ended.
	Job(ctx context.Context, probe Probe) (JobResult, error)
}

var (
	// ErrUnseen is wrapped by errors that say nothing about a cluster but that it cannot be looked into.
	ErrUnseen = errors.New("cannot look into the cluster")
	// ErrNotTrusted is the answer to a probe that would bring a cluster's Secrets within reach of code from files.
	ErrNotTrusted = errors.New("the fleet's Secrets reach only checks and Jobs that the fleet holds; " +
		"if you trust the files, give --trust-files")
	// ErrJobsNotAllowed is the answer to a Job probe that would have to be run, and may not be.
	ErrJobsNotAllowed = errors.New("Jobs are only run with --run-jobs") //nolint:staticcheck // Job is the kind's name
)

// Probe is the part of a health check that is not a look at objects.
type Probe struct {
	Profile, Check string
	// SharedName is set if another probe on the cluster has the same Check.
	SharedName bool
	// Trusted is set if the probe may use the cluster's credentials, or run a Job.
	Trusted bool

	Source  *api.MetricSource
	Queries []api.MetricQuery

	// Job is nil where its manifest is not in the input, which a recorded result can do without.
	Job    object.Fields
	JobErr error
	// FromSecret is set if the Job's values must not be shown.
	FromSecret bool
	Timeout    time.Duration
}

// Hash identifies what the probe asks, so that a recorded answer is not taken for another's.
func (p Probe) Hash() string {
	if p.Source != nil {
		return object.Digest(p.Source, p.Queries)
	}
	return object.Digest(p.Job)
}

// JobResult is how a Job ended.
type JobResult struct {
	Complete bool
	Message  string
}
