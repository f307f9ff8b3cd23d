package live

import (
	"context"
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/classify"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

// needsFreshRead reports whether the writes rest on answers that may be out of date. Each
// informer is in order, but two may be at different points in time, and what managed clusters
// said is as old as the last poll.
func (r *watchRun) needsFreshRead(ctx context.Context, result *classify.Result, writes []*labelWrite) bool {
	removes := false
	for _, write := range writes {
		for _, change := range write.cluster.LabelChanges {
			if change.Predicted {
				continue
			}
			streams, inside := sourcesOf(result, change.Key)
			if inside && r.last != nil {
				return true
			}
			if write.cluster.Classified.Record[change.Key].Owner != "" {
				continue
			}
			// A removal is believed only where this run saw the owner want the label.
			if removes = true; streams > 1 || r.last == nil {
				return true
			}
			if before := r.last.Cluster(write.stored.Ref); before == nil || before.Record[change.Key].Owner != change.Owner {
				return true
			}
		}
	}
	return removes && (r.cache.shaky() || !r.classifiersAreCurrent(ctx, result))
}

// sourcesOf returns how many informers may feed the classifiers that can set a key, and whether
// one of those looks into managed clusters.
func sourcesOf(result *classify.Result, key string) (streams int, inside bool) {
	seen := map[object.Query]bool{}
	for _, v := range result.Verdicts {
		if v.SetsKey(key) {
			inside = inside || v.Kind != api.ManagementClassifier
			for _, query := range v.Queries() {
				query.Name = ""
				seen[query] = true
			}
		}
	}
	return len(seen), inside
}

// classifiersAreCurrent asks the server whether it has a classifier that the result has not seen.
func (r *watchRun) classifiersAreCurrent(ctx context.Context, result *classify.Result) bool {
	queries := object.Queries(api.ClassifierKinds...)
	for i := range queries {
		queries[i].MetadataOnly = true
	}
	stored, err := object.ListEach(ctx, fetcher{r.Server}, queries)
	return err == nil && !slices.ContainsFunc(stored, func(o *object.Object) bool {
		v := result.Verdict(o.String())
		return v == nil || v.Stored() == nil || versionOf(v.Stored()) != versionOf(o)
	})
}

// fetcher is an object.Lister that asks the server each time.
type fetcher struct{ *Server }

func (f fetcher) List(ctx context.Context, query object.Query) ([]*object.Object, error) {
	return f.fetch(ctx, query)
}
