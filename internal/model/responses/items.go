package responses

import (
	"cmp"
	"strings"

	"belay/internal/model/wire"
)

type outputItem struct {
	Type      string       `json:"type"`
	Status    string       `json:"status"`
	Phase     string       `json:"phase"`
	Content   []outputPart `json:"content"`
	Summary   []outputPart `json:"summary"`
	Encrypted string       `json:"encrypted_content"`
	CallID    string       `json:"call_id"`
	Name      string       `json:"name"`
	Arguments string       `json:"arguments"`
	Input     string       `json:"input"`
	Operation operation    `json:"operation"`
}

type outputPart struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

type reasoningItem struct {
	Type      string       `json:"type"`
	Summary   []outputPart `json:"summary"`
	Content   []outputPart `json:"content,omitempty"`
	Encrypted string       `json:"encrypted_content,omitempty"`
}

// An openItem is an item while it arrives.
type openItem struct {
	slot *wire.Slot
	call *wire.Call
	// write puts the item's text where it belongs in the draft.
	write    func(string)
	received int
}

func (o *openItem) add(text string) {
	o.received += len(text)
	o.write(text)
}

// complete adds what the deltas left out of the item's whole text.
func (o *openItem) complete(whole string) { o.add(whole[min(o.received, len(whole)):]) }

// item returns the item at an index, opening it as start if it is new.
func (d *decoder) item(index int, start outputItem) *openItem {
	if o := d.items[index]; o != nil {
		return o
	}
	o := &openItem{slot: d.layout.Add(wire.Slot{Phase: start.Phase}), write: func(string) {}}
	switch start.Type {
	case "message":
		o.write = func(text string) { o.slot.Length += len(text); d.draft.Say(text) }
	case "reasoning":
		o.write = d.draft.Think
	case "function_call":
		o.call = d.draft.Open(start.CallID, start.Name)
		o.write = o.call.Add
	case "custom_tool_call", "apply_patch_call":
		o.call = d.draft.Open(start.CallID, cmp.Or(start.Name, patchTool))
		o.call.Add(openPatch)
		o.write = func(text string) { o.call.Add(string(wire.Escape(text))) }
	}
	o.slot.Call = o.call != nil
	d.items[index] = o
	return o
}

func (d *decoder) close(index int, done outputItem) {
	o := d.item(index, done)
	if o.call != nil {
		o.call.ID, o.call.Name = cmp.Or(done.CallID, o.call.ID), cmp.Or(done.Name, o.call.Name)
	}
	switch done.Type {
	case "message":
		o.complete(join(done.Content, ""))
		o.slot.Phase = cmp.Or(done.Phase, o.slot.Phase)
	case "reasoning":
		if o.received == 0 {
			o.add(cmp.Or(join(done.Summary, "\n\n"), join(done.Content, "\n\n")))
		}
		if done.Encrypted != "" || len(done.Content) > 0 { // a summary alone is refused
			o.slot.Reasoning = wire.JSON(reasoningItem{done.Type, append([]outputPart{}, done.Summary...), done.Content, done.Encrypted})
		}
	case "function_call":
		o.complete(done.Arguments)
	case "apply_patch_call":
		done.Input = done.Operation.patch()
		fallthrough
	case "custom_tool_call":
		o.complete(done.Input)
		if o.call != nil && done.Status != "incomplete" { // left open, it counts as cut off
			o.call.Add(closePatch)
		}
	}
}

func join(parts []outputPart, separator string) string {
	texts := make([]string, len(parts))
	for i, part := range parts {
		texts[i] = part.Text
	}
	return strings.Join(texts, separator)
}
