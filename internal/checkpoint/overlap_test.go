package checkpoint

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"belay/internal/config"
)

// Children begin, write and finish in any order, on the same few files, and
// some are still at work when the turn ends.
func TestOverlappingActionsAreUndoneExactly(t *testing.T) {
	type child struct {
		path string
		done func() ([]string, error)
	}
	for seed := range uint64(rounds(8, 400)) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			t.Parallel()
			b, r := newBench(t, config.Undo{}), rand.New(rand.NewPCG(seed, 2))
			b.sh("echo old > a")
			k, before := b.keeper(), b.picture()
			k.tree.watchAbove = int(seed&1) * maxWalkedEntries
			var children []child
			write := func(c child, n int) {
				file := filepath.Join(b.opts.Roots[0], c.path)
				b.must(os.MkdirAll(filepath.Dir(file), 0o755))
				b.must(os.WriteFile(file, fmt.Append(nil, n), 0o644))
			}
			for step := 0; step < 30 || len(children) > 0; step++ {
				switch choice, i := r.IntN(10), r.IntN(max(len(children), 1)); {
				case step < 30 && (len(children) == 0 || choice < 3):
					c, writes := child{path: []string{"a", "new/b", "new/c"}[r.IntN(3)]}, []string(nil)
					if r.IntN(3) > 0 {
						writes = []string{c.path}
					}
					var err error
					c.done, err = k.Guard(t.Context(), writes, writes == nil)
					b.must(err)
					children = append(children, c)
				case choice < 6:
					write(children[i], step)
				case choice < 9:
					write(children[i], step)
					_, err := children[i].done()
					b.must(err)
					children = slices.Delete(children, i, i+1)
				case seed&2 != 0:
					k.BeginTurn(Turn{Seq: int64(step)})
					k.Prepare()
				}
			}
			b.must(k.EndTurn())
			after := b.picture()
			turns, err := k.List(t.Context())
			b.must(err)
			b.expect(before, b.undo(Request{To: turns[0].Number}))
			b.expect(after, b.undo(Request{Redo: true}))
		})
	}
}

func rounds(usual, slow int) int {
	if os.Getenv("BELAY_TEST_SLOW") != "" {
		return slow
	}
	return usual
}
