//go:build linux

package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"belay/internal/disk"
	"belay/internal/event"
	"belay/internal/proc"
	"belay/internal/testkit"
)

// The test binary is also the helper, and the probe that commands run.
func TestMain(m *testing.M) {
	Main()
	if len(os.Args) > 2 && os.Args[1] == "probe" {
		if err := probe(os.Args[2], os.Args[3:]); err != nil {
			fmt.Println(err)
			os.Exit(1)
		}
		return
	}
	m.Run()
}

func probe(action string, args []string) error {
	switch action {
	case "get":
		response, err := http.Get(args[0])
		if err != nil {
			return err
		}
		defer response.Body.Close()
		_, _ = io.Copy(os.Stdout, response.Body)
		if response.StatusCode != http.StatusOK {
			return errors.New(response.Status)
		}
	case "send":
		conn, err := net.Dial(args[0], args[1])
		if err != nil {
			return err
		}
		_, err = io.WriteString(conn, "from inside")
		return err
	case "serve":
		listener, err := net.Listen(args[0], args[1])
		if err != nil {
			return err
		}
		fmt.Println("listening")
		return http.Serve(listener, says("hello from inside"))
	case "rename":
		return os.Rename(args[0], args[1])
	case "unmount":
		return syscall.Unmount(args[0], syscall.MNT_DETACH)
	case "belay": // A stand-in for belay, which runs a script until it is killed.
		s, err := New(Options{Roots: args[1:2], Store: args[2], Environ: os.Environ(), Notify: event.Discard})
		if err != nil {
			return err
		}
		s.options.Backend = args[0]
		_, err = proc.Run(context.Background(), s.Runner(true), proc.Spec{Argv: []string{"sh", "-c", args[3]}, Dir: args[1], Stdout: os.Stdout})
		return err
	}
	return nil
}

func says(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { io.WriteString(w, text) }
}

// A rig is a home and a workspace, and a sandbox that opens on first use.
type rig struct {
	testing.TB
	Options
	base, home, root string
	writable         bool
	sandbox          *Sandbox

	mu      sync.Mutex
	notices []string
}

func eachBackend(t *testing.T, test func(r *rig)) {
	t.Parallel()
	for _, backend := range backends() {
		t.Run(string(backend), func(t *testing.T) {
			t.Parallel()
			test(newRig(t, backend))
		})
	}
}

func newRig(t testing.TB, backend Backend) *rig {
	base, err := os.MkdirTemp("", "rig") // Short enough for a socket.
	r := &rig{TB: t, base: disk.Canonical(base), writable: true}
	r.must(err)
	t.Cleanup(func() { _ = disk.RemoveTree(base) })
	r.home, r.root = filepath.Join(r.base, "home"), filepath.Join(r.base, "work")
	self, err := os.Executable()
	r.must(err)
	r.Options = Options{
		Roots: []string{r.root}, Home: filepath.Join(r.home, ".belay"), Store: filepath.Join(r.home, ".belay", "project"),
		Environ: proc.Env{"HOME=" + r.home, "PATH=" + os.Getenv("PATH") + ":" + filepath.Dir(self), "SELF=" + self, "GIT_CONFIG_NOSYSTEM=1", "GORACE=atexit_sleep_ms=0"},
		Approve: func(context.Context, Host) error { return errors.New("the user said no") },
		Notify: func(body event.Body) {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.notices = append(r.notices, body.(event.Notice).Text)
		},
	}
	r.Backend = string(backend)
	r.write("../home/.gitconfig", "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n")
	r.write("file.txt", "one\n")
	if err := available[backend](); err != nil {
		t.Skip(err)
	}
	return r
}

// available asks the kernel and not the sandbox, whose own failures must not pass for a skip.
var available = map[Backend]func() error{
	Landlock: landlockUsable,
	Namespaces: sync.OnceValue(func() error {
		if output, err := exec.Command("unshare", "-Urmpfn", "--mount-proc", "true").CombinedOutput(); err != nil {
			return fmt.Errorf("user namespaces are not to be had: %w: %s", err, output)
		}
		return nil
	}),
}

func (r *rig) is(backend Backend) bool { return r.Backend == string(backend) }

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) path(name string) string { return filepath.Join(r.root, name) }

func (r *rig) write(name, content string) {
	r.must(os.MkdirAll(filepath.Dir(r.path(name)), 0o755))
	r.must(os.WriteFile(r.path(name), []byte(content), 0o755))
}

