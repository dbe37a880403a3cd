package main

import (
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"belay/internal/proc"
)

// inOwnNetwork runs the test again in a network of its own, where the search
// for local servers can find only the test's, and reports whether this is that run.
func inOwnNetwork(t *testing.T) bool {
	const mark = "BELAY_TEST_OWN_NETWORK"
	if os.Getenv(mark) != "" {
		socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
		must(t, err)
		loopback, err := unix.NewIfreq("lo")
		must(t, err)
		loopback.SetUint16(unix.IFF_UP)
		must(t, errors.Join(unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, loopback), unix.Close(socket)))
		return true
	}
	t.Parallel()
	cmd := exec.Command("/proc/self/exe", "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), mark+"=1")
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	output, err := cmd.CombinedOutput()
	if cmd.Process == nil || strings.Contains(string(output), "operation not permitted") {
		t.Skipf("needs user and network namespaces: %v", err)
	} else if err != nil {
		t.Errorf("%v\n%s", err, output)
	}
	return false
}

// unconfigured returns a bench whose model belay has not been told of.
func unconfigured(t *testing.T, script string) (*bench, *url.URL) {
	b := newBench(t, script)
	address, err := url.Parse(strings.TrimSuffix(proc.Env(b.env).Get("BELAY_BASE_URL"), "/v1"))
	must(t, err)
	b.env = append(b.env, "BELAY_BASE_URL=", "BELAY_MODEL=")
	return b, address
}

// serveAt passes requests at an address on to the model. Paths outside its API are healthy.
func serveAt(t *testing.T, address string, model *url.URL) {
	listener, err := net.Listen("tcp", address)
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	mux := http.NewServeMux()
	mux.Handle("/", httputil.NewSingleHostReverseProxy(model))
	mux.HandleFunc("/health", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "{}") })
	go http.Serve(listener, mux) //nolint:errcheck // it ends with the listener
}

func TestFirstRunTakesAKey(t *testing.T) {
	if !inOwnNetwork(t) {
		return
	}
	b, model := unconfigured(t, "say hello\nsay again")
	s := b.onScreen(b.belay("hi"), 100, 30)
	s.await("anthropic")
	s.answer("Who should answer?", "another")
	s.answer("base URL", model.String()+"/v1")
	s.answer("Key for", "\x1b[200~made-up-key\x1b[201~")
	s.answer("Do you trust")
	s.await("belay · custom/scripted", "hello")
	if strings.Contains(s.output(), "made-up") {
		t.Error("the key was shown")
	}
	b.onScreen(b.belay("hi"), 100, 30).await("again")
}

func TestFirstRunOffersARunningServer(t *testing.T) {
	if !inOwnNetwork(t) {
		return
	}
	b, model := unconfigured(t, "say hello\nsay again")
	serveAt(t, "127.0.0.1:1234", model)
	s := b.onScreen(b.belay("hi"), 100, 30)
	s.answer("❯ lmstudio/scripted")
	s.answer("Do you trust")
	s.await("hello")
	b.onScreen(b.belay("hi"), 100, 30).await("belay · lmstudio/scripted", "again")
}

func TestFirstRunStartsAndStopsLlamaServer(t *testing.T) {
	if !inOwnNetwork(t) {
		return
	}
	b, model := unconfigured(t, "say hello\nsay again")
	tools := &bench{t: t, dir: t.TempDir()}
	tools.write("llama-server", "#!/bin/sh\ncd "+tools.dir+"\ntrap 'echo stopped >state; exit' TERM\necho \"$@\" >args\nwhile :; do sleep 0.1; done\n")
	b.env = append(b.env, "PATH="+tools.dir+string(filepath.ListSeparator)+os.Getenv("PATH"))
	b.write("pocket.gguf", "GGUF")
	listen := func(s *screen) {
		s.until("the server's start", func() bool { return strings.HasSuffix(tools.read("args"), "\n") })
		args := strings.Fields(tools.read("args"))
		tools.write("args", "")
		serveAt(t, "127.0.0.1:"+args[slices.Index(args, "--port")+1], model)
	}

	s := b.onScreen(b.belay("hi"), 100, 30)
	s.answer("❯ llama-server")
	s.answer(".gguf model file", "pocket.gguf")
	listen(s)
	s.answer("Do you trust")
	s.await("belay · llamacpp/pocket", "hello")
	s.say("/exit")
	if s.wait(); tools.read("state") != "stopped\n" {
		t.Error("the server was left running")
	}
	s = b.onScreen(b.belay("hi"), 100, 30)
	listen(s)
	s.await("again")
}
