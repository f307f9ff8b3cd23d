package live

import (
	"context"
	"maps"
	"slices"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/parallel"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/selector"
)

const (
	// maxCompared is the most objects whose versions are listed. For more, waiting for a bookmark is kinder to the server.
	maxCompared    = 20_000
	comparedAtOnce = 4

	acceptBinaryMetadataList = "application/vnd.kubernetes.protobuf;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1," + acceptMetadataList
)

// comparison says that an informer held a subset just as the server did at a version that the informer had not reached.
type comparison struct {
	selector.Subset
	version string
}

// agreesOnAll reports whether the informer holds the subsets as the server does now. It lists only their objects' versions.
func (i *informer) agreesOnAll(ctx context.Context, subsets []selector.Subset) bool {
	subsets = listable(subsets)
	objects, _ := i.current()
	held, count := make([][]*object.Object, len(subsets)), 0
	for n, subset := range subsets {
		held[n] = subset.Of(objects)
		count += max(len(held[n]), pageSize)
		if count > maxCompared {
			return false
		}
	}
	ctx, cancel := context.WithTimeout(ctx, bookmarkWait)
	defer cancel()
	agree := make([]bool, len(subsets))
	parallel.Limited(comparedAtOnce, len(subsets), func(n int) {
		list, err := i.listVersions(ctx, subsets[n])
		agree[n] = err == nil && list.Continue == "" && i.agreesWith(list, subsets[n], objects, held[n])
	})
	return !slices.Contains(agree, false)
}

// listable returns the distinct subsets, without the terms that a server would refuse or read as others.
func listable(subsets []selector.Subset) []selector.Subset {
	distinct := map[string]selector.Subset{}
	for _, subset := range subsets {
		subset.Terms = slices.DeleteFunc(slices.Clone(subset.Terms), func(term api.Term) bool {
			return api.LabelProblem(term.Key, term.Values...) != ""
		})
		distinct[nameOf(subset)] = subset
	}
	return slices.Collect(maps.Values(distinct))
}

func nameOf(subset selector.Subset) string {
	return subset.Query.Namespace + "/" + subset.Query.Name + "/" + subset.Terms.String()
}

// agreesWith compares a subset with the server's list of it. held is the subset among earlier objects of the informer.
func (i *informer) agreesWith(list *metav1.PartialObjectMetadataList, subset selector.Subset, earlier, held []*object.Object) bool {
	i.mu.Lock()
	defer i.mu.Unlock()
	if atLeast(i.version, list.ResourceVersion) {
		return true
	}
	gone, come := object.Diff(earlier, i.objects)
	if list.ResourceVersion == "" || !sameVersions(object.Patch(held, gone, subset.Of(come)), list.Items) {
		return false
	}
	if !atLeast(i.compared[nameOf(subset)].version, list.ResourceVersion) {
		i.compared[nameOf(subset)] = comparison{subset, list.ResourceVersion}
	}
	return true
}

func (i *informer) listVersions(ctx context.Context, subset selector.Subset) (*metav1.PartialObjectMetadataList, error) {
	request := i.cache.server.rest.Get().AbsPath(i.served.path(subset.Query.Namespace, "")).SetHeader("Accept", acceptBinaryMetadataList).
		Param("labelSelector", subset.Terms.String()).Param("limit", strconv.Itoa(maxCompared+1))
	if name := subset.Query.Name; name != "" {
		request.Param("fieldSelector", fields.OneTermEqualSelector("metadata.name", name).String())
	}
	list := &metav1.PartialObjectMetadataList{}
	return list, request.Do(ctx).Into(list)
}

// sameVersions reports whether two lists have the same objects in the same versions. A server has an order of its own.
func sameVersions(held []*object.Object, listed []metav1.PartialObjectMetadata) bool {
	if len(held) != len(listed) {
		return false
	}
	next := 0
	for n := range listed {
		ref := object.Ref{Kind: held[0].Kind, Namespace: listed[n].Namespace, Name: listed[n].Name}
		at, found := next, next < len(held) && held[next].Ref == ref
		if !found {
			at, found = object.Search(held, ref)
		}
		if !found || versionOf(held[at]) != listed[n].ResourceVersion {
			return false
		}
		next = at + 1
	}
	return true
}

// undoesComparison reports whether an event is older than a comparison, and brings an object into
// the subset that the server no longer had there. The caller holds the lock.
func (i *informer) undoesComparison(o *object.Object) bool {
	maps.DeleteFunc(i.compared, func(_ string, c comparison) bool { return !atLeast(c.version, versionOf(o)) })
	for _, c := range i.compared {
		if len(c.Of([]*object.Object{o})) > 0 {
			return true
		}
	}
	return false
}

// predatesComparison reports whether a list of that version is older than a comparison. The caller holds the lock.
func (i *informer) predatesComparison(version string) bool {
	for _, c := range i.compared {
		if !atLeast(version, c.version) {
			return true
		}
	}
	return false
}
