package transcript

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"belay/internal/event"
	"belay/internal/printable"
	"belay/internal/tui/styled"
)

const (
	// tailLines of a command's output are shown, and diffLines of an edit.
	tailLines = 4
	diffLines = 40
	tailBytes = 4096
)

// A call is a tool that runs.
type call struct {
	event.ToolStarted
	// output is the end of what it has printed.
	output string
	// progress is how the child that works on it is getting on.
	progress string
}

func (t *Transcript) addCall(body event.Body) {
	find := func(id string) int { return slices.IndexFunc(t.running, func(c *call) bool { return c.CallID == id }) }
	switch b := body.(type) {
	case event.ToolStarted:
		t.running = append(t.running, &call{ToolStarted: b})
	case event.ToolOutput:
		if i := find(b.CallID); i >= 0 {
			output := t.running[i].output + b.Text
			t.running[i].output = output[max(len(output)-tailBytes, 0):]
		}
	case event.ChildProgress:
		if i := find(b.CallID); i >= 0 {
			t.running[i].progress = b.Line()
		}
	case event.ToolResult:
		c := &call{ToolStarted: event.ToolStarted{Tool: b.Tool}}
		if i := find(b.CallID); i >= 0 {
			c = t.running[i]
			t.running = slices.Delete(t.running, i, i+1)
		}
		for _, path := range b.Changed {
			t.changed[path] = true
		}
		t.finishCall(c, b)
	}
}

func (c *call) title(mark styled.Line) styled.Line {
	return mark.Add(styled.Strong, event.Verb(c.Tool)).Add(styled.Plain, strings.TrimRight(" "+c.Summary, " "))
}

// quiet calls show themselves: as the list, or as the question and its answer.
func (c *call) quiet() bool { return c.Tool == "todo_write" || c.Tool == "ask_user" }

func (c *call) live(spinner string) []styled.Line {
	if c.quiet() {
		return nil
	}
	return append([]styled.Line{c.title(styled.New(styled.Accent, spinner+" "))}, tail(c.progress+c.output)...)
}

func (t *Transcript) finishCall(c *call, result event.ToolResult) {
	if !result.Failed && c.quiet() {
		return
	}
	mark := t.mark(styled.Good, "✓", "done:")
	if result.Failed {
		mark = t.mark(styled.Bad, "✗", "failed:")
	}
	outcome := measure(result)
	t.put(tools, styled.Join(c.title(mark).Clip(t.width-outcome.Width()), outcome))
	if detail := t.detail(c, result); len(detail) > 0 {
		t.put(tools, detail...)
		t.end()
	}
	t.Keep(Fold{Title: event.Verb(c.Tool), Subject: c.Summary, Text: result.Text, Diff: result.Diff})
}

// measure sums a result up for the end of its row.
func measure(result event.ToolResult) (line styled.Line) {
	if result.Diff != "" {
		added, removed := diffSize(result.Diff)
		line = line.Add(styled.Good, fmt.Sprintf(" +%d", added)).Add(styled.Bad, fmt.Sprintf(" -%d", removed))
	} else if n := lineCount(result.Text); n > 1 {
		line = line.Add(styled.Faint, " · "+printable.Count(n, "line"))
	}
	if took := time.Duration(result.Millis) * time.Millisecond; took >= time.Second {
		line = line.Add(styled.Faint, " · "+took.Round(100*time.Millisecond).String())
	}
	return line
}

// detail returns what is worth seeing without expanding the row.
func (t *Transcript) detail(c *call, result event.ToolResult) (lines []styled.Line) {
	switch {
	case result.Diff != "" && result.Diff == t.approved:
		t.approved = ""
	case result.Diff != "":
		if lines = Diff(result.Diff, c.Summary); len(lines) > diffLines {
			lines = append(lines[:diffLines], more(len(lines)-diffLines))
		}
	case result.Failed && lineCount(result.Text) == 1:
		lines = styled.New(styled.Faint, result.Text).Clip(3*t.width).Hang(styled.New(styled.Plain, "  "), t.width)
	case result.Failed || c.output != "" || c.Tool == "run_shell":
		for _, line := range tail(result.Text) {
			lines = append(lines, line.Clip(t.width))
		}
	}
	return lines
}

// tail returns the last lines of an output that are not blank.
func tail(text string) []styled.Line {
	lines := slices.DeleteFunc(styled.Split(styled.Faint, text[max(len(text)-tailBytes, 0):]), func(line styled.Line) bool { return line == nil })
	lines = lines[max(len(lines)-tailLines, 0):]
	for i, line := range lines {
		lines[i] = styled.Join(styled.New(styled.Plain, "  "), line)
	}
	return lines
}
