package gate

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"belay/internal/tool"
	"belay/internal/workspace"
)

// trusted returns the options of a session at a terminal, in a trusted workspace
// with a sandbox, where undo covers all but node_modules.
func trusted(t testing.TB) Options {
	root := filepath.Join(t.TempDir(), "project")
	for _, dir := range []string{".git", "build", "pkg/__pycache__", "node_modules/x", "docs/private"} {
		must(t, os.MkdirAll(filepath.Join(root, dir), 0o700))
	}
	for _, file := range []string{"x", ".env", "../.netrc", ".git/index", "docs/private/plan.txt"} {
		must(t, os.WriteFile(filepath.Join(root, file), nil, 0o600))
	}
	if os.Symlink("..", filepath.Join(root, "up")) != nil {
		t.Skip("needs symbolic links")
	}
	ws, err := workspace.Open(root)
	must(t, err)
	t.Cleanup(func() { _ = ws.Close() })
	return Options{
		Interactive: true, Trusted: true, Root: ws.Root(), Home: filepath.Dir(ws.Root()), Resolve: ws.Resolve,
		Sandboxed: func() bool { return true },
		Undoable:  func(path string) bool { return path != "." && !strings.HasPrefix(path, "node_modules") },
		Git:       func(context.Context, string, ...string) (string, error) { return " M x\n", nil },
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, options Options) *Gate {
	t.Helper()
	g, err := New(options)
	must(t, err)
	return g
}

// request reads "edit PATH", "read PATH", "fetch HOST" or "use TOOL"; anything else is a command.
func request(text string) Request {
	switch verb, rest, _ := strings.Cut(text, " "); verb {
	case "edit":
		return Request{Tool: "write_file", Effects: tool.Effects{Writes: []string{rest}}}
	case "read":
		return Request{Tool: "read_file", Effects: tool.Effects{Reads: []string{rest}}}
	case "fetch":
		return Request{Tool: "fetch_url", Effects: tool.Effects{Hosts: []string{rest}}}
	case "use":
		return Request{Tool: rest, Effects: tool.Effects{Needs: tool.Network}}
	}
	return Request{Tool: "run_shell", Effects: tool.Effects{Command: text}}
}

// expect checks the verdict on each line of requests.
func expect(t *testing.T, g *Gate, want Verdict, requests string) {
	t.Helper()
	for line := range strings.Lines(strings.TrimSpace(requests)) {
		line = strings.TrimSpace(line)
		if d := g.Decide(t.Context(), request(line)); d.Verdict != want || want != Allow && d.Reason == "" {
			t.Errorf("%s: %s, want %s. %s", line, d.Verdict, want, d.Reason)
		}
	}
}
