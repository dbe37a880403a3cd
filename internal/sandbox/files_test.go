//go:build linux

package sandbox

import (
	"os"
	"slices"
	"strings"
	"testing"

	"belay/internal/config"
)

func TestOnlyTheWorkspaceAndTempAreWritable(t *testing.T) {
	eachBackend(t, func(r *rig) {
		r.write("../added/keep", "x")
		r.Roots = append(r.Roots, r.path("../added"))
		r.succeeds(`echo two > file.txt; mkdir sub; echo x > ../added/new; echo t > $TMPDIR/t; echo x > /dev/null; echo x > /dev/stderr`)
		r.holds("file.txt", "two\n")
		r.holds("../added/new", "x\n")
		r.contains(r.succeeds("cat $TMPDIR/t"), "t")
		for _, script := range []string{"echo hi > ../x", "touch ~/x", "ln -s .. up; echo hi > up/x", "mv file.txt ..", "rm ~/.gitconfig"} {
			r.contains(r.fails(script).Reason, "does not let commands write")
		}
		r.holds("../x", "")
		r.holds("../home/x", "")
		temp := r.sandbox.helper.temp
		r.reopen()
		if stampOf(temp).exists() {
			r.Errorf("%s is left behind", temp)
		}
	})
}

func TestABlockedWriteOffersANarrowGrant(t *testing.T) {
	eachBackend(t, func(r *rig) {
		r.write("../home/.tool/state", "x")
		if block := r.fails("touch ~/x"); block.Remedy != "" {
			r.Errorf("the whole home is on offer: %+v", block)
		}
		block := r.fails("mkdir -p ~/.tool/a/b")
		if !slices.Equal(block.Grant.Write, []string{r.home + "/.tool"}) {
			r.Fatalf("got %+v", block)
		}
		r.sandbox.Grant(block.Grant)
		r.succeeds("mkdir -p ~/.tool/a/b")
		r.fails("touch ~/x")
		for _, script := range []string{"cat missing", "echo 'FAIL: want 1'; false", "cat ~/.nothing"} {
			if block := r.fails(script); block.Reason != "" {
				r.Errorf("%s is blamed on the sandbox: %s", script, block.Reason)
			}
		}
	})
}

func TestTheWorkspaceFollowsWhatTheSessionHolds(t *testing.T) {
	eachBackend(t, func(r *rig) {
		job := r.start(r.Context(), "until [ -e $TMPDIR/go ]; do sleep 0.01; done; echo alive > job.txt", nil)
		r.writable = false
		r.contains(r.fails("echo two > file.txt").Reason, "read-only to commands")
		r.holds("file.txt", "one\n")
		r.sandbox.Grant(config.Sandbox{})
		r.succeeds("cat file.txt; touch $TMPDIR/go")
		if status, err := job.Wait(); status != 0 || err != nil {
			r.Fatalf("the job ended with %d, %v", status, err)
		}
		r.holds("job.txt", "alive\n")
		r.writable = true
		r.succeeds("echo two > file.txt")
	})
}

func TestCredentialsAreHidden(t *testing.T) {
	eachBackend(t, func(r *rig) {
		secrets := []string{".ssh/id_ed25519", ".aws/credentials", ".netrc", ".belay/auth.json", ".config/gh/hosts.yml", "diary", "dotfiles/kube/config"}
		for _, name := range secrets {
			r.write("../home/"+name, "made-up secret")
		}
		r.user("ln -s dotfiles/kube ~/.kube")
		r.write("../home/.config/tool.toml", "ordinary")
		r.write("../home/.aws/config", "region")
		r.write("../home/.npmrc", "registry=https://registry.test/\r\n//registry.test/:_authToken=made-up secret\r\n")
		r.Hide, r.Read, r.Env = []string{"~/diary"}, []string{"~/.aws/config"}, []string{"KEPT_TOKEN"}
		r.Environ = r.Environ.With("SOME_API_KEY=made-up secret", "KEPT_TOKEN=wanted")
		r.succeeds("true")
		r.user("echo made-up secret > ~/.pgpass; echo made-up secret > ~/new; mv ~/new ~/.netrc")
		seen := r.succeeds("cd; cat .npmrc .pgpass .config/tool.toml .aws/config $npm_config_userconfig " + strings.Join(secrets, " ") + " || true; env")
		if strings.Contains(seen, "made-up secret") {
			r.Errorf("a secret shows:\n%s", seen)
		}
		for _, want := range []string{"ordinary", "region", "registry=https://registry.test/", "KEPT_TOKEN=wanted"} {
			r.contains(seen, want)
		}
		r.contains(r.fails("cat ~/.ssh/id_ed25519").Reason, "hides")
	})
}

