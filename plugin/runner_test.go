package plugin_test

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"sigs.k8s.io/yaml"

	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/dev/testenv"
)

// codeHost stands for GitHub's API and releases, and for a repository of the example's charts.
type codeHost struct {
	*httptest.Server
	mu       sync.Mutex
	comments []issueComment
}

type issueComment struct {
	ID   int               `json:"id"`
	Body string            `json:"body"`
	User map[string]string `json:"user"`
}

func pack(t *testing.T, files fs.FS) []byte {
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	archive := tar.NewWriter(zipped)
	must(t, archive.AddFS(files), archive.Close(), zipped.Close())
	return packed.Bytes()
}

func newCodeHost(t *testing.T) *codeHost {
	h, mux := &codeHost{}, http.NewServeMux()
	serve := func(path string, data []byte) {
		mux.HandleFunc("GET "+path, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(data) })
	}
	program, err := exec.LookPath("kubectl-sveltos")
	must(t, err)
	release := pack(t, fstest.MapFS{"kubectl-sveltos": {Mode: 0o755, Data: []byte("#!/bin/sh\nexec '" + program + "' \"$@\"\n")}})
	for version, sum := range map[string][32]byte{"v1.0.0": sha256.Sum256(release), "v1.0.1": {}} {
		name := fmt.Sprintf("kubectl-sveltos_%s_%s_amd64.tar.gz", version, runtime.GOOS)
		serve("/acme/tool/releases/download/"+version+"/"+name, release)
		serve("/acme/tool/releases/download/"+version+"/checksums.txt", fmt.Appendf(nil, "%x  %s\n", sum, name))
	}
	index := "apiVersion: v1\nentries:\n  database:\n"
	for _, version := range []string{"1.0.0", "2.0.0"} {
		folder := t.TempDir()
		must(t, os.CopyFS(filepath.Join(folder, "database"), os.DirFS(filepath.Join(examples, "review", "charts", "database-"+version))))
		serve("/charts/"+version+".tgz", pack(t, os.DirFS(folder)))
		index += fmt.Sprintf("  - {apiVersion: v2, name: database, version: %s, urls: [%[1]s.tgz]}\n", version)
	}
	serve("/charts/index.yaml", []byte(index))
	mux.HandleFunc("GET /repos/acme/fleet/issues/7/comments", h.list)
	mux.HandleFunc("POST /repos/acme/fleet/issues/7/comments", h.write)
	mux.HandleFunc("PATCH /repos/acme/fleet/issues/comments/{id}", h.write)
	h.Server = httptest.NewServer(mux)
	t.Cleanup(h.Close)
	return h
}

func (h *codeHost) list(w http.ResponseWriter, r *http.Request) {
	h.mu.Lock()
	defer h.mu.Unlock()
	size, _ := strconv.Atoi(r.FormValue("per_page"))
	page, _ := strconv.Atoi(r.FormValue("page"))
	_ = json.NewEncoder(w).Encode(append([]issueComment{}, h.comments[min((page-1)*size, len(h.comments)):min(page*size, len(h.comments))]...))
}

func (h *codeHost) write(w http.ResponseWriter, r *http.Request) {
	h.mu.Lock()
	defer h.mu.Unlock()
	c := issueComment{ID: len(h.comments), User: map[string]string{"login": "github-actions[bot]", "type": "Bot"}}
	if r.Header.Get("Authorization") != "Bearer writer" || json.NewDecoder(r.Body).Decode(&c) != nil {
		w.WriteHeader(http.StatusForbidden)
	} else if id, err := strconv.Atoi(r.PathValue("id")); err == nil {
		h.comments[id].Body = c.Body
	} else {
		h.comments = append(h.comments, c)
	}
}

// commentsFrom returns the comments after the first few.
func (h *codeHost) commentsFrom(first int) []issueComment {
	h.mu.Lock()
	defer h.mu.Unlock()
	return append([]issueComment{}, h.comments[first:]...)
}

func readYAML[T any](t *testing.T, path string) (value T) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(testenv.Root(), path))
	must(t, err, yaml.Unmarshal(text, &value))
	return value
}

