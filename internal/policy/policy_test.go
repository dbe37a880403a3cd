package policy

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"belay/internal/disk"
	"belay/internal/hook"
)

func try(t *testing.T, text string) ([]Trial, error) {
	p, err := parse(disk.File{Path: "p.md", Text: text}, Personal, "")
	if err != nil {
		return nil, err
	}
	return new(Guard).Try(t.Context(), p, t.TempDir()), nil
}

func TestEveryBuiltinPassesItsOwnExamples(t *testing.T) {
	for _, p := range Builtins() {
		trials, _ := try(t, p.Text)
		if len(trials) < 2 {
			t.Errorf("%s has %d examples", p.Slug, len(trials))
		}
		for _, trial := range trials {
			if !trial.Passed {
				t.Errorf("%s: %+v", p.Slug, trial)
			}
		}
	}
}

func TestExpressions(t *testing.T) {
	const call = `Bash {"command": "rtk git push; sudo helm -n x upgrade a", "n": 3, "off": false, "type": ["a", {"b": "c"}]}`
	for expression, want := range map[string]string{
		`1 + 2 * 3 - 0.5`:                       "6.5",
		`args["type"] + "a" + "d" - "c"`:        "a, d",
		`args["type"] == "c" + "a"`:             "true",
		`args.off || args.none != ""`:           "false",
		`number(args.n) >= 3 && !(2 < 1)`:       "true",
		`is("push") && is("deploy")`:            "true",
		`is("commit", "edit")`:                  "false",
		`runs("helm upgrade", "helm x a")`:      "helm -n x upgrade a",
		`count(runs("helm -n", "git push -f"))`: "1",
		`glob("a/B.go" + "b.js", "b.go")`:       "a/B.go",
		`glob("a/b" + "b", "./*")`:              "b",
		`ago("read") > 1000000`:                 "true",
	} {
		trials, err := try(t, "```check\nblock: true\nsay: {"+expression+"}\n```\n```examples\nblock: "+call+"\n```")
		if err != nil || trials[0].Said != want {
			t.Errorf("%s gives %v (%v), want %s", expression, trials, err, want)
		}
	}
}

func TestAMistakeIsNamedWithItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"# a\n**Level**: MUST":                                 "p.md:2: Level",
		"**Protects**: ../x":                                   "p.md:1: Protects",
		"**Enforcer**: gone.py":                                "neither a file",
		"**Enforcer**: test_gate\n```settings\nx: 1\n```":      "p.md:3: the built-in enforcer has no setting",
		"\n```check\nblock: true":                              "p.md:2: this ``` fence is not closed",
		"```check\nsay: x\n```":                                "p.md:2: a check has",
		"```check\n\nblock: path > 1\n```":                     "p.md:3: > cannot stand between text and a number",
		"```check\nblock: glob(path, 1)\n```":                  "argument 2 of glob must be text",
		"```check\nblock: glob(path, \"[\")\n```":              "not closed",
		"```check\nblock: match(path, \"(\")\n```":             "missing closing )",
		"```check\nblock: is('edit')\n```":                     "double quotes",
		"```check\nblock: func() {}\n```":                      "an expression has only",
		"```check\nlet path: 1\n```":                           "the name path is taken",
		"```examples\nblock: Edit {} given {\"x\": 1}\n```":    "p.md:2: \"x\" is no fact",
		"\n\n```rules\n- title: a\n  keywords: [b\n- c\n```\n": "p.md:4: the rules",
	} {
		if _, err := try(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestLabelsReadAlikeHoweverTheyAreTyped(t *testing.T) {
	for _, text := range []string{
		"# A\n**Level**: REQUIRED\n**Enforcement Stage**: post-exec\n**Tags**: a, b\n````md\n```check\n**Enabled**: no\n```\n````",
		"\xef\xbb\xbf# A\r\n\r\n- **level:** `required` (always)\r\n- **STAGE:** Post_Exec  \r\n- **tags:** a,b,\r\n",
		"# A\rLevel: Required\rEnforcement stage : post exec\rTags: a, b\r## Why\rEnabled: never\r",
	} {
		p, err := parse(disk.File{Text: disk.Text([]byte(text))}, Personal, "")
		if err != nil || p.Name != "A" || p.Level != Required || p.Stage != PostExec || !p.Enabled || !reflect.DeepEqual(p.Tags, []string{"a", "b"}) {
			t.Errorf("%q: %+v (%v)", text, p, err)
		}
	}
}

func TestABuiltinEnforcerTakesOtherSettings(t *testing.T) {
	trials, err := try(t, "**Enforcer**: artifact-hygiene\n```settings\nartifacts: *.bin\n```\n```examples\n"+
		`block: Write {"file_path": "a.bin"}`+"\n"+`allow: Write {"file_path": "a.png"}`+"\n```")
	if err != nil || !trials[0].Passed || !trials[1].Passed {
		t.Errorf("%+v (%v)", trials, err)
	}
}

func TestADamagedFileIsRefusedOrCanBeRelabelledAndRun(t *testing.T) {
	random, builtins, root := rand.New(rand.NewPCG(8, 8)), Builtins(), t.TempDir()
	for range 600 {
		text := builtins[random.IntN(len(builtins))].Text
		from, at := random.IntN(len(text)), random.IntN(len(text))
		text = text[:at] + text[from:min(from+random.IntN(9), len(text))] + text[min(at+random.IntN(9), len(text)):]
		if _, err := parse(disk.File{Text: text}, Personal, ""); err != nil {
			continue
		}
		text, _ = withLabel(text, LevelLabel, "optional")
		p, err := parse(disk.File{Text: text}, Personal, "")
		if err != nil || p.Level != Optional {
			t.Fatalf("%v in:\n%s", err, text)
		}
		new(Guard).Try(t.Context(), p, root)
	}
}

func TestHistoryOutlivesItsProcessAndATornLine(t *testing.T) {
	root := t.TempDir()
	file := filepath.Join(root, "history")
	for _, name := range []string{"a\tb", "c"} {
		g := &Guard{History: &History{File: file}}
		call := Call{Tool: "Read", Uses: []hook.Use{{Name: "Read", Input: []byte(`{"file_path": "` + strings.ReplaceAll(name, "\t", `\t`) + `"}`)}}, Root: root, Dir: root}
		if err := g.Remember(t.Context(), call, true, nil); err != nil {
			t.Fatal(err)
		}
		data, _ := os.ReadFile(file)
		_ = os.WriteFile(file, append(data, "1\t17"...), 0o600)
	}
	if deeds, err := (&History{File: file}).all(); err != nil || len(deeds) != 2 || filepath.Base(deeds[0].path) != "a\tb" {
		t.Errorf("%v (%v)", deeds, err)
	}
}
