package secret

import (
	"cmp"
	"slices"
	"strings"
)

// keyLen is how many leading bytes of a pattern the index is keyed by.
const keyLen = 3

// A pattern is a known value, or the fixed beginning of a shape.
type pattern struct {
	lead, name string
	// measure is nil for a known value.
	measure measurer
	// word is set when the lead counts only at the beginning of a word.
	word bool
}

// An index finds any number of patterns in one pass. It never changes once built.
type index struct {
	// filter rules out nearly every position with one load.
	filter [1 << 15]bool
	// patterns are listed under their key, and under its beginnings for the end of a stream.
	patterns map[string][]pattern
}

func newIndex(names map[string]string) *index {
	x := &index{patterns: map[string][]pattern{}}
	for value, name := range names {
		x.add(pattern{lead: value, name: name})
	}
	for _, shape := range shapes() {
		x.add(shape)
	}
	return x
}

func (x *index) add(p pattern) {
	key := p.lead[:keyLen]
	x.filter[slot(uint32(key[0])<<16|uint32(key[1])<<8|uint32(key[2]))] = true
	for ; key != ""; key = key[:len(key)-1] {
		x.patterns[key] = append(x.patterns[key], p)
	}
}

// slot hashes the low three bytes of window.
func slot(window uint32) uint32 { return (window << 8) * 0x9E3779B1 >> 17 }

// next returns the first position from at on where a pattern may begin, or -1.
func (x *index) next(text string, at int) int {
	if at+keyLen > len(text) {
		return -1
	}
	window := uint32(text[at])<<8 | uint32(text[at+1])
	for i, c := range []byte(text[at+2:]) {
		window = window<<8 | uint32(c)
		if x.filter[slot(window)] {
			return at + i
		}
	}
	return -1
}

// search returns the secrets in text[from:settled], where settled is as far as
// no further text could change the answer. With whole, there is no further text.
func (x *index) search(text string, from int, whole bool) (found []Match, settled int) {
	s := scan{text: text, from: from, whole: whole, settled: len(text)}
	for at := x.next(text, from); at >= 0 && at < s.settled; at = x.next(text, at+1) {
		for _, p := range x.patterns[text[at:at+keyLen]] {
			s.try(p, at)
		}
	}
	for at := max(from, len(text)-keyLen+1); at < len(text) && !whole; at++ {
		for _, p := range x.patterns[text[at:]] {
			s.try(p, at)
		}
	}
	return s.finish()
}

// A scan is one search under way.
type scan struct {
	text          string
	from, settled int
	whole         bool
	found         []Match
	// measured says how far each shape has read, so that no text is read twice.
	measured map[string]int
}

// await notes that what begins at a position depends on text yet to come.
func (s *scan) await(at int) {
	if !s.whole {
		s.settled = min(s.settled, at)
	}
}

func (s *scan) try(p pattern, at int) {
	switch rest := s.text[at:]; {
	case p.word && !beginsWord(s.text, at):
	case !strings.HasPrefix(rest, p.lead):
		if strings.HasPrefix(p.lead, rest) {
			s.await(at)
		}
	case p.measure == nil:
		s.found = append(s.found, Match{at, at + len(p.lead), p.name, at})
	case at >= s.measured[p.lead]:
		e := p.measure(s.text, at, at+len(p.lead))
		if e.read == len(s.text) {
			s.await(at)
		}
		if e.end > e.start {
			s.found = append(s.found, Match{e.start, e.end, shapeRank + p.name, at})
		}
		if e.read-at > shortRead {
			if s.measured == nil {
				s.measured = map[string]int{}
			}
			s.measured[p.lead] = e.read - len(p.lead)
		}
	}
}

const (
	// shortRead is as much text as may be read again at no real cost.
	shortRead = 64
	// shapeRank sorts a shape's name after the name of any known value.
	shapeRank = "~"
)

// finish merges the matches that overlap and drops those that are not settled.
func (s *scan) finish() ([]Match, int) {
	for i := range s.found {
		match := &s.found[i]
		match.Start = max(s.from, escapeStart(s.text, match.Start))
		match.lead = min(match.lead, match.Start)
	}
	slices.SortFunc(s.found, func(a, b Match) int {
		return cmp.Or(a.Start-b.Start, b.End-a.End, strings.Compare(a.Name, b.Name))
	})
	var merged []Match
	for _, match := range s.found {
		if n := len(merged) - 1; n >= 0 && match.Start < merged[n].End {
			merged[n].End, merged[n].lead = max(merged[n].End, match.End), min(merged[n].lead, match.lead)
			continue
		}
		match.Name = strings.TrimPrefix(match.Name, shapeRank)
		merged = append(merged, match)
	}
	if !s.whole {
		s.settled = max(s.from, escapeStart(s.text, s.settled))
	}
	for n := len(merged) - 1; n >= 0 && merged[n].End > s.settled; n-- {
		s.settled, merged = min(s.settled, merged[n].lead), merged[:n]
	}
	return merged, s.settled
}

// escapeStart returns where the JSON escape that a position falls inside begins,
// or the position itself. A mask that split an escape would break the JSON.
func escapeStart(text string, at int) int {
	for start := at - 1; start >= max(0, at-len(`\u000`)); start-- {
		if text[start] != '\\' {
			continue
		}
		if escapes(text, start) && (start == at-1 || text[start+1] == 'u') {
			return start
		}
		break
	}
	return at
}

// escapes reports whether text[at] is a backslash that is not itself escaped.
func escapes(text string, at int) bool {
	return (at+1-len(strings.TrimRight(text[:at+1], `\`)))%2 == 1
}
