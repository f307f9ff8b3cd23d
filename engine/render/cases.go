package render

import (
	"errors"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/template"
)

// Case is what one entry or file of a reference holds, under some assumptions about the values that are not known.
type Case struct {
	Assumed   template.Assumptions
	Resources []*Resource
	// Fails is set for text on which Sveltos fails. Its resources have no Content.
	Fails bool
}

// Cases returns, for each entry or file, all that it may come to. That may be known where the output is not Seen.
func (o *Output) Cases() (entries [][]Case, known bool) {
	if o.Seen() {
		return [][]Case{{{Resources: o.Resources}}}, true
	}
	if o.cases == nil {
		return nil, false
	}
	return o.cases()
}

// noteOutcomes keeps what a template that gave an error may come to. parsed is nil if the text is no template.
func (a *attempt) noteOutcomes(place Place, text string, parsed *template.Template, data template.Data, err error) {
	outcomes := func() []template.Outcome { return template.Sketch(text) }
	if _, isUndecided := errors.AsType[*template.Undecided](err); isUndecided {
		outcomes = func() []template.Outcome { return parsed.Explore(a.ctx, data) }
	}
	if a.changedObjects().content != nil { // a later template may change the data further
		return
	}
	if a.outcomes == nil {
		a.outcomes = map[Place]func() []template.Outcome{}
	}
	a.outcomes[place] = outcomes
}

// casesOf returns the Cases of a policyRef, from its pieces as they are written and from those that its templates gave.
func (a *attempt) casesOf(written, rendered func() ([]piece, error), patches []api.Patch) func() ([][]Case, bool) {
	return sync.OnceValues(func() (entries [][]Case, known bool) {
		all, err := written()
		given, _ := rendered() // which fails only as written does
		for _, p := range all {
			var cases []Case
			for _, outcome := range a.outcomesOf(p, given) {
				each, isKnown := a.caseOf(piece{Place: p.Place, text: outcome.Text, rendered: true}, outcome, patches)
				if !isKnown {
					return nil, false
				}
				cases = append(cases, each)
			}
			if cases == nil {
				return nil, false
			}
			entries = append(entries, cases)
		}
		return entries, err == nil
	})
}

// casesOfLookalike is for a source whose files may be those at hand. If they are not, an edit of these changes nothing.
func (a *attempt) casesOfLookalike(folder string, patches []api.Patch) func() ([][]Case, bool) {
	source := a.view.Find(a.ctx, a.Holder).Object
	tree, _ := a.view.Tree(a.ctx, a.Holder)
	if tree == nil || source == nil || api.Interpretation(source) != api.Manifests {
		return nil
	}
	files := sync.OnceValues(func() ([]piece, error) { return readFiles(tree, a.Holder, folder) })
	return a.casesOf(files, files, patches)
}

func (a *attempt) outcomesOf(p piece, given []piece) []template.Outcome {
	if by := a.profile.Generated; by != nil && by.Outcomes[p.text] != nil {
		outcomes := by.Outcomes[p.text]()
		if slices.ContainsFunc(outcomes, func(o template.Outcome) bool { return api.HasTemplate(o.Text) }) {
			return nil // the profile may run that once more
		}
		return outcomes
	}
	if at := slices.IndexFunc(given, func(other piece) bool { return other.Place == p.Place }); at >= 0 {
		return []template.Outcome{{Text: given[at].text}}
	}
	if outcomes := a.outcomes[p.Place]; outcomes != nil {
		return outcomes()
	}
	return nil
}

func (a *attempt) caseOf(p piece, outcome template.Outcome, patches []api.Patch) (found Case, known bool) {
	var output Output
	resources := a.manifestsIn([]piece{p}, &output)
	found = Case{Assumed: outcome.Assumed, Fails: outcome.Fails || output.Failure != nil}
	if found.Fails {
		output = Output{}
		if resources, known = a.meantIn(p); !known {
			return found, false
		}
	}
	a.place(a.patchEach(resources, patches, &output), "default", &output)
	a.protect(&output)
	for i := 0; found.Fails && i < len(output.Resources); i++ {
		output.Resources[i].Content = nil
	}
	found.Resources = output.Resources
	return found, output.Gap == nil && output.Failure == nil
}

// meantIn returns the resources that a piece which fails was meant to hold, if their identities can be read all the same.
func (a *attempt) meantIn(p piece) (resources []*Resource, known bool) {
	if strings.EqualFold(path.Ext(p.Entry()), ".md") {
		return nil, true
	}
	for before, text := range documents(p.text) {
		found, err := a.manifestsOf(p, before, text, true)
		if err != nil && (isOpen(text) || strings.Contains(text, "kind")) {
			found, err = a.manifestsOf(p, before, identityIn(text), false)
			if failure, is := errors.AsType[failureError](err); (!is || failure.Reason != StrayFile) && len(found) == 0 {
				return nil, false
			}
		}
		resources = append(resources, found...)
	}
	return resources, true
}

// identityIn returns the lines of a document that say which resource it is, or "" if it may hold more than one.
func identityIn(text string) string {
	var identity strings.Builder
	var key, indent string
	seen := map[string]bool{}
	for line := range strings.Lines(text) {
		trimmed := strings.TrimLeft(line, " \t")
		field, _, isField := strings.Cut(trimmed, ":")
		switch {
		case isBlank(line):
		case strings.HasPrefix(trimmed, "---"), trimmed == line && (seen[field] || !isField && !strings.HasPrefix(line, "- ")):
			return ""
		case trimmed == line:
			key, indent, seen[field] = field, "", !strings.HasPrefix(line, "- ")
			if key == "apiVersion" || key == "kind" || key == "metadata" {
				identity.WriteString(line)
			}
		case key == "metadata":
			own := line[:len(line)-len(trimmed)]
			if indent == "" {
				indent = own
			}
			if own == indent && (field == "name" || field == "namespace") {
				identity.WriteString(line)
			}
		}
	}
	return identity.String()
}
