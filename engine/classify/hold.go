package classify

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
)

// HoldReason is why a label stays although its owner no longer wants it.
type HoldReason int

// The reasons.
const (
	notHeld HoldReason = iota
	// TooMany: the owner lets go of more clusters than the brake allows.
	TooMany
	// KindCameBack: a kind was gone, and has had no object since.
	KindCameBack
	// FilterBroke: the label would stay if an object on which a filter broke were let through.
	FilterBroke
	// NothingSelected: the owner is in files, and a selector finds nothing in them or in the fleet.
	NothingSelected
	// EncryptedInput: the files hold an object that SOPS has encrypted.
	EncryptedInput
)

// heldLabel is one label of a cluster that is held.
type heldLabel struct {
	// owner is the classifier that the label is held for: its owner, or the next in line.
	key, owner string
	reason     HoldReason
}

// Hold is the labels that one owner keeps for one reason.
type Hold struct {
	Owner   string
	Reason  HoldReason
	Labels  int
	Finding finding.Finding
}

// holdsKey returns why an owner that does not want a key keeps it even from the next in line.
func (s *settlement) holdsKey(c *Cluster, key string, holding Holding) HoldReason {
	v := s.byOwner[holding.Owner]
	switch {
	case holding.Awaits != "":
		return KindCameBack
	case v == nil:
		return notHeld
	case v.brokenFor(c.Ref) != nil && v.SetsKey(key):
		return FilterBroke
	case s.guards(holding.Owner) && s.input.HasFleet && !s.options.Prune && !v.Origin.InCluster && len(v.EmptySelectors()) > 0:
		return NothingSelected
	}
	return notHeld
}

// holdsRemoval returns why a guarded owner's label stays although nobody wants it.
func (s *settlement) holdsRemoval(owner string) HoldReason {
	switch {
	case !s.options.Prune && len(s.input.Encrypted()) > 0:
		return EncryptedInput
	case s.braked[owner] != nil:
		return TooMany
	}
	return notHeld
}

// guards reports whether an owner's removals are ours to make. Those of Sveltos' controller are only predicted.
func (r *run) guards(owner string) bool { return r.options.Guard != nil && !r.predicted[owner] }

// awaited returns the kinds for which a label waits from now on: those that are gone, and those
// that were and have no object yet. A CRD that is made again comes back empty.
func (s *settlement) awaited(holding Holding) string {
	v, kinds := s.byOwner[holding.Owner], strings.Fields(holding.Awaits)
	ownKind, _, _ := strings.Cut(holding.Owner, "/")
	for _, gone := range s.options.Gone {
		if v == nil && holding.From == FromCluster {
			kinds = append(kinds, gone.Name)
		} else if v != nil && !v.Failed {
			kinds = append(kinds, gone.String())
		}
	}
	switch {
	case v != nil && v.Failed:
		if s.options.Writing {
			kinds = append(kinds, v.unserved...)
		}
	case s.options.Prune:
		return ""
	case v != nil:
		kinds = slices.DeleteFunc(kinds, func(kind string) bool { return !v.selectsEmptyKind(kind) })
	case s.options.Writing && s.unserved[ownKind] && holding.From == FromCluster:
		return ownKind
	default:
		kinds = slices.DeleteFunc(kinds, func(kind string) bool { return kind != ownKind || s.installed[ownKind] })
	}
	slices.Sort(kinds)
	return strings.Join(slices.Compact(kinds), " ")
}

// holds gathers the held labels of the clusters in scope.
func (s *settlement) holds() []Hold {
	type cause struct {
		owner  string
		reason HoldReason
	}
	groups := map[cause]*heldGroup{}
	for _, i := range s.notable {
		c := s.clusters[i]
		for _, held := range c.held {
			if !s.inScope(c.Ref) {
				break
			}
			why := cause{held.owner, held.reason}
			if groups[why] == nil {
				groups[why] = &heldGroup{awaits: c.Record[held.key].Awaits}
			}
			groups[why].add(c, held.key)
		}
	}
	var holds []Hold
	for why, group := range groups {
		holds = append(holds, Hold{why.owner, why.reason, group.labels, s.holdFinding(why.owner, why.reason, group)})
	}
	slices.SortFunc(holds, func(a, b Hold) int { return cmp.Or(strings.Compare(a.Owner, b.Owner), cmp.Compare(a.Reason, b.Reason)) })
	return holds
}

type heldGroup struct {
	labels   int
	keys     map[string]bool
	clusters []object.Ref
	awaits   string
}

func (g *heldGroup) add(c *Cluster, key string) {
	if g.keys == nil {
		g.keys = map[string]bool{}
	}
	g.labels++
	g.keys[key] = true
	if !slices.Contains(g.clusters[max(len(g.clusters)-1, 0):], c.Ref) {
		g.clusters = append(g.clusters, c.Ref)
	}
}

func (g *heldGroup) String() string {
	names := make([]string, len(g.clusters))
	for i, cluster := range g.clusters {
		names[i] = cluster.Path()
	}
	return fmt.Sprintf("the label %s stays on %s", strings.Join(slices.Sorted(maps.Keys(g.keys)), ", "), phrase.Some(names))
}

func (s *settlement) holdFinding(owner string, reason HoldReason, group *heldGroup) (found finding.Finding) {
	v := s.byOwner[owner]
	switch reason {
	case TooMany:
		tally := s.braked[owner]
		found = finding.RemovalHeld.New("%s, since it would let go of %s", group, tally).Hinting(fmt.Sprintf(
			"Check that its input is whole. If the labels are to go, run once with --max-removals %d (the function's maxRemovals).",
			tally.leaving))
	case KindCameBack:
		found = finding.RemovalHeld.New("%s, since %s was gone and has had no object since", group, group.awaits).
			Hinting("Restore the objects. If the labels are to go, give --prune.")
	case FilterBroke:
		broken := v.brokenFor(group.clusters[0])
		found = broken.Finding(finding.RemovalHeld, v.Object, "breaks on "+broken.Object.String()).
			Hinting("Correct the object or the filter. " +
				"The label stays here, but Sveltos' controller would leave the object out and remove it.")
		found.Message = fmt.Sprintf("%s, since %s", group, found.Message)
		return found
	case NothingSelected:
		found = finding.RemovalHeld.New("%s, since %s", group, v.DescribeEmptySelectors()).As(finding.Warning).
			Hinting("Give the files that hold those objects too. If the labels are to go, give --prune.")
	default:
		found = finding.RemovalHeld.New("%s, since %s", group, describeEncrypted(s.input.Encrypted()[0])).
			Hinting(encryptedHint + " If the labels are to go all the same, give --prune.")
	}
	if v == nil {
		found.Object = owner
		return found
	}
	return found.At(v.Object, "")
}

// CannotBeSelected reports whether SOPS has made an object useless to classifiers. Of a Secret or a
// ConfigMap it hides only the data, which few scripts read.
func CannotBeSelected(o *object.Object) bool {
	return o.Kind != object.Kind{Name: "ConfigMap"} && !o.IsSecret() && o.Encrypted()
}

const encryptedHint = "Decrypt it first, or leave its file out, as with --exclude GLOB."

func describeEncrypted(o *object.Object) string {
	return fmt.Sprintf("%s (%s) is encrypted with SOPS", o.Ref, finding.Finding{}.At(o, "").Place())
}
