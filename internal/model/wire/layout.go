package wire

import (
	"encoding/json"
	"slices"
	"strings"

	"belay/internal/event"
	"belay/internal/model"
)

// A Layout is the order of a reply's reasoning, texts and calls, for the wires
// that want it back as it came. It points into the reply and repeats none of
// it, so calls may be renamed or dropped after it is saved.
type Layout []*Slot

// A Slot is one block of a reply: reasoning, the next call, or the next text.
type Slot struct {
	// Reasoning is the provider's own block, to be returned untouched.
	Reasoning json.RawMessage `json:"reasoning,omitempty"`
	Call      bool            `json:"call,omitempty"`
	// Length is the bytes of text, and Phase the label that OpenAI gave them.
	Length int    `json:"length,omitempty"`
	Phase  string `json:"phase,omitempty"`
}

// Add appends a slot, which the caller may go on filling.
func (l *Layout) Add(slot Slot) *Slot {
	*l = append(*l, &slot)
	return &slot
}

// Save returns the layout as an [event.Reply.Replay], or nil if the reply says it all.
func (l Layout) Save(format string) json.RawMessage {
	if !slices.ContainsFunc(l, func(s *Slot) bool { return s.Reasoning != nil || s.Phase != "" }) {
		return nil
	}
	return Save(format, l)
}

// A Block is one of Reasoning, Call and Text.
type Block struct {
	Reasoning   json.RawMessage
	Call        *event.Call
	Text, Phase string
}

// Blocks returns an assistant's message in the order in which it came, with
// its reasoning only if it is this model's own. Blank text and reasoning that
// nothing follows are left out, since providers refuse both.
func Blocks(format string, m *model.Message, info model.Info) (blocks []Block) {
	reply := ReplyOf(m)
	text, calls := reply.Text, reply.Calls
	say := func(length int, phase string) {
		if strings.TrimSpace(text[:length]) != "" {
			blocks = append(blocks, Block{Text: text[:length], Phase: phase})
		}
		text = text[length:]
	}
	for _, slot := range Load[[]Slot](format, reply, info) {
		switch {
		case slot.Reasoning != nil:
			blocks = append(blocks, Block{Reasoning: slot.Reasoning})
		case !slot.Call:
			say(max(0, min(slot.Length, len(text))), slot.Phase)
		case len(calls) > 0:
			blocks, calls = append(blocks, Block{Call: &calls[0]}), calls[1:]
		}
	}
	say(len(text), "")
	for i := range calls {
		blocks = append(blocks, Block{Call: &calls[i]})
	}
	for len(blocks) > 0 && blocks[len(blocks)-1].Reasoning != nil {
		blocks = blocks[:len(blocks)-1]
	}
	return blocks
}
