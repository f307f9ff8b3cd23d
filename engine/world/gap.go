package world

import "github.com/kubectl-sveltos/kubectl-sveltos/engine/object"

// Gap is the only way to say that something could not be seen. It is harmless while its Inputs
// are the same in both states of a plan, and makes the plan unknown where they differ.
type Gap struct {
	Reason Reason
	// Subject names what could not be seen: an object, a file or a folder. Together with Reason it
	// identifies the Gap, so it is the same in both states.
	Subject string
	// Detail is what the Reason's words need besides: a field, a value's origin or an error's text.
	Detail string
	// Inputs is a digest of all that could decide what is hidden.
	Inputs string
	// Object, or else File, is where the user should look. Line is a line of File, or of the text in Field.
	Object *object.Object
	Field  string
	File   string
	Line   int
}

// Reason is why something could not be seen.
type Reason string

// Reasons that come from reading the input.
const (
	// UnreadableFile is a file that may hold objects, and cannot be understood. Detail says why.
	UnreadableFile Reason = "UnreadableFile"
	// Repeated is an object with two different definitions. Detail says where the other is.
	Repeated Reason = "Repeated"
	// UnbuiltFolder is a kustomization or chart that may make objects, and cannot be built here. Detail says why.
	UnbuiltFolder Reason = "UnbuiltFolder"
)

// Reasons that come from rendering.
const (
	// NotInInput is an object that neither state holds, and that the cluster may have.
	NotInInput Reason = "NotInInput"
	// NotReadable is an object that the server would not give. Detail is its answer.
	NotReadable Reason = "NotReadable"
	// Sealed is an object whose values are encrypted or left out. Detail says which.
	Sealed Reason = "Sealed"
	// Untrusted is a live Secret, whose values would reach code from the files.
	Untrusted Reason = "Untrusted"
	// UnknownBranch is a condition or loop over a value that is not known. Detail is the value's origin.
	UnknownBranch Reason = "UnknownBranch"
	// UnknownText is a value that is not known, in the place of a name or of whole documents. Detail is its origin.
	UnknownText Reason = "UnknownText"
	// UnknownSource is a Flux source whose files are not at hand.
	UnknownSource Reason = "UnknownSource"
	// RemoteContent is behind a URL, or needs the network to be built.
	RemoteContent Reason = "RemoteContent"
	// ChartNotAtHand is a chart that is in no source, folder or cache.
	ChartNotAtHand Reason = "ChartNotAtHand"
	// NoRenderer is content that needs Helm or kustomize, in a program that has neither.
	NoRenderer Reason = "NoRenderer"
	// Variable is a ${…} that Flux fills in.
	Variable Reason = "Variable"
)

// Reasons that come from comparing two states.
const (
	// EarlierFailure is something that fails in the earlier state, so that what it had deployed is not known.
	EarlierFailure Reason = "EarlierFailure"
	// LeavesMode is a profile that leaves DryRun or OneTime, which carries out what was dropped meanwhile.
	LeavesMode Reason = "LeavesMode"
	// KeptValues is an upgrade in which Helm mixes the earlier values with a new chart or new values.
	KeptValues Reason = "KeptValues"
	// UnknownScope is a resource whose namespace changes, of a kind that may have none.
	UnknownScope Reason = "UnknownScope"
	// UnknownImmutability is a forced resource that changes, of a kind that may have immutable fields.
	UnknownImmutability Reason = "UnknownImmutability"
	// UnknownFacts is a classifier whose objects neither state holds. Detail is their kind.
	UnknownFacts Reason = "UnknownFacts"
	// UnseenClusters is a classifier that labels clusters which cannot be looked into, or which the input lacks.
	UnseenClusters Reason = "UnseenClusters"
	// Moved is an object that one applier may delete before another takes it over.
	Moved Reason = "Moved"
	// Generator is an object that makes profiles in a way that is not followed.
	Generator Reason = "Generator"
)

// Differ reports whether what two Gaps hide may differ. Either may be nil, for something that was seen.
func Differ(before, after *Gap) bool {
	if before == nil || after == nil {
		return before != after
	}
	return before.Inputs != after.Inputs
}
