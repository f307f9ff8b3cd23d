package plugin_test

import (
	"flag"
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/kubectl-sveltos/kubectl-sveltos/krmfn"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin"
)

var update = flag.Bool("update", false, "rewrite the expected output of the golden tests")

// TestMain puts both front ends on PATH, so that tests run them as processes, as users do.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // -rapid.seed on the command line still wins
	testscript.Main(stoppingServers{m}, map[string]func(){
		"kubectl-sveltos": func() { os.Exit(plugin.Main(os.Args, os.Stdin, os.Stdout, os.Stderr)) },
		"sveltos-fn":      func() { os.Exit(krmfn.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) },
	})
}

type stoppingServers struct{ *testing.M }

func (m stoppingServers) Run() int {
	// No test may find the developer's own cluster. A built-in wait at exit would only slow them.
	_, _ = os.Setenv("KUBECONFIG", os.DevNull), os.Setenv("GORACE", "atexit_sleep_ms=0")
	_ = os.Unsetenv("KUBERNETES_SERVICE_HOST")
	defer stopServers()
	return m.M.Run()
}

func must(t testing.TB, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
	}
}
