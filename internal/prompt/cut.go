package prompt

import (
	"slices"
	"strconv"

	"belay/internal/event"
	"belay/internal/model"
)

// pinKey is empty for a message that may be summarised. Of the messages that
// share a key, the last stays word for word.
func pinKey(it item) string {
	switch b := it.body.(type) {
	case event.UserMessage:
		return strconv.FormatInt(it.seq, 10)
	case event.ToolResult:
		if b.Pinned {
			return b.Text
		}
	case event.Context:
		if b.Pinned {
			return "context " + b.Source
		}
	case event.Reply:
		if it.plan {
			return "context " + planSource
		}
	case event.Todos:
		return "todos"
	}
	return ""
}

// A cut divides the conversation into what leaves it and what stays.
type cut struct {
	event.Compacted // with the earlier summary
	leaving         []item
	freed           int // bytes
	// starved is set when what is pinned left no room for a single step.
	starved bool
}

// cutAt cuts before the oldest step that leaves at most keepBytes after it. A
// call is never parted from its result, and the messages that the model has not
// yet answered stay.
func (v *view) cutAt(keepBytes int) cut {
	end, after := len(v.items), 0
	for end > 0 && (v.items[end-1].message == nil || v.items[end-1].message.Role == model.User) {
		end--
	}
	for i, it := range slices.Backward(v.items) {
		if after += it.size(); after > keepBytes {
			break
		}
		if it.opensStep() {
			end = i
		}
	}
	var c cut
	latest := map[string]int64{}
	for _, it := range v.items {
		latest[pinKey(it)] = it.seq
	}
	for _, it := range v.items[:end] {
		c.Through = max(c.Through, it.seq)
	}
	for i, it := range v.items {
		if i >= end && it.seq > c.Through {
			continue
		}
		key := pinKey(it)
		if earlier, ok := it.body.(event.Compacted); ok {
			c.Summary = earlier.Summary
		} else if key != "" && latest[key] == it.seq {
			c.Kept = append(c.Kept, it.seq)
		} else {
			c.freed += it.size()
		}
		c.leaving = append(c.leaving, it)
	}
	return c
}

// cutFor keeps the last quarter of the room, or else the last step, whose results
// the model has yet to see. That goes too only if no request could hold it.
func (v *view) cutFor(size Size) cut {
	lastStep := v.lastStepBytes()
	c := v.cutAt(max(lastStep, size.bytes(size.usable()/4)))
	if size.staysFull(c) {
		c = v.cutAt(lastStep)
	}
	switch growth := size.notesBytes() - len(c.Summary); {
	case size.Tokens()+size.tokens(growth-c.freed) <= size.usable():
		return c
	case size.fits():
		return cut{}
	}
	c = v.cutAt(0)
	c.starved = c.freed > 0 && size.staysFull(c)
	return c
}

func (v *view) lastStepBytes() (n int) {
	for _, it := range slices.Backward(v.items) {
		n += it.size()
		if it.opensStep() {
			break
		}
	}
	return n
}

func (s Size) staysFull(c cut) bool { return s.Tokens()-s.tokens(c.freed) > s.usable()*3/4 }
