// Package share gives the trail to other agents: hooks at the start and end of
// their sessions, the effort skill, and the user's personal instructions.
package share

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"belay/internal/disk"
	"belay/internal/hook"
	"belay/internal/peer"
	"belay/internal/proc"
	"belay/internal/trail"
)

// A Machine is a user's trail and the agents that could share it.
type Machine struct {
	Trail *trail.Trail
	// Env is the user's whole environment, and Dir the working folder.
	Env proc.Env
	Dir string
	// Agents has every agent, present or not.
	Agents []peer.Agent
	// Self is the running program, and Program where its copy for hooks belongs.
	Self, Program string
	// Skill is the text of the effort skill.
	Skill string
}

// Choices are what the user said when installing.
type Choices struct {
	DryRun bool
	// Adopt moves the agents' own instructions into the personal file.
	Adopt   bool
	NoSkill bool
	Skip    []peer.Name
}

func hooks() []peer.Hook {
	return []peer.Hook{
		{Event: hook.SessionStart, Command: "trail context", Seconds: 10},
		{Event: hook.SessionEnd, Command: "trail harvest", Seconds: 3}, // the most that Codex allows
	}
}

func (m Machine) setup(dryRun bool) *peer.Setup {
	return &peer.Setup{Program: m.Program, Backups: filepath.Join(m.Trail.Home, "backups", time.Now().Format("20060102-150405")), DryRun: dryRun}
}

func (m Machine) present(skip []peer.Name) []peer.Agent {
	return slices.DeleteFunc(slices.Clone(m.Agents), func(a peer.Agent) bool { return slices.Contains(skip, a.Name) || !a.Present(m.Env) })
}

// Install wires the trail into each agent that is present. Run again, it changes only what is out of date.
func (m Machine) Install(choices Choices) *peer.Setup {
	s, agents := m.setup(choices.DryRun), m.present(choices.Skip)
	if repos := filepath.Join(m.Trail.Home, "repos"); !choices.DryRun {
		if err := os.MkdirAll(repos, disk.DirMode); err != nil {
			s.Note(peer.Failed, repos, "%v", err)
		}
	}
	m.shareInstructions(s, agents, choices.Adopt)
	if len(agents) == 0 {
		s.Note(peer.Manual, "agents", "none of claude, codex and copilot was found; belay's own sessions need no installing")
		return s
	}
	s.CopyProgram(m.Self)
	if s.Failed() {
		return s
	}
	if m.hasTrailkeep() {
		s.Note(peer.Manual, "trailkeep", "its hooks run too, so agents are told everything twice; run 'trailkeep uninstall', then this again")
	}
	var skills []string
	for _, a := range agents {
		s.AddHooks(a, hooks()...)
		if path := skillPath(a); !choices.NoSkill && !slices.Contains(skills, path) {
			skills = append(skills, path)
			m.addSkill(s, path)
		}
	}
	return s
}

// Uninstall takes back what Install did. Each agent keeps a plain copy of the
// personal instructions, and the trail itself stays.
func (m Machine) Uninstall(dryRun bool) *peer.Setup {
	s := m.setup(dryRun)
	for _, a := range m.Agents {
		if !m.hasTrailkeep() { // which shares the instructions in the same way
			m.unshareInstructions(s, a)
		}
		if path := skillPath(a); isOwnSkill(path) {
			top := filepath.Dir(a.Skills)
			if strings.HasPrefix(path, a.Dir) {
				top = a.Dir
			}
			s.Remove(path, top, "the effort skill")
		}
	}
	s.RemoveHooks(m.Agents, hooks()...)
	return s
}

func (m Machine) hasTrailkeep() bool {
	_, err := os.Stat(filepath.Join(m.Trail.Home, "trailkeep", "bin", "trailkeep"))
	return err == nil
}

// skillMark ends a copy of the skill that belay may replace.
const skillMark = "<!-- managed by belay; delete this line to keep your changes -->"

func skillPath(a peer.Agent) string { return filepath.Join(a.Skills, "effort", "SKILL.md") }

func isOwnSkill(path string) bool {
	text, _ := disk.ReadText(path)
	return strings.Contains(text, skillMark)
}

func (m Machine) addSkill(s *peer.Setup, path string) {
	if _, err := os.Lstat(filepath.Dir(path)); err == nil && !isOwnSkill(path) {
		s.Note(peer.Fine, path, "an effort skill that is not belay's, left alone")
		return
	}
	s.Write(path, m.Skill+"\n"+skillMark+"\n", "the effort skill")
}
