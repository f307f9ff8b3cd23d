package view

import (
	"bufio"
	"cmp"
	"io"

	"sigs.k8s.io/yaml"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/inventory"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
)

// Manifests writes what is deployed as one YAML stream, with a comment on where each document is from and on
// what is left out. With local, it writes what goes to the management cluster in place of the rest.
func Manifests(to io.Writer, deployed *engine.Deployed, local bool) error {
	w := bufio.NewWriterSize(to, 64<<10)
	comment := func(text string) { put(w, "# ", phrase.Printable(text), "\n") }
	for _, entry := range deployed.Idle {
		comment(entry.String() + " deploys nothing: " + cmp.Or(entry.Hangs.String(), "it is in DryRun mode"))
	}
	for _, part := range deployed.Parts {
		origin := part.Entry.String() + ", " + part.Unit.Name
		if from := part.Entry.Generated; from != nil {
			origin = from.By.String() + " → " + origin
		}
		if why := leftOut(part, local); why != "" {
			comment(origin + ": " + why)
			continue
		}
		for i := 0; part.Unit.Local == local && i < len(part.Resources); i++ {
			text, err := yaml.Marshal(part.Applied(part.Resources[i]))
			if err != nil {
				return err
			}
			put(w, "---\n")
			if entry := part.Resources[i].Place.Entry(); entry != "" {
				comment(origin + ", " + entry)
			} else {
				comment(origin)
			}
			if condition := part.Entry.Way.Condition(); condition != "" {
				comment("Only " + condition + ".")
			}
			put(w, string(text))
		}
	}
	return w.Flush()
}

// leftOut says why nothing of a part is printed, or "".
func leftOut(part inventory.Part, local bool) string {
	switch output := part.Unit.Output(); {
	case local && !part.Unit.Local:
		return ""
	case part.Unit.Local && !local:
		return "it goes to the management cluster; see --local"
	case part.Blocked && part.Winner.Name != "":
		return part.Winner.String() + " has this release"
	case part.Blocked:
		return "the profile stops at a release that it loses"
	case part.Unit.Uninstalls():
		return "it is uninstalled"
	case output.Failure != nil:
		return "it fails"
	case output.Gap != nil:
		return "it cannot be rendered"
	case output.Sensitive:
		return "it is made from a Secret of the fleet; see --show-secrets"
	}
	return ""
}
