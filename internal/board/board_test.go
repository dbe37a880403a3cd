package board

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// boards returns two views of one board, from different worktrees.
func boards(t testing.TB) (here, there *Board) {
	file := filepath.Join(t.TempDir(), "board.db")
	open := func() *Board {
		b := New(t.TempDir(), func(string) string { return file })
		t.Cleanup(func() { b.Close() })
		return b
	}
	return open(), open()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestWhoHoldsATask(t *testing.T) {
	t.Parallel()
	here, there := boards(t)
	ctx := t.Context()
	if held := must(there.Held(ctx, "s1")); held != nil {
		t.Fatalf("an empty board has %v", held)
	}
	must(here.Create(ctx, "s1", Change{Title: "a", Status: InProgress}))
	for _, c := range []struct {
		board         *Board
		name          string
		holds, claims bool
	}{
		{here, "s1", true, true}, {there, "s1", true, true}, {there, "s1/child", true, true},
		{here, "s2", true, false}, {here, "", true, false}, {there, "s10", false, false}, {there, "", false, false},
	} {
		if holds := must(c.board.Held(ctx, c.name)) != nil; holds != c.holds {
			t.Errorf("%q holds: %v", c.name, holds)
		}
		if _, err := c.board.Claim(ctx, c.name, 1); errors.Is(err, ErrHeld) == c.claims {
			t.Errorf("%q claims: %v", c.name, err)
		}
	}
	if _, err := here.Release(ctx, "s2", 1, "", false); !errors.Is(err, ErrHeld) {
		t.Errorf("another session released it: %v", err)
	}
	must(here.Release(ctx, "s1", 1, "", false))
	must(there.Claim(ctx, "s1/child", 1))
	if _, err := there.Update(ctx, "s1/sibling", 1, Closing(false, "")); !errors.Is(err, ErrHeld) {
		t.Errorf("a sibling closed it: %v", err)
	}
	if closed := must(here.Update(ctx, "s1", 1, Closing(true, ""))); closed.Holder != (Holder{}) || closed.Created.IsZero() {
		t.Errorf("closed by the parent, it is %+v", closed)
	}
}

func TestEachClaimantGetsAnotherTask(t *testing.T) {
	t.Parallel()
	here, there := boards(t)
	for range 8 {
		must(here.Create(t.Context(), "", Change{Title: "a"}))
	}
	got := make([]int, 10)
	var claiming sync.WaitGroup
	for i := range got {
		claiming.Go(func() {
			if task, err := []*Board{here, there}[i%2].Claim(t.Context(), fmt.Sprint(i), 0); err == nil {
				got[i] = task.ID
			}
		})
	}
	claiming.Wait()
	if slices.Sort(got); !slices.Equal(got, []int{0, 0, 1, 2, 3, 4, 5, 6, 7, 8}) {
		t.Errorf("claimed %v", got)
	}
}

// Whatever links are asked for, those that are accepted leave an order in which all tasks can be done.
func TestLinksNeverDeadlock(t *testing.T) {
	t.Parallel()
	b, _ := boards(t)
	ctx, random := t.Context(), rand.New(rand.NewPCG(1, 2))
	const tasks = 12
	for range tasks {
		must(b.Create(ctx, "", Change{Title: "a", Priority: new(random.IntN(5))}))
	}
	for range 60 {
		if _, err := b.Update(ctx, "", 1+random.IntN(tasks), Change{Need: []int{1 + random.IntN(tasks)}}); err != nil && !strings.Contains(err.Error(), "itself") {
			t.Fatal(err)
		}
	}
	done, links := map[int]bool{}, 0
	for range tasks {
		task := must(b.Claim(ctx, "", 0))
		if slices.ContainsFunc(task.Needs, func(id int) bool { return !done[id] }) {
			t.Errorf("task %d began before %v", task.ID, task.Needs)
		}
		must(b.Update(ctx, "", task.ID, Closing(false, "")))
		done[task.ID], links = true, links+len(task.Needs)
	}
	if links < tasks {
		t.Errorf("only %d links were accepted", links)
	}
}

func TestOverlapIsByWholeNames(t *testing.T) {
	t.Parallel()
	here, there := boards(t)
	paths := []string{".", "a", "a/b", "a/b/c", "A/B.go", "a.go", "a0", "a-b/c", "ab", "é/%_", `q"/[id]`}
	must(here.Reserve(t.Context(), "", Request{Paths: paths}))
	within := func(inner, outer string) bool {
		return outer == "." || strings.HasPrefix(strings.ToLower(inner)+"/", strings.ToLower(outer)+"/")
	}
	for _, asked := range append(paths, "a/b/c/d", "É", "new") {
		want := slices.DeleteFunc(slices.Clone(paths), func(p string) bool { return !within(p, asked) && !within(asked, p) })
		var got []string
		for _, r := range must(there.Overlapping(t.Context(), "", asked, filepath.Join(there.workspace, ".worktrees/001-x", asked), "../out")) {
			got = append(got, r.Path)
		}
		if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
			t.Errorf("%s overlaps %v, want %v", asked, got, want)
		}
	}
	if own := must(here.Overlapping(t.Context(), "s1", "a")); own != nil {
		t.Errorf("the worktree's own count as others': %v", own)
	}
}

