package plan

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/marker"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
)

// Trailer is the key of the line of a commit message that holds an acceptance.
const Trailer = "Sveltos-Accept"

const (
	onClusters    = " on "
	unknownPrefix = "unknown "
)

// Acceptance says that some losses, or some unknowns, are meant.
type Acceptance struct {
	// Pattern is WHAT or "WHAT on CLUSTERS".
	Pattern string `json:"pattern"`
	// Commit has the trailer. It is empty for a flag.
	Commit string `json:"commit,omitempty"`

	what *regexp.Regexp
	// unknown is set if it is for unknowns, and bare if it is a name without a kind.
	unknown, bare bool
	// The clusters are given by names or by a selector, or not at all.
	names    []*regexp.Regexp
	selector *Selector
}

// ParseAcceptance reads a pattern. commit is empty for a flag.
func ParseAcceptance(pattern, commit string) (*Acceptance, error) {
	a := &Acceptance{Pattern: strings.Join(strings.Fields(pattern), " "), Commit: commit}
	what, clusters := a.Pattern, "*"
	if at := strings.LastIndex(what+" ", onClusters); at >= 0 {
		what, clusters = what[:at], (what + " ")[at+len(onClusters):]
	}
	if rest, is := strings.CutPrefix(slashed(what)+"/", slashed(unknownPrefix)); is {
		what, a.unknown = strings.TrimSuffix(rest, "/"), true
	}
	if what == "" {
		return nil, errors.New("it names nothing; write such as ClusterProfile/web, release db/main or unknown ClusterProfile/web")
	}
	a.what, a.bare = glob(slashed(what)), !strings.Contains(slashed(what), "/")
	return a, a.parseClusters(strings.TrimSpace(clusters))
}

func (a *Acceptance) parseClusters(text string) error {
	switch {
	case text == "*":
	case strings.ContainsAny(text, "=!("):
		selector, err := ParseSelector(text)
		a.selector = &selector
		return err
	default:
		for name := range strings.SplitSeq(text, ",") {
			if name = strings.TrimSpace(name); name == "" || strings.Contains(name, " ") {
				return fmt.Errorf(`after "on" come the names of clusters, with commas between them, or a label selector, and not %q`, text)
			}
			a.names = append(a.names, glob(name))
		}
	}
	return nil
}

// slashed makes "release db/main" and "release/db/main" the same.
func slashed(text string) string { return strings.ReplaceAll(text, " ", "/") }

// glob matches the whole of a text, in any letter case. A * stands for any text.
func glob(pattern string) *regexp.Regexp {
	return regexp.MustCompile("(?is)^" + strings.ReplaceAll(regexp.QuoteMeta(strings.ToValidUTF8(pattern, "?")), `\*`, ".*") + "$")
}

// Source says where the acceptance is written.
func (a *Acceptance) Source() string {
	if a.Commit == "" {
		return "--accept"
	}
	return "commit " + a.Commit
}

func (a *Acceptance) fits(name string) bool {
	return a.what.MatchString(slashed(strings.Join(strings.Fields(phrase.Printable(name)), " ")))
}

// fitsProfile also takes a profile's name alone.
func (a *Acceptance) fitsProfile(profile object.Ref) bool {
	return a.fits(profile.String()) || a.bare && a.fits(profile.Name)
}

// reaches reports whether the acceptance is for all that a cluster stands for. c is nil for what is on no one cluster.
func (a *Acceptance) reaches(c *Cluster) bool {
	switch {
	case a.names == nil && a.selector == nil:
		return true
	case c == nil:
		return false
	case a.selector != nil && c.StandIn != nil:
		return a.selector.knows(c.StandIn) && a.selector.Matches(c.StandIn.target.Labels)
	case a.selector != nil:
		return a.selector.matchesEither(c)
	}
	ref := c.Latest().Ref
	return !marker.In(ref.Name) && slices.ContainsFunc(a.names, func(name *regexp.Regexp) bool {
		return name.MatchString(ref.Name) || name.MatchString(ref.Path()) || name.MatchString(ref.String())
	})
}

// acceptances are those that reach one cluster. Each that fits something is noted in used.
type acceptances struct {
	list []*Acceptance
	used map[*Acceptance]bool
}

// find returns an acceptance that passes a test, and a flag rather than a trailer, or nil.
func (as acceptances) find(test func(*Acceptance) bool) (found *Acceptance) {
	for _, a := range as.list {
		if test(a) {
			as.used[a] = true
			found = stronger(found, a)
		}
	}
	return found
}

func stronger(a, b *Acceptance) *Acceptance {
	if a == nil || a.Commit != "" && b != nil && b.Commit == "" {
		return b
	}
	return a
}

// ofLoss returns what accepts a loss by its own name, or by that of the unit or profile that it is in.
func (as acceptances) ofLoss(w Withdrawal) *Acceptance {
	return as.find(func(a *Acceptance) bool {
		fitsResource := w.Resource != nil && a.fits(w.Resource.Shown().String())
		return !a.unknown && (a.fitsProfile(w.Profile) || w.Unit != "" && a.fits(w.Unit) || fitsResource)
	})
}

// ofWithdrawal is ofLoss, and also takes a profile or a unit for accepted if all that leaves with it is.
func (as acceptances) ofWithdrawal(change *Change, w Withdrawal) *Acceptance {
	if len(as.list) == 0 {
		return nil
	}
	var weakest *Acceptance
	whole := true
	for _, part := range partsOf(change, w) {
		a := as.ofWithdrawal(change, part)
		if whole = whole && a != nil; a != nil && (weakest == nil || a.Commit != "") {
			weakest = a
		}
	}
	if !whole {
		weakest = nil
	}
	return stronger(as.ofLoss(w), weakest)
}

// partsOf returns the units of a profile that leaves, or the resources of a unit. It returns none unless all are known.
func partsOf(change *Change, w Withdrawal) (parts []Withdrawal) {
	if w.Resource != nil {
		return nil
	}
	for _, detail := range change.Details {
		if w.Unit == "" && detail.Reason == UnitLeaves {
			parts = append(parts, Withdrawal{Profile: w.Profile, Unit: detail.Before.Name})
		}
	}
	for _, r := range change.LostWith(w) {
		unit := Withdrawal{Profile: w.Profile, Unit: r.Unit.Name}
		switch {
		case w.Unit == "" && !slices.Contains(parts, unit):
			parts = append(parts, unit)
		case w.Unit == "":
		case !r.Unit.Output().Seen():
			return nil
		default:
			parts = append(parts, Withdrawal{Profile: w.Profile, Unit: w.Unit, Resource: r.Before})
		}
	}
	return parts
}

func (as acceptances) ofUnknown(f finding.Finding) *Acceptance {
	return as.find(func(a *Acceptance) bool {
		return a.unknown && (a.fits(unknownName(f)) || f.Subject != nil && a.fitsProfile(f.Subject.Ref))
	})
}

// unknownName is what a pattern calls an unknown.
func unknownName(f finding.Finding) string { return cmp.Or(f.Object, f.File, "input") }
