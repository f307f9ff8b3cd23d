package render

import (
	"errors"
	"maps"
	"strings"
	"sync"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/world"
)

// install renders a chart. Values that are not known go in as text. If the chart fails on them, or
// makes other resources when they are empty, they decide something, and the release is a Gap.
func (a *attempt) install(chart Chart, install Install, patches []api.Patch, output *Output) {
	unknown := openValue(install.Values)
	install.SkipSchemaValidation = install.SkipSchemaValidation || unknown != "" // a marker has the wrong type
	object.EachString(map[string]any(install.Values), "", func(_, text string) {
		install.HasVariables = install.HasVariables || api.HasVariable(text)
	})
	if a.secrets != nil {
		a.chartWords = a.words.Get(chart, func() vocabulary { return vocabularyOf(chart.Texts()) })
	}
	a.renderChart(chart, install, patches, output)
	if output.asksForAPI {
		served := install
		served.AllAPIs = true
		output.withAPIs = a.renderLater(chart, served, patches)
	}
	if chart.TellsUpgrade() {
		upgrade := install
		upgrade.Upgrade = true
		output.asUpgrade = a.renderLater(chart, upgrade, patches)
	}
	if unknown == "" || output.Gap != nil {
		return
	}
	var emptied Output
	install.Values, _ = withoutOpenValues(map[string]any(install.Values)).(map[string]any)
	a.renderChart(chart, install, patches, &emptied)
	decides := emptied.Seen() && !maps.Equal(countKinds(output), countKinds(&emptied))
	if output.Unread || decides {
		gap := gapIn(unknown, Place{})
		if gap.Reason == world.UnknownText {
			gap.Reason = world.UnknownBranch
		}
		*output = Output{Gap: &gap, Failure: a.failure}
	}
}

func (a *attempt) renderLater(chart Chart, install Install, patches []api.Patch) func() *Output {
	return sync.OnceValue(func() *Output {
		output := &Output{}
		install.SkipSchemaValidation = true // the first rendering has checked these values
		a.renderChart(chart, install, patches, output)
		a.protect(output)
		return output
	})
}

func countKinds(output *Output) map[object.Kind]int {
	counts := map[object.Kind]int{}
	for _, r := range output.Resources {
		counts[r.Kind]++
	}
	return counts
}

func (a *attempt) renderChart(chart Chart, install Install, patches []api.Patch, output *Output) {
	manifests, err := chart.Render(a.ctx, install)
	switch {
	case errors.Is(err, ErrRefusedValues):
		output.failOn(err, RefusedValues, Place{Field: ".values"})
	case err != nil && install.HasVariables && api.HasVariable(err.Error()):
		output.Gap = &world.Gap{Reason: world.Variable}
	case err != nil:
		output.failOn(err, BadChart, Place{})
	}
	if err != nil {
		return
	}
	var definitions, templates []piece
	for _, m := range manifests {
		output.asksForAPI = output.asksForAPI || m.AsksForAPI
		if p := (piece{Place: Place{File: m.File}, text: m.Text, rendered: !m.CRDs}); m.CRDs {
			definitions = append(definitions, p)
		} else {
			templates = append(templates, p)
		}
	}
	resources := a.manifestsIn(definitions, output)
	for _, r := range resources {
		r.Kept, r.Unlisted = true, true
	}
	for _, r := range a.manifestsIn(a.patchAll(templates, patches, output), output) {
		r.Kept, r.Unlisted = isKept(r.Content), isHook(r.Content)
		resources = append(resources, r)
	}
	a.place(resources, install.Namespace, output)
}

func isCRDFile(file string) bool {
	return strings.Contains(file, "/crds/") && !strings.Contains(file, "/templates/")
}

func isHook(content object.Fields) bool {
	return content.Get("metadata", "annotations", "helm.sh/hook") != nil
}

func isKept(content object.Fields) bool {
	policy := content.String("metadata", "annotations", "helm.sh/resource-policy")
	return isHook(content) || strings.EqualFold(strings.TrimSpace(policy), "keep")
}

// patchAll patches a release's manifests together. If that fails, it returns them as they are.
func (a *attempt) patchAll(pieces []piece, patches []api.Patch, output *Output) []piece {
	if len(patches) == 0 {
		return pieces
	}
	if a.Kustomize == nil {
		output.Gap = &world.Gap{Reason: world.NoRenderer}
		return nil
	}
	// As Helm does, parse them first, so that kustomize gets no repeated key and no empty document.
	var stream strings.Builder
	for _, r := range a.manifestsIn(pieces, output) {
		stream.WriteString("---\n" + a.toYAML(map[string]any(r.Content)))
		output.Unpatched = append(output.Unpatched, r.Content)
	}
	patched, err := a.Kustomize.PatchAll(a.ctx, stream.String(), patches)
	if err != nil {
		a.failOnPatch(err, patches, func(some []api.Patch) error {
			_, err := a.Kustomize.PatchAll(a.ctx, stream.String(), some)
			return err
		}, output)
		return pieces
	}
	return []piece{{text: patched, rendered: true}}
}
