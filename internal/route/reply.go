package route

import (
	"cmp"
	"crypto/rand"
	"math/bits"
	"strings"

	"belay/internal/event"
	"belay/internal/model"
	"belay/internal/model/textcalls"
)

// accept puts a finished reply into the shape that the loop relies on.
func (x *exchange) accept(m *member, req model.Request, reply event.Reply) (event.Reply, error) {
	if len(reply.Calls) == 0 && reply.Stop == event.StopDone && strings.TrimSpace(reply.Text) == "" && len(req.Controls.Stop) == 0 {
		return reply, &model.Error{Failure: model.Transient, Detail: "the model sent an empty reply"}
	}
	if textcalls.Recover(&reply, req.Tools) {
		x.retract() // what was shown as text was the call
	}
	if !m.provider.hosted() && m.mayUseTextTools(req) && onlyWritesCalls(req, reply) {
		return reply, &model.Error{Failure: model.NoTools, Detail: "the model writes its calls as text"}
	}
	makeIDsUnique(reply.Calls, req.Messages)
	if m.newlyCut(req, reply.Usage.Input) {
		x.sink(event.Warnf("%s read only %d tokens of a prompt of about %d: the server cut the input. To raise its context window, %s. Or set BELAY_CONTEXT_TOKENS to the real window, and belay will fit its requests to it.",
			m, reply.Usage.Input, promptBytes(req)/bytesPerToken,
			cmp.Or(m.provider.widen, "restart it with a larger one (Ollama: OLLAMA_CONTEXT_LENGTH=32768; llama.cpp: -c 32768)")))
	}
	return reply, nil
}

// onlyWritesCalls reports whether a model has put a call into its prose for the
// second time, has never made a real one, and was shown none that it could be quoting.
func onlyWritesCalls(req model.Request, reply event.Reply) (repeated bool) {
	if len(reply.Calls) > 0 || !textcalls.Stray(reply.Text, req.Tools) {
		return false
	}
	for _, message := range req.Messages {
		holdsCall := textcalls.Stray(message.Text, req.Tools)
		if message.Role == model.Tool || holdsCall && message.Role != model.Assistant {
			return false
		}
		repeated = repeated || holdsCall
	}
	return repeated
}

// makeIDsUnique replaces each call ID that is missing or already in use.
func makeIDsUnique(calls []event.Call, history []*model.Message) {
	if len(calls) == 0 {
		return
	}
	free := make(map[string]bool, len(calls))
	for _, call := range calls {
		free[call.ID] = call.ID != ""
	}
	for _, message := range history {
		delete(free, message.CallID) // every earlier call has a result
	}
	for i, call := range calls {
		if !free[call.ID] {
			calls[i].ID = "call_" + rand.Text()[:16]
		}
		delete(free, call.ID)
	}
}

// bytesPerToken is about right for English and for code.
const bytesPerToken = 4

// newlyCut reports, once, that the server counted far fewer tokens than it was
// sent. A count at a power of two is a window, and needs less of a gap.
func (m *member) newlyCut(req model.Request, counted int) bool {
	const smallestWindow = 2048
	if m.provider.hosted() || counted < smallestWindow {
		return false
	}
	expected := promptBytes(req) / bytesPerToken
	if cut := expected > 2*counted || bits.OnesCount(uint(counted)) == 1 && 4*expected > 5*counted; !cut {
		return false
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	first := !m.warnedCut
	m.warnedCut = true
	return first
}

func promptBytes(req model.Request) int {
	size := len(req.System)
	for _, tool := range req.Tools {
		size += len(tool.Description) + len(tool.Schema)
	}
	for _, message := range req.Messages {
		size += len(message.Text)
		if message.Reply != nil {
			size += argumentBytes(message.Reply.Calls)
		}
	}
	return size
}

func argumentBytes(calls []event.Call) (size int) {
	for _, call := range calls {
		size += len(call.Arguments)
	}
	return size
}

// priced returns a reply's usage with its cost. A stream that ends early has
// no counts but is billed all the same, so they are estimated.
func (m *member) priced(reply event.Reply, req model.Request) event.Usage {
	u, price := reply.Usage, m.price
	if u.Input == 0 {
		u.Input = promptBytes(req) / bytesPerToken
	}
	if u.Output == 0 {
		u.Output = (len(reply.Text) + len(reply.Reasoning) + argumentBytes(reply.Calls)) / bytesPerToken
	}
	switch {
	case u.Cost > 0 && m.settings.Price == nil: // the provider said what it charged
		u.Unpriced = false
	case price == nil:
		u.Unpriced = true
	default:
		plain := max(0, u.Input-u.CacheRead-u.CacheWrite)
		u.Unpriced = false
		u.Cost = (float64(plain)*price.Input + float64(u.CacheRead)*price.CacheRead +
			float64(u.CacheWrite)*price.CacheWrite + float64(u.Output)*price.Output) / 1e6
	}
	return u
}
