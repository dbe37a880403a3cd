package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"belay/internal/api"
	"belay/internal/client"
	"belay/internal/event"
)

// cancelPatience is how long Ctrl-C waits to see the run end.
const cancelPatience = 15 * time.Second

type followFlags struct {
	json, detach bool
	since        int64
}

func (f *followFlags) add(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.json, "json", false, "print one event a line")
	cmd.Flags().BoolVar(&f.detach, "detach", false, "have Ctrl-C leave the task going")
}

// interrupts tells Ctrl-C, which cancels a task, from a closed terminal or a SIGTERM, which only leave it.
type interrupts chan os.Signal

func watchInterrupts() interrupts {
	watch := make(interrupts, 1)
	signal.Notify(watch, os.Interrupt)
	return watch
}

// stop reports whether Ctrl-C was pressed. It waits for a signal that is on its way.
func (i interrupts) stop() (pressed bool) {
	signal.Stop(i)
	return len(i) > 0
}

// A taskView shows one run as it goes.
type taskView struct {
	*cli
	followFlags
	task   taskAtHand
	answer answerStream
	// live is set when text is printed as it comes. An agent's is not known to be the answer until it ends.
	live   bool
	report func(event.Event)
}

func (c *cli) newTaskView(server *client.Client, choice serverChoice, run api.Run, f followFlags) *taskView {
	v := &taskView{cli: c, followFlags: f, task: taskAtHand{run, server, choice}, report: c.reporter(false)}
	v.live = run.Kind == api.PromptRun || run.Kind == api.AgentRun && c.outIsTerminal()
	v.answer = answerStream{out: c.out, midway: v.live && f.since > 0}
	v.answer.file, _ = c.rawOut.(*os.File)
	if run.Kind == api.WorkflowRun {
		v.report = c.workflowReporter(false)
	}
	return v
}

func (v *taskView) created() {
	if v.json {
		v.printEvent(synthetic(0, "created", v.task.Run))
	} else {
		fmt.Fprintf(v.err, "task %s\n", v.task.ID)
	}
}

// synthetic returns an event of the client's own. It has the id of the one before, so any line's id serves for --since.
func synthetic[T any](id int64, name string, data T) api.Event {
	encoded, _ := json.Marshal(data) // these types always have JSON
	return api.Event{ID: id, Name: name, Data: encoded}
}

func (v *taskView) printEvent(e api.Event) { _ = json.NewEncoder(v.rawOut).Encode(e) }

// say writes to standard error, on a line of its own where the answer shares the screen.
func (v *taskView) say(lines ...string) {
	for _, line := range lines {
		if v.outIsTerminal() {
			v.answer.endLine()
		}
		fmt.Fprintln(v.err, line)
	}
}

func (v *taskView) follow(ctx context.Context, interrupts interrupts) error {
	follower := &client.Follower{Client: v.task.server, Run: v.task.ID, After: v.since, See: v.show, Lost: func(err error) {
		v.say(fmt.Sprintf("lost the stream (%v); trying again", err))
	}}
	last, err := follower.Follow(ctx)
	if err != nil && interrupts.stop() && !v.detach {
		return v.cancel(ctx, follower)
	}
	if err == nil {
		return v.conclude(ctx, last)
	}
	v.answer.endLine()
	if ctx.Err() != nil {
		return exit{exitCancelled, "the task goes on; rejoin it with: " + v.task.command("follow")}
	}
	return fmt.Errorf("%w; rejoin the task with: %s", err, v.task.command("follow"))
}

// cancel stops the run, and stays to show what it kept. A second Ctrl-C leaves at once.
func (v *taskView) cancel(ctx context.Context, follower *client.Follower) error {
	ctx, release := signal.NotifyContext(context.WithoutCancel(ctx), os.Interrupt)
	defer release()
	ctx, expire := context.WithTimeout(ctx, cancelPatience)
	defer expire()
	v.say("cancelling")
	if _, err := v.task.server.Cancel(ctx, v.task.ID); err != nil {
		return fmt.Errorf("the task may still be running: %w; try again with: %s", err, v.task.command("cancel"))
	}
	if last, err := follower.Follow(ctx); err == nil {
		if err := v.conclude(ctx, last); err != nil {
			return err
		}
	}
	return exit{status: exitCancelled}
}

