package acp

import (
	"context"
	"errors"
	"sync"

	sdk "github.com/coder/acp-go-sdk"

	"belay/internal/app"
	"belay/internal/event"
	"belay/internal/model"
	"belay/internal/session"
)

// A thread is a session that the editor has open.
type thread struct {
	agent  *app.Agent
	editor *sdk.AgentSideConnection
	feed   *feed
	// forms is set when the editor can put a question to the user.
	forms  bool
	models []model.Info

	// alive ends when the thread closes.
	alive context.Context
	end   context.CancelFunc
	// working is held by the prompt that runs.
	working sync.Mutex
	// withdraw ends the request for the session's open question. Only receive uses it.
	withdraw context.CancelFunc
}

func startThread(ctx context.Context, p *app.Project, id sdk.SessionId, editor *sdk.AgentSideConnection, offers sdk.ClientCapabilities) (_ *thread, err error) {
	if id != "" {
		// One from another workspace would go on in a copy, under an id that the editor cannot learn.
		if _, err := find(session.Stores{p.Sessions()}, id); err != nil {
			return nil, err
		}
	}
	t := &thread{editor: editor, withdraw: func() {}, forms: offers.Elicitation != nil && offers.Elicitation.Form != nil}
	t.feed = newFeed(editor, p.Workspace.Abs, offers.Session != nil && offers.Session.Notices != nil)
	t.alive, t.end = context.WithCancel(context.WithoutCancel(ctx))
	if t.agent, err = p.Start(app.Start{Continue: string(id), Receive: t.receive}); err != nil {
		return nil, err
	}
	t.feed.id = sdk.SessionId(t.agent.Session.ID)
	// Only the model in use must be known; the others are a convenience.
	if t.models, err = t.agent.ModelChoices(ctx); len(t.models) == 0 {
		t.end()
		return nil, errors.Join(err, t.agent.Close())
	}
	t.feed.send(t.commandList())
	return t, nil
}

func (t *thread) close() error {
	t.end()
	t.working.Lock()
	defer t.working.Unlock()
	return errors.Join(t.agent.Close(), t.agent.Project.Close())
}

func (t *thread) receive(e event.Event) {
	switch b := e.Body.(type) {
	case event.Question:
		var ctx context.Context
		ctx, t.withdraw = context.WithCancel(t.alive)
		go t.answer(ctx, b, t.feed.subject(e.Seq, b))
	case event.Answer:
		t.withdraw()
	}
	t.feed.add(e)
}

func (s *server) Prompt(ctx context.Context, request sdk.PromptRequest) (sdk.PromptResponse, error) {
	t, err := s.thread(request.SessionId)
	if err != nil {
		return sdk.PromptResponse{}, refusal(err)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(t.alive, cancel)()
	<-t.feed.released
	t.working.Lock()
	defer t.working.Unlock()
	stop, err := t.work(ctx, request.Prompt)
	if ctx.Err() != nil || errors.Is(err, context.Canceled) {
		stop, err = sdk.StopReasonCancelled, nil
	}
	return sdk.PromptResponse{StopReason: stop}, refusal(err)
}

func (t *thread) work(ctx context.Context, blocks []sdk.ContentBlock) (sdk.StopReason, error) {
	message, err := messageOf(blocks)
	if err = errors.Join(err, ctx.Err(), t.alive.Err()); err != nil {
		return "", err
	}
	if done, err := t.command(ctx, &message); done || err != nil {
		return sdk.StopReasonEndTurn, err
	}
	end, err := t.agent.Converse(ctx, message, func() (bool, error) { return t.approvePlan(ctx) })
	if err != nil {
		return "", err
	}
	last, _ := session.Latest[event.Reply](t.agent.Session)
	t.reportUsage(ctx, last.Usage)
	switch {
	case end.Outcome == event.Cancelled:
		return sdk.StopReasonCancelled, nil
	case end.Outcome == event.Limited:
		t.feed.add(event.Event{Body: event.Warnf("%s", end.Reason)})
		return sdk.StopReasonMaxTurnRequests, nil
	case end.Outcome == event.Failed:
		return "", errors.New(end.Reason)
	case last.Stop == event.StopLength:
		return sdk.StopReasonMaxTokens, nil
	}
	return sdk.StopReasonEndTurn, nil
}

func (t *thread) reportUsage(ctx context.Context, last event.Usage) {
	info, err := t.agent.ModelInfo(ctx)
	if err != nil || last.Input == 0 {
		return
	}
	update := &sdk.SessionUsageUpdate{Used: int64(last.Input + last.Output), Size: int64(info.Window)}
	if total := t.agent.Session.Usage(); !total.Unpriced {
		update.Cost = &sdk.Cost{Amount: total.Cost, Currency: "USD"}
	}
	t.feed.send(sdk.SessionUpdate{UsageUpdate: update})
}
