package plugin_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/dev/testenv"
)

// A transcript is a console block of the manual: commands after "$ ", each followed by its output.
var transcript = regexp.MustCompile("(?s)```console\n(.*?)```\n")

func manualPages(t *testing.T) []string {
	t.Helper()
	pages, err := filepath.Glob(filepath.Join(testenv.Root(), "docs", "*.md"))
	must(t, err)
	return append(pages, filepath.Join(testenv.Root(), "README.md"))
}

// TestManual runs each page's transcripts in one shell, in a copy of the checkout.
func TestManual(t *testing.T) {
	if testing.Short() {
		t.Skip("needs kubectl and kustomize")
	}
	for _, page := range manualPages(t) {
		text, err := os.ReadFile(page)
		must(t, err)
		if !transcript.Match(text) {
			continue
		}
		t.Run(filepath.Base(page), func(t *testing.T) {
			got := replay(t, string(text))
			if *update {
				must(t, os.WriteFile(page, []byte(got), 0o644))
				return
			}
			wantText(t, got, string(text))
		})
	}
}

// replay returns a page with the output that its commands give now.
func replay(t *testing.T, page string) string {
	t.Helper()
	command := regexp.MustCompile(`(?m)^\$ (.*)$`)
	var script strings.Builder
	for _, block := range transcript.FindAllString(page, -1) {
		for _, line := range command.FindAllStringSubmatch(block, -1) {
			script.WriteString(line[1] + "\nstatus=$?; printf '\\0'; (exit $status)\n") // $? lasts until the next command
		}
	}
	tools := testTools(t)
	shell := exec.CommandContext(t.Context(), "sh", "-c", script.String()+"true")
	shell.Dir = copyOfCheckout(t)
	shell.Env = append(os.Environ(), "PATH="+os.Getenv("PATH")+string(os.PathListSeparator)+tools, "MAKEFLAGS=", "MAKELEVEL=",
		"GIT_CONFIG_GLOBAL="+writeFile(t, "gitconfig", "[user]\nname = test\nemail = test@example.com\n"))
	printed, err := shell.CombinedOutput()
	must(t, err)
	outputs := strings.Split(string(printed), "\x00")
	return transcript.ReplaceAllStringFunc(page, func(block string) string {
		replayed := "```console\n"
		for _, line := range command.FindAllString(block, -1) {
			replayed, outputs = replayed+line+"\n"+outputs[0], outputs[1:]
		}
		return replayed + "```\n"
	})
}

func copyOfCheckout(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	for _, folder := range []string{"cmd", "engine", "krmfn", "plugin", "testdata"} {
		must(t, os.CopyFS(filepath.Join(dir, folder), os.DirFS(filepath.Join(testenv.Root(), folder))))
	}
	for _, file := range []string{"Makefile", "go.mod", "go.sum"} {
		data, err := os.ReadFile(filepath.Join(testenv.Root(), file))
		must(t, err, os.WriteFile(filepath.Join(dir, file), data, 0o644))
	}
	return dir
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	link := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	heading, punctuation := regexp.MustCompile(`(?m)^#+ (.*)$`), regexp.MustCompile(`[^a-z0-9 -]`)
	for _, page := range manualPages(t) {
		text, err := os.ReadFile(page)
		must(t, err)
		for _, found := range link.FindAllStringSubmatch(string(text), -1) {
			target := page
			if found[1] != "" {
				target = filepath.Join(filepath.Dir(page), found[1])
			}
			_, err := os.Stat(target)
			linked, _ := os.ReadFile(target)
			leads := err == nil && found[2] == ""
			for _, title := range heading.FindAllStringSubmatch(string(linked), -1) {
				leads = leads || strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-") == found[2]
			}
			if !leads {
				t.Errorf("%s: %s leads nowhere", filepath.Base(page), found[0])
			}
		}
	}
}
