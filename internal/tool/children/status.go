package children

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"belay/internal/event"
	"belay/internal/printable"
	"belay/internal/tool"
)

// The states of a child that has no outcome.
const (
	Running event.Outcome = "running"
	// Interrupted is for one whose process ended first.
	Interrupted event.Outcome = "interrupted"
)

// A Status is a child's latest piece of work, as its parent's log tells it.
type Status struct {
	event.ChildStarted
	End     event.ChildEnded
	Elapsed time.Duration
}

// Label names an assignment in a few words.
func Label(prompt string) string { return printable.Excerpt(prompt, 80) }

func (s Status) String() string {
	return fmt.Sprintf("%s, %s (%s), %s: %s", s.End.Outcome, s.Role, s.Access, s.Elapsed.Round(time.Second), s.Label)
}

// Result is all that a parent's model learns of a child's work.
func (s Status) Result() tool.Result {
	const mostFiles = 30
	end := s.End
	lines := []string{end.Answer}
	switch end.Outcome {
	case event.Done:
		lines[0] = cmp.Or(end.Answer, s.Name+" ended without an answer.")
	case Running:
		return tool.Textf("%s is still working.", s.Name)
	default:
		lines = append(lines, fmt.Sprintf("[%s did not finish: %s. steer_agent can set it to work again]", s.Name, cmp.Or(end.Reason, string(end.Outcome))))
	}
	if n := len(end.Changed); n > 0 {
		lines = append(lines, fmt.Sprintf("[%d changed: %s]", n, strings.Join(end.Changed[:min(n, mostFiles)], " ")))
	} else if s.Access != "read" {
		lines = append(lines, "[No file changed.]") // whatever the answer claims
	}
	return tool.Result{Text: strings.TrimSpace(strings.Join(lines, "\n")), Failed: end.Outcome != event.Done, Changed: end.Changed, Denial: end.Denial}
}
