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

// proposal is a repository whose branch "change" upgrades a chart, and so deletes a volume claim. main has moved on since.
type proposal struct {
	t      *testing.T
	host   *codeHost
	origin string
	cache  string
	env    []string
}

func propose(t *testing.T) *proposal {
	if testing.Short() {
		t.Skip("builds the plugin")
	}
	p := &proposal{t: t, host: newCodeHost(t), origin: t.TempDir(), cache: t.TempDir()}
	builds, err := exec.CommandContext(t.Context(), "go", "env", "GOCACHE").Output()
	must(t, err, os.CopyFS(p.origin, os.DirFS(filepath.Join(examples, "review", "fleet"))))
	p.env = []string{
		"GIT_CONFIG_GLOBAL=" + writeFile(t, "gitconfig", "[user]\nname = test\nemail = test@example.com\n"),
		"XDG_CACHE_HOME=" + p.cache, "GOCACHE=" + strings.TrimSpace(string(builds)),
	}
	p.in(p.origin, `edit() { sed "$1" database.yaml > edited && mv edited database.yaml; }
		edit 's|https://charts.example.com|`+p.host.URL+`/charts|'
		git init -q -b main && git add -A && git commit -qm Start && git branch change
		sed 's/name: database/name: other/; s/main/other/' database.yaml > other.yaml && git add -A && git commit -qm 'Move on'
		git checkout -q change && edit s/1.0.0/2.0.0/ && git commit -qam Upgrade`)
	return p
}

func (p *proposal) in(dir, script string) string {
	p.t.Helper()
	printed, status := shell(p.t, dir, p.env, script)
	if status != 0 {
		p.t.Fatalf("%s: %s", script, printed)
	}
	return strings.TrimSpace(printed)
}

// checkout is as shallow as CI makes it by default.
func (p *proposal) checkout() string {
	dir := p.t.TempDir()
	p.in(dir, "git clone -q --depth 1 --branch change file://"+p.origin+" .")
	return dir
}

func (p *proposal) review(status int, context map[string]string) *actionRun {
	p.t.Helper()
	r := runAction(p.t, p.host, p.checkout(), p.env, context)
	if r.status != status {
		p.t.Fatalf("the action ends with %d, want %d:\n%s\n%s", r.status, status, r.log, r.summary)
	}
	return r
}

func wantAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func needs(t *testing.T, programs ...string) {
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			t.Skip(err)
		}
	}
}

func TestTheActionKeepsOneCommentCurrent(t *testing.T) {
	needs(t, "curl", "jq", "shasum")
	p := propose(t)
	const others = 120 // more than a page, all with the action's mark
	p.host.mu.Lock()
	for id := range others {
		p.host.comments = append(p.host.comments, issueComment{id, "<!-- kubectl-sveltos: plan -->", map[string]string{"type": "User"}})
	}
	p.host.mu.Unlock()
	comment := func() string {
		t.Helper()
		own := p.host.commentsFrom(others)
		if len(own) != 1 {
			t.Fatalf("the action has %d comments", len(own))
		}
		return own[0].Body
	}

	r := p.review(1, nil)
	wantAll(t, comment(), r.summary, "plan: failed", "Plan: 3 withdrawals", "| `PersistentVolumeClaim/db/backups` |")
	wantAll(t, r.log, "::error title=too-many-withdrawals::", "kubectl sveltos lint: Checked")
	wantAll(t, p.in(p.cache, "find kubectl-sveltos/charts -type f"), "2.0.0")

	// The line that the comment gives makes the gate pass.
	p.in(p.origin, "git commit -q --allow-empty -m Accept -m '"+regexp.MustCompile(`Sveltos-Accept: .*`).FindString(comment())+"'")
	p.review(0, nil)
	wantAll(t, comment(), "plan: passed", "accepted by commit")

	// A fork's token writes nothing, and the verdict stands.
	r = p.review(1, map[string]string{"inputs.token": "reader", "inputs.plan-args": "--protect\nenv in (prod)\n"})
	wantAll(t, r.log+r.summary, "::warning::The plan is not in a comment", "::error file=database.yaml,line=1,title=protected-withdrawal")
	wantAll(t, comment(), "plan: passed")

	p.in(p.origin, "echo '  colour: blue' >> database.yaml && sed -i.bak s/2.0.0/3.0.0/ database.yaml && git commit -qam 'Slip'")
	p.review(1, map[string]string{"inputs.fetch-charts": "false"})
	wantAll(t, comment(), "3 unknown", "lint failed")

	p.review(2, map[string]string{"inputs.max-withdrawals": "many", "inputs.tests": "absent"})
	wantAll(t, comment(), "could not run", "test failed")
}

