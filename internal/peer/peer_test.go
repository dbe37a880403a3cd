package peer

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"belay/internal/disk"
	"belay/internal/hook"
)

func TestInputsComeInOneForm(t *testing.T) {
	for name, data := range map[Name]string{
		Claude:  `{"session_id":"s","cwd":"/w","tool_name":"Write","tool_input":{"content":"x","file_path":"a"}}`,
		Codex:   `{"session_id":"s","transcript_path":null,"cwd":"/w","tool_name":"Write","tool_input":{"content":"x","file_path":"a"}}`,
		Copilot: `{"sessionId":"s","timestamp":1,"cwd":"/w","toolName":"create","toolArgs":"{\"path\":\"a\",\"file_text\":\"x\"}"}`,
	} {
		in, err := name.ParseInput([]byte(data))
		if got := in.SessionID + in.Dir + in.ToolName + strings.TrimSpace(string(in.ToolInput)); err != nil || got != `s/wWrite{"content":"x","file_path":"a"}` {
			t.Errorf("%s: %s, %v", name, got, err)
		}
	}
}

func TestRepliesFitEachAgent(t *testing.T) {
	ask := hook.Specific{Event: hook.PreToolUse, Permission: hook.Ask, PermissionReason: "why"}
	for name, want := range map[Name]string{
		Claude:  `{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"ask","permissionDecisionReason":"why"}}`,
		Codex:   `{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny","permissionDecisionReason":"why"}}`,
		Copilot: `{"permissionDecision":"ask","permissionDecisionReason":"why"}`,
	} {
		if got, err := name.Reply(ask); err != nil || string(got) != want+"\n" {
			t.Errorf("%s: %s, %v", name, got, err)
		}
		if _, err := name.Reply(hook.Specific{AdditionalContext: strings.Repeat("x", contextLimit+1)}); err == nil {
			t.Errorf("%s was given more than it takes", name)
		}
	}
}

func TestHooksOfTwoFeaturesComeAndGoApart(t *testing.T) {
	home := t.TempDir()
	agents, self := All(nil, home), filepath.Join(t.TempDir(), "belay")
	must(t, os.WriteFile(self, []byte("program"), 0o600))
	start, check := Hook{hook.SessionStart, "one start", 5}, Hook{hook.PreToolUse, "two check", 5}
	setup := func(dry bool) *Setup {
		return &Setup{Program: filepath.Join(home, "it's", "bin", "belay"), Backups: t.TempDir(), DryRun: dry}
	}
	install := func(s *Setup, h Hook) (changed bool) {
		s.CopyProgram(self)
		for _, a := range agents {
			s.AddHooks(a, h)
		}
		return slices.ContainsFunc(s.Steps, func(step Step) bool { return step.Status == Changed })
	}
	if !install(setup(true), start) || len(files(home)) > 0 {
		t.Fatalf("a dry run wrote %v", files(home))
	}
	if !install(setup(false), start) || !install(setup(false), check) || install(setup(false), start) {
		t.Fatal("only a new hook is a change")
	}
	s := setup(false)
	s.RemoveHooks(agents, start)
	for _, a := range agents {
		if text, _ := disk.ReadText(a.HookFile); strings.Contains(text, "one start") || !strings.Contains(text, `it's/bin/belay\" two check --for `+string(a.Name)) {
			t.Errorf("%s has:\n%s", a.Name, text)
		}
	}
	if len(files(s.Backups)) != len(agents) || !slices.Contains(files(home), s.Program) {
		t.Errorf("backups %v, files %v", files(s.Backups), files(home))
	}
	if setup(false).RemoveHooks(agents, check); len(files(home)) > 0 {
		t.Errorf("left behind: %v", files(home))
	}
}

func TestAnotherOwnersFileIsLeftAlone(t *testing.T) {
	for _, theirs := range []string{`{"hooks":{"Stop":[]}}`, `{broken`, ``} {
		codex := All(nil, t.TempDir())[1]
		must(t, disk.WriteFile(codex.HookFile, []byte(theirs)))
		s, h := &Setup{Program: "/none/bin/belay", Backups: t.TempDir()}, Hook{hook.SessionStart, "one start", 5}
		s.AddHooks(codex, h)
		s.RemoveHooks([]Agent{codex}, h)
		if text, _ := disk.ReadText(codex.HookFile); text != theirs || !strings.Contains(s.Steps[0].Detail, `"command":"/none/bin/belay one start --for codex"`) {
			t.Errorf("%q became %q: %v", theirs, text, s.Steps)
		}
	}
}

func files(dir string) (paths []string) {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			paths = append(paths, path)
		}
		return nil
	})
	return paths
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
