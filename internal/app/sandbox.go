package app

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/agent"
	"belay/internal/event"
	"belay/internal/gate"
	"belay/internal/proc"
	"belay/internal/sandbox"
	"belay/internal/secret"
	"belay/internal/tool"
)

func (a *Agent) wireSandbox() (err error) {
	settings := a.Settings.Sandbox
	if settings.Backend == "off" {
		settings.Backend = ""
	}
	a.sandbox, err = sandbox.New(sandbox.Options{
		Sandbox: settings, Roots: append([]string{a.Root()}, a.Workspace.Added()...),
		Home: a.Home, Store: filepath.Join(a.Dir, "sandbox"), Environ: a.envWithoutModelKeys(),
		Approve: a.approveHost, Notify: a.Session.Emit,
	})
	if err != nil {
		return UsageError{err}
	}
	local := proc.NewLocal(secret.CleanEnv(a.envWithoutModelKeys(), settings.Env...))
	a.Runner = profileRunner{a.Gate, a.sandbox.Runner(a.commandsMayWrite), a.sandbox.Outside(local)}
	a.onClose(local.Close)
	a.onClose(a.sandbox.Close)
	a.on(agent.Hooks{Started: func(context.Context, int64, event.UserMessage) {
		if a.Options.Interactive || a.Options.Access.Has(tool.Shell) || a.Settings.Permissions.Profile == "workspace" {
			go a.Sandboxed()
		}
	}})
	return nil
}

func (a *Agent) sandboxOff() bool { return !a.Gate.Confined() }

// A profileRunner starts each process where the profile and mode of the moment put it.
type profileRunner struct {
	gate             *gate.Gate
	confined, direct proc.Runner
}

func (r profileRunner) Start(ctx context.Context, spec proc.Spec) (proc.Process, error) {
	if r.gate.Confined() {
		return r.confined.Start(ctx, spec)
	}
	return r.direct.Start(ctx, spec)
}

// Sandboxed reports whether commands run in a sandbox. It waits for that to be set up.
func (a *Agent) Sandboxed() bool { return !a.sandboxOff() && a.sandbox.Ready() == nil }

func (a *Agent) commandsMayWrite() bool { return a.Gate.Access().Has(tool.Write) }

// approveHost puts a running command's connection through the gate. Leave to
// use the network is not leave to reach this machine or its neighbours.
func (a *Agent) approveHost(ctx context.Context, host sandbox.Host) error {
	if host.Private && a.Gate.Access().Has(tool.Network) {
		return errors.New("it is a private address, which only sandbox.hosts in the user's config can grant")
	}
	return a.Dispatcher.Authorize(ctx, gate.Request{Tool: "run_shell", Effects: tool.Effects{Hosts: []string{host.Name}}})
}

// reconsider offers the user a way round what the sandbox blocked.
func (a *Agent) reconsider(ctx context.Context, command string, failed proc.Process, output string) (again, outside bool) {
	process, sandboxed := failed.(*sandbox.Process)
	if !sandboxed || !a.Options.Interactive {
		return false, false
	}
	block := process.Block(output)
	if block.Reason == "" || block.Decided || !a.commandsMayWrite() {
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
	if a.sandboxOff() {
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
