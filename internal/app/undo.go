package app

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"

	"belay/internal/agent"
	"belay/internal/checkpoint"
	"belay/internal/event"
	"belay/internal/printable"
	"belay/internal/session"
	"belay/internal/tool"
)

// Checkpoints returns a keeper of this project's checkpoints.
func (p *Project) Checkpoints(sink event.Sink) *checkpoint.Keeper {
	home, err := filepath.EvalSymlinks(p.Home)
	if err != nil {
		home = p.Home
	}
	return checkpoint.New(checkpoint.Options{
		Dir: filepath.Join(p.Dir, "checkpoints"), Home: home,
		Roots: p.Workspace.Roots(), Excludes: p.Workspace.Excludes,
		Runner: p.Local, Settings: p.Settings.Undo, Sink: sink,
	})
}

func (a *Agent) wireUndo() error {
	a.Keeper = a.Checkpoints(a.Session.Emit)
	a.onClose(a.Keeper.Close)
	a.on(agent.Hooks{
		Started: func(_ context.Context, seq int64, message event.UserMessage) {
			a.Keeper.BeginTurn(checkpoint.Turn{Session: a.Session.ID, Seq: seq, Prompt: a.Masker.Mask(message.Text)})
			if a.Gate.Access().Has(tool.Write) {
				a.Keeper.Prepare()
			}
		},
		Ended: func(context.Context, event.TurnEnded) {
			if !a.Options.Interactive { // no turn follows, and a job's last writes belong to this one
				_ = a.Shell.Close()
			}
			a.endUndoTurn()
		},
	})
	return nil
}

func (a *Agent) endUndoTurn() {
	if err := a.Keeper.EndTurn(); err != nil {
		a.Session.Emit(event.Warnf("undo may miss part of this turn: %v", err))
	}
}

// wireMending tells a resumed model what the call that was killed had changed.
func (a *Agent) wireMending() error {
	call, action := a.Dispatcher.Unfinished()
	if action == "" {
		return nil
	}
	var once sync.Once
	a.on(agent.Hooks{Started: func(ctx context.Context, _ int64, _ event.UserMessage) {
		once.Do(func() { a.mend(ctx, call.Tool, action) })
	}})
	return nil
}

func (a *Agent) mend(ctx context.Context, name, action string) {
	const mostNamed = 50
	done, err := a.Keeper.Mend(ctx, action, a.Gate.Access().Has(tool.Write) || a.Gate.Excepted() != nil)
	if err != nil {
		a.Session.Emit(event.Warnf("the interrupted %s call may have left its work half done: %v", name, err))
	}
	if done.Changed == nil {
		return
	}
	text := fmt.Sprintf("The interrupted %s call had changed %s.", name, printable.Some(done.Changed, mostNamed))
	if done.TakenBack {
		text += " That was only a part of it, so it has been taken back: none of the call is applied."
	} else if done.Unchanged != nil {
		text += " It had not reached " + printable.Some(done.Unchanged, mostNamed) + "."
	}
	a.Session.Emit(event.Notef("%s", text))
	a.Tell(event.Context{Source: "interrupted", Text: text})
}

// An UndoRequest is a request for the files, and perhaps for the conversation too.
type UndoRequest struct {
	checkpoint.Request
	// Conversation takes the turns out of their sessions, or for a redo puts them back.
	Conversation bool
}

// Undo carries out a request from outside any session.
func (p *Project) Undo(ctx context.Context, request UndoRequest) (checkpoint.Report, error) {
	return p.undo(ctx, p.Checkpoints(event.Discard), request, nil)
}

// Undo carries out a request between turns, on this session's turns alone. With
// Since, the conversation goes back to that message even if no file has changed.
func (a *Agent) Undo(ctx context.Context, request UndoRequest) (checkpoint.Report, error) {
	a.endUndoTurn() // A child in the background may have acted since the last one.
	request.Session = a.Session.ID
	report, err := a.undo(ctx, a.Keeper, request, a.Session)
	if len(report.Files) > 0 && !request.Preview && !request.Conversation {
		var paths []string
		for _, f := range report.Files {
			paths = append(paths, f.Path)
		}
		a.Session.Emit(event.Context{Source: "undo", Text: "The user ran undo or redo, so these may have changed: " + printable.Excerpt(strings.Join(paths, ", "), 500)})
	}
	return report, err
}

func (p *Project) undo(ctx context.Context, keeper *checkpoint.Keeper, request UndoRequest, open *session.Session) (checkpoint.Report, error) {
	report, err := keeper.Undo(ctx, request.Request)
	if !request.Conversation || request.Preview {
		return report, err
	}
	// points has the message at which each session is cut, or up to which it is restored.
	points := map[string]int64{}
	if request.Since > 0 && (err == nil || errors.Is(err, checkpoint.ErrNothing)) {
		points[request.Session], err = request.Since, nil
	}
	if err != nil || !report.Complete() {
		return report, err
	}
	for _, turn := range report.Turns {
		if _, seen := points[turn.Session]; turn.Session != "" && (request.Redo || !seen) {
			points[turn.Session] = turn.Seq
		}
	}
	for id, seq := range points {
		if failure := p.moveConversation(open, id, seq, request.Redo); failure != nil {
			err = errors.Join(err, fmt.Errorf("the files are done, but not the conversation: %w", failure))
		}
	}
	return report, err
}

func (p *Project) moveConversation(s *session.Session, id string, seq int64, redo bool) (err error) {
	if s == nil {
		if s, _, err = p.Sessions().Resume(id); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, s.Close()) }()
	}
	if redo {
		return s.Return(seq)
	}
	return s.Rewind(seq)
}
