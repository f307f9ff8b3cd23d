// Package harness carries cases out with Sveltos' own addon-controller, on real API servers, and records what it does.
package harness

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/dev/scenario"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/dev/testenv"
)

// managedServers is also the most clusters that a case may have.
const managedServers = 2

// Options say where the harness finds its parts.
type Options struct {
	// Sveltos is the folder with addon-controller and crds/.
	Sveltos string
	// Charts is a folder of charts, each in a folder of its own.
	Charts string
	// Log is the file for the controller's output.
	Log string
	// Parallel is how many runs may be under way at once.
	Parallel int
}

// Harness is a management cluster with the controller, two managed clusters, and a server for charts and artifacts.
type Harness struct {
	management *testenv.Server
	managed    [managedServers]*testenv.Server
	files      *fileServer
	controller *controller
	observer   *observer
	pacer      *pacer

	slots   chan struct{}
	tenants atomic.Int64
	// alive ends, with the cause, when a part of the harness does.
	alive context.Context
	stop  context.CancelCauseFunc
	tasks sync.WaitGroup
}

// Start starts everything on loopback.
func Start(ctx context.Context, options Options) (_ *Harness, err error) {
	h := &Harness{slots: make(chan struct{}, options.Parallel)}
	h.alive, h.stop = context.WithCancelCause(ctx)
	defer func() {
		if err != nil {
			h.Stop()
		}
	}()
	if err := h.startServers(ctx, options); err != nil {
		return nil, err
	}
	if h.files, err = serveFiles(options.Charts); err != nil {
		return nil, err
	}
	if h.observer, err = observe(h.alive, h.management, h.managed[:]); err != nil {
		return nil, err
	}
	if h.controller, err = startController(h.alive, options, h.management.Config, h.files.URL); err != nil {
		return nil, err
	}
	h.pacer = newPacer()
	h.tasks.Go(func() { h.stop(h.controller.wait()) })
	h.tasks.Go(func() { h.pacer.run(h.alive, h.controller.backlog, h.observer.working) })
	if err := testenv.Eventually(h.alive, func() error { _, err := h.controller.backlog(h.alive); return err }); err != nil {
		return nil, errors.Join(err, context.Cause(h.alive))
	}
	return h, nil
}

func (h *Harness) startServers(ctx context.Context, options Options) error {
	var group errgroup.Group
	for _, server := range []**testenv.Server{&h.management, &h.managed[0], &h.managed[1]} {
		group.Go(func() (err error) {
			*server, err = testenv.Start(ctx)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	files, err := filepath.Glob(filepath.Join(options.Sveltos, "crds", "*.yaml"))
	if len(files) == 0 {
		return errors.Join(err, fmt.Errorf("%s has no CRDs: run make conformance", options.Sveltos))
	}
	testdata := filepath.Join(testenv.Root(), "testdata")
	var texts []string
	files = append(files, filepath.Join(testdata, "crds", "minimal.yaml"), filepath.Join(testdata, "conformance", "crds.yaml"))
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		texts = append(texts, string(text))
	}
	crds, err := testenv.Parse(texts...)
	if err != nil {
		return err
	}
	if err := h.management.Install(ctx, crds...); err != nil {
		return err
	}
	return apply(ctx, h.management, namespace(sveltosNamespace))
}

// Stop ends all that Start started.
func (h *Harness) Stop() {
	h.stop(context.Canceled)
	h.tasks.Wait()
	if h.files != nil {
		h.files.Close()
	}
	for _, server := range append(h.managed[:], h.management) {
		if server != nil {
			server.Stop()
		}
	}
}

// Record carries a case out, once for each order of its writes. Many calls may be under way at once.
func (h *Harness) Record(c *scenario.Case) (*scenario.Record, error) {
	if err := check(c); err != nil {
		return nil, fmt.Errorf("case %s: %w", c.Name, err)
	}
	orders := rotations(c.Writes())
	record := &scenario.Record{Runs: make([]scenario.Run, len(orders))}
	group, ctx := errgroup.WithContext(h.alive)
	for i, order := range orders {
		group.Go(func() (err error) {
			h.slots <- struct{}{}
			defer func() { <-h.slots }()
			r := &run{Harness: h, Case: c, tenant: newTenant(h.tenants.Add(1))}
			if record.Runs[i], err = r.carryOut(ctx, order); err != nil {
				return fmt.Errorf("case %s, run as %s: %w", c.Name, r.tenant, err)
			}
			return nil
		})
	}
	return record, group.Wait()
}
