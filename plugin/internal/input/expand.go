package input

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/parallel"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/world"
)

// Limits on following appliers, which may apply each other without end.
const (
	maxDepth    = 20
	maxAppliers = 20_000
	// maxPasses bounds how often all is followed again, with the sources and variables that the last pass found.
	maxPasses = 5
)

// applier is an object that applies others: a Flux Kustomization or HelmRelease, an Application, or a profile.
type applier struct {
	item
	// prunes is set if it deletes an object that leaves its files, and cascades if deleting it deletes its objects.
	prunes, cascades bool
	// waits is set if it prunes only when somebody asks for that.
	waits bool
	// inventory, if set, names the list of objects that it prunes by, where that is not simply its own.
	inventory string
	// reads are the ConfigMaps and Secrets from which it takes values.
	reads []object.Ref
	// spares, if set, reports whether an object is marked to be left alone in either event.
	spares func(o *object.Object, applierGoes bool) bool
	// elsewhere is set if it applies to another cluster than its own.
	elsewhere bool
	output
	// leads is set if Sveltos' objects are among what it applies, at any depth.
	leads bool
}

// owner tells appliers apart that each delete what they no longer apply.
func (a *applier) owner() string { return cmp.Or(a.inventory, a.String()) }

// expansion is a candidate with all that its appliers apply.
type expansion struct {
	*candidate
	all      []item
	gaps     []gap
	appliers []*applier
}

// follower follows the appliers of one candidate.
type follower struct {
	*state
	*expansion
}

// expand follows the appliers of every candidate.
func (s *state) expand() {
	s.holders = newHolders(s.candidates, s.included)
	for range maxPasses {
		parallel.Each(len(s.candidates), func(i int) {
			c := s.candidates[i]
			c.expansion = s.expandItems(c, c.output)
		})
		next := newHolders(s.candidates, s.included)
		settled := s.holders.answersAs(next)
		if s.holders = next; settled {
			break
		}
	}
	s.noteClaims()
}

func (s *state) expandItems(c *candidate, own output) *expansion {
	f := follower{s, &expansion{candidate: c, all: make([]item, 0, len(own.items))}}
	f.take(own, nil, c.path(), 0)
	return f.expansion
}

// path returns the root of a candidate's items. Every root ends in a step of its own, so that none is a folder above another.
func (c *candidate) path() string {
	folder := c.key
	if c.sort == plainFile || c.sort == skippedFile {
		folder = path.Dir(c.key)
	}
	if c.sort == plainFile && c.named {
		folder = "."
	}
	return strings.TrimPrefix(folder+"/.", "./")
}

// take adds an output, and what its appliers apply. It reports whether that holds Sveltos' objects.
func (f follower) take(out output, by *applier, root string, depth int) (leads bool) {
	for _, g := range out.gaps {
		g.root = root
		f.gaps = append(f.gaps, g)
	}
	for _, it := range out.items {
		it.by, it.root, it.loose = by, root, by == nil && f.sort == plainFile
		it.guessed = it.guessed || by != nil && by.guessed
		if isLocalConfig(it.Object) && mustBeApplied(it.Kind) {
			continue
		}
		f.all = append(f.all, it)
		leads = f.follow(it, depth) || leads || isSveltos(it.Kind)
	}
	return leads
}

func (f follower) follow(it item, depth int) (leads bool) {
	if it.isAppliedBy(it.Ref) {
		return false
	}
	a := f.applierOf(it)
	if a == nil {
		return false
	}
	a.item = it
	if depth == maxDepth || len(f.appliers) >= maxAppliers {
		why := fmt.Sprintf("it is past the limit of %d appliers, %d deep", maxAppliers, maxDepth)
		a.output = output{gaps: []gap{gapAt(it, world.UnbuiltFolder, why, it.Content, inputsOfItems(a.items))}}
	}
	f.appliers = append(f.appliers, a)
	root := it.root
	if a.elsewhere || it.loose && !isSveltos(it.Kind) {
		root = it.file + "/" + it.Name
	}
	a.leads = f.take(a.output, a, root, depth+1)
	return a.leads
}

func inputsOfItems(items []item) (contents []object.Fields) {
	for _, it := range items {
		contents = append(contents, it.Content)
	}
	return contents
}

// applierOf returns what an object applies from this repository, or nil for another kind of object.
func (f follower) applierOf(it item) *applier {
	switch it.Kind {
	case fluxKustomization:
		return f.fluxKustomization(it)
	case helmRelease:
		return f.helmRelease(it)
	case application:
		return f.application(it)
	case applicationSet:
		return f.applicationSet(it)
	case fluxInstance:
		return f.fluxInstance(it)
	case api.ClusterProfile, api.Profile:
		return f.profile(it, it.Content.Map("spec"))
	case api.EventTrigger:
		return f.payloadOnly(it, it.Content.Map("spec"))
	case api.ClusterPromotion:
		return f.payloadOnly(it, it.Content.Map("spec", "profileSpec"))
	case gitRepository:
		return f.inclusions(it)
	}
	return embedding(it)
}

var open = regexp.MustCompile(`(?s)\{\{.*?\}\}|\$\{.*?\}`)

// matching returns the places below a folder that a path could come to, whatever its templates and variables give.
func (p place) matching(written string) (found []place) {
	pattern := p.under(open.ReplaceAllString(written, "*"))
	if !strings.Contains(pattern.path, "*") {
		return []place{pattern}
	}
	names, _ := fs.Glob(p.files, pattern.path) // a bad pattern matches nothing
	for _, name := range names {
		if at := p.at(name); at.isFolder() && !strings.HasPrefix(path.Base(name), ".") {
			found = append(found, at)
		}
	}
	return found
}

// find returns the object that an applier refers to, or nil. An empty namespace is any.
func (f follower) find(kind object.Kind, namespace, name string) *object.Object {
	return f.holders.find(query{f.candidate.key, object.Ref{Kind: kind, Namespace: namespace, Name: name}})
}
