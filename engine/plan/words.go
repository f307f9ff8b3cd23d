package plan

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/world"
)

// A change is worded here and not in a view, since findings and the JSON report need the same words.

// MarshalText implements encoding.TextMarshaler.
func (w Withdrawal) MarshalText() ([]byte, error) { return []byte(w.String()), nil }

// MarshalText implements encoding.TextMarshaler.
func (d Detail) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// MarshalText implements encoding.TextMarshaler.
func (c Condition) MarshalText() ([]byte, error) { return []byte(c.String()), nil }

// MarshalText implements encoding.TextMarshaler.
func (w Wait) MarshalText() ([]byte, error) { return []byte(w.String()), nil }

// Texts returns the words of each item.
func Texts[T fmt.Stringer](items []T) []string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = item.String()
	}
	return texts
}

func (w Withdrawal) String() string {
	switch {
	case w.Unit == "":
		return w.Profile.String()
	case w.Resource != nil:
		return w.Resource.Shown().String() + " in " + w.Unit
	case w.ByEntry:
		return w.Unit + " (helmChartAction: Uninstall)"
	}
	return w.Unit
}

func (d Detail) String() string {
	unit := ""
	if known := cmp.Or(d.After, d.Before); known != nil {
		unit = known.Name
	}
	what := cmp.Or(phrase.Some(Texts(d.Resources)), unit)
	switch d.Reason {
	case NotSeen:
		if d.Gap.Reason == world.ChartNotAtHand && d.Before.Release.Lineage != d.After.Release.Lineage {
			unit += " gets another chart, source or patch, which may take resources away"
		}
		if d.Resources != nil {
			unit += " may lose " + what
		}
		return strings.TrimPrefix(unit+": "+d.Gap.String(), ": ")
	case UnitLeaves:
		return unit
	case DeletedWith:
		return fmt.Sprintf("%s: deleted with %s", what, d.Other)
	case MovesToProfile:
		return fmt.Sprintf("%s: deleted, and made again by %s", what, d.Other)
	case MovesToFeature:
		return fmt.Sprintf("%s: deleted, and made again by %s", what, unit)
	case MovesToReference:
		return fmt.Sprintf("%s: moves to %s, so the profile conflicts with itself or makes it again", what, unit)
	case SuccessorIsLate:
		return fmt.Sprintf("%s is uninstalled before %s installs it", unit, d.Other)
	case Forced:
		return what + ": the API server refuses the change, so force deletes it and makes it again"
	case LeavesRelease:
		return what + ": becomes a hook or moves to crds/, so Helm's upgrade deletes it"
	case IfAPIsAreServed:
		return what + ": only if the cluster serves the APIs that the chart asks for"
	case OnlyAtInstall:
		return what + ": the chart renders it only at install, so the release's first upgrade deletes it"
	case PassesTo:
		return fmt.Sprintf("%s passes to %s", what, d.Other)
	case StaysWith:
		return fmt.Sprintf("%s stays with %s", what, d.Other)
	case TakenFrom:
		return fmt.Sprintf("it takes %s over from %s", what, d.Other)
	case LosesTo:
		return fmt.Sprintf("it loses %s to %s, and fails", what, d.Other)
	case Fails:
		return unit + " fails"
	case Repaired:
		return unit + " no longer fails"
	case UnitAdded:
		return unit + " is added"
	case UnitRemoved:
		return unit + " is taken out, and nothing leaves with it"
	case VersionChanges:
		return fmt.Sprintf("%s: %s → %s", unit, chartVersion(d, true), chartVersion(d, false))
	case ValuesChange:
		return unit + ": its values change"
	case UnitChanges:
		if d.Before != nil && d.After.Release != nil && d.Before.Release.KubeVersion != d.After.Release.KubeVersion {
			return unit + ": it is rendered for Kubernetes " + cmp.Or(d.After.Release.KubeVersion, "of no stated version")
		}
		if d.Resources == nil {
			return unit + ": its options, patches or source change"
		}
		return unit + ": " + what + " added or changed"
	}
	return d.Setting + " changes"
}

// chartVersion names the chart too where that changes.
func chartVersion(d Detail, earlier bool) string {
	release := d.After.Release
	if earlier {
		release = d.Before.Release
	}
	version := cmp.Or(release.Version, "no version")
	if d.Before.Release.Chart != d.After.Release.Chart {
		return strings.TrimSpace(release.Chart + " " + version)
	}
	return version
}

const inTwoSteps = "to be safe, add what is new in one change, and take the old away in the next"

func (c Condition) String() string {
	switch {
	case c.Outside != "" && c.Named:
		return "if the cluster has " + c.Outside
	case c.Outside != "":
		return "on those of the clusters that have " + c.Outside
	case !c.Ordered:
		return c.Way.Condition()
	case c.First.Ref == someWrites:
		return "if some edits of classifiers and their facts land before the others; " + inTwoSteps
	}
	order, other := "before", "after"
	if c.Last {
		order, other = other, order
	}
	text := fmt.Sprintf("if %s lands %s the rest of the change; ", describeWrite(c.First), order)
	if c.OtherOrderIsSafe {
		return text + "to be safe, merge it in a change of its own, " + other + " the rest"
	}
	return text + inTwoSteps
}

func describeWrite(write world.Write) string {
	switch {
	case write == theCluster:
		return "the edit of the cluster"
	case write.Files:
		return "the new revision of " + write.String()
	case strings.HasSuffix(write.Kind.Name, "Classifier"):
		return "what " + write.String() + " decides"
	}
	return "the edit of " + write.String()
}

func (w Wait) String() string {
	return [...]string{
		NoWait:          "",
		ClusterPaused:   "the cluster is paused",
		ProfilePaused:   "the profile is paused",
		ClusterNotReady: "the cluster is not ready",
		Hanging:         w.Prerequisite,
		Failing:         "the profile fails, and Sveltos cleans up once that is mended",
		NextRedeploy:    "Sveltos does not notice this, and carries it out at the profile's next redeploy",
	}[w.Reason]
}
