package render

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/marker"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/world"
)

// chartSource reads a repositoryURL of the form gitrepository://NAMESPACE/NAME/PATH.
func chartSource(address string) (source api.Reference, folder string, is bool) {
	scheme, rest, _ := strings.Cut(address, "://")
	steps := append(strings.SplitN(rest, "/", 3), "", "")
	for _, kind := range api.FluxSourceKinds {
		if strings.EqualFold(scheme, kind.Name) {
			return api.Reference{Kind: kind.Name, Namespace: steps[0], Name: steps[1]}, cleanPath(steps[2]), true
		}
	}
	return api.Reference{}, "", false
}

// chart is the first stage of a release. stored is its entry, with the fields that written lacks.
func (a *attempt) chart(written api.HelmChart, stored object.Fields) {
	a.Feature, a.Written = api.Helm, "release "+written.Release()
	entry := a.expandChart(written)
	a.Name = "release " + entry.Release()
	a.Release = &Release{
		Namespace: entry.ReleaseNamespace, Name: entry.ReleaseName,
		Chart: path.Base(entry.ChartName), Version: entry.ChartVersion, Uninstall: entry.Uninstalls(),
		Reuse: reuseOf(stored.Map("options", "upgradeOptions")),
	}
	if !a.known(entry.HelmChartAction, Place{Field: ".helmChartAction"}) {
		a.dependsOn(entry.HelmChartAction)
	}
	identity := ""
	if a.stopped() { // which chart or release it is may be open
		identity = digest(a.decides...)
	}
	a.uses(a.Name, fmt.Sprint(entry.Uninstalls()))
	if entry.Uninstalls() {
		return
	}
	load, revision := a.findChart(entry, stored)
	unseen := a.gap
	a.gap = nil
	a.Release.Values = a.chartValues(written, entry)
	a.Release.SecretValues = a.hidden
	patches := a.patches()
	a.harmless = true
	a.Release.KubeVersion = a.note(world.Key{Part: world.ClusterVersion})
	a.harmless = false
	install := Install{
		Namespace: entry.ReleaseNamespace, Name: entry.ReleaseName, Values: a.Release.Values, KubeVersion: a.Release.KubeVersion,
		SkipSchemaValidation: stored.Bool("options", "skipSchemaValidation"),
	}
	a.Release.Lineage = digest(identity, a.Release.Chart, revision, a.reshapes)
	a.dependsOn(a.Release.Lineage, entry.ChartVersion, written.Values)
	a.uses(a.Release.Lineage, entry.RepositoryURL, entry.ChartVersion, object.Digest(install), object.SemanticHash(stored["options"]))
	if a.gap = cmp.Or(unseen, a.gap); load == nil {
		return
	}
	// A marker cannot be followed through a chart, so a Secret's real values are better.
	if unknown := marker.Find(map[string]any(install.Values)); unknown != "" && a.hidSecret {
		a.cannotSee(gapIn(unknown, Place{}))
	}
	skipsCRDs, skipsTests := stored.Bool("options", "skipCRDs"), !stored.Bool("options", "runTests")
	a.finish = func(output *Output) {
		switch chart, err := load(); {
		case errors.Is(err, ErrNotAtHand):
			output.Gap = &world.Gap{Reason: world.ChartNotAtHand, Subject: strings.TrimSpace(a.Release.Chart + " " + entry.ChartVersion)}
			if err != ErrNotAtHand { //nolint:errorlint // more words are the reason why it could not be fetched
				output.Gap.Detail = err.Error()
			}
		case errors.Is(err, ErrNoSuchVersion):
			output.failOn(err, MissingVersion, Place{Field: ".chartVersion"})
		case err != nil:
			output.failOn(err, BadChart, Place{})
		case output.Gap == nil:
			a.install(chart, install, patches, output)
			output.Resources = slices.DeleteFunc(output.Resources, func(r *Resource) bool {
				isTest := strings.HasPrefix(r.Content.String("metadata", "annotations", "helm.sh/hook"), "test")
				return skipsCRDs && isCRDFile(r.Place.File) || skipsTests && isTest
			})
		}
	}
}

// expandChart runs the templates in the fields that say which chart and release it is. One that gives nothing stays as written.
func (a *attempt) expandChart(chart api.HelmChart) api.HelmChart {
	for _, field := range []struct {
		name string
		text *string
	}{
		{".releaseNamespace", &chart.ReleaseNamespace}, {".releaseName", &chart.ReleaseName}, {".repositoryURL", &chart.RepositoryURL},
		{".repositoryName", &chart.RepositoryName}, {".chartName", &chart.ChartName}, {".chartVersion", &chart.ChartVersion},
	} {
		if text, ok := a.fieldText(*field.text, Place{Field: field.name}); ok {
			*field.text = text
		}
	}
	return chart
}

// findChart returns how to load the chart, or nil, and a digest of the source that it is in, if it is.
func (a *attempt) findChart(entry api.HelmChart, stored object.Fields) (load func() (Chart, error), revision string) {
	source, folder, isSource := chartSource(entry.RepositoryURL)
	if !isSource {
		address := ChartAddress{
			Repository: entry.RepositoryURL, Name: strings.TrimPrefix(entry.ChartName, entry.RepositoryName+"/"),
			Version: entry.ChartVersion, PlainHTTP: stored.Bool("registryCredentialsConfig", "plainHTTP"),
		}
		return func() (Chart, error) {
			if text := fmt.Sprint(address); a.Helm == nil || marker.In(text) || api.HasVariable(text) || strings.Contains(text, "{{") {
				return nil, ErrNotAtHand
			}
			return a.Helm.Find(a.ctx, address)
		}, ""
	}
	a.Release.Chart = path.Base(folder)
	first := len(a.decides)
	ref, resolved := a.resolve(patternOf(source, ""), Place{Field: ".repositoryURL"})
	var tree world.Tree
	if resolved && a.known(folder, Place{Field: ".repositoryURL"}) {
		_, tree = a.source(ref, folder)
	} else {
		a.note(world.Key{Part: world.Files, Object: ref, Path: FixedPrefix(marker.Replace(folder, "{}"))})
	}
	revision = digest(append([]string{folder}, a.decides[first:]...)...)
	switch {
	case a.gap != nil && a.gap.Reason == world.UnknownSource:
		a.gap = &world.Gap{Reason: world.ChartNotAtHand, Subject: ref.String() + ":" + folder}
	case a.gap != nil:
	case tree == nil:
		a.fail(MissingObject, Place{Field: ".repositoryURL"}, "%s does not exist", ref)
	case tree.Digest(folder) == "":
		a.fail(MissingPath, Place{Field: ".repositoryURL"}, "%s has no path %s", ref, folder)
	case a.Helm == nil:
		a.cannotSee(world.Gap{Reason: world.NoRenderer})
	default:
		return func() (Chart, error) {
			return a.charts.Try(folder+tree.Digest(folder), func() (Chart, error) { return a.Helm.Load(tree, folder) })
		}, revision
	}
	return nil, revision
}
