package workflow

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
)

// The causes with which a person ends work.
var (
	errStepAborted = fmt.Errorf("the step was aborted (%w)", context.Canceled)
	errRunAborted  = fmt.Errorf("the run was aborted (%w)", context.Canceled)
)

// Controls let a person reach into one run, naming its steps as phase#index.
// The zero value is ready, and any goroutine may use it at any time.
type Controls struct {
	mu      sync.Mutex
	working map[string]*lever
	// doomed holds the steps that were aborted before they started.
	doomed  map[string]bool
	stopAll context.CancelCauseFunc
	aborted bool
}

type lever struct {
	stop  context.CancelCauseFunc
	steer func(text string)
}

// Steer has a working agent read text before its next request.
func (c *Controls) Steer(step, text string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch l := c.working[step]; {
	case strings.TrimSpace(text) == "":
		return errors.New("the message is empty")
	case l == nil || l.steer == nil:
		return fmt.Errorf("no agent is working on %s", step)
	default:
		l.steer(text)
		return nil
	}
}

// Abort drops a step that works or is queued, and the run goes on. What the step changed stays.
func (c *Controls) Abort(step string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if l := c.working[step]; l != nil {
		l.stop(errStepAborted)
		return
	}
	if c.doomed == nil {
		c.doomed = map[string]bool{}
	}
	c.doomed[step] = true
}

// AbortAll ends the run, which can be resumed.
func (c *Controls) AbortAll() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.aborted = true
	if c.stopAll != nil {
		c.stopAll(errRunAborted)
	}
}

func (c *Controls) beginRun(ctx context.Context) (context.Context, context.CancelCauseFunc) {
	c.mu.Lock()
	defer c.mu.Unlock()
	ctx, c.stopAll = context.WithCancelCause(ctx)
	c.working = map[string]*lever{}
	if c.aborted {
		c.stopAll(errRunAborted)
	}
	return ctx, c.stopAll
}

// control does a step under a context that [Controls.Abort] ends.
func (c *Controls) control(ctx context.Context, step string, do func(context.Context) Outcome) (outcome Outcome, aborted bool) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	c.mu.Lock()
	c.working[step], aborted = &lever{stop: stop}, c.doomed[step]
	delete(c.doomed, step)
	c.mu.Unlock()
	if !aborted {
		outcome = do(ctx)
		aborted = outcome.Code != "" && errors.Is(context.Cause(ctx), errStepAborted)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.working, step)
	return outcome, aborted
}

func (c *Controls) listen(step string, steer func(string)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.working[step].steer = steer
}
