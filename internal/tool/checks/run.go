package checks

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"belay/internal/project/check"
	"belay/internal/tool"
	"belay/internal/tool/shell"
)

// A ran is a command that has ended, or could not start.
type ran struct {
	check.Command
	check.Output
	outcome shell.Outcome
}

// action declares the commands to the gate, runs them in turn within one time limit, and has report tell of them.
func (r Runner) action(commands []check.Command, seconds float64, report func([]ran, int) tool.Result) tool.Action {
	timeout := cmp.Or(shell.Seconds(seconds), defaultTimeout)
	var texts []string
	for _, c := range commands {
		texts = append(texts, Text(c.Gate.Dir, c.Argv))
	}
	action := r.Shell.Action(shell.Command{Argv: commands[0].Argv, Dir: r.Workspace.Abs(commands[0].Gate.Dir), Timeout: timeout})
	action.Summary = strings.Join(texts, Separator)
	if len(commands) > 1 {
		action.Effects.Command, action.Effects.Dir = "("+strings.Join(texts, ")\n(")+")", r.Workspace.Root()
	}
	action.Run = func(ctx context.Context, call tool.Call) (tool.Result, error) {
		ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("timed out after %s; raise timeout_s, or run less", timeout))
		defer cancel()
		var runs []ran
		for _, c := range commands {
			runs = append(runs, r.run(ctx, call, c, 2*timeout))
		}
		result := report(runs, call.Limit)
		for _, run := range runs {
			result.Denial = cmp.Or(result.Denial, run.outcome.Denial)
		}
		return result, nil
	}
	return action
}

func (r Runner) run(ctx context.Context, call tool.Call, c check.Command, timeout time.Duration) ran {
	stdout := &boundedBuffer{}
	command := shell.Command{Argv: c.Argv, Dir: r.Workspace.Abs(c.Gate.Dir), Env: c.Env, Timeout: timeout}
	call.Limit = maxReport
	if c.Split {
		command.Stdout = stdout
	}
	r.takeReport(c, io.Discard) // one that a killed run left behind
	outcome, err := r.Shell.Exec(ctx, call, command)
	if err != nil {
		const notFound = 127
		outcome = shell.Outcome{Status: notFound, Output: fmt.Sprintf("%v. If it is not installed, install the project's dependencies first.", err)}
	}
	r.takeReport(c, stdout)
	if stdout.cut {
		outcome.Stopped = cmp.Or(outcome.Stopped, fmt.Errorf("it wrote over %d MB, of which the rest was not read; run less", maxReport>>20))
	}
	if outcome.Stopped != nil {
		outcome.Status = cmp.Or(outcome.Status, 1)
	}
	return ran{c, check.Output{Report: stdout.kept.String(), Rest: outcome.Output, Status: outcome.Status}, outcome}
}

// takeReport moves the content of a command's report file to w. A command may have left a link or a pipe there.
func (r Runner) takeReport(c check.Command, w io.Writer) {
	if c.ReportFile == "" {
		return
	}
	scratch, err := os.OpenRoot(r.Scratch())
	if err != nil {
		return
	}
	defer scratch.Close()
	if info, err := scratch.Lstat(c.ReportFile); err == nil && info.Mode().IsRegular() {
		if file, err := scratch.Open(c.ReportFile); err == nil {
			_, _ = io.Copy(w, io.LimitReader(file, maxReport+1))
			_ = file.Close()
		}
	}
	_ = scratch.Remove(c.ReportFile)
}

type boundedBuffer struct {
	kept bytes.Buffer
	cut  bool
}

func (b *boundedBuffer) Write(p []byte) (int, error) {
	if b.cut = b.cut || b.kept.Len()+len(p) > maxReport; !b.cut {
		b.kept.Write(p)
	}
	return len(p), nil
}
