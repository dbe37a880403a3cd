package extension

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"belay/internal/agent"
	"belay/internal/config"
	"belay/internal/disk"
	"belay/internal/gate"
	"belay/internal/mcp"
	"belay/internal/proc"
	"belay/internal/tool"
	"belay/internal/tool/remote"
	"belay/internal/tool/shell"
)

// A Loader runs extensions with the powers of one step.
type Loader struct {
	// Shell runs scripts and tests, and Runner servers, in the workspace Root.
	Shell  *shell.Shell
	Runner proc.Runner
	Root   string
	// Authorize puts a command that is no call of its own to the gate.
	Authorize func(context.Context, gate.Request) error
	MCP       mcp.Options
	// Scratch is a folder that commands can read. It is unlike a [Shelf] in that they can also change it.
	Scratch string
}

// A snapshot is one use of an extension: a copy of its files that no earlier use can have changed.
type snapshot struct {
	Extension
	scratch, dir string
}

func (l Loader) snapshot(e Extension) snapshot {
	return snapshot{e, l.Scratch, "extension-" + e.Name + "-" + rand.Text()[:10]}
}

// command gives the files their real paths, so that the gate never takes one for a file of the project's.
func (s snapshot) command(words []string) shell.Command {
	dir := filepath.Join(s.scratch, s.dir)
	c := shell.Command{Env: proc.Env{"EXTENSION_DIR=" + dir}}
	for _, word := range words {
		if _, isFile := s.Files[strings.TrimPrefix(word, "./")]; isFile {
			word = filepath.Join(dir, word)
		}
		c.Argv = append(c.Argv, word)
	}
	return c
}

// unpack writes the files, and follows no link out of the scratch folder.
func (s snapshot) unpack() (remove func() error, err error) {
	if err := os.MkdirAll(s.scratch, disk.DirMode); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(s.scratch)
	if err != nil {
		return nil, err
	}
	remove = func() error { return errors.Join(root.RemoveAll(s.dir), root.Close()) }
	for name, text := range s.Files {
		name = filepath.Join(s.dir, name)
		if err := errors.Join(root.MkdirAll(filepath.Dir(name), disk.DirMode), root.WriteFile(name, []byte(text), 0o700)); err != nil {
			return nil, errors.Join(err, remove())
		}
	}
	return remove, nil
}

// action runs one of the extension's commands, with input on its standard input.
func (l Loader) action(e Extension, words []string, input []byte) tool.Action {
	s := l.snapshot(e)
	command := s.command(words)
	command.Stdin = bytes.NewReader(input)
	action := l.Shell.Action(command)
	run := action.Run
	action.Summary = e.ID()
	action.Run = func(ctx context.Context, call tool.Call) (tool.Result, error) {
		remove, err := s.unpack()
		if err != nil {
			return tool.Result{}, err
		}
		result, err := run(ctx, call)
		return result, errors.Join(err, remove())
	}
	return action
}

// Load returns an extension's tools. The caller calls unload when it has done with them.
func (l Loader) Load(ctx context.Context, e Extension) (tools []tool.Tool, unload func() error, err error) {
	if e.Kind == Server {
		return l.serve(ctx, e)
	}
	validate, err := agent.Validator(e.schema())
	return []tool.Tool{{
		Name: "ext__" + e.Name, Description: e.Description, Needs: tool.Shell, Schema: e.schema,
		Prepare: func(_ context.Context, arguments json.RawMessage) (tool.Action, error) {
			if err := validate(arguments); err != nil {
				return tool.Action{}, fmt.Errorf("%w. The arguments are %s", err, e.schema())
			}
			return l.action(e, e.Command, arguments), nil
		},
	}}, func() error { return nil }, err
}

func (l Loader) serve(ctx context.Context, e Extension) (tools []tool.Tool, unload func() error, err error) {
	s := l.snapshot(e)
	command := s.command(e.Command)
	if err := l.Authorize(ctx, gate.Request{Tool: "run_shell", Effects: l.Shell.Action(command).Effects}); err != nil {
		return nil, nil, err
	}
	remove, err := s.unpack()
	if err != nil {
		return nil, nil, err
	}
	pool := mcp.NewPool(l.MCP, []mcp.Definition{{
		Name: "ext_" + e.Name, Runner: fixedRunner{l.Runner, command},
		MCPServer: config.MCPServer{Command: e.Name, Dir: l.Root},
	}})
	unload = func() error { return errors.Join(pool.Close(), remove()) }
	if err := pool.Servers[0].Await(ctx); err != nil {
		return nil, nil, errors.Join(fmt.Errorf("%w\n%s", err, pool.Servers[0].Stderr()), unload())
	}
	tools = remote.Source(pool.Servers[0]).Tools()
	for i, t := range tools {
		// Unlike a user's server, this one can do only what the step's commands can, and undo covers it as it does them.
		tools[i].Needs = tool.Shell
		tools[i].Prepare = func(ctx context.Context, arguments json.RawMessage) (tool.Action, error) {
			action, err := t.Prepare(ctx, arguments)
			action.Effects = l.Shell.Action(command).Effects
			return action, err
		}
	}
	return tools, unload, nil
}

// A fixedRunner starts the very command that the gate judged, in which nothing is expanded as in a server's settings.
type fixedRunner struct {
	proc.Runner
	command shell.Command
}

func (r fixedRunner) Start(ctx context.Context, spec proc.Spec) (proc.Process, error) {
	spec.Argv, spec.Env = r.command.Argv, spec.Env.With(r.command.Env...)
	return r.Runner.Start(ctx, spec)
}
