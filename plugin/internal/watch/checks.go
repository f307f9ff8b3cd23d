package watch

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/selector"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/live"
)

// checkOf says what the removals of a key need to have checked. Every check makes sure that the
// classifiers are the server's, and that no kind that they read is being deleted.
type checkOf struct {
	key string
	// inputs adds the objects that the key's classifiers read, and reports those that tell who owns it.
	inputs, reports bool
}

// check is one time that the cache was brought up to the server's state.
type check struct {
	checkOf
	began, ended time.Time
}

// serves reports whether the check, which may be nil, covers what is wanted and began late enough.
func (c *check) serves(wanted checkOf, after time.Time) bool {
	return c != nil && !c.began.Before(after) && (c.inputs || !wanted.inputs) && (c.reports || !wanted.reports)
}

// checks runs checks in the background, one of each sort at a time, so that many removals share one.
type checks struct {
	ctx     context.Context
	cache   *live.Cache
	wake    func()
	trouble func(error)
	// overlaid is set if files lie over the fleet. They may give an object other labels than the server has.
	overlaid bool

	mu      sync.Mutex
	running map[checkOf]bool
	latest  map[checkOf]*check
	// retries has the checks that are being tried again.
	retries map[checkOf]bool
}

func newChecks(ctx context.Context, cache *live.Cache, wake func(), trouble func(error)) *checks {
	return &checks{
		ctx: ctx, cache: cache, wake: wake, trouble: trouble,
		running: map[checkOf]bool{}, latest: map[checkOf]*check{}, retries: map[checkOf]bool{},
	}
}

// since returns a check that began after a time and has ended. If there is none it returns nil, and sees to one.
func (c *checks) since(wanted checkOf, after time.Time, inputs []selector.Subset) *check {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.latest[wanted].serves(wanted, after) {
		return c.latest[wanted]
	}
	if !c.running[wanted] {
		c.running[wanted] = true
		go c.run(&check{checkOf: wanted, began: time.Now()}, inputs)
	}
	return nil
}

func (c *checks) run(made *check, inputs []selector.Subset) {
	for retry := (backoff{}); c.ctx.Err() == nil; {
		err := c.catchUp(made.checkOf, inputs)
		if err == nil {
			break
		}
		if c.ctx.Err() == nil {
			c.trouble(fmt.Errorf("the removal of %s cannot be confirmed: %w", made.key, err))
		}
		c.mu.Lock()
		c.retries[made.checkOf] = true
		c.mu.Unlock()
		select {
		case <-time.After(retry.next()):
		case <-c.ctx.Done():
		}
	}
	c.mu.Lock()
	if c.ctx.Err() == nil {
		made.ended, c.latest[made.checkOf] = time.Now(), made
	}
	delete(c.running, made.checkOf)
	delete(c.retries, made.checkOf)
	c.mu.Unlock()
	c.wake()
}

// catchUp reads the classifiers before their objects, and those before their CRDs: each could explain a change in the one before.
func (c *checks) catchUp(what checkOf, inputs []selector.Subset) error {
	classifiers := object.Queries(api.ClassifierKinds...)
	var objects []selector.Subset
	switch {
	case what.inputs && c.overlaid:
		objects = selector.Whole(selector.Queries(inputs)...)
	case what.inputs:
		objects = slices.Clone(inputs)
	}
	if what.inputs {
		c.cache.Rediscover()
	}
	if what.reports {
		objects = append(objects, selector.Whole(object.Queries(api.ManagementReport, api.ClassifierReport)...)...)
	}
	for _, subsets := range [][]selector.Subset{selector.Whole(classifiers...), objects} {
		if err := c.cache.CatchUp(c.ctx, subsets); err != nil {
			return err
		}
	}
	return c.cache.RecheckKinds(c.ctx, slices.Concat(classifiers, selector.Queries(inputs)))
}

// failing reports whether a check has failed, and not succeeded since.
func (c *checks) failing() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.retries) > 0
}
