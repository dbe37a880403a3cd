//go:build unix

package shell

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"strings"
	"testing"

	"belay/internal/event"
	"belay/internal/proc"
	"belay/internal/secret"
	"belay/internal/session"
	"belay/internal/tool"
)

const testSecret = "made-up-9f8e7d6c5b4a"

type fixture struct {
	*Shell
	t    testing.TB
	call tool.Call
}

func newFixture(t testing.TB) fixture {
	root := t.TempDir()
	env := proc.Env{"PATH=" + root + "/bin:" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "GIT_CONFIG_NOSYSTEM=1"}
	inside, outside, masker := proc.NewLocal(env), proc.NewLocal(env.With("USERS_OWN=yes")), secret.NewMasker()
	masker.Add(testSecret)
	s := New(Options{
		Runner: inside, Outside: outside, Env: env, Root: root, Outputs: &session.Outputs{Dir: t.TempDir()}, Masker: masker,
	})
	t.Cleanup(func() {
		if err := errors.Join(s.Close(), inside.Close(), outside.Close()); err != nil {
			t.Error(err)
		}
	})
	return fixture{Shell: s, t: t, call: tool.Call{Limit: 2000}}
}

// use calls a tool. An error becomes a failed result, as it does for a model.
func (f fixture) use(ctx context.Context, name string, args any) tool.Result {
	var registry tool.Registry
	registry.Add(f.Tools()...)
	found, _ := registry.Lookup(name)
	arguments, _ := json.Marshal(args)
	var result tool.Result
	action, err := found.Prepare(ctx, arguments)
	if err == nil {
		result, err = action.Run(ctx, f.call)
	}
	if err != nil {
		return tool.Result{Text: err.Error(), Failed: true}
	}
	return result
}

func (f fixture) expect(name string, args any, want string) tool.Result {
	f.t.Helper()
	got := f.use(f.t.Context(), name, args)
	if !strings.Contains(got.Text, want) {
		f.t.Fatalf("%s %+v gave %q, want %q", name, args, got.Text, want)
	}
	return got
}

func TestResults(t *testing.T) {
	f := newFixture(t)
	for command, want := range map[string]string{
		`echo out; echo err >&2; echo again`:         "out\nerr\nagain\n",
		`printf partial; exit 3`:                     "partial\n[exit status 3]",
		`echo abcd 'cd x'`:                           "abcd cd x\n",
		`true && cd /`:                               "[cd does not last: every command starts in the project root.]",
		`printf '\033[31mred\033[0m\n1%%\r2%%\r\n'`:  "red\n2%\n",
		`printf 'a\0b\377'`:                          "a␀b\uFFFD",
		`echo "[$USERS_OWN]"; read line || echo eof`: "[]\neof\n",
		" ": "the command is empty",
	} {
		if got := f.use(t.Context(), "run_shell", runArgs{Command: command}); got.Text != want {
			t.Errorf("%s gave %q, want %q", command, got.Text, want)
		}
	}
}

func TestSpecIsSmall(t *testing.T) {
	spec := newFixture(t).Tools()[0].Spec()
	if size := len(spec.Description) + len(spec.Schema); size > 550 {
		t.Errorf("run_shell costs %d bytes in every request", size)
	}
}

func TestSecretsAreMaskedLiveAndInTheResultEvenWhenColoured(t *testing.T) {
	f, live := newFixture(t), &strings.Builder{}
	f.call.Live = live
	got := f.expect("run_shell", runArgs{Command: `printf 'made-up-9f8e\033[1m'; printf '7d6c5b4a end'`}, " end")
	if !secret.HasMask(got.Text) || live.String() != got.Text {
		t.Errorf("result %q, live %q", got.Text, live)
	}
}

type writerFunc func()

func (w writerFunc) Write(p []byte) (int, error) {
	w()
	return len(p), nil
}

