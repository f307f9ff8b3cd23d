// Command conformance runs cases on Sveltos' controller, and judges the plan by what it did. See docs/conformance.md.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/dev/harness"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/dev/scenario"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/dev/scenariogen"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/dev/testenv"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/dev/verdict"
)

type options struct {
	harness.Options
	dir, run, seeds, unpack string
	update, judge           bool
	reduce                  int
}

func main() {
	var o options
	flag.StringVar(&o.run, "run", "", "only the cases whose names match this `regexp`")
	flag.BoolVar(&o.update, "update", false, "rewrite the records that the controller does not reproduce")
	flag.StringVar(&o.seeds, "seeds", "", "generate the cases of the seeds `FIRST-LAST`; those that -dir already holds are not run again")
	flag.StringVar(&o.dir, "dir", "", "the `folder` of the cases (default testdata/conformance/cases, or bin/seeds with -seeds)")
	flag.BoolVar(&o.judge, "judge", false, "only judge the plan by the records; run no controller")
	flag.IntVar(&o.reduce, "reduce", 1, "with -seeds, reduce this `many` of the worst disagreements")
	flag.StringVar(&o.unpack, "unpack", "", "only write the cases' files below this `folder`, and print the plan's command line")
	flag.IntVar(&o.Parallel, "parallel", 150, "how `many` runs may be under way at once")
	flag.StringVar(&o.Sveltos, "sveltos", "", "the `folder` of the controller and its CRDs, which make gives")
	flag.StringVar(&o.Log, "log", filepath.Join(testenv.Root(), "bin", "addon-controller.log"), "the `file` for the controller's output")
	flag.Parse()
	o.Charts = verdict.Charts()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := o.main(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func (o *options) main(ctx context.Context) error {
	cases, err := o.cases()
	if err != nil {
		return err
	}
	if o.unpack != "" {
		return o.unpackAll(cases)
	}
	recorder := &recorder{options: o.Options}
	defer recorder.stop()
	switch {
	case o.judge:
	case o.seeds != "":
		err = recorder.recordMissing(ctx, cases, o.dir)
	default:
		err = recorder.reproduce(ctx, cases, o.dir, o.update)
	}
	if ctx.Err() != nil {
		return errors.New("interrupted")
	}
	results, judgeErr := judgeAll(cases)
	tally := printResults(results)
	if !o.judge && o.seeds != "" {
		err = errors.Join(err, recorder.reduceWorst(ctx, results, o.reduce, filepath.Join(o.dir, "reduced")))
	}
	// make test holds the project's own cases to their records one by one. The limits are for generated ones.
	if shortfalls := tally.Shortfalls(); len(shortfalls) > 0 && o.dir != verdict.Cases() {
		err = errors.Join(err, errors.New(strings.Join(shortfalls, "\n")))
	}
	return errors.Join(err, judgeErr)
}

// cases returns those that the flags choose, and fills in the default of -dir.
func (o *options) cases() (cases []*scenario.Case, err error) {
	pattern, err := regexp.Compile(o.run)
	if err != nil {
		return nil, fmt.Errorf("-run: %w", err)
	}
	if o.seeds == "" {
		o.dir = cmp.Or(o.dir, verdict.Cases())
		cases, err = scenario.Load(o.dir)
	} else {
		o.dir = cmp.Or(o.dir, filepath.Join(testenv.Root(), "bin", "seeds"))
		cases, err = generate(o.seeds, o.dir)
	}
	cases = slices.DeleteFunc(cases, func(c *scenario.Case) bool { return !pattern.MatchString(c.Name) })
	if err == nil && len(cases) == 0 {
		err = errors.New("no case is chosen")
	}
	return cases, err
}

func generate(seeds, dir string) ([]*scenario.Case, error) {
	var first, last uint64
	if _, err := fmt.Sscanf(seeds, "%d-%d", &first, &last); err != nil {
		return nil, fmt.Errorf("-seeds is %q, and should be like 1-200", seeds)
	}
	var cases []*scenario.Case
	for seed := first; seed <= last; seed++ {
		cases = append(cases, scenariogen.Generate(seed))
	}
	return cases, restoreRecords(cases, dir)
}

func (o *options) unpackAll(cases []*scenario.Case) error {
	for _, c := range cases {
		workspace, err := verdict.Unpack(c, filepath.Join(o.unpack, c.Name))
		if err != nil {
			return err
		}
		fmt.Println("bin/kubectl-sveltos", strings.Join(workspace.PlanArguments(verdict.Before, verdict.After), " "))
	}
	return nil
}
