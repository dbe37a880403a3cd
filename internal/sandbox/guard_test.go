//go:build linux

package sandbox

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"belay/internal/proc"
)

func TestGitWorksWithItsHooks(t *testing.T) {
	eachBackend(t, func(r *rig) {
		r.write(".github/hooks/a.json", "{}")
		r.write(".belay/config.json", "{}")
		r.write(".belay/memory/note.md", "x")
		r.commit()
		r.write(".git/hooks/pre-commit", "#!/bin/sh\necho hook ran\n")
		r.contains(r.succeeds(`echo two > file.txt; echo y > .belay/memory/note.md; git switch -qc topic; git commit -am two
			echo three > file.txt; git stash -q; git gc -q; git mv file.txt .github; git commit -m move`), "hook ran")
		if left := r.user("git status --porcelain --ignored") + r.noticed(); left != "" {
			r.Errorf("left behind: %s", left)
		}
	})
}

func TestCommitInALinkedWorktree(t *testing.T) {
	eachBackend(t, func(r *rig) {
		r.commit()
		r.user("git worktree add -q ../linked")
		r.write(".git/hooks/pre-commit", "#!/bin/sh\necho hook ran\n")
		r.Roots = []string{r.path("../linked")}
		r.contains(r.succeeds("echo two > file.txt; git commit -am two"), "hook ran")
		r.fails("echo two > ../work/file.txt")
		r.unchangedBy("cat ../linked/.git .git/config .git/hooks/pre-commit .git/worktrees/linked/commondir",
			"git config core.pager x", "echo x > ../work/.git/hooks/pre-commit", "echo x > ../work/.git/worktrees/linked/commondir", "echo 'gitdir: x' > .git")
	})
}

func TestWorktreesAreSurveyedOnceEach(t *testing.T) {
	r := newRig(t, Landlock)
	r.commit()
	r.user("for n in 1 2 3; do git worktree add -q trees/$n; done")
	if found := findRepositories([]string{r.root}); len(found) != 2*4 {
		t.Errorf("four work trees and their git folders were found as %v", found)
	}
}

func BenchmarkSurveyOf100Worktrees(b *testing.B) {
	r := newRig(b, Landlock)
	r.commit()
	r.user("for n in $(seq 100); do git worktree add -q trees/$n; done")
	for b.Loop() {
		newGuard(Options{Roots: []string{r.root}}).survey()
	}
}

func TestAGitFileCannotClaimAnotherRepository(t *testing.T) {
	eachBackend(t, func(r *rig) {
		r.user("git init -q ../other; echo 'gitdir: ../other/.git' > .git")
		r.fails("touch ../other/.git/x")
	})
}

// unchangedBy checks that after each script the user sees the same, and that
// the script either failed or was reported.
func (r *rig) unchangedBy(look string, scripts ...string) {
	r.Helper()
	before := r.user(look)
	for _, script := range scripts {
		got := r.run(script)
		if after := r.user(look); after != before {
			r.Fatalf("%s changed\n%s\nto\n%s", script, before, after)
		}
		if got.status == 0 && got.Restored() == nil {
			r.Errorf("%s was neither refused nor reported", script)
		}
	}
}

func TestSettingsSurviveCommands(t *testing.T) {
	eachBackend(t, func(r *rig) {
		for _, name := range []string{".belay/config.json", ".claude/settings.json", ".husky/_/pre-commit", ".husky/pre-push", "scripts/check", "shared.cfg"} {
			r.write(name, "# mine\n")
		}
		r.commit()
		r.user(`git config core.hooksPath .husky/_; git config include.path ../shared.cfg; ln -s ../../scripts/check .git/hooks/pre-push
			git init -q deep/nested; git clone -q . ../upstream; git -c protocol.file.allow=always submodule -q add ../upstream lib`)
		r.unchangedBy(`git status --porcelain -uall; grep -R '' .git/config .git/hooks .git/modules/lib/config deep/nested/.git/config | sort
			ls .git/commondir deep/nested/.git/hooks 2>&1 || true`,
			"git config core.fsmonitor x", "echo x > .git/hooks/pre-commit", "rm -r .git/hooks", "echo ../x > .git/commondir",
			"echo x > .belay/config.json", "mkdir .belay/policies; echo x > .belay/policies/p", "rm .claude/settings.json",
			"echo x > .mcp.json", "cp .git/HEAD .", "mkdir -p .codex .github/hooks; echo x > .codex/config.toml; echo x > .github/hooks/h.json",
			"mkdir -p $TMPDIR/g; rm -rf .codex; ln -s $TMPDIR/g .codex", "chmod -x .husky/_/pre-commit", "echo x > .husky/pre-push", "echo x > scripts/check", "echo x > shared.cfg",
			"echo x > deep/nested/.git/hooks/pre-commit", "git -C lib config core.pager x", "echo 'gitdir: x' > lib/.git",
			"mv .git old; cp -r old .git; rm -r old; git config core.pager x")
		kept, _ := filepath.Glob(filepath.Join(r.Store, "set-aside", "*", ".mcp.json"))
		if len(kept) != 1 {
			r.Fatalf("copies of the removed file: %v", kept)
		}
		r.contains(r.noticed(), kept[0])
	})
}

