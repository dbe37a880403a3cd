package grep

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// A program is what the automata of one pattern share.
type program struct {
	prog *syntax.Prog
	// looksBack is set if the character before matters, which doubles the states.
	looksBack bool
	// alphabet is nil if bytes will do.
	alphabet *alphabet
	twins    [utf8.RuneSelf][]rune
}

func programOf(prog *syntax.Prog) program {
	readers := readersOf(prog)
	looksBack := slices.ContainsFunc(prog.Inst, func(inst syntax.Inst) bool { return inst.Op == syntax.InstEmptyWidth })
	return program{prog, looksBack, alphabetOf(prog, readers), readers.twins()}
}

// A dfa runs a regular expression at one table look-up a byte, several times
// faster than package regexp, which tracks more than whether a line matches.
// Its states are made as the input calls for them.
type dfa struct {
	*program
	states []state
	ids    map[string]int32
	// next has a row for each state, with a move for each symbol. An id is the start of its row.
	next     []int32
	rowSize  int32
	blankRow []int32
	room     int
	// spelled is room for the symbols of the lanes.
	spelled [4][]uint16
}

// A state is the instructions that wait for a character, and the kind of
// character before it, which ^ and \b ask about.
type state struct {
	threads  []uint32
	previous rune
}

const (
	lineStart int32 = 0
	unknown   int32 = -1
	matched   int32 = -2

	// maxMoves bounds the table, at four bytes a move. A full one is begun again.
	maxMoves = 8 << 20
	noRune   = -1
)

func newDFA(p *program) *dfa {
	d := &dfa{program: p, rowSize: 256, room: maxMoves}
	if p.alphabet != nil {
		d.rowSize = int32(p.alphabet.size)
	}
	d.blankRow = slices.Repeat([]int32{unknown}, int(d.rowSize))
	d.reset()
	return d
}

func (d *dfa) reset() {
	d.states, d.next, d.ids = nil, d.next[:0], map[string]int32{}
	d.intern(state{previous: noRune})
}

func (d *dfa) intern(s state) int32 {
	key := []byte{byte(s.previous)}
	for _, thread := range s.threads {
		key = binary.AppendUvarint(key, uint64(thread))
	}
	id, known := d.ids[string(key)]
	if !known {
		id = int32(len(d.next))
		d.ids[string(key)], d.states = id, append(d.states, s)
		d.next = append(d.next, d.blankRow...)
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
		if !rulesOut(d.next, lanes) && (d.alphabet == nil || !rulesOut(d.next, d.spell(lanes))) {
			if at := d.find(text[from:end]); at >= 0 {
				return from + at
			}
		}
		from = end
	}
	return -1
}

func (d *dfa) spell(lanes [4][]byte) [4][]uint16 {
	for i, lane := range lanes {
		d.spelled[i] = d.alphabet.spell(d.spelled[i][:0], lane)
	}
	return d.spelled
}

// rulesOut reports whether the known moves show that no lane holds a match. Each
// look-up waits for the one before, so four lanes abreast take the time of one.
func rulesOut[S byte | uint16](next []int32, lanes [4][]S) bool {
	abreast := min(len(lanes[0]), len(lanes[1]), len(lanes[2]), len(lanes[3]))
	w, x, y, z := lanes[0][:abreast], lanes[1][:abreast], lanes[2][:abreast], lanes[3][:abreast]
	var a, b, c, e int32
	for i := range w {
		a, b, c, e = next[a+int32(w[i])], next[b+int32(x[i])], next[c+int32(y[i])], next[e+int32(z[i])]
		if a|b|c|e < 0 {
			return false
		}
	}
	for i, at := range [4]int32{a, b, c, e} {
		if at, end := run(next, at, lanes[i], abreast); at != lineStart || end < len(lanes[i]) {
			return false
		}
	}
	return true
}

// find returns where the first match in whole lines of text ends, or -1.
func (d *dfa) find(text []byte) int {
	at := lineStart
	for i := 0; i < len(text); {
		if at, i = run(d.next, at, text, i); i == len(text) {
			break
		}
		r, size := rune(text[i]), 1
		if d.alphabet != nil {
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
func run[S byte | uint16](next []int32, at int32, text []S, i int) (int32, int) {
	for ; i < len(text); i++ {
		to := next[at+int32(text[i])]
		if to < 0 {
			break
		}
		at = to
	}
	return at, i
}

func (d *dfa) move(from int32, r rune) int32 {
	symbol := r
	if d.alphabet != nil {
		symbol = int32(d.alphabet.symbol(r))
	}
	if to := d.next[from+symbol]; to != unknown {
		return to
	}
	s := d.states[from/d.rowSize]
	if len(d.next) >= d.room {
		d.reset()
		from = d.intern(s)
	}
	to := d.step(s, r)
	if d.next[from+symbol] = to; r < utf8.RuneSelf {
		for _, twin := range d.twins[r] {
			d.next[from+twin] = to
		}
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
