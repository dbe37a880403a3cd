package checkpoint

import (
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"belay/internal/config"
	"belay/internal/event"
	"belay/internal/proc"
)

// A bench is a workspace with a store beside it.
type bench struct {
	testing.TB
	opts Options
	env  []string
}

func newBench(t testing.TB, settings config.Undo) *bench {
	base, err := filepath.EvalSymlinks(t.TempDir())
	b := &bench{TB: t, env: []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + base, "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=T", "GIT_AUTHOR_EMAIL=t@example.com", "GIT_COMMITTER_NAME=T", "GIT_COMMITTER_EMAIL=t@example.com",
	}}
	b.must(err)
	runner := proc.NewLocal(b.env)
	t.Cleanup(func() { b.must(runner.Close()) })
	b.opts = Options{Dir: filepath.Join(base, "store"), Roots: []string{filepath.Join(base, "work")}, Runner: runner, Settings: settings, Sink: event.Discard}
	b.must(os.Mkdir(b.opts.Roots[0], 0o755))
	return b
}

func (b *bench) must(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func (b *bench) keeper() *Keeper {
	k := New(b.opts)
	b.Cleanup(func() { b.must(k.Close()) })
	return k
}

func (b *bench) sh(script string) {
	b.Helper()
	cmd := exec.Command("sh", "-c", script)
	cmd.Dir, cmd.Env = b.opts.Roots[0], b.env
	if out, err := cmd.CombinedOutput(); err != nil {
		b.Fatalf("%s: %v: %s", script, err, out)
	}
}

// act runs a script as an edit of the named files, or without any as a command.
func (b *bench) act(k *Keeper, script string, writes ...string) {
	b.Helper()
	done, err := k.Guard(b.Context(), writes, len(writes) == 0)
	b.must(err)
	b.sh(script)
	_, err = done()
	b.must(err)
}

func (b *bench) undo(request Request) Report {
	b.Helper()
	report, err := New(b.opts).Undo(b.Context(), request)
	b.must(err)
	return report
}

// picture describes every path but .git, independently of the package.
func (b *bench) picture() map[string]string {
	picture, root := map[string]string{}, b.opts.Roots[0]
	b.must(filepath.Walk(root, func(p string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		} else if info.Name() == ".git" {
			return fs.SkipDir
		}
		content, _ := os.Readlink(p)
		if info.Mode().IsRegular() {
			data, _ := os.ReadFile(p)
			content = string(data)
		}
		picture[strings.TrimPrefix(p, root)] = fmt.Sprint(info.Mode(), " ", content)
		return nil
	}))
	return picture
}

func (b *bench) expect(want map[string]string, report Report) {
	b.Helper()
	got := b.picture()
	both := maps.Clone(got)
	maps.Copy(both, want)
	for p := range both {
		if got[p] != want[p] {
			b.Fatalf("%s is %.60q, want %.60q\n%s", p, got[p], want[p], report.Text())
		}
	}
}

// The large file makes the tree worth borrowing from git.
const (
	someFiles = `mkdir -p a/x b user; for f in c a/y a/x/x b/x b/y; do echo $f > $f; done; chmod 600 b/x; ln -s c l
		head -c 1100000 /dev/zero > b/large; touch -t 202001010000 c a/y a/x/x b/*; `
	commitAll = `git init -q -b main; sleep 0.02; git add -A; git commit -qm start; `
)

func randomCommand(r *rand.Rand) string {
	path := func() string {
		p := []string{"a", "b", "c", "l", "n"}[r.IntN(5)]
		for range r.IntN(3) {
			p += []string{"/x", "/y"}[r.IntN(2)]
		}
		return p
	}
	forms := []string{
		`echo $n > $p`, `echo $n >> $p`, `rm -rf $p`, `mv $p $q`, `cp -R $p $q.copy`, `mkdir -p $p`, `chmod 7$((n % 8))0 $p`,
		`rm -rf $p; mkdir -p $p/x; echo $n > $p/x/y`, `rm -rf $p; echo $n > $p`, `rm -rf $p; ln -s missing$n $p`,
		`mv $p away; echo $n > away/x; mv away $q`, `: > $p`, `git checkout -- a b c; git clean -fdq -e user`,
		`echo $n > "$(printf 'odd \377\n.')"`,
	}
	return fmt.Sprintf("GIT_DIR=.git; export GIT_DIR; p=%s q=%s n=%d; (%s) 2>/dev/null; true", path(), path(), r.IntN(1000), forms[r.IntN(len(forms))])
}

func TestRandomTurnsAreUndoneAndRedoneExactly(t *testing.T) {
	for seed := range uint64(12) {
		watched, inGit := seed&1 != 0, seed&2 != 0
		t.Run(fmt.Sprintf("seed=%d,watched=%t,git=%t", seed, watched, inGit), func(t *testing.T) {
			t.Parallel()
			b, r := newBench(t, config.Undo{}), rand.New(rand.NewPCG(seed, 1))
			if b.sh(someFiles); inGit {
				b.sh(commitAll)
			}
			k := b.keeper()
			if watched {
				k.tree.watchAbove = 0
			}
			pictures := []map[string]string{b.picture()}
			for turn := range 4 {
				k.BeginTurn(Turn{Seq: int64(turn)})
				k.Prepare()
				for step := range 8 {
					switch name := fmt.Sprint(r.IntN(3)); r.IntN(5) {
					case 0:
						b.sh(fmt.Sprintf("echo %d > user/%s", step, name))
						for _, picture := range pictures {
							picture["/user/"+name] = b.picture()["/user/"+name]
						}
					case 1:
						b.act(k, fmt.Sprintf("mkdir -p e/%s; echo %d > e/%[1]s/f", name, step), "e/"+name+"/f")
					default:
						b.act(k, randomCommand(r))
					}
				}
				b.act(k, fmt.Sprint("echo > turn", turn))
				b.must(k.EndTurn())
				pictures = append(pictures, b.picture())
			}
			b.sh("rm -rf .git")
			for turn := 3; turn >= 0; turn-- {
				b.expect(pictures[turn], b.undo(Request{}))
			}
			for turn := 1; turn <= 4; turn++ {
				b.expect(pictures[turn], b.undo(Request{Redo: true}))
			}
			b.expect(pictures[1], b.undo(Request{To: 2}))
			b.expect(pictures[4], b.undo(Request{Redo: true}))
		})
	}
}
