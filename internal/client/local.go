package client

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"belay/internal/api"
	"belay/internal/disk"
	"belay/internal/proc"
)

const startPoll = 10 * time.Millisecond

// Running reports whether the local server is up, and if so sets the client's URL.
func (c *Client) Running() bool {
	found, err := c.current()
	if err == nil {
		c.Endpoint = found
	}
	return err == nil
}

// StartLocal starts the local server from a program, on a free port and in a
// session of its own, so that it outlives this process and its terminal.
// started is false when another process got there first.
func (c *Client) StartLocal(ctx context.Context, program string, env proc.Env) (started bool, err error) {
	dir := api.ServerDir(c.Home)
	if err := os.MkdirAll(dir, disk.DirMode); err != nil {
		return false, err
	}
	turn := flock.New(filepath.Join(dir, "start.lock"))
	defer turn.Close()
	if _, err := turn.TryLockContext(ctx, startPoll); err != nil || c.Running() {
		return false, err
	}
	log, err := os.OpenFile(filepath.Join(dir, "serve.log"), os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, disk.FileMode)
	if err != nil {
		return false, err
	}
	defer log.Close()
	server, err := proc.NewLocal(env).Start(context.WithoutCancel(ctx), proc.Spec{
		Argv: []string{program, "serve", "--listen", "127.0.0.1:0"}, Dir: dir, Stdout: log, Stderr: log,
		Env: proc.Env{"BELAY_HOME=" + c.Home, "BELAY_WORKSPACE", "BELAY_DATABASE_URL", ServerVariable, KeyVariable},
	})
	if err != nil {
		return false, err
	}
	starting, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	go func() {
		_, _ = server.Wait() // its log says more than its status
		said, _ := disk.ReadText(log.Name())
		fail(errors.New(strings.TrimPrefix(strings.TrimSpace(said), "belay: ")))
	}()
	for !c.Running() {
		select {
		case <-starting.Done():
			return false, fmt.Errorf("the local server did not start: %w", context.Cause(starting))
		case <-time.After(startPoll):
		}
	}
	return true, nil
}

// StopLocal has the local server of a home drain and stop, and returns once it has.
func StopLocal(ctx context.Context, home string) error {
	local, err := api.FindLocal(home)
	if err != nil {
		return err
	}
	c := New(Endpoint{URL: local.URL, Key: local.Key}, &http.Transport{DisableKeepAlives: true})
	if _, err := call[struct{}](ctx, c, request{method: http.MethodPost, path: "/v1/shutdown"}); err != nil {
		return fmt.Errorf("cannot ask the local server to stop: %w; send process %d SIGTERM", err, local.PID)
	}
	for ctx.Err() == nil {
		if now, err := api.FindLocal(home); errors.Is(err, api.ErrNoLocal) || now != local {
			return nil
		}
		time.Sleep(startPoll)
	}
	return context.Cause(ctx)
}
