package mcp

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"belay/internal/proc"
)

// basics are inherited even under envPassthrough: few programs start without them.
const basics = `PATH HOME USER LOGNAME SHELL LANG LC_ALL TERM TZ TMPDIR HTTP_PROXY HTTPS_PROXY NO_PROXY ALL_PROXY
	APPDATA LOCALAPPDATA USERPROFILE SYSTEMROOT SYSTEMDRIVE COMSPEC PATHEXT TEMP TMP`

// launch starts a server's process, which lives no longer than l.
func (s *Server) launch(l *link, d Definition) (sdk.Transport, error) {
	if !filepath.IsAbs(d.Dir) {
		d.Dir = filepath.Join(s.options.Roots[0], d.Dir)
	}
	stdin, requests := io.Pipe()
	replies, stdout := io.Pipe()
	// A server that is told to go has a moment to do so before it is stopped.
	running, stop := context.WithCancel(context.Background())
	context.AfterFunc(l.life, func() {
		requests.Close()
		replies.Close()
		time.AfterFunc(farewell, stop)
	})
	process, err := d.Runner.Start(running, proc.Spec{
		Argv: append([]string{d.Command}, d.Args...), Dir: d.Dir, Env: d.environment(s.options.Environ), Untrusted: d.Untrusted,
		Sweep: true, Stdin: stdin, Stdout: stdout, Stderr: &s.stderr,
	})
	if err != nil {
		return nil, err
	}
	l.exited = make(chan struct{})
	go func() {
		defer close(l.exited)
		status, _ := process.Wait()
		l.end(reason(fmt.Sprintf("its process ended with status %d ('belay mcp list --stderr' shows what it said)", status)))
	}()
	return &sdk.IOTransport{Reader: replies, Writer: requests}, nil
}

// environment returns what to lay over the inherited one. That holds no
// credential, so EnvPassthrough, which only takes away, cannot bring one back.
func (d Definition) environment(inherited proc.Env) (env proc.Env) {
	if d.EnvPassthrough != nil {
		kept := append(strings.Fields(basics), d.EnvPassthrough...)
		for _, entry := range inherited {
			name, _, _ := strings.Cut(entry, "=")
			if !slices.ContainsFunc(kept, func(k string) bool { return strings.EqualFold(k, name) }) {
				env = append(env, name)
			}
		}
	}
	return env.With(entries(d.Env)...)
}

// A tail keeps the last whole lines of a stream, so that no secret is cut in two.
type tail struct {
	mu   sync.Mutex
	text string
	cut  bool
}

func (t *tail) Write(p []byte) (int, error) {
	const most = 4096
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.text += string(p); len(t.text) > most {
		t.text, t.cut = t.text[len(t.text)-most:], true
	}
	return len(p), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	if _, whole, _ := strings.Cut(t.text, "\n"); t.cut {
		return whole
	}
	return t.text
}
