//go:build linux

package sandbox

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"belay/internal/proc"
)

func TestStreamsStatusAndOddBytes(t *testing.T) {
	eachBackend(t, func(r *rig) {
		long := strings.Repeat("\xff", 120<<10)
		out, err := proc.Capture(r.Context(), r.runner(), proc.Spec{
			Argv: []string{"sh", "-c", `cat; printf %s "$0$1" >&2; exit $CODE`, long, long}, Dir: r.root, Env: proc.Env{"CODE=7"}, Stdin: strings.NewReader("in"),
		}, 1<<20)
		if err != nil || out.Status != 7 || string(out.Stdout) != "in" || string(out.Stderr) != long+long {
			r.Errorf("status %d, output %q, %d bytes of errors, %v", out.Status, out.Stdout, len(out.Stderr), err)
		}
		if _, err := r.runner().Start(r.Context(), proc.Spec{Argv: []string{"no-such-program"}, Dir: r.root}); !errors.Is(err, exec.ErrNotFound) {
			r.Errorf("got %v", err)
		}
		r.fails("read x </dev/tty")
		r.contains(r.succeeds("sleep 600 & echo up"), "up")
		if open := r.succeeds("ls /proc/self/fd"); open != "0\n1\n2\n3\n" {
			r.Errorf("a command inherits files: %q", open)
		}
	})
}

// family has grandchildren, one a daemon. Its output ends only when all have.
const family = "(setsid sleep 600 &); sh -c 'sleep 600 & wait' & echo up; wait"

func (r *rig) awaitLine(output io.Reader) {
	r.Helper()
	_, err := bufio.NewReader(output).ReadString('\n')
	r.must(err)
}

func (r *rig) pipe() (read, write *os.File) {
	read, write, err := os.Pipe()
	r.must(err)
	r.Cleanup(func() { read.Close() })
	return read, write
}

func TestCancellingEndsGrandchildren(t *testing.T) {
	eachBackend(t, func(r *rig) {
		read, write := r.pipe()
		ctx, cancel := context.WithCancelCause(r.Context())
		p := r.start(ctx, "sh -c 'sleep 600 & echo up; wait' & wait", write)
		write.Close()
		r.awaitLine(read)
		cancel(io.ErrNoProgress)
		if _, err := p.Wait(); !errors.Is(err, io.ErrNoProgress) {
			r.Errorf("got %v", err)
		}
		_, _ = io.Copy(io.Discard, read)
	})
}

func TestClosingEndsEverything(t *testing.T) {
	eachBackend(t, func(r *rig) {
		read, write := r.pipe()
		p := r.start(r.Context(), family, write)
		write.Close()
		r.awaitLine(read)
		r.reopen()
		if _, err := p.Wait(); !errors.Is(err, proc.ErrClosed) {
			r.Errorf("got %v", err)
		}
		_, _ = io.Copy(io.Discard, read)
	})
}

func TestKillingBelayEndsEverything(t *testing.T) {
	eachBackend(t, func(r *rig) {
		read, write := r.pipe()
		belay := exec.Command(r.Environ.Get("SELF"), "probe", "belay", r.Backend, r.root, r.Store, family)
		belay.Env, belay.Stdout = r.Environ, write
		r.must(belay.Start())
		write.Close()
		r.awaitLine(read)
		r.must(belay.Process.Kill())
		_ = belay.Wait()
		_, _ = io.Copy(io.Discard, read)
	})
}

func TestAHelperThatEndedIsReplaced(t *testing.T) {
	eachBackend(t, func(r *rig) {
		r.succeeds("true")
		r.must(r.sandbox.helper.link.conn.CloseWrite())
		r.await("the helper to end", r.sandbox.helper.isGone)
		r.succeeds("true")
		r.fails("touch ../x")
	})
}

func TestNoSandboxMeansNoCommand(t *testing.T) {
	s, err := New(Options{Roots: []string{t.TempDir()}, Store: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	s.options.Backend = string(Seatbelt)
	if _, err := s.Runner(true).Start(t.Context(), proc.Spec{Argv: []string{"true"}}); !errors.Is(err, errUnavailable) {
		t.Errorf("got %v", err)
	}
}

func BenchmarkCommand(b *testing.B) {
	loop := func(r *rig, b *testing.B, runner proc.Runner) {
		run := func() {
			_, err := proc.Run(b.Context(), runner, proc.Spec{Argv: []string{"/bin/sh", "-c", "echo"}, Dir: r.root, Stdout: io.Discard, Stderr: io.Discard})
			r.must(err)
		}
		for run(); b.Loop(); {
			run()
		}
	}
	b.Run("bare", func(b *testing.B) {
		r := &rig{TB: b, root: b.TempDir()}
		loop(r, b, proc.NewLocal(nil))
	})
	for _, backend := range backends() {
		b.Run(string(backend), func(b *testing.B) {
			r := newRig(b, backend)
			r.commit()
			loop(r, b, r.runner())
		})
	}
}

func BenchmarkSetUpAndClose(b *testing.B) {
	for _, backend := range backends() {
		b.Run(string(backend), func(b *testing.B) {
			r := newRig(b, backend)
			for r.commit(); b.Loop(); r.reopen() {
				r.runner()
				r.must(r.sandbox.Ready())
			}
		})
	}
}
