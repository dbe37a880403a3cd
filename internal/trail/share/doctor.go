package share

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/disk"
	"belay/internal/git"
	"belay/internal/peer"
	"belay/internal/trail"
)

const (
	// longInstructions is the length in lines past which models follow a file less well.
	longInstructions = 200
	// codexInstructions is how many bytes of a project's instructions Codex reads.
	codexInstructions = 32 << 10
	maxInstructions   = 4 << 20
)

// Doctor checks the installation, and the repository's instructions and trail.
// It changes nothing. g runs git at the top of the work tree.
func (m Machine) Doctor(ctx context.Context, g git.Git) *peer.Setup {
	s := m.Install(Choices{DryRun: true})
	for i, step := range s.Steps {
		if step.Status != peer.Changed {
			continue
		}
		s.Steps[i].Status, s.Steps[i].Detail = peer.Failed, "run 'belay trail install' to "+step.Detail
		if _, err := os.Stat(m.Program); err == nil && step.Subject == m.Program || filepath.Base(step.Subject) == "SKILL.md" || step.Subject == m.Trail.PersonalPath() {
			s.Steps[i].Status = peer.Manual // hooks work without these
		}
	}
	for _, a := range m.present(nil) {
		if override := filepath.Join(a.Dir, "AGENTS.override.md"); a.Name == peer.Codex && strings.TrimSpace(read(override)) != "" {
			s.Note(peer.Manual, override, "Codex reads this in place of your personal instructions; move its text there")
		}
	}
	m.checkInstructions(s, m.Trail.PersonalPath())
	if m.Trail.Root() != "" {
		m.checkRepository(s)
		m.checkTrail(ctx, s, g)
	}
	return s
}

// read returns "" for a file that is missing, or that no agent could use.
func read(path string) string {
	text, _ := disk.ReadBounded(path, maxInstructions)
	return text
}

func (m Machine) checkInstructions(s *peer.Setup, path string) {
	text := read(path)
	if lines := strings.Count(text, "\n"); lines > longInstructions {
		s.Note(peer.Manual, path, "%d lines; keep it under %d, and move procedures into skills", lines, longInstructions)
	}
	for _, imported := range imports(text) {
		if _, err := os.Stat(disk.Typed(m.Env.Get("HOME"), filepath.Dir(path), imported)); err != nil {
			s.Note(peer.Manual, path, "@%s looks like an import, and there is no such file", imported)
		}
	}
}

// checkRepository looks at the instructions from the working folder up to the top.
func (m Machine) checkRepository(s *peer.Setup) {
	var hiders []string
	total, imported := 0, false
	dir, _ := filepath.EvalSymlinks(m.Dir)
	for ; len(dir) >= len(m.Trail.Root()); dir = filepath.Dir(dir) {
		shared := filepath.Join(dir, "AGENTS.md")
		m.checkInstructions(s, shared)
		if override := read(filepath.Join(dir, "AGENTS.override.md")); override != "" {
			total += len(override)
		} else {
			total += len(read(shared))
		}
		for _, name := range []string{"CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"} {
			if path := filepath.Join(dir, name); read(path) != "" {
				m.checkInstructions(s, path)
				hiders = append(hiders, path)
				imported = imported || disk.Same(path, shared) || slices.ContainsFunc(imports(read(path)), func(p string) bool { return filepath.Base(p) == "AGENTS.md" })
			}
		}
		if dir == filepath.Dir(dir) {
			break
		}
	}
	if total > 0 && len(hiders) > 0 && !imported {
		s.Note(peer.Manual, hiders[0], "while it exists Claude Code does not read AGENTS.md; add the line @AGENTS.md")
	}
	if total > codexInstructions {
		s.Note(peer.Failed, "AGENTS.md", "%d bytes apply here, and Codex drops all past %d; shorten them", total, codexInstructions)
	} else if total > 0 {
		s.Note(peer.Fine, "AGENTS.md", "%d bytes apply here, of the %d that Codex reads", total, codexInstructions)
	}
}

func (m Machine) checkTrail(ctx context.Context, s *peer.Setup, g git.Git) {
	t := m.Trail
	if listed, _ := g.Run(ctx, "ls-files", "--cached", "--others", "--exclude-standard", "--", trail.FolderName); listed != "" {
		s.Note(peer.Failed, trail.FolderName, "git tracks it or would; put the line * in its .gitignore, and 'git rm -r --cached' it")
	}
	briefing, err := t.Brief(ctx, trail.Reader{Program: m.Program, Budget: t.Budget()})
	if err != nil {
		s.Note(peer.Failed, t.Key(ctx), "%v", err)
		return
	}
	for _, path := range briefing.Omitted {
		s.Note(peer.Manual, path, "too long for a session's start, so agents get only its path; shorten it")
	}
	s.Note(peer.Fine, t.Key(ctx), "a session starts with %d bytes of at most %d; see 'belay trail show'", len(briefing.Text), t.Budget())
}
