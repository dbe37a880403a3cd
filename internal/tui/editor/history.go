package editor

import (
	"bytes"
	"encoding/json"
	"os"
	"slices"

	"belay/internal/disk"
)

const (
	historyFormat = 1
	maxEntries    = 1000
	// maxEntry keeps a huge paste out of the file.
	maxEntry = 16 << 10
)

type entry struct {
	Format int    `json:"format"`
	Text   string `json:"text"`
}

// A History is what the user has sent. Its file is read when it is first browsed.
type History struct {
	// Path is a file of JSON lines, which sessions share.
	Path string

	entries []string
	loaded  bool
	// back counts the steps from the draft, which waits meanwhile.
	back  int
	draft string
}

// Add appends a text in memory, and ends any browsing.
func (h *History) Add(text string) {
	h.entries, h.back = append(h.entries, text), 0
}

// Save appends a text to the history at path, and drops the oldest of too many.
func Save(path, text string) error {
	if len(text) > maxEntry {
		return nil
	}
	line, _ := json.Marshal(entry{historyFormat, text}) // a string always encodes
	return disk.Update(path, func(old []byte) ([]byte, error) {
		lines := append(bytes.FieldsFunc(old, func(r rune) bool { return r == '\n' }), line, nil)
		return bytes.Join(lines[max(len(lines)-1-maxEntries, 0):], []byte("\n")), nil
	})
}

// Entries returns each text once, the newest first.
func (h *History) Entries() (texts []string) {
	if !h.loaded && h.Path != "" {
		h.entries, h.loaded = append(h.read(), h.entries...), true
	}
	seen := map[string]bool{}
	for _, text := range slices.Backward(h.entries) {
		if !seen[text] {
			texts, seen[text] = append(texts, text), true
		}
	}
	return texts
}

func (h *History) read() (texts []string) {
	data, _ := os.ReadFile(h.Path) // there is none before the first message
	for line := range bytes.Lines(data) {
		if e := (entry{}); json.Unmarshal(line, &e) == nil && e.Format == historyFormat {
			texts = append(texts, e.Text)
		}
	}
	return texts
}

// Browse puts an older text in the editor for 1, and a newer one for -1.
func (h *History) Browse(e *Editor, by int) {
	if h.back == 0 {
		h.draft = e.Text()
	}
	texts := append([]string{h.draft}, h.Entries()...)
	if to := h.back + by; to >= 0 && to < len(texts) {
		h.back = to
		e.Set(texts[to])
	}
}
