package app

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"belay/internal/agent"
	"belay/internal/event"
	"belay/internal/gate"
	"belay/internal/prompt"
)

// wireInstructions gives the model the instruction files from the root down to
// the working folder at each turn, and a deeper one when a call first touches
// its folder.
func (a *Agent) wireInstructions() error {
	var mu sync.Mutex
	seen := map[string]bool{}
	var visit func(dir string)
	visit = func(dir string) {
		if seen[dir] || !filepath.IsLocal(dir) {
			return
		}
		seen[dir] = true
		visit(path.Dir(dir))
		instructions, err := prompt.Instructions(a.Workspace, dir)
		a.warnOf(err)
		a.Tell(instructions)
	}
	a.on(agent.Hooks{Before: func(context.Context, event.UserMessage) error {
		mu.Lock()
		defer mu.Unlock()
		clear(seen)
		visit(".")
		if dir, err := a.Workspace.Resolve(a.Host.Dir); err == nil {
			visit(dir)
		}
		return nil
	}})
	a.observe(func(_ context.Context, request gate.Request, _ *event.ToolResult) {
		mu.Lock()
		defer mu.Unlock()
		for _, touched := range slices.Concat(request.Effects.Reads, request.Effects.Writes) {
			if info, err := a.Workspace.Stat(touched); err != nil || !info.IsDir() {
				touched = path.Dir(touched)
			}
			visit(touched)
		}
	})
	return nil
}