// holds checks a file's content. "" stands for a missing file.
func (r *rig) holds(name, want string) {
	r.Helper()
	if data, err := os.ReadFile(r.path(name)); string(data) != want || want == "" && err == nil {
		r.Errorf("%s holds %q (%v), want %q", name, data, err, want)
	}
}

// user runs a script outside the sandbox.
func (r *rig) user(script string) string {
	r.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = r.root, r.Environ
	output, err := cmd.CombinedOutput()
	if err != nil {
		r.Fatalf("%s: %v\n%s", script, err, output)
	}
	return string(output)
}

func (r *rig) commit() { r.user("git init -q; git add -A; git commit -qm start") }

func (r *rig) runner() proc.Runner {
	if r.sandbox == nil {
		s, err := New(r.Options)
		r.must(err)
		r.Cleanup(func() { s.Close() })
		r.sandbox = s
	}
	return r.sandbox.Runner(r.writable)
}

func (r *rig) reopen() {
	r.must(r.sandbox.Close())
	r.sandbox = nil
}

func (r *rig) start(ctx context.Context, script string, output io.Writer) *Process {
	r.Helper()
	p, err := r.runner().Start(ctx, proc.Spec{Argv: []string{"sh", "-ec", script}, Dir: r.Roots[0], Stdout: output, Stderr: output})
	r.must(err)
	return p.(*Process)
}

type result struct {
	*Process
	status int
	output string
}

func (r *rig) run(script string) result {
	r.Helper()
	var output bytes.Buffer
	p := r.start(r.Context(), script, &output)
	status, err := p.Wait()
	r.must(err)
	return result{p, status, output.String()}
}

func (r *rig) succeeds(script string) string {
	r.Helper()
	got := r.run(script)
	if got.status != 0 {
		r.Fatalf("%s: status %d\n%s", script, got.status, got.output)
	}
	return got.output
}

// fails returns the sandbox's reading of the failure.
func (r *rig) fails(script string) Block {
	r.Helper()
	got := r.run(script)
	if got.status == 0 {
		r.Fatalf("%s succeeded\n%s", script, got.output)
	}
	r.Log(got.output)
	return got.Block(got.output)
}

func (r *rig) contains(text, want string) {
	r.Helper()
	if !strings.Contains(text, want) {
		r.Errorf("got %q, want it to contain %q", text, want)
	}
}

func (r *rig) noticed() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return strings.Join(r.notices, "\n")
}

func (r *rig) await(what string, done func() bool) {
	r.Helper()
	testkit.Eventually(r, what, done)
}

func (r *rig) awaitFile(name string) {
	r.Helper()
	r.await(name, func() bool { return stampOf(r.path(name)).size > 0 })
}

func (r *rig) server(handler http.Handler) (server *httptest.Server, port int) {
	server = httptest.NewServer(handler)
	r.Cleanup(server.Close)
	return server, server.Listener.Addr().(*net.TCPAddr).Port
}

func TestAsAnOrdinaryUser(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("the suite already runs as one")
	}
	t.Parallel()
	const nobody = 65534
	r := &rig{TB: t}
	dir, err := os.MkdirTemp("", "user")
	r.must(err)
	defer os.RemoveAll(dir)
	self, err := os.ReadFile("/proc/self/exe")
	r.must(err)
	program := filepath.Join(dir, "sandbox.test")
	syscall.ForkLock.RLock() // A child that held the file open would make it busy.
	err = errors.Join(os.WriteFile(program, self, 0o755), os.Chmod(dir, 0o755))
	syscall.ForkLock.RUnlock()
	r.must(err)
	// Root's Rust may lie where nobody else can enter. Without any, the test of it says so.
	_ = exec.Command("sh", "-c", `from=$(rustc --print sysroot) && { cp -al "$from/bin" "$from/lib" "$0" || cp -a "$from/bin" "$from/lib" "$0"; }`, dir).Run()
	cmd := exec.Command(program, "-test.v")
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + filepath.Join(dir, "bin") + ":" + os.Getenv("PATH")}
	for _, name := range []string{"BELAY_TEST_SLOW", "BELAY_TEST_TOOLCHAINS"} {
		cmd.Env = append(cmd.Env, name+"="+os.Getenv(name))
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		t.Skipf("cannot become user %d: %v", nobody, err)
	}
	if t.Logf("%s", output); err != nil {
		t.Fatal(err)
	}
}
