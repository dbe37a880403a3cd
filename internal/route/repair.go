package route

import (
	"context"
	"hash/crc32"
	"net/http"
	"slices"
	"strings"

	"belay/internal/event"
	"belay/internal/model"
)

const imageNote = "[An image was left out here: the model could not take it.]"

// refusals remembers the parts of a history that a model would not take, by
// checksum, so that later requests leave them out before they fail.
type refusals struct {
	sums   map[uint32]bool
	rounds int
	// all is set once the model seems to refuse every part of the kind.
	all bool
}

func (r *refusals) has(part []byte) bool {
	return r.all || len(r.sums) > 0 && r.sums[crc32.ChecksumIEEE(part)]
}

// add records one refusal. One bad part should not bar the later ones, but a
// model that nobody vouches for is not asked a third time.
func (r *refusals) add(parts [][]byte, vouchedFor bool) {
	if r.sums == nil {
		r.sums = map[uint32]bool{}
	}
	known := len(r.sums)
	for _, part := range parts {
		r.sums[crc32.ChecksumIEEE(part)] = true
	}
	if len(r.sums) > known {
		r.rounds++
	}
	r.all = r.rounds > 1 && !vouchedFor
}

// repair learns from a refusal of req, and reports whether it is worth sending again.
func (m *member) repair(failure model.Failure, req model.Request, sink event.Sink) bool {
	notice := m.learn(failure, req)
	if notice != "" {
		sink(event.Warnf("%s %s", m, notice))
	}
	return notice != ""
}

// askWithoutImages finds out whether a refusal that names no cause is about the
// images, which would otherwise fail every later turn too. They are given up
// only if the request passes without them.
func (x *exchange) askWithoutImages(ctx context.Context, m *member, req model.Request, failure *model.Error, attempt int) (event.Reply, bool) {
	unexplained := failure.Failure == model.Invalid || failure.Status == http.StatusRequestEntityTooLarge
	if !unexplained || !slices.ContainsFunc(m.withoutRefused(req).Messages, func(m *model.Message) bool { return len(m.Images) > 0 }) {
		return event.Reply{}, false
	}
	trial := req
	trial.Messages = slices.Clone(req.Messages)
	for i, message := range req.Messages {
		trial.Messages[i] = withImages(message, nil)
	}
	reply, err := x.attempt(ctx, m, trial, attempt)
	if err != nil {
		x.retract()
		return reply, false
	}
	m.repair(model.BadImage, req, x.sink)
	return reply, true
}

func (m *member) learn(failure model.Failure, req model.Request) (notice string) {
	var images, thoughts [][]byte
	for _, message := range req.Messages {
		for _, image := range message.Images {
			images = append(images, image.Data)
		}
		if thought := thoughtOf(message); len(thought) > 0 {
			thoughts = append(thoughts, thought)
		}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case failure == model.BadImage && len(images) > 0:
		m.images.add(images, m.catalogued)
		return "refused an image; sending a note in its place"
	case failure == model.BadReasoning && len(thoughts) > 0:
		m.reasoning.add(thoughts, m.catalogued)
		return "refused its earlier reasoning; sending the conversation without it"
	case failure == model.NoTools && m.mayUseTextTools(req):
		m.textTools = true
		return "has no native tool calls; using the text protocol (set \"textTools\" for this model to skip the first try)"
	}
	return ""
}

// mayUseTextTools reports whether req is one to send again with its tools described as text.
func (m *member) mayUseTextTools(req model.Request) bool {
	return len(req.Tools) > 0 && !m.settings.TextTools && !req.Controls.MustCall && !req.Controls.OneCall
}

// thoughtOf returns the reasoning that a message would be sent with.
func thoughtOf(message *model.Message) []byte {
	switch {
	case message.Reply == nil:
		return nil
	case len(message.Reply.Replay) > 0:
		return message.Reply.Replay
	}
	return []byte(message.Reply.Reasoning)
}

// withoutRefused returns req without what the member is known to refuse.
func (m *member) withoutRefused(req model.Request) model.Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.images.rounds == 0 && m.reasoning.rounds == 0 {
		return req
	}
	req.Messages = slices.Clone(req.Messages)
	for i, message := range req.Messages {
		req.Messages[i] = m.mend(message)
	}
	return req
}

// mend returns the message itself when it needs no change, so that its
// encoding is reused.
func (m *member) mend(message *model.Message) *model.Message {
	if thought := thoughtOf(message); len(thought) > 0 && m.reasoning.has(thought) {
		reply := *message.Reply
		reply.Replay, reply.Reasoning = nil, ""
		return &model.Message{Role: message.Role, Text: message.Text, Reply: &reply}
	}
	return withImages(message, slices.DeleteFunc(slices.Clone(message.Images), func(image event.Image) bool { return m.images.has(image.Data) }))
}

// withImages returns the message with the kept images, and a note for any others.
func withImages(message *model.Message, kept []event.Image) *model.Message {
	if len(kept) == len(message.Images) {
		return message
	}
	return &model.Message{
		Role: message.Role, Text: strings.TrimLeft(message.Text+"\n"+imageNote, "\n"), Images: kept,
		CallID: message.CallID, ToolName: message.ToolName, Failed: message.Failed,
	}
}
