package grep

import (
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// readers are the different instructions of a program that read a character.
type readers []syntax.Inst

func readersOf(prog *syntax.Prog) (all readers) {
	for _, inst := range prog.Inst {
		same := func(other syntax.Inst) bool { return other.Arg == inst.Arg && slices.Equal(other.Rune, inst.Rune) }
		if len(inst.Rune) > 0 && !slices.ContainsFunc(all, same) {
			all = append(all, inst)
		}
	}
	return all
}

// verdicts is the same for two characters if each reader matches both or neither.
func (all readers) verdicts(r rune) string {
	verdicts := make([]byte, len(all))
	for i := range all {
		if all[i].MatchRune(r) {
			verdicts[i] = 1
		}
	}
	return string(verdicts)
}

// twins returns for each ASCII character all those that make the same moves.
func (all readers) twins() (twins [utf8.RuneSelf][]rune) {
	type kind struct {
		verdicts     string
		word, lf, cr bool
	}
	var kinds [utf8.RuneSelf]kind
	members := map[kind][]rune{}
	for r := range rune(len(kinds)) {
		kinds[r] = kind{all.verdicts(r), syntax.IsWordChar(r), r == '\n', r == '\r'}
		members[kinds[r]] = append(members[kinds[r]], r)
	}
	for r := range twins {
		twins[r] = members[kinds[r]]
	}
	return twins
}

// An alphabet gives one symbol to all the characters beyond ASCII that a program
// treats alike, so that they share a move. The symbols below 256 are the bytes.
type alphabet struct {
	size int
	// The characters from one of starts to the next have the symbol at the same index.
	starts  []rune
	symbols []uint16
	// basic has the symbols of the first characters, ready.
	basic [1 << 16]uint16
}

// alphabetOf returns nil if nothing beyond ASCII can match, so that such text need not be decoded.
func alphabetOf(prog *syntax.Prog, readers readers) *alphabet {
	if !slices.ContainsFunc(prog.Inst, seesWide) {
		return nil
	}
	a := &alphabet{size: 256, starts: []rune{utf8.RuneSelf}}
	for _, inst := range readers {
		a.starts = append(a.starts, edgesOf(inst.Rune)...)
	}
	a.starts = slices.DeleteFunc(a.starts, func(r rune) bool { return r < utf8.RuneSelf })
	slices.Sort(a.starts)
	a.starts = slices.Compact(a.starts)
	a.name(readers)
	return a
}

// seesWide reports whether an instruction can tell one character beyond ASCII from several stray bytes.
func seesWide(inst syntax.Inst) bool {
	if inst.Op == syntax.InstEmptyWidth {
		return syntax.EmptyOp(inst.Arg)&syntax.EmptyNoWordBoundary != 0
	}
	// Case aside, k is also the Kelvin sign, and s the long s.
	foldsWide := len(inst.Rune) == 1 && syntax.Flags(inst.Arg)&syntax.FoldCase != 0 && strings.ContainsRune("kKsS", inst.Rune[0])
	return foldsWide || slices.ContainsFunc(inst.Rune, func(r rune) bool { return r >= utf8.RuneSelf })
}

// edgesOf returns the characters that an instruction may treat otherwise than the one before.
func edgesOf(runes []rune) (edges []rune) {
	for _, r := range runes {
		edges = append(edges, r, r+1)
	}
	for r := unicode.SimpleFold(runes[0]); r != runes[0]; r = unicode.SimpleFold(r) {
		edges = append(edges, r, r+1)
	}
	return edges
}

// name gives each range its symbol, by which of the readers match it.
func (a *alphabet) name(readers readers) {
	known := map[string]uint16{}
	for _, start := range a.starts {
		verdicts := readers.verdicts(start)
		if known[verdicts] == 0 {
			known[verdicts] = uint16(a.size)
			a.size++
		}
		a.symbols = append(a.symbols, known[verdicts])
	}
	for r, at := 0, -1; r < len(a.basic); r++ {
		if at+1 < len(a.starts) && a.starts[at+1] == rune(r) {
			at++
		}
		if a.basic[r] = uint16(r); at >= 0 {
			a.basic[r] = a.symbols[at]
		}
	}
}

func (a *alphabet) symbol(r rune) uint16 {
	if int(r) < len(a.basic) {
		return a.basic[r]
	}
	return a.lookUp(r)
}

func (a *alphabet) lookUp(r rune) uint16 {
	after, _ := slices.BinarySearch(a.starts, r+1)
	return a.symbols[after-1]
}

// spell appends the symbol of each character of text.
func (a *alphabet) spell(symbols []uint16, text []byte) []uint16 {
	for i := 0; i < len(text); {
		r, size := rune(text[i]), 1
		if r >= 0xC2 && r < 0xE0 && i+1 < len(text) && !utf8.RuneStart(text[i+1]) {
			r, size = r&0x1F<<6|rune(text[i+1]&0x3F), 2 // most scripts, without a call
		} else if r >= utf8.RuneSelf {
			r, size = utf8.DecodeRune(text[i:])
		}
		symbols, i = append(symbols, a.symbol(r)), i+size
	}
	return symbols
}
