package render

import (
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/manifest"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/world"
)

// Content is what one profile deploys on a cluster. Clusters and states that read the same share it.
type Content struct {
	// Units are the releases, the policyRefs and the kustomizationRefs, each in the order of applying.
	Units []*Unit
	Reads world.Reads
}

// Unit is one release or reference.
type Unit struct {
	Feature api.Feature
	// Field is its entry in the profile.
	Field string
	// Name identifies it within its profile, such as "release db/main". Written is the same before
	// templates are run, and Name is that too where they could not be.
	Name, Written string

	// Release is set for a chart. The others are for a reference.
	Release *Release
	Holder  object.Ref
	Local   bool
	Force   bool
	Tier    int
	// Patches are those that reach it.
	Patches []Patch

	Reads world.Reads
	// Digest covers all that it is rendered from, so that equal units need not be rendered to be compared.
	Digest string

	output func() *Output
}

// Output renders the unit, once.
func (u *Unit) Output() *Output { return u.output() }

// Recorded returns a unit that a fleet says is deployed, and whose text is gone. release is nil for plain resources.
func Recorded(feature api.Feature, release *Release) *Unit {
	unit := &Unit{Feature: feature, Name: "what the ClusterConfiguration lists", Release: release}
	output := &Output{}
	if release != nil {
		unit.Name, output.Gap = "release "+release.Path(), &world.Gap{Reason: world.ChartNotAtHand}
	}
	unit.output = func() *Output { return output }
	return unit
}

// Unresolved reports whether the unit's name is not known.
func (u *Unit) Unresolved() bool { return u.Name == u.Written && api.HasTemplate(u.Name) }

// Uninstalls reports whether the unit is an entry that removes its release.
func (u *Unit) Uninstalls() bool { return u.Release != nil && u.Release.Uninstall }

// Output is what a unit renders to. With a Gap or a Failure, its resources are only those that could be read.
type Output struct {
	Resources []*Resource
	Gap       *world.Gap
	Failure   *Failure
	// Others are the mistakes besides Failure: those that Sveltos would meet next, and slips.
	Others []Failure
	// Unpatched are the resources as its Patches find them.
	Unpatched []object.Fields
	// Unread is set for a Failure that hides some of the resources.
	Unread bool
	// Sensitive is set if a Secret's values went into it, so that no value of it may be shown.
	Sensitive bool
	// asksForAPI is set for a chart that asks for an API which it is taken not to get. withAPIs is what it renders if it does.
	asksForAPI bool
	withAPIs   func() *Output
	asUpgrade  func() *Output

	cases func() ([][]Case, bool)
}

// WithAPIs returns the output on a cluster that serves all the APIs that a chart asks for.
func (o *Output) WithAPIs() *Output {
	if o.withAPIs == nil {
		return o
	}
	return o.withAPIs()
}

// AsUpgrade returns the output of a release that is installed already.
func (o *Output) AsUpgrade() *Output {
	if o.asUpgrade == nil {
		return o
	}
	return o.asUpgrade()
}

// Mistakes returns the Failure and the Others.
func (o *Output) Mistakes() []Failure {
	if o.Failure == nil {
		return o.Others
	}
	return append([]Failure{*o.Failure}, o.Others...)
}

// Seen reports whether the resources are all that the unit's text holds.
func (o *Output) Seen() bool { return o.Gap == nil && !o.Unread }

// Resource is one object that is deployed.
type Resource struct {
	// Ref has the namespace in which it ends up. Where its Scope is not known, it has the one that is written.
	object.Ref
	// ID is Ref with a namespace for every kind that may have one.
	ID         object.Ref
	APIVersion string
	Scope      Scope
	// Content is nil for one that only a fleet's record tells of, or text that fails.
	Content object.Fields
	Place   Place
	// Kept is set for what Helm never deletes: hooks, files under crds/, and what it is told to keep.
	Kept bool
	// Unlisted is set for the first two, which a release does not list as its own.
	Unlisted bool
	// SecretName is set if its name or namespace holds a Secret's value.
	SecretName bool

	written *document
}

// PlaceOf returns where one of the resource's fields is written, as far as that is known.
func (r *Resource) PlaceOf(field string) Place {
	if r.written == nil {
		return r.Place
	}
	return r.written.at(r.written.before + max(manifest.LineIn(r.written.text, field), 1))
}

// Shown returns the identity by which a report may call the resource.
func (r *Resource) Shown() object.Ref {
	if r.SecretName {
		return object.Ref{Kind: r.Kind, Name: "(a name from a Secret)"}
	}
	return r.Ref
}

// Place is where something is written.
type Place struct {
	// Object holds the text. If it is empty, the profile does.
	Object object.Ref
	// Field is the field of Object. In a profile, one that starts with a dot is below the unit's own entry.
	Field string
	// File is a path of a Flux source, an archive or a chart.
	File string
	// Line is a line of the text, or 0.
	Line int
}

// down returns the place some lines further on.
func (p Place) down(lines int) Place {
	p.Line = max(p.Line+lines, 0)
	return p
}

// Entry returns the name of the file or key.
func (p Place) Entry() string {
	if key, is := strings.CutPrefix(p.Field, "data."); is && p.File == "" {
		return key
	}
	return p.File
}

// Failure is an error on which Sveltos would fail the unit's feature, or a limit of ours.
type Failure struct {
	Reason FailureReason
	Place  Place
	Text   string
	// Missing is the name of a MissingField.
	Missing string
	// Slip is set for a mistake on which Sveltos does not fail, or not yet. Only Output.Others has those.
	Slip bool
}

// FailureReason is what sort of mistake a Failure is.
type FailureReason string

// The reasons.
const (
	MissingObject   FailureReason = "MissingObject"
	WrongSecretType FailureReason = "WrongSecretType"
	MissingPath     FailureReason = "MissingPath"
	BadTemplate     FailureReason = "BadTemplate"
	BadScript       FailureReason = "BadScript"
	BadManifest     FailureReason = "BadManifest"
	BadValues       FailureReason = "BadValues"
	BadPatch        FailureReason = "BadPatch"
	BadBuild        FailureReason = "BadBuild"
	BadChart        FailureReason = "BadChart"
	// OtherNamespace is a Local resource outside its Profile's namespace.
	OtherNamespace FailureReason = "OtherNamespace"
	OverLimit      FailureReason = "OverLimit"
	// MissingField is a field that a template reads and its object lacks, and UnknownRoot one that no root has.
	MissingField FailureReason = "MissingField"
	UnknownRoot  FailureReason = "UnknownRoot"
	// Undeclared is an identifier that templateResourceRefs lacks.
	Undeclared FailureReason = "Undeclared"
	// Unrendered is a template in an object that is not annotated as one.
	Unrendered FailureReason = "Unrendered"
	// StrayFile is a file below a policyRef's path that is not meant as a manifest.
	StrayFile     FailureReason = "StrayFile"
	NamelessPatch FailureReason = "NamelessPatch"
	// MissingVersion is a version that a chart's repository lacks, and RefusedValues are those that its schema refuses.
	MissingVersion FailureReason = "MissingVersion"
	RefusedValues  FailureReason = "RefusedValues"
)
