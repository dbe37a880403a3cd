package workspace

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func listed(t testing.TB, w *Workspace, dir string) []string {
	t.Helper()
	entries, err := w.List(t.Context(), dir, func(e Entry) bool { return !e.IsDir() })
	must(t, err)
	var paths []string
	for _, e := range entries {
		paths = append(paths, e.Path)
	}
	return paths
}

func TestWalkOutsideGit(t *testing.T) {
	w := open(t, map[string]string{
		".gitignore": "\uFEFFbuild/**\r\n\r\n*.log\r\n", ".env": "", "a.log": "", "src/b.log": "", "src/b.go": "", "build/deep/out": "",
		"nested/.git/HEAD": "", "nested/own.log": "",
	})
	must(t, os.Symlink("src", w.Abs("link")))
	for dir, want := range map[string]string{
		".": ".gitignore link nested/own.log src/b.go", "src": "src/b.go", "link": "src/b.go", "build/deep": "build/deep/out",
	} {
		if got := strings.Join(listed(t, w, dir), " "); got != want {
			t.Errorf("%s lists %q, want %q", dir, got, want)
		}
	}
}

func TestLinkedWorktreeSharesExcludes(t *testing.T) {
	main := t.TempDir()
	put(t, main, map[string]string{"info/exclude": "skip", "worktrees/w/HEAD": "ref: refs/heads/w\n", "worktrees/w/commondir": "../..\n"})
	w := open(t, map[string]string{".git": "gitdir: " + main + "/worktrees/w\n", "skip": "", "keep": ""})
	if got := listed(t, w, "."); !slices.Equal(got, []string{"keep"}) {
		t.Errorf("listed %v", got)
	}
}

func TestIgnoreRulesAgreeWithGit(t *testing.T) {
	dirs := []string{"", "a/", "b/", "a/b/", "a/b/a/", "b/x.o/"}
	files := map[string]string{}
	for _, dir := range dirs {
		for _, name := range []string{"c", "ab", "c.o", "1.txt", "{a,c}", "#c", "!c", "c d", "été", "[c]"} {
			files[dir+name] = ""
		}
	}
	w := open(t, files)
	w.Excludes = w.Abs(".git/global")
	runGit(t, w, "init", "-q")
	random := rand.New(rand.NewPCG(1, 2))
	for range 50 {
		rules := map[string]string{".git/info/exclude": randomRules(random), ".git/global": randomRules(random)}
		for _, dir := range dirs[:4] {
			rules[dir+".gitignore"] = randomRules(random)
		}
		put(t, w.Root(), rules)
		want := strings.FieldsFunc(runGit(t, w, "ls-files", "-z", "--others", "--exclude-standard"), func(r rune) bool { return r == 0 })
		got := listed(t, w, ".")
		for name := range files {
			if kept := slices.Contains(want, name); slices.Contains(got, name) != kept || w.Ignored(name, false) == kept {
				t.Fatalf("git keeps %s: %v, under the rules %q", name, kept, rules)
			}
		}
	}
}

func randomRules(random *rand.Rand) (rules string) {
	pick := func(options ...string) string { return options[random.IntN(len(options))] }
	for range random.IntN(4) {
		var parts []string
		for range 1 + random.IntN(2) + random.IntN(2) {
			parts = append(parts, pick("a", "b", "c", "*", "**", "**", "*.o", "a*", "?.o", "[a-c]", "[!a]b", "[^b]", "{a,c}", "#c",
				`\#c`, `\!c`, `c\ d`, "été", "[[:digit:]].txt", `\[c]`, "[c", "*b*"))
		}
		rules += pick("", "", "!") + pick("", "", "/") + strings.Join(parts, "/") + pick("", "", "/", "  ") + pick("\n", "\r\n")
	}
	return rules
}

func TestTrackedFilesAreListedThoughARuleIgnoresThem(t *testing.T) {
	for _, format := range [][2]string{{"sha1", "2"}, {"sha1", "4"}, {"sha256", "2"}} {
		w := open(t, map[string]string{
			".gitignore": "*.log\nbuild\n", "a.log": "", "a.log.log": "", "b.log": "", "src/c.log": "", "src/d.log": "",
			"build/deep/kept": "", "build/deep/made": "", "build/made": "", "build.txt": "", "src/build/made": "",
		})
		runGit(t, w, "init", "-q", "--object-format="+format[0])
		runGit(t, w, "add", "-f", "a.log", "build.txt", "build/deep/kept")
		runGit(t, w, "add", "-f", "--intent-to-add", "src/c.log")
		runGit(t, w, "update-index", "--index-version="+format[1])
		for dir, want := range map[string]string{".": ".gitignore a.log build.txt build/deep/kept src/c.log", "src": "src/c.log"} {
			entries, err := w.List(t.Context(), dir, func(e Entry) bool { return !e.IsDir() })
			must(t, err)
			if !slices.EqualFunc(entries, strings.Fields(want), func(e Entry, path string) bool { return e.Path == path }) {
				t.Errorf("%v: %s holds %v, want %s", format, dir, entries, want)
			}
		}
	}
}

func runGit(t *testing.T, w *Workspace, args ...string) string {
	cmd := exec.Command("git", append([]string{"-c", "core.excludesFile=" + w.Excludes}, args...)...)
	cmd.Dir, cmd.Env = w.Root(), []string{"GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.Output()
	must(t, err)
	return string(out)
}
