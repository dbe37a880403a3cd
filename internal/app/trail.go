package app

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"belay/internal/agent"
	"belay/internal/event"
	"belay/internal/hook"
	"belay/internal/peer"
	"belay/internal/skill"
	"belay/internal/tool/efforts"
	"belay/internal/trail"
	"belay/internal/trail/share"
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

// wireTrail briefs the model at the start, after compaction and on another
// branch, and logs what its effort file has gained when the session ends.
func (a *Agent) wireTrail() error {
	if a.Options.Guest {
		return nil // the trail is in the user's home, where every guest would share it
	}
	a.Tools.Add(efforts.Tools(a.ownTrail)...)
	warn := func(err error) {
		if err != nil {
			a.Session.Emit(event.Warnf("trail: %v", err))
		}
	}
	// The briefing is not pinned, so compaction drops the old one.
	brief := func(ctx context.Context, t *trail.Trail) {
		if t.InUse() {
			briefing, err := t.Brief(ctx, trail.Reader{Budget: min(t.Budget(), a.resultLimit(ctx))})
			warn(err)
			a.Tell(event.Context{Source: "trail", Text: briefing.Text})
		}
	}
	var begun bool
	var briefedOn string
	a.on(agent.Hooks{Before: func(ctx context.Context, _ event.UserMessage) error {
		t, first := a.ownTrail(), !begun
		if begun = true; !t.InUse() {
			return nil
		}
		name, _ := t.Current(ctx) // the briefing gives any error
		if first {
			warn(t.Begin(ctx))
		} else if name != briefedOn {
			warn(t.Harvest(ctx))
		}
		if first || name != briefedOn || a.told("trail") == "" {
			brief(ctx, t)
		}
		briefedOn = name
		return nil
	}})
	a.afterCompact(func(ctx context.Context) { brief(ctx, a.ownTrail()) })
	a.onClose(func() error {
		if begun {
			warn(a.ownTrail().Harvest(context.Background()))
		}
		return nil
	})
	return nil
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

// BriefPeer returns what another agent is told of t at the start of a session.
func (p *Project) BriefPeer(ctx context.Context, t *trail.Trail) (trail.Briefing, error) {
	reader := trail.Reader{Program: "belay", Budget: t.Budget()}
	if _, err := p.Host.Env.LookPath(reader.Program); err != nil {
		reader.Program, _ = os.Executable()
	}
	return t.Brief(ctx, reader)
}

// TrailHook does the trail's part when another agent starts or ends a session,
// and returns what to print for it, even beside an error.
func (p *Project) TrailHook(ctx context.Context, name peer.Name, moment hook.Event, in hook.Input) ([]byte, error) {
	p.Masker.AddEnv(p.Host.Env)
	session := ""
	if in.SessionID != "" {
		session = string(name) + ":" + in.SessionID
	}
	t := p.openTrail(p.Host.Abs(in.Dir), session, in.TranscriptPath)
	if moment == hook.SessionEnd {
		return nil, t.Harvest(ctx)
	}
	beginErr := t.Begin(ctx)
	if in.Source == "resume" { // it still has what it was told
		return nil, beginErr
	}
	briefing, briefErr := p.BriefPeer(ctx, t)
	reply, err := name.Reply(hook.Specific{Event: moment, AdditionalContext: briefing.Text})
	return reply, errors.Join(beginErr, briefErr, err)
}

// hookProgram returns where the copy of belay that other agents' hooks run belongs.
func (p *Project) hookProgram() string { return hookProgramIn(p.Home) }

func hookProgramIn(home string) string { return filepath.Join(home, "bin", "belay"+programSuffix()) }

func programSuffix() string {
	if os.PathSeparator == '\\' {
		return ".exe"
	}
	return ""
}

// TrailMachine returns all that sharing the trail with other agents needs.
func (p *Project) TrailMachine() (share.Machine, error) {
	if p.Host.UserHome() == "" {
		return share.Machine{}, Usagef("there is no home folder in which to find other agents; set HOME")
	}
	self, selfErr := os.Executable()
	effort, err := skill.Load(skill.Places{}, nil).Get("effort")
	return share.Machine{
		Trail: p.Trail(p.Host.Dir), Env: p.Host.Env, Dir: p.Host.Dir, Agents: peer.All(p.Host.Env, p.Host.UserHome()),
		Self: self, Program: p.hookProgram(), Skill: effort.Text,
	}, errors.Join(selfErr, err)
}
