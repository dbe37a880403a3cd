//go:build unix

package proc

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"belay/internal/testkit"
)

func newRunner(t testing.TB) *Local {
	l := NewLocal(Env{"PATH=" + os.Getenv("PATH"), "KEPT=runner", "LAID=runner"})
	t.Cleanup(func() { l.Close() })
	return l
}

func script(t testing.TB, text string) Spec {
	return Spec{Argv: []string{"sh", "-c", text}, Dir: t.TempDir()}
}

func TestStreamsEnvironmentAndStatus(t *testing.T) {
	t.Setenv("AMBIENT", "leak")
	var both bytes.Buffer
	spec := script(t, `cat; echo $KEPT >&2; echo $LAID$AMBIENT; kill -TERM $$`)
	spec.Env, spec.Stdin, spec.Stdout, spec.Stderr = Env{"LAID=spec"}, strings.NewReader("in\n"), &both, &both
	status, err := Run(t.Context(), newRunner(t), spec)
	if status != 143 || err != nil || both.String() != "in\nrunner\nspec\n" {
		t.Errorf("got %d, %v, %q", status, err, &both)
	}
}

func TestPeekEndsAnEndlessProgram(t *testing.T) {
	out, err := Peek(t.Context(), newRunner(t), script(t, "yes"), 4)
	if err != nil || out.Status != 0 || !out.Truncated || string(out.Stdout) != "y\ny\n" {
		t.Errorf("got %+v, %v", out, err)
	}
}

func TestFilesPassStraightThrough(t *testing.T) {
	spec := script(t, `test -f /dev/stdout`)
	file, err := os.Create(filepath.Join(spec.Dir, "out"))
	if err != nil {
		t.Fatal(err)
	}
	spec.Stdout = file
	if status, err := Run(t.Context(), newRunner(t), spec); status != 0 || err != nil {
		t.Errorf("got %d, %v", status, err)
	}
	if err := file.Close(); err != nil {
		t.Errorf("the runner closed the caller's file: %v", err)
	}
}

func TestStartFailuresNameTheCause(t *testing.T) {
	l := newRunner(t)
	if _, err := l.Start(t.Context(), Spec{Argv: []string{"no-such-program"}}); !errors.Is(err, exec.ErrNotFound) {
		t.Errorf("missing program: %v", err)
	}
	if _, err := l.Start(t.Context(), Spec{Argv: []string{"sh"}, Dir: "/no/such"}); err == nil || !strings.Contains(err.Error(), "/no/such") {
		t.Errorf("missing folder: %v", err)
	}
	l.Close()
	if _, err := l.Start(t.Context(), script(t, "true")); !errors.Is(err, ErrClosed) {
		t.Errorf("closed runner: %v", err)
	}
}

func TestLookPathSkipsRelativeEntries(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	if err := os.WriteFile("tool", nil, 0o755); err != nil {
		t.Fatal(err)
	}
	if path, err := (Env{"PATH=.::./"}).LookPath("tool"); err == nil {
		t.Errorf("found %s", path)
	}
	if path, _ := (Env{"PATH=.:" + dir}).LookPath("tool"); path != filepath.Join(dir, "tool") {
		t.Errorf("found %q", path)
	}
}

func TestCaptureKeepsTheStart(t *testing.T) {
	out, err := Capture(t.Context(), newRunner(t), script(t, `yes | head -c 300000; echo no >&2; exit 3`), 4)
	if err != nil || out.Status != 3 || !out.Truncated || string(out.Stdout) != "y\ny\n" || string(out.Stderr) != "no\n" {
		t.Errorf("got %+v, %v", out, err)
	}
}

type slowWriter struct{ written int }

func (w *slowWriter) Write(p []byte) (int, error) {
	time.Sleep(2 * lateOutput)
	w.written += len(p)
	return len(p), nil
}

func TestLeftoverChildNeitherDelaysNorLosesOutputNorDies(t *testing.T) {
	var out slowWriter
	spec := script(t, `(until test -e go; do sleep 0.01; done; head -c 300000 /dev/zero && touch survived) &
		head -c 70000 /dev/zero`)
	spec.Stdout = &out
	if _, err := Run(t.Context(), newRunner(t), spec); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(spec.Dir, "go"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	testkit.Eventually(t, "the child finished writing", func() bool {
		_, err := os.Stat(filepath.Join(spec.Dir, "survived"))
		return err == nil
	})
	if out.written != 70000 {
		t.Errorf("%d bytes were delivered", out.written)
	}
}

// startParent runs a script that prints the id of a descendant.
func startParent(ctx context.Context, t *testing.T, l *Local, text string) (Process, int) {
	r, w := io.Pipe()
	spec := script(t, text)
	spec.Stdout = w
	p, err := l.Start(ctx, spec)
	if err != nil {
		t.Fatal(err)
	}
	line, _ := bufio.NewReader(r).ReadString('\n')
	r.Close()
	pid, err := strconv.Atoi(strings.TrimSpace(line))
	if err != nil {
		t.Fatal(err)
	}
	return p, pid
}

func TestCancelEndsDescendants(t *testing.T) {
	const child = ` sh -c 'echo $$; exec sleep 600' & wait`
	for name, c := range map[string]struct{ needs, text string }{
		"plain":       {"sh", child},
		"deaf":        {"sh", `trap '' TERM;` + child},
		"own group":   {"timeout", "timeout 600" + child},
		"own session": {"setsid", "setsid" + child},
		"daemon":      {"setsid", `(setsid sh -c 'echo $$; exec sleep 600' &) | (read pid; echo $pid; sleep 600)`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if _, err := exec.LookPath(c.needs); err != nil {
				t.Skip(err)
			}
			ctx, cancel := context.WithCancelCause(t.Context())
			p, pid := startParent(ctx, t, newRunner(t), c.text)
			cause := errors.New("enough")
			cancel(cause)
			if _, err := p.Wait(); !errors.Is(err, cause) {
				t.Errorf("got %v", err)
			}
			testkit.Eventually(t, "the descendant ended", func() bool { return !inspect(pid).running })
		})
	}
}

func TestCloseEndsWhatAFinishedProcessLeftBehind(t *testing.T) {
	l := newRunner(t)
	p, pid := startParent(t.Context(), t, l, `sleep 600 >/dev/null & echo $!`)
	if status, err := p.Wait(); status != 0 || err != nil || !inspect(pid).running {
		t.Fatalf("got %d, %v, %+v", status, err, inspect(pid))
	}
	l.Close()
	if inspect(pid).running {
		t.Error("the child outlived Close")
	}
}

func BenchmarkRun(b *testing.B) {
	l, spec := newRunner(b), Spec{Argv: []string{"true"}, Dir: b.TempDir()}
	for b.Loop() {
		if _, err := Capture(b.Context(), l, spec, 100); err != nil {
			b.Fatal(err)
		}
	}
}
