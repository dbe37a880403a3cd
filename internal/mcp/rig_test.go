package mcp

import (
	"encoding/json"
	"net/http"
	"os"
	"strings"
	"testing"

	"belay/internal/config"
	"belay/internal/event"
	"belay/internal/proc"
	"belay/internal/secret"
	"belay/internal/testkit/mcpkit"
)

// The test binary doubles as a server, and as the client that the conformance suite drives.
func TestMain(m *testing.M) {
	switch {
	case os.Getenv("BE_A_SERVER") != "":
		mcpkit.Main()
	case os.Getenv("MCP_CONFORMANCE_SCENARIO") != "":
		os.Exit(conformingClient(os.Args[len(os.Args)-1]))
	default:
		os.Exit(m.Run())
	}
}

func optionsIn(dir string) Options {
	return Options{
		Roots: []string{dir}, Logins: dir, Masker: secret.NewMasker(), Notify: event.Discard,
		Transport: func() (*http.Transport, error) { return &http.Transport{}, nil },
	}
}

func serverWith(t *testing.T, options Options, settings config.MCPServer) *Server {
	runner := proc.NewLocal(proc.Env{"PATH=" + os.Getenv("PATH"), "GORACE=atexit_sleep_ms=0"})
	pool := NewPool(options, []Definition{{MCPServer: settings, Name: "kit", Runner: runner, Variables: proc.Env{"KEY=made-up-Key-8842"}}})
	t.Cleanup(func() { pool.Close(); runner.Close() })
	return pool.Servers[0]
}

func newServer(t *testing.T, settings config.MCPServer) *Server {
	return serverWith(t, optionsIn(t.TempDir()), settings)
}

func kit(args ...string) config.MCPServer {
	self, _ := os.Executable()
	return config.MCPServer{Command: self, Args: args, Env: map[string]string{"BE_A_SERVER": "1"}}
}

func text(value string) json.RawMessage {
	encoded, _ := json.Marshal(map[string]string{"text": value})
	return encoded
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantText(t *testing.T, want string) func(Content, error) {
	return func(got Content, err error) {
		t.Helper()
		if err != nil || !strings.Contains(got.Text, want) {
			t.Fatalf("got %q, %v; want %q", got.Text, err, want)
		}
	}
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("got %v, want %q", err, want)
	}
}

// browse stands in for a user who approves whatever page is opened.
func browse(address string) {
	if response, err := http.Get(address); err == nil {
		response.Body.Close()
	}
}
