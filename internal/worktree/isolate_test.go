package worktree

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"belay/internal/disk"
	"belay/internal/proc"
)

type rig struct {
	*Repo
	t   *testing.T
	env []string
}

// newRig commits what a script makes, beside a file of forty lines.
func newRig(t *testing.T, script string) rig {
	if runtime.GOOS == "windows" {
		t.Skip("the scripts need sh")
	}
	t.Parallel()
	env := []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "GIT_CONFIG_NOSYSTEM=1"}
	r, runner := rig{t: t, env: env}, proc.NewLocal(env)
	t.Cleanup(func() { runner.Close() })
	dir := r.sh(t.TempDir(), "git init -qb main; git config core.safecrlf false; git config user.name T; git config user.email t@example.com; seq 40 >lines\n"+script+"\ngit add -A; git commit -qm start; pwd -P")
	var err error
	r.Repo, err = Open(Options{Dir: strings.TrimSpace(dir), Runner: runner})
	r.must(err)
	return r
}

func (r rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r rig) sh(dir, script string) string {
	r.t.Helper()
	cmd := exec.Command("sh", "-ec", `edit() { sed "$1" lines >.l; cat .l >lines; rm .l; }`+"\n"+script)
	cmd.Dir, cmd.Env = dir, r.env
	out, err := cmd.CombinedOutput()
	if err != nil {
		r.t.Errorf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

// files describes every file, link and folder of a work tree.
func (r rig) files(dir string) string {
	return r.sh(dir, `find . -name .git -prune -o -name .worktrees -prune -o -print | sort | while read -r f; do
		if [ -L "$f" ]; then echo "$f -> $(readlink "$f")"; elif [ -f "$f" ]; then echo "$f $(cksum <"$f") $([ ! -x "$f" ] || echo x)"; else echo "$f"; fi; done`)
}

func (r rig) gitState() string {
	return r.sh(r.top, "cksum .git/index .git/HEAD; git for-each-ref; git stash list")
}

func (r rig) isolate(name string) *Isolated {
	w, err := r.Isolate(r.t.Context(), name)
	r.must(err)
	return w
}

func (r rig) merge(name string) (paths []string, err error) {
	err = r.Merge(r.t.Context(), name, func(about []string) error { paths = about; return nil })
	slices.Sort(paths)
	return paths, err
}

func TestEveryKindOfChangeComesBack(t *testing.T) {
	r := newRig(t, "mkdir dir old; touch gone run file dir/a old/a staged dropped; ln -s lines link; printf 'a\\0' >binary")
	r.sh(r.top, "git checkout -qb topic; git commit -qm more --allow-empty; echo s >staged; git add staged; echo u >untracked; rm dropped; edit s/^1$/one/")
	state, w := r.gitState(), r.isolate("child")
	if head := "git rev-parse HEAD"; r.files(w.Dir) != r.files(r.top) || r.sh(w.Dir, head) != r.sh(r.top, head) {
		t.Fatalf("the child starts with:\n%s", r.files(w.Dir))
	}
	r.sh(w.Dir, `rm -r gone file dir link old; chmod +x run; git commit -qam part; mkdir file; touch 'file/-a b'; echo f >dir; ln -s run link; printf 'b\0' >binary; echo v >>untracked`)
	want, paths := r.files(w.Dir), []string{"binary", "dir", "dir/a", "file", "file/-a b", "gone", "link", "old/a", "run", "untracked"}
	w, err := r.Reopen("child")
	r.must(err)
	if listed, err := w.Changes(t.Context()); !slices.Equal(listed, paths) {
		t.Errorf("listed %q, %v", listed, err)
	}
	for _, paths := range [][]string{paths, nil} {
		if told, err := r.merge("child"); err != nil || !slices.Equal(told, paths) {
			t.Fatalf("told %q, %v", told, err)
		}
	}
	if got := r.files(r.top); got != want || r.gitState() != state || disk.Exists(w.Path) {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
	if _, err := r.Reopen("child"); !errors.Is(err, ErrNotFound) {
		t.Errorf("reopened after the merge: %v", err)
	}
}

func TestEightChildrenEditOneFile(t *testing.T) {
	r := newRig(t, "echo 'lines text eol=crlf' >.gitattributes")
	var made, merged sync.WaitGroup
	made.Add(8)
	for i := range 8 {
		merged.Go(func() {
			w, err := r.Isolate(t.Context(), fmt.Sprint(i))
			if made.Done(); err == nil {
				made.Wait()
				r.sh(w.Dir, fmt.Sprintf("edit %ds/^/child/; touch new%d", i*5+1, i))
				_, err = r.merge(w.Name)
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	merged.Wait()
	if got := r.sh(r.top, "grep -c child lines; ls | grep -c new; git worktree list | grep -c ."); got != "8\n8\n1\n" {
		t.Errorf("lines, files and work trees: %q", got)
	}
}

func TestAConflictChangesNothing(t *testing.T) {
	for name, c := range map[string]struct{ parent, child, path string }{
		"one line":          {"edit s/^5$/a/", "edit s/^5$/b/", "lines"},
		"deleted here":      {"rm lines", "edit s/^5$/b/", "lines"},
		"deleted there":     {"edit s/^5$/a/", "rm lines", "lines"},
		"both added":        {"echo a >new", "echo b >new", "new"},
		"binary":            {"printf '\\0' >>lines", "edit s/^5$/b/", "lines"},
		"an ignored file":   {"echo new >.gitignore; echo a >new", "echo b >new", "new"},
		"a link above":      {"ln -s .. new", "mkdir new; touch new/x", "new/x"},
		"a folder at it":    {"mkdir new; touch new/x", "touch new", "new"},
		"a repository made": {"", "git init -q new; git -C new -c user.name=T -c user.email=t@example.com commit -qm x --allow-empty", "new"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "")
			w := r.isolate("child")
			r.sh(r.top, c.parent)
			r.sh(w.Dir, "touch aaa\n"+c.child)
			ours, theirs := r.files(r.top), r.files(w.Dir)
			_, err := r.merge("child")
			if conflict, ok := errors.AsType[*ConflictError](err); !ok || conflict.Worktree != w.Path || !slices.Equal(conflict.Paths, []string{c.path}) {
				t.Fatalf("got %v", err)
			}
			if r.files(r.top) != ours || r.files(w.Dir) != theirs {
				t.Error("files changed")
			}
		})
	}
}

func TestAMergeThatFailsHalfwayIsTakenBack(t *testing.T) {
	r := newRig(t, "mkdir dir; touch dir/gone zzz")
	w := r.isolate("child")
	r.sh(w.Dir, "rm -r dir; mkdir a; touch a/new; edit s/^5$/b/; echo child >zzz")
	var want string
	err := r.Merge(t.Context(), "child", func([]string) error {
		r.sh(r.top, "echo user >zzz")
		want = r.files(r.top)
		return nil
	})
	if err == nil || !strings.Contains(err.Error(), w.Path) || r.files(r.top) != want {
		t.Fatalf("%v; the files are:\n%s", err, r.files(r.top))
	}
	r.sh(r.top, ": >zzz; edit s/^5$/b/") // as a crash would leave it
	if paths, err := r.merge("child"); err != nil || !slices.Equal(paths, []string{"a/new", "dir/gone", "zzz"}) {
		t.Errorf("merged %q, %v", paths, err)
	}
}

func TestIsolationFailsLoudly(t *testing.T) {
	r := newRig(t, "")
	w := r.isolate("child")
	if _, err := r.Isolate(t.Context(), "child"); !errors.Is(err, os.ErrExist) {
		t.Errorf("a name in use: %v", err)
	}
	r.must(os.RemoveAll(w.Path))
	if _, err := r.merge("child"); !errors.Is(err, ErrNotFound) {
		t.Errorf("a lost worktree: %v", err)
	}
	r.isolate("child")
	r.sh(r.top, "git checkout -q --orphan empty")
	if _, err := r.Isolate(t.Context(), "other"); err == nil {
		t.Error("isolated without a commit")
	}
}

func TestTwentyAtOnceGetTwentyIDs(t *testing.T) {
	r := newRig(t, "")
	var creating sync.WaitGroup
	for range 20 {
		creating.Go(func() {
			if _, err := r.Create(t.Context(), "same", "", ""); err != nil {
				t.Error(err)
			}
		})
	}
	creating.Wait()
	all, err := r.List()
	r.must(err)
	if len(all) != 20 || all[19].ID != 20 || r.sh(r.top, "git branch | grep -c feature/; git status --short") != "20\n" {
		t.Errorf("got %+v", all)
	}
}

func TestAWorktreeThatLeadsToAnotherRepositoryIsNotRead(t *testing.T) {
	r := newRig(t, "echo one > a.txt")
	w, other := r.isolate("child"), t.TempDir()
	r.sh(other, "git init -q && echo private > notes.txt")
	r.must(os.RemoveAll(w.Path))
	r.must(os.Symlink(other, w.Path))
	if patch, err := w.repo.Patch(t.Context(), w.Path, "4b825dc642cb6eb9a060e54bf8d69288fbee4904"); err == nil {
		t.Errorf("the other repository was read:\n%s", patch)
	}
	if _, err := w.repo.Reopen("child"); err == nil {
		t.Error("the other repository was taken for the worktree")
	}
}
