package cli

import (
	"fmt"

	"belay/internal/event"
	"belay/internal/printable"
	"belay/internal/workflow"
)

// workflowReporter is [cli.reporter] with a line for each phase, and for each step's start, actions and end.
func (c *cli) workflowReporter(asJSON bool) func(event.Event) {
	report := c.reporter(asJSON)
	if asJSON {
		return report
	}
	var state workflow.State
	return func(e event.Event) {
		if progress, ok := e.Body.(event.StepProgress); ok && progress.Action != state.Step(progress.ID).Action && state.Step(progress.ID).Status == workflow.Working {
			fmt.Fprintf(c.err, "    %s: %s\n", progress.ID, progress.Action)
		}
		state.Apply(e)
		switch b := e.Body.(type) {
		case event.WorkflowStarted:
			fmt.Fprintf(c.err, "run %s of %s\n", state.Run, b.Name)
		case event.PhaseStarted:
			fmt.Fprintln(c.err, phaseLine(state.Phase(b.ID)))
		case event.StepStarted:
			fmt.Fprintln(c.err, stepLine(state.Step(b.ID)))
		case event.StepEnded:
			if state.Run != "" { // an approval comes before the attempt
				fmt.Fprintln(c.err, stepLine(state.Step(b.ID)))
			}
		case event.Notice, event.ToolResult:
			report(e)
		}
	}
}

func phaseLine(p *workflow.PhaseState) string {
	line := p.ID
	if p.Round > 0 {
		line += fmt.Sprintf(", round %d", p.Round)
	}
	switch {
	case p.Skipped:
		return line + ": skipped"
	case !p.Reached && p.Conditional:
		return line + ": conditional"
	case p.Kind == string(workflow.Repeat):
		return line + ": repeat"
	case !p.Reached && len(p.Steps) == 0:
		return line + ": agents not planned yet"
	case p.Count(workflow.Queued) == len(p.Steps):
		return fmt.Sprintf("%s: %d to do", line, len(p.Steps))
	}
	return fmt.Sprintf("%s: %d of %d done", line, p.Count(workflow.Done), len(p.Steps))
}

func stepLine(s *workflow.StepState) string {
	line := fmt.Sprintf("  %-7s %s %s", s.Status, s.ID, s.Summary)
	switch {
	case s.Failure != nil:
		return fmt.Sprintf("%s [%s] %s", line, s.Failure.Code, printable.Excerpt(s.Failure.Message, 400))
	case s.Reused:
		return line + " (reused)"
	}
	return line
}
