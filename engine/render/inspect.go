package render

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/template"
)

// The fields of a template's root, in the contents of profiles and in the names of references.
var (
	contentRoots = []string{clusterRoot, controlPlaneRoot, infrastructureRoot, template.Resources}
	nameRoots    = []string{clusterRoot, "ClusterName", "ClusterNamespace"}
)

// inspect returns the mistakes that show in a template whichever way its branches go.
func inspect(parsed *template.Template, dialect template.Dialect, identifiers []string, place Place) (mistakes []Failure) {
	roots := contentRoots
	if dialect == template.Name {
		roots = nameRoots
	}
	for _, use := range parsed.Uses {
		mistake := Failure{Place: place.down(use.Line)}
		switch {
		case len(use.Path) > 0 && use.Reach != template.InDefine && !slices.Contains(roots, use.Path[0]):
			mistake.Reason, mistake.Slip = UnknownRoot, use.Reach == template.InBranch
			mistake.Text = fmt.Sprintf("it reads .%s, which Sveltos does not give to templates%s",
				use.Path[0], phrase.Suggest(use.Path[0], roots))
		case isUndeclared(use, identifiers) && !isGuarded(parsed, use.Path[1]):
			mistake.Reason, mistake.Slip, mistake.Text = Undeclared, true, undeclared(use.Path[1], identifiers)
		default:
			continue
		}
		if !slices.ContainsFunc(mistakes, func(other Failure) bool { return other.Text == mistake.Text }) {
			mistakes = append(mistakes, mistake)
		}
	}
	return mistakes
}

func isUndeclared(use template.Use, identifiers []string) bool {
	return len(use.Path) > 1 && use.Path[0] == template.Resources && !slices.Contains(identifiers, use.Path[1])
}

// isGuarded reports whether a template provides for an identifier's absence, as one does that several profiles share.
func isGuarded(parsed *template.Template, identifier string) bool {
	return slices.ContainsFunc(parsed.Uses, func(use template.Use) bool {
		return use.Guarded && len(use.Path) > 1 && use.Path[0] == template.Resources && use.Path[1] == identifier
	})
}

func undeclared(identifier string, identifiers []string) string {
	return fmt.Sprintf("templateResourceRefs has no identifier %q%s", identifier, phrase.Suggest(identifier, identifiers))
}

// explain words a failure to read a field by its cause, if that is a root field or an identifier that does not exist.
func explain(failure *Failure, err error, parsed *template.Template, identifiers []string, inspected []Failure) {
	fault, isFault := errors.AsType[*template.Error](err)
	if !isFault || fault.Missing == "" {
		return
	}
	for _, mistake := range inspected {
		if mistake.Reason == UnknownRoot && mistake.Place == failure.Place {
			failure.Reason, failure.Text = UnknownRoot, mistake.Text
			return
		}
	}
	for _, use := range slices.Backward(parsed.Uses) {
		if use.Line <= fault.Line && isUndeclared(use, identifiers) && (fault.OfNothing || fault.Missing == use.Path[1]) {
			failure.Reason = Undeclared
			failure.Text = "it reads a field of an object that it does not get: " + undeclared(use.Path[1], identifiers)
			return
		}
	}
}

func (r *rendering) identifiers() []string {
	identifiers := make([]string, len(r.profile.Spec.TemplateResourceRefs))
	for i, entry := range r.profile.Spec.TemplateResourceRefs {
		identifiers[i] = entry.Identifier
	}
	return identifiers
}

// sveltosAction matches an action that only Sveltos' templates have, and not Helm's, Prometheus' or Argo's.
var sveltosAction = regexp.MustCompile(`\{\{(?:[^}\n]*[\s($])?(?:` +
	`\.(?:Cluster\.(?:metadata|spec|status|kind)|MgmtResources|KubeadmControlPlane|InfrastructureProvider)\b|` +
	`(?:getResource|getField|copy|setField|removeField) ")`)

// speaksOfSveltos matches a document that is, or holds, an object whose templates a controller runs later.
var speaksOfSveltos = regexp.MustCompile(`(?:config|lib)\.projectsveltos\.io/v|projectsveltos\.io/(?:template|instantiate)|k0rdent\.`)

// unrenderedLine returns the line of a document that has one of Sveltos' template actions as plain text, or 0.
func unrenderedLine(document string) int {
	if !api.HasTemplate(document) || speaksOfSveltos.MatchString(document) {
		return 0
	}
	number := 0
	for line := range strings.Lines(document) {
		if number++; !isBlank(line) && sveltosAction.MatchString(line) {
			return number
		}
	}
	return 0
}

// unrendered returns the slip of a template in text that Sveltos takes as it is, or nil. The text starts after some lines of the piece.
func (p piece) unrendered(before int, text string) *Failure {
	if p.rendered || p.Object.Name == "" {
		return nil
	}
	line := unrenderedLine(text)
	if line == 0 {
		return nil
	}
	return &Failure{Reason: Unrendered, Slip: true, Place: p.down(before + line), Text: fmt.Sprintf(
		"it has a template, but %s lacks the annotation %s", p.Object, api.TemplateAnnotation)}
}
