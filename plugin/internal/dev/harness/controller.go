package harness

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"k8s.io/client-go/rest"

	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/dev/testenv"
)

const sveltosNamespace = "projectsveltos"

// controller is a process of addon-controller.
type controller struct {
	cmd     *exec.Cmd
	home    string
	log     string
	metrics string
}

// startController starts a controller that ends with ctx. All its requests that are not for loopback go to proxy.
func startController(ctx context.Context, options Options, management *rest.Config, proxy string) (*controller, error) {
	log, err := os.Create(options.Log)
	if err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }()
	c := &controller{log: options.Log, metrics: testenv.FreeAddress()}
	if c.home, err = os.MkdirTemp("", "sveltos-"); err != nil {
		return nil, err
	}
	kubeconfig := filepath.Join(c.home, "kubeconfig")
	c.cmd = exec.CommandContext(ctx, filepath.Join(options.Sveltos, "addon-controller"),
		"--disable-telemetry", "--helm-chart-update-check-interval=0",
		"--insecure-diagnostics", "--diagnostics-address="+c.metrics, "--health-addr=0",
		"--conflict-retry-time=20s", "--kube-api-qps=200", "--kube-api-burst=400")
	c.cmd.Env = []string{
		"NAMESPACE=" + sveltosNamespace, "KUBECONFIG=" + kubeconfig, "HOME=" + c.home, "TMPDIR=" + c.home,
		"HTTP_PROXY=" + proxy, "HTTPS_PROXY=" + proxy, testenv.LessGC,
	}
	c.cmd.Stdout, c.cmd.Stderr = log, log
	if err = os.WriteFile(kubeconfig, testenv.Kubeconfig(management), 0o600); err == nil {
		err = c.cmd.Start()
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(c.home))
	}
	return c, nil
}

// wait returns why the controller ended.
func (c *controller) wait() error {
	err := c.cmd.Wait()
	return errors.Join(fmt.Errorf("the controller ended; see %s", c.log), err, os.RemoveAll(c.home))
}

// backlog returns how many objects wait to be reconciled. It fails until the reconcilers have started.
func (c *controller) backlog(ctx context.Context) (int, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+c.metrics+"/metrics", http.NoBody)
	if err != nil {
		return 0, err
	}
	request.Header.Set("Accept-Encoding", "identity")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err
	}
	defer func() { _ = response.Body.Close() }()
	total, started := 0, false
	lines := bufio.NewScanner(response.Body)
	for lines.Scan() {
		name, value, _ := strings.Cut(lines.Text(), "} ")
		if strings.HasPrefix(name, "workqueue_depth{") {
			depth, _ := strconv.Atoi(value)
			total += depth
		}
		started = started || name == `workqueue_adds_total{controller="clustersummary",name="clustersummary"`
	}
	if !started {
		return 0, errors.Join(lines.Err(), errors.New("the controller's reconcilers have not started"))
	}
	return total, lines.Err()
}
