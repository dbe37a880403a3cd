package grep

import (
	"bytes"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
)

// A needle is plain text that is looked for by its rarest byte, since the
// processor finds one byte far faster than any automaton runs.
type needle struct {
	text    []byte
	anyCase bool
	rare    byte
	offset  int // of rare in text
}

// commonness estimates how many of 1,000 bytes of source code are b.
func commonness(b byte) int {
	const byFrequency = " \tetrnaisoc0l,d)(up.fm/_=\"g1xhbv:2AST}{EyRI4CO36N8PMwLDk-[]5F*9U7BV<>;&#GX'!+WHz|qYK\\%jQZ"
	rank := strings.IndexByte(byFrequency, b)
	if rank < 0 {
		return 1
	}
	return 1 + 150/(rank+1)
}

// maxCost is where stopping at every rare byte gets slower than the automaton.
const maxCost = 60

func cost(needles []needle) (sum int) {
	for _, n := range needles {
		// A short needle also sends more lines on to the automaton.
		sum += commonness(n.rare) * max(1, 4-len(n.text))
	}
	return sum
}

// needlesOf returns needles of which every match of re holds one, or nil.
func needlesOf(re *syntax.Regexp) []needle {
	var needles []needle
	switch re.Op {
	case syntax.OpLiteral:
		needles = literalNeedles(re.Rune, re.Flags&syntax.FoldCase != 0)
	case syntax.OpCapture, syntax.OpPlus:
		needles = needlesOf(re.Sub[0])
	case syntax.OpConcat:
		for _, sub := range re.Sub {
			if own := needlesOf(sub); own != nil && (needles == nil || cost(own) < cost(needles)) {
				needles = own
			}
		}
	case syntax.OpAlternate:
		for _, sub := range re.Sub {
			own := needlesOf(sub)
			if own == nil {
				return nil
			}
			needles = append(needles, own...)
		}
	}
	if cost(needles) > maxCost {
		return nil
	}
	return needles
}

func literalNeedles(runes []rune, anyCase bool) []needle {
	if slices.ContainsFunc(runes, func(r rune) bool { return r == unicode.ReplacementChar || anyCase && r > unicode.MaxASCII }) {
		return nil
	}
	n := needle{text: []byte(string(runes)), anyCase: anyCase}
	if anyCase {
		n.text = bytes.ToLower(n.text)
	}
	for i, b := range n.text {
		if i == 0 || commonness(b) <= commonness(n.rare) {
			n.rare, n.offset = b, i
		}
	}
	if !anyCase || n.rare < 'a' || n.rare > 'z' {
		return []needle{n}
	}
	upper := n
	upper.rare -= 'a' - 'A'
	return []needle{n, upper}
}

// index returns where the needle next starts in text, or len(text).
func (n *needle) index(text []byte, from int) int {
	for ; from+len(n.text) <= len(text); from++ {
		skip := bytes.IndexByte(text[from+n.offset:], n.rare)
		if from += skip; skip < 0 || from+len(n.text) > len(text) {
			break
		}
		if text[from]|0x20 != n.text[0]|0x20 {
			continue
		}
		if found := text[from : from+len(n.text)]; bytes.Equal(found, n.text) || n.anyCase && bytes.EqualFold(found, n.text) {
			return from
		}
	}
	return len(text)
}
