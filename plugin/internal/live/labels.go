package live

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/classify"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/manifest"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/parallel"
)

const (
	writesAtOnce = 32
	// maxPasses bounds how often everything is read again because others keep relabelling clusters.
	maxPasses = 8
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

	// cache, if set, hears of each write.
	cache *Cache
}

// errOvertaken is the outcome of a write whose cluster has other labels, or is another cluster, by now.
var errOvertaken = errors.New("the cluster keeps being relabelled by someone else")

// labelWrite is the one write that a cluster needs.
type labelWrite struct {
	cluster *engine.Cluster
	// stored is the cluster as the server holds it.
	stored  *object.Object
	changes []manifest.Change
	err     error
}

func pendingWrites(classified *engine.Classification) []*labelWrite {
	writes := make([]*labelWrite, len(classified.Clusters))
	parallel.Each(len(writes), func(i int) {
		cluster := &classified.Clusters[i]
		if stored := cluster.Classified.Stored(); stored != nil {
			if changes := cluster.Classified.Writes(stored, classified.Result.Predicted); len(changes) > 0 {
				writes[i] = &labelWrite{cluster: cluster, stored: stored, changes: changes}
			}
		}
	})
	return slices.DeleteFunc(writes, func(write *labelWrite) bool { return write == nil })
}

// Applied is a classification whose labels were written.
type Applied struct {
	*engine.Classification
	// unwritten are the clusters whose labels are not as the classification says.
	unwritten map[object.Ref]bool
	// retry is set if one of them still exists.
	retry bool
}

// Apply classifies and writes the labels. classifyAnew must read the fleet afresh each time: a
// cluster that someone else relabelled in the meantime is decided again, on what holds then.
func (w *Writer) Apply(ctx context.Context, classifyAnew func() (*engine.Classification, error)) (*Applied, error) {
	made := map[object.Ref][]classify.Change{}
	for pass := 1; ; pass++ {
		classified, err := classifyAnew()
		if err != nil {
			return nil, err
		}
		writes := pendingWrites(classified)
		if w.writeAll(ctx, writes); ctx.Err() != nil {
			return nil, ctx.Err()
		}
		overtaken := false
		for _, write := range writes {
			if overtaken = overtaken || errors.Is(write.err, errOvertaken); write.err == nil && !w.DryRun {
				made[write.cluster.Ref()] = append(made[write.cluster.Ref()], write.cluster.LabelChanges...)
			}
		}
		if overtaken && pass < maxPasses {
			continue
		}
		applied := settle(classified, writes, true)
		for i := range classified.Clusters {
			if cluster := &classified.Clusters[i]; made[cluster.Ref()] != nil {
				cluster.LabelChanges = made[cluster.Ref()]
			}
		}
		return applied, nil
	}
}

// settle makes the report say what was really written. An overtaken write is a fault only in the last pass.
func settle(classified *engine.Classification, writes []*labelWrite, last bool) *Applied {
	applied := &Applied{Classification: classified, unwritten: map[object.Ref]bool{}}
	var findings []finding.Finding
	for _, write := range writes {
		if write.err == nil {
			continue
		}
		applied.unwritten[write.stored.Ref] = true
		write.cluster.Labels, write.cluster.LabelChanges = write.stored.Labels(), nil
		if apierrors.IsNotFound(write.err) { // a cluster that is gone needs no labels
			continue
		}
		if applied.retry = true; last || !errors.Is(write.err, errOvertaken) {
			findings = append(findings, finding.WriteFailed.New("its labels were not written: %v", write.err).On(write.stored.Ref))
		}
	}
	for i := range classified.Clusters {
		if cluster := &classified.Clusters[i]; cluster.Classified.Stored() == nil {
			applied.unwritten[cluster.Ref()], cluster.LabelChanges = true, nil
			findings = append(findings, finding.UnknownCluster.New("it is only in the files, so nothing is written to it").On(cluster.Ref()).Hinting("Apply the cluster first."))
		}
	}
	classified.Add(findings...)
	return applied
}

func (w *Writer) writeAll(ctx context.Context, writes []*labelWrite) {
	step, done := w.Progress("labelling", len(writes))
	defer done()
	parallel.Limited(writesAtOnce, len(writes), func(i int) {
		writes[i].err = w.write(ctx, writes[i])
		step()
	})
}

// write sets the labels and the record in one patch, on condition that the cluster is as it was read.
func (w *Writer) write(ctx context.Context, write *labelWrite) error {
	query := object.Query{Kind: write.stored.Kind}
	served, err := w.Server.resolve(ctx, query)
	if err != nil {
		return err
	}
	metadata := map[string]any{"resourceVersion": versionOf(write.stored)}
	for _, change := range write.changes {
		section, _ := metadata[string(change.Section)].(map[string]*string)
		if section == nil {
			section = map[string]*string{}
			metadata[string(change.Section)] = section
		}
		section[change.Key] = change.Value
	}
	path := served.path(write.stored.Namespace, write.stored.Name)
	for range maxRetries {
		reply, err := w.Server.send(ctx, http.MethodPatch, path, object.Fields{"metadata": metadata}, writeOptions{acceptMetadata, w.DryRun})
		if err == nil && w.cache != nil {
			w.cache.wrote(served.adopt(reply), true, false)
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
		if !sameToClassifiers(write.stored, now) {
			break
		}
		metadata["resourceVersion"] = versionOf(now)
	}
	return errOvertaken
}

// sameToClassifiers reports whether a cluster has changed only in ways that say nothing of its labels.
func sameToClassifiers(read, now *object.Object) bool {
	oldRecord, _ := read.Annotation(classify.RecordAnnotation)
	record, _ := now.Annotation(classify.RecordAnnotation)
	return read.Content.String("metadata", "uid") == now.Content.String("metadata", "uid") && oldRecord == record && maps.Equal(read.Labels(), now.Labels())
}
