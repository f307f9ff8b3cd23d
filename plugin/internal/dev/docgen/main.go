// Command docgen writes the pages of the manual that come from the code into the folder that it is given.
package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin"
)

const generated = "<!-- Written by `make generate`. Change the code, not this page. -->\n\n"

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: docgen DIR")
	}
	for name, text := range map[string]string{"commands.md": commandsPage(), "findings.md": findingsPage()} {
		if err := os.WriteFile(filepath.Join(os.Args[1], name), []byte(generated+text), 0o644); err != nil {
			log.Fatal(err)
		}
	}
}

// prose keeps help text from being read as HTML, or as the end of a table cell.
func prose(text string) string { return strings.NewReplacer("<", "&lt;", "|", `\|`).Replace(text) }

func below(cmd *cobra.Command) (commands []*cobra.Command) {
	for _, child := range cmd.Commands() {
		commands = append(commands, child)
		if child.Name() != "completion" { // its children are cobra's own
			commands = append(commands, below(child)...)
		}
	}
	return commands
}

func commandsPage() string {
	root := plugin.NewCommand(genericiooptions.IOStreams{})
	commands := slices.DeleteFunc(below(root), func(cmd *cobra.Command) bool { return cmd.Name() == "show" })
	name := func(cmd *cobra.Command) string { return strings.TrimPrefix(cmd.CommandPath(), root.CommandPath()+" ") }
	var page strings.Builder
	fmt.Fprintf(&page, "# Commands\n\n%s\n\n| command | job |\n| --- | --- |\n", prose(root.Long))
	for _, cmd := range commands {
		fmt.Fprintf(&page, "| [`%s`](#%s) | %s |\n", name(cmd), strings.ReplaceAll(name(cmd), " ", "-"), prose(cmd.Short))
	}
	for _, cmd := range commands {
		about := cmd.Long
		if about == "" {
			about = cmd.Short + "."
		}
		fmt.Fprintf(&page, "\n## %s\n\n%s\n\n```\n%s\n```\n\n```sh\n%s\n```\n", name(cmd), prose(about), cmd.UseLine(),
			strings.ReplaceAll(strings.TrimPrefix(cmd.Example, "  "), "\n  ", "\n"))
		writeFlags(&page, cmd.LocalFlags())
	}
	return page.String()
}

func writeFlags(page *strings.Builder, flags *pflag.FlagSet) {
	if !flags.HasAvailableFlags() {
		return
	}
	page.WriteString("\n| flag | default | meaning |\n| --- | --- | --- |\n")
	flags.VisitAll(func(flag *pflag.Flag) {
		names, standard := "`--"+flag.Name+"`", "`"+flag.DefValue+"`"
		if flag.Shorthand != "" {
			names = "`-" + flag.Shorthand + "`, " + names
		}
		if slices.Contains([]string{"", "[]", "false", "0"}, flag.DefValue) {
			standard = ""
		}
		if !flag.Hidden {
			fmt.Fprintf(page, "| %s | %s | %s |\n", names, standard, prose(flag.Usage))
		}
	})
}

func findingsPage() string {
	var page strings.Builder
	page.WriteString(`# Findings

A run exits with 1 if it has a finding at or above ` + "`--fail-on`" + `, which is ` + "`error`" + ` by default. The table gives each
code's usual severity.

To silence a code for a run, give ` + "`--disable CODE`" + `. To silence it for one object, annotate the object with
` + "`kubectl-sveltos.io/ignore: CODE,CODE`" + `. The annotation has no effect on codes marked †, because the author of a change
writes its annotations too.

| code | severity | cause | fix |
| --- | --- | --- | --- |
`)
	for _, rule := range finding.Rules() {
		mark := ""
		if rule.Gate {
			mark = " †"
		}
		fmt.Fprintf(&page, "| `%s`%s | %s | %s | %s |\n", rule.Code, mark, rule.Severity, prose(rule.Cause), prose(rule.Fix))
	}
	return page.String()
}