func TestReservationsAreSharedRenewedAndExpire(t *testing.T) {
	t.Parallel()
	b, _ := boards(t)
	now := time.Now()
	b.now = func() time.Time { return now }
	expect := func(granted bool, name string, shared bool, paths ...string) {
		t.Helper()
		if _, err := b.Reserve(t.Context(), name, Request{Paths: paths, Shared: shared}); (err == nil) != granted {
			t.Errorf("%s for %s: %v", paths, name, err)
		}
	}
	expect(true, "a", true, "docs")
	expect(true, "b", true, "docs/x")
	expect(false, "c", false, "api", "docs")
	expect(true, "a", false, "api")
	expect(false, "b", true, "api")
	expect(true, "a/1", false, "api/x")
	expect(false, "a/2", false, "api/x")
	now = now.Add(UsualTerm - time.Minute)
	expect(true, "b", true, "docs/x")
	now = now.Add(time.Minute)
	expect(true, "c", false, "api")
	expect(false, "c", false, "docs")
	if ended := must(b.Unreserve(t.Context(), "c", nil, false)); len(ended) != 1 || ended[0].Path != "api" {
		t.Errorf("ended %v", ended)
	}
}

func TestTheWorktreesOfABareRepositoryShareABoard(t *testing.T) {
	t.Parallel()
	dir := must(filepath.EvalSymlinks(t.TempDir()))
	for _, args := range []string{"init -q source", "-C source -c user.name=T -c user.email=t@example.com commit -q --allow-empty -m start",
		"clone -q --bare source bare", "-C bare worktree add -q ../a", "-C bare worktree add -q ../b"} {
		git := exec.Command("git", strings.Fields(args)...)
		git.Dir, git.Env = dir, []string{"HOME=" + dir, "GIT_CONFIG_NOSYSTEM=1"}
		must(git.Output())
	}
	for _, tree := range []string{"a", "b"} {
		if got := New(filepath.Join(dir, tree), filepath.Base).place().file; got != "bare" {
			t.Errorf("%s belongs to %s", tree, got)
		}
	}
}

// BenchmarkFacts asks a board of 5,000 tasks, 200 of them in progress, and 1,000 reservations.
func BenchmarkFacts(b *testing.B) {
	here, there := boards(b)
	ctx := b.Context()
	for i := range 5000 {
		change := Change{Title: "a"}
		if i%25 == 0 {
			change.Status = InProgress
		}
		must(here.Create(ctx, fmt.Sprint("s", i), change))
		if i < 1000 {
			must(here.Reserve(ctx, "", Request{Paths: []string{fmt.Sprintf("src/%d/%d.go", i/10, i)}}))
		}
	}
	b.Run("Held", func(b *testing.B) {
		for b.Loop() {
			must(there.Held(ctx, "s25"))
		}
	})
	b.Run("Leave", func(b *testing.B) {
		for b.Loop() {
			must(0, there.Leave(ctx, "s25"))
		}
	})
	b.Run("Overlapping", func(b *testing.B) {
		for b.Loop() {
			must(there.Overlapping(ctx, "s25", "src/5/55.go"))
		}
	})
}
