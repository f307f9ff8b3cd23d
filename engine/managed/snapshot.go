package managed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/parallel"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
)

// Snapshots is a Fleet that answers from ClusterSnapshots.
type Snapshots struct {
	byCluster map[object.Ref]*snapshot
	findings  []finding.Finding
}

// NewSnapshots indexes ClusterSnapshots by their cluster.
func NewSnapshots(objects []*object.Object) *Snapshots {
	s := &Snapshots{byCluster: make(map[object.Ref]*snapshot, len(objects))}
	for _, o := range objects {
		read := &snapshot{object: o, spec: o.Content.Map("spec")}
		cluster, known := api.ClusterRefAt(read.spec.Map("cluster"))
		field, problem := read.problem()
		if other := s.byCluster[cluster]; !known || cluster.Name == "" {
			field, problem = "spec.cluster", "spec.cluster must have the kind (Cluster or SveltosCluster), namespace and name of a cluster"
		} else if other != nil {
			field, problem = "spec.cluster", fmt.Sprintf("%s is a snapshot of %s too", other.object.Ref, cluster)
		}
		if problem != "" {
			read.unusable = fmt.Errorf("%w: its ClusterSnapshot cannot be used", ErrUnseen)
			s.findings = append(s.findings, finding.BadSnapshot.New("%s", problem).At(o, field))
		}
		if known {
			s.byCluster[cluster] = read
		}
	}
	return s
}

// Has reports whether there is a snapshot of the cluster.
func (s *Snapshots) Has(cluster object.Ref) bool { return s.byCluster[cluster] != nil }

// Findings returns what is wrong with the snapshots, given the clusters that exist.
func (s *Snapshots) Findings(sorted []*object.Object) []finding.Finding {
	findings := slices.Clone(s.findings)
	for cluster, read := range s.byCluster {
		if !object.Contains(sorted, cluster) {
			findings = append(findings, finding.BadSnapshot.New("it is a snapshot of %s, which is not in the input", cluster).
				At(read.object, "spec.cluster").Hinting("Add the cluster, or delete its snapshot."))
		}
	}
	return findings
}

// Visit implements Fleet.
func (s *Snapshots) Visit(_ context.Context, clusters []*object.Object, look func(int, Cluster)) {
	none := unseen("there is no ClusterSnapshot of it")
	parallel.Each(len(clusters), func(i int) { look(i, cmp.Or(s.byCluster[clusters[i].Ref], none)) })
}

// Unseen returns a cluster that cannot be looked into.
func Unseen(why string) Cluster { return unseen(why) }

func unseen(why string) *snapshot { return &snapshot{unusable: fmt.Errorf("%w: %s", ErrUnseen, why)} }

type snapshot struct {
	object   *object.Object
	spec     object.Fields
	unusable error

	indexed sync.Once
	objects *object.Set
}

// problem finds what would make the snapshot read as an emptier cluster than it describes.
func (s *snapshot) problem() (field, text string) {
	lists := []string{"kinds", "notServed", "objects", "probes"}
	known := append([]string{"cluster", "kubernetesVersion"}, lists...)
	for _, name := range slices.Sorted(maps.Keys(s.spec)) {
		if !slices.Contains(known, name) {
			return "spec." + name, "unknown field spec." + name + phrase.Suggest(name, known)
		}
		if _, isList := s.spec[name].([]any); !isList && s.spec[name] != nil && slices.Contains(lists, name) {
			return "spec." + name, "spec." + name + " must be a list"
		}
	}
	for i, content := range s.spec.Maps("objects") {
		if content.String("apiVersion") == "" || content.String("kind") == "" || content.String("metadata", "name") == "" {
			field := fmt.Sprintf("spec.objects[%d]", i)
			return field, field + " needs an apiVersion, a kind and a metadata.name"
		}
	}
	return "", ""
}

func (s *snapshot) Version(context.Context) (string, error) {
	if s.unusable != nil {
		return "", s.unusable
	}
	if version := s.spec.Get("kubernetesVersion"); version != nil {
		return fmt.Sprint(version), nil
	}
	return "", fmt.Errorf("%w: its ClusterSnapshot has no kubernetesVersion", ErrUnseen)
}

