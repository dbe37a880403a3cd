package chat

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"belay/internal/model/wire"
)

type callDelta struct {
	Index    *int   `json:"index"`
	ID       string `json:"id"`
	Function struct {
		Name      string    `json:"name"`
		Arguments arguments `json:"arguments"`
	} `json:"function"`
	Extra *json.RawMessage `json:"extra_content"`
}

// arguments is a string of JSON or, from some servers, the object itself.
type arguments string

func (a *arguments) UnmarshalJSON(data []byte) error {
	if data[0] == '{' {
		*a = arguments(data)
		return nil
	}
	return wire.Unmarshal(data, (*string)(a))
}

// An assembler sorts deltas into calls. Servers leave out indexes and IDs, or
// give every call the same, so neither can be relied on alone.
type assembler struct {
	draft   *wire.Draft
	byIndex map[int]*wire.Call
	latest  *wire.Call
	// named is set from a delta with a name until the next arguments.
	named bool
	extra map[int]json.RawMessage
}

func (a *assembler) add(d callDelta) {
	name, text := d.Function.Name, string(d.Function.Arguments)
	a.named = a.named || name != ""
	call := a.find(d)
	switch {
	case call == nil && d.ID == "" && name == "" && text == "":
		return
	case call == nil:
		call = a.draft.Open(d.ID, name)
	case name != "" && call.Name != "" && name != call.Name,
		a.named && strings.HasPrefix(strings.TrimSpace(text), "{") && call.Complete():
		call = a.draft.Open(d.ID, cmp.Or(name, call.Name))
	}
	call.ID, call.Name = cmp.Or(call.ID, d.ID), cmp.Or(call.Name, name)
	a.remember(d, call)
	a.named = a.named && text == ""
	call.Add(text)
}

// find returns the call that a delta's index and ID point to, or nil for a new one.
func (a *assembler) find(d callDelta) *wire.Call {
	call := a.latest
	if d.Index != nil {
		call = a.byIndex[*d.Index]
	}
	if call == nil || d.ID == "" || call.ID == "" || call.ID == d.ID {
		return call
	}
	for _, earlier := range slices.Backward(a.draft.Calls) {
		if earlier.ID == d.ID {
			return earlier
		}
	}
	return nil
}

func (a *assembler) remember(d callDelta, call *wire.Call) {
	a.latest = call
	if d.Index != nil {
		if a.byIndex == nil {
			a.byIndex = map[int]*wire.Call{}
		}
		a.byIndex[*d.Index] = call
	}
	if d.Extra != nil {
		if a.extra == nil {
			a.extra = map[int]json.RawMessage{}
		}
		a.extra[slices.Index(a.draft.Calls, call)] = *d.Extra
	}
}
