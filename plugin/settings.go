package plugin

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/manifest"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/world"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/repo"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/settings"
)

// settled is what the settings give a job besides the values of flags.
type settled struct {
	// moreSources are those that only the change's own settings name.
	moreSources []string
	// fleetAt is the commit from which snapshots are read if it has them, or "".
	fleetAt  string
	findings []finding.Finding
	gaps     []world.Gap
}

// takesInputFromSettings reports whether the settings may name the input. Without -f, the other
// commands are about the live fleet, and a file must not turn them away from it.
func (j *job) takesInputFromSettings() bool {
	return !j.writes() && slices.Contains([]string{"plan", "template", "explain", "graph", "classify", "lint"}, j.cmd.Name())
}

// applySettings gives each flag that the user left out its value from the settings. Under --base,
// the input is the whole repository unless something names it.
func (j *job) applySettings() error {
	if j.cmd.Flags().Lookup("no-settings") == nil {
		return nil
	}
	j.implicit = !j.paths.Given()
	top, root := j.settingsFolder()
	values, err := j.readSettings(top, root)
	if err != nil {
		return err
	}
	if j.base != "" && !values.Has("filename", "kustomize") {
		values = append(values, settings.Value{Flag: "filename", Text: "."})
	}
	flags := j.cmd.Flags()
	isOpen := func(name string) bool {
		switch name {
		case "filename", "kustomize":
			return j.implicit && j.takesInputFromSettings() && len(j.from) == 0
		case "fleet", "live":
			return !flags.Changed("fleet") && !flags.Changed("live") && j.takesInputFromSettings() && j.cmd.Name() != "lint"
		}
		return flags.Lookup(name) != nil && !flags.Changed(name)
	}
	values = slices.DeleteFunc(values, func(v settings.Value) bool { return !isOpen(v.Flag) })
	if values.Has("fleet") {
		j.settled.fleetAt = j.base
	}
	for _, v := range values {
		if err := flags.Set(v.Flag, v.From(root)); err != nil {
			return fmt.Errorf("%s: %w", settings.FileName, err)
		}
	}
	j.implicit = j.implicit && j.paths.Given()
	return nil
}

// settingsFolder returns the root of the repository that holds the input, or "". root is that, or else
// the working directory, as a path from the working directory.
func (j *job) settingsFolder() (top, root string) {
	here := manifest.RealPath(".")
	first := cmp.Or(slices.Concat(j.paths.Kustomizations, j.paths.Files)...)
	if top = repo.TopOf(here); top == "" || !filepath.IsLocal(relative(top, manifest.RealPath(first))) {
		top = repo.TopOf(manifest.RealPath(first))
	}
	return top, relative(here, cmp.Or(top, here))
}

func relative(from, to string) string {
	if below, err := filepath.Rel(from, to); err == nil {
		return below
	}
	return to
}

// readSettings returns the settings that hold. Under --base they are the base's, so that a change cannot loosen or blind its own gate.
func (j *job) readSettings(top, root string) (settings.Values, error) {
	if j.noSettings {
		return nil, nil
	}
	name := filepath.Join(root, settings.FileName)
	text, err := os.ReadFile(name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	now, err := settings.Parse(name, text)
	if err != nil || j.base == "" || top == "" {
		return now, err
	}
	earlierText, err := repo.Open(j.cmd.Context(), top).File(j.base, settings.FileName)
	if err != nil {
		return nil, fmt.Errorf("the earlier state: %w", err)
	}
	then, err := settings.Parse(j.base+":"+name, earlierText)
	if err != nil { // so that the change that repairs them can be merged
		j.settled.gaps = []world.Gap{{Reason: world.UnreadableFile, Subject: settings.FileName, Detail: err.Error(), File: name}}
		return now, nil //nolint:nilerr // it is a gap
	}
	if changed := then.Differences(now); len(changed) > 0 {
		found := finding.SettingsChanged.New("the change edits %s; this plan goes by the settings of %s",
			strings.Join(changed, ", "), j.base)
		found.File = name
		j.settled.findings = append(j.settled.findings, found)
	}
	values, sources := then.WithAdditions(now)
	for _, v := range sources {
		j.settled.moreSources = append(j.settled.moreSources, v.From(root))
	}
	return values, nil
}
