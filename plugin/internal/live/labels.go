package live

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/classify"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/manifest"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/parallel"
)

const (
	// WritesAtOnce is how many writes are made side by side.
	WritesAtOnce = 32
	// maxRetries bounds how often one write is repeated because of changes that do not matter to it.
	maxRetries = 10
)

// Progress starts a progress bar, and returns the functions that advance and end it.
type Progress func(what string, total int) (step, done func())

// NoProgress shows nothing.
func NoProgress(string, int) (step, done func()) { return func() {}, func() {} }

// Writer writes what a classification decides to the management cluster.
type Writer struct {
	Server   *Server
	DryRun   bool
	Progress Progress

	// Cache, if set, hears of each cluster that is written.
	Cache *Cache
	// Options are those of the run.
	Options engine.Options
}

// ErrOvertaken is the outcome of a write whose cluster has other labels, or is another cluster, by now.
var ErrOvertaken = errors.New("the cluster keeps being relabelled by someone else")

// LabelWrite is the one write that a cluster needs.
type LabelWrite struct {
	*classify.Cluster
	// AskManagers has the write find out first who set the cluster's labels. Managers then has that, by key.
	AskManagers bool
	Managers    map[string]string
	// Err is how the write ended, and Done when.
	Err  error
	Done time.Time

	edits []manifest.Change
}

// NewLabelWrite returns the write that brings the server's copy of a cluster up to date, or nil if it needs none.
func NewLabelWrite(cluster *classify.Cluster, result *classify.Result) *LabelWrite {
	if stored := cluster.Stored(); stored != nil {
		if edits := cluster.Writes(stored, result.Predicted); len(edits) > 0 {
			return &LabelWrite{Cluster: cluster, edits: edits}
		}
	}
	return nil
}

// NoteRemovals has the write also list its removals on the cluster, for the brake of a watch.
func (w *LabelWrite) NoteRemovals(now time.Time) {
	w.edits = slices.Concat(w.edits, w.Cluster.NoteRemovals(now))
}

// Findings returns what is wrong with a write that has ended. A cluster that is gone needs no labels.
func (w *LabelWrite) Findings() []finding.Finding {
	if w.Err == nil || apierrors.IsNotFound(w.Err) {
		return nil
	}
	return []finding.Finding{finding.WriteFailed.New("its labels were not written: %v", w.Err).On(w.Ref)}
}

// WriteLabels makes the writes side by side.
func (w *Writer) WriteLabels(ctx context.Context, writes []*LabelWrite) {
	step, done := w.Progress("labelling", len(writes))
	defer done()
	parallel.Limited(WritesAtOnce, len(writes), func(i int) {
		w.WriteLabel(ctx, writes[i])
		step()
	})
}

// WriteLabel makes one write, and notes in it how it ended.
func (w *Writer) WriteLabel(ctx context.Context, write *LabelWrite) {
	write.Err = w.write(ctx, write)
	write.Done = time.Now()
}

// write sets the labels and the record in one patch, on condition that the cluster is as it was read.
func (w *Writer) write(ctx context.Context, write *LabelWrite) error {
	stored := write.Stored()
	query := object.Query{Kind: stored.Kind}
	served, err := w.Server.resolve(ctx, query)
	if err != nil {
		return err
	}
	metadata := map[string]any{"resourceVersion": versionOf(stored)}
	for _, change := range write.edits {
		section, _ := metadata[string(change.Section)].(map[string]*string)
		if section == nil {
			section = map[string]*string{}
			metadata[string(change.Section)] = section
		}
		section[change.Key] = change.Value
	}
	path := served.path(stored.Namespace, stored.Name)
	if write.AskManagers {
		now, _ := w.Server.get(ctx, path, acceptMetadata) // without which they stay unknown
		write.Managers = labelManagers(now)
	}
	patch := object.Fields{"metadata": metadata}
	for range maxRetries {
		reply, err := w.Server.send(ctx, http.MethodPatch, path, patch, writeOptions{acceptMetadata, w.DryRun})
		if err == nil && w.Cache != nil {
			w.Cache.sawCluster(served.adopt(reply))
		}
		if apierrors.IsNotFound(err) {
			return err
		} else if !apierrors.IsConflict(err) {
			return served.explain("patch", query, err)
		}
		if reply, err = w.Server.get(ctx, path, acceptMetadata); err != nil {
			return err
		}
		now := served.adopt(reply)
		if !sameToClassifiers(stored, now) {
			if w.Cache != nil {
				w.Cache.sawCluster(now)
			}
			break
		}
		metadata["resourceVersion"] = versionOf(now)
	}
	return ErrOvertaken
}

// sameToClassifiers reports whether a cluster has changed only in ways that say nothing of its labels.
func sameToClassifiers(read, now *object.Object) bool {
	oldRecord, _ := read.Annotation(classify.RecordAnnotation)
	record, _ := now.Annotation(classify.RecordAnnotation)
	isSame := read.Content.String("metadata", "uid") == now.Content.String("metadata", "uid")
	return isSame && oldRecord == record && maps.Equal(read.Labels(), now.Labels())
}

// labelManagers returns the field managers, other than ours, that have set an object's labels, by key.
func labelManagers(content object.Fields) map[string]string {
	managers := map[string]string{}
	for _, entry := range content.Maps("metadata", "managedFields") {
		for field := range entry.Map("fieldsV1", "f:metadata", "f:labels") {
			if key, isLabel := strings.CutPrefix(field, "f:"); isLabel && entry.String("manager") != fieldManager {
				managers[key] = entry.String("manager")
			}
		}
	}
	return managers
}
