package plugin

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/manifest"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/live"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/rbac"
)

func (a *app) rbacCommand() *cobra.Command {
	j := a.newJob(&cobra.Command{
		Use:   "rbac",
		Short: "Print the least ClusterRole that the classifiers need",
		Long: `Print the least ClusterRole that the given classifiers need.

By default the role only reads, which is enough for classify and show. A resource's name comes
from the live cluster or from a CRD in the input, and otherwise from the usual plural of its kind.`,
		Example: `  # For classify --apply and --watch
  kubectl sveltos rbac --apply | kubectl apply -f -

  # What Sveltos' own controller needs to run these classifiers
  kubectl sveltos rbac -f classifiers/ --sveltos`,
	}).withFiles()
	var use rbac.Use
	flags := j.cmd.Flags()
	flags.BoolVar(&use.Apply, "apply", false, "add what classify --apply and --watch need")
	flags.BoolVar(&use.Reports, "reports", true, "with --apply, add what writing reports needs")
	flags.BoolVar(&use.Events, "events", true, "with --apply, add what the Events of --watch need")
	flags.BoolVar(&use.Plan, "plan", false, "add what plan, explain, graph, validate and snapshot read")
	flags.BoolVar(&use.Secrets, "secrets", true, "add the rights to Secrets; without them, what needs a Secret is not known")
	flags.BoolVar(&use.Sveltos, "sveltos", false, "print Sveltos' classifier-controller-role-extra instead")
	name := flags.String("name", "", "the role's name (default kubectl-sveltos)")
	j.formats = []string{"yaml", "json"}
	flags.StringVarP(&j.format, "output", "o", "yaml", "yaml or json")
	j.complete("output", j.formats...)
	return j.runs(func(e *engine.Engine, _ []string) error {
		if use.Sveltos && (use.Apply || use.Plan) {
			return errors.New("--sveltos is for Sveltos' controller, and --apply and --plan for this plugin; give one or the other")
		} else if use.Sveltos {
			*name = cmp.Or(*name, "classifier-controller-role-extra")
		}
		in, err := j.read()
		if err != nil {
			return err
		}
		classifiers, err := e.Classifiers(j.cmd.Context(), in)
		if err != nil {
			return err
		}
		report := e.NewReport(in.Findings...)
		for _, c := range classifiers {
			report.Add(c.Problems...)
		}
		// A role for a classifier that is misread could be too wide, or too narrow.
		if err := j.warn(report); err != nil {
			return err
		}
		if use.Plan {
			if use.Sources, err = e.EventQueries(j.cmd.Context(), in); err != nil {
				return err
			}
		}
		role := rbac.For(classifiers, use, cmp.Or(*name, "kubectl-sveltos"), func(kind object.Kind) string { return j.plural(in, kind) })
		text, err := json.MarshalIndent(role, "", "  ")
		text = append(text, '\n')
		if err == nil && j.format == "yaml" {
			text, err = manifest.JSONToYAML(text)
		}
		if err == nil {
			_, err = j.Out.Write(text)
		}
		return err
	})
}

func (j *job) plural(in engine.Input, kind object.Kind) string {
	if j.server != nil {
		if plural, err := j.server.Plural(j.cmd.Context(), kind); err == nil {
			return plural
		}
	}
	i := slices.IndexFunc(in.Files, func(o *object.Object) bool {
		defined := object.Kind{Group: o.Content.String("spec", "group"), Name: o.Content.String("spec", "names", "kind")}
		return o.Kind == api.CRD && kind.Is(defined)
	})
	if i >= 0 {
		return in.Files[i].Content.String("spec", "names", "plural")
	}
	return live.GuessPlural(kind)
}
