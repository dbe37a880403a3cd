package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"belay/internal/cmdline"
	"belay/internal/event"
	"belay/internal/git"
	"belay/internal/proc"
	"belay/internal/tool"
)

var errTimeout = errors.New("timed out")

// A Command is a Script for the shell, or an Argv that no shell reads.
type Command struct {
	Script string
	Argv   []string
	// Dir is absolute. The default is the root.
	Dir   string
	Env   proc.Env
	Stdin io.Reader
	// Stdout, if set, takes standard output for a parser: whole, unmasked, and
	// left out of the [Outcome].
	Stdout io.Writer
	// Timeout is two minutes by default.
	Timeout time.Duration
}

// String returns the command as shell text.
func (c Command) String() string { return cmp.Or(c.Script, cmdline.Quote(c.Argv...)) }

// WithVariables is [Command.String] after the assignments that Env stands for.
func (c Command) WithVariables() string {
	var text strings.Builder
	for _, entry := range c.Env {
		name, value, _ := strings.Cut(entry, "=")
		text.WriteString(name + "=" + cmdline.Quote(value) + " ")
	}
	return text.String() + c.String()
}

// An Outcome is a command that has ended.
type Outcome struct {
	// Output is both streams in order: plain, masked, and cut to the call's limit.
	Output string
	Status int
	// Stopped is why belay ended the command, or nil if it ended by itself.
	Stopped error
	// Notes say what the model cannot tell from the output.
	Notes []string
	// Denial is set when it failed for want of a permission.
	Denial *event.Denial
}

// Failed reports whether the command was stopped or its status is not 0.
func (o Outcome) Failed() bool { return o.Status != 0 || o.Stopped != nil }

// Result returns the outcome as a model is told of it.
func (o Outcome) Result() tool.Result {
	text := o.Output
	if o.Failed() {
		text = annotate(text, o.ending())
	}
	return tool.Result{Text: annotate(text, o.Notes...), Failed: o.Failed(), Denial: o.Denial}
}

func (o Outcome) ending() string {
	if o.Stopped != nil {
		return "stopped: " + o.Stopped.Error()
	}
	return fmt.Sprint("exit status ", o.Status)
}

// annotate puts each note on a line of its own, in brackets, after text.
func annotate(text string, notes ...string) string {
	for _, note := range notes {
		if text != "" && !strings.HasSuffix(text, "\n") {
			text += "\n"
		}
		text += "[" + note + "]"
	}
	return text
}

// Action returns the action that runs a command, with the effects by which the
// gate judges it. A tool that reads the [Outcome] itself replaces Run.
func (s *Shell) Action(c Command) tool.Action {
	return tool.Action{
		Summary: c.String(),
		Effects: tool.Effects{Command: c.String(), Dir: cmp.Or(c.Dir, s.options.Root), Timeout: cmp.Or(c.Timeout, defaultTimeout)},
		Run: func(ctx context.Context, call tool.Call) (tool.Result, error) {
			outcome, err := s.Exec(ctx, call, c)
			return outcome.Result(), err
		},
	}
}

// Exec runs a command that the gate has allowed, and shows its output on
// call.Live. The error is for one that could not start.
func (s *Shell) Exec(ctx context.Context, call tool.Call, c Command) (Outcome, error) {
	c.Timeout = cmp.Or(c.Timeout, defaultTimeout)
	if leavesChild(c.Script) {
		if _, err := s.options.Job(ctx); err != nil {
			return Outcome{}, err
		}
	}
	r, err := s.start(ctx, call, c)
	if err != nil {
		return Outcome{}, err
	}
	outcome := r.collect(r.wait())
	// A command that was fed, or whose output was passed on, cannot be run twice.
	if s.options.Reconsider != nil && outcome.Status != 0 && outcome.Stopped == nil && c.Stdin == nil && c.Stdout == nil {
		if again, outside := s.options.Reconsider(ctx, c.String(), r.process, outcome.Output); again {
			call.Outside = outside
			return s.Exec(ctx, call, c)
		}
	}
	if c.Script != "" && errors.Is(outcome.Stopped, errTimeout) {
		outcome.Notes = append(outcome.Notes, "Raise timeout_s, or set background.")
	}
	if changesFolder(c.Script) {
		outcome.Notes = append(outcome.Notes, "cd does not last: every command starts in the project root.")
	}
	return outcome, nil
}

