package plugin

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"github.com/schollz/progressbar/v3"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/tuning"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/live"
)

func defaultReach() live.Reach {
	return live.Reach{Timeout: 15 * time.Second, AtOnce: 64, Progress: live.NoProgress, Completed: &sync.Map{}}
}

// withReach adds the flags on how managed clusters are reached.
func (j *job) withReach() *job {
	flags := j.cmd.Flags()
	flags.StringToStringVar(&j.contexts, "managed-context", nil,
		"reach a cluster through your own kubeconfig, as NAMESPACE/NAME=CONTEXT; repeatable")
	flags.DurationVar(&j.reach.Timeout, "cluster-timeout", j.reach.Timeout,
		"how long a managed cluster or its metric source may take to answer")
	flags.IntVar(&j.reach.AtOnce, "concurrency", j.reach.AtOnce, "how many managed clusters are asked at once")
	flags.Lookup("managed-context").DefValue = ""
	return j
}

// connect prepares the clients of a live run.
func (j *job) connect() error {
	if j.reach.Timeout <= 0 || j.reach.AtOnce <= 0 {
		return errors.New("--cluster-timeout and --concurrency must be above zero")
	}
	tuning.ForLive()
	klog.SetLogger(logr.Discard()) // what matters comes back as an error, in our own words
	// With nothing to go by, client-go would try localhost:8080.
	if raw, err := j.kube.ToRawKubeConfigLoader().RawConfig(); err == nil && len(raw.Clusters) == 0 &&
		*j.kube.APIServer == "" && os.Getenv("KUBERNETES_SERVICE_HOST") == "" {
		return errors.New("there is no kubeconfig to find a management cluster in; to work from files, give -f or -k")
	}
	config, err := j.kube.ToRESTConfig()
	if err != nil {
		return err
	}
	if j.server, err = live.NewServer(config); err != nil {
		return err
	}
	j.reach.OnLeftover = func(err error) { _, _ = io.WriteString(j.ErrOut, phrase.ErrorLines(err)) }
	j.reach.Contexts = map[object.Ref]*rest.Config{}
	management := j.server.NewReader()
	for name, context := range j.contexts {
		cluster, err := engine.New(engine.Options{}).FindCluster(j.cmd.Context(), management, name)
		if err != nil || j.reach.Contexts[cluster.Ref] != nil {
			return fmt.Errorf("--managed-context %s: %w", name, cmp.Or(err, errors.New("that cluster is given twice")))
		}
		own := genericclioptions.NewConfigFlags(false)
		own.KubeConfig, own.Context = j.kube.KubeConfig, &context
		if j.reach.Contexts[cluster.Ref], err = own.ToRESTConfig(); err != nil || context == "" {
			return fmt.Errorf("--managed-context %s: %w", name, cmp.Or(err, errors.New("the context is empty")))
		}
	}
	if isTerminal(j.ErrOut) {
		j.reach.Progress = j.progressBar
	}
	return nil
}

// uncached returns the input over a live fleet of which nothing has been read yet.
func (j *job) uncached(in engine.Input) engine.Input {
	if j.server != nil {
		reader := j.server.NewReader()
		in.Fleet, in.Managed = reader, j.reach.NewFleet(reader)
	}
	return in
}

func (j *job) progressBar(what string, total int) (step, done func()) {
	if total == 0 {
		return live.NoProgress(what, total)
	}
	bar := progressbar.NewOptions(total, progressbar.OptionSetWriter(j.ErrOut), progressbar.OptionSetDescription(what),
		progressbar.OptionShowCount(), progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
	return func() { _ = bar.Add(1) }, func() { _ = bar.Finish() }
}
