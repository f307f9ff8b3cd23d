package lint

import (
	"context"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/render"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/rollout"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/world"
)

// mistake is a finding on a profile's content, before its file and line are looked up.
type mistake struct {
	finding.Finding
	profile *rollout.Profile
	unit    *render.Unit
	place   render.Place
	// text is the message without the unit and the place, and about tells apart the mistakes of one place.
	text, about string
	// failure is set for one that rendering found.
	failure *render.Failure
}

func newMistake(code finding.Code, p *rollout.Profile, unit *render.Unit, place render.Place, text string) mistake {
	return mistake{Finding: place.Say(code, unit, text), profile: p, unit: unit, place: place, text: text}
}

// identity is the same for one mistake on all clusters, and in all profiles that share its text.
type identity struct {
	code  finding.Code
	place render.Place
	about string
}

func (m mistake) identity() identity {
	return identity{m.Code, m.place.Of(m.profile.Ref, m.unit), m.about}
}

func (m mistake) locate(ctx context.Context, in *world.World) finding.Finding {
	return m.place.Locate(ctx, in, m.Finding, m.profile.Object, m.unit)
}

// inUnit returns the mistakes of one release or reference that do not depend on what else its cluster has.
func (c *Content) inUnit(p *rollout.Profile, unit *render.Unit) []mistake {
	mistakes := chartVersion(p, unit)
	badVersion := mistakes != nil && mistakes[0].Severity == finding.Error
	output := unit.Output()
	for _, failure := range output.Mistakes() {
		if badVersion && failure.Reason == render.MissingVersion {
			continue
		}
		found := mistake{Finding: failure.Unplaced(unit), profile: p, unit: unit, place: failure.Place, text: failure.Text}
		found.failure = &failure
		if found.about = string(failure.Reason) + failure.Missing; failure.Slip || failure.Reason == render.UnknownRoot {
			found.about += failure.Text
		}
		mistakes = append(mistakes, found)
	}
	for _, r := range output.Resources {
		if !render.IsBuiltin(r.Kind) || c.Renderer.Builtin == nil {
			continue
		}
		// Clusters share most resources, and most have no fault.
		schema := c.builtin(r.APIVersion, r.Kind.Name)
		if !c.isValid.Get(r.Content.Address(), func() bool { return c.invalidFields(p, applied{r, unit}, schema) == nil }) {
			mistakes = append(mistakes, c.invalidFields(p, applied{r, unit}, schema)...)
		}
	}
	return mistakes
}

// customResources returns those among a unit's that need a CRD, and adds its own CRDs to crds.
func customResources(unit *render.Unit, crds definitions) (custom []applied) {
	for _, r := range unit.Output().Resources {
		if crds.add(r.Content, unit.Local); !render.IsBuiltin(r.Kind) {
			custom = append(custom, applied{r, unit})
		}
	}
	return custom
}
