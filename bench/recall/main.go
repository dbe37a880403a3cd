// Recall measures how often memory search finds the right memory, through the
// same files, index and ranking as `belay memory search`.
//
//	go run ./bench/recall                  the coding set in this folder
//	go run ./bench/recall locomo10.json    LoCoMo
package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"belay/internal/memory"
)

// A set is memories, and questions to ask of them.
type set struct {
	Name      string          `json:"name"`
	Memories  []memory.Memory `json:"memories"`
	Questions []question      `json:"questions"`
}

// A question is answered by any of some memories. With none, the briefing should be empty.
type question struct {
	Text    string   `json:"text"`
	Answers []string `json:"answers"`
}

type score struct{ asked, at1, at5, at10, briefed, unrelated, silent int }

func (s score) String() string {
	share := func(n int) float64 { return 100 * float64(n) / float64(s.asked) }
	text := fmt.Sprintf("%4d questions  at 1: %.1f%%  at 5: %.1f%%  at 10: %.1f%%  in the briefing: %.1f%%", s.asked, share(s.at1), share(s.at5), share(s.at10), share(s.briefed))
	if s.unrelated > 0 {
		text += fmt.Sprintf("  no briefing for %d of %d unrelated requests", s.silent, s.unrelated)
	}
	return text
}

func main() {
	if err := run(context.Background(), os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "recall:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string) error {
	sets, err := codingSet()
	if len(args) > 0 {
		fmt.Println(locomoCredit)
		sets, err = readLoCoMo(args[0])
	}
	if err != nil {
		return err
	}
	var total score
	for _, s := range sets {
		var own score
		if err := measure(ctx, s, &own, &total); err != nil {
			return err
		}
		fmt.Printf("%-8s %s\n", s.Name, own)
	}
	if len(sets) > 1 {
		fmt.Printf("%-8s %s\n", "all", total)
	}
	return nil
}

func measure(ctx context.Context, s set, scores ...*score) error {
	dir, err := os.MkdirTemp("", "belay-recall-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	library := memory.NewLibrary(memory.Options{
		Personal: filepath.Join(dir, "personal"), Project: filepath.Join(dir, "project"), Private: filepath.Join(dir, "private"),
		Mask: func(text string) string { return text }, Warn: func(problem string) { fmt.Fprintln(os.Stderr, problem) },
	})
	defer library.Close()
	for _, m := range s.Memories {
		m.Scope = memory.Project
		if _, err := library.Write(ctx, m); err != nil {
			return err
		}
	}
	for _, q := range s.Questions {
		hits, err := library.Search(ctx, q.Text, 10)
		if err != nil {
			return err
		}
		briefing, err := memory.Brief(ctx, library, q.Text, "", "")
		if err != nil {
			return err
		}
		for _, s := range scores {
			s.add(q, hits, briefing)
		}
	}
	return nil
}

func (s *score) add(q question, hits []memory.Hit, briefing memory.Briefing) {
	count := func(n *int, yes bool) {
		if yes {
			*n++
		}
	}
	if len(q.Answers) == 0 {
		s.unrelated++
		count(&s.silent, briefing.Text == "")
		return
	}
	answers := func(m memory.Memory) bool { return slices.Contains(q.Answers, m.Name) }
	rank := slices.IndexFunc(hits, func(hit memory.Hit) bool { return answers(hit.Memory) })
	s.asked++
	count(&s.at1, rank == 0)
	count(&s.at5, rank >= 0 && rank < 5)
	count(&s.at10, rank >= 0)
	count(&s.briefed, slices.ContainsFunc(briefing.Recalled, answers))
}