// A run is a started command.
type run struct {
	process proc.Process
	output  *recorder
	stop    context.CancelCauseFunc
	notes   []string
}

func (s *Shell) start(ctx context.Context, call tool.Call, c Command) (*run, error) {
	ctx, stop := withLimit(ctx, c.Timeout)
	r := &run{stop: stop, output: s.newRecorder(call)}
	spec := proc.Spec{
		Argv: c.Argv, Dir: cmp.Or(c.Dir, s.options.Root), Env: s.env().With(c.Env...),
		Stdin: c.Stdin, Stdout: cmp.Or[io.Writer](c.Stdout, r.output), Stderr: r.output,
	}
	if c.Script != "" {
		spec.Argv = s.interpreter.argv(c.Script)
	}
	var err error
	if call.Outside {
		err = r.startOutside(ctx, s.options.Outside, spec, remoteCommands(c.String()))
	} else {
		r.process, err = s.options.Runner.Start(ctx, spec)
	}
	if err != nil {
		stop(err)
		return nil, err
	}
	return r, nil
}

// startOutside lends the user's credentials. Git and gh get them without the
// repository's programs; anything else is what the user chose to let out.
func (r *run) startOutside(ctx context.Context, outside proc.Runner, spec proc.Spec, remote [][]string) (err error) {
	if len(remote) > 0 {
		helper := git.New(outside, spec.Dir)
		env, err := helper.RemoteEnv(ctx, remote...)
		if err != nil {
			return err
		}
		spec.Env, spec.Untrusted = spec.Env.With(env...), helper.Untrusted()
		r.notes = []string{"Ran with the user's credentials, so without the repository's hooks and filters."}
	}
	r.process, err = outside.Start(ctx, spec)
	return err
}

// withLimit ends a context after limit, unless that is zero.
func withLimit(ctx context.Context, limit time.Duration) (context.Context, context.CancelCauseFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	if limit == 0 {
		return ctx, cancel
	}
	timer := time.AfterFunc(limit, func() { cancel(fmt.Errorf("%w after %s", errTimeout, limit)) })
	return ctx, func(cause error) {
		timer.Stop()
		cancel(cause)
	}
}

// wait returns how the command ended, without its output.
func (r *run) wait() Outcome {
	status, err := r.process.Wait()
	r.stop(nil)
	r.output.Close()
	return Outcome{Status: status, Stopped: err, Notes: r.notes}
}

// A guardedProcess can say what the sandbox took back, what permission it lacked, and how it caused a failure.
type guardedProcess interface {
	Restored() []string
	Denial() *event.Denial
	Blocked(output string) string
}

// collect adds the unread output, and the sandbox's reading of a failure.
func (r *run) collect(o Outcome) Outcome {
	o.Output = r.output.take()
	guarded, ok := r.process.(guardedProcess)
	if !ok {
		return o
	}
	o.Notes = slices.Concat(guarded.Restored(), o.Notes)
	if o.Failed() {
		o.Denial = guarded.Denial()
		if explanation := guarded.Blocked(o.Output); explanation != "" {
			o.Notes = slices.Insert(o.Notes, 0, explanation)
		}
	}
	return o
}

// unattended keeps programs from opening an editor or a pager, or asking a question.
func unattended() proc.Env {
	return git.Unattended().With(
		"TERM=dumb", "EDITOR=true", "VISUAL=true", "PAGER=cat", "MANPAGER=cat", "GH_PAGER=cat",
		"GH_PROMPT_DISABLED=1", "DEBIAN_FRONTEND=noninteractive", "PIP_NO_INPUT=1", "PYTHONUNBUFFERED=1",
		"npm_config_update_notifier=false",
	)
}
