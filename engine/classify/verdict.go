package classify

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/script"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/selector"
)

// Verdict is what one classifier says about the fleet.
type Verdict struct {
	*Classifier
	// Wants are the labels that it wants, by cluster.
	Wants map[object.Ref][]api.Label
	// Failed is set if it could not be evaluated. It then gives up nothing that it owns.
	Failed bool
	// Pending is set, beside Failed, until a Tracker has its first verdict.
	Pending bool
	// Selections are what each selector of a ManagementClusterClassifier made of its objects.
	Selections []selector.Selection
	// Reasons say, for the other kinds, why a cluster matches or does not.
	Reasons map[object.Ref]string
	// Unseen are the clusters that it could not look into.
	Unseen   []object.Ref
	Findings []finding.Finding

	// doubts are the single clusters on which it could not be evaluated.
	doubts map[object.Ref]doubt
	// faults has, in a Tracker, the error on each cluster on which it fails. Findings then has none.
	faults map[object.Ref]string
	// reads is what its script looked at, if that was followed and the script did not fail.
	reads *script.Reads
	// withheld is set if the names in Wants could be a Secret's values.
	withheld bool
	// unserved are the kinds that it selects and the management cluster lacks.
	unserved []string
	// broken are the clusters that it could name if a filter had not broken, each with that failure.
	// brokenAnywhere is set if the script fails on such an object, and so could name any.
	broken         map[object.Ref]*selector.Failed
	brokenAnywhere *selector.Failed
	// unknown is set if it fails for want of values, and excused if that is no fault in this run.
	unknown *unknownVerdict
	excused bool
}

type doubt struct {
	// keys are those in doubt; nil means all.
	keys []string
	// failed tells a fault from a cluster that could not be looked into.
	failed bool
}

// Unsure reports whether it is unknown if the classifier wants a key on a cluster.
func (v *Verdict) Unsure(cluster object.Ref, key string) bool {
	if doubt, doubted := v.doubts[cluster]; doubted {
		return doubt.keys == nil || slices.Contains(doubt.keys, key)
	}
	_, named := v.Wants[cluster]
	return v.Failed && !named
}

// Faulty reports whether the classifier failed, as a whole or on some cluster.
func (v *Verdict) Faulty() bool {
	return v.Failed && !v.excused && !v.Pending || len(v.faults) > 0 || finding.AnyAtLeast(v.Findings, finding.Error)
}

// Errors returns what makes the classifier Faulty.
func (v *Verdict) Errors() (texts []string) {
	for _, found := range slices.Concat(v.Problems, v.Findings) {
		if found.Severity == finding.Error {
			texts = append(texts, found.Message)
		}
	}
	if len(v.faults) > 0 {
		first := slices.MinFunc(slices.Collect(maps.Keys(v.faults)), object.Ref.Compare)
		clusters := phrase.Plural(len(v.faults), "cluster")
		texts = append(texts, fmt.Sprintf("it fails on %s, such as %s: %s", clusters, first, v.faults[first]))
	}
	return texts
}

func (v *Verdict) findings() []finding.Finding {
	if v.Terminating() {
		return nil
	}
	findings := slices.Concat(v.Problems, v.Findings)
	if v.Predicted() {
		found := finding.OwnedBySveltos.New("Sveltos' controller runs it: its labels are predicted, and not written")
		findings = append(findings, found.At(v.Object, ""))
	}
	return findings
}

func (d doubt) equal(other doubt) bool {
	return d.failed == other.failed && slices.Equal(d.keys, other.keys)
}

// brokenFor returns the failure of a filter without which the classifier might want a cluster, or nil.
func (v *Verdict) brokenFor(cluster object.Ref) *selector.Failed {
	if _, named := v.Wants[cluster]; named {
		return nil
	}
	return cmp.Or(v.broken[cluster], v.brokenAnywhere)
}

func (v *Verdict) hasDoubts() bool {
	return v.Failed || len(v.doubts) > 0 || len(v.broken) > 0 || v.brokenAnywhere != nil
}

// selectsEmptyKind reports whether a selector names the kind, and finds no object of it whatever its labels.
func (v *Verdict) selectsEmptyKind(kind string) bool {
	for i, selection := range v.Selections {
		if strings.EqualFold(v.Selectors[i].Query.Kind.String(), kind) && len(selection.Listed) == 0 {
			return true
		}
	}
	return false
}

// mightTake reports whether the classifier could be next in line for a key, were it not for a
// fault or, with orUnseen, for a cluster that it cannot look into.
func (v *Verdict) mightTake(cluster object.Ref, key string, orUnseen bool) bool {
	counts := v.Failed || v.doubts[cluster].failed || orUnseen
	maySet := v.SetsKey(key) || v.Broken() && len(v.Sets) == 0
	return counts && maySet && v.Unsure(cluster, key)
}

// Inputs returns the objects that reached a ManagementClusterClassifier's script.
func (v *Verdict) Inputs() []*object.Object {
	var inputs []*object.Object
	for _, selection := range v.Selections {
		inputs = append(inputs, selection.Matched...)
	}
	return inputs
}

func (v *Verdict) fail(cause finding.Finding) *Verdict {
	v.Failed, v.Findings = true, append(v.Findings, cause)
	return v
}

// lack is fail for a classifier that needs values which the run cannot have.
func (v *Verdict) lack(cause finding.Finding, selections []selector.Selection) *Verdict {
	v.unknown = &unknownVerdict{cause: cause}
	for _, selection := range selections {
		v.unknown.inputs = append(v.unknown.inputs, selection.Candidates...)
	}
	return v.fail(cause)
}

// filterFindings applies the rule on failing filters: some objects are left out with a
// warning, but a filter that fails on all of them says nothing.
func filterFindings(owner *object.Object, selection selector.Selection) []finding.Finding {
	if selection.AllFailed() {
		first := selection.Failed[0]
		found := first.Finding(finding.ClassifierFailed, owner, "fails on every object, such as "+first.Object.String())
		found.Hint = strings.TrimSpace(first.Hint + " Its labels stay here, but Sveltos' controller would find no object and remove them.")
		return []finding.Finding{found}
	}
	var findings []finding.Finding
	for failed := selection.Failed; len(failed) > 0; {
		const mostKindsOfFailure = 10
		first, last := failed[0], len(findings) == mostKindsOfFailure
		var names []string
		failed = slices.DeleteFunc(slices.Clone(failed), func(other selector.Failed) bool {
			same := last || other.Field == first.Field && *other.Error == *first.Error
			if same {
				names = append(names, other.Object.String())
			}
			return same
		})
		findings = append(findings, first.Finding(finding.FilterFailed, owner, "fails on, and leaves out, "+phrase.Some(names)))
	}
	return findings
}
