package plugin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/tuning"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/live"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/watch"
)

func (j *classifyJob) runWatch(in engine.Input) error {
	if j.pollEvery <= 0 {
		return errors.New("--poll-interval must be above zero")
	}
	log, err := j.newWatchLog()
	if err != nil {
		return err
	}
	tuning.ForWatch()
	ctx, stop := interruptible(j.cmd.Context())
	defer stop()
	// A replica that waits for the Lease is ready too, or a rolling update would never end.
	var ready atomic.Bool
	ready.Store(j.leaderElect)
	metrics := watch.NewMetrics()
	if j.healthAddress != "" {
		stopServing, err := serveHealth(ctx, j.healthAddress, &ready, metrics)
		if err != nil {
			return err
		}
		defer stopServing()
	}
	j.reach.Progress = live.NoProgress
	watcher := &watch.Labels{
		Server: j.server, Options: j.options, Input: in, Reach: j.reach, Reports: j.reports, Events: j.events, PollEvery: j.pollEvery,
		Metrics: metrics, OnNews: log.labels, OnTrouble: log.trouble,
		OnStart: func(clusters int) {
			ready.Store(true)
			log.started(clusters)
		},
	}
	if !j.leaderElect {
		return watcher.Run(ctx)
	}
	if j.leaseNamespace == "" {
		if j.leaseNamespace, _, err = j.kube.ToRawKubeConfigLoader().Namespace(); err != nil {
			return err
		}
	}
	log.note(slog.LevelInfo, "waiting for the Lease "+j.leaseNamespace+"/"+live.LeaseName)
	return j.server.Lead(ctx, j.leaseNamespace, watcher.Run)
}

func serveHealth(ctx context.Context, address string, ready *atomic.Bool, metrics http.Handler) (stop func(), err error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("--health-addr: %w", err)
	}
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", metrics)
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if !ready.Load() {
			http.Error(w, "the first pass has not ended", http.StatusServiceUnavailable)
			return
		}
		_, _ = io.WriteString(w, "ok\n")
	})
	server := &http.Server{Handler: mux, ReadHeaderTimeout: 5 * time.Second}
	go func() { _ = server.Serve(listener) }() // it returns only when stopped
	return func() { _ = server.Close() }, nil
}
