package plugin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/classify"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/live"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/view"
)

func (j *classifyJob) runWatch(in engine.Input) error {
	if j.pollEvery <= 0 {
		return errors.New("--poll-interval must be above zero")
	}
	log, err := j.newWatchLog()
	if err != nil {
		return err
	}
	ctx, stop := interruptible(j.cmd.Context())
	defer stop()
	// A replica that waits for the Lease is ready too, or a rolling update would never end.
	var ready atomic.Bool
	ready.Store(j.leaderElect)
	if j.healthAddress != "" {
		stopServing, err := serveHealth(ctx, j.healthAddress, &ready)
		if err != nil {
			return err
		}
		defer stopServing()
	}
	j.reach.Progress = live.NoProgress
	watcher := &live.Watcher{
		Server: j.server, Options: j.options, Input: in, Reach: j.reach, Reports: j.reports, PollEvery: j.pollEvery,
		OnTrouble: log.trouble,
		OnPass: func(report *engine.Report) {
			log.labels(report)
			ready.Store(true)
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
	log.note("waiting for the Lease " + j.leaseNamespace + "/" + live.LeaseName)
	return j.server.Lead(ctx, j.leaseNamespace, watcher.Run)
}

func serveHealth(ctx context.Context, address string, ready *atomic.Bool) (stop func(), err error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("--health-addr: %w", err)
	}
	mux := http.NewServeMux()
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

// watchLog says each thing once: changes on standard output, and findings as they appear on standard error.
type watchLog struct {
	*job
	started     bool
	said        map[finding.Finding]bool
	lastTrouble string
}

func (j *job) newWatchLog() (*watchLog, error) {
	if !slices.Contains([]string{"table", "json", "yaml"}, j.format) {
		return nil, errors.New("a watch writes table, json or yaml")
	}
	return &watchLog{job: j}, nil
}

func stamp() string { return time.Now().UTC().Format(time.RFC3339) }

func (l *watchLog) note(text string) { _, _ = fmt.Fprintln(l.ErrOut, stamp(), finding.Printable(text)) }

func (l *watchLog) trouble(err error) {
	if err.Error() != l.lastTrouble {
		l.note("will retry: " + err.Error())
	}
	l.lastTrouble = err.Error()
}

// news returns the findings that the pass before did not have.
func (l *watchLog) news(findings []finding.Finding) []finding.Finding {
	now, fresh := make(map[finding.Finding]bool, len(findings)), []finding.Finding{}
	for _, found := range findings {
		found.Subject = nil
		if now[found] = true; !l.said[found] {
			fresh = append(fresh, found)
		}
	}
	l.said = now
	return fresh
}

// emit writes one pass: as lines, or as a report that holds only what is new.
func (l *watchLog) emit(report engine.Report, lines []string, total int) {
	if l.format == "table" {
		for _, line := range lines {
			_, _ = fmt.Fprintln(l.Out, stamp(), finding.Printable(line))
		}
		_ = l.warn(&report)
	} else if len(report.Clusters)+len(report.Findings) > 0 {
		if l.format == "yaml" {
			_, _ = io.WriteString(l.Out, "---\n")
		}
		_ = l.print(&report, nil)
	}
	if !l.started {
		l.note("watching " + finding.Plural(total, "cluster"))
	}
	l.started = true
}

func (l *watchLog) labels(pass *engine.Report) {
	report := *pass
	report.Findings, report.Clusters = l.news(pass.Findings), []engine.Cluster{}
	var lines []string
	for _, cluster := range pass.Clusters {
		if len(cluster.LabelChanges) == 0 {
			continue
		}
		cluster.LabelChanges = slices.DeleteFunc(slices.Clone(cluster.LabelChanges), func(change classify.Change) bool { return change.Predicted })
		if len(cluster.LabelChanges) > 0 {
			report.Clusters = append(report.Clusters, cluster)
			lines = append(lines, cluster.Ref().String()+" "+view.DescribeChanges(cluster.LabelChanges))
		}
	}
	l.emit(report, lines, len(pass.Clusters))
}
