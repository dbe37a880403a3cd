package textcalls

import (
	"strings"

	"belay/internal/event"
)

// A filter passes on a streaming reply's prose, and its calls as calls. It
// holds back text for as long as that could be the start of one.
type filter struct {
	sink  event.Sink
	tools []event.ToolSpec
	text  strings.Builder
	// shown counts the bytes passed on, and announced the calls.
	shown, announced int
	// holding is set once the rest must wait for the whole reply.
	holding bool
}

func (f *filter) receive(body event.Body) {
	delta, ok := body.(event.TextDelta)
	if !ok {
		f.sink(body)
		return
	}
	f.text.WriteString(delta.Text)
	text := f.text.String()
	if !f.holding {
		f.showProse(text)
	}
	// The first call is announced as soon as it closes, for an early hand-off.
	recent := text[max(0, len(text)-len(delta.Text)-len(closeCall)+1):]
	if f.holding && f.announced == 0 && strings.Contains(recent, closeCall) {
		if _, calls := parse(text, f.tools, false); len(calls) > 0 && !calls[0].CutOff {
			f.announce(calls[:1])
		}
	}
}

func (f *filter) showProse(text string) {
	unshown := text[f.shown:]
	if f.shown == 0 {
		start := strings.TrimSpace(unshown)
		if f.holding = hasAnyPrefix(start, untaggedOpenings()); f.holding || beginsAny(start, untaggedOpenings()) {
			return
		}
	}
	end := len(unshown)
	for i := range len(unshown) {
		rest, undecided := unshown[i:], false
		if rest[0] == '<' {
			f.holding, undecided = startsCall(rest), mayStartCall(rest)
		} else if opensBlock(text, f.shown+i) {
			inside := skipFence(rest)
			f.holding, undecided = strings.HasPrefix(inside, "{"), inside == "" || strings.HasPrefix(fence, rest)
		}
		if f.holding || undecided {
			end = i
			break
		}
	}
	f.show(strings.TrimRight(unshown[:end], space))
}

func (f *filter) show(text string) {
	if text != "" {
		f.shown += len(text)
		f.sink(event.TextDelta{Text: text})
	}
}

func (f *filter) announce(calls []event.Call) {
	for ; f.announced < len(calls); f.announced++ {
		call := calls[f.announced]
		f.sink(event.CallDelta{Index: f.announced, Name: call.Name, Text: call.Arguments})
	}
}

// finish passes on what was held back, now that the reply is parsed.
func (f *filter) finish(reply event.Reply) {
	f.show(reply.Text[min(f.shown, len(reply.Text)):])
	f.announce(reply.Calls)
}
