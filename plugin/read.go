package plugin

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/manifest"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/snapshot"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/tuning"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/input"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/kustomize"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/view"
)

// reading is the part of a job that is about its input.
type reading struct {
	from       []string
	base       string
	sources    []string
	management string
	listFiles  bool
	noSettings bool
	settled    settled
	// implicit is set if no flag names the input, and quiet if nothing may be said of it.
	implicit, quiet bool

	// result is what the files hold, and underneath the fleet. Both are read once.
	result     *input.Result
	underneath engine.Input
	// current is set while a command runs for one of several management clusters, and parts gathers its reports.
	current *input.Management
	parts   []view.Part
}

// errListed ends a run that has listed its files.
var errListed = errors.New("listed")

// isLive reports whether the run reads the live management cluster.
func (j *job) isLive() bool { return j.live || !j.paths.Given() && len(j.fleet) == 0 }

// writes reports whether the run changes a cluster or files, by what it reads.
func (j *job) writes() bool {
	flags := j.cmd.Flags()
	applies := slices.ContainsFunc([]string{"apply", "watch", "dry-run"}, flags.Changed)
	return j.cmd.Name() == "render" || j.cmd.Name() == "snapshot" || applies
}

// loaded is what the files hold for one management cluster.
type loaded struct {
	Objects []*object.Object
	// Files are the names of those that hold the objects or the faults.
	Files  []string
	Faults []*manifest.Error
}

// read returns all that the flags name. A fault in a file that matters ends the run, unless it is
// passable and the run only reads.
func (j *job) read() (engine.Input, error) {
	m, err := j.readManagement()
	if err != nil {
		return engine.Input{}, err
	}
	in := j.inputOf(m.After)
	var faults []*manifest.Error
	for _, fault := range m.After.Faults {
		if fault.Passable && !j.writes() {
			in.Findings = append(in.Findings, fault.Finding().As(finding.Warning))
		} else {
			faults = append(faults, fault.Error)
		}
	}
	return in, manifest.Join(faults)
}

// readAround is read for a command that goes on past faults in files.
func (j *job) readAround() (*loaded, engine.Input, error) {
	m, err := j.readManagement()
	if err != nil {
		return nil, engine.Input{}, err
	}
	l := &loaded{Objects: m.After.Objects}
	for _, o := range l.Objects {
		l.Files = append(l.Files, o.Origin.File)
	}
	for _, fault := range m.After.Faults {
		l.Faults, l.Files = append(l.Faults, fault.Error), append(l.Files, fault.File)
		if fault.Repeated != nil {
			l.Objects = append(slices.Clip(l.Objects), fault.Repeated)
		}
	}
	slices.Sort(l.Files)
	l.Files = slices.Compact(l.Files)
	return l, j.inputOf(m.After), nil
}

// readAsTheyAre reads each file as it is, for a command that prints or rewrites them.
func (j *job) readAsTheyAre() ([]*manifest.File, engine.Input, error) {
	j.tune()
	files, objects, err := j.paths.Load(j.cmd.Context(), j.options.Scripts)
	if err == nil {
		err = j.readFleet()
	}
	in := j.underneath
	in.Files = objects
	return files, in, err
}

func (j *job) tune() {
	if !j.isLive() {
		tuning.ForFiles()
	}
	if !j.isLive() && j.ErrOut == os.Stderr { // a cluster's credential plugin may have to prompt there
		kustomize.Quiet()
	}
}

// inputOf puts a state's files over the fleet.
func (j *job) inputOf(s *input.State) engine.Input {
	in := j.underneath
	in.Files, in.Sources, in.Gaps, in.Findings = s.Objects, s.Sources, s.Gaps, slices.Clone(s.Findings)
	in.Tools, in.Swept = j.tools(j.result.Kustomize), s.Swept
	return in
}

// readManagement returns the management cluster that the run is for.
func (j *job) readManagement() (*input.Management, error) {
	if j.result == nil {
		if err := j.readAll(); err != nil {
			return nil, err
		}
	}
	return j.chooseManagement()
}

func (j *job) readAll() error {
	j.tune()
	readFleet := sync.OnceValue(j.readFleet)
	request := input.Request{
		Paths: j.paths, Base: j.base, From: j.from, Sources: j.sources, MoreSources: j.settled.moreSources, Limits: j.options.Scripts,
		Elsewhere: j.notInput(), Strict: j.writes(),
		Fleet: func() (readers []*object.Object) {
			if readFleet() == nil && j.underneath.Fleet != nil {
				for _, kind := range []object.Kind{api.ClusterProfile, api.Profile, api.EventTrigger, api.ManagementClassifier} {
					// The engine reports what cannot be listed.
					listed, _ := object.ListIfServed(j.cmd.Context(), j.underneath.Fleet, object.Query{Kind: kind})
					readers = append(readers, listed...)
				}
			}
			return readers
		},
	}
	result, err := input.Read(j.cmd.Context(), request)
	if err != nil {
		return err
	}
	if j.listFiles {
		return cmp.Or(view.WriteFiles(j.Out, j.format, result.Files()), errListed)
	}
	j.result = result
	found := result.Found
	isNews := found.Ahead != "" || len(found.Appliers)+found.Charts > 0 || len(result.Managements) > 1
	if !j.quiet && (j.implicit || isNews) {
		_, _ = fmt.Fprintln(j.ErrOut, phrase.Printable(view.Found(result)))
	}
	return readFleet()
}

// notInput returns the folders of snapshots and charts, which may lie among the files.
func (j *job) notInput() []string {
	return slices.Concat(j.fleet, j.charts.folders)
}

func (j *job) readFleet() error {
	if j.isLive() {
		if err := j.connect(); err != nil {
			return err
		}
		j.underneath = j.uncached(j.underneath)
	}
	if len(j.fleet) == 0 {
		return nil
	}
	saved, err := input.ReadFleet(j.cmd.Context(), j.fleet, j.In, j.settled.fleetAt)
	j.underneath.Fleet = snapshot.Replay(saved)
	return err
}