func (v *taskView) show(e api.Event) {
	if v.json {
		v.printEvent(e)
		return
	}
	if p, ok := e.Progress(); ok {
		if p.Status == api.Running && p.Attempt > 1 {
			v.say(fmt.Sprintf("restarted: attempt %d goes on from the last finished step", p.Attempt))
			if !v.answer.whole {
				v.withdraw()
			}
		}
		return
	}
	decoded, err := e.Decode()
	if err != nil {
		return
	}
	decoded.Session = v.task.ID
	switch b := decoded.Body.(type) {
	case event.RequestStarted:
		v.answer.next()
	case event.TextDelta:
		if v.live {
			v.answer.write(b.Text)
		}
	case event.Retracted:
		v.withdraw()
	case event.Question:
		v.say(v.task.asking(b)...)
	case event.Answer:
		v.say("answered: " + strings.TrimSpace(string(b.Consent)+" "+b.Text))
	case event.Reply:
		v.answer.whole = true
		if !v.live {
			v.report(decoded)
		}
	default:
		if progressLine(b) != "" && v.outIsTerminal() {
			v.answer.endLine()
		}
		v.report(decoded)
	}
}

func (v *taskView) withdraw() {
	if !v.answer.withdraw() {
		v.say("warning: the text so far is withdrawn; the answer begins again on the next line")
	}
}

// conclude shows the event that ends the run, and returns its exit status.
func (v *taskView) conclude(ctx context.Context, last api.Event) error {
	end, _ := last.Progress()
	var incomplete error
	if end.Truncated {
		end.Result, incomplete = v.wholeOutput(ctx, last.ID-1, end.Result)
	}
	v.task.Result = end.Result
	if v.json {
		v.printEvent(last)
		return cmp.Or(incomplete, v.outcome(end))
	}
	if output := strings.TrimSpace(end.Output); output != "" && !v.answer.complete(output, end.Truncated) {
		v.withdraw()
		v.answer.write(output)
	}
	v.answer.endLine()
	v.say(fmt.Sprintf("task %s: %s, %s", v.task.ID, end.Status, end.Usage))
	v.say(v.task.collecting()...)
	return cmp.Or(incomplete, v.outcome(end))
}

// wholeOutput reads from the run's record the output that its last event cut short.
func (v *taskView) wholeOutput(ctx context.Context, after int64, cut api.Result) (api.Result, error) {
	type output struct {
		Text      string `json:"text"`
		Source    string `json:"source"`
		Truncated bool   `json:"truncated,omitempty"`
	}
	run, err := v.task.server.Record(ctx, v.task.ID)
	switch {
	case err != nil && v.json:
		v.printEvent(synthetic(after, "output_incomplete", output{cut.Output, "event", true}))
		fallthrough
	case err != nil:
		return cut, fmt.Errorf("output_incomplete: the whole output cannot be confirmed: %w; try again with: %s", err, v.task.command("show"))
	case v.json:
		v.printEvent(synthetic(after, "output", output{run.Output, "run_record", run.Truncated}))
	case run.Truncated:
		v.say(fmt.Sprintf("warning: the record keeps only the first %d MB of the output", api.MaxOutput>>20))
	}
	return run.Result, nil
}

func (v *taskView) outcome(end api.Progress) error {
	switch {
	case end.Status == api.Done:
		return nil
	case end.Error == nil:
		return exit{exitCancelled, "cancelled"}
	}
	text := fmt.Sprintf("%s: %s", end.Error.Code, end.Error.Message)
	switch code := end.Error.Code; {
	case code == api.LimitReached || code == api.Denied || code == api.SpendingLimit:
		return exit{exitStopped, text}
	case v.task.server.IsLocal() && (code == api.ModelFailed || code == api.RunFailed && v.task.Kind == api.AgentRun) && end.Usage.Output == 0:
		text += "\nThe local server keeps the keys and models that it started with; after a change, run 'belay serve --stop'."
	}
	return exit{exitFailed, text}
}
