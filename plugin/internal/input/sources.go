package input

import (
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/parallel"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/world"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/repo"
)

type packKey struct {
	absolute, revision string
	packing            repo.Packing
}

type packedSource struct {
	place
	whole bool
}

// pack returns the root of a Flux source's files as Flux packs them. source may be nil.
func (s *state) pack(root place, source *object.Object) packedSource {
	key := packKey{root.onDisk(), root.revision, repo.Packing{Submodules: true}}
	var spec object.Fields
	if source != nil {
		spec = source.Content.Map("spec")
		key.packing = repo.Packing{
			Ignore: spec.String("ignore"), Sparse: strings.Join(spec.StringList("sparseCheckout"), "\n"),
			Submodules: spec.Bool("recurseSubmodules") || source.Kind != gitRepository,
		}
	}
	packed := s.packed.Get(key, func() packedSource {
		files, whole := root.files.Pack(root.path, key.packing)
		return packedSource{place{&tree{files: files, dir: key.absolute, revision: root.revision, git: root.git}, "."}, whole}
	})
	// Without its object, nothing says that a source takes submodules in. Flux's default is that it does not.
	packed.whole = (packed.whole || source == nil) && len(spec.Maps("include")) == 0
	return packed
}

// sources implements world.Sources for one state of one management cluster.
type sources struct {
	state *state
	// paths has what both states read from each source, by its kind and name.
	paths map[object.Ref][]string
	// others are the source objects of the other state.
	others map[object.Ref]*object.Object
	trees  parallel.Memo[sourceKey, sourceTree]
}

type sourceKey struct {
	ref    object.Ref
	source *object.Object
}

type sourceTree struct {
	tree  world.Tree
	known bool
}

// namedTree implements world.Named.
type namedTree struct {
	*repo.Files
	state *state
	root  place
}

// NameOf gives no name to a file of a commit, which the user cannot open.
func (t namedTree) NameOf(path string) string {
	if t.root.revision != "" {
		return ""
	}
	return t.state.name(t.root.at(path))
}

// Tree implements world.Sources.
func (s *sources) Tree(ref object.Ref, source *object.Object) (world.Tree, bool) {
	found := s.trees.Get(sourceKey{ref, source}, func() sourceTree { return s.find(ref, source) })
	return found.tree, found.known
}

func (s *sources) find(ref object.Ref, source *object.Object) sourceTree {
	paths := s.paths[object.Ref{Kind: ref.Kind, Name: ref.Name}]
	own := s.state.addressOf(ref, source, paths...)
	found := s.state.resolve(own)
	if found.certainty == elsewhere && source == nil && ref.Kind == gitRepository && len(s.state.tops()) > 0 {
		found = located{place: s.state.tops()[0], certainty: perhapsHere}
	}
	if found.certainty == elsewhere || found.certainty == otherRevision {
		return sourceTree{}
	}
	packed := s.state.pack(found.place, source)
	known := found.certainty == here && packed.whole
	if other := s.others[ref]; source != nil && other != nil {
		theirs := s.state.other.addressOf(ref, other, paths...)
		known = known && (own.location == theirs.location || isReadAtEach(found, s.state.other.resolve(theirs)))
	}
	return sourceTree{namedTree{packed.files, s.state, packed.place}, known}
}

// isReadAtEach reports whether both states have the very files of a source that moves. The files of a
// state stand for one branch, so at least one of the two must be at a tag or commit, or in a folder of its own.
func isReadAtEach(one, other located) bool {
	return one.certainty == here && other.certainty == here && (one.exact || other.exact)
}
