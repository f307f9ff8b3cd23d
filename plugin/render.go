package plugin

import (
	"bufio"
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/manifest"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/view"
)

type renderJob struct {
	*job
	inPlace, onlyCheck bool
}

func (a *app) renderCommand() *cobra.Command {
	j := &renderJob{job: a.newJob(&cobra.Command{
		Use:   "render",
		Short: "Print the input manifests with their clusters labelled",
		Long: `Print the input manifests with their clusters labelled, as the KRM function returns them.

Findings go to standard error. If they fail the run, no manifest is printed and no file is
changed. With -o, the report is printed in place of the manifests.`,
		Example: `  # Label and apply
  kubectl sveltos render -f fleet/ | kubectl apply -f -

  # Keep the labels in Git, and check in CI that they are up to date
  kubectl sveltos render -f fleet/ --in-place
  kubectl sveltos render -f fleet/ --check`,
	}).withFiles().withReach().withScope().withScripts().withPrune().withBrake().withDependencies().withOutput()}
	j.cmd.Flags().BoolVarP(&j.inPlace, "in-place", "i", false, "rewrite the files instead of printing them")
	j.cmd.Flags().BoolVar(&j.onlyCheck, "check", false, "change nothing, and fail if --in-place would change a file")
	j.cmd.Flags().Lookup("output").DefValue = ""
	return j.runs(j.render)
}

func (j *renderJob) render(e *engine.Engine, _ []string) error {
	switch {
	case !j.paths.Given():
		return errors.New("render needs manifests: give -f or -k")
	case j.inPlace && j.onlyCheck:
		return errors.New("give either --in-place or --check")
	case (j.inPlace || j.onlyCheck) && len(j.paths.Kustomizations) > 0, j.inPlace && slices.Contains(j.paths.Files, "-"):
		return errors.New("--in-place and --check are for files given with -f; " +
			"a kustomization's output or standard input has no file to rewrite")
	}
	files, in, err := j.readAsTheyAre()
	if err != nil {
		return err
	}
	rendering, err := e.Render(j.cmd.Context(), in)
	if err != nil {
		return err
	}
	edited, err := manifest.Edit(files, rendering.Edits)
	if err != nil {
		return err
	}
	outcome := "to make"
	switch {
	case j.onlyCheck:
		rendering.Add(staleManifests(rendering.Edits)...)
	case j.inPlace && !j.fails(rendering.Report):
		if outcome, err = "made", j.rewrite(files, edited); err != nil {
			return err
		}
	}
	if j.cmd.Flags().Changed("output") {
		return j.print(rendering.Report, view.Labels(outcome))
	}
	if err := j.warn(rendering.Report); err != nil || j.inPlace || j.onlyCheck {
		return err
	}
	out := bufio.NewWriterSize(j.Out, 64<<10)
	return cmp.Or(edited.WriteStream(out, files), out.Flush())
}

func staleManifests(edits manifest.Edits) (findings []finding.Finding) {
	for cluster, changes := range edits {
		var keys []string
		for _, change := range changes {
			if change.Section == manifest.Labels {
				keys = append(keys, change.Key)
			}
		}
		stale := finding.NotRendered.New("its ownership record is out of date")
		if keys != nil {
			stale = finding.NotRendered.New("its labels are out of date: %s", strings.Join(keys, ", "))
		}
		findings = append(findings, stale.At(cluster, "metadata.labels"))
	}
	return findings
}

func (j *renderJob) rewrite(files []*manifest.File, edited *manifest.Edited) error {
	replacements, err := edited.Replacements(files...)
	if err != nil {
		return err
	}
	return j.replace(replacements)
}
