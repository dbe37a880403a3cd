package grep

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math/bits"
	"slices"
	"strings"
)

// A needle is plain text that is looked for by three of its rarest bytes at
// once, which the processor does far faster than any automaton runs.
type needle struct {
	literal
	offsets [3]int
	// wanted are the bytes at the offsets, with the bit in blur set.
	wanted [3]byte
	// blur is the bit that tells a capital from its small letter, if case does not count.
	blur byte
}

// commonness estimates how many of 1,000 bytes of source code are b.
func commonness(b byte) int {
	const byFrequency = " \tetrnaisoc0l,d)(up.fm/_=\"g1xhbv:2AST}{EyRI4CO36N8PMwLDk-[]5F*9U7BV<>;&#GX'!+WHz|qYK\\%jQZ"
	rank := strings.IndexByte(byFrequency, b)
	switch {
	case b >= 0xC0: // where a script is used at all, its letters all begin alike
		return 50
	case rank < 0:
		return 1
	}
	return 1 + 150/(rank+1)
}

func newNeedle(l literal) needle {
	n := needle{literal: l}
	if l.anyCase {
		n.blur = 'a' - 'A'
	}
	rarest := make([]int, len(l.text))
	for i := range rarest {
		rarest[i] = i
	}
	slices.SortStableFunc(rarest, func(a, b int) int {
		return cmp.Compare(commonness(l.text[a]|n.blur), commonness(l.text[b]|n.blur))
	})
	for i := range n.offsets {
		n.offsets[i] = rarest[i%len(rarest)]
		n.wanted[i] = l.text[n.offsets[i]] | n.blur
	}
	return n
}

// index returns where the needle next starts in text, or len(text).
func (n *needle) index(text []byte, from int) int {
	for end := len(text) - len(n.text) + 1; from < end; from++ {
		if from += n.skip(text[from:], end-from); from == end {
			break
		}
		if found := text[from : from+len(n.text)]; bytes.Equal(found, n.text) || n.anyCase && bytes.EqualFold(found, n.text) {
			return from
		}
	}
	return len(text)
}

// skipWords returns at how many of the first places of text, if any, the needle
// cannot start. It tries eight at a time, and leaves the last few untried.
func (n *needle) skipWords(text []byte, places int) (skipped int) {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	blur := uint64(n.blur) * ones
	differs := func(probe int) uint64 {
		return (binary.LittleEndian.Uint64(text[skipped+n.offsets[probe]:]) | blur) ^ uint64(n.wanted[probe])*ones
	}
	for ; skipped+8 <= places; skipped += 8 {
		all := differs(0) | differs(1) | differs(2)
		if zeros := (all - ones) &^ all & tops; zeros != 0 {
			return skipped + bits.TrailingZeros64(zeros)/8
		}
	}
	return skipped
}
