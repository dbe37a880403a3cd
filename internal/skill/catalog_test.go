package skill

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

const builtIns = 29

func writeSkill(t testing.TB, dir, header, body string) {
	t.Helper()
	text := "---\n" + header + "\n---\n" + body
	if err := errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(filepath.Join(dir, fileName), []byte(text), 0o600)); err != nil {
		t.Fatal(err)
	}
}

func admitAll(File) bool { return true }

func TestTheBuiltInSkillsCostLittle(t *testing.T) {
	c := Load(Places{}, nil)
	if len(c.Skills) != builtIns || len(c.Problems) > 0 || len(c.Index()) > 600 {
		t.Errorf("%d skills in %d bytes; problems %v", len(c.Skills), len(c.Index()), c.Problems)
	}
	for _, s := range c.Skills {
		if parsed, err := parse("", s.Text); err != nil || !reflect.DeepEqual(parsed.Header, s.Header) || parsed.Body != s.Body {
			t.Errorf("%s reads differently as YAML: %+v, %v", s.Name, parsed.Header, err)
		}
	}
}

func TestTheIndexKeepsItsBudget(t *testing.T) {
	for count, want := range map[int]string{1: strings.Repeat("é", 500), 30: "é…", 90: "list_skills", 256: "list_skills"} {
		c := &Catalog{}
		for i := range count {
			c.add(Personal, fmt.Sprintf("%040d", i), File{Text: "---\ndescription: " + strings.Repeat("é", 500) + "\n---\n"})
		}
		if index := c.Index(); len(index) > indexBudget || !strings.Contains(index, want) {
			t.Errorf("%d skills take %d bytes: %.200s", count, len(index), index)
		}
	}
}

func TestLimitsAreReported(t *testing.T) {
	home := t.TempDir()
	writeSkill(t, filepath.Join(home, "skills", "0-big"), "description: d", strings.Repeat("x", maxFileBytes))
	for i := range maxFolders + 5 {
		writeSkill(t, filepath.Join(home, "skills", fmt.Sprint("s", i)), "description: d", "")
	}
	c := Load(Places{Home: home}, nil)
	problems := fmt.Sprint(c.Problems)
	if len(c.Skills) != builtIns+maxFolders-1 || len(c.Problems) != 2 || !strings.Contains(problems, "64 KB") || !strings.Contains(problems, "128 folders") {
		t.Errorf("%d skills; %s", len(c.Skills), problems)
	}
}

func TestLinksAreNotFollowed(t *testing.T) {
	root, outside := t.TempDir(), t.TempDir()
	writeSkill(t, filepath.Join(outside, "far"), "description: d", "")
	writeSkill(t, filepath.Join(root, ".agents", "skills", "near"), "description: d", "")
	for link, target := range map[string]string{
		"skills":                      outside,
		".belay/skills/folder":        filepath.Join(outside, "far"),
		".belay/skills/file/SKILL.md": filepath.Join(outside, "far", fileName),
		".agents/skills/near/out":     outside,
		".claude/skills":              "../.agents/skills",
	} {
		link = filepath.Join(root, link)
		if err := errors.Join(os.MkdirAll(filepath.Dir(link), 0o700), os.Symlink(target, link)); err != nil {
			t.Skip("cannot make links:", err)
		}
	}
	c := Load(Places{Workspace: root}, admitAll)
	if len(c.Skills) != builtIns+1 || len(c.Problems) != 3 {
		t.Fatalf("%d skills; problems %v", len(c.Skills), c.Problems)
	}
	if _, err := c.Skills[0].ReadFile("out/far/SKILL.md"); err == nil || c.Skills[0].Files() != nil {
		t.Errorf("a bundled link was followed: %v", c.Skills[0].Files())
	}
}

func TestPersonalSkillsNeedNoTrustInTheHomeFolder(t *testing.T) {
	home := t.TempDir()
	writeSkill(t, filepath.Join(home, ".claude", "skills", "mine"), "description: d", "")
	c := Load(Places{UserHome: home, Workspace: home}, func(File) bool { return false })
	if c.Skills[0].Scope != Personal || len(c.Problems) > 0 {
		t.Errorf("got %v, %v", c.Skills[0], c.Problems)
	}
}

func TestBuiltInCommandsWinAndClashesAreReported(t *testing.T) {
	c := &Catalog{}
	for i, command := range []string{"help", "pr", "/PR", "two words"} {
		c.add(Personal, fmt.Sprint("s", i), File{Text: "---\ndescription: d\ncommand: " + command + "\n---\n"})
	}
	commands, problems := c.Commands([]string{"help"})
	if len(commands) != 1 || commands[0].Name != "s1" || len(problems) != 3 {
		t.Errorf("got %v, %v", commands, problems)
	}
}

func BenchmarkIndexOfTheBuiltInSkills(b *testing.B) {
	places := Places{Home: b.TempDir(), UserHome: b.TempDir(), Workspace: b.TempDir()}
	for b.Loop() {
		Load(places, nil).ForModel().Index()
	}
}
