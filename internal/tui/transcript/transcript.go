// Package transcript turns a session's events into lines: finished ones, which
// are taken once for the scrollback, and live ones, which still change.
package transcript

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"belay/internal/event"
	"belay/internal/printable"
	"belay/internal/tui/markdown"
	"belay/internal/tui/styled"
)

// A block is a kind of output. A blank line parts two of different kinds.
type block int

const (
	nothing block = iota
	message
	prose
	tools
	notes
	ended
)

// A Transcript is the conversation as the user sees it.
type Transcript struct {
	width int
	// spoken is set for a screen reader: words for marks, and no layout.
	spoken bool

	finished []styled.Line
	last     block
	reply    reply
	running  []*call
	todos    []event.Todo
	folds    []Fold
	// approved is the diff that the user was just shown.
	approved string
	// changed holds the paths that this turn has changed.
	changed map[string]bool
}

// New returns an empty transcript.
func New(width int, spoken bool) *Transcript {
	t := &Transcript{spoken: spoken, changed: map[string]bool{}}
	t.reply.text.Verbatim = spoken
	t.Resize(width)
	return t
}

// Resize sets the width of all later lines.
func (t *Transcript) Resize(width int) { t.width, t.reply.text.Width = width, width }

// Width returns the width at which lines are wrapped.
func (t *Transcript) Width() int { return t.width }

// Take returns the lines that were finished since it was last called.
func (t *Transcript) Take() []styled.Line {
	lines := t.finished
	t.finished = nil
	return lines
}

func (t *Transcript) put(kind block, lines ...styled.Line) {
	if len(lines) == 0 {
		return
	}
	if t.last != kind && t.last != nothing {
		t.finished = append(t.finished, nil)
	}
	t.finished, t.last = append(t.finished, lines...), kind
}

// Print adds lines as they are.
func (t *Transcript) Print(lines ...styled.Line) { t.put(notes, lines...) }

// Block adds lines as they are, set apart from all around them.
func (t *Transcript) Block(lines ...styled.Line) {
	t.end()
	t.Print(lines...)
	t.end()
}

// Note adds belay's own words, wrapped.
func (t *Transcript) Note(tone styled.Tone, text string) {
	for _, line := range styled.Split(tone, text) {
		t.put(notes, line.Wrap(t.width)...)
	}
}

// Markdown adds a whole text.
func (t *Transcript) Markdown(text string) {
	stream := markdown.Stream{Width: t.width, Verbatim: t.spoken}
	t.put(prose, append(stream.Write(text), stream.Close()...)...)
}

// Said adds what the user sent. A long paste is folded.
func (t *Transcript) Said(text string) {
	const most = 12
	mark, all := t.mark(styled.Accent|styled.Strong|styled.Band, "›", "you:"), styled.Split(styled.Strong|styled.Band, text)
	lines := t.marked(mark, all[:min(len(all), most)])
	if len(all) > most {
		lines = append(lines, more(len(all)-most))
		t.Keep(Fold{Title: "your message", Text: text})
	}
	t.end()
	t.put(message, lines...)
}

// end has whatever comes next start after a blank line.
func (t *Transcript) end() {
	if t.last != nothing {
		t.last = ended
	}
}

// marked wraps lines under one mark.
func (t *Transcript) marked(mark styled.Line, lines []styled.Line) (rows []styled.Line) {
	for _, line := range lines {
		rows = append(rows, line.Hang(mark, t.width)...)
		mark = styled.New(styled.Plain, "  ")
	}
	return rows
}

func (t *Transcript) mark(tone styled.Tone, sign, word string) styled.Line {
	if t.spoken {
		sign = word
	}
	return styled.New(tone, sign+" ")
}

// Add shows one event. The message that opens a turn is left to [Transcript.Said],
// since what was typed may differ from what is sent.
func (t *Transcript) Add(body event.Body) {
	switch b := body.(type) {
	case event.UserMessage:
		if b.Steering {
			t.Said(b.Text)
		}
	case event.ReasoningDelta, event.TextDelta, event.CallDelta, event.Retracted, event.Reply:
		t.addReply(body)
	case event.ToolStarted, event.ToolOutput, event.ChildProgress, event.ToolResult:
		t.addCall(body)
	case event.Todos:
		t.setTodos(b.Items)
	case event.Notice:
		t.notice(b)
	case event.Compacted:
		t.Note(styled.Faint, "Earlier steps were compacted to make room.")
		t.Keep(Fold{Title: "summary", Text: b.Summary})
	case event.TurnEnded:
		t.endTurn(b)
	case fmt.Stringer:
		t.Note(styled.Faint, b.String())
	}
}

func (t *Transcript) notice(n event.Notice) {
	if !n.Warning {
		t.Note(styled.Faint, n.Text)
		return
	}
	mark := t.mark(styled.Warn|styled.Strong, "!", "warning:")
	t.Print(t.marked(mark, styled.Split(styled.Plain, n.Text))...)
}

func (t *Transcript) endTurn(end event.TurnEnded) {
	t.closeReply()
	t.running = nil
	if t.todos != nil {
		t.end()
		t.put(notes, t.Todos(t.todos)...)
		t.todos = nil
	}
	switch end.Outcome {
	case event.Done:
	case event.Cancelled:
		t.end()
		t.Note(styled.Warn, "Interrupted. What was done is kept.")
	default:
		t.notice(event.Notice{Warning: true, Text: end.Reason})
	}
	t.reportChanges()
}

// reportChanges names the shallowest path, which is the least likely to be a build's.
func (t *Transcript) reportChanges() {
	if len(t.changed) == 0 {
		return
	}
	what := slices.MinFunc(slices.Sorted(maps.Keys(t.changed)), func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	if len(t.changed) > 1 {
		what += " and " + printable.Count(len(t.changed)-1, "other file")
	}
	t.end()
	t.Note(styled.Faint, "Changed "+what+" · /diff to review · /undo to take back")
	clear(t.changed)
}

// Live returns what is still changing. spinner marks whatever runs.
func (t *Transcript) Live(spinner string) (lines []styled.Line) {
	last := t.last
	add := func(kind block, more []styled.Line) {
		if len(more) > 0 && last != kind {
			lines, last = append(lines, nil), kind
		}
		lines = append(lines, more...)
	}
	add(tools, t.reply.liveReasoning(t.width))
	add(prose, t.reply.text.Pending())
	for _, c := range t.running {
		add(tools, c.live(spinner))
	}
	add(ended, t.liveTodos())
	return lines
}

func more(n int) styled.Line {
	return styled.New(styled.Faint, "  … "+printable.Count(n, "more line")+" (ctrl+o)")
}

func lineCount(text string) int { return strings.Count(strings.TrimRight(text, "\n"), "\n") + 1 }
