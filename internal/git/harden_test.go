//go:build unix

package git

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// sprung reports whether $TRAP has run since the last call.
func (f fixture) sprung() bool { return os.Remove(filepath.Join(f.home, "sprung")) == nil }

func TestNoRepositorySettingRunsAProgram(t *testing.T) {
	const (
		filtered = `echo '* filter=x diff=x merge=x' >.gitattributes; echo two >a; touch -t 200101010000 a; `
		signed   = `git cat-file commit HEAD | awk '1; /^committer/ {print "gpgsig -----BEGIN PGP SIGNATURE-----\n x"}' |
			git hash-object -t commit -w --stdin | xargs git update-ref HEAD; `
		submodule = `git init -q sub; (cd sub; echo one >a; git add a; git commit -qm first); git add sub; git commit -qm sub
			git config -f .gitmodules submodule.sub.path sub; git config -f .gitmodules submodule.sub.ignore none
			cd sub; ` + filtered
	)
	for name, c := range map[string]struct{ setup, command string }{
		"fsmonitor":     {`git config core.fsmonitor $TRAP`, "status"},
		"hook":          {`mkdir .git/hooks; cp $TRAP .git/hooks/pre-commit`, "commit --allow-empty -m x"},
		"hooks path":    {`mkdir h; cp $TRAP h/reference-transaction; git config core.hooksPath h`, "update-ref refs/heads/x HEAD"},
		"clean":         {filtered + `git config filter.x.clean $TRAP; git config filter.x.required true`, "status"},
		"clean in diff": {filtered + `git config filter.x.clean $TRAP`, "diff"},
		"smudge":        {filtered + `git config filter.x.smudge $TRAP`, "checkout -- a"},
		"process":       {filtered + `git config filter.x.process $TRAP`, "add a"},
		"odd name":      {filtered + `echo "* filter=A=b.'c" >.gitattributes; git config "filter.A=b.'c.clean" $TRAP`, "status"},
		"textconv":      {filtered + `git config diff.x.textconv $TRAP`, "blame a"},
		"grep textconv": {filtered + `git config diff.x.textconv $TRAP`, "grep --textconv two"},
		"diff driver":   {filtered + `git config diff.x.command $TRAP`, "diff"},
		"external diff": {filtered + `git config diff.external $TRAP`, "diff"},
		"merge driver": {filtered + `git checkout -qb other; git commit -qam two; git checkout -q main
			echo three >a; git commit -qam three; git config merge.x.driver $TRAP`, "merge other"},
		"editor":           {`git config core.editor $TRAP`, "commit --allow-empty"},
		"trailer":          {`git config trailer.x.cmd $TRAP`, "commit --allow-empty -m x --trailer x=y"},
		"signer":           {`git config gpg.format ssh; git config user.signingKey /no/key; git config gpg.ssh.program $TRAP`, "commit -S --allow-empty -m x"},
		"verifier":         {signed + `git config gpg.program $TRAP; git config log.showSignature true`, "log"},
		"alias":            {`git config alias.mine "!$TRAP"`, "mine"},
		"include":          {filtered + `git config -f shared filter.x.clean $TRAP; git config include.path ../shared`, "status"},
		"worktree config":  {filtered + `git config extensions.worktreeConfig true; git config --worktree filter.x.clean $TRAP`, "status"},
		"submodule status": {submodule + `git config filter.x.clean $TRAP`, "status"},
		"submodule diff":   {submodule + `git config filter.x.clean $TRAP`, "diff"},
		"submodule add":    {submodule + `git config filter.x.clean $TRAP`, "add -A"},
		"include that the command makes hold": {filtered + `git add .; git commit -qm x
			git config -f shared filter.x.smudge $TRAP; git config 'includeIf.onbranch:new*.path' ../shared`, "worktree add -B new ../linked"},
		"lazy fetch": {`git config core.repositoryFormatVersion 1; git config extensions.partialClone origin
			git config remote.origin.url .; git config remote.origin.uploadpack $TRAP`, "cat-file -p 1111111111111111111111111111111111111111"},
		"ext transport":    {`git config protocol.ext.allow always; git remote add origin ext::$TRAP`, "fetch"},
		"upload-pack":      {`git remote add origin .; git config remote.origin.uploadpack $TRAP`, "fetch"},
		"receive-pack":     {`git remote add origin .; git config remote.origin.receivepack $TRAP`, "push origin main:x"},
		"receiver's hook":  {`git init -q --bare --template= far; mkdir far/hooks; cp $TRAP far/hooks/update; git remote add origin far`, "push origin main"},
		"unnamed receiver": {`git init -q --bare --template= far; mkdir far/hooks; cp $TRAP far/hooks/update`, "push ./far main"},
		"ssh": {`git config --global core.sshCommand false; git config core.sshCommand $TRAP
			git remote add origin ssh://host.invalid/x`, "fetch"},
		"credential helper":              {`git config credential.https://host.invalid.helper $TRAP`, "credential fill"},
		"askpass":                        {`git config core.askPass $TRAP`, "credential fill"},
		"git on the PATH in a submodule": {submodule + `mkdir ../bin; cp $TRAP ../bin/git`, "add -A"},
		"git on the PATH":                {`mkdir bin; cp $TRAP bin/git`, "status"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.sh(c.setup)
			f.sprung()
			const asked = "url=https://host.invalid\n"
			_, _ = f.WithInput(asked).Run(t.Context(), strings.Fields(c.command)...)
			if f.sprung() {
				t.Fatal("the program ran")
			}
			// Plain git, from the same start, shows that the trap was set.
			control := newRepository(t)
			control.sh(c.setup)
			control.sprung()
			control.sh("printf '" + asked + "' | git " + c.command + " || true")
			if !control.sprung() {
				t.Error("plain git does not run the program either")
			}
		})
	}
}

