package app

import (
	"context"
	"errors"
	"os"

	"belay/internal/hook"
	"belay/internal/peer"
	"belay/internal/skill"
	"belay/internal/trail"
	"belay/internal/trail/share"
)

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

// TrailMachine returns all that sharing the trail with other agents needs.
func (p *Project) TrailMachine() (share.Machine, error) {
	if p.Host.UserHome() == "" {
		return share.Machine{}, errNoUserHome
	}
	self, selfErr := os.Executable()
	effort, err := skill.Load(skill.Places{}, nil).Get("effort")
	return share.Machine{
		Trail: p.Trail(p.Host.Dir), Env: p.Host.Env, Dir: p.Host.Dir, Agents: peer.All(p.Host.Env, p.Host.UserHome()),
		Self: self, Program: hookProgram(p.Home), Skill: effort.Text,
	}, errors.Join(selfErr, err)
}
