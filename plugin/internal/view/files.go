package view

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/manifest"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/input"
)

// WriteFiles lists which file is read and by what, or why not.
func WriteFiles(to io.Writer, format string, uses []input.Use) error {
	listing := struct {
		Files []input.Use `json:"files"`
	}{append([]input.Use{}, uses...)}
	if format == "json" || format == "yaml" {
		return writeData(to, format, listing)
	}
	section := Section{Header: []string{"FILE", "OBJECTS", "WHY"}}
	read := 0
	for _, use := range uses {
		tone := Faint
		if use.Objects > 0 {
			tone, read = Plain, read+1
		}
		section.Add(tone, use.File, strconv.Itoa(use.Objects), use.Why)
	}
	summary := fmt.Sprintf("%d of %s read. No other file holds an object that matters.", read, phrase.Plural(len(uses), "file"))
	page := Page{[]Section{section}, summary}
	return Output{Report: &engine.Report{}, Layout: func(*engine.Report) Page { return page }}.Write(to, "table")
}

func writeData[T any](to io.Writer, format string, value T) error {
	if format == "json" {
		return writeJSON(to, value)
	}
	text, err := manifest.ToYAML(value)
	if err == nil {
		_, err = to.Write(text)
	}
	return err
}

// Found says in a sentence or two what the input holds, and what applies it.
func Found(result *input.Result) string {
	found := result.Found
	var ways []string
	for _, way := range []struct {
		count int
		noun  string
	}{
		{found.Kustomizations, "kustomization"}, {found.Charts, "chart"},
		{found.Appliers["Kustomization"] + found.Appliers["FluxInstance"], "Flux Kustomization"},
		{found.Appliers["HelmRelease"], "HelmRelease"}, {found.Appliers["Application"], "Argo CD Application"},
		{found.Appliers["ClusterProfile"] + found.Appliers["Profile"], "profile"},
	} {
		if way.count > 0 {
			ways = append(ways, phrase.Plural(way.count, way.noun))
		}
	}
	text := "Read " + phrase.Plural(found.Objects, "object") + " from " + phrase.Plural(found.Files, "file")
	if ways != nil {
		text += ", following " + strings.Join(ways, ", ")
	}
	if len(result.Managements) > 1 {
		var names []string
		for _, m := range result.Managements {
			names = append(names, m.Name)
		}
		text += ", for the management clusters " + phrase.Some(names)
	}
	if found.Unlisted > 0 {
		text += "; kustomizations leave out " + phrase.Plural(found.Unlisted, "file") + " of Sveltos' objects"
	}
	text += ". --list-files has the details."
	if found.Ahead != "" {
		text += " This branch lacks commits of " + found.Ahead + ", so the plan undoes them; merge or rebase to see only its own change."
	}
	return text
}
