package sandbox

import (
	"context"

	"belay/internal/proc"
)

// Outside wraps the runner of the commands that the user lets out. They never
// meet a change that the guard has yet to take back, and it leaves theirs alone.
func (s *Sandbox) Outside(r proc.Runner) proc.Runner { return outside{s, r} }

type outside struct {
	sandbox *Sandbox
	runner  proc.Runner
}

func (o outside) Start(ctx context.Context, spec proc.Spec) (proc.Process, error) {
	o.sandbox.mu.Lock()
	g := o.sandbox.guard
	o.sandbox.mu.Unlock()
	if g == nil || !g.busy() {
		return o.runner.Start(ctx, spec)
	}
	g.check()
	process, err := o.runner.Start(ctx, spec)
	if err != nil {
		return nil, err
	}
	return outsider{process, g}, nil
}

type outsider struct {
	proc.Process
	guard *guard
}

func (o outsider) Wait() (int, error) {
	defer o.guard.accept()
	return o.Process.Wait()
}
