package app

import (
	"context"
	"path/filepath"

	"belay/internal/board"
	"belay/internal/tool/coordination"
)

// openBoard keeps the board in belay's home, where no sandboxed command can forge a claim.
func (p *Project) openBoard() {
	p.Board = board.New(p.Root(), func(repository string) string {
		return filepath.Join(filepath.Dir(p.Dir), projectKey(repository), "board.db")
	})
}

// BoardName is the name under which the agent holds tasks and paths.
func (a *Agent) BoardName() string {
	if a.child != nil {
		return a.child.parent.BoardName() + "/" + a.Session.ID
	}
	return a.Session.ID
}

func (a *Agent) wireBoard() error {
	a.Tools.Add(coordination.Tools(a.Board, a.BoardName())...)
	if a.child != nil { // or its parent and the next worker would wait for them to expire
		a.onClose(func() error { return a.Board.Leave(context.Background(), a.BoardName()) })
	}
	return nil
}
