// Package peer knows other coding agents: where they keep their settings, what
// they send to a hook and accept from it, and how to give them one.
package peer

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"belay/internal/proc"
)

// A Name is an agent's name, and that of its program.
type Name string

// The agents.
const (
	Claude  Name = "claude"
	Codex   Name = "codex"
	Copilot Name = "copilot"
)

// ParseName reads a name that the user gave.
func ParseName(text string) (Name, error) {
	switch name := Name(strings.ToLower(text)); name {
	case Claude, Codex, Copilot:
		return name, nil
	}
	return "", fmt.Errorf("%q is not an agent that belay knows; give claude, codex or copilot", text)
}

// An Agent is one of them as it is set up for a user.
type Agent struct {
	Name Name
	// Dir holds its settings.
	Dir string
	// Instructions is the file that it reads in every project.
	Instructions string
	// Skills is a folder where it finds skills and belay may add one.
	Skills string
	// HookFile is where belay's hooks go. It is never a file that holds other settings.
	HookFile string
}

// All returns every agent, installed or not, for the user whose home folder is given.
func All(env proc.Env, home string) []Agent {
	claude := cmp.Or(env.Get("CLAUDE_CONFIG_DIR"), filepath.Join(home, ".claude"))
	codex := cmp.Or(env.Get("CODEX_HOME"), filepath.Join(home, ".codex"))
	copilot := cmp.Or(env.Get("COPILOT_HOME"), filepath.Join(home, ".copilot"))
	shared := filepath.Join(home, ".agents")
	return []Agent{
		{Claude, claude, filepath.Join(claude, "CLAUDE.md"), filepath.Join(plugin(claude), "skills"), filepath.Join(plugin(claude), "hooks", "hooks.json")},
		{Codex, codex, filepath.Join(codex, "AGENTS.md"), filepath.Join(shared, "skills"), filepath.Join(codex, "hooks.json")},
		// With a home of its own, Copilot no longer reads the shared skills.
		{Copilot, copilot, filepath.Join(copilot, "copilot-instructions.md"), filepath.Join(cmp.Or(env.Get("COPILOT_HOME"), shared), "skills"), filepath.Join(copilot, "hooks", "belay.json")},
	}
}

// plugin returns the folder of belay's plugin for Claude Code, which loads one
// from among its skills without any entry in its settings.
func plugin(dir string) string { return filepath.Join(dir, "skills", "belay") }

// Present reports whether the agent is on env's PATH or has been used.
func (a Agent) Present(env proc.Env) bool {
	_, missing := env.LookPath(string(a.Name))
	_, unused := os.Stat(a.Dir)
	return missing == nil || unused == nil
}

// Ask returns the command that puts one question to the agent, which changes
// nothing and prints its answer.
func (n Name) Ask(question string) []string {
	switch n {
	case Claude:
		return []string{string(n), "-p", question, "--tools", "", "--no-session-persistence"}
	case Codex:
		return []string{string(n), "exec", "--ephemeral", "--sandbox", "read-only", question}
	}
	return []string{string(n), "-p", question, "--silent", "--no-ask-user"}
}
