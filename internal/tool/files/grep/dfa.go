package grep

import (
	"fmt"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"
)

// A dfa runs a regular expression at one table look-up a byte, several times
// faster than package regexp, which tracks more than whether a line matches.
// Its states are made as the input calls for them.
type dfa struct {
	prog *syntax.Prog
	// looksBack is set if the character before matters, which doubles the states.
	looksBack bool
	// bytewise is set if nothing beyond ASCII can match, so that such text need not be decoded.
	bytewise bool
	states   []state
	ids      map[string]int32
	// next has a row of 256 for each state, and an id is the start of its row.
	// The moves on decoded characters beyond ASCII are in wide.
	next []int32
	wide map[move]int32
}

// A state is the instructions that wait for a character, and the kind of
// character before it, which ^ and \b ask about.
type state struct {
	threads  []uint32
	previous rune
}

type move struct {
	from int32
	on   rune
}

const (
	lineStart int32 = 0
	unknown   int32 = -1
	matched   int32 = -2

	rowSize   = 256
	maxStates = 2048
	maxWide   = 1 << 16
	noRune    = -1
)

func newDFA(prog *syntax.Prog) *dfa {
	d := &dfa{prog: prog}
	d.looksBack = slices.ContainsFunc(prog.Inst, func(inst syntax.Inst) bool { return inst.Op == syntax.InstEmptyWidth })
	d.bytewise = !slices.ContainsFunc(prog.Inst, seesWide)
	d.reset()
	return d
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

func (d *dfa) reset() {
	d.states, d.next, d.ids, d.wide = nil, d.next[:0], map[string]int32{}, map[move]int32{}
	d.intern(state{previous: noRune})
}

func (d *dfa) intern(s state) int32 {
	key := fmt.Sprint(s)
	id, known := d.ids[key]
	if !known {
		id = int32(len(d.next))
		d.ids[key], d.states = id, append(d.states, s)
		d.next = append(d.next, slices.Repeat([]int32{unknown}, rowSize)...)
	}
	return id
}

// findInLines is [dfa.find] for the many lines of text from an offset on.
func (d *dfa) findInLines(text []byte, from int) int {
	const laneSize = 1 << 10
	for from < len(text) {
		var lanes [4][]byte
		end := from
		for i := range lanes {
			least := min(end+min(laneSize, (len(text)-from)/len(lanes)), len(text))
			next := min(endOfLine(text, least)+1, len(text))
			lanes[i], end = text[end:next], next
		}
		if !d.rulesOut(lanes) {
			if at := d.find(text[from:end]); at >= 0 {
				return from + at
			}
		}
		from = end
	}
	return -1
}

// rulesOut reports whether the known moves show that no lane holds a match. Each
// look-up waits for the one before, so four lanes abreast take the time of one.
func (d *dfa) rulesOut(lanes [4][]byte) bool {
	abreast := min(len(lanes[0]), len(lanes[1]), len(lanes[2]), len(lanes[3]))
	next, w, x, y, z := d.next, lanes[0][:abreast], lanes[1][:abreast], lanes[2][:abreast], lanes[3][:abreast]
	var a, b, c, e int32
	for i := range w {
		a, b, c, e = next[a+int32(w[i])], next[b+int32(x[i])], next[c+int32(y[i])], next[e+int32(z[i])]
		if a|b|c|e < 0 {
			return false
		}
	}
	for i, at := range [4]int32{a, b, c, e} {
		if at, end := d.run(at, lanes[i], abreast); at != lineStart || end < len(lanes[i]) {
			return false
		}
	}
	return true
}

// find returns where the first match in whole lines of text ends, or -1.
func (d *dfa) find(text []byte) int {
	at := lineStart
	for i := 0; i < len(text); {
		if at, i = d.run(at, text, i); i == len(text) {
			break
		}
		r, size := rune(text[i]), 1
		if !d.bytewise {
			r, size = utf8.DecodeRune(text[i:])
		}
		if at = d.move(at, r); at == matched {
			return i
		}
		i += size
	}
	if at != lineStart && d.move(at, '\n') == matched {
		return len(text)
	}
	return -1
}

// run makes the moves that are known, and stops before a match or a new one.
func (d *dfa) run(at int32, text []byte, i int) (int32, int) {
	for next := d.next; i < len(text); i++ {
		to := next[at+int32(text[i])]
		if to < 0 {
			break
		}
		at = to
	}
	return at, i
}

func (d *dfa) move(from int32, r rune) int32 {
	narrow := r < utf8.RuneSelf || d.bytewise
	if narrow && d.next[from+r] != unknown {
		return d.next[from+r]
	}
	if to, known := d.wide[move{from, r}]; known {
		return to
	}
	s := d.states[from/rowSize]
	if len(d.states) >= maxStates || len(d.wide) >= maxWide {
		d.reset()
		from = d.intern(s)
	}
	to := d.step(s, r)
	if narrow {
		d.next[from+r] = to
	} else {
		d.wide[move{from, r}] = to
	}
	return to
}

func (d *dfa) step(s state, r rune) int32 {
	if r == '\n' || r == '\r' {
		if _, done := d.expand(s, noRune); done {
			return matched
		}
	}
	if r == '\n' {
		return lineStart
	}
	waiting, done := d.expand(s, r)
	if done {
		return matched
	}
	next := state{previous: noRune}
	if d.looksBack && syntax.IsWordChar(r) {
		next.previous = 'a'
	} else if d.looksBack {
		next.previous = ' '
	}
	for _, inst := range waiting {
		if inst.MatchRune(r) {
			next.threads = append(next.threads, inst.Out)
		}
	}
	slices.Sort(next.threads)
	next.threads = slices.Compact(next.threads)
	return d.intern(next)
}

// expand follows the instructions that read nothing, from the threads of s and
// from the start, as a match may begin anywhere. It returns those that read.
func (d *dfa) expand(s state, r rune) (waiting []*syntax.Inst, done bool) {
	seen := make([]bool, len(d.prog.Inst))
	for todo := append([]uint32{uint32(d.prog.Start)}, s.threads...); len(todo) > 0; todo = todo[1:] {
		if seen[todo[0]] {
			continue
		}
		seen[todo[0]] = true
		switch inst := &d.prog.Inst[todo[0]]; inst.Op {
		case syntax.InstMatch:
			return nil, true
		case syntax.InstFail:
		case syntax.InstAlt, syntax.InstAltMatch:
			todo = append(todo, inst.Out, inst.Arg)
		case syntax.InstCapture, syntax.InstNop:
			todo = append(todo, inst.Out)
		case syntax.InstEmptyWidth:
			if inst.MatchEmptyWidth(s.previous, r) {
				todo = append(todo, inst.Out)
			}
		default:
			waiting = append(waiting, inst)
		}
	}
	return waiting, false
}
