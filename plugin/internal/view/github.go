package view

import (
	"bufio"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
)

// writeGitHub writes workflow commands, which GitHub Actions shows on the lines that they name.
func (o Output) writeGitHub(w *bufio.Writer) {
	data := strings.NewReplacer("%", "%25")
	property := strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
	for _, group := range finding.Fold(o.Report.Findings) {
		command := string(group.Severity)
		if group.Severity == finding.Info {
			command = "notice"
		}
		put(w, "::", command, " ")
		if path := repositoryPath(group.File); path != "" {
			put(w, "file=", property.Replace(phrase.Printable(path)), ",line=", strconv.Itoa(max(group.Line, 1)), ",")
		}
		put(w, "title=", string(group.Code), "::", data.Replace(phrase.Printable(group.Text())))
		if group.Hint != "" {
			put(w, "%0A", data.Replace(phrase.Printable(group.Hint)))
		}
		put(w, "\n")
	}
	for _, line := range adviceLines(o.Report.Plan) {
		put(w, line, "\n")
	}
	put(w, "kubectl sveltos ", o.Command, ": ", data.Replace(phrase.Printable(o.summary(o.Layout(o.Report)))), "\n")
}

// repositoryPath returns a file's path as code hosts want it: from the root of its repository,
// with forward slashes. It returns "" for what is not a file of the work tree.
func repositoryPath(file string) string {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	absolute, err := filepath.Abs(file)
	for root, last := filepath.Dir(absolute), ""; err == nil && root != last; root, last = filepath.Dir(root), root {
		if _, err := os.Stat(filepath.Join(root, ".git")); err == nil {
			file, _ = filepath.Rel(root, absolute)
			break
		}
	}
	return filepath.ToSlash(filepath.Clean(file))
}
