package watch

import (
	"errors"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/classify"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/live"
)

// Metrics are what a watch tells Prometheus. docs/watch.md lists them.
type Metrics struct {
	// Handler serves them.
	http.Handler

	written, removed, writeFailures, eventsDropped     prometheus.Counter
	leader, clusters, unreachable, contested, lastGood prometheus.Gauge
	held, failing                                      byClassifier
	latency, passes                                    prometheus.Histogram
}

// NewMetrics returns the metrics of a watch that has not started.
func NewMetrics() *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), collectors.NewGoCollector())
	in := promauto.With(prometheus.WrapRegistererWithPrefix("kubectl_sveltos_", registry))
	counter := func(name, help string) prometheus.Counter {
		return in.NewCounter(prometheus.CounterOpts{Name: name, Help: help})
	}
	gauge := func(name, help string) prometheus.Gauge {
		return in.NewGauge(prometheus.GaugeOpts{Name: name, Help: help})
	}
	perClassifier := func(name, help string) byClassifier {
		return byClassifier{gauges: in.NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: help}, []string{"classifier"})}
	}
	seconds := func(name, help string) prometheus.Histogram {
		buckets := []float64{.005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30, 60, 300}
		return in.NewHistogram(prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets})
	}
	return &Metrics{
		Handler:       promhttp.HandlerFor(registry, promhttp.HandlerOpts{}),
		written:       counter("labels_written_total", "Labels that were added or given another value."),
		removed:       counter("labels_removed_total", "Labels that were removed."),
		writeFailures: counter("write_failures_total", "Writes of labels that failed."),
		eventsDropped: counter("events_dropped_total", "Events that were not written."),
		leader:        gauge("leader", "1 if this process writes labels, and 0 while it waits for the Lease."),
		clusters:      gauge("clusters", "Clusters in the fleet."),
		unreachable:   gauge("unreachable_clusters", "Managed clusters that a classifier cannot look into."),
		contested:     gauge("contested_labels", "Labels that someone else keeps changing."),
		lastGood:      gauge("last_good_pass_timestamp_seconds", "When a pass last ended with all watches up and no write failing."),
		held:          perClassifier("removals_held", "Labels that stay although their classifier no longer wants them."),
		failing:       perClassifier("failing_classifiers", "1 if a classifier fails, as a whole or on some cluster, or else 0."),
		latency:       seconds("label_latency_seconds", "Time from noticing a change to having written its label."),
		passes:        seconds("pass_duration_seconds", "Time of one pass."),
	}
}

// byClassifier is a gauge for each classifier.
type byClassifier struct {
	gauges *prometheus.GaugeVec
	last   map[string]int
}

// set replaces the values. One that stays is never missing from a scrape.
func (b *byClassifier) set(values map[string]int) {
	for name, value := range values {
		if last, known := b.last[name]; !known || last != value {
			b.gauges.WithLabelValues(name).Set(float64(value))
		}
	}
	for name := range b.last {
		if _, stays := values[name]; !stays {
			b.gauges.DeleteLabelValues(name)
		}
	}
	b.last = values
}

func (m *Metrics) lead(leading bool) {
	m.leader.Set(0)
	if leading {
		m.leader.Set(1)
	}
}

func (m *Metrics) wrote(changes []classify.Change, due *dueCluster, at time.Time) {
	for _, change := range changes {
		if change.New == nil {
			m.removed.Inc()
		} else {
			m.written.Inc()
		}
		if k := due.find(change.Key); k != nil {
			began := k.noticed
			if !k.newest.IsZero() && k.newest.Before(began) { // a slow script was at work on it
				began = k.newest
			}
			m.latency.Observe(at.Sub(began).Seconds())
		}
	}
}

func (m *Metrics) writeFailed(write *live.LabelWrite) {
	if !errors.Is(write.Err, live.ErrOvertaken) && len(write.Findings()) > 0 {
		m.writeFailures.Inc()
	}
}

func (m *Metrics) passed(round *classify.Round, contested int, good bool) {
	held, failing := map[string]int{}, map[string]int{}
	for _, v := range round.Verdicts {
		held[v.Owner], failing[v.Owner] = 0, 0
		if v.Faulty() {
			failing[v.Owner] = 1
		}
	}
	for _, hold := range round.Holds {
		held[hold.Owner] += hold.Labels
	}
	m.held.set(held)
	m.failing.set(failing)
	m.clusters.Set(float64(len(round.Clusters)))
	m.unreachable.Set(float64(round.Unseen))
	m.contested.Set(float64(contested))
	m.passes.Observe(time.Since(round.Began).Seconds())
	if good {
		m.lastGood.SetToCurrentTime()
	}
}
