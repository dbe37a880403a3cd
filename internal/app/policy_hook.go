package app

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"belay/internal/disk"
	"belay/internal/git"
	"belay/internal/hook"
	"belay/internal/peer"
	"belay/internal/policy"
	"belay/internal/proc"
	"belay/internal/session"
	"belay/internal/tool/files/patch"
	"belay/internal/trust"
)

// policyDir holds the audit trail and the sessions' histories, for all of a repository's worktrees.
func (p *Project) policyDir() string {
	repo, _ := git.Discover(p.Root())
	if repo.Linked() && repo.MainRoot() != "" {
		return filepath.Join(filepath.Dir(p.Dir), projectKey(repo.MainRoot()), "policy")
	}
	return filepath.Join(p.Dir, "policy")
}

// PolicyGuard returns the guard of one agent's session. Without a session it starts with no history, and keeps none.
func (p *Project) PolicyGuard(agent, id string) *policy.Guard {
	dir := p.policyDir()
	p.Masker.AddEnv(p.Host.Env)
	g := &policy.Guard{
		Set: p.Policies, History: &policy.History{}, Board: p.Board, Admit: p.admitFile, Env: p.Host.Env, UserHome: p.Host.UserHome(),
		Audit: policy.Audit{Dir: filepath.Join(dir, "audit"), Agent: agent, Session: id, Mask: p.Masker.Mask},
		Local: p.Local, Runner: func(policy.Scope) proc.Runner { return p.Local },
		Vital: []string{dir, hookProgram(p.Home), filepath.Join(p.Home, "trust")},
	}
	if id != "" {
		g.History.File = filepath.Join(dir, "history", agent+"-"+session.Fingerprint(id)[:24]+".tsv")
	}
	return g
}

func (p *Project) policyItems() ([]trust.Item, error) { return fileItems(p.Policies.Programs()), nil }

// PolicyHook checks what another agent does at one of its events, and returns
// what to print for it. An error must block the call.
func (p *Project) PolicyHook(ctx context.Context, name peer.Name, in hook.Input) ([]byte, error) {
	policies, err := p.Policies.Enabled()
	if err != nil || policies == nil {
		return nil, err
	}
	g := p.PolicyGuard(string(name), in.SessionID)
	// An agent's settings can switch its hooks off.
	g.Vital = append(g.Vital, filepath.Join(p.Root(), ".claude", "settings.json"), filepath.Join(p.Root(), ".claude", "settings.local.json"), filepath.Join(p.Root(), ".codex"))
	for _, a := range peer.All(p.Host.Env, p.Host.UserHome()) {
		g.Vital = append(g.Vital, a.HookFile, filepath.Join(a.Dir, "settings.json"), filepath.Join(a.Dir, "config.toml"))
	}
	call := policy.Call{Tool: in.ToolName, Root: p.Root(), Dir: p.Host.Abs(in.Dir), Batched: g.History.Busy()}
	if call.Uses, err = peerUses(in, call.Dir); err != nil {
		return nil, err
	}
	var report policy.Report
	switch in.Event {
	case hook.PreToolUse:
		report, err = g.Before(ctx, policies, call)
	case hook.PostToolUse:
		if err = g.Remember(ctx, call, true, nil); err == nil {
			report, err = g.After(ctx, policies, call)
		}
	case hook.Stop:
		report, err = g.Stopping(ctx, policies, call)
	}
	if err != nil {
		return nil, err
	}
	blocks, advice := p.Masker.Mask(report.Said(policy.Required)), p.Masker.Mask(report.Said(policy.Recommended, policy.Optional))
	if in.StopHookActive != nil && *in.StopHookActive {
		blocks, advice = "", paragraph([]string{blocks, advice})
	}
	return name.Object(in.Event, blocks, advice), nil
}

// peerUses returns a call as it is, but a patch as an edit of each of its files.
func peerUses(in hook.Input, dir string) ([]hook.Use, error) {
	if in.ToolName != "apply_patch" {
		return []hook.Use{{Name: in.ToolName, Input: in.ToolInput}}, nil
	}
	input := gjson.ParseBytes(in.ToolInput)
	text := cmp.Or(input.Str, input.Get("command").Str, input.Get("input").Str, input.Get("patch").Str)
	files, err := patch.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("the patch cannot be read: %w", err)
	}
	call := hook.Call{Tool: in.ToolName}
	call.Arguments, _ = json.Marshal(map[string]string{"patch": text})
	for _, file := range files {
		for _, path := range slices.Compact([]string{file.Path, cmp.Or(file.MoveTo, file.Path)}) {
			call.Writes = append(call.Writes, disk.Abs(dir, path))
		}
	}
	return call.Uses(), nil
}

// SetUpPolicyHooks gives the named agents, or else all that are present, the hooks
// that run the policies. With remove it takes them back.
func (p *Project) SetUpPolicyHooks(names []peer.Name, remove, dryRun bool) (*peer.Setup, error) {
	if p.Host.UserHome() == "" {
		return nil, errNoUserHome
	}
	// An agent lets a call through when its hook times out, so the hook outlasts any enforcer.
	const seconds = 900
	hooks := []peer.Hook{
		{Event: hook.PreToolUse, Command: "policy hook", Seconds: seconds},
		{Event: hook.PostToolUse, Command: "policy hook --event PostToolUse", Seconds: seconds},
		{Event: hook.Stop, Command: "policy hook --event Stop", Seconds: seconds},
	}
	s := &peer.Setup{Program: hookProgram(p.Home), Backups: filepath.Join(p.Home, "backups", time.Now().Format("20060102-150405")), DryRun: dryRun}
	agents := peer.All(p.Host.Env, p.Host.UserHome())
	if remove {
		s.RemoveHooks(agents, hooks...)
		return s, nil
	}
	agents = slices.DeleteFunc(agents, func(a peer.Agent) bool {
		return !slices.Contains(names, a.Name) && (names != nil || !a.Present(p.Host.Env))
	})
	if len(agents) == 0 {
		s.Note(peer.Manual, "agents", "none of claude, codex and copilot was found; belay's own sessions need no hook")
		return s, nil
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	s.CopyProgram(self)
	if !s.Failed() {
		for _, a := range agents {
			s.AddHooks(a, hooks...)
		}
	}
	return s, nil
}
