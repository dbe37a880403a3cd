package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"belay/internal/config"
	"belay/internal/sandbox"
	"belay/internal/testkit"
	"belay/internal/testkit/mcpkit"
)

// The test binary doubles as belay, so scripts run the real main.
func TestMain(m *testing.M) {
	sandbox.Main()
	testscript.Main(m, map[string]func(){"belay": main, "mcpkit": mcpkit.Main})
}

// TestScripts runs testdata/script/*.txtar. $WORK is the workspace; $HOME and
// $OUT are empty folders beside it. Beyond testscript's own commands:
//
//	model FILE          start the scripted model (see testkit) and point belay at it;
//	                    FILE leaves the workspace, and request N is saved as
//	                    $OUT/N.json and $OUT/N.txt, the latest also as $OUT/last.*
//	requests N          that model has had exactly N requests
//	exits N PROGRAM...  like exec, and the exit status is N
//	gitinit             commit the workspace as a new repository
//	gitserve DIR        serve the repositories in DIR at $GIT_URL, for the password "yes"
//	await FILE [REGEXP] wait until FILE exists, and matches
//	capture NAME REGEXP set a variable to the first group that matches in stdout or stderr
func TestScripts(t *testing.T) { testscript.Run(t, scriptsIn("script")) }

func scriptsIn(folder string) testscript.Params {
	return testscript.Params{
		Dir: filepath.Join("testdata", folder), RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			for _, entry := range isolated(env.T().(testing.TB)) {
				name, value, _ := strings.Cut(entry, "=")
				env.Setenv(name, value)
			}
			return os.Remove(filepath.Join(env.WorkDir, ".tmp"))
		},
		Condition: func(name string) (bool, error) {
			switch name {
			case "sandbox":
				return sandboxed(), nil
			case "landlock": // and nothing better
				return runtime.GOOS == "linux" && sandboxed() && !sandboxWorks(sandbox.Namespaces), nil
			}
			return false, fmt.Errorf("unknown condition %q", name)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"model": startModel, "requests": countRequests, "exits": exits, "gitinit": gitInit, "gitserve": gitServe, "await": await, "capture": capture,
		},
	}
}

// sandboxed is the condition [sandbox]: this machine has one.
var sandboxed = sync.OnceValue(func() bool { return sandboxWorks("") })

func sandboxWorks(backend sandbox.Backend) bool {
	dir, err := os.MkdirTemp("", "belay-test-")
	if err != nil {
		return false
	}
	defer os.RemoveAll(dir)
	s, _ := sandbox.New(sandbox.Options{
		Sandbox: config.Sandbox{Backend: string(backend)}, Roots: []string{filepath.Join(dir, "work")}, Store: filepath.Join(dir, "store"),
	})
	defer s.Close()
	return s.Ready() == nil
}

// isolated returns an environment that shares only its PATH with this machine.
func isolated(t testing.TB) []string {
	env := []string{"PATH=" + os.Getenv("PATH"), "LANG=C.UTF-8", "GIT_CONFIG_NOSYSTEM=1", "GORACE=atexit_sleep_ms=0"}
	base, err := os.MkdirTemp("", "belay-test-")
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(base) })
	for _, name := range []string{"HOME", "OUT", "TMPDIR"} {
		dir := filepath.Join(base, strings.ToLower(name))
		must(t, os.Mkdir(dir, 0o700))
		env = append(env, name+"="+dir)
	}
	must(t, os.WriteFile(filepath.Join(base, "home", ".gitconfig"), []byte("[user]\nname = Test\nemail = test@example.com\n[gc]\nauto = 0\n"), 0o600))
	return env
}

func startModel(ts *testscript.TestScript, _ bool, args []string) {
	out := ts.Getenv("OUT")
	kept := filepath.Join(out, filepath.Base(args[0])+".script")
	if err := os.Rename(ts.MkAbs(args[0]), kept); !errors.Is(err, os.ErrNotExist) {
		ts.Check(err)
	}
	model, err := testkit.NewModel(ts.ReadFile(kept))
	ts.Check(err)
	ts.Check(os.WriteFile(filepath.Join(out, "count"), []byte("0"), 0o600))
	model.OnRequest(func(n int, r testkit.Request) {
		for _, name := range []string{strconv.Itoa(n), "last"} {
			_ = os.WriteFile(filepath.Join(out, name+".json"), r.Body, 0o600)
			_ = os.WriteFile(filepath.Join(out, name+".txt"), []byte(r.Transcript()), 0o600)
		}
		_ = os.WriteFile(filepath.Join(out, "count"), []byte(strconv.Itoa(n)), 0o600)
	})
	ts.Defer(func() { ts.Check(model.Close()) })
	for _, entry := range model.Env() {
		name, value, _ := strings.Cut(entry, "=")
		ts.Setenv(name, value)
	}
}

func countRequests(ts *testscript.TestScript, _ bool, args []string) {
	if got := ts.ReadFile(filepath.Join(ts.Getenv("OUT"), "count")); got != args[0] {
		ts.Fatalf("the model had %s requests, want %s", got, args[0])
	}
}

func exits(ts *testscript.TestScript, _ bool, args []string) {
	status := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if fmt.Sprint(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
}

func gitInit(ts *testscript.TestScript, _ bool, _ []string) {
	ts.Check(ts.Exec("git", "init", "-q", "-b", "main"))
	ts.Check(ts.Exec("git", "add", "-A"))
	ts.Check(ts.Exec("git", "commit", "-q", "--allow-empty", "-m", "start"))
}

func gitServe(ts *testscript.TestScript, _ bool, args []string) {
	server, err := testkit.ServeGit(args[0])
	ts.Check(err)
	ts.Defer(server.Close)
	ts.Setenv("GIT_URL", server.URL)
}

func await(ts *testscript.TestScript, _ bool, args []string) {
	pattern := regexp.MustCompile(strings.Join(args[1:], " "))
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if data, err := os.ReadFile(ts.MkAbs(args[0])); err == nil && pattern.Match(data) {
			return
		}
	}
	ts.Fatalf("gave up waiting for %s", strings.Join(args, " to match "))
}

func capture(ts *testscript.TestScript, _ bool, args []string) {
	match := regexp.MustCompile("(?m)" + args[1]).FindStringSubmatch(ts.ReadFile("stdout") + ts.ReadFile("stderr"))
	if match == nil {
		ts.Fatalf("no match for %s", args[1])
	}
	ts.Setenv(args[0], match[1])
}
