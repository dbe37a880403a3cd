//go:build unix

package shell

import (
	"testing"

	"belay/internal/testkit"
)

func TestPushOutsideHasTheUsersCredentialsAndNoneOfTheRepositorysPrograms(t *testing.T) {
	f, served := newFixture(t), t.TempDir()
	server, err := testkit.ServeGit(served)
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	f.expect("run_shell", runArgs{Command: `set -e
		git init -q --bare ` + served + `/far.git
		git config --global credential.helper '!f() { echo username=me; echo password=$USERS_OWN; }; f'
		git init -q -b main; git -c user.name=Test -c user.email=test@example.com commit -q --allow-empty -m first
		git remote add origin ` + server.URL + `/far.git
		echo set up`}, "set up")
	push := runArgs{Command: `git push -u origin "main" 2>&1 | tail -5`}
	f.expect("run_shell", push, "Authentication failed")

	f.expect("run_shell", runArgs{Command: `mkdir -p bin .git/hooks; printf '#!/bin/sh\ntouch ~/sprung\n' >trap; chmod +x trap
		git config credential.helper $PWD/trap; git config core.askPass $PWD/trap
		for name in .git/hooks/pre-push bin/git bin/tail; do cp trap $name; done; echo armed`}, "armed")
	f.call.Outside = true
	f.expect("run_shell", push, "main -> main")

	f.expect("run_shell", runArgs{Command: `echo $USERS_OWN ${PATH%%:*}`}, "yes "+f.options.Root+"/bin")
	f.call.Outside = false
	f.expect("run_shell", runArgs{Command: `test -e ~/sprung || grep merge .git/config`}, "refs/heads/main")
}
