package memory

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"belay/internal/workspace"
)

// A shelf is a library in temporary folders, with what it has warned of.
type shelf struct {
	*Library
	testing.TB
	warnings []string
}

func newShelf(t testing.TB) *shelf {
	home := t.TempDir()
	within, err := workspace.Open(t.TempDir())
	must(t, err)
	s := &shelf{TB: t}
	s.Library = NewLibrary(Options{
		Personal: filepath.Join(home, "personal"), Private: filepath.Join(home, "private"),
		Project: filepath.Join(within.Root(), ProjectDir), Workspace: within,
		Mask: strings.NewReplacer("hunter2", "[secret]").Replace, Warn: func(problem string) { s.warnings = append(s.warnings, problem) },
	})
	t.Cleanup(func() { must(t, errors.Join(s.Close(), within.Close())) })
	return s
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// put writes a project memory's file as an editor would.
func (s *shelf) put(name, text string) string {
	path := filepath.Join(s.options.Project, name+extension)
	must(s, os.MkdirAll(s.options.Project, 0o700))
	must(s, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func (s *shelf) search(query string) (names []string) {
	hits, err := s.Search(s.Context(), query, 10)
	must(s, err)
	for _, hit := range hits {
		names = append(names, hit.Name)
	}
	return names
}

func (s *shelf) finds(query string, want ...string) {
	s.Helper()
	if got := s.search(query); !slices.Equal(got, want) {
		s.Errorf("%q finds %q, want %q", query, got, want)
	}
}

func TestSearchUnderstandsTheFormsOfWords(t *testing.T) {
	t.Parallel()
	s := newShelf(t)
	s.put("one", "Migrations ran twice")
	s.put("two", "parseHTTPHeader drops cookies")
	s.put("three", "See internal/billing/invoice_test.go")
	s.put("four", "本番環境のデータベースは読み取り専用です")
	s.put("five", "The café opened on 8 May 2024")
	s.put("six", "Squash PRs")
	for query, want := range map[string]string{
		"running a migration": "one", "migartion": "one", "parse_http_header": "two", "parsing headers": "two", "invoice_test.go": "three",
		"データベース": "four", "CAFE": "five", `" OR NEAR(cookie* -`: "two", "2024-05-08": "five", "a pr": "six",
	} {
		s.finds(query, want)
	}
	s.finds("")
	s.finds("what is it")
}

func TestAgeAndCitationsOrderEqualMatches(t *testing.T) {
	t.Parallel()
	s := newShelf(t)
	s.put("b", "---\ntype: project\n---\ncache keys")
	s.put("c", "---\ntype: project\nupdated: 2001-01-01\n---\ncache keys")
	s.put("e", "---\ntype: feedback\nupdated: 2001-01-01\n---\ncache keys")
	s.finds("cache", "b", "e", "c")
	must(t, s.Cite(t.Context(), []string{"project/e"}))
	s.finds("cache", "e", "b", "c")
}

func TestIndexFollowsAnyChangeToTheFiles(t *testing.T) {
	t.Parallel()
	for _, filler := range []int{0, watchFrom} {
		s, random := newShelf(t), rand.New(rand.NewPCG(1, 2))
		for i := range filler {
			s.put(fmt.Sprint("filler", i), "filler")
		}
		colours, held := []string{"amber", "green", "white"}, map[string]string{}
		for step := range 60 {
			name := fmt.Sprint("m", random.IntN(6))
			switch path := filepath.Join(s.options.Project, name+extension); {
			case step == 30:
				must(t, os.RemoveAll(s.options.Private))
			case random.IntN(3) > 0:
				held[name] = colours[random.IntN(3)]
				s.put(name, held[name])
			case held[name] != "":
				must(t, os.Remove(path))
				delete(held, name)
			}
			var want []string
			for name, colour := range held {
				if colour == "green" {
					want = append(want, name)
				}
			}
			slices.Sort(want)
			if got := slices.Sorted(slices.Values(s.search("green"))); !slices.Equal(got, want) {
				t.Fatalf("among %d others, step %d finds %q, want %q", filler, step, got, want)
			}
		}
	}
}

func TestSummaryNeverEndsInPartOfASecret(t *testing.T) {
	t.Parallel()
	s := newShelf(t)
	s.put("m", strings.Repeat("x", 113)+" hunter2 is the password")
	if m, err := Get(t.Context(), s, "m"); err != nil || strings.Contains(m.Description, "hun") {
		t.Errorf("got %q, %v", m.Description, err)
	}
}

func TestPreparedIndexStillSeesLaterEdits(t *testing.T) {
	t.Parallel()
	s := newShelf(t)
	s.put("one", "green")
	stop := s.Prepare()
	s.put("two", "green")
	must(t, stop())
	s.finds("green", "one", "two")
}

func TestDigestStaysThatOfTheFiles(t *testing.T) {
	t.Parallel()
	s := newShelf(t)
	for step, name := range []string{"a", "b", "a", "c"} {
		old := time.Now().Add(-time.Hour + time.Duration(step)*time.Minute)
		must(t, os.Chtimes(s.put(name, "green"), old, old))
		if name == "c" {
			must(t, os.Remove(s.folder(Project).path("b.md")))
		}
		s.search("green")
		found, err := s.folder(Project).scan()
		must(t, err)
		if indexed, err := indexedDigest(t.Context(), s.db, s.folder(Project)); err != nil || indexed != digest(found) {
			t.Fatalf("at step %d the index has %d for %d: %v", step, indexed, digest(found), err)
		}
	}
}

func TestDamagedIndexIsRebuilt(t *testing.T) {
	t.Parallel()
	s := newShelf(t)
	s.put("one", "green")
	must(t, os.MkdirAll(s.options.Private, 0o700))
	must(t, os.WriteFile(s.indexPath(), []byte("this is no database, only some text"), 0o600))
	s.finds("green", "one")
}

func TestUnreadableFilesAreNamedOnceAndSkipped(t *testing.T) {
	t.Parallel()
	s := newShelf(t)
	outside := filepath.Join(t.TempDir(), "outside.md")
	must(t, os.WriteFile(outside, []byte("green"), 0o600))
	s.put("good", "green")
	s.put("huge", strings.Repeat("green ", maxFileBytes))
	s.put("later", "---\nformat: 2\n---\ngreen")
	s.put("undated", "---\nupdated: 01/02/2024\n---\ngreen")
	if err := os.Symlink(outside, filepath.Join(s.options.Project, "link.md")); err != nil {
		t.Skip(err)
	}
	s.finds("green", "good")
	s.finds("green", "good")
	if len(s.warnings) != 4 {
		t.Errorf("the warnings are %q", s.warnings)
	}
}

func TestFileReadsAlikeHoweverItWasSaved(t *testing.T) {
	t.Parallel()
	const plain = "---\ndescription: Use when: it fails\ntype: feedback\nfiles: a.go, b.go\n---\nOne.\n\nTwo.\n"
	s := newShelf(t)
	for _, text := range []string{
		plain, "\ufeff" + plain, "\n\n" + plain + "\n\n", strings.ReplaceAll(plain, "\n", "\r\n"), strings.ReplaceAll(plain, "\n", "\r"),
		strings.Replace(plain, "type: feedback", "Type: Feedback ", 1), strings.Replace(plain, "a.go, b.go", "[a.go, b.go]", 1),
	} {
		s.put("m", text)
		m, err := Get(t.Context(), s, "M")
		if err != nil || m.Description != "Use when: it fails" || m.Type != Feedback || m.Body != "One.\n\nTwo." || len(m.Files) != 2 {
			t.Errorf("%q reads as %#v, %v", text, m, err)
		}
	}
}

func TestAnyTextSurvivesBeingSaved(t *testing.T) {
	t.Parallel()
	pieces, random := []string{"---", "\n", ": ", "#", "[", `"`, "'", "null", "- ", "é", "x", " ", "\\", "|"}, rand.New(rand.NewPCG(3, 4))
	text := func() (text string) {
		for range 1 + random.IntN(8) {
			text += pieces[random.IntN(len(pieces))]
		}
		return text
	}
	for range 500 {
		m, err := Memory{Name: "m", Scope: Project, Description: text() + "x", Body: text()}.Checked()
		must(t, err)
		file, err := m.File()
		must(t, err)
		if got, err := parse("m.md", file); err != nil || got.Description != m.Description || got.Body != m.Body {
			t.Fatalf("%q reads as %#v, %v", file, got, err)
		}
	}
}

func TestWritersAtOnceKeepEveryEntryAndWhatPeopleWrote(t *testing.T) {
	t.Parallel()
	s := newShelf(t)
	contents := s.put("MEMORY", "# Ours\n\nAsk before deploying.\n")
	var writers errgroup.Group
	for i := range 6 {
		writers.Go(func() error {
			other := NewLibrary(s.options)
			_, err := other.Write(t.Context(), Memory{Name: fmt.Sprint("m", i), Scope: Project, Body: "green"})
			return errors.Join(err, other.Close())
		})
	}
	must(t, writers.Wait())
	text, _ := os.ReadFile(contents)
	if strings.Count(string(text), ".md): green") != 6 || len(s.search("green")) != 6 {
		t.Errorf("the contents are:\n%s", text)
	}
	s.finds("deploy", "MEMORY")
}

func TestWriteNeverDiscardsWhatItReplaces(t *testing.T) {
	t.Parallel()
	s := newShelf(t)
	const broken = "---\nnever closed"
	s.put("m", broken)
	_, err := s.Write(t.Context(), Memory{Name: "m", Scope: Project, Body: "new"})
	must(t, err)
	kept, _ := filepath.Glob(filepath.Join(s.options.Private, "archive", "*-m.md"))
	if len(kept) != 1 {
		t.Fatalf("the archive holds %q", kept)
	}
	if text, _ := os.ReadFile(kept[0]); string(text) != broken {
		t.Errorf("the copy is %q", text)
	}
}

// pets places a text by whether it speaks of a dog.
type pets struct {
	heard []string
	err   error
}

func (*pets) Model() string { return "pets" }

func (p *pets) Embed(_ context.Context, texts []string) (vectors [][]float32, err error) {
	p.heard = append(p.heard, texts...)
	for _, text := range texts {
		if strings.Contains(text, "dog") || strings.Contains(text, "puppy") {
			vectors = append(vectors, []float32{1, 0})
		} else {
			vectors = append(vectors, []float32{0, 1})
		}
	}
	return vectors, p.err
}

func TestEmbeddingsFindMeaningAndMayFail(t *testing.T) {
	t.Parallel()
	s, embedder := newShelf(t), &pets{}
	s.options.Embedder = embedder
	old := time.Now().Add(-time.Hour)
	must(t, os.Chtimes(s.put("mascot", "A dog named hunter2"), old, old))
	must(t, os.Chtimes(s.put("ports", "The gateway listens on 8443"), old, old))
	s.finds("puppy", "mascot")
	s.finds("puppy", "mascot")
	if len(embedder.heard) != 4 || strings.Contains(strings.Join(embedder.heard, " "), "hunter2") {
		t.Errorf("the endpoint heard %q", embedder.heard)
	}
	embedder.err = errors.New("it is down")
	if s.finds("gateway", "ports"); len(s.warnings) != 1 {
		t.Errorf("the warnings are %q", s.warnings)
	}
}
