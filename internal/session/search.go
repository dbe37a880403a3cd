package session

import (
	"bytes"
	"encoding/binary"
	"iter"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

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

// spokenKinds are those of the entries that have a [Passage].
func spokenKinds() []event.Kind {
	return []event.Kind{event.UserMessage{}.Kind(), event.Reply{}.Kind(), event.ToolResult{}.Kind(), event.Compacted{}.Kind()}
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

// candidates returns the entries of a log that could match, far faster than
// decoding would tell: JSON writes letters and digits as they are.
func (q Query) candidates(logPath string) (found []int64) {
	file, err := os.Open(logPath)
	if err != nil {
		return nil
	}
	defer file.Close()
	parts := bytes.FieldsFunc([]byte(strings.Join(q.words, " ")), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	var lower []byte
	for lines := scanLines(file); lines.Scan(); {
		line := afterDamage(lines.Bytes())
		if header, _ := parseHeader(line); slices.Contains(spokenKinds(), header.Kind) {
			lower = appendLower(lower[:0], line)
			if !slices.ContainsFunc(parts, func(part []byte) bool { return !bytes.Contains(lower, part) }) {
				found = append(found, header.Seq)
			}
		}
	}
	return found
}

// appendLower appends what [bytes.ToLower] returns, taking ASCII eight bytes at a time.
func appendLower(to, text []byte) []byte {
	const each, high = 0x0101010101010101, 0x8080808080808080
	for len(text) > 0 {
		for ; len(text) >= 8; text = text[8:] {
			word := binary.LittleEndian.Uint64(text)
			if word&high != 0 {
				break
			}
			// A byte's high bit is set by the first sum from A on, and by the second past Z.
			capitals := (word + (0x80-'A')*each) &^ (word + (0x7f-'Z')*each) & high
			to = binary.LittleEndian.AppendUint64(to, word|capitals>>2)
		}
		if r, size := utf8.DecodeRune(text); size > 0 {
			to, text = utf8.AppendRune(to, unicode.ToLower(r)), text[size:]
		}
	}
	return to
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
	return s.searchAmong(q, func(h event.Header) bool { return slices.Contains(spokenKinds(), h.Kind) })
}

func (s *Session) searchAmong(q Query, wanted func(event.Header) bool) iter.Seq[Hit] {
	return func(yield func(Hit) bool) {
		for e := range s.entries(wanted) {
			passage, _ := PassageOf(e.Body)
			if q.Matches(passage.Text) && !yield(Hit{s.ID, e.Seq, passage.Speaker, q.excerpt(passage.Text)}) {
				return
			}
		}
	}
}

// Search returns up to limit matches, from the last used session first.
func (stores Stores) Search(q Query, limit int) ([]Hit, error) {
	logs, err := stores.byRecency()
	hits := []Hit{}
	for _, summary := range logs {
		candidates := q.candidates(summary.Store.LogPath(summary.ID))
		if candidates == nil {
			continue
		}
		s, err := summary.Store.View(summary.ID)
		if err != nil {
			continue // the listing shows why
		}
		slices.Sort(candidates)
		for hit := range s.searchAmong(q, func(h event.Header) bool {
			_, found := slices.BinarySearch(candidates, h.Seq)
			return found
		}) {
			if hits = append(hits, hit); len(hits) == limit {
				return hits, s.Close()
			}
		}
		_ = s.Close()
	}
	return hits, err
}
