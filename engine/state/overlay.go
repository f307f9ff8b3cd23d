package state

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/classify"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/parallel"
)

// overlay is the fleet as it would be once the files were applied.
type overlay struct {
	files *object.Set
	fleet object.Lister
	// earlier, if set, are the files as they were. What they had and files lacks is deleted.
	earlier *object.Set
	swept   func(object.Ref) bool
	cache   *MergeCache
}

// MergeCache gives the same objects the same merged object, so that verdicts on it are reused.
type MergeCache = parallel.Memo[[3]*object.Object, *object.Object]

func (v *overlay) List(ctx context.Context, query object.Query) ([]*object.Object, error) {
	proposed, _ := v.files.List(ctx, query)
	held, err := v.fleet.List(ctx, query)
	// The files can answer alone for a kind that they bring, and for one object that they hold.
	bringKind := errors.Is(err, object.ErrNotServed) && len(v.files.OfKind(query.Kind)) > 0
	holdObject := query.Name != "" && query.Namespace != "" && len(proposed) > 0
	if err != nil && !bringKind && !holdObject {
		if errors.Is(err, object.ErrForbidden) {
			return proposed, err // by which a plan can tell whether they change
		}
		return nil, err
	}
	if v.swept != nil {
		held = slices.DeleteFunc(slices.Clone(held), func(o *object.Object) bool { return v.swept(o.Ref) })
	}
	if len(proposed) == 0 && (v.earlier == nil || len(v.earlier.OfKind(query.Kind)) == 0) {
		return held, nil
	}
	v.cache.Trim(4*len(v.files.OfKind(query.Kind)) + 100_000)
	return v.merge(proposed, held), nil
}

// merge lays the files' objects over the fleet's. Both are sorted, and so is the result.
func (v *overlay) merge(proposed, held []*object.Object) []*object.Object {
	merged := make([]*object.Object, 0, len(proposed)+len(held))
	for _, under := range held {
		for len(proposed) > 0 && proposed[0].Compare(under.Ref) < 0 {
			merged = append(merged, proposed[0])
			proposed = proposed[1:]
		}
		var before *object.Object
		if v.earlier != nil {
			before = v.earlier.Find(under.Ref)
		}
		switch {
		case len(proposed) > 0 && proposed[0].Ref == under.Ref:
			file := proposed[0]
			both := v.cache.Get([3]*object.Object{file, under, before}, func() *object.Object { return over(file, under, before) })
			merged = append(merged, both)
			proposed = proposed[1:]
		case before == nil:
			merged = append(merged, under)
		}
	}
	return append(merged, proposed...)
}

// over returns the file's content with what the fleet keeps when a file is applied: its status,
// finalizers, age and ownership record, and the labels that the file does not mention. before,
// if not nil, is the file as it was, and a label that only that one had is removed.
func over(file, under, before *object.Object) *object.Object {
	merged := file.With(file.Content["status"], "status")
	if status := under.Content["status"]; status != nil {
		merged = file.With(status, "status")
	}
	if api.IsCluster(file.Kind) {
		merged = withFilledIn(merged, under, before)
	}
	merged.Origin.Under = under
	for _, kept := range []string{"uid", "resourceVersion", "creationTimestamp", "deletionTimestamp", "finalizers", "ownerReferences"} {
		if value := under.Content.Get("metadata", kept); value != nil {
			merged = merged.With(value, "metadata", kept)
		}
	}
	record, hasRecord := under.Annotation(classify.RecordAnnotation)
	if hasRecord {
		merged = merged.With(record, "metadata", "annotations", classify.RecordAnnotation)
	}
	labels := under.Labels()
	if before != nil {
		dropped := mentioned(before, hasRecord)
		maps.DeleteFunc(labels, func(key, _ string) bool { _, was := dropped[key]; return was })
	}
	for key, value := range mentioned(file, hasRecord) {
		// The fleet knows what Flux makes of a ${…}, as long as that is the same one.
		if filled, known := under.Label(key); known && api.HasVariable(value) && (before == nil || before.Labels()[key] == value) {
			value = filled
		}
		labels[key] = value
	}
	return merged.WithLabels(labels)
}

// withFilledIn keeps the annotations and the fields of spec that others gave a cluster, such as its controlPlaneEndpoint.
func withFilledIn(file, under, before *object.Object) *object.Object {
	var earlier object.Fields
	if before != nil {
		earlier = before.Content
	}
	for _, path := range [][]string{{"spec"}, {"metadata", "annotations"}} {
		if merged := threeWay(file.Content.Map(path...), under.Content.Map(path...), earlier.Map(path...)); len(merged) > 0 {
			file = file.With(merged, path...)
		}
	}
	return file
}

// threeWay returns a file's fields, and those of the fleet that neither version of the file has. Lists are not merged.
func threeWay(file, fleet, earlier object.Fields) map[string]any {
	merged := make(map[string]any, len(fleet))
	maps.Copy(merged, file)
	for name, held := range fleet {
		_, inFile := file[name]
		_, wasInFile := earlier[name]
		switch {
		case fleet.Map(name) != nil && (file.Map(name) != nil || !inFile):
			if inner := threeWay(file.Map(name), fleet.Map(name), earlier.Map(name)); len(inner) > 0 || !wasInFile {
				merged[name] = inner
			}
		case !inFile && !wasInFile:
			merged[name] = held
		}
	}
	return merged
}

// mentioned returns the labels that a file sets. Those that `render` wrote into it give way to
// the fleet's own record, if it has one.
func mentioned(file *object.Object, fleetHasRecord bool) map[string]string {
	labels := file.Labels()
	if record, _ := classify.RecordOf(file); fleetHasRecord {
		maps.DeleteFunc(labels, func(key, value string) bool {
			holding, held := record[key]
			return held && holding.Value == value
		})
	}
	return labels
}
