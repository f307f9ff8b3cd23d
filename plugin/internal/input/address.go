package input

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/world"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/repo"
)

const tags = "refs/tags/"

var gitRepository = object.Kind{Group: api.FluxSourceGroup, Name: "GitRepository"}

// address is where a Flux source or an Application takes its files from.
type address struct {
	// ref is not set for an Application.
	ref object.Ref
	// url is "" if it is not known.
	url string
	// pin is the tag or commit that it stays at, or "".
	pin string
	// location is a digest of all that says where the files come from.
	location string
	// paths are what is read from it. They tell whether it is this repository where its URL does not.
	paths []string
	// mayBeRoot is set if reading the root of the repository is a sign of that too.
	mayBeRoot bool
}

// located is what is known of the files at an address.
type located struct {
	// place is the root of the files. Its tree is nil if there is none.
	place
	certainty
	// exact is set if the files are those of the revision that the address names, and would be for any other.
	exact bool
}

type certainty int

const (
	elsewhere certainty = iota
	// perhapsHere is for another URL, whose paths this repository has too. One may be a fork or a mirror of the other.
	perhapsHere
	// otherRevision is for this repository at a tag or commit that is not at hand. The place is the state's own.
	otherRevision
	here
)

func addressOf(ref object.Ref, source *object.Object, paths ...string) address {
	a := address{ref: ref, paths: paths}
	if source == nil {
		return a
	}
	spec := source.Content.Map("spec")
	a.url = spec.String("url")
	// This is Flux's order of precedence. A range of versions is a pin that no repository has.
	wanted := spec.Map("ref")
	branch, namesBranch := strings.CutPrefix(wanted.String("name"), "refs/heads/")
	switch {
	case wanted.String("commit") != "":
		a.pin = wanted.String("commit")
	case namesBranch:
	case wanted.String("name") != "":
		a.pin = wanted.String("name")
	case wanted.String("semver") != "":
		a.pin = "refs/semver/" + wanted.String("semver")
	case wanted.String("tag") != "":
		a.pin = tags + wanted.String("tag")
	default:
		branch = cmp.Or(wanted.String("branch"), "master")
	}
	location := []any{cmp.Or(repo.Canonical(a.url), a.url), cmp.Or(a.pin, branch), wanted["digest"], wanted["semverFilter"]}
	for _, field := range []string{"include", "layerSelector", "bucketName", "endpoint", "prefix"} {
		location = append(location, spec[field])
	}
	a.location = object.SemanticHash(location)
	return a
}

// resolve finds the files at an address.
func (s *state) resolve(a address) located {
	mapped, isMapped := s.mapped[a.ref]
	if !isMapped || mapped.yields {
		if found := s.detect(a); !isMapped || found.certainty >= otherRevision {
			return found
		}
	}
	return located{mapped.place, here, mapped.paired}
}

func (s *state) detect(a address) located {
	if len(s.tops()) == 0 {
		return located{}
	}
	top, hasPaths := s.topWith(a)
	var remotes []string
	url := repo.Canonical(a.url)
	if top.git != nil && url != "" && !api.HasVariable(a.url) {
		remotes = top.git.Remotes()
	}
	isGit := a.ref.Kind == gitRepository || a.ref == object.Ref{}
	switch {
	case isGit && len(remotes) > 0 && (slices.Contains(remotes, url) || s.isBootstrapped(url)):
		if outermost := s.tops()[0]; outermost.path == "." {
			top = outermost
		}
	case !hasPaths:
		return located{}
	case !isGit || len(remotes) > 0:
		return located{place: top, certainty: perhapsHere}
	}
	if a.pin == "" {
		return located{place: top, certainty: here}
	}
	if top.git != nil {
		if pinned, err := atRevision(top.git, a.pin); err == nil {
			return located{pinned.at(top.path), here, true}
		}
	}
	return located{place: top, certainty: otherRevision}
}

// topWith returns the folder that has one of an address's paths in either state, or else the outermost.
func (s *state) topWith(a address) (top place, found bool) {
	for i, top := range s.tops() {
		for _, written := range a.paths {
			if top.has(written) || s.other != nil && i < len(s.other.tops()) && s.other.tops()[i].has(written) {
				return top, true
			}
		}
	}
	for _, top := range s.tops() {
		if a.mayBeRoot && slices.ContainsFunc(s.given, func(g given) bool { return g.absolute == top.onDisk() }) {
			return top, true
		}
	}
	return s.tops()[0], false
}

// has reports whether a folder has a path other than itself.
func (p place) has(written string) bool {
	fixed := repo.Under(".", open.ReplaceAllString(written, ""))
	return fixed != "." && slices.ContainsFunc(p.matching(written), place.exists)
}

// reach returns the root of the files that an applier reads at a path, and the gaps that come with that.
// found.tree is nil if they are not here. The files of another revision are taken for those that are here.
func (s *state) reach(it item, a address) (found located, out output) {
	found = s.resolve(a)
	root := found.place
	moves := gapAt(it, world.RemoteContent, "its source moves to a revision or a place that is not at hand", a.location)
	moves.Subject += " " + strings.Join(a.paths, " ")
	moves.mayCome, moves.mayGo, moves.quiet = true, true, true
	moves.here, moves.exact = found.certainty == here, found.exact || a.location == "" // no object says where it is
	moves.matters = func(*relevance) bool { return root.tree != nil && s.mayLead(root, a.paths) }
	out.gaps = []gap{moves}
	if found.certainty == perhapsHere {
		const why = "its URL is no Git remote, but this repository has its path; if it is this one, give --source"
		out.add(s.notFollowed(it, root, a.paths, why))
	}
	if found.certainty < otherRevision {
		found.tree = nil
	}
	return found, out
}

// mayLead reports whether one of some paths holds Sveltos' objects or appliers.
func (s *state) mayLead(root place, paths []string) bool {
	holds := func(at place) bool { return s.topicsFrom(at).has(sveltosObjects | appliers) }
	return slices.ContainsFunc(paths, func(written string) bool { return slices.ContainsFunc(root.matching(written), holds) })
}

// notFollowed returns the gap of an applier that may read some paths, if those may lead to Sveltos' objects.
func (s *state) notFollowed(it item, root place, paths []string, why string) (out output) {
	if !s.mayLead(root, paths) {
		return out
	}
	g := gapAt(it, world.RemoteContent, why, withoutTiming(it.Content.Map("spec")))
	g.mayCome, g.quiet = true, true
	out.gaps = []gap{g}
	for _, written := range paths {
		for _, at := range root.matching(written) {
			out.unfollowed = append(out.unfollowed, s.keyOf(at))
		}
	}
	return out
}

// withoutTiming returns an applier's spec without what only says when it acts, and what it waits for.
func withoutTiming(spec object.Fields) object.Fields {
	for _, field := range strings.Fields("dependsOn healthCheckExprs healthChecks interval retryInterval syncPolicy timeout wait") {
		spec = spec.With(nil, field)
	}
	return spec
}