func (s *snapshot) List(ctx context.Context, query object.Query) ([]*object.Object, error) {
	if s.unusable != nil {
		return nil, s.unusable
	}
	isAsked := func(entry string) bool { return strings.EqualFold(entry, KindEntry(query)) }
	if s.spec["notServed"] != nil && slices.ContainsFunc(s.spec.StringList("notServed"), isAsked) {
		return nil, query.NotServed()
	}
	s.indexed.Do(s.index)
	recorded := s.spec["kinds"] == nil || slices.ContainsFunc(s.spec.StringList("kinds"), func(entry string) bool {
		slash := strings.LastIndex(entry, "/")
		return object.KindOf(entry[:max(slash, 0)], entry[slash+1:]).Is(query.Kind)
	})
	if !recorded {
		return nil, fmt.Errorf("%w: its ClusterSnapshot did not record %s", ErrUnseen, query.Kind)
	}
	return s.objects.List(ctx, query)
}

// KindEntry returns a query's kind as a ClusterSnapshot lists it.
func KindEntry(query object.Query) string {
	return query.Kind.APIVersion(query.Version) + "/" + query.Kind.Name
}

func (s *snapshot) index() {
	contents := s.spec.Maps("objects")
	objects := make([]*object.Object, len(contents))
	for i, content := range contents {
		objects[i] = object.New(content, object.Origin{
			File: s.object.Origin.File, InCluster: true, InFiles: !s.object.Origin.InCluster,
			Locator: object.Inside(s.object, "spec.objects["+strconv.Itoa(i)+"]"),
		})
	}
	s.objects = object.NewSet(objects)
}

// recorded returns the one recorded answer to a probe. mustHave is the key that such an answer has.
func (s *snapshot) recorded(probe Probe, mustHave string) (object.Fields, error) {
	if s.unusable != nil {
		return nil, s.unusable
	}
	answers := slices.DeleteFunc(s.spec.Maps("probes"), func(answer object.Fields) bool {
		profile := answer.String("profile")
		return answer.String("check") != probe.Check || answer[mustHave] == nil && answer["error"] == nil ||
			profile != "" && profile != probe.Profile && !strings.HasSuffix(probe.Profile, "/"+profile)
	})
	switch {
	case len(answers) == 0:
		return nil, errors.New("the ClusterSnapshot has no recorded result for it")
	case len(answers) > 1, probe.SharedName && answers[0].String("profile") == "":
		return nil, errors.New("the ClusterSnapshot does not tell which recorded result is this check's")
	case answers[0].String("hash") != "" && answers[0].String("hash") != probe.Hash():
		return nil, cmp.Or(probe.JobErr, errors.New("the check has changed since the ClusterSnapshot recorded its result"))
	case answers[0].String("error") != "":
		return nil, errors.New(answers[0].String("error"))
	}
	return answers[0], nil
}

func (s *snapshot) Metrics(_ context.Context, probe Probe) (map[string]float64, error) {
	answer, err := s.recorded(probe, "metrics")
	if err != nil {
		return nil, err
	}
	values := map[string]float64{}
	for _, query := range probe.Queries {
		value := answer.Get("metrics", query.Name)
		if value == nil {
			return nil, fmt.Errorf("the ClusterSnapshot has no value for the query %q", query.Name)
		}
		if values[query.Name], err = strconv.ParseFloat(fmt.Sprint(value), 64); err != nil {
			return nil, fmt.Errorf("the recorded value of the query %q is not a number", query.Name)
		}
	}
	return values, nil
}

func (s *snapshot) Job(_ context.Context, probe Probe) (JobResult, error) {
	answer, err := s.recorded(probe, "job")
	if err != nil {
		return JobResult{}, err
	}
	outcome := answer.String("job")
	if outcome != JobComplete && outcome != JobFailed {
		return JobResult{}, fmt.Errorf("the recorded result %q is neither %s nor %s", outcome, JobComplete, JobFailed)
	}
	return JobResult{Complete: outcome == JobComplete, Message: answer.String("message")}, nil
}

// How a Job ended, as its conditions and a ClusterSnapshot call it.
const (
	JobComplete = "Complete"
	JobFailed   = "Failed"
)
