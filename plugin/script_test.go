package plugin_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/dev/testenv"
)

var examples = filepath.Join(testenv.Root(), "testdata", "examples")

// TestScripts runs the golden tests. Beside testscript's own commands, a script has:
//
//	status N PROGRAM ARGS...   run a program that must end with that status
//	sveltos N ARGS...          the same for the plugin
//	example NAME DIR           copy one of testdata/examples
//	replace FILE OLD NEW       replace text that must be there; \n is a line break
//	commit                     commit the working directory to the branch main
func TestScripts(t *testing.T) {
	tools := testTools(t)
	testscript.Run(t, testscript.Params{
		Dir:                 filepath.Join(testenv.Root(), "testdata", "scripts"),
		UpdateScripts:       *update,
		RequireExplicitExec: true,
		RequireUniqueNames:  true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("PATH", env.Getenv("PATH")+string(os.PathListSeparator)+tools)
			env.Setenv("TOOLS", tools)
			env.Setenv("EXAMPLES", examples)
			env.Setenv("STORED", filepath.Join(testenv.Root(), "testdata", "stored"))
			env.Setenv("KUBECONFIG", os.DevNull)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"status": status,
			"sveltos": func(ts *testscript.TestScript, negated bool, args []string) {
				status(ts, negated, append([]string{args[0], "kubectl-sveltos"}, args[1:]...))
			},
			"example": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Check(os.CopyFS(ts.MkAbs(args[1]), os.DirFS(filepath.Join(examples, args[0]))))
			},
			"replace": replace,
			"commit": func(ts *testscript.TestScript, _ bool, _ []string) {
				for _, args := range []string{"init -q -b main", "add -A", "-c user.name=test -c user.email=test@example.com commit -qm change"} {
					ts.Check(ts.Exec("git", strings.Fields(args)...))
				}
			},
		},
	})
}

// testTools returns the folder of the test tools. With -short it is empty, and nothing is built.
func testTools(t *testing.T) string {
	t.Helper()
	if testing.Short() {
		return t.TempDir()
	}
	tools, err := testenv.Tools()
	must(t, err)
	return tools
}

func status(ts *testscript.TestScript, _ bool, args []string) {
	got := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, is := errors.AsType[*exec.ExitError](err); is {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("the exit status is %d, want %s", got, args[0])
	}
}

func replace(ts *testscript.TestScript, _ bool, args []string) {
	unescape := strings.NewReplacer(`\n`, "\n", `\r`, "\r").Replace
	text, old := ts.ReadFile(args[0]), unescape(args[1])
	if !strings.Contains(text, old) {
		ts.Fatalf("%s does not hold %q", args[0], old)
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.ReplaceAll(text, old, unescape(args[2]))), 0o644))
}
