// Package proc starts processes. Every process of belay's goes through a
// [Runner]: the sandbox for project and model-written code, [Local] for the rest.
package proc

import (
	"context"
	"io"
)

// A Spec describes one process.
type Spec struct {
	// Argv[0] is looked up in the PATH of the runner's environment.
	Argv []string
	// Dir is the absolute working folder.
	Dir string
	// Env is laid over the runner's own environment.
	Env Env
	// Untrusted names folders that must not supply programs to an unconfined
	// process: PATH loses the entries that lead into them.
	Untrusted []string
	// Sweep has what the process leaves behind end with it, and not with its runner.
	Sweep bool
	// Tied has an unconfined process end even when belay is killed. It costs a second process.
	Tied bool
	// A nil stream is the null device. The same writer may take both outputs,
	// which keeps their order. The process never has a terminal.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// A Runner starts processes.
type Runner interface {
	// Start returns once the process runs. When ctx ends before the process
	// does, it and its descendants are told to stop, and killed 2 s later.
	Start(ctx context.Context, spec Spec) (Process, error)
}

// A Process is a started [Spec].
type Process interface {
	// Wait returns the exit status, 128 plus the number for a signal, once the
	// process has ended and what it wrote is delivered. A child left behind does
	// not hold it up, and nothing is written to the streams afterwards. If ctx
	// ended the process, the error is context.Cause(ctx).
	Wait() (status int, err error)
}

// Run starts a process and waits for it.
func Run(ctx context.Context, r Runner, spec Spec) (status int, err error) {
	p, err := r.Start(ctx, spec)
	if err != nil {
		return -1, err
	}
	return p.Wait()
}
