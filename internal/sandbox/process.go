package sandbox

import (
	"context"
	"encoding/binary"
	"errors"
	"net"
	"os/exec"
	"sync"

	"belay/internal/proc"
)

// A Process is a command in the sandbox.
type Process struct {
	sandbox *Sandbox
	view    *view
	spec    proc.Spec
	wait    func() (int, error)
	// restored holds the guard's reports.
	restored []string
	// refusals is how many hosts the proxy had refused when the command began.
	refusals int
}

// start hands the helper the command's streams and a socket of its own. Closing
// that socket's sending half stops the command, and its status comes back on it.
func (p *Process) start(ctx context.Context) error {
	streams, err := proc.OpenStreams(p.spec)
	if err != nil {
		return err
	}
	line, far, err := socketPair()
	if err != nil {
		streams.Finish()
		return err
	}
	defer far.Close()
	run := request{Run: &command{Argv: p.spec.Argv, Dir: p.spec.Dir, Env: p.spec.Env, Sweep: p.spec.Sweep}}
	answer, _, err := p.view.link.call(run, far, streams.Stdin, streams.Stdout, streams.Stderr)
	streams.Release()
	if answer.NotFound {
		err = &exec.Error{Name: p.spec.Argv[0], Err: exec.ErrNotFound}
	}
	if err != nil {
		line.Close()
		streams.Finish()
		return err
	}
	disarm := context.AfterFunc(ctx, func() { _ = line.CloseWrite() })
	p.wait = sync.OnceValues(func() (int, error) {
		defer disarm()
		end, err := awaitEnding(line)
		streams.Finish()
		p.restored = append(p.restored, p.sandbox.guard.end(p.spec.Argv, end.Leftovers)...)
		if err == nil && end.Stopped {
			if err = context.Cause(ctx); err == nil {
				err = proc.ErrClosed
			}
		}
		return int(end.Status), err
	})
	return nil
}

// Wait implements [proc.Process].
func (p *Process) Wait() (int, error) { return p.wait() }

// ReadOnly reports whether the command could only read the workspace.
func (p *Process) ReadOnly() bool { return p.view.readOnly }

// An ending says how a command ended.
type ending struct {
	Status int32
	// Stopped is set if it was made to, and Leftovers if any orphan is alive.
	Stopped, Leftovers bool
}

func awaitEnding(line net.Conn) (end ending, err error) {
	defer line.Close()
	if binary.Read(line, binary.NativeEndian, &end) != nil {
		return ending{Status: -1}, errors.New("the sandbox ended before the command did")
	}
	return end, nil
}
