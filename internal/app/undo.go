package app

import (
	"context"
	"path/filepath"

	"belay/internal/agent"
	"belay/internal/checkpoint"
	"belay/internal/event"
	"belay/internal/tool"
)

func (a *Agent) wireUndo() error {
	a.Keeper = checkpoint.New(checkpoint.Options{
		Dir: filepath.Join(a.Dir, "checkpoints"), Roots: append([]string{a.Root()}, a.Workspace.Added()...),
		Runner: a.Local, Settings: a.Settings.Undo, Sink: a.Session.Emit,
	})
	a.onClose(a.Keeper.Close)
	a.on(agent.Hooks{
		Started: func(_ context.Context, seq int64, message event.UserMessage) {
			a.Keeper.BeginTurn(checkpoint.Turn{Session: a.Session.ID, Seq: seq, Prompt: a.Masker.Mask(message.Text)})
			if a.Gate.Access().Has(tool.Write) {
				a.Keeper.Prepare()
			}
		},
		Ended: func(context.Context, event.TurnEnded) {
			if err := a.Keeper.EndTurn(); err != nil {
				a.Session.Emit(event.Warnf("undo may miss part of this turn: %v", err))
			}
		},
	})
	return nil
}
