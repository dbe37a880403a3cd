package files

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func numbered(first, last int) string {
	var text strings.Builder
	for i := first; i <= last; i++ {
		fmt.Fprintf(&text, "line %d\n", i)
	}
	return text.String()
}

func TestReadShowsEveryKindOfFile(t *testing.T) {
	b := newBench(t, map[string]string{
		"crlf": "\uFEFFa\r\nb", "latin": "caf\xe9\n", "wide": "\xff\xfe\x0a\x4e\n\x00b\x00", "empty": "", "blob": "\x00\x01",
		"src/config.go": "GIF89a is a format\n", "a.png": "\x89PNG\r\n\x1a\n\x00\x00", "long": strings.Repeat("é", 5000) + "\nb\n",
	})
	for path, want := range map[string]string{
		"crlf": "a\nb", "latin": "café\n", "wide": "上\nb", "empty": "[The file is empty.]", "src": "[A folder. Its files:]\nsrc/config.go",
		"src/config.go": "GIF89a is a format\n", "confgi.go": "error: confgi.go does not exist; did you mean src/config.go?",
	} {
		b.gives("read_file", args{"path": path}, want)
	}
	b.says("read_file", args{"path": "blob"}, "A binary file")
	b.says("read_file", args{"path": "long"}, "éé\n[Lines 1-1 of 2. The line is too long")
	b.gives("read_file", args{"path": "crlf", "start_line": 2, "end_line": 9}, "b\n[Lines 2-2 of 2.]")
	b.says("read_file", args{"path": "crlf", "start_line": 3}, "the file has 2 lines")
	b.says("read_file", args{"path": "crlf", "start_line": 2, "end_line": 1}, "before start_line")
	if images := b.call("read_file", args{"path": "a.png"}).Images; len(images) != 1 || images[0].MediaType != "image/png" {
		t.Errorf("images: %v", images)
	}
}

func TestPagesAddUpToTheFile(t *testing.T) {
	text := numbered(1, 40_000)
	b := newBench(t, map[string]string{"f": text})
	b.limit = 30_000
	var whole string
	for next := 1; next > 0; {
		result := b.call("read_file", args{"path": "f", "start_line": next})
		page, note, _ := strings.Cut(result.Text, "[")
		if want := spanOf("f", int64(len(whole)), []byte(page)); result.Reads[0] != want || !strings.Contains(note, "of 40000") {
			t.Fatalf("span %v, want %v; note %q", result.Reads, want, note)
		}
		whole, next = whole+page, 0
		_, _ = fmt.Sscanf(note[strings.Index(note, "=")+1:], "%d", &next) // the last page names no next
	}
	if whole != text {
		t.Error("the pages differ from the file")
	}
}

func TestHugeFileIsReadButNotEdited(t *testing.T) {
	b := newBench(t, map[string]string{"f": numbered(1, 2000)})
	b.must(os.Truncate(b.ws.Abs("f"), 1<<30))
	b.gives("read_file", args{"path": "f", "start_line": 7, "end_line": 7}, "line 7\n[Lines 7-7. Continue with start_line=8.]")
	b.says("replace_in_file", args{"path": "f", "old_string": "a", "new_string": "b"}, "larger than 64 MB")
}

func TestManyFilesShareTheLimit(t *testing.T) {
	b := newBench(t, map[string]string{"big": numbered(1, 1000), "small": "s\n", ".env": "A=1"})
	paths := args{"paths": []string{"big", "small", "nowhere", ".env"}}
	for _, part := range []string{"==> big <==\nline 1\n", "line 150\n", "==> small <==\ns\n", "nowhere does not exist", ".env may hold secrets"} {
		b.says("read_many_files", paths, part)
	}
	if !b.call("read_many_files", args{"paths": []string{"nowhere"}}).Failed {
		t.Error("no file was read, yet the call did not fail")
	}
}
