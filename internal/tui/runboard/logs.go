package runboard

import (
	"slices"

	"belay/internal/event"
	"belay/internal/tui/styled"
	"belay/internal/tui/transcript"
)

// keptLogs is how many ended steps keep their transcripts here. All have their sessions.
const keptLogs = 100

// logs holds the steps' transcripts as events. Only the one that is looked at is drawn.
type logs struct {
	events map[string][]event.Body
	ended  []string
	shown  *drawing
}

// A drawing is one transcript, for one layout.
type drawing struct {
	step     string
	width    int
	expanded bool
	live     *transcript.Transcript
	finished []styled.Line
}

// begin forgets an earlier round of the step.
func (l *logs) begin(step string) {
	if l.events == nil {
		l.events = map[string][]event.Body{}
	}
	l.events[step], l.shown = []event.Body{}, nil
	l.ended = slices.DeleteFunc(l.ended, func(id string) bool { return id == step })
}

func (l *logs) end(step string) {
	if len(l.events[step]) == 0 {
		delete(l.events, step)
	} else if l.ended = append(l.ended, step); len(l.ended) > keptLogs {
		delete(l.events, l.ended[0])
		l.ended = l.ended[1:]
	}
}

func (l *logs) add(step string, body event.Body) {
	events, begun := l.events[step]
	switch body.(type) {
	case event.Prefix, event.Context:
		return
	case event.Reply, event.ToolResult: // each repeats the pieces before it
		for len(events) > 0 && !event.Durable(events[len(events)-1]) {
			events = events[:len(events)-1]
		}
	}
	if begun {
		l.events[step] = append(events, body)
	}
	if l.shown != nil && l.shown.step == step {
		l.shown.add(body)
	}
}

func (l *logs) lines(step string, width int, expanded bool) []styled.Line {
	if d := l.shown; d == nil || d.step != step || d.width != width || d.expanded != expanded {
		l.shown = &drawing{step: step, width: width, expanded: expanded, live: transcript.New(width, false)}
		for _, body := range l.events[step] {
			l.shown.add(body)
		}
	}
	return slices.Concat(l.shown.finished, l.shown.live.Live("●"))
}

// add shows a message whole, since the first is the very prompt that the step was given.
func (d *drawing) add(body event.Body) {
	switch b := body.(type) {
	case event.UserMessage:
		d.live.Note(styled.Faint|styled.Italic, "› "+b.Text)
	case event.TurnEnded:
		if b.Outcome != event.Done {
			d.live.Note(styled.Warn, b.Reason)
		}
	case event.ToolResult:
		d.live.Add(body)
		if d.expanded {
			d.live.Note(styled.Faint, b.Text)
		}
	default:
		d.live.Add(body)
	}
	d.finished = append(d.finished, d.live.Take()...)
}
