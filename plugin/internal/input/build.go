package input

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/manifest"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/render"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/world"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/kustomize"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/repo"
)

// claimsOf returns the files and folders that a kustomization includes.
func (s *state) claimsOf(at place, survey *kustomize.Survey) (claimed []claim) {
	listed := map[string]bool{}
	for _, name := range slices.Concat(survey.Resources, survey.Folders) {
		listed[name] = true
	}
	for _, name := range slices.Concat(survey.Paths(), survey.Folders) {
		if name != survey.Folder {
			claimed = append(claimed, claim{key: s.keyOf(at.at(name)), inPlace: listed[name] && repo.Within(survey.Folder, name)})
		}
	}
	return claimed
}

// build returns a kustomization's objects. If it cannot be built, they are those of the files that it lists, and there is a gap.
func (s *state) build(at place, survey *kustomize.Survey) (out output) {
	var err error
	if survey.OnlyLists { // which is faster without kustomize, and keeps each object's exact lines
		out, err = s.listed(at, survey), survey.Err
	} else if out, err = s.built(at, survey); err != nil {
		out = s.listed(at, survey)
	}
	if err != nil {
		out.failure, out.gaps = err, append(out.gaps, s.unbuilt(at, survey, err))
	}
	for i := range out.items {
		out.items[i].labelled = survey.Labels
	}
	out.claims = append(s.claimsOf(at, survey), claim{key: s.keyOf(at)})
	return out
}

func (s *state) listed(at place, survey *kustomize.Survey) output {
	files := make([]place, len(survey.Resources))
	for i, name := range survey.Resources {
		files[i] = at.at(name)
	}
	return s.readFiles(files)
}

func (s *state) built(at place, survey *kustomize.Survey) (out output, err error) {
	resources, err := s.run(at, survey)
	if err != nil {
		return out, err
	}
	files := make([]*manifest.File, len(resources))
	for i, resource := range resources {
		files[i] = &manifest.File{Name: s.name(at) + " (as built)", Data: []byte(resource.YAML)}
	}
	manifest.Parse(files...)
	for i, file := range files {
		source := at.at(path.Join(survey.Folder, resources[i].File))
		one := outputOf(file, s.keyOf(source), false)
		for _, it := range one.items {
			it.Origin.File, it.Origin.Locator = s.name(source), sourceLocator{it.Ref, s, source}
		}
		out.add(one)
	}
	return out, nil
}

// inputsOf returns a digest of all that a build reads. It is the same for a copy of the files in another folder.
func inputsOf(at place, survey *kustomize.Survey) string {
	digests, specs := map[string]string{}, survey.Specs()
	for _, name := range survey.Paths() {
		below, _ := filepath.Rel(survey.Folder, name)
		spec, isReplaced := specs[name]
		if !isReplaced {
			spec = at.files.Digest(name)
		}
		digests[below] = spec
	}
	return object.Digest(digests, survey.Restricted)
}

func (r *reader) run(at place, survey *kustomize.Survey) ([]kustomize.Resource, error) {
	if survey.Err != nil {
		return nil, survey.Err
	}
	return r.builds.Try(inputsOf(at, survey), func() ([]kustomize.Resource, error) { return r.kustomize.Run(r.ctx, survey) })
}

// needsMore reports whether a build would work with the network or another program.
func needsMore(err error) bool {
	return errors.Is(err, render.ErrRemote) || errors.Is(err, kustomize.ErrPlugin)
}

