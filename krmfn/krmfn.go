// Package krmfn is the KRM function: a ResourceList in, the same with labelled clusters and results out.
package krmfn

import (
	"bufio"
	"context"
	"fmt"
	"io"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/manifest"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/tuning"
)

const usage = `sveltos-fn is a KRM function: it reads a ResourceList on standard input, labels its clusters
as Sveltos' classifiers would, and writes it to standard output with what it finds.

Run it from kustomize (--enable-alpha-plugins --enable-exec) or kpt (--exec). For plain
manifests, use: kubectl sveltos render -f PATH
`

// Main runs the function and returns its exit status: 0, 1 for findings, or 2 if it could not run.
func Main(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	for _, arg := range args {
		switch arg {
		case "--version", "version":
			_, _ = fmt.Fprintln(stdout, "sveltos-fn", engine.Version())
			return 0
		case "-h", "--help", "help":
			_, _ = io.WriteString(stdout, usage)
			return 0
		}
	}
	if len(args) > 0 {
		_, _ = fmt.Fprintf(stderr, "error: unknown argument %q; settings go in the function's config\n\n%s", args[0], usage)
		return 2
	}
	tuning.ForFiles()
	status, err := run(context.Background(), stdin, stdout, stderr)
	if err != nil {
		_, _ = io.WriteString(stderr, phrase.ErrorLines(err))
		return 2
	}
	return status
}

func run(ctx context.Context, stdin io.Reader, stdout, stderr io.Writer) (status int, err error) {
	list, err := manifest.ReadResourceList(stdin)
	if err != nil {
		return 0, err
	}
	var response manifest.Response
	settings, findings := readConfig(list.Config)
	objects, faults := manifest.Collect([]*manifest.File{list.File})
	for _, fault := range faults {
		findings = append(findings, fault.Finding())
	}
	// kustomize wants no items back from a validator; kpt would take that for "delete every file".
	if settings.mode == modeValidator && !list.FromKustomize() {
		found := finding.InvalidField.New("the mode %s returns no items, and is only for kustomize's `validators`", modeValidator)
		findings = append(findings, found.At(list.Config, "").Hinting("Elsewhere, use the mode "+modeCheck+"."))
	}
	if len(findings) > 0 {
		status, findings = 2, finding.Tidy(findings, nil)
	} else {
		settings.engine.Scripts.Print = phrase.Printer(stderr)
		rendering, err := engine.New(settings.engine).Render(ctx, engine.Input{Files: objects})
		if err != nil {
			return 0, err
		}
		if findings, response = rendering.Findings, respond(settings, rendering); finding.AnyAtLeast(findings, settings.failOn) {
			status = 1
		}
	}
	// kustomize never shows results.
	_, _ = io.WriteString(stderr, finding.Lines(findings, finding.Plain))
	if response.Results, err = encodeResults(findings); err != nil {
		return 0, err
	}
	out := bufio.NewWriterSize(stdout, 64<<10)
	if err := list.Write(out, response); err != nil {
		return 0, err
	}
	return status, out.Flush()
}

func respond(settings config, rendering *engine.Rendering) (response manifest.Response) {
	switch settings.mode {
	case modeValidator:
		response.NoItems = true
	case modeRender:
		response.Edits = rendering.Edits
		if settings.reports {
			addReports(&response, rendering.Result)
		}
	}
	return response
}
