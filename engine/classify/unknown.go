package classify

import (
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

// unknownVerdict is that of a sound classifier which needs values that this run cannot have, such as a Secret's.
type unknownVerdict struct {
	cause finding.Finding
	// inputs are those of its objects that could be read.
	inputs []*object.Object
}

// toleratesUnknown reports whether the run can go on with the fleet's own labels where it lacks values.
func (r *run) toleratesUnknown() bool { return r.options.Guard == nil && r.input.HasFleet }

// excuse turns the failure of a classifier that lacks values into what it means for a plan: nothing,
// if neither the classifier nor its objects change, and otherwise an unknown outcome.
func (r *run) excuse(v *Verdict) *Verdict {
	if v.unknown == nil || !r.toleratesUnknown() {
		return v
	}
	cause := v.unknown.cause
	found := finding.UnknownOutcome.New("its labels are not known, and it or its objects change: %s", cause.Message)
	if v.Installed() && !v.Edited() && r.sameAsEarlier(v) {
		found = finding.NotObserved.New("its labels are taken as the fleet has them: %s", cause.Message)
	}
	excused := *v
	excused.excused = true
	excused.Findings = []finding.Finding{found.At(v.Object, cause.Field).Hinting(cause.Hint)}
	return &excused
}

func (r *run) sameAsEarlier(v *Verdict) bool {
	if r.options.Earlier == nil {
		return true
	}
	earlier := r.options.Earlier.Verdict(v.Owner)
	return earlier != nil && earlier.unknown != nil && !earlier.Edited() &&
		slices.EqualFunc(earlier.unknown.inputs, v.unknown.inputs, func(a, b *object.Object) bool {
			return a == b || object.Equivalent(a.Content, b.Content)
		})
}
