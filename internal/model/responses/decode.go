package responses

import (
	"encoding/json"
	"strings"

	"belay/internal/event"
	"belay/internal/model/wire"
)

type streamEvent struct {
	Type     string           `json:"type"`
	Index    int              `json:"output_index"`
	Delta    string           `json:"delta"`
	Item     outputItem       `json:"item"`
	Response response         `json:"response"`
	Error    *json.RawMessage `json:"error"`
}

type response struct {
	Output     []outputItem `json:"output"`
	Incomplete struct {
		Reason string `json:"reason"`
	} `json:"incomplete_details"`
	Usage struct {
		Input        int `json:"input_tokens"`
		Output       int `json:"output_tokens"`
		InputDetails struct {
			Cached  int `json:"cached_tokens"`
			Written int `json:"cache_write_tokens"`
		} `json:"input_tokens_details"`
		OutputDetails struct {
			Reasoning int `json:"reasoning_tokens"`
		} `json:"output_tokens_details"`
		Cost float64 `json:"cost"`
	} `json:"usage"`
}

type decoder struct {
	draft  *wire.Draft
	layout wire.Layout
	// items are keyed by output_index, since their IDs can change midway.
	items   map[int]*openItem
	refused bool
}

func (protocol) Decoder(draft *wire.Draft) wire.Decoder {
	return &decoder{draft: draft, items: map[int]*openItem{}}
}

func (d *decoder) Replay() json.RawMessage { return d.layout.Save(format) }

func (d *decoder) Event(data []byte) (last bool, err error) {
	var e streamEvent
	if err := wire.Unmarshal(data, &e); err != nil {
		return false, err
	}
	if e.Error != nil {
		e.Type = "error"
	}
	switch strings.TrimPrefix(e.Type, "response.") {
	case "error", "failed":
		return false, wire.StreamError(data)
	case "output_item.added":
		d.item(e.Index, e.Item)
	case "output_item.done":
		d.close(e.Index, e.Item)
	case "refusal.delta":
		d.refused = true
		fallthrough
	case "output_text.delta":
		d.item(e.Index, outputItem{Type: "message"}).add(e.Delta)
	case "reasoning_summary_text.delta", "reasoning_text.delta":
		d.item(e.Index, outputItem{Type: "reasoning"}).add(e.Delta)
	case "reasoning_summary_part.added":
		d.draft.NewThought()
	case "function_call_arguments.delta", "custom_tool_call_input.delta":
		if item := d.items[e.Index]; item != nil {
			item.add(e.Delta)
		}
	case "completed":
		d.finish(e.Response, event.StopDone)
		return true, nil
	case "incomplete":
		d.finish(e.Response, event.StopLength)
		return true, nil
	}
	return false, nil
}

func (d *decoder) finish(r response, stop event.Stop) {
	if len(d.items) == 0 { // a gateway sent no items but these
		for index, item := range r.Output {
			d.close(index, item)
		}
	}
	if d.refused || r.Incomplete.Reason == "content_filter" {
		stop = event.StopRefused
	}
	u := r.Usage
	d.draft.Stop, d.draft.Usage = stop, event.Usage{
		Input: u.Input, CacheRead: u.InputDetails.Cached, CacheWrite: u.InputDetails.Written,
		Output: u.Output, Reasoning: u.OutputDetails.Reasoning, Cost: u.Cost,
	}
}
