package plugin

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/classify"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/script"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/input"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/live"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/settings"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/view"
)

// job is one run of a command, with the flags that commands have in common.
type job struct {
	*app
	cmd *cobra.Command

	reading
	paths  input.Paths
	fleet  []string
	live   bool
	charts chartSource

	// server and reach are set once a live run has connected.
	server   *live.Server
	reach    live.Reach
	contexts map[string]string

	options      engine.Options
	selector     string
	disable      []string
	scriptMemory int64
	autoDeploy   bool

	format    string
	formats   []string
	failOn    string
	logFormat string
}

func (a *app) newJob(cmd *cobra.Command) *job {
	j := &job{
		app: a, cmd: cmd, format: "table", formats: view.Formats, failOn: string(finding.Error),
		autoDeploy: true, scriptMemory: script.DefaultMemory >> 20,
	}
	j.paths.Stdin, j.reach = a.In, defaultReach()
	j.options.Scripts.Time = script.DefaultTime
	if cmd.Args == nil {
		cmd.Args = func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("unexpected argument %q; give each path with -f", args[0])
			}
			return nil
		}
		cmd.ValidArgsFunction = cobra.NoFileCompletions
	}
	return j
}

// withFiles adds the flags for offline input.
func (j *job) withFiles() *job {
	flags := j.cmd.Flags()
	flags.StringArrayVarP(&j.paths.Files, "filename", "f", nil, "a file, a folder (read recursively) or - for standard input; repeatable")
	flags.StringArrayVarP(&j.paths.Kustomizations, "kustomize", "k", nil, "a folder with a kustomization to build; repeatable")
	flags.StringArrayVar(&j.paths.Exclude, "exclude", nil, "pass over files and folders that match this glob; repeatable")
	flags.StringArrayVar(&j.fleet, "fleet", nil, "a snapshot of the fleet to put under the files; repeatable")
	flags.BoolVar(&j.live, "live", false, "put the live fleet under the files")
	flags.BoolVar(&j.noSettings, "no-settings", false, "do not read "+settings.FileName)
	if j.cmd.Name() != "render" { // which takes the files as they are
		flags.StringVar(&j.management, "management-cluster", "", "only this one of the management clusters that the files are for")
		flags.BoolVar(&j.listFiles, "list-files", false, "only list which file is read and by what, or why not")
	}
	flags.BoolP("recursive", "R", true, "accepted as in kubectl: folders are always read recursively")
	_ = flags.MarkHidden("recursive")
	_ = j.cmd.MarkFlagDirname("kustomize")
	return j
}

// withScope adds the flags that narrow which clusters are shown or written.
func (j *job) withScope() *job {
	flags := j.cmd.Flags()
	flags.StringVarP(&j.options.Scope.Namespace, "namespace", "n", "", "only clusters in this namespace (default all)")
	flags.StringVarP(&j.selector, "selector", "l", "", "only clusters whose labels match this selector")
	flags.StringSliceVar(&j.options.Scope.Clusters, "cluster", nil, "only this managed cluster, as NAME or NAMESPACE/NAME; repeatable")
	flags.BoolP("all-namespaces", "A", true, "accepted as in kubectl: all namespaces are read by default")
	_ = flags.MarkHidden("all-namespaces")
	_ = j.cmd.RegisterFlagCompletionFunc("cluster", j.completeNames(api.ClusterKinds))
	return j
}

// withScripts adds the limits on scripts.
func (j *job) withScripts() *job {
	flags := j.cmd.Flags()
	flags.DurationVar(&j.options.Scripts.Time, "script-timeout", script.DefaultTime,
		"time for one classifier, check, template, build or chart; each object adds "+time.Millisecond.String())
	flags.Int64Var(&j.scriptMemory, "script-memory", j.scriptMemory,
		"MiB for one classifier, check, template, build or chart; each object adds 16 KiB")
	flags.BoolVar(&j.options.Scripts.ShowSecrets, "show-secrets", false, "show what scripts print and say after they have read a Secret")
	flags.BoolVar(&j.options.TrustFiles, "trust-files", false,
		"let the fleet's Secrets reach scripts, templates and checks that differ from the fleet's")
	return j
}

