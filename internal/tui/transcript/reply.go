package transcript

import (
	"fmt"
	"strings"

	"belay/internal/event"
	"belay/internal/printable"
	"belay/internal/tui/markdown"
	"belay/internal/tui/styled"
)

// A reply is the answer that is arriving.
type reply struct {
	text      markdown.Stream
	reasoning []byte
	// streamed is set once any of it has come in pieces, and shown once a line is final.
	streamed, shown bool
	// calling is the tool whose arguments are arriving.
	calling   string
	arguments int
}

func (t *Transcript) addReply(body event.Body) {
	r := &t.reply
	switch b := body.(type) {
	case event.ReasoningDelta:
		r.reasoning, r.streamed = append(r.reasoning, b.Text...), true
	case event.TextDelta:
		t.foldReasoning()
		lines := r.text.Write(b.Text)
		r.streamed, r.shown = true, r.shown || len(lines) > 0
		t.put(prose, lines...)
	case event.CallDelta:
		if b.Name != "" {
			r.calling = b.Name
		}
		r.arguments += len(b.Text)
	case event.Retracted:
		if r.shown {
			t.Note(styled.Warn, "The reply above broke off, and is withdrawn.")
		}
		r.text.Close()
		*r = reply{text: r.text}
	case event.Reply:
		if !r.streamed {
			t.addReply(event.ReasoningDelta{Text: b.Reasoning})
			t.addReply(event.TextDelta{Text: b.Text})
		}
		t.closeReply()
	}
}

func (t *Transcript) closeReply() {
	t.foldReasoning()
	t.put(prose, t.reply.text.Close()...)
	t.reply = reply{text: t.reply.text}
	if t.last == prose {
		t.end()
	}
}

func (t *Transcript) foldReasoning() {
	if text := strings.TrimSpace(string(t.reply.reasoning)); text != "" {
		t.put(tools, t.mark(styled.Faint, "∴", "model:").Add(styled.Faint, "thought · "+printable.Count(len(strings.Fields(text)), "word")))
		t.Keep(Fold{Title: "reasoning", Text: text})
	}
	t.reply.reasoning = nil
}

func (r *reply) liveReasoning(width int) []styled.Line {
	const mostBytes, mostRows = 1000, 2
	if len(r.reasoning) == 0 {
		return nil
	}
	tail := strings.ToValidUTF8(string(r.reasoning[max(len(r.reasoning)-mostBytes, 0):]), "")
	tail = strings.TrimSpace(tail)
	rows := styled.New(styled.Faint|styled.Italic, tail[strings.LastIndexByte(tail, '\n')+1:]).Hang(styled.New(styled.Plain, "  "), width)
	return rows[max(len(rows)-mostRows, 0):]
}

// Activity says in a few words what the model is doing, or nothing.
func (t *Transcript) Activity() string {
	switch r := &t.reply; {
	case r.arguments >= 1000:
		return fmt.Sprintf("Preparing %s (%d kB)", r.calling, r.arguments/1000)
	case len(r.reasoning) > 0:
		return "Thinking"
	}
	return ""
}
