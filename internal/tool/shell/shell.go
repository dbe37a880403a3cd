// Package shell runs commands for a model, in the foreground or as jobs. Every
// tool that runs project code does so through [Shell.Exec].
package shell

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"belay/internal/git"
	"belay/internal/proc"
	"belay/internal/secret"
	"belay/internal/session"
	"belay/internal/tool"
)

const (
	defaultTimeout = 2 * time.Minute
	maxTimeout     = 24 * time.Hour
	// maxScript is just under what Linux lets one argument hold.
	maxScript = 127 << 10
)

// Options are what a [Shell] needs.
type Options struct {
	// Runner is the sandbox. Outside has the user's own credentials, and takes
	// only the calls that the gate lets out.
	Runner, Outside proc.Runner
	// Reconsider, if set, sees each command that failed. It may widen the sandbox
	// and have the command run again, inside or outside.
	Reconsider func(ctx context.Context, command string, failed proc.Process, output string) (again, outside bool)
	// Job, if set, is called before a process starts that outlives its call. What it
	// returns is called when a job ends, and never for a child that was started with &.
	Job func(ctx context.Context) (ended func(), err error)
	// Env is searched for a shell. No command is given it.
	Env proc.Env
	// Root is where every command starts.
	Root    string
	Outputs *session.Outputs
	Masker  *secret.Masker
}

// A Shell runs the commands of one agent.
type Shell struct {
	options     Options
	interpreter interpreter
	// env is what every command gets beside its runner's.
	env func() proc.Env

	mu   sync.Mutex
	jobs []*job
}

// New returns a shell. Close ends its jobs.
func New(options Options) *Shell {
	if options.Job == nil {
		options.Job = func(context.Context) (func(), error) { return func() {}, nil }
	}
	env := sync.OnceValue(func() proc.Env { return unattended().With(git.Accepting(options.Root)...) })
	return &Shell{options: options, interpreter: findInterpreter(options.Env), env: env}
}

// Tools returns run_shell and the tools for its jobs.
func (s *Shell) Tools() []tool.Tool {
	description := "Run a " + s.interpreter.name + " command. Each starts afresh in the project root, with no terminal or input. " +
		"Long output is cut in the middle."
	return append([]tool.Tool{tool.New("run_shell", description, tool.Shell, s.prepare)}, tool.InFamily("jobs", s.jobTools())...)
}

type runArgs struct {
	Command    string  `json:"command"`
	Timeout    float64 `json:"timeout_s,omitempty" jsonschema:"default 120"`
	Background bool    `json:"background,omitempty" jsonschema:"for servers and watchers: returns a job id at once"`
}

func (s *Shell) prepare(_ context.Context, args runArgs) (tool.Action, error) {
	switch {
	case strings.TrimSpace(args.Command) == "":
		return tool.Action{}, errors.New("the command is empty")
	case strings.ContainsRune(args.Command, 0):
		return tool.Action{}, errors.New(`a command cannot hold a NUL byte; write \0 for printf instead`)
	case len(args.Command) > maxScript:
		return tool.Action{}, fmt.Errorf("the command is over %d KB; write it to a file and run that", maxScript>>10)
	}
	command := Command{Script: args.Command, Timeout: Seconds(args.Timeout)}
	action := s.Action(command)
	if args.Background {
		action.Effects.Timeout = command.Timeout
		action.Run = func(ctx context.Context, call tool.Call) (tool.Result, error) { return s.startJob(ctx, call, command) }
	}
	return action, nil
}

// Seconds reads a model's time limit. Zero stands for the default.
func Seconds(n float64) time.Duration {
	return time.Duration(min(max(n, 0), maxTimeout.Seconds()) * float64(time.Second))
}