func TestTheActionInstallsOnlyWhatItCanTrust(t *testing.T) {
	needs(t, "curl", "jq", "shasum")
	p := propose(t)
	if r := p.review(1, map[string]string{"github.action_ref": "v1.0.1"}); r.summary != "" || !strings.Contains(r.log, "FAILED") {
		t.Errorf("an archive with a wrong checksum was run:\n%s", r.log)
	}
	r := p.review(0, map[string]string{"github.action_ref": "main", "inputs.max-withdrawals": "3", "inputs.comment": ""})
	built := filepath.Join(filepath.Dir(r.context["steps.check.outputs.markdown"]), "bin", "kubectl-sveltos")
	if _, err := os.Stat(built); err != nil || len(p.host.commentsFrom(0)) > 0 {
		t.Errorf("a branch of the action is not built, or it comments unasked: %v", err)
	}
}

func TestTheGitLabTemplate(t *testing.T) {
	p := propose(t)
	job := readYAML[map[string]struct {
		Variables map[string]string
		Script    []string
	}](t, ".ci/templates/gitlab.yml")["sveltos-review"]
	env := append([]string{"CI_MERGE_REQUEST_DIFF_BASE_SHA=" + p.in(p.origin, "git merge-base main change")}, p.env...)
	for name, value := range job.Variables {
		env = append(env, name+"="+strings.ReplaceAll(value, "$CI_PROJECT_DIR", p.origin))
	}
	for _, want := range []int{1, 0} { // the second run finds the first one's cache and files
		if printed, status := shell(t, p.origin, env, strings.Join(job.Script, "\n")); status != want {
			t.Fatalf("the job ends with %d, want %d:\n%s", status, want, printed)
		}
		wantAll(t, p.in(p.origin, "cat sveltos-plan.md"), "DESTROYS DATA")
		p.in(p.origin, "git commit -q --allow-empty -m 'Sveltos-Accept: release db/main'")
	}
}

func TestThePreCommitHooks(t *testing.T) {
	p := propose(t)
	hooks := readYAML[[]struct {
		ID, Entry string
		Args      []string
	}](t, ".pre-commit-hooks.yaml")
	spoil := map[string]string{"sveltos-lint": "echo '  colour: blue' >> database.yaml", "sveltos-plan": "rm database.yaml"}
	for _, hook := range hooks {
		dir, command := t.TempDir(), hook.Entry+" "+strings.Join(hook.Args, " ")
		p.in(dir, "git clone -q "+p.origin+" . && "+command+" && "+spoil[hook.ID])
		if printed, status := shell(t, dir, p.env, command); status != 1 {
			t.Errorf("%s ends with %d:\n%s", hook.ID, status, printed)
		}
	}
}

// The manual's workflows are checked with this repository's action in the place of the published one, so that its inputs are too.
func TestWorkflowsPassActionlint(t *testing.T) {
	needs(t, "actionlint")
	dir := t.TempDir()
	page, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", "ci.md"))
	must(t, err, os.CopyFS(filepath.Join(dir, ".github"), os.DirFS(filepath.Join(testenv.Root(), ".github"))))
	workflow := regexp.MustCompile("(?s)```yaml\n(name: .*?)```").FindSubmatch(page)[1]
	workflow = regexp.MustCompile(`\S+(/\.github/actions/review)@\S+`).ReplaceAll(workflow, []byte(".$1"))
	must(t, os.WriteFile(filepath.Join(dir, ".github", "workflows", "manual.yml"), workflow, 0o644))
	if printed, status := shell(t, dir, nil, "git init -q && actionlint"); status != 0 {
		t.Error(printed)
	}
}
