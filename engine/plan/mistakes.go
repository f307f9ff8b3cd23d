package plan

import (
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/inventory"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/render"
)

// reportMistakes adds what lint finds in the content that changes, and did not find before.
func (s *step) reportMistakes() {
	for _, t := range s.touched {
		switch s.after.Fates[t.Ref] {
		case inventory.Applied:
			s.findings = append(s.findings, s.linter.Brought(s.ctx, t.Ref, s.before, s.after)...)
		case inventory.Frozen:
			s.reportUnappliedFailures(t)
		}
	}
	for _, change := range s.changes {
		for _, detail := range change.Details {
			if detail.Reason == DeletedWith && detail.Other.Kind == api.CRD {
				s.reportLostCRD(change, detail)
			}
		}
	}
}

// reportUnappliedFailures warns of content that breaks in a profile whose edits Sveltos does not apply to this cluster.
func (s *step) reportUnappliedFailures(t touch) {
	if t.before == nil || t.after == nil || t.now == nil {
		return
	}
	for _, unit := range t.after.Units {
		if inventory.FailsAnew(unit, t.before.Units) {
			found := unit.Output().Failure.Finding(s.ctx, s.After.World, t.now.Object, unit).As(finding.Warning)
			found.Hint = "The profile's syncMode keeps the edit from this cluster, but a new cluster would get it."
			s.findings = append(s.findings, found)
		}
	}
}

// reportLostCRD warns of a profile that still applies resources whose CRD is deleted. Something outside Sveltos may install it again.
func (s *step) reportLostCRD(change Change, lost Detail) {
	if change.After == nil || s.after.Fates[change.After.Ref] != inventory.Applied || s.deploysLater(lost.Other) {
		return
	}
	found := finding.MissingCRD.New("it still deploys %s, whose CRD %s is deleted", phrase.Some(Texts(lost.Resources)), lost.Other.Name)
	s.findings = append(s.findings, found.As(finding.Warning).At(change.After.Object, "").
		Hinting("Sveltos fails on those resources from then on. Keep the CRD, or take them out first."))
}

// deploysLater reports whether a profile that changes has a resource afterwards.
func (s *step) deploysLater(resource object.Ref) bool {
	holds := func(unit *render.Unit) bool {
		return slices.ContainsFunc(unit.Output().Resources, func(r *render.Resource) bool { return r.Ref == resource })
	}
	return slices.ContainsFunc(s.touched, func(t touch) bool {
		later := s.after.Deployments[t.Ref]
		return later != nil && slices.ContainsFunc(later.Units, holds)
	})
}