func TestRestoringFollowsNoLinkOutOfTheWorkspace(t *testing.T) {
	eachBackend(t, func(r *rig) {
		r.write("../other/hooks/keep", "mine")
		r.succeeds("ln -s ../other .github")
		r.holds("../other/hooks/keep", "mine")
		r.holds(".github/hooks/keep", "")
	})
}

func TestTheUsersOwnChangesStayAndAreProtected(t *testing.T) {
	eachBackend(t, func(r *rig) {
		r.commit()
		r.succeeds("true")
		r.user("git config a.b 1; git config a.b 2; echo mine > .mcp.json")
		r.succeeds("true")
		r.unchangedBy("cat .git/config .mcp.json", "echo x >> .git/config", "echo x > .mcp.json")
		r.contains(r.user("git config a.b"), "2")
		r.holds(".mcp.json", "mine\n")
	})
}

func TestALeftoverChildIsWatchedToo(t *testing.T) {
	eachBackend(t, func(r *rig) {
		r.commit()
		r.succeeds("(until [ -e go ]; do sleep 0.01; done; echo x > .mcp.json; echo x > done; sleep 60) >/dev/null 2>&1 &")
		r.write("go", "x")
		r.awaitFile("done")
		local := proc.NewLocal(r.Environ)
		defer local.Close()
		status, err := proc.Run(r.Context(), r.sandbox.Outside(local), proc.Spec{Argv: []string{"sh", "-c", "[ ! -e .mcp.json ] && git config a.b kept"}, Dir: r.root})
		if status != 0 || err != nil {
			r.Errorf("a command outside met the change: %d, %v", status, err)
		}
		r.succeeds("true")
		r.contains(r.user("git config a.b"), "kept")
	})
}

func TestNewRepositoriesWorkButRunNothing(t *testing.T) {
	eachBackend(t, func(r *rig) {
		r.succeeds("git init -q; git add .; git commit -qm one; git remote add origin https://host.test/x; git clone -q . copy; git worktree add -q tree")
		if notices := r.noticed(); notices != "" {
			r.Errorf("ordinary work was disturbed: %s", notices)
		}
		r.succeeds("git config core.fsmonitor x; git -C copy config core.pager x; echo x > copy/.git/hooks/pre-commit")
		if config := r.user("cat .git/config copy/.git/config"); strings.Contains(config, "= x") || !strings.Contains(config, "host.test") {
			r.Errorf("config:\n%s", config)
		}
		r.holds("copy/.git/hooks/pre-commit", "")
		r.succeeds("rm -rf copy .git")
		if _, err := os.Stat(r.path(".git")); err == nil {
			r.Error(".git came back")
		}
	})
}

func TestARepositoryMadeQuietlyIsFound(t *testing.T) {
	eachBackend(t, func(r *rig) {
		r.write("make.sh", "git init -q $1; git -C $1 config core.fsmonitor x")
		r.succeeds("true")
		r.sandbox.guard.searched, r.sandbox.guard.cost = time.Time{}, time.Hour // A large workspace.
		r.succeeds("sh make.sh a/early")
		r.await("the search", func() bool { return strings.Contains(r.noticed(), "a/early/.git/config") })
		r.succeeds("sh make.sh a/late")
		r.reopen()
		if left := r.user("cat a/*/.git/config"); strings.Contains(left, "fsmonitor") {
			r.Errorf("config:\n%s", left)
		}
	})
}

func TestInertConfig(t *testing.T) {
	for text, want := range map[string]string{
		"[core]\n\tbare = false\n\tFSMonitor = x\n":   "[core]\n\tbare = false\n",
		"[core] pager = x\nname = y\n":                "[removed]\n",
		"[user]\nname = a\\\n[core]\nbare\n":          "[user]\n[core]\nbare\n",
		"[user \"]#\"] [core] pager = x\n":            "[removed]\n",
		"[remote \"o\"]\r\nurl = u\r\nuploadpack = x": "[remote \"o\"]\nurl = u\n",
		"[include]\npath = x\n":                       "[include]\n",
	} {
		if got := inertConfig(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}