func TestAWorkspaceInsideBelaysHome(t *testing.T) {
	eachBackend(t, func(r *rig) {
		r.write("../home/.belay/worktrees/a/file", "x")
		r.write("../home/.belay/auth.json", "{}")
		r.Roots = []string{r.path("../home/.belay/worktrees/a")}
		r.succeeds("cat file > copy")
		r.fails("cat ../../auth.json")
	})
}

func TestTheHomeAsWorkspace(t *testing.T) {
	eachBackend(t, func(r *rig) {
		r.write("../home/.config/gh/hosts.yml", "made-up secret")
		r.Roots = []string{r.home}
		if r.runner(); r.is(Landlock) {
			r.contains(r.sandbox.Ready().Error(), "cannot be hidden")
			return
		}
		r.succeeds("touch notes")
		for _, script := range []string{"cat .config/gh/hosts.yml", "mv .config shown", "echo x >> .gitconfig", "ls .belay/project/dev"} {
			r.fails(script)
		}
	})
}

func TestCommandsCannotLiftTheSandbox(t *testing.T) {
	eachBackend(t, func(r *rig) {
		r.write("../home/.ssh/key", "made-up secret")
		r.contains(r.succeeds("cat /proc/self/status"), "NoNewPrivs:\t1")
		if os.Geteuid() != 0 {
			r.contains(r.succeeds("cat /proc/self/status"), "CapEff:\t0000000000000000")
		}
		r.fails("$SELF probe unmount ~/.ssh")
		r.fails("cat /proc/$PPID/root$HOME/.ssh/key")
		r.run("kill $PPID")
		r.fails("cat ~/.ssh/key")
	})
}

func TestRootWorksInAnotherUsersCheckout(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("needs root")
	}
	eachBackend(t, func(r *rig) {
		r.user("chown -R 1234:1234 .; chmod 700 .")
		r.succeeds("echo two >> file.txt; chmod 600 file.txt; mkdir new")
		r.holds("file.txt", "one\ntwo\n")
	})
}

func TestADeniedPathIsSealedAndGitDoesNotTakeItForDeleted(t *testing.T) {
	eachBackend(t, func(r *rig) {
		for _, name := range []string{"../home/diary", "deep/private/plan", "granted", "key"} {
			r.write(name, "needle\n")
		}
		r.commit()
		r.Read = []string{"granted"}
		denied := []string{r.path("../home/diary"), r.path("deep/private"), r.path("granted")}
		r.Denied = func() []string { return denied }
		r.succeeds("! grep -s needle ~/diary; grep needle granted")
		if r.is(Landlock) {
			if len(r.notices) != 1 || !strings.Contains(r.notices[0], "cannot hide") {
				r.Errorf("the user was told %q", r.notices)
			}
			return
		}
		r.succeeds("echo two >file.txt; git add -A; git commit -qam next")
		r.user(`test "$(git show --format= --name-only)" = file.txt`)
		denied = append(denied, r.path("key"))
		for _, script := range []string{"grep -r needle deep", "cat key", "echo lost >key", "git commit -am lost"} {
			if got := r.run(script); got.status == 0 || strings.Contains(got.output, "needle") || !strings.Contains(got.Blocked(got.output), "A rule") {
				r.Errorf("%s: status %d: %s", script, got.status, got.output)
			}
		}
		r.succeeds("! mv deep moved")
	})
}
