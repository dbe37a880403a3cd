package prompt

import (
	"errors"
	"slices"
	"strings"

	"belay/internal/event"
	"belay/internal/gate"
	"belay/internal/model"
	"belay/internal/session"
)

// A view is the conversation as the model sees it: a pure function of the log.
type view struct {
	prefix event.Prefix
	items  []item
	// While a reply has calls without results, they are open, and other messages
	// are held back: providers want every result directly after its call.
	open []openCall
	held []item

	planning     bool
	bytes        int
	steps        int // replies so far
	maskedAtStep int
	// measured is the size of the latest request that a provider counted, and tokens its count.
	measured, tokens int
	rewritten        int64 // the entry that last compacted the view
	// omitted is counted when a report first asks.
	omitted *Omitted
}

// An item is one message and the entry that it came from.
type item struct {
	seq     int64
	body    event.Body
	message *model.Message // nil for an entry that only matters at compaction
	stubbed bool
	plan    bool // an answer given in plan mode
}

// planSource tags a plan that has outlived its step.
const planSource = "your latest plan"

func (it item) opensStep() bool { return it.message != nil && it.message.Role == model.Assistant }

type openCall struct {
	event.Call
	reply   int64
	started bool
	result  *item
}

// imageBytes weighs an image like the text of about 1,500 tokens.
const imageBytes = 6000

func (it item) size() int {
	m := it.message
	if m == nil {
		return 0
	}
	const envelope = 40
	size := envelope + len(m.Text) + imageBytes*len(m.Images)
	if m.Reply != nil {
		size += len(m.Reply.Reasoning)
		for _, call := range m.Reply.Calls {
			size += envelope + len(call.Name) + len(call.Arguments)
		}
	}
	return size
}

func (v *view) prefixBytes() (system, tools int) {
	for _, spec := range v.prefix.Tools {
		tools += 60 + len(spec.Name) + len(spec.Description) + len(spec.Schema)
	}
	return len(v.prefix.System), tools
}

func (v *view) totalBytes() int {
	system, tools := v.prefixBytes()
	return system + tools + v.bytes
}

// load builds the view of a branch. It reads nothing that was compacted away.
func load(s *session.Session, branch []event.Header) (*view, error) {
	v := &view{}
	v.prefix, _ = session.Latest[event.Prefix](s)
	compacted, seq := session.Latest[event.Compacted](s)
	if seq == 0 {
		return v, v.follow(s, branch)
	}
	for _, kept := range compacted.Kept {
		if e, err := s.Read(kept); err == nil {
			if plan, ok := e.Body.(event.Reply); ok {
				e.Body = event.Context{Source: planSource, Text: plan.Text, Pinned: true}
			}
			v.push(item{seq: kept, body: e.Body, message: standalone(e.Body)})
		}
	}
	for at, changed := range session.All[event.ModeChanged](s) {
		if at <= compacted.Through {
			v.add(event.Event{Body: changed})
		}
	}
	note := strings.TrimSpace(text("compacted") + "\n\n" + compacted.Summary)
	v.push(item{seq: compacted.Through, body: compacted, message: userMessage(tagged("compacted-context", note))})
	v.rewritten = seq
	rest := slices.IndexFunc(branch, func(h event.Header) bool { return h.Seq > compacted.Through })
	return v, v.follow(s, branch[rest:])
}

// follow adds entries to the view. A damaged one is left out.
func (v *view) follow(s *session.Session, headers []event.Header) error {
	for _, header := range headers {
		e, err := s.Read(header.Seq)
		if errors.Is(err, session.ErrDamaged) {
			s.Emit(event.Warnf("entry %d of the session's log is damaged and was left out", header.Seq))
		} else if err != nil {
			return err
		}
		v.add(e)
	}
	return nil
}

func (v *view) add(e event.Event) {
	switch b := e.Body.(type) {
	case event.Prefix:
		v.prefix = b
	case event.UserMessage:
		v.closeCalls()
		v.push(item{seq: e.Seq, body: b, message: standalone(b)})
	case event.Context:
		v.push(item{seq: e.Seq, body: b, message: standalone(b)})
	case event.ModeChanged:
		v.planning = gate.Mode(b.Mode) == gate.Plan
	case event.Todos:
		v.push(item{seq: e.Seq, body: b})
	case event.Reply:
		v.addReply(e.Seq, b)
	case event.ToolStarted:
		if call := v.openCall(b.CallID); call != nil {
			call.started = true
		}
	case event.ToolResult:
		v.addResult(e.Seq, b)
	case event.TurnEnded:
		v.closeCalls()
	case event.Masked:
		v.mask(b)
	case event.Compacted:
		if b.Unsigned {
			v.unsign()
		}
	}
}

