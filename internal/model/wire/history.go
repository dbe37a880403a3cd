package wire

import (
	"crypto/sha256"
	"encoding/base32"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"

	"belay/internal/event"
	"belay/internal/model"
)

// sendable leaves out empty messages, which providers refuse, and never ends on
// the assistant's, which they refuse or take for the start of their answer.
func sendable(messages []*model.Message) []*model.Message {
	kept := make([]*model.Message, 0, len(messages)+1)
	for _, m := range messages {
		if m.Role == model.Tool || len(m.Images) > 0 || len(ReplyOf(m).Calls) > 0 || strings.TrimSpace(m.Text) != "" {
			kept = append(kept, m)
		}
	}
	if len(kept) == 0 || kept[len(kept)-1].Role == model.Assistant {
		kept = append(kept, &model.Message{Role: model.User, Text: "Continue."})
	}
	return kept
}

// ReplyOf returns the reply that a message holds, with the message's text.
func ReplyOf(m *model.Message) (reply event.Reply) {
	if m.Reply != nil {
		reply = *m.Reply
	}
	reply.Text = m.Text
	return reply
}

// Key names an encoding for [model.Message.Encoded].
func Key(format string, info model.Info) string {
	return fmt.Sprint(format, " ", info.Name(), " ", info.Images)
}

// Content returns what a model is shown of a user's or a tool's message. The
// text is never blank, and stands in for images that the model cannot see.
func Content(m *model.Message, info model.Info) (string, []event.Image) {
	blank := strings.TrimSpace(m.Text) == ""
	switch {
	case len(m.Images) > 0 && !info.Images:
		note := fmt.Sprintf("[%d image(s) left out: this model reads only text]", len(m.Images))
		return strings.TrimLeft(m.Text+"\n"+note, "\n"), nil
	case blank && len(m.Images) > 0:
		return "[image]", m.Images
	case blank:
		return "[no output]", nil
	}
	return m.Text, m.Images
}

// DataURL returns an image as a URL.
func DataURL(image event.Image) string {
	return "data:" + image.MediaType + ";base64," + base64.StdEncoding.EncodeToString(image.Data)
}

// Arguments returns a call's arguments for replay. Servers parse them, so
// anything but an object is sent as an empty one; the call's result says why.
func Arguments(call event.Call) string {
	if isObject(call.Arguments) {
		return call.Arguments
	}
	return "{}"
}

// Schema returns the schema of a tool's arguments.
func Schema(tool event.ToolSpec) json.RawMessage {
	if isObject(string(tool.Schema)) {
		return tool.Schema
	}
	return json.RawMessage(`{"type":"object","properties":{}}`)
}

// An IDRule says which IDs a provider accepts.
type IDRule struct {
	Min, Max int
	// Symbols are the characters allowed besides ASCII letters and digits.
	Symbols string
}

// PlainIDs is the rule of Anthropic, and of OpenAI's Responses.
var PlainIDs = IDRule{Min: 1, Max: 64, Symbols: "_-"}

// Fit returns id if the rule allows it, and else a hash of it that every rule allows.
func (r IDRule) Fit(id string) string {
	refused := func(c rune) bool {
		alphanumeric := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
		return !alphanumeric && !strings.ContainsRune(r.Symbols, c)
	}
	if r.Min <= len(id) && len(id) <= r.Max && !strings.ContainsFunc(id, refused) {
		return id
	}
	sum := sha256.Sum256([]byte(id))
	return base32.StdEncoding.EncodeToString(sum[:])[:9]
}

type envelope[T any] struct {
	Format string `json:"format"`
	State  T      `json:"state"`
}

// Save returns state as an [event.Reply.Replay]. The format names the wire and
// the version of its state.
func Save[T any](format string, state T) json.RawMessage {
	// Marshal escapes raw parts as a log would, so a resumed session sends the same bytes.
	data, _ := json.Marshal(envelope[T]{format, state}) // nil still replays validly
	return data
}

// Load returns the state that [Save] put in a reply, or the zero state if the
// reply is another model's or its format is another.
func Load[T any](format string, reply event.Reply, info model.Info) (state T) {
	var saved envelope[T]
	if reply.Provider != info.Provider || reply.Model != info.Model ||
		json.Unmarshal(reply.Replay, &saved) != nil || saved.Format != format {
		return state
	}
	return saved.State
}
