package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/agent"
	"belay/internal/config"
	"belay/internal/dispatch"
	"belay/internal/event"
	"belay/internal/gate"
	"belay/internal/git"
	"belay/internal/proc"
	"belay/internal/sandbox"
	"belay/internal/secret"
	"belay/internal/tool"
)

func (a *Agent) wireSandbox() (err error) {
	env := a.envWithoutModelKeys()
	options := sandbox.Options{
		Sandbox: a.Settings.Sandbox, Roots: a.Workspace.Roots(), Authorities: a.Router.Authorities,
		Home: a.Home, Store: filepath.Join(a.Dir, "sandbox"), Environ: env,
		Stores: filepath.Join(config.EscapePattern(filepath.Dir(a.Dir)), "*", "sandbox"),
		Locked: a.lockedPaths, Denied: a.Gate.Denied(a.Workspace.Roots()[1:]...), Approve: a.approveHost, Notify: a.Session.Emit,
	}
	if a.Options.Guest {
		a.forGuest(&options)
	}
	if a.sandbox, err = sandbox.New(options); err != nil {
		return UsageError{err}
	}
	a.onClose(a.sandbox.Close)
	a.unconfined = proc.NewLocal(secret.CleanEnv(env, a.Settings.Sandbox.Env...))
	a.onClose(a.unconfined.Close)
	a.Runner = commandRunner{agent: a, gate: a.Gate}
	a.on(agent.Hooks{Started: func(context.Context, int64, event.UserMessage) {
		if a.Gate.Confined() && (a.Options.Interactive || a.Gate.Access().Has(tool.Shell)) {
			go a.Sandboxed()
		}
	}})
	return nil
}

// forGuest keeps the user's belongings, notes and git identity from a guest's commands.
func (a *Agent) forGuest(options *sandbox.Options) {
	options.Hide = slices.Concat(options.Hide, sandbox.Belongings(options.Environ), []string{a.ownTrail().Home})
	options.Read = append(slices.Clip(options.Read), "~/.agents/skills") // they bring scripts
	options.Environ = options.Environ.With("GIT_CONFIG_GLOBAL=" + os.DevNull).With(git.OwnIdentity()...)
}

// Sandboxed reports whether a sandbox is to be had. It waits for it to be set up.
func (a *Agent) Sandboxed() bool { return a.sandbox.Ready() == nil }

// A commandRunner confines each command by what its gate holds at that moment.
type commandRunner struct {
	agent *Agent
	gate  *gate.Gate
	// judged is set when the gate sees every command, and so has asked the user
	// about any for which there is no sandbox. Otherwise such a command fails.
	judged bool
}

func (r commandRunner) Start(ctx context.Context, spec proc.Spec) (proc.Process, error) {
	if !r.gate.Confined() || r.judged && !r.agent.Options.Guest && !r.agent.Sandboxed() {
		return r.agent.sandbox.Outside(r.agent.unconfined).Start(ctx, spec)
	}
	var excepted []string
	for _, path := range r.gate.Excepted() {
		excepted = append(excepted, r.agent.Workspace.Abs(path))
	}
	return r.agent.sandbox.Runner(r.gate.Access().Has(tool.Write), excepted...).Start(ctx, spec)
}

// shellRunner returns the runner for a shell whose commands g judges.
func (a *Agent) shellRunner(g *gate.Gate) proc.Runner {
	return commandRunner{agent: a, gate: g, judged: true}
}

// approveHost puts a running command's connection through the gate.
func (a *Agent) approveHost(ctx context.Context, host sandbox.Host) error {
	if host.Private && a.Options.Guest {
		return errors.New("it is a private address, which only sandbox.hosts in the user's config can grant")
	}
	err := a.Dispatcher.Authorize(ctx, gate.Request{Tool: "network", Effects: tool.Effects{Hosts: []string{host.Name}}, Private: host.Private})
	if denial, denied := errors.AsType[*dispatch.Denial](err); denied {
		return sandbox.Refusal{Reason: denial.Reason, Denial: denial.Denial}
	}
	return err
}

// reconsider offers the user a way round what the sandbox blocked.
func (a *Agent) reconsider(ctx context.Context, command string, failed proc.Process, output string) (again, outside bool) {
	process, sandboxed := failed.(*sandbox.Process)
	if !sandboxed || !a.Options.Interactive || a.Options.Guest {
		return false, false
	}
	block := process.Block(output)
	if block.Reason == "" || block.Decided || process.ReadOnly() {
		return false, false
	}
	const decline, leave = "No", "Run it once outside the sandbox, with your credentials"
	grant := "For this session, " + block.Remedy + ", and run it again"
	choices := []string{decline, leave}
	if block.Remedy != "" {
		choices = slices.Insert(choices, 1, grant)
	}
	answer, err := a.Session.Ask(ctx, event.Question{Text: fmt.Sprintf("%s This command failed:\n%s", block.Reason, command), Choices: choices})
	if err == nil && answer.Text == grant && block.Remedy != "" {
		a.sandbox.Grant(block.Grant)
		return true, false
	}
	return err == nil && answer.Text == leave, true
}

func (a *Agent) checkSandbox(context.Context) (findings []Finding) {
	if !a.Gate.Confined() {
		return []Finding{{"sandbox", Weak, "off, so commands can do all that you can; sandbox.backend or the full profile says so"}}
	}
	protections, err := a.sandbox.Report()
	if err != nil {
		return []Finding{{"sandbox", Weak, err.Error() + ". A session asks before each command, and belay run needs --sandbox off"}}
	}
	for _, p := range protections {
		finding := Finding{strings.TrimSpace("sandbox " + p.Name), Fine, p.Detail}
		if p.Partial {
			finding.Health = Weak
		}
		findings = append(findings, finding)
	}
	return findings
}