func (v *view) push(it item) {
	if len(v.open) > 0 {
		v.held = append(v.held, it)
		return
	}
	v.items = append(v.items, it)
	v.bytes += it.size()
}

func (v *view) addReply(seq int64, reply event.Reply) {
	v.closeCalls()
	if reply.Usage.Input > 0 && seq > v.rewritten {
		v.measured, v.tokens = v.totalBytes(), reply.Usage.Input
	}
	v.steps++
	if reply.Placeholder || strings.TrimSpace(reply.Text) == "" && len(reply.Calls) == 0 {
		return
	}
	plan := v.planning && len(reply.Calls) == 0 && reply.Stop != event.StopInterrupted
	v.push(item{seq: seq, body: reply, message: assistantMessage(reply), plan: plan})
	for _, call := range reply.Calls {
		v.open = append(v.open, openCall{Call: call, reply: seq})
	}
}

func (v *view) openCall(id string) *openCall {
	if i := slices.IndexFunc(v.open, func(call openCall) bool { return call.ID == id }); i >= 0 {
		return &v.open[i]
	}
	return nil
}

func (v *view) addResult(seq int64, result event.ToolResult) {
	call := v.openCall(result.CallID)
	if call == nil {
		return // damage took its reply
	}
	result.Diff = ""
	call.result = &item{seq: seq, body: result, message: &model.Message{
		Role: model.Tool, Text: result.Text, Images: result.Images, CallID: call.ID, ToolName: call.Name, Failed: result.Failed,
	}}
	if !slices.ContainsFunc(v.open, func(call openCall) bool { return call.result == nil }) {
		v.closeCalls()
	}
}

// closeCalls gives every open call its one result. A call that a crash or a
// cancel left without one is told of as interrupted, and is never run again.
func (v *view) closeCalls() {
	open, held := v.open, v.held
	v.open, v.held = nil, nil
	for _, call := range open {
		if call.result == nil {
			outcome := "Interrupted before it started: nothing was done."
			if call.started {
				outcome = "Interrupted while it ran: it may have taken effect. Check before you repeat it."
			}
			call.result = &item{seq: call.reply, message: &model.Message{Role: model.Tool, Text: outcome, CallID: call.ID, ToolName: call.Name, Failed: true}}
		}
		v.push(*call.result)
	}
	for _, it := range held {
		v.push(it)
	}
}

func (v *view) replace(i int, it item) {
	v.bytes += it.size() - v.items[i].size()
	v.items[i] = it
}

// unsign drops the signed reasoning so far, which a rewrite has voided.
func (v *view) unsign() {
	for i, it := range v.items {
		if reply, ok := it.body.(event.Reply); ok && reply.Replay != nil {
			reply.Replay, reply.Reasoning = nil, ""
			it.body, it.message = reply, assistantMessage(reply)
			v.replace(i, it)
		}
	}
}

func (v *view) messages() []*model.Message {
	messages := make([]*model.Message, 0, len(v.items))
	for _, it := range v.items {
		if it.message != nil {
			messages = append(messages, it.message)
		}
	}
	return messages
}

func userMessage(text string) *model.Message { return &model.Message{Role: model.User, Text: text} }

func assistantMessage(reply event.Reply) *model.Message {
	return &model.Message{Role: model.Assistant, Text: reply.Text, Reply: &reply}
}

// standalone returns an entry as a message that needs no call before it.
func standalone(body event.Body) *model.Message {
	switch b := body.(type) {
	case event.UserMessage:
		return &model.Message{Role: model.User, Text: b.Text, Images: b.Images}
	case event.Context:
		return userMessage(tagged(b.Source, b.Text))
	case event.ToolResult:
		return userMessage(tagged(b.Tool, b.Text))
	case event.Todos:
		return userMessage(tagged("todos", b.String()))
	}
	return nil
}
