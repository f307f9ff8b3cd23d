package input

import (
	"cmp"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/manifest"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/render"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/world"
)

const chartFile = "Chart.yaml"

// chartsOwn are the files that speak of values, and that nobody installs a chart with.
var chartsOwn = []string{"values.yaml", "values.schema.json"}

// renderChart returns the objects of a chart in the repository. One that speaks of nothing that matters is only claimed.
func (s *state) renderChart(at place, install render.Install, valuesErr error) (out output) {
	values, _ := json.Marshal(install.Values)
	parts, topics := partsOf(at), topicsOf(values)
	for _, part := range parts {
		out.claims, topics = append(out.claims, claim{key: s.keyOf(part.place), deep: true}), topics|s.topicsBelow(part.place)
	}
	if !topics.has(sveltos | appliers | holderKinds) {
		return out
	}
	unbuilt := func(why, inputs string) []gap {
		g := world.Gap{Reason: world.UnbuiltFolder, Subject: s.keyOf(at), Detail: why, File: s.name(at.join(chartFile)), Inputs: inputs}
		return []gap{{Gap: g, covers: []string{s.keyOf(at)}, matters: func(*relevance) bool { return topics.has(sveltos) }}}
	}
	metadata, remote := s.withoutRemote(at, install.Values)
	manifests, err := s.manifestsOf(parts, metadata, install)
	if err = cmp.Or(valuesErr, err); err != nil {
		out.failure, out.gaps = err, unbuilt(err.Error(), object.Digest(parts.digests(), install))
		return out
	}
	if metadata != nil {
		out.gaps = unbuilt("a dependency is not in charts/, so it needs the network", remote)
	}
	for _, m := range manifests {
		_, below, _ := strings.Cut(m.File, "/")
		file := manifest.Found(s.name(parts.fileAt(below)), []byte(m.Text))
		manifest.Parse(file)
		out.add(outputOf(file, s.keyOf(parts.fileAt(below)), false))
	}
	out.gaps = append(out.gaps, s.lookupGaps(at, out.items, install)...)
	return out.inNamespace(install.Namespace)
}

// lookupGaps returns a gap for each template of Sveltos' objects that gives none, and may give some once it can look into the cluster.
func (s *state) lookupGaps(chart place, rendered []item, install render.Install) (gaps []gap) {
	files, _ := s.filesBelow(chart.join("templates"), everyFolder)
	for _, file := range files {
		gives := func(it item) bool { return it.file == s.keyOf(file) && isSveltos(it.Kind) }
		if s.topicsBelow(file).has(sveltosObjects) && holdsAny(file.text(), "lookup ") && !slices.ContainsFunc(rendered, gives) {
			g := s.fileGap(file, "what it gives depends on a lookup in the management cluster")
			g.Inputs, g.mayCome = object.Digest(g.Inputs, install.Values), true
			gaps = append(gaps, g)
		}
	}
	return gaps
}

func (s *state) manifestsOf(parts chartParts, metadata []byte, install render.Install) ([]render.Manifest, error) {
	files, folder, err := parts.together(metadata)
	if err != nil {
		return nil, err
	}
	loaded, err := s.helm.Load(files, folder)
	if err != nil {
		return nil, err
	}
	// A schema could only hide the objects, and so could a test for Sveltos' CRDs, which a management cluster has.
	install.SkipSchemaValidation, install.AllAPIs = true, true
	return loaded.Render(s.ctx, install)
}

// unclaimedChart renders a chart whose templates hold Sveltos' objects or appliers, with its own values. Whoever
// installs it may give others, so a template that gives nothing here is a gap, and so is any other file of values.
func (s *state) unclaimedChart(at place) (out output) {
	var topics topics
	for _, part := range partsOf(at) {
		topics |= s.topicsBelow(part.join("templates")) | s.topicsBelow(part.join("charts"))
	}
	if topics.has(sveltosObjects | appliers) {
		install := render.Install{Namespace: "default", Name: "release"}
		if !topics.has(profiles | appliers) { // charts of clusters each name theirs after the release, and must not seem to disagree
			install.Name = normalized(path.Base(s.keyOf(at)))
		}
		out = s.renderChart(at, install, nil)
		out.claims = nil
	}
	if out.failure != nil || !topics.has(sveltosObjects|holderKinds) {
		return out
	}
	rendered := map[string]bool{}
	for _, it := range out.items {
		rendered[it.file] = true
	}
	files, _ := s.filesBelow(at, everyFolder)
	for _, file := range files {
		below := strings.TrimPrefix(file.path, at.path+"/")
		switch {
		case !manifest.HasManifestExtension(below) || rendered[s.keyOf(file)]:
		case strings.HasPrefix(below, "templates/"):
			g := s.fileGap(file, "nothing here says with which values the chart is installed, and so what this template gives")
			g.mayCome, g.matters = true, func(r *relevance) bool { return r.mentionedIn(file.text()) }
			out.gaps = append(out.gaps, g)
		case topics.has(sveltosObjects) && strings.Contains(below, "values") && !slices.Contains(chartsOwn, path.Base(below)):
			out.gaps = append(out.gaps, s.fileGap(file, "nothing here says whether the chart is installed with these values"))
		}
	}
	return out
}

func (s *state) fileGap(file place, why string) gap {
	unseen := world.Gap{Reason: world.UnbuiltFolder, Subject: s.keyOf(file), Detail: why, File: s.name(file), Inputs: file.digest()}
	return gap{Gap: unseen, quiet: true}
}
