package plugin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/classify"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/view"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/watch"
)

// withLogFormat adds the flag for how a watch logs.
func (j *job) withLogFormat() *job {
	j.cmd.Flags().StringVar(&j.logFormat, "log-format", "text", "how a watch logs: text, or json with one record on a line")
	j.complete("log-format", "text", "json")
	return j
}

// watchLog writes changes on standard output, and findings and notes on standard error.
type watchLog struct {
	*job
	// changes and notes are nil for text.
	changes, notes *slog.Logger

	mu       sync.Mutex
	troubles map[string]time.Time
}

func (j *job) newWatchLog() (*watchLog, error) {
	l := &watchLog{job: j, troubles: map[string]time.Time{}}
	switch {
	case !slices.Contains([]string{"table", "json", "yaml"}, j.format):
		return nil, errors.New("a watch writes table, json or yaml")
	case j.logFormat == "json":
		l.changes, l.notes = slog.New(slog.NewJSONHandler(j.Out, nil)), slog.New(slog.NewJSONHandler(j.ErrOut, nil))
		j.options.Scripts.Print = func(task string, lines []string) {
			for _, line := range lines {
				l.notes.Info(line, "printedBy", task)
			}
		}
	case j.logFormat != "text":
		return nil, fmt.Errorf("--log-format %q is neither text nor json", j.logFormat)
	}
	return l, nil
}

func stamp() string { return time.Now().UTC().Format(time.RFC3339) }

func (l *watchLog) note(level slog.Level, text string) {
	if l.notes != nil {
		l.notes.Log(context.Background(), level, text)
	} else {
		_, _ = fmt.Fprintln(l.ErrOut, stamp(), phrase.Printable(text))
	}
}

func (l *watchLog) started(clusters int) {
	l.note(slog.LevelInfo, "watching "+phrase.Plural(clusters, "cluster"))
}

// trouble tells of an error, unless it has done so a short while ago.
func (l *watchLog) trouble(err error) {
	const quietFor = 10 * time.Minute
	l.mu.Lock()
	defer l.mu.Unlock()
	maps.DeleteFunc(l.troubles, func(_ string, told time.Time) bool { return time.Since(told) > quietFor })
	if _, told := l.troubles[err.Error()]; told {
		return
	}
	l.troubles[err.Error()] = time.Now()
	if errors.Is(err, watch.ErrNoEvents) {
		l.note(slog.LevelWarn, err.Error())
	} else {
		l.note(slog.LevelWarn, "will retry: "+err.Error())
	}
}

// change writes one line on standard output: text, or in JSON a message with its attributes.
func (l *watchLog) change(text, message string, attributes ...any) {
	if l.changes != nil {
		l.changes.Info(message, attributes...)
	} else {
		_, _ = fmt.Fprintln(l.Out, stamp(), phrase.Printable(text))
	}
}

// report writes what is new in a pass: with -o as a report, and otherwise as the lines of changes and then its findings.
func (l *watchLog) report(report *engine.Report, changes func()) {
	switch {
	case l.format == "table":
		changes()
		l.findings(report)
	case len(report.Clusters)+len(report.Findings) > 0:
		if l.format == "yaml" {
			_, _ = io.WriteString(l.Out, "---\n")
		}
		_ = l.print(report, nil)
	}
}

func (l *watchLog) findings(report *engine.Report) {
	if l.notes == nil {
		_ = l.warn(report)
		return
	}
	levels := map[finding.Severity]slog.Level{finding.Error: slog.LevelError, finding.Warning: slog.LevelWarn, finding.Info: slog.LevelInfo}
	for _, found := range report.Findings {
		l.notes.LogAttrs(context.Background(), levels[found.Severity], found.Message, slices.DeleteFunc([]slog.Attr{
			slog.String("code", string(found.Code)), slog.String("object", found.Object), slog.String("cluster", found.Cluster),
			slog.String("file", found.Place()), slog.String("hint", found.Hint),
		}, func(attribute slog.Attr) bool { return attribute.Value.String() == "" })...)
	}
}

func (l *watchLog) labels(report *engine.Report) {
	l.report(report, func() {
		for _, cluster := range report.Clusters {
			name := cluster.Ref().String()
			if l.changes == nil {
				l.change(name+" "+view.DescribeChanges(cluster.LabelChanges), "")
				continue
			}
			for _, change := range cluster.LabelChanges {
				l.changes.Info(describeLabelChange(change),
					"cluster", name, "key", change.Key, "old", change.Old, "new", change.New, "owner", change.Owner)
			}
		}
	})
}

func describeLabelChange(change classify.Change) string {
	switch {
	case change.Old == nil:
		return "label added"
	case change.New == nil:
		return "label removed"
	}
	return "label changed"
}
