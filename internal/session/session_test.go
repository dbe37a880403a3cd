package session

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"belay/internal/event"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// spoken makes a closed session of n user messages, and returns its log's path.
func spoken(t testing.TB, n int, text func(int) string) (st Store, id, path string) {
	st = Store{t.TempDir()}
	s, err := st.Create(event.SessionStarted{Workspace: "/w"})
	check(t, err)
	for i := range n {
		s.Emit(event.UserMessage{Text: text(i)})
	}
	check(t, errors.Join(s.Sync(), s.Close()))
	return st, s.ID, filepath.Join(st.Dir, s.ID, logName)
}

func numbered(i int) string { return fmt.Sprint("message ", i) }

func messages(s *Session) (texts []string) {
	for _, m := range All[event.UserMessage](s) {
		texts = append(texts, m.Text)
	}
	return texts
}

func TestDamageCostsOnlyTheLinesItTouches(t *testing.T) {
	st, id, path := spoken(t, 12, numbered)
	whole, err := os.ReadFile(path)
	check(t, err)
	first := bytes.Index(whole, []byte("message 1")) // an empty session is removed on closing
	random := rand.New(rand.NewPCG(1, 1))
	for range 300 {
		data := bytes.Clone(whole[:first+random.IntN(len(whole)-first+1)])
		hole := first + random.IntN(len(data)-first+1)
		clear(data[hole:min(len(data), hole+random.IntN(200))])
		var want []string
		for i, line := range bytes.Split(bytes.TrimSpace(whole), []byte("\n"))[1:] {
			if bytes.Contains(data, append(line, '\n')) || bytes.HasSuffix(data, line) {
				want = append(want, numbered(i))
			}
		}
		check(t, os.WriteFile(path, data, 0o600))
		for _, text := range []string{"after", "again"} {
			s, _, err := st.Resume(id)
			check(t, err)
			s.Emit(event.UserMessage{Text: text})
			if want = append(want, text); !slices.Equal(messages(s), want) {
				t.Fatalf("got %q, want %q from\n%q", messages(s), want, data)
			}
			check(t, s.Close())
		}
	}
}

func FuzzLog(f *testing.F) {
	f.Add([]byte(`{"seq":2,"parent":1,"type":"reply","data":{}}` + "\n\x00{\"seq\":"))
	f.Fuzz(func(t *testing.T, tail []byte) {
		st, id, path := spoken(t, 1, numbered)
		whole, err := os.ReadFile(path)
		check(t, errors.Join(err, os.WriteFile(path, append(whole, tail...), 0o600)))
		s, _, err := st.Resume(id)
		if err != nil {
			t.Skip("a later format is refused")
		}
		defer s.Close()
		s.Emit(event.UserMessage{Text: "after"})
		if last, _ := Latest[event.UserMessage](s); last.Text != "after" {
			t.Errorf("the last message is %q", last.Text)
		}
	})
}

func TestRewindAndForkKeepTheRecord(t *testing.T) {
	st, id, _ := spoken(t, 3, numbered)
	s, _, err := st.Resume(id)
	check(t, err)
	check(t, s.Rewind(3))
	s.Emit(event.UserMessage{Text: "instead"})
	fork, err := st.Fork(s, "/w")
	check(t, err)
	check(t, errors.Join(s.Close(), fork.Close()))
	for _, id := range []string{id, fork.ID} {
		s, err := st.View(id)
		check(t, err)
		if got := messages(s); !slices.Equal(got, []string{"message 0", "instead"}) {
			t.Errorf("the conversation is %q", got)
		}
		if _, err := s.Read(4); (err == nil) == (id == fork.ID) {
			t.Errorf("reading the abandoned branch: %v", err)
		}
		check(t, s.Close())
	}
}

func TestLaterKindsSurviveAndLaterFormatsAreRefused(t *testing.T) {
	st, id, path := spoken(t, 1, numbered)
	whole, err := os.ReadFile(path)
	check(t, err)
	whole = append(whole, `{"seq":3,"parent":2,"type":"novelty","data":{"x":1}}`+"\n"...)
	check(t, os.WriteFile(path, whole, 0o600))
	s, err := st.View(id)
	check(t, err)
	var line bytes.Buffer
	check(t, errors.Join(event.Write(&line, slices.Collect(s.Events())[2]), s.Close()))
	if !strings.Contains(line.String(), `"data":{"x":1}`) {
		t.Errorf("the entry became %s", &line)
	}
	check(t, os.WriteFile(path, bytes.Replace(whole, []byte(`"format":1`), []byte(`"format":2`), 1), 0o600))
	if _, err := st.View(id); err == nil || !strings.Contains(err.Error(), "update belay") {
		t.Errorf("got %v", err)
	}
}

func TestOutputKeepsHeadTailAndTheWhole(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	outputs := &Outputs{t.TempDir()}
	for range 100 {
		text := "first " + strings.Repeat([]string{"é", "😀", "é😀\n"}[random.IntN(3)], random.IntN(400)) + " last"
		out := outputs.New(300)
		for chunk := range slices.Chunk([]byte(text), 1+random.IntN(500)) {
			_, _ = out.Write(chunk)
		}
		got := out.Text()
		if !utf8.ValidString(got) || len(got) > 450 || !strings.HasPrefix(got, "first") || !strings.HasSuffix(got, "last") {
			t.Fatalf("%q became %q", text, got)
		}
		if stored, _ := outputs.Read(out.id); len(text) > 300 && string(stored) != text {
			t.Fatalf("%q was stored as %q", text, stored)
		}
	}
	if _, err := outputs.Read("../log.jsonl"); err == nil {
		t.Error("an id reached outside the store")
	}
}

func TestQuestionsAreAnsweredOnce(t *testing.T) {
	s, err := Store{t.TempDir()}.Create(event.SessionStarted{})
	check(t, err)
	defer s.Close()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	s.Subscribe(func(e event.Event) {
		if q, ok := e.Body.(event.Question); ok && q.Text == "answered" {
			if s.Answer(event.Answer{ID: "other"}) == nil || s.Answer(event.Answer{ID: q.ID, Text: "yes"}) != nil || s.Answer(event.Answer{ID: q.ID}) == nil {
				t.Error("only the first answer to the open question may count")
			}
		} else if ok {
			cancel()
		}
	})
	if answer, err := s.Ask(ctx, event.Question{Text: "answered"}); err != nil || answer.Text != "yes" {
		t.Errorf("got %v, %v", answer, err)
	}
	if _, err := s.Ask(ctx, event.Question{Text: "abandoned"}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestResumingDoesNotCopyHistory(t *testing.T) {
	st, id, path := spoken(t, 50, numbered)
	before, err := os.ReadFile(path)
	check(t, err)
	for range 5 {
		s, _, err := st.Resume(id)
		check(t, err)
		check(t, s.Close())
	}
	if after, _ := os.ReadFile(path); !bytes.Equal(before, after) {
		t.Errorf("the log went from %d to %d bytes", len(before), len(after))
	}
}

func BenchmarkResume500MB(b *testing.B) {
	text := strings.Repeat("a line of some tool's output\n", 350)
	st, id, _ := spoken(b, 50_000, func(int) string { return text })
	for b.Loop() {
		s, _, err := st.Resume(id)
		check(b, err)
		check(b, s.Close())
	}
}
