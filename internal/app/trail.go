package app

import (
	"cmp"
	"context"
	"path/filepath"
	"sync"
	"sync/atomic"

	"belay/internal/agent"
	"belay/internal/event"
	"belay/internal/tool/efforts"
	"belay/internal/trail"
)

// Trail returns the trail as a person sees it from the absolute folder dir.
func (p *Project) Trail(dir string) *trail.Trail {
	p.Masker.AddEnv(p.Host.Env)
	return p.openTrail(dir, trail.Manual, "")
}

func (p *Project) openTrail(dir, session, transcript string) *trail.Trail {
	var t *trail.Trail
	// A hook with nothing to mask never searches the work tree. An agent's search has begun already.
	search := sync.OnceFunc(func() { p.Masker.WatchAgain(filepath.Join(p.Dir, "listings"), cmp.Or(t.Root(), p.Root())) })
	t = trail.Open(trail.Options{
		Env: p.Host.Env, UserHome: p.Host.UserHome(), Dir: dir, Runner: p.Local, Session: session, Transcript: transcript,
		Mask: func(text string) string {
			search()
			return p.Masker.AwaitAndMask(text)
		},
	})
	return t
}

// ownTrail looks anew each time, since a session can make the repository or move it.
func (a *Agent) ownTrail() *trail.Trail {
	return a.openTrail(a.Root(), "belay:"+a.Session.ID, a.Sessions().LogPath(a.Session.ID))
}

// lentTrail is the trail for a client's tools. If it uses them, what the effort
// file has gained is logged when the agent closes, since the client may have no hook to do it.
func (a *Agent) lentTrail() func() *trail.Trail {
	var used atomic.Bool
	a.onClose(func() error {
		if !used.Load() {
			return nil
		}
		return a.ownTrail().Harvest(context.Background())
	})
	return func() *trail.Trail {
		used.Store(true)
		return a.ownTrail()
	}
}

// A trailing is what the trail does around the turns of one agent. Its failures are warnings.
type trailing struct {
	*Agent
	begun bool
	// briefedOn is the effort that the model last heard of.
	briefedOn string
}

// wireTrail briefs the model at the start, after compaction and on another
// branch, and logs what its effort file has gained when the session ends.
func (a *Agent) wireTrail() error {
	if a.Options.Guest || a.Options.Disposable {
		return nil // it would leave a folder in the user's home, where every guest would share it
	}
	a.Tools.Add(efforts.Tools(a.ownTrail)...)
	r := &trailing{Agent: a}
	a.on(agent.Hooks{Before: r.before})
	a.afterCompact(func(ctx context.Context) { r.brief(ctx, a.ownTrail()) })
	a.onClose(r.finish)
	return nil
}

func (r *trailing) before(ctx context.Context, _ event.UserMessage) error {
	t, first := r.ownTrail(), !r.begun
	r.begun = true
	if !t.InUse() {
		return nil
	}
	name, _ := t.Current(ctx) // the briefing gives any error
	if first {
		r.warn(t.Begin(ctx))
	} else if name != r.briefedOn {
		r.warn(t.Harvest(ctx))
	}
	if first || name != r.briefedOn || r.told("trail") == "" {
		r.brief(ctx, t)
	}
	r.briefedOn = name
	return nil
}

// brief does not pin the briefing, so compaction drops the old one.
func (r *trailing) brief(ctx context.Context, t *trail.Trail) {
	if t.InUse() {
		briefing, err := t.Brief(ctx, trail.Reader{Budget: min(t.Budget(), r.resultLimit(ctx))})
		r.warn(err)
		r.Tell(event.Context{Source: "trail", Text: briefing.Text})
	}
}

func (r *trailing) finish() error {
	if r.begun {
		r.warn(r.ownTrail().Harvest(context.Background()))
	}
	return nil
}

func (r *trailing) warn(err error) {
	if err != nil {
		r.Session.Emit(event.Warnf("trail: %v", err))
	}
}

// wirePersonal gives the model the instructions that the user shares among agents.
func (a *Agent) wirePersonal() error {
	if a.Options.Guest {
		return nil
	}
	var once sync.Once
	a.on(agent.Hooks{Before: func(context.Context, event.UserMessage) error {
		text, err := a.ownTrail().Personal()
		if err != nil {
			once.Do(func() { a.Session.Emit(event.Warnf("the model is not given your personal instructions: %v", err)) })
		}
		a.Tell(event.Context{Source: "the user's personal instructions", Text: text, Pinned: true})
		return nil
	}})
	return nil
}
