package render

import (
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/world"
)

// withheld stands in for a message that could quote a Secret.
const withheld = "the message is withheld, since it may quote a Secret; `template` shows it"

// shows reports whether an object's values may appear in the output.
func (a *attempt) shows(o *object.Object) bool { return !o.IsSecret() || a.Shows != nil && a.Shows(o) }

// trusted reports whether an object's values may reach the profile's code.
func (a *attempt) trusted(o *object.Object) bool {
	if !o.IsSecret() || !o.Origin.InCluster {
		return true
	}
	harmless := a.harmless
	defer func() { a.harmless = harmless }()
	a.harmless = true
	return a.note(world.Key{Part: world.Trust, Object: o.Ref, Profile: a.profile.Ref}) == "true"
}

// mayRead reports whether this attempt gets an object's real values.
func (a *attempt) mayRead(o *object.Object) bool {
	switch {
	case o.Sealed() != "" || !a.trusted(o):
		return false
	case a.shows(o):
		a.shown = append(a.shown, o)
		return true
	case a.reveals:
		a.secrets = append(a.secrets, o)
		return true
	}
	a.hidSecret = true
	return false
}

// unreadable returns the Gap for an object whose values this attempt does not get.
func unreadable(o *object.Object) world.Gap {
	if reason := o.Sealed(); reason != "" {
		return world.Gap{Reason: world.Sealed, Subject: o.String(), Detail: reason}
	}
	return world.Gap{Reason: world.Untrusted, Subject: o.String()}
}

// protect marks an output that was made from a Secret, and takes out of it what a report would show.
func (a *attempt) protect(output *Output) {
	if output.Sensitive = a.fromSecret || a.secrets != nil; !output.Sensitive {
		return
	}
	if output.Failure != nil {
		output.Failure = new(output.Failure.shown(true))
	}
	for i, other := range output.Others {
		output.Others[i] = other.shown(true)
	}
	if output.Gap != nil && output.Gap.Reason == world.RemoteContent {
		output.Gap = &world.Gap{Reason: world.RemoteContent, Subject: a.Written}
	}
	a.hideSecretNames(output)
}

// shown returns the failure as a report may show it.
func (f Failure) shown(sensitive bool) Failure {
	quotesNothing := []FailureReason{MissingObject, WrongSecretType, OverLimit, Unrendered, NamelessPatch}
	if sensitive && !slices.Contains(quotesNothing, f.Reason) {
		f.Text, f.Missing = withheld, ""
	}
	return f
}

// wordedAs gives an output's mistakes the words that they have in one that was made without Secrets' values, if it has them too.
func (o *Output) wordedAs(masked *Output) *Output {
	safe := masked.Mistakes()
	if len(safe) == 0 {
		return o
	}
	word := func(failure Failure) Failure {
		if at := slices.IndexFunc(safe, func(f Failure) bool { return f.Reason == failure.Reason && f.Place == failure.Place }); at >= 0 {
			return safe[at]
		}
		return failure
	}
	worded := *o
	if worded.Others = nil; o.Failure != nil {
		worded.Failure = new(word(*o.Failure))
	}
	for _, other := range o.Others {
		worded.Others = append(worded.Others, word(other))
	}
	return &worded
}
