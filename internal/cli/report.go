package cli

import (
	"fmt"
	"strings"

	"belay/internal/event"
	"belay/internal/printable"
)

// reporter returns the subscriber of a headless run: every event as JSON on
// standard output, or the progress as lines on standard error.
func (c *cli) reporter(asJSON bool) func(event.Event) {
	if asJSON {
		return func(e event.Event) { _ = event.Write(c.rawOut, e) }
	}
	return func(e event.Event) {
		if line := progressLine(e.Body); line != "" {
			fmt.Fprintln(c.err, line)
		}
	}
}

// progressLine says what an event means to someone who watches, or nothing.
func progressLine(body event.Body) string {
	switch b := body.(type) {
	case event.Reply:
		if len(b.Calls) > 0 || b.Stop == event.StopLength {
			return strings.TrimSpace(b.Text)
		}
	case event.ToolStarted:
		return strings.TrimSpace("→ " + b.Tool + " " + printable.Excerpt(b.Summary, 160))
	case event.ToolResult:
		if b.Failed {
			return "✗ " + b.Tool + ": " + printable.Excerpt(b.Text, 300)
		}
	case event.ChildProgress:
		if b.Action != "" {
			return "  " + b.Name + " → " + b.Action
		}
	case event.Notice:
		if b.Warning {
			return "warning: " + b.Text
		}
		return b.Text
	case fmt.Stringer:
		return b.String()
	}
	return ""
}
