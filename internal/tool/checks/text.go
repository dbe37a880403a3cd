package checks

import (
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"belay/internal/printable"
)

// label names a run by its tool and, in a monorepo, its folder.
func (run ran) label() string {
	if run.Gate.Dir == "." {
		return run.Name()
	}
	return run.Name() + " in " + run.Gate.Dir
}

// remarks returns what the records cannot tell: why the run was stopped and
// what the sandbox blocked. With raw, the end of its output comes first.
func (r Runner) remarks(run ran, raw bool, room int) string {
	outcome := run.outcome
	if !raw && outcome.Stopped == nil {
		outcome.Status = 0
	}
	outcome.Output = ""
	if raw {
		outcome.Output = strings.TrimSpace(run.Rest)
		if outcome.Output == "" {
			outcome.Output = r.Masker.Mask(ansi.Strip(run.Report))
		}
		if len(outcome.Output) > room {
			outcome.Output = "…" + printable.Tail(outcome.Output, room)
		}
	}
	if raw && outcome.Failed() && outcome.Notes == nil && r.ReadOnly() {
		outcome.Notes = []string{"Commands cannot write to the workspace in this session, and some runners must. --allow-write lets them."}
	}
	return outcome.Result().Text
}

// clip shortens a text of a runner's, and indents its later lines. It masks
// first, so that the cut cannot split a secret.
func (r Runner) clip(text string, most int) string {
	text = r.Masker.Mask(ansi.Strip(text))
	if len(text) > most {
		text = printable.Head(text, most) + "…"
	}
	return strings.Join(strings.FieldsFunc(text, func(c rune) bool { return c == '\n' || c == '\r' }), "\n    ")
}

// listing renders items until room is used up, and counts the rest.
func listing[T any](items []T, room int, render func(T) string) (lines []string) {
	for i, item := range items {
		line := render(item)
		if room -= len(line) + 1; room < 0 && i > 0 {
			return append(lines, fmt.Sprintf("[and %d more; fix these first, or narrow the call]", len(items)-i))
		}
		lines = append(lines, line)
	}
	return lines
}

func joinLines(lines ...string) string { return strings.TrimSpace(strings.Join(lines, "\n")) }
