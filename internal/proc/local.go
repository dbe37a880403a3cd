package proc

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"time"
)

// ErrClosed is the error of a process that its runner's Close ended or refused.
var ErrClosed = errors.New("belay is shutting down")

const (
	// stopGrace is the time between telling processes to stop and killing them.
	stopGrace = 2 * time.Second
	// leftoverPoll is how often children left behind are looked for. Forgetting
	// them soon after they end keeps a reused process id from being signalled.
	leftoverPoll = time.Second
)

// Local is the [Runner] that confines nothing. A stream that is an *os.File
// is handed to the process as it is.
type Local struct {
	env     Env
	closed  chan struct{}
	mu      sync.RWMutex // keeps Close from overtaking a Start
	running sync.WaitGroup
}

// NewLocal returns a runner whose processes get env and no other variables.
func NewLocal(env Env) *Local { return &Local{env: env, closed: make(chan struct{})} }

// Start implements [Runner]. It forks on the calling thread, so the process
// inherits what confines that thread; the sandbox relies on it.
func (l *Local) Start(ctx context.Context, spec Spec) (Process, error) {
	l.mu.RLock()
	defer l.mu.RUnlock()
	if l.isClosed() {
		return nil, ErrClosed
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	cmd, err := l.command(spec)
	if err != nil {
		return nil, err
	}
	streams, err := OpenStreams(spec)
	if err != nil {
		return nil, err
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = streams.Stdin, streams.Stdout, streams.Stderr
	family, err := startFamily(cmd, spec.Tied)
	streams.Release()
	if err != nil {
		streams.Finish()
		return nil, err
	}
	p := &process{streams: streams, ended: make(chan struct{})}
	l.running.Go(func() {
		defer family.release()
		p.status, p.err = l.await(ctx, cmd, family)
		close(p.ended)
		if spec.Sweep {
			family.stop()
		}
		l.watchLeftovers(family)
	})
	return p, nil
}

// Close ends every process that l started and all that they left behind, and
// returns when they are gone.
func (l *Local) Close() error {
	l.mu.Lock()
	if !l.isClosed() {
		close(l.closed)
	}
	l.mu.Unlock()
	l.running.Wait()
	return nil
}

func (l *Local) isClosed() bool {
	select {
	case <-l.closed:
		return true
	default:
		return false
	}
}

func (l *Local) command(spec Spec) (*exec.Cmd, error) {
	if len(spec.Argv) == 0 {
		return nil, errors.New("the command is empty")
	}
	env := l.env.With(spec.Env...).With("PWD=" + spec.Dir).withoutUnset()
	if len(spec.Untrusted) > 0 {
		env = env.avoiding(spec.Untrusted)
	}
	path, err := env.LookPath(spec.Argv[0])
	if err != nil {
		return nil, err
	}
	// The system would blame a missing folder on the program.
	if _, err := os.Stat(spec.Dir); err != nil && spec.Dir != "" {
		return nil, fmt.Errorf("working folder: %w", err)
	}
	return &exec.Cmd{Path: path, Args: spec.Argv, Dir: spec.Dir, Env: env}, nil
}

// await waits for cmd, and stops its family if ctx or the runner ends first.
func (l *Local) await(ctx context.Context, cmd *exec.Cmd, f *family) (status int, err error) {
	var failure error
	exited := make(chan struct{})
	go func() {
		failure = cmd.Wait()
		close(exited)
	}()
	select {
	case <-exited:
		if cmd.ProcessState == nil {
			return -1, failure
		}
		return exitStatus(cmd.ProcessState), nil
	case <-ctx.Done():
		err = context.Cause(ctx)
	case <-l.closed:
		err = ErrClosed
	}
	f.stop()
	select {
	case <-exited:
		return exitStatus(cmd.ProcessState), err
	case <-time.After(stopGrace): // It changed user, or is stuck in the kernel.
		return -1, err
	}
}

func (l *Local) watchLeftovers(f *family) {
	for f.alive() {
		select {
		case <-l.closed:
			f.stop()
			return
		case <-time.After(leftoverPoll):
		}
	}
}

type process struct {
	streams *Streams
	ended   chan struct{}
	status  int
	err     error
}

func (p *process) Wait() (int, error) {
	<-p.ended
	p.streams.Finish()
	return p.status, p.err
}
