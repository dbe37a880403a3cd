package acp

import (
	"context"
	"encoding/base64"
	"fmt"
	"strings"
	"sync"

	sdk "github.com/coder/acp-go-sdk"

	"belay/internal/event"
	"belay/internal/session"
)

// A feed turns one session's events into updates. It writes them as they come, so
// a prompt's response follows all of its updates.
type feed struct {
	editor *sdk.AgentSideConnection
	id     sdk.SessionId
	abs    func(path string) string
	// notices is set when the editor shows them apart from the reply.
	notices bool
	// released is closed once the editor knows the session. Until then updates are held.
	released chan struct{}

	mu   sync.Mutex
	held []sdk.SessionUpdate
	live bool
	// streamed is set once the reply under way has come in pieces.
	streamed bool
	// calls are those that have not ended, by the model's id for them.
	calls map[string]*call
}

func newFeed(editor *sdk.AgentSideConnection, abs func(string) string, notices bool) *feed {
	return &feed{editor: editor, abs: abs, notices: notices, released: make(chan struct{}), calls: map[string]*call{}}
}

func (f *feed) release() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.live = true
	f.put(f.held...)
	f.held = nil
	close(f.released)
}

func (f *feed) send(updates ...sdk.SessionUpdate) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.put(updates...)
}

func (f *feed) put(updates ...sdk.SessionUpdate) {
	if !f.live {
		f.held = append(f.held, updates...)
		return
	}
	for _, update := range updates {
		// An editor that is gone also ends the input, and with it the session.
		_ = f.editor.SessionUpdate(context.Background(), sdk.SessionNotification{SessionId: f.id, Update: update})
	}
}

// replay sends the conversation so far, ahead of whatever is held.
func (f *feed) replay(s *session.Session) {
	past := newFeed(f.editor, f.abs, f.notices)
	past.id, past.live = f.id, true
	for e := range s.Events(
		event.UserMessage{}.Kind(), event.Reply{}.Kind(), event.ToolStarted{}.Kind(), event.ToolResult{}.Kind(), event.Todos{}.Kind(), event.TurnEnded{}.Kind(),
	) {
		if message, ok := e.Body.(event.UserMessage); ok {
			past.send(sdk.UpdateUserMessageText(message.Text))
			for _, image := range message.Images {
				past.send(sdk.UpdateUserMessage(imageBlock(image)))
			}
		}
		past.add(e)
	}
	// A session that was killed has calls that never ended.
	past.add(event.Event{Body: event.TurnEnded{}})
}

func (f *feed) add(e event.Event) {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch b := e.Body.(type) {
	case event.ReasoningDelta:
		f.streamed = true
		f.put(sdk.UpdateAgentThoughtText(b.Text))
	case event.TextDelta:
		f.streamed = true
		f.put(sdk.UpdateAgentMessageText(b.Text))
	case event.Retracted:
		if f.streamed {
			f.put(sdk.UpdateAgentMessageText(aside("The reply above broke off, and is withdrawn.")))
		}
		f.streamed = false
	case event.Reply:
		f.reply(b)
	case event.ToolStarted:
		f.start(e.Seq, b)
	case event.ToolOutput:
		f.output(b)
	case event.ChildProgress:
		f.call(b.CallID).output = ""
		f.output(event.ToolOutput{CallID: b.CallID, Text: b.Line()})
	case event.ToolResult:
		f.finish(e.Seq, b)
	case event.TurnEnded:
		f.abandonCalls()
	case event.Todos:
		f.put(planOf(b.Items))
	case event.Notice:
		f.notice(b)
	case event.Compacted:
		f.notice(event.Notef("Earlier steps were compacted to make room."))
	case event.Retrying, event.ModelSwitched:
		f.notice(event.Warnf("%s", b))
	}
}

func (f *feed) reply(r event.Reply) {
	if !f.streamed && r.Reasoning != "" {
		f.put(sdk.UpdateAgentThoughtText(r.Reasoning))
	}
	if !f.streamed && r.Text != "" {
		f.put(sdk.UpdateAgentMessageText(r.Text))
	}
	f.streamed = false
	f.abandonCalls()
	for _, c := range r.Calls {
		f.calls[c.ID] = &call{arguments: c.Arguments}
	}
}

func (f *feed) notice(n event.Notice) {
	if !f.notices {
		f.put(sdk.UpdateAgentMessageText(aside(n.Text)))
		return
	}
	notice := &sdk.SessionUpdateNotice{Severity: sdk.NoticeSeverityInfo, Title: n.Text}
	if n.Warning {
		notice.Severity = sdk.NoticeSeverityWarning
	}
	f.put(sdk.SessionUpdate{Notice: notice})
}

// aside sets belay's own words apart from the model's.
func aside(text string) string {
	return fmt.Sprintf("\n\n%s\n\n", strings.TrimSpace(session.Fence("belay: "+text)))
}

func planOf(todos []event.Todo) sdk.SessionUpdate {
	entries := make([]sdk.PlanEntry, len(todos))
	for i, todo := range todos {
		entries[i] = sdk.PlanEntry{Content: todo.Content, Priority: sdk.PlanEntryPriorityMedium, Status: sdk.PlanEntryStatus(todo.Status)}
	}
	return sdk.UpdatePlan(entries...)
}

func imageBlock(image event.Image) sdk.ContentBlock {
	return sdk.ImageBlock(base64.StdEncoding.EncodeToString(image.Data), image.MediaType)
}
