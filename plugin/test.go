package plugin

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/spf13/cobra"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/suite"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/tuning"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/world"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/input"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/kustomize"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/view"
)

func (a *app) testCommand() *cobra.Command {
	j := a.newJob(&cobra.Command{
		Use:   "test PATH...",
		Short: "Run your own tests of classifiers and profiles",
		Long: `Run the objects of kind Test in files and folders.

A case gives files and inline objects, and expects labels, profiles, waves, states, resources or findings.
It is an error if no case is found, or if one expects nothing.`,
		Example: `  kubectl sveltos test tests/
  kubectl sveltos test tests/ --run 'audit' -o junit

  # Make the expectations what the cases now give
  kubectl sveltos test tests/ --update`,
		Args: cobra.ArbitraryArgs,
	}).withScripts().withDependencies().withOutput()
	j.withCharts().withSources()
	flags := j.cmd.Flags()
	pattern := flags.String("run", "", "only the cases whose TEST/CASE name matches this regular expression")
	update := flags.Bool("update", false, "rewrite the expectations of the cases that fail")
	flags.StringArrayVarP(&j.paths.Files, "filename", "f", nil, "a path, as for other commands; repeatable")
	flags.StringArrayVar(&j.paths.Exclude, "exclude", nil, "pass over files and folders that match this glob; repeatable")
	return j.runs(func(e *engine.Engine, paths []string) error {
		only, err := regexp.Compile(*pattern)
		if err != nil {
			return fmt.Errorf("--run: %w", err)
		}
		paths = append(paths, j.paths.Files...)
		if len(paths) == 0 {
			paths = []string{"."}
		}
		tuning.ForFiles()
		runner := &suite.Runner{Engine: e, Reader: j.paths.Reader, Only: only, Update: *update, Sources: j.sourcesAt}
		runner.Tools = j.tools(kustomize.New(j.options.Scripts))
		report, updates, err := runner.Run(j.cmd.Context(), paths)
		if err != nil {
			return err
		}
		if err := j.replace(updates); err != nil {
			return err
		}
		failed := slices.ContainsFunc(report.Tests, func(test engine.TestResult) bool { return !test.Passed })
		return j.printVerdict(report, view.Tests, failed)
	})
}

// sourcesAt finds the files of Flux sources as a plan of these paths would.
func (j *job) sourcesAt(paths []string) (world.Sources, error) {
	request := input.Request{Paths: j.paths, Sources: j.sources, Limits: j.options.Scripts}
	request.Files = paths
	result, err := input.Read(j.cmd.Context(), request)
	if err != nil {
		return nil, err
	}
	return result.Managements[0].After.Sources, nil
}