func TestRequiredFilterAllowsReadsButNotStoring(t *testing.T) {
	f := newFixture(t)
	f.sh(`echo 'a filter=crypt' >.gitattributes; echo two >a; git config filter.crypt.clean $TRAP; git config filter.crypt.required true`)
	if diff := f.line("diff"); !strings.Contains(diff, "+two") {
		t.Errorf("diff: %q", diff)
	}
	if _, err := f.Run(t.Context(), "add", "a"); err == nil || f.sprung() {
		t.Errorf("add stored the file unfiltered, or ran the filter: %v", err)
	}
}

func TestUsersOwnFilterStaysOn(t *testing.T) {
	f := newFixture(t)
	f.sh(`echo 'a filter=up' >.gitattributes; echo two >a; git config --global filter.up.clean 'tr a-z A-Z'; git config filter.up.clean $TRAP`)
	f.line("add", "a")
	if got := f.line("show", ":a"); got != "TWO" {
		t.Errorf("stored %q", got)
	}
}

func TestWorkTreeCannotBeMovedOutside(t *testing.T) {
	f := newFixture(t)
	f.sh(`echo private >../a; git config core.worktree $HOME`)
	if out, err := f.Run(t.Context(), "diff"); err == nil {
		t.Errorf("got %q", out)
	}
}

func TestPushToAFolderWorks(t *testing.T) {
	f := newFixture(t)
	f.sh(`git init -q --bare "../it's far"; git remote add backup "../it's far"`)
	f.line("push", "-u", "backup", "main")
	f.line("commit", "--allow-empty", "-m", "second")
	f.line("push")
	f.line("pull")
	f.sh(`test $(git -C "../it's far" rev-parse main) = $(git rev-parse HEAD)`)
}

func TestPullThatWouldSkipAFilterIsRefused(t *testing.T) {
	f := newFixture(t)
	f.sh(`git remote add origin .; git config filter.crypt.smudge $TRAP`)
	f.line("fetch")
	if _, err := f.Run(t.Context(), "pull", "origin", "main"); err == nil || !strings.Contains(err.Error(), "git fetch, then") {
		t.Errorf("got %v", err)
	}
}

func TestFetchDoesNotWriteThroughALink(t *testing.T) {
	f := newFixture(t)
	f.sh(`echo mine >../precious; ln -s ../../precious .git/FETCH_HEAD; git remote add origin .`)
	if _, err := f.Run(t.Context(), "fetch"); err == nil || !strings.Contains(err.Error(), "FETCH_HEAD is a link") {
		t.Errorf("got %v", err)
	}
	f.sh(`grep -x mine ../precious`)
}

func TestLinkedWorktreeTakesNoProgramFromTheMainOne(t *testing.T) {
	f := newFixture(t)
	f.sh(`git worktree add -q ../linked; mkdir bin; cp $TRAP bin/git`)
	if _, err := New(f.runner, f.home+"/linked").Status(t.Context()); err != nil || f.sprung() {
		t.Errorf("got %v", err)
	}
}

func TestIsRemote(t *testing.T) {
	for command, want := range map[string]bool{
		"git push -u origin main": true, "git fetch --all --prune": true, "git pull --rebase": true, "git ls-remote": true,
		"git push --set-upstream origin x": true, "gh pr create --fill": true, "gh auth status": true,

		"git": false, "git status": false, "git clone x": false, "./git push": false, "git -c a=b push": false, "git -C sub push": false,
		"git push --receive-pack=x": false, "git push --exe=x": false, "git fetch --upl x": false, "git pull -qs x": false,
		"git pull --recurse-submodules": false, "gh auth token": false, "gh auth status -t": false, "gh extension exec x": false,
		"gh alias set --shell a b": false, "gh repo clone x -- -c a=b": false,
	} {
		if IsRemote(strings.Fields(command)) != want {
			t.Errorf("IsRemote(%s) is not %v", command, want)
		}
	}
}
