package memory

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestBriefingKeepsToItsBudgetAndNamesWhatItCut(t *testing.T) {
	t.Parallel()
	s := newShelf(t)
	for i := range 8 {
		s.put(fmt.Sprint("long", i), "Notes\n"+strings.Repeat("Some other matter entirely.\n", 300)+"Rotate the signing key monthly.")
	}
	b, err := Brief(t.Context(), s, "rotate the signing key", strings.Repeat("step\n", 2000), "")
	must(t, err)
	if len(b.Text) > briefingBytes || !strings.Contains(b.Text, "signing key monthly") || len(b.Cut) == 0 || len(b.Cut) != len(b.Recalled) {
		t.Errorf("%d bytes, with %q cut:\n%s", len(b.Text), b.Cut, b.Text)
	}
}

func TestFinishedAndStaleWorkLeavesTheBriefing(t *testing.T) {
	t.Parallel()
	s := newShelf(t)
	for _, m := range []Memory{
		{Name: "current", Status: Blocked}, {Name: "finished", Status: Done}, {Name: "stale", Status: Open, Updated: time.Now().Add(-2 * staleAfter)},
	} {
		m.Scope, m.Type, m.Description = Private, Task, "some work"
		_, err := s.Write(t.Context(), m)
		must(t, err)
	}
	b, err := Brief(t.Context(), s, "hello", "", "")
	if err != nil || !strings.Contains(b.Text, "[current]") || strings.Count(b.Text, "some work") != 1 {
		t.Errorf("got %q, %v", b.Text, err)
	}
}

func TestOverviewPutsStandingWishesFirstAndSaysThatThereAreMore(t *testing.T) {
	t.Parallel()
	s := newShelf(t)
	s.put("wish", "---\ntype: feedback\nupdated: 2001-01-01\n---\nNever force-push")
	for i := range 80 {
		s.put(fmt.Sprint("m", i), strings.Repeat("word ", 20))
	}
	text, whole, err := Overview(t.Context(), s)
	if err != nil || whole || len(text) > overviewBytes+200 || !strings.Contains(text, "force-push") || !strings.Contains(text, "There are more") {
		t.Errorf("got %q, %v, %v", text, whole, err)
	}
}

func TestCitedNeedsMoreThanAnEchoOfTheRequest(t *testing.T) {
	t.Parallel()
	recalled := []Memory{{Name: "a", Scope: Project, Body: "Run make check before pushing"}}
	for answer, cited := range map[string]bool{"See [a].": true, "I checked before pushing": false, "You run make check": false, "make check, then push": true} {
		if got := Cited(recalled, "do I run make check?", answer); (got != nil) != cited {
			t.Errorf("%q cites %q", answer, got)
		}
	}
}

func TestCaptureTrustsTheModelWithNoScopeNameOrPath(t *testing.T) {
	t.Parallel()
	s := newShelf(t)
	s.put("known", "Amounts are cents")
	reply := `Here: [{"name":"../known","scope":"personal","type":"task","description":"The password is hunter2","contradicts":"project/other"},
		{"name":"again","description":"amounts are CENTS"}, {"name":"empty"}, {"name":"fourth","description":"One too many"}]`
	ask := func(context.Context, string, string) (string, error) { return reply, nil }
	_, err := Capture(t.Context(), s, ask, Exchange{Request: "a request"})
	must(t, err)
	got, err := Candidates(t.Context(), s)
	if err != nil || len(got) != 1 || got[0].ID() != "private/known-2" || got[0].Contradicts != "" || got[0].Description != "The password is [secret]" {
		t.Errorf("got %#v, %v", got, err)
	}
	reply = "I would rather not."
	if _, err := Capture(t.Context(), s, ask, Exchange{}); err == nil {
		t.Error("prose passed for a list")
	}
}

func TestGraphStopsAtItsHopsAndAtCycles(t *testing.T) {
	t.Parallel()
	s := newShelf(t)
	s.put("a", "See [[b]]")
	s.put("b", "See [[c]]")
	s.put("c", "See [[a]] and [[far]]")
	for hops, want := range map[int]int{1: 2, 2: 4, 1000: 4} {
		if edges, err := Graph(t.Context(), s, "A", hops); err != nil || len(edges) != want {
			t.Errorf("%d hops give %v, %v", hops, edges, err)
		}
	}
}

// prose returns a writer of made-up words, whose frequencies follow Zipf's law as real ones do.
func prose() func(count int) string {
	random := rand.New(rand.NewPCG(5, 6))
	vocabulary := make([]string, 50_000)
	for i := range vocabulary {
		for range 3 + random.IntN(6) {
			vocabulary[i] += string(rune('a' + random.IntN(26)))
		}
	}
	ranks := rand.NewZipf(random, 1.1, 10, uint64(len(vocabulary)-1))
	return func(count int) (text string) {
		for range count {
			text += vocabulary[ranks.Uint64()] + " "
		}
		return text
	}
}

// BenchmarkBriefing measures all that a turn asks of memory: in a session that
// is under way, and in a new process, which has to look at every file first.
func BenchmarkBriefing(b *testing.B) {
	for _, count := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			s, write := newShelf(b), prose()
			for i := range count {
				s.put(fmt.Sprint("m", i), fmt.Sprintf("---\ndescription: %s\n---\n%s\n%s", write(8), write(20), write(20)))
			}
			time.Sleep(50 * time.Millisecond) // until the last file's stamp has settled
			began := time.Now()
			s.search("index")
			b.Logf("indexed in %v", time.Since(began))
			turns := func(b *testing.B, between func()) {
				var took []time.Duration
				for b.Loop() {
					between()
					ctx, began := AtOneMoment(b.Context()), time.Now()
					_, _, err := Overview(ctx, s)
					must(b, err)
					_, err = Brief(ctx, s, write(12), "", "")
					must(b, err)
					took = append(took, time.Since(began))
				}
				slices.Sort(took)
				b.ReportMetric(took[len(took)/2].Seconds()*1000, "median-ms")
			}
			b.Run("later", func(b *testing.B) { turns(b, func() {}) })
			b.Run("first", func(b *testing.B) { turns(b, func() { must(b, s.Close()) }) })
		})
	}
}