func (j *job) withPrune() *job {
	j.cmd.Flags().BoolVar(&j.options.Prune, "prune", false,
		"also remove labels whose owner, or whose owner's objects, may only be missing from the input")
	return j
}

// withBrake adds the flag that lifts the limit on removals.
func (j *job) withBrake() *job {
	const usage = "let one classifier take its labels from up to `N` clusters (default 5, or a tenth of those that it labels)"
	j.cmd.Flags().Func("max-removals", usage, func(text string) (err error) {
		j.options.Guard.MaxRemovals, err = classify.ParseMaxRemovals(text)
		return err
	})
	return j
}

func (j *job) withDependencies() *job {
	j.cmd.Flags().BoolVar(&j.autoDeploy, "auto-deploy-dependencies", true,
		"as Sveltos' flag: a prerequisite goes wherever a dependent goes")
	j.cmd.Flags().StringVar(&j.options.SelfCluster, "self-cluster", engine.DefaultSelfCluster,
		"the `NAMESPACE/NAME` under which the management cluster is registered")
	return j
}

// withFindings adds the flags that say which findings count.
func (j *job) withFindings() *job {
	flags := j.cmd.Flags()
	flags.StringVar(&j.failOn, "fail-on", j.failOn, "exit with 1 for findings of this severity or above: error, warning or info")
	flags.StringSliceVar(&j.disable, "disable", nil, "do not report findings with this code; repeatable")
	j.complete("fail-on", string(finding.Error), string(finding.Warning), string(finding.Info))
	j.complete("disable", finding.CodeNames()...)
	return j
}

// withOutput adds -o, and the flags on findings.
func (j *job) withOutput(more ...string) *job {
	j.formats = slices.Concat(j.formats, more)
	j.cmd.Flags().StringVarP(&j.format, "output", "o", j.format, "one of "+strings.Join(j.formats, ", "))
	j.complete("output", j.formats...)
	return j.withFindings()
}

func (j *job) complete(flag string, values ...string) {
	_ = j.cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
}

// runs sets what the command does once its flags are checked.
func (j *job) runs(run func(e *engine.Engine, args []string) error) *cobra.Command {
	j.cmd.RunE = func(_ *cobra.Command, args []string) error {
		if err := j.applySettings(); err != nil {
			return err
		}
		if err := j.check(); err != nil {
			return err
		}
		return j.forEachManagement(args, func() error { return run(engine.New(j.options), args) })
	}
	return j.cmd
}

func (j *job) check() (err error) {
	switch {
	case !slices.Contains(j.formats, j.format):
		return fmt.Errorf("-o %q is not one of %s", j.format, strings.Join(j.formats, ", "))
	case !finding.Severity(j.failOn).Valid():
		return fmt.Errorf("--fail-on %q is not one of error, warning and info", j.failOn)
	case j.options.Scripts.Time <= 0 || j.scriptMemory <= 0 || j.scriptMemory > 1<<30:
		return errors.New("--script-timeout and --script-memory must be above zero")
	case j.live && len(j.fleet) > 0:
		return errors.New("--live and --fleet both say what lies under the files; give one")
	// An unset shell variable must not turn an offline run into a live one.
	case slices.Contains(slices.Concat(j.paths.Kustomizations, j.paths.Files, j.fleet), ""):
		return errors.New("a path is empty")
	}
	j.options.Scripts.Memory, j.options.Scripts.Print = j.scriptMemory<<20, phrase.Printer(j.ErrOut)
	j.options.ManualDependencies = !j.autoDeploy
	if name := j.options.SelfCluster; name != "" && strings.Count(name, "/") != 1 {
		return fmt.Errorf("--self-cluster: %q is not NAMESPACE/NAME", name)
	}
	if j.options.Disable, err = finding.ParseCodes(j.disable); err != nil {
		return fmt.Errorf("--disable: %w", err)
	}
	if j.selector != "" {
		selector, err := labels.Parse(j.selector)
		if err != nil {
			return fmt.Errorf("-l: %w", err)
		}
		j.options.Scope.Selector = func(set map[string]string) bool { return selector.Matches(labels.Set(set)) }
	}
	return j.openCharts()
}
