package wire

import (
	"encoding/json"
	"strings"

	"belay/internal/event"
)

// A Draft is a reply while it arrives. It sends each addition to a sink.
type Draft struct {
	// Stop stays empty until the server says that the reply is over.
	Stop  event.Stop
	Usage event.Usage
	Calls []*Call

	sink            event.Sink
	text, reasoning strings.Builder
}

// Say adds to the reply's text.
func (d *Draft) Say(text string) {
	if text != "" {
		d.text.WriteString(text)
		d.sink(event.TextDelta{Text: text})
	}
}

// Think adds to the reply's reasoning.
func (d *Draft) Think(text string) {
	if text != "" {
		d.reasoning.WriteString(text)
		d.sink(event.ReasoningDelta{Text: text})
	}
}

// NewThought parts the reasoning to come from any before it.
func (d *Draft) NewThought() {
	if sofar := d.reasoning.String(); sofar != "" && !strings.HasSuffix(sofar, "\n\n") {
		d.Think("\n\n")
	}
}

// Open begins the reply's next call.
func (d *Draft) Open(id, name string) *Call {
	call := &Call{ID: id, Name: name, index: len(d.Calls), sink: d.sink}
	d.Calls = append(d.Calls, call)
	d.sink(event.CallDelta{Index: call.index, Name: name})
	return call
}

// A Call is a tool call while it arrives.
type Call struct {
	ID, Name string

	index     int
	sink      event.Sink
	arguments strings.Builder
}

// Add appends to the call's arguments.
func (c *Call) Add(text string) {
	if text != "" {
		c.arguments.WriteString(text)
		c.sink(event.CallDelta{Index: c.index, Name: c.Name, Text: text})
	}
}

// Arguments returns what has arrived of the arguments.
func (c *Call) Arguments() string { return c.arguments.String() }

// Complete reports whether the arguments are a whole JSON object.
func (c *Call) Complete() bool { return isObject(c.Arguments()) }

// isObject reports whether text is one valid JSON object.
func isObject(text string) bool {
	text = strings.TrimSpace(text)
	return strings.HasPrefix(text, "{") && strings.HasSuffix(text, "}") && json.Valid([]byte(text))
}

func (d *Draft) reply(whole bool) event.Reply {
	reply := event.Reply{Text: d.text.String(), Reasoning: d.reasoning.String(), Stop: d.Stop, Usage: d.Usage}
	for i, c := range d.Calls {
		call := event.Call{ID: c.ID, Name: c.Name, Arguments: c.Arguments()}
		if !whole || d.Stop != event.StopDone {
			// Some servers close the JSON of the call that the limit ended.
			call.CutOff = !c.Complete() || d.Stop == event.StopLength && i == len(d.Calls)-1
		} else if strings.TrimSpace(call.Arguments) == "" {
			call.Arguments = "{}"
		}
		reply.Calls = append(reply.Calls, call)
	}
	return reply
}
