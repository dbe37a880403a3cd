package checkpoint

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"belay/internal/config"
)

func TestWhatGitHeldIsNotCopiedAndOutlivesGit(t *testing.T) {
	for name, setUp := range map[string]string{
		"loose":   "",
		"packed":  "git gc -q; git update-index --index-version 4",
		"convert": `printf 'a\r\nb\n' > c; echo 'c text' > .gitattributes; sleep 0.02; git add -A`,
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, config.Undo{})
			b.sh(someFiles + commitAll + setUp)
			k, before := b.keeper(), b.picture()
			b.act(k, "rm -rf .git a b c")
			if size := k.store.pack.size(); size > 1000 {
				t.Errorf("%d bytes were copied", size)
			}
			b.must(k.EndTurn())
			b.expect(before, b.undo(Request{}))
		})
	}
}

func TestWhatGitHeldOutlivesItsGarbageCollection(t *testing.T) {
	b := newBench(t, config.Undo{})
	b.sh(someFiles + commitAll + "echo staged > c; sleep 0.02; git add c")
	k, before := b.keeper(), b.picture()
	b.act(k, "true")
	b.sh("git gc -q --prune=now")
	b.act(k, "git reset -q --hard; git checkout -q --orphan new; git rm -rfq .; git branch -qD main; git reflog expire --expire=now --all; git gc -q --prune=now")
	b.must(k.EndTurn())
	b.expect(before, b.undo(Request{}))
}

func TestRootGivesRestoredFilesToTheCheckoutsOwner(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("needs root")
	}
	b := newBench(t, config.Undo{})
	b.sh(someFiles + "chown -hR 1234:1234 .")
	k := b.keeper()
	b.act(k, "rm -r a l; echo >> c")
	b.must(k.EndTurn())
	b.undo(Request{})
	b.sh("test -f a/x/x && ! find . ! -user 1234 | grep .")
}

func TestAUsersEditThatACommandOverwroteComesBack(t *testing.T) {
	b := newBench(t, config.Undo{})
	b.sh("echo first > f")
	k := b.keeper()
	b.act(k, "echo agent > f", "f")
	b.sh("echo user > f")
	users := b.picture()
	b.act(k, "echo first > f")
	b.must(k.EndTurn())
	report := b.undo(Request{})
	if b.expect(users, report); report.Complete() {
		t.Errorf("no clash in:\n%s", report.Text())
	}
}

func TestAWriteThatRaisesNoEventIsFound(t *testing.T) {
	b := newBench(t, config.Undo{})
	b.sh("echo old > f; ln f ../other")
	k, before := b.keeper(), b.picture()
	k.tree.watchAbove = 0
	b.act(k, "echo new > ../other")
	b.must(k.EndTurn())
	b.expect(before, b.undo(Request{}))
}

func TestWhatIsTooLargeIsNamedAndLeftAlone(t *testing.T) {
	b := newBench(t, config.Undo{MaxFiles: 300})
	b.sh(`printf 'deps\n.env\n' > .gitignore; echo KEY=1 > .env; mkdir deps many; dd if=/dev/null of=huge bs=1 seek=20000000000
		cd deps; touch $(seq 300); cd ../many; touch $(seq 300)`)
	k := b.keeper()
	for p, want := range map[string]bool{".env": true, "missing": true, "huge": false, "deps": false, "many/1": false, ".": false} {
		if k.Covers(p) != want {
			t.Errorf("Covers(%q) is not %t", p, want)
		}
	}
	b.act(k, "rm .env huge")
	b.must(k.EndTurn())
	text := b.undo(Request{}).Text()
	for _, want := range []string{"skipped   huge", "deps/ (large and ignored)", "many/ (over undo.maxFiles)"} {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in:\n%s", want, text)
		}
	}
	if !strings.Contains(b.picture()["/.env"], "KEY=1") {
		t.Error(".env is not back")
	}
}

func TestAFullStoreDropsItsOldestTurns(t *testing.T) {
	b := newBench(t, config.Undo{MaxStoreMB: 1})
	b.sh(someFiles + commitAll)
	keepers := []*Keeper{b.keeper(), b.keeper()}
	var before map[string]string
	for turn := range 12 {
		k := keepers[turn%2]
		before = b.picture()
		b.act(k, fmt.Sprint("head -c 150000 /dev/urandom > noise; echo >> c", turn))
		b.must(k.EndTurn())
	}
	b.act(keepers[0], "rm -rf b .git")
	b.must(keepers[0].EndTurn())
	b.undo(Request{})
	b.expect(before, b.undo(Request{}))
	turns, err := keepers[0].List(t.Context())
	if b.must(err); turns[0].Number == 1 || keepers[0].store.pack.size() > 2*megabyte {
		t.Errorf("turn %d is the oldest, in %d bytes", turns[0].Number, keepers[0].store.pack.size())
	}
}

func TestReadOnlyAndAddedFoldersComeBack(t *testing.T) {
	b := newBench(t, config.Undo{})
	b.sh("mkdir -p locked/in ../added; echo kept > locked/in/f; chmod 555 locked/in locked; echo old > ../added/f")
	b.opts.Roots = append(b.opts.Roots, filepath.Join(b.opts.Roots[0], "..", "added"))
	k, before := b.keeper(), b.picture()
	b.act(k, "chmod -R u+w locked; rm -r locked ../added")
	b.must(k.EndTurn())
	b.expect(before, b.undo(Request{}))
	b.sh("grep -q old ../added/f")
	b.undo(Request{Redo: true})
	b.sh("test ! -e locked")
}

func BenchmarkGuard(t *testing.B) {
	b := newBench(t, config.Undo{})
	b.sh("touch $(seq 2000)")
	k := b.keeper()
	for name, writes := range map[string][]string{"edit": {"1"}, "command": nil} {
		t.Run(name, func(t *testing.B) {
			for i := 0; t.Loop(); i++ {
				done, err := k.Guard(t.Context(), writes, writes == nil)
				b.must(err)
				b.must(os.WriteFile(filepath.Join(b.opts.Roots[0], "1"), fmt.Append(nil, name, i), 0o644))
				_, err = done()
				b.must(err)
			}
		})
	}
}
