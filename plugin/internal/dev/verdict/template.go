package verdict

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/dev/scenario"
)

// holdings are the `data` of resources, by their IDs.
type holdings = map[string]map[string]string

// templateDifferences compares what `template` prints for a cluster with what the cluster held, in both states.
func templateDifferences(w *Workspace, c *scenario.Case, cluster string) ([]string, error) {
	var differences []string
	for _, side := range []Side{Before, After} {
		held := heldByFiles(c, cluster, side)
		if len(held) == 0 {
			continue
		}
		printed, complete, err := printedFor(w, side, cluster)
		if err != nil {
			return nil, err
		}
		prefix := fmt.Sprintf("template, %s: ", side)
		if !complete {
			// One state cannot tell an object that was deleted from one that the files never held.
			if side == Before || !deletesInput(c) {
				differences = append(differences, prefix+"it fails, and Sveltos did not")
			}
			continue
		}
		for _, inRun := range held {
			for _, difference := range compareHoldings(printed, inRun) {
				differences = append(differences, prefix+difference)
			}
		}
	}
	slices.Sort(differences)
	return slices.Compact(differences), nil
}

func printedFor(w *Workspace, side Side, cluster string) (printed holdings, complete bool, err error) {
	printed = holdings{}
	for _, suffix := range []string{"", scenario.Local} {
		objects, complete, err := w.Template(side, cluster, suffix == scenario.Local)
		if err != nil || !complete {
			return nil, false, err
		}
		for _, o := range objects {
			printed[scenario.ID(o)+suffix], _, _ = unstructured.NestedStringMap(o.Object, "data")
		}
	}
	return printed, true, nil
}

// deletesInput reports whether a case deletes an object that a profile of the later state still names.
func deletesInput(c *scenario.Case) bool {
	profiles := slices.DeleteFunc(slices.Clone(c.After.Objects), func(o *scenario.Object) bool { return !scenario.IsProfile(o) })
	return slices.ContainsFunc(c.Deletions(), func(id string) bool {
		return strings.Contains(scenario.YAML(profiles...), " name: "+path.Base(id)+"\n")
	})
}

// emptiesValues reports whether a case takes all values away from a release.
func emptiesValues(c *scenario.Case) bool {
	before, after := givesValues(c.Before.Objects), givesValues(c.After.Objects)
	for release, gives := range after {
		if before[release] && !gives {
			return true
		}
	}
	return false
}

func givesValues(profiles []*scenario.Object) map[string]bool {
	gives := map[string]bool{}
	for _, profile := range profiles {
		for _, entry := range object.Fields(profile.Object).Maps("spec", "helmCharts") {
			gives[entry.String("releaseName")] = entry.String("values") != "" || entry["valuesFrom"] != nil
		}
	}
	return gives
}

// heldByFiles returns what a cluster held in each run in which one state's files alone decide that.
// Failures, pauses, modes, values that Helm keeps and a set's free choice make it depend on what came before.
func heldByFiles(c *scenario.Case, cluster string, side Side) (held []holdings) {
	state, history := c.Before, []string{"paused"}
	objects := c.Before.Objects
	if side == After {
		state, history = c.After, []string{"LeavePolicies", "OneTime", "DryRun"}
		objects = slices.Concat(objects, c.After.Objects)
	}
	text := scenario.YAML(objects...)
	hasHistory := slices.ContainsFunc(history, func(word string) bool { return strings.Contains(text, word) })
	deferred := side == After && (c.Allows(string(FalseAlarm)) || c.Allows("other resources") || emptiesValues(c))
	if state.Find(cluster) == nil || c.Varies() || hasHistory || deferred {
		return nil
	}
	for _, run := range c.Record.Runs {
		outcome := run.Clusters[cluster]
		snapshot := outcome.Before
		if side == After {
			snapshot = outcome.After
		}
		if len(outcome.Before.Troubled()) == 0 && len(snapshot.Troubled()) == 0 {
			held = append(held, snapshot.Holds)
		}
	}
	return held
}

func compareHoldings(printed, held holdings) (differences []string) {
	extra := maps.Clone(printed)
	for id, want := range held {
		delete(extra, id)
		if got, found := printed[id]; !found {
			differences = append(differences, id+" is missing")
		} else if !maps.Equal(got, want) {
			differences = append(differences, fmt.Sprintf("%s has %v, and Sveltos wrote %v", id, got, want))
		}
	}
	for id := range extra {
		differences = append(differences, id+" is not on the cluster")
	}
	slices.Sort(differences)
	return differences
}
