package plugin

import (
	"context"
	_ "embed"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
)

//go:embed kubectl_complete-sveltos
var kubectlCompleter string

// addCompletion adds cobra's scripts, which complete `kubectl-sveltos`, and the one for `kubectl sveltos`.
func addCompletion(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"})
	completion.Short = "Print a completion script"
	completion.Long = `Print a completion script.

kubectl completes "kubectl sveltos" through an executable named kubectl_complete-sveltos on
PATH, which "completion kubectl" prints. The others complete "kubectl-sveltos" in one shell.`
	completion.Example = "  kubectl sveltos completion kubectl > ~/bin/kubectl_complete-sveltos && chmod +x ~/bin/kubectl_complete-sveltos"
	for _, shell := range completion.Commands() {
		shell.Example = "  kubectl sveltos completion " + shell.Name()
	}
	group(completion, &cobra.Command{
		Use:     "kubectl",
		Short:   "Print kubectl_complete-sveltos",
		Example: completion.Example,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := io.WriteString(cmd.OutOrStdout(), kubectlCompleter)
			return err
		},
	})
}

// completeNames completes the names of objects in the input that the command line has given so far.
func (j *job) completeNames(kinds []object.Kind) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
		defer cancel()
		j.cmd.SetContext(ctx)
		j.paths.Files = slices.DeleteFunc(j.paths.Files, func(path string) bool { return path == "-" })
		j.quiet = true
		if j.applySettings() != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		_, in, err := j.readAround()
		if _, isSeveral := errors.AsType[severalError](err); isSeveral {
			in, err = j.underneath, nil
			for _, m := range j.result.Managements {
				in.Files = append(in.Files, m.After.Objects...)
			}
		}
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		objects, _ := api.ListAll(ctx, object.NewSet(in.Files), kinds...)
		if in.Fleet != nil {
			held, _ := api.ListAll(ctx, in.Fleet, kinds...) // a shell has no place for an error
			objects = append(objects, held...)
		}
		var names []string
		for _, o := range objects {
			for _, name := range []string{o.Path(), o.Name} {
				if strings.HasPrefix(name, typed) {
					names = append(names, phrase.Printable(name))
					break
				}
			}
		}
		slices.Sort(names)
		return slices.Compact(names), cobra.ShellCompDirectiveNoFileComp
	}
}
