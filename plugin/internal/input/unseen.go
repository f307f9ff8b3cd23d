package input

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/world"
)

// These are the gaps of things that may put Sveltos' objects on a management cluster in a way that is not followed.
// Adding one loses nothing.

// remoteChart returns the gap of a release whose chart is not read. Its values may hold Sveltos' objects, as in a list of
// extra manifests, or it may be the published copy of a chart here that does. given is all that says what the values are.
func (s *state) remoteChart(release item, name string, given ...any) (out output) {
	spec, _ := json.Marshal(release.Content["spec"])
	isPublished := func(c *candidate) bool {
		return path.Base(c.key) == path.Base(name) && s.topicsBelow(c.at.join("templates")).has(sveltosObjects)
	}
	var g gap
	switch {
	case topicsOf(spec).has(sveltosObjects):
		g = gapAt(release, world.UnbuiltFolder, "its values hold Sveltos' objects, and its chart is not in this repository", spec)
	case name != "" && slices.ContainsFunc(s.charts, isPublished):
		g = gapAt(release, world.UnbuiltFolder,
			"its chart may be a copy of the one in this repository, which holds Sveltos' objects", given...)
		g.quiet = true
	default:
		return out
	}
	g.mayCome = true
	return output{gaps: []gap{g}}
}

// embedding returns an applier for an object of another program that holds a profile, such as a ResourceSet. Otherwise it returns nil.
func embedding(it item) *applier {
	if it.Kind.Group == "" || it.Kind == api.CRD || isSveltos(it.Kind) || !holdsProfile(it.Content["spec"]) {
		return nil
	}
	g := gapAt(it, world.Generator, "it changes, and holds a profile, and what its kind does with that is not followed", it.Content["spec"])
	g.mayCome, g.quiet = true, true
	return &applier{output: output{gaps: []gap{g}}}
}

// holdsProfile tells a manifest, at any depth, from a reference to a profile, which has no spec.
func holdsProfile(value any) bool {
	switch typed := value.(type) {
	case string:
		return strings.Contains(typed, "apiVersion: "+api.ConfigGroup+"/")
	case []any:
		return slices.ContainsFunc(typed, holdsProfile)
	case map[string]any:
		for _, child := range typed {
			if holdsProfile(child) {
				return true
			}
		}
		return typed["spec"] != nil && strings.HasPrefix(object.Fields(typed).String("apiVersion"), api.ConfigGroup+"/")
	}
	return false
}

// unreadFile returns the gap of a file that is passed over, if it may give Sveltos' objects.
func (s *state) unreadFile(at place) (out output) {
	why, wanted := "it is in a hidden folder; name that with -f if it is applied", sveltosObjects|appliers
	if isForAnotherTool(at.path) {
		why, wanted = "it is for another tool, which is not run", sveltosObjects
	}
	if s.topicsBelow(at).has(wanted) {
		g := s.fileGap(at, why)
		g.Reason, g.mayCome = world.UnreadableFile, true
		out.gaps = []gap{g}
	}
	return out
}

// inclusions returns an applier whose gap covers the repositories that a GitRepository includes, or nil if there are none.
func (f follower) inclusions(it item) *applier {
	var inputs []any
	for _, include := range it.Content.Maps("spec", "include") {
		ref, source := f.fluxSource(include.Map("repository").With(gitRepository.Name, "kind"), it.Namespace)
		address := f.addressOf(ref, source, include.String("fromPath"))
		inputs = append(inputs, address.location)
		if found := f.resolve(address); found.tree != nil {
			inputs = append(inputs, found.under(include.String("fromPath")).digest())
		}
	}
	if inputs == nil {
		return nil
	}
	g := gapAt(it, world.RemoteContent, "what it includes from another source changes, which is not followed", inputs...)
	g.mayCome, g.mayGo, g.quiet = true, true, true
	g.matters = func(r *relevance) bool { return r.isNamed(it.Ref) }
	return &applier{output: output{gaps: []gap{g}}}
}
