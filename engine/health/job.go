package health

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/managed"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/manifest"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

func (v *visit) runJob(ctx context.Context, c *Check, probe managed.Probe) Result {
	probe.Timeout = c.timeout
	holder, err := v.JobHolder(ctx, c, v.cluster)
	if err == nil && !probe.Trusted && holder.IsLiveSecret() {
		holder, err = nil, managed.ErrNotTrusted
	}
	if err != nil {
		probe.JobErr = err // a recorded result may do without the manifest
	} else if probe.Job, err = JobIn(holder); err != nil {
		return result(Error, "%v", err)
	}
	probe.FromSecret = holder != nil && holder.IsSecret()
	// A Job can mount any Secret of its namespace.
	probe.Trusted = probe.Trusted && (holder == nil || v.Scripts.Trusts(isProposedJob(holder)))
	ended, err := v.inside.Job(ctx, probe)
	switch {
	case errors.Is(err, managed.ErrJobsNotAllowed):
		return result(Skipped, "%v", err)
	case err != nil:
		return result(Error, "%v", err)
	case ended.Complete:
		return Result{Outcome: Pass}
	}
	return result(Fail, "the Job failed: %s", cmp.Or(ended.Message, "it gives no reason"))
}

func isProposedJob(holder *object.Object) bool {
	return holder.Stored() == nil || !maps.Equal(holder.Data(), holder.Stored().Data())
}

// ErrNoHolder is wrapped by the error for a jobRef to an object that is not there.
var ErrNoHolder = errors.New("does not exist")

// JobHolder returns the ConfigMap or Secret that holds a check's Job for a cluster.
func (k *Checker) JobHolder(ctx context.Context, c *Check, cluster *object.Object) (*object.Object, error) {
	reference := c.JobCheck.JobRef
	// Unlike a profile's other references, this one keeps its namespace in a Profile too.
	ref, err := k.names.Ref(ctx, reference, cluster)
	if err != nil {
		return nil, fmt.Errorf("the name in jobRef: %w", err)
	}
	if ref.Kind != api.ConfigMap && ref.Kind != api.Secret {
		return nil, fmt.Errorf("the kind in jobRef is %q, not ConfigMap or Secret", reference.Kind)
	}
	holder, err := object.Get(ctx, k.Management, ref)
	switch {
	case err != nil:
		return nil, err
	case holder == nil:
		return nil, fmt.Errorf("%s, which holds the Job, %w", ref, ErrNoHolder)
	case holder.Sealed() != "":
		return nil, fmt.Errorf("%s holds the Job, and %s", ref, holder.Sealed())
	}
	return holder, nil
}

// JobIn returns the one Job in a ConfigMap or Secret. Its errors quote nothing of a Secret.
func JobIn(holder *object.Object) (object.Fields, error) {
	texts := slices.Collect(maps.Values(holder.Data()))
	if len(texts) != 1 {
		return nil, fmt.Errorf("%s must have exactly one key, with the Job, and has %d", holder.Ref, len(texts))
	}
	values, err := manifest.Values(texts[0])
	if err != nil && holder.IsSecret() {
		return nil, fmt.Errorf("%s does not hold valid YAML", holder.Ref)
	} else if err != nil {
		return nil, fmt.Errorf("%s does not hold valid YAML: %w", holder.Ref, err)
	}
	values = slices.DeleteFunc(values, func(value any) bool { return value == nil })
	if len(values) != 1 {
		return nil, fmt.Errorf("%s must hold exactly one Job, and holds %d documents", holder.Ref, len(values))
	}
	fields, _ := values[0].(map[string]any)
	job := object.Fields(fields)
	if cmp.Or(job.String("kind"), "Job") != "Job" || cmp.Or(job.String("apiVersion"), "batch/v1") != "batch/v1" ||
		len(job.Maps("spec", "template", "spec", "containers")) == 0 {
		return nil, fmt.Errorf("%s does not hold a Job of batch/v1 with a container", holder.Ref)
	}
	return job, nil
}
