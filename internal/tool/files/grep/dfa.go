package grep

import (
	"fmt"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// A dfa runs a regular expression at one table look-up a byte, several times
// faster than package regexp, which tracks more than whether a line matches.
// Its states are made as the input calls for them.
type dfa struct {
	prog *syntax.Prog
	// looksBack is set if the character before matters, which doubles the states.
	looksBack bool
	states    []state
	ids       map[string]int32
	// next has a row of 256 for each state, and an id is the start of its row.
	// The moves on characters beyond ASCII are in wide.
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
	d.reset()
	return d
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

// find returns where the first match in whole lines of text ends, or -1.
func (d *dfa) find(text []byte) int {
	at := lineStart
	for i := 0; i < len(text); {
		if at, i = d.run(at, text, i); i == len(text) {
			break
		}
		r, size := utf8.DecodeRune(text[i:])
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
	for {
		// Most bytes leave the state as it is. In a loop of their own, no
		// look-up has to wait for the one before.
		row := (*[rowSize]int32)(d.next[at:])
		for i < len(text) && row[text[i]] == at {
			i++
		}
		if i == len(text) || row[text[i]] < 0 {
			return at, i
		}
		at, i = row[text[i]], i+1
	}
}

func (d *dfa) move(from int32, r rune) int32 {
	if r < utf8.RuneSelf && d.next[from+r] != unknown {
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
	if r < utf8.RuneSelf {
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
