package session

import (
	"bytes"
	"iter"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"belay/internal/event"
	"belay/internal/printable"
)

// A Passage is what one entry says, as plain text.
type Passage struct {
	// Speaker is user, assistant, belay, or a tool's name.
	Speaker string
	Text    string
	Images  []event.Image
}

// PassageOf returns what an entry adds to the conversation, if anything.
func PassageOf(body event.Body) (Passage, bool) {
	switch b := body.(type) {
	case event.UserMessage:
		return Passage{"user", b.Text, b.Images}, true
	case event.Reply:
		lines := []string{b.Text}
		for _, call := range b.Calls {
			lines = append(lines, "→ "+call.Name+" "+call.Arguments)
		}
		return Passage{Speaker: "assistant", Text: strings.TrimSpace(strings.Join(lines, "\n"))}, true
	case event.ToolResult:
		return Passage{b.Tool, b.Text, b.Images}, true
	case event.Compacted:
		return Passage{Speaker: "belay", Text: b.Summary}, true
	}
	return Passage{}, false
}

// A Hit is an entry that a search found.
type Hit struct {
	Session string `json:"session"`
	Seq     int64  `json:"seq"`
	Speaker string `json:"speaker"`
	Excerpt string `json:"excerpt"`
}

// A Query matches the texts that hold all of its words, in any letter case.
type Query struct {
	words []string
	first *regexp.Regexp
}

// NewQuery returns the query for the words of text. Without any it matches nothing.
func NewQuery(text string) Query {
	q := Query{words: strings.Fields(strings.ToLower(strings.ToValidUTF8(text, " ")))}
	if len(q.words) > 0 {
		q.first = regexp.MustCompile("(?i)" + regexp.QuoteMeta(q.words[0]))
	}
	return q
}

// Matches reports whether text holds every word.
func (q Query) Matches(text string) bool {
	lower := strings.ToLower(text)
	return len(q.words) > 0 && !slices.ContainsFunc(q.words, func(word string) bool { return !strings.Contains(lower, word) })
}

// mayMatch reports whether a log could hold a match, far faster than decoding
// it would tell: JSON writes letters and digits as they are.
func (q Query) mayMatch(logPath string) bool {
	file, err := os.Open(logPath)
	if err != nil {
		return false
	}
	defer file.Close()
	parts := bytes.FieldsFunc([]byte(strings.Join(q.words, " ")), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	for lines := scanLines(file); lines.Scan(); {
		lower := bytes.ToLower(lines.Bytes())
		if !slices.ContainsFunc(parts, func(part []byte) bool { return !bytes.Contains(lower, part) }) {
			return true
		}
	}
	return false
}

func (q Query) excerpt(text string) string {
	const lead = 60
	if at := q.first.FindStringIndex(text); at != nil && at[0] > lead {
		text = "…" + strings.ToValidUTF8(text[at[0]-lead:], "")
	}
	return printable.Excerpt(text, 200)
}

// Search yields the entries of the conversation that match, oldest first. What
// was masked or compacted is among them.
func (s *Session) Search(q Query) iter.Seq[Hit] {
	return func(yield func(Hit) bool) {
		for e := range s.Events(event.UserMessage{}.Kind(), event.Reply{}.Kind(), event.ToolResult{}.Kind(), event.Compacted{}.Kind()) {
			passage, _ := PassageOf(e.Body)
			if q.Matches(passage.Text) && !yield(Hit{s.ID, e.Seq, passage.Speaker, q.excerpt(passage.Text)}) {
				return
			}
		}
	}
}

// Search returns up to limit matches, from the last used session first.
func (stores Stores) Search(q Query, limit int) ([]Hit, error) {
	recent, err := stores.Recent()
	hits := []Hit{}
	for summary := range recent {
		if !q.mayMatch(summary.Store.LogPath(summary.ID)) {
			continue
		}
		s, err := summary.Store.View(summary.ID)
		if err != nil {
			continue // the listing shows why
		}
		for hit := range s.Search(q) {
			if hits = append(hits, hit); len(hits) == limit {
				return hits, s.Close()
			}
		}
		_ = s.Close()
	}
	return hits, err
}