func TestStoppedCommandKeepsItsOutput(t *testing.T) {
	f := newFixture(t)
	f.expect("run_shell", runArgs{Command: "sleep 600", Timeout: 0.05}, "[stopped: timed out after 50ms]\n[Raise timeout_s")

	ctx, cancel := context.WithCancelCause(t.Context())
	f.call.Live = writerFunc(func() { cancel(errors.New("cancelled by the user")) })
	got := f.use(ctx, "run_shell", runArgs{Command: `printf 'so\nfar'; sleep 600`})
	if !got.Failed || !strings.HasPrefix(got.Text, "so\n") || !strings.HasSuffix(got.Text, "[stopped: cancelled by the user]") {
		t.Errorf("got %+v", got)
	}
}

func TestExecKeepsArgumentsAsDataAndCanSplitStdout(t *testing.T) {
	f, stdout := newFixture(t), &strings.Builder{}
	c := Command{Argv: []string{"sh", "-c", `printf %s "$0"; echo noise >&2`, "$(a) 'b'\n"}, Stdout: stdout}
	for _, c := range []Command{c, {Script: c.String(), Stdout: stdout}} {
		stdout.Reset()
		if o, err := f.Exec(t.Context(), f.call, c); err != nil || o.Output != "noise\n" || stdout.String() != "$(a) 'b'\n" {
			t.Errorf("%s gave %+v, %q, %v", c, o, stdout, err)
		}
	}
}

type explaining struct {
	proc.Runner
	proc.Process
}

func (e explaining) Start(ctx context.Context, spec proc.Spec) (p proc.Process, err error) {
	e.Process, err = e.Runner.Start(ctx, spec)
	return e, err
}

func (explaining) Blocked(output string) string { return "blocked " + output }
func (explaining) Restored() []string           { return nil }
func (explaining) Denial() *event.Denial        { return nil }

func TestSandboxExplainsOnlyFailures(t *testing.T) {
	f := newFixture(t)
	f.options.Runner = explaining{Runner: f.options.Runner}
	f.expect("run_shell", runArgs{Command: "printf /etc; false"}, "[exit status 1]\n[blocked /etc]")
	if got := f.expect("run_shell", runArgs{Command: "printf fine"}, "fine"); got.Text != "fine" {
		t.Errorf("got %q", got.Text)
	}
}

func TestJobOutlivesItsTurnAndIsReadOnce(t *testing.T) {
	f := newFixture(t)
	turn, endTurn := context.WithCancel(t.Context())
	f.use(turn, "run_shell", runArgs{Command: `echo ready; until test -e go; do sleep 0.01; done; echo done; exit 4`, Background: true})
	endTurn()
	f.expect("wait_job", waitArgs{ID: 1, Until: "ready"}, "ready\n[job 1 is running]")
	f.expect("wait_job", waitArgs{ID: 1, Timeout: 0.01}, "[job 1 is running]")
	f.expect("run_shell", runArgs{Command: "touch go"}, "")
	if got := f.expect("wait_job", waitArgs{ID: 1}, "done"); got.Text != "done\n[job 1 ended, exit status 4]" || !got.Failed {
		t.Errorf("got %+v", got)
	}
	f.expect("list_jobs", struct{}{}, "job 1, exit status 4: echo ready")
	f.expect("read_job", jobArgs{ID: 2}, "there is no job 2")
}

func TestJobThatEndsInAmpersandCanBeStopped(t *testing.T) {
	f := newFixture(t)
	f.expect("run_shell", runArgs{Command: `(trap 'echo bye; exit' TERM; echo up; while :; do sleep 0.01; done) &`, Background: true}, "job 1")
	f.expect("wait_job", waitArgs{ID: 1, Until: "up"}, "is running")
	if got := f.expect("stop_job", jobArgs{ID: 1}, "bye\n[job 1 ended, stopped: as asked]"); got.Failed {
		t.Error("a stop that worked counts as a failure")
	}
}

func BenchmarkRunShell(b *testing.B) {
	f := newFixture(b)
	for b.Loop() {
		if _, err := f.Exec(b.Context(), f.call, Command{Script: "echo hi"}); err != nil {
			b.Fatal(err)
		}
	}
}
