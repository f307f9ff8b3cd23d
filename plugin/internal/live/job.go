package live

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/managed"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

var jobs = resource{kind: object.Kind{Group: "batch", Name: "Job"}, version: "v1", plural: "jobs", namespaced: true}

// Job implements managed.Cluster. The Job gets a name of its own, so that it meets no other,
// and is deleted with its pods however the wait ends.
func (m *Managed) Job(ctx context.Context, probe managed.Probe) (result managed.JobResult, err error) {
	if !m.fleet.RunJobs {
		return result, managed.ErrJobsNotAllowed
	}
	if !probe.Trusted {
		return result, managed.ErrNotTrusted
	}
	key := [...]string{m.ref.String(), probe.Profile, probe.Check, probe.Hash()}
	if _, done := m.fleet.Completed.Load(key); done {
		return managed.JobResult{Complete: true}, nil
	}
	_, unseen := m.Version(ctx)
	if err := cmp.Or(probe.JobErr, unseen, ctx.Err()); err != nil {
		return result, err
	}
	if !m.fleet.JobsEndBy.IsZero() {
		probe.Timeout = min(probe.Timeout, max(time.Until(m.fleet.JobsEndBy).Round(time.Second), time.Second))
	}
	server, _ := m.connect()
	job := ownJob(probe)
	namespace, name := job.String("metadata", "namespace"), job.String("metadata", "name")
	if !isAddressable(object.Query{Namespace: namespace, Name: name}) {
		return result, errors.New("the Job's name or namespace is not valid")
	}
	// Ctrl-C must not cut the create or the delete short, or the Job would stay.
	briefly := func() (context.Context, context.CancelFunc) {
		return context.WithTimeout(context.WithoutCancel(ctx), m.fleet.Timeout)
	}
	creating, cancel := briefly()
	defer cancel()
	created, err := server.send(creating, http.MethodPost, jobs.path(namespace, ""), job, writeOptions{})
	refusal, answered := errors.AsType[*apierrors.StatusError](err)
	if answered && probe.FromSecret {
		err = withoutValues(refusal)
	}
	if answered && refusal.Status().Code < http.StatusInternalServerError {
		return result, fmt.Errorf("cannot create the Job: %w", err)
	}
	defer func() {
		deleting, cancel := briefly()
		defer cancel()
		if created == nil { // no reply came, and it may exist all the same
			created, _ = server.get(deleting, jobs.path(namespace, name), acceptJSON)
		}
		if failure := server.remove(deleting, jobs.path(namespace, name), created, "uid"); failure != nil && created != nil {
			result, err = managed.JobResult{}, fmt.Errorf("the Job %s/%s was not deleted: %w", namespace, name, failure)
			m.fleet.OnLeftover(fmt.Errorf("%s: %w", m.ref, err))
		} else if result.Complete {
			m.fleet.Completed.Store(key, true)
		}
	}()
	if err != nil {
		return result, fmt.Errorf("cannot create the Job: %w", err)
	}
	return awaitJob(ctx, server, jobs.path(namespace, name), probe.Timeout)
}

// withoutValues keeps a refusal's reason and fields, and drops its text, which may quote the Job.
func withoutValues(refusal *apierrors.StatusError) error {
	status := refusal.Status()
	words := []string{cmp.Or(string(status.Reason), http.StatusText(int(status.Code)))}
	if status.Details != nil {
		for _, cause := range status.Details.Causes {
			words = append(words, cause.Field)
		}
	}
	return fmt.Errorf("%s (the server's message is withheld, since the Job comes from a Secret)", strings.Join(words, " "))
}

func ownJob(probe managed.Probe) object.Fields {
	const suffixLength, longestName = 8, 63
	metadata := probe.Job.Map("metadata")
	base := cmp.Or(metadata.String("name"), metadata.String("generateName"), "check")
	base = strings.TrimRight(base[:min(len(base), longestName-suffixLength-1)], "-.")
	job := object.Fields{"apiVersion": "batch/v1", "kind": "Job", "spec": probe.Job["spec"], "metadata": map[string]any{
		"name": base + "-" + strings.ToLower(rand.Text()[:suffixLength]), "namespace": cmp.Or(metadata.String("namespace"), "default"),
		"labels": metadata["labels"], "annotations": metadata["annotations"],
	}}.With("kubectl-sveltos", "metadata", "labels", "app.kubernetes.io/managed-by")
	// If we are killed outright, the cluster ends the Job and cleans up by itself.
	const keepSeconds = 300
	if job.Get("spec", "activeDeadlineSeconds") == nil {
		job = job.With(int64(probe.Timeout.Seconds())+1, "spec", "activeDeadlineSeconds")
	}
	if ttl, set := job.Get("spec", "ttlSecondsAfterFinished").(int64); !set || ttl < keepSeconds { // or it is gone before it is read
		job = job.With(int64(keepSeconds), "spec", "ttlSecondsAfterFinished")
	}
	return job
}

func awaitJob(ctx context.Context, server *Server, path string, timeout time.Duration) (managed.JobResult, error) {
	waiting, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var unread error
	for pause := 100 * time.Millisecond; ; pause = min(2*pause, 2*time.Second) {
		job, err := server.get(waiting, path, acceptJSON)
		if isAnswer(err) {
			return managed.JobResult{}, fmt.Errorf("cannot read the Job: %w", err)
		} else if waiting.Err() == nil {
			unread = err
		}
		for _, condition := range job.Maps("status", "conditions") {
			kind := condition.String("type")
			if condition.String("status") == "True" && (kind == managed.JobComplete || kind == managed.JobFailed) {
				message := cmp.Or(condition.String("message"), condition.String("reason"))
				return managed.JobResult{Complete: kind == managed.JobComplete, Message: message}, nil
			}
		}
		select {
		case <-time.After(pause):
		case <-waiting.Done():
			return managed.JobResult{Message: "it did not end within " + timeout.String()}, cmp.Or(ctx.Err(), unread)
		}
	}
}