func (s *state) unbuilt(at place, survey *kustomize.Survey, err error) gap {
	g := gap{
		Gap:    world.Gap{Reason: world.UnbuiltFolder, Subject: s.keyOf(at), Detail: err.Error(), Inputs: inputsOf(at, survey)},
		broken: !needsMore(err), asListed: survey.AsListed,
	}
	g.File = s.name(at.at(cmp.Or(kustomize.FileIn(at.files, at.path), at.path)))
	if fault, placed := errors.AsType[*kustomize.FileError](err); placed {
		g.File, g.Detail = s.name(at.at(fault.File)), fault.Err.Error()
	}
	if survey.OnlyLists { // the files that it lists are as they are, whatever the remote parts hold
		g.Inputs = object.Digest(survey.Remote)
	}
	paths := survey.Paths()
	for _, name := range slices.Concat(paths, []string{survey.Folder}) {
		g.covers = append(g.covers, s.keyOf(at.at(name)))
	}
	g.matters = func(r *relevance) bool {
		return slices.ContainsFunc(survey.Remote, mayHoldProfiles) ||
			slices.ContainsFunc(paths, func(name string) bool {
				if chart := at.at(name); chart.isFolder() {
					return s.topicsBelow(chart).has(sveltosObjects)
				}
				text := at.at(name).text()
				return r.mentionedIn(text) || !survey.AsListed && r.appliedBy(text)
			})
	}
	return g
}

// mayHoldProfiles tells a remote base, which may be anything, from one file, such as the manifest of another project's release.
func mayHoldProfiles(address string) bool {
	address, _, _ = strings.Cut(strings.ToLower(address), "?")
	return !manifest.HasManifestExtension(address) || strings.Contains(address, "sveltos") || strings.Contains(address, "profile")
}

// buildError words why a kustomization that was named cannot be built.
func (s *state) buildError(at place, err error) error {
	text := err.Error()
	if fault, placed := errors.AsType[*kustomize.FileError](err); placed {
		text = s.name(at.at(fault.File)) + ": " + fault.Err.Error()
	}
	if needsMore(err) {
		text += ", which -k does not use; build it yourself and pipe it in: kustomize build … | kubectl sveltos … -f -"
	}
	return fmt.Errorf("kustomization %s: %s", s.name(at), text)
}

// buildAsItIs returns a kustomization's output as one file.
func (r *reader) buildAsItIs(written string) (*manifest.File, error) {
	s := r.newState(nil, []string{written})
	at := r.locate(s.given[0].absolute)
	if !at.isFolder() {
		return nil, notAFolder(s.given[0])
	}
	survey := kustomize.Request{Files: at.files, Folder: at.path, AsInput: true, Restricted: true}.Survey()
	resources, err := r.run(at, survey)
	if err != nil {
		return nil, s.buildError(at, err)
	}
	texts := make([]string, len(resources))
	for i, resource := range resources {
		texts[i] = resource.YAML
	}
	file := &manifest.File{Name: written + " (as built)", Data: []byte(strings.Join(texts, "---\n"))}
	manifest.Parse(file)
	if objects := file.Objects(); len(objects) == len(resources) {
		for i, o := range objects {
			source := at.at(path.Join(survey.Folder, resources[i].File))
			o.Origin.File, o.Origin.Locator = s.name(source), sourceLocator{o.Ref, s, source}
		}
	}
	return file, nil
}

// sourceLocator finds a built object's fields in its source file, which is parsed only if asked.
type sourceLocator struct {
	built  object.Ref
	state  *state
	source place
}

func (l sourceLocator) Line(field string, textLine int) int {
	var best *object.Object // kustomize may have added a prefix and a suffix to the name
	for _, it := range l.state.readFile(l.source).items {
		isCloser := best == nil || len(it.Name) > len(best.Name) || it.Ref == l.built
		if it.Kind == l.built.Kind && strings.Contains(l.built.Name, it.Name) && isCloser {
			best = it.Object
		}
	}
	if best == nil {
		return 0
	}
	return best.Origin.Line(field, textLine)
}

// patchesIn returns the patches of a Flux Kustomization or an Application as kustomize's.
func patchesIn(fields object.Fields) []types.Patch {
	decoded, _ := api.Decode[kustomize.Spec](object.Fields{"patches": fields["patches"]}) // the server refuses another shape
	return decoded.Patches
}
