package render

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/template"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/world"
)

// attempt is the first stage for one unit. It goes on past a Gap or a Failure, so that its Reads
// hold all that could decide the unit.
type attempt struct {
	*rendering
	*Unit
	// reveals is set if it may see the values of Secrets, and hidSecret once it was kept from one.
	reveals, hidSecret bool
	// secrets are the objects whose values went into it and must not be shown, and shown are the others.
	secrets, shown []*object.Object
	// ownText is its manifests, templates or scripts as written, and chartWords are the words of its chart.
	ownText    []string
	chartWords vocabulary
	// fromSecret is set if its manifests are a Secret's entries.
	fromSecret bool

	gap     *world.Gap
	failure *Failure
	others  []Failure
	// unread is set if the failure keeps the second stage from running.
	unread bool
	// made covers all that the second stage works from.
	made hash.Hash
	// decides covers all that could decide which resources a Gap hides.
	decides []string
	// harmless is set while it reads what cannot change which resources there are.
	harmless bool
	inputs   string
	key      string

	// hidden covers the objects of valuesFrom whose values it did not get.
	hidden string
	// reshapes covers the patches, if one of them could rename or delete.
	reshapes string
	// finish is the second stage. It is nil for a unit that deploys nothing.
	finish func(*Output)
	// proofread, if set, finds the mistakes in what could be read, where a Gap or a failure keeps finish from running.
	proofread func() []Failure
	// outcomes has what each template that gave no output may come to, and cases what the unit then may.
	outcomes map[Place]func() []template.Outcome
	cases    func() ([][]Case, bool)
}

func (r *rendering) attempt(field string, reveals bool, fill func(*attempt)) *attempt {
	a := &attempt{rendering: r, Unit: &Unit{Field: field}, reveals: reveals, made: sha256.New()}
	a.declareResources()
	fill(a)
	a.inputs = digest(a.decides...)
	if a.gap != nil {
		a.uses(string(a.gap.Reason), a.gap.Subject, a.inputs)
	}
	if a.failure != nil {
		a.uses(fmt.Sprint(*a.failure))
	}
	a.uses(string(a.Feature), fmt.Sprint(a.Local, a.fromSecret, len(a.secrets)), a.profile.Namespace)
	a.key = hex.EncodeToString(a.made.Sum(nil)[:16])
	a.Digest = a.key
	a.made, a.decides = nil, nil
	return a
}

// uses notes something that the second stage works from.
func (a *attempt) uses(texts ...string) { write(a.made, texts...) }

// dependsOn notes a part of the profile that could decide which resources there are.
func (a *attempt) dependsOn(texts ...string) { a.decides = append(a.decides, texts...) }

// note records a read, and returns its digest.
func (a *attempt) note(key world.Key) string {
	result, known := a.read[key]
	if !known {
		result = a.view.Digest(a.ctx, key)
		a.read[key] = result
		a.reads = append(a.reads, world.Read{Key: key, Digest: result})
	}
	if read := (world.Read{Key: key, Digest: result}); !known || !slices.Contains(a.Reads, read) {
		a.Reads = append(a.Reads, read)
	}
	if !a.harmless {
		a.dependsOn(key.Object.Name, key.Path, result)
	}
	return result
}

// cannotSee keeps the first Gap.
func (a *attempt) cannotSee(gap world.Gap) { a.gap = cmp.Or(a.gap, &gap) }

// fail keeps the first Failure, unless a Gap came before it and may be its cause.
func (a *attempt) fail(reason FailureReason, place Place, format string, args ...any) {
	a.failWith(Failure{Reason: reason, Place: place, Text: fmt.Sprintf(format, args...)})
}

func (a *attempt) failWith(failure Failure) {
	switch {
	case a.failure == nil && a.gap == nil:
		a.failure, a.unread = &failure, true
	case a.failure == nil || a.failure.Reason != MissingObject: // what follows from a missing object is no mistake of its own
		a.others = append(a.others, failure)
	}
}

// failReadable is fail for a mistake that leaves the unit's text readable, or leaves it none.
func (a *attempt) failReadable(reason FailureReason, place Place, format string, args ...any) {
	failure := Failure{Reason: reason, Place: place, Text: fmt.Sprintf(format, args...)}
	if a.failure == nil {
		a.failure = &failure
	} else {
		a.others = append(a.others, failure)
	}
}

func (a *attempt) stopped() bool { return a.gap != nil || a.unread }

// output runs the second stage.
func (a *attempt) output() *Output {
	run := func() *Output {
		output := &Output{Gap: a.gap, Failure: a.failure, Unread: a.unread, cases: a.cases}
		if a.finish != nil && !a.unread {
			a.finish(output)
		} else if a.proofread != nil {
			output.Others = a.proofread()
		}
		a.protect(output)
		return output
	}
	output := a.outputs.Get(a.key, run)
	if output.Gap == nil && a.others == nil {
		return output
	}
	own := *output
	if output.Gap != nil {
		own.Gap = new(*output.Gap)
		own.Gap.Inputs = a.inputs
	}
	own.Others = slices.Concat(a.others, output.Others)
	for i := range a.others {
		own.Others[i] = own.Others[i].shown(own.Sensitive)
	}
	return &own
}

func digest(texts ...string) string {
	sum := sha256.New()
	write(sum, texts...)
	return hex.EncodeToString(sum.Sum(nil)[:16])
}

func write(to hash.Hash, texts ...string) {
	for _, text := range texts {
		_, _ = io.WriteString(to, text) // a hash takes everything
		_, _ = to.Write([]byte{0xff, 0})
	}
}
