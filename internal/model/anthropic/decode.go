package anthropic

import (
	"cmp"
	"encoding/json"
	"strings"

	"belay/internal/event"
	"belay/internal/model/wire"
)

type streamEvent struct {
	Type    string `json:"type"`
	Index   int    `json:"index"`
	Block   piece  `json:"content_block"`
	Delta   piece  `json:"delta"`
	Message struct {
		Usage *usage `json:"usage"`
	} `json:"message"`
	Usage *usage           `json:"usage"`
	Error *json.RawMessage `json:"error"`
}

// A piece is the start of a block, or a delta of a block or of the message.
type piece struct {
	Type        string          `json:"type"`
	ID          string          `json:"id"`
	Name        string          `json:"name"`
	Input       json.RawMessage `json:"input"`
	Data        string          `json:"data"`
	Text        string          `json:"text"`
	Thinking    string          `json:"thinking"`
	Signature   string          `json:"signature"`
	JSON        string          `json:"partial_json"`
	StopReason  string          `json:"stop_reason"`
	StopDetails struct {
		Explanation string `json:"explanation"`
	} `json:"stop_details"`
}

type usage struct {
	Input      int `json:"input_tokens"`
	CacheRead  int `json:"cache_read_input_tokens"`
	CacheWrite int `json:"cache_creation_input_tokens"`
	Output     int `json:"output_tokens"`
	Details    struct {
		Thinking int `json:"thinking_tokens"`
	} `json:"output_tokens_details"`
}

type thinkingBlock struct {
	Type      string `json:"type"`
	Thinking  string `json:"thinking"`
	Signature string `json:"signature"`
}

type redactedBlock struct {
	Type string `json:"type"`
	Data string `json:"data"`
}

// An openBlock is a block while it arrives.
type openBlock struct {
	start     piece
	slot      *wire.Slot
	call      *wire.Call
	thinking  strings.Builder
	signature string
}

type decoder struct {
	draft  *wire.Draft
	layout wire.Layout
	blocks map[int]*openBlock
	usage  usage
}

func (p *protocol) Decoder(draft *wire.Draft) wire.Decoder {
	return &decoder{draft: draft, blocks: map[int]*openBlock{}}
}

func (d *decoder) Replay() json.RawMessage { return d.layout.Save(format) }

func (d *decoder) Event(data []byte) (last bool, err error) {
	// Decoding over the counts so far replaces just those that an event repeats.
	e := streamEvent{Usage: &d.usage}
	e.Message.Usage = &d.usage
	if err := wire.Unmarshal(data, &e); err != nil {
		return false, err
	}
	u := d.usage
	d.draft.Usage = event.Usage{
		Input: u.Input + u.CacheRead + u.CacheWrite, CacheRead: u.CacheRead, CacheWrite: u.CacheWrite,
		Output: u.Output, Reasoning: u.Details.Thinking,
	}
	switch b := d.blocks[e.Index]; {
	case e.Error != nil:
		return false, wire.StreamError(data)
	case e.Type == "content_block_start":
		d.blocks[e.Index] = d.open(e.Block)
	case e.Type == "content_block_delta" && b != nil:
		d.add(b, e.Delta)
	case e.Type == "content_block_stop" && b != nil:
		b.close()
	case e.Type == "message_delta":
		d.finish(e.Delta)
	case e.Type == "message_stop":
		d.draft.Stop = cmp.Or(d.draft.Stop, event.StopDone)
		return true, nil
	}
	return false, nil
}

// open returns nil for the blocks of tools that the server runs itself.
func (d *decoder) open(start piece) *openBlock {
	b := &openBlock{start: start}
	switch start.Type {
	case "tool_use":
		b.call = d.draft.Open(start.ID, start.Name)
	case "thinking":
		d.draft.NewThought()
	case "text", "redacted_thinking":
	default:
		return nil
	}
	b.slot = d.layout.Add(wire.Slot{Call: b.call != nil})
	d.add(b, start)
	return b
}

func (d *decoder) add(b *openBlock, next piece) {
	d.draft.Say(next.Text)
	b.slot.Length += len(next.Text)
	d.draft.Think(next.Thinking)
	b.thinking.WriteString(next.Thinking)
	b.signature += next.Signature
	if b.call != nil {
		b.call.Add(next.JSON)
	}
}

// close keeps thinking only now, since a block that was cut has no valid signature.
func (b *openBlock) close() {
	switch kind := b.start.Type; {
	case kind == "thinking" && b.signature != "":
		b.slot.Reasoning = wire.JSON(thinkingBlock{kind, b.thinking.String(), b.signature})
	case kind == "redacted_thinking":
		b.slot.Reasoning = wire.JSON(redactedBlock{kind, b.start.Data})
	case kind == "tool_use" && b.call.Arguments() == "" && len(b.start.Input) > len("{ }"):
		b.call.Add(string(b.start.Input)) // a gateway sent the call whole
	}
}

func (d *decoder) finish(delta piece) {
	switch delta.StopReason {
	case "":
	case "max_tokens", "model_context_window_exceeded", "pause_turn":
		d.draft.Stop = event.StopLength
	case "refusal":
		d.draft.Stop = event.StopRefused
		d.draft.Say(delta.StopDetails.Explanation)
	default:
		d.draft.Stop = event.StopDone
	}
}
