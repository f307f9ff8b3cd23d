package input

import (
	"path"
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/repo"
)

// fluxSystem is the name, the namespace and the folder of the source and the Kustomization that `flux bootstrap` commits.
const fluxSystem = "flux-system"

// findBootstraps notes the URLs that `flux bootstrap` wrote. It commits them to the repository that they name,
// so they tell that this is that repository, or a fork or mirror of it, whatever the remotes are.
func (s *state) findBootstraps() {
	s.bootstraps = map[string]string{}
	for _, c := range s.candidates {
		if c.sort != plainFile || c.at.tree == nil || path.Base(path.Dir(c.at.path)) != fluxSystem {
			continue
		}
		source, sync := c.fluxSystem(gitRepository), c.fluxSystem(fluxKustomization)
		if source == nil || sync == nil || sync.Content.String("spec", "sourceRef", "name") != fluxSystem {
			continue
		}
		appliesItself := func(top place) bool {
			return top.under(sync.Content.String("spec", "path")).join(fluxSystem).path == path.Dir(c.at.path)
		}
		if slices.ContainsFunc(s.tops(), appliesItself) {
			s.bootstraps[c.key] = source.Content.String("spec", "url")
		}
	}
}

func (c *candidate) fluxSystem(kind object.Kind) *object.Object {
	for _, it := range c.items {
		if it.Ref == (object.Ref{Kind: kind, Namespace: fluxSystem, Name: fluxSystem}) {
			return it.Object
		}
	}
	return nil
}

// isBootstrapped reports whether Flux was bootstrapped from a Canonical URL.
func (s *state) isBootstrapped(url string) bool {
	for _, written := range s.bootstraps {
		if repo.Canonical(written) == url {
			return true
		}
	}
	return false
}

// addressOf gives an earlier source the URL to which the repository was renamed: that of a remote, which its bootstrap has now.
func (s *state) addressOf(ref object.Ref, source *object.Object, paths ...string) address {
	for key, was := range s.bootstraps {
		if !s.isEarlier || source == nil || repo.Canonical(source.Content.String("spec", "url")) != repo.Canonical(was) {
			continue
		}
		if git, now := s.tops()[0].git, s.other.bootstraps[key]; git != nil && slices.Contains(git.Remotes(), repo.Canonical(now)) {
			return addressOf(ref, source.With(now, "spec", "url"), paths...)
		}
	}
	return addressOf(ref, source, paths...)
}