// shell runs a script as CI does, and returns what it printed and its exit status.
func shell(t *testing.T, dir string, env []string, script string) (string, int) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	printed, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return string(printed), cmd.ProcessState.ExitCode()
}

// actionRun is one job that uses the action. It runs the steps that are scripts, and no other action.
type actionRun struct {
	// context has the values of expressions, by such names as inputs.base.
	context map[string]string
	log     string
	status  int
	summary string
}

var expression = regexp.MustCompile(`\$\{\{ (.*?) \}\}`)

// evaluate knows the operators that the action uses. False is "".
func (r *actionRun) evaluate(text string) string {
	if a, b, is := strings.Cut(text, " || "); is {
		return cmp.Or(r.evaluate(a), r.evaluate(b))
	}
	if a, b, is := strings.Cut(text, " && "); is {
		return map[bool]string{true: r.evaluate(b)}[r.evaluate(a) != ""]
	}
	for operator, equal := range map[string]bool{" == ": true, " != ": false} {
		if a, b, is := strings.Cut(text, operator); is {
			return map[bool]string{equal: "true"}[r.evaluate(a) == r.evaluate(b)]
		}
	}
	if literal, is := strings.CutPrefix(text, "'"); is {
		return strings.TrimSuffix(literal, "'")
	}
	return r.context[text]
}

func (r *actionRun) expand(text string) string {
	return expression.ReplaceAllStringFunc(text, func(found string) string { return r.evaluate(expression.FindStringSubmatch(found)[1]) })
}

func runAction(t *testing.T, host *codeHost, checkout string, env []string, context map[string]string) *actionRun {
	t.Helper()
	const folder = ".github/actions/review"
	action := readYAML[struct {
		Inputs map[string]struct{ Default string }
		Runs   struct {
			Steps []struct {
				ID, If, Run string
				Env         map[string]string
			}
		}
	}](t, folder+"/action.yml")
	r := &actionRun{context: map[string]string{
		"github.action_repository": "acme/tool", "github.action_ref": "v1.0.0", "github.token": "writer", "github.event.pull_request.number": "7",
	}}
	for name, input := range action.Inputs {
		r.context["inputs."+name] = r.expand(input.Default)
	}
	for name, value := range context {
		r.context[name] = value
	}
	temp := t.TempDir()
	read := func(name string) string {
		text, _ := os.ReadFile(filepath.Join(temp, name)) // a step need not write it
		return strings.TrimSpace(string(text))
	}
	env = append([]string{
		"GITHUB_ACTION_PATH=" + filepath.Join(testenv.Root(), folder), "GITHUB_SERVER_URL=" + host.URL, "GITHUB_API_URL=" + host.URL,
		"GITHUB_REPOSITORY=acme/fleet", "GITHUB_RUN_ID=1", "GITHUB_BASE_REF=main", "RUNNER_TEMP=" + temp, "RUNNER_ARCH=X64",
		"RUNNER_OS=" + map[string]string{"linux": "Linux", "darwin": "macOS"}[runtime.GOOS],
		"GITHUB_PATH=" + filepath.Join(temp, "path"), "GITHUB_STEP_SUMMARY=" + filepath.Join(temp, "summary"),
	}, env...)
	for i, step := range action.Runs.Steps {
		if step.Run == "" || step.If != "" && r.evaluate(step.If) == "" || r.status != 0 {
			continue
		}
		output := "output" + strconv.Itoa(i)
		own := append([]string{"GITHUB_OUTPUT=" + filepath.Join(temp, output), "PATH=" + read("path") + ":" + os.Getenv("PATH")}, env...)
		for name, value := range step.Env {
			own = append(own, name+"="+r.expand(value))
		}
		printed, status := shell(t, checkout, own, step.Run)
		r.log, r.status = r.log+printed, status
		for line := range strings.SplitSeq(read(output), "\n") {
			name, value, _ := strings.Cut(line, "=")
			r.context["steps."+step.ID+".outputs."+name] = value
		}
	}
	r.summary = read("summary")
	return r
}
