package world

import (
	"cmp"
	"strconv"
	"strings"
)

// FleetHint is the fix for what only a fleet can tell.
const FleetHint = "Give --fleet PATH or --live, so that the plan knows it."

// String says what could not be seen.
func (g *Gap) String() string {
	place := cmp.Or(g.Subject, "a template")
	if g.Line > 0 && g.File == "" {
		place = "line " + strconv.Itoa(g.Line) + " of " + place
	}
	switch g.Reason {
	case UnreadableFile:
		return g.Subject + " changes, and cannot be read: " + g.Detail
	case Repeated:
		return strings.Replace(g.Detail, g.Subject, "it", 1) + ", differently, and nothing says which is applied"
	case UnbuiltFolder:
		return g.Subject + " changes, and cannot be built: " + g.Detail
	case NotInInput:
		return g.Subject + " is not in the input"
	case NotReadable, Sealed:
		if g.Object != nil { // which the finding names
			return "it cannot be read: " + g.Detail
		}
		return g.Subject + " cannot be read: " + g.Detail
	case Untrusted:
		return "the values of " + g.Subject + " are kept from code that the live cluster does not have"
	case UnknownBranch:
		return cmp.Or(strings.TrimPrefix(place, "a template"), "a template or chart") + " tests " + g.Detail + ", which is not known"
	case UnknownText:
		return place + " needs " + g.Detail + ", which is not known"
	case UnknownSource:
		return "the files of " + g.Subject + " are not at hand"
	case RemoteContent:
		return cmp.Or(g.Detail, g.Subject+" is behind a URL")
	case ChartNotAtHand:
		return cmp.Or(g.Detail, "the chart "+g.Subject+" is not at hand")
	case NoRenderer:
		return "it takes Helm or kustomize, which only the plugin has"
	case Variable:
		return cmp.Or(g.Detail, g.Subject, "what it names") + " has a ${…} that Flux fills in"
	case EarlierFailure:
		return "it fails in the earlier state (" + g.Detail + "), so what it did before that is not known"
	case LeavesMode:
		return "it leaves " + g.Detail + " mode, which uninstalls what was dropped meanwhile; the input does not say what that is"
	case KeptValues:
		return "Helm renders it with values that it keeps from the earlier release"
	case UnknownScope:
		return g.Subject + " gets another namespace, and no CRD in the input says whether its kind has one"
	case UnknownImmutability:
		return g.Subject + " changes under force, which deletes it if a field is immutable; no CRD in the input rules that out"
	case UnknownFacts:
		return "it changes, and neither state holds a " + g.Detail + " that it selects"
	}
	return g.Detail
}

// Hint says how to close the Gap, or "".
func (g *Gap) Hint() string {
	switch g.Reason {
	case NotInInput, UnknownFacts:
		return "Add the objects to the input, or give --live or a --fleet snapshot that was taken with these files."
	case UnknownBranch, UnknownText, LeavesMode, UnseenClusters:
		return FleetHint
	case KeptValues:
		return "Set options.upgradeOptions.resetValues, so that only the written values count."
	case Moved:
		return "Turn pruning off for those objects in one change, and move them in the next."
	case Untrusted:
		return "If you trust the files, give --trust-files."
	case UnknownSource:
		return "Say where its files are: --source " + g.Subject + "=DIR."
	case ChartNotAtHand:
		return "Give --fetch-charts, or --charts DIR; for a chart in a Flux source, --source."
	case UnknownScope, UnknownImmutability:
		return "Add its CRD to the input."
	}
	return ""
}
