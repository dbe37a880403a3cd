package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"belay/internal/testkit"
)

// A bench is a workspace and a scripted model, for tests that a script cannot express.
type bench struct {
	t     testing.TB
	dir   string
	env   []string
	model *testkit.Model
}

func newBench(t testing.TB, script string) *bench {
	model, err := testkit.NewModel(script)
	must(t, err)
	t.Cleanup(func() { must(t, model.Close()) })
	return &bench{t, t.TempDir(), append(isolated(t), model.Env()...), model}
}

// command prepares a program to run in the workspace, with the bench's environment.
func (b *bench) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = b.dir, b.env
	return cmd
}

func (b *bench) belay(args ...string) *exec.Cmd { return b.command("belay", args...) }

// succeed runs a command to its end, and returns all that it printed.
func (b *bench) succeed(cmd *exec.Cmd) string {
	b.t.Helper()
	output, err := cmd.CombinedOutput()
	if err != nil {
		b.t.Fatalf("%s: %v\n%s", strings.Join(cmd.Args, " "), err, output)
	}
	return string(output)
}

func (b *bench) run(args ...string) string {
	b.t.Helper()
	return b.succeed(b.belay(args...))
}

func (b *bench) git(input string, args ...string) string {
	b.t.Helper()
	cmd := b.command("git", args...)
	cmd.Stdin = strings.NewReader(input)
	return b.succeed(cmd)
}

func (b *bench) gitEach(commands ...string) {
	b.t.Helper()
	for _, args := range commands {
		b.git("", strings.Fields(args)...)
	}
}

func (b *bench) configure(settings string) {
	home := b.t.TempDir()
	must(b.t, os.WriteFile(filepath.Join(home, "config.json"), []byte(settings), 0o600))
	b.env = append(b.env, "BELAY_HOME="+home)
}

func (b *bench) write(name, text string) {
	must(b.t, os.MkdirAll(filepath.Dir(filepath.Join(b.dir, name)), 0o700))
	must(b.t, os.WriteFile(filepath.Join(b.dir, name), []byte(text), 0o700))
}

func (b *bench) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(b.dir, name))
	return string(data)
}

func (b *bench) holds(name, want string) {
	b.t.Helper()
	if got := b.read(name); got != want {
		b.t.Errorf("%s holds %q, not %q", name, got, want)
	}
}

func (b *bench) lastRequest() testkit.Request {
	requests := b.model.Requests()
	return requests[len(requests)-1]
}

func (b *bench) sent(text string) {
	b.t.Helper()
	if history := b.lastRequest().Transcript(); !strings.Contains(history, text) {
		b.t.Errorf("the model was not sent %q:\n%s", text, history)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func mentions(t testing.TB, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if absent, negated := strings.CutPrefix(want, "!"); negated == strings.Contains(text, absent) {
			t.Errorf("want %q in:\n%.6000s", want, text)
		}
	}
}

// slowly returns full when BELAY_TEST_SLOW asks for it, and otherwise usual.
func slowly(usual, full int) int {
	if os.Getenv("BELAY_TEST_SLOW") == "1" {
		return full
	}
	return usual
}
