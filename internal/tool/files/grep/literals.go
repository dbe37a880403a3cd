package grep

import (
	"bytes"
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"
)

// A literal is plain text. With anyCase it also stands for its other spellings in ASCII's two cases.
type literal struct {
	text    []byte
	anyCase bool
}

// A clue is literals of which every match of some expression holds one. Without any, nothing is known.
type clue struct {
	literals []literal
	// whole is set if every match is one of them, so that it can be joined to the clue beside it.
	whole bool
}

func emptyText() clue { return clue{[]literal{{}}, true} }

// needlesOf returns needles of which every match of re holds one, or nil.
func needlesOf(re *syntax.Regexp) (needles []needle) {
	literals := clueOf(re).literals
	for wide, narrow := range map[string]string{"\u212A": "kK", "ſ": "sS"} { // the only such spellings beyond ASCII
		if slices.ContainsFunc(literals, func(l literal) bool { return l.anyCase && bytes.ContainsAny(l.text, narrow) }) {
			literals = append(literals, literal{text: []byte(wide)})
		}
	}
	for _, l := range literals {
		if len(l.text) == 0 {
			return nil
		}
		needles = append(needles, newNeedle(l))
	}
	return needles
}

func clueOf(re *syntax.Regexp) clue {
	var parts []clue
	for _, sub := range re.Sub {
		parts = append(parts, clueOf(sub))
	}
	switch re.Op {
	case syntax.OpLiteral:
		for _, r := range re.Rune {
			parts = append(parts, letter(r, re.Flags&syntax.FoldCase != 0))
		}
		return sequence(parts)
	case syntax.OpCharClass:
		return class(re.Rune)
	case syntax.OpEmptyMatch, syntax.OpBeginLine, syntax.OpEndLine, syntax.OpBeginText, syntax.OpEndText, syntax.OpWordBoundary:
		return emptyText()
	case syntax.OpCapture, syntax.OpConcat:
		return sequence(parts)
	case syntax.OpAlternate:
		return either(parts)
	case syntax.OpQuest:
		return either(append(parts, emptyText()))
	case syntax.OpPlus:
		return clue{literals: parts[0].literals}
	}
	return clue{}
}

// class spells out a few characters, given as the ends of their ranges.
func class(ranges []rune) clue {
	const most = 4
	var letters []clue
	for span := range slices.Chunk(ranges, 2) {
		for r := span[0]; r <= span[1]; r++ {
			if letters = append(letters, letter(r, false)); len(letters) > most {
				return clue{}
			}
		}
	}
	return either(letters)
}

func letter(r rune, anyCase bool) clue {
	switch {
	case r == utf8.RuneError: // it matches any stray byte
		return clue{}
	case !anyCase || r < utf8.RuneSelf:
		return clue{[]literal{{utf8.AppendRune(nil, r), anyCase}}, true}
	}
	spellings := []clue{letter(r, false)}
	for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
		spellings = append(spellings, letter(other, false))
	}
	return either(spellings)
}

func either(parts []clue) clue {
	all := clue{whole: true}
	for _, part := range parts {
		all = clue{append(all.literals, part.literals...), all.whole && part.whole}
		if part.literals == nil || len(all.literals) > mostNeedles {
			return clue{}
		}
	}
	all.whole = all.whole && all.literals != nil
	return all
}

// sequence joins runs of whole parts. It returns them all if they make one run, and else the cheapest piece.
func sequence(parts []clue) clue {
	const longest, mostJoined = 64, min(8, mostNeedles)
	var best clue
	run, unbroken := emptyText(), true
	for _, part := range parts {
		fits := len(run.literals)*len(part.literals) <= max(mostJoined, len(run.literals), len(part.literals))
		if run.whole && part.whole && fits && len(run.literals[0].text) < longest {
			run = join(run, part)
		} else {
			run, unbroken = part, false
		}
		for _, c := range []clue{run, part} {
			if c.literals != nil && (best.literals == nil || c.cost() <= best.cost()) {
				best = clue{literals: c.literals}
			}
		}
	}
	if unbroken && run.cost() <= 2*best.cost() {
		return run
	}
	return best
}

func join(first, second clue) clue {
	joined := clue{whole: true}
	for _, a := range first.literals {
		for _, b := range second.literals {
			joined.literals = append(joined.literals, literal{slices.Concat(a.text, b.text), a.anyCase || b.anyCase})
		}
	}
	return joined
}

// cost estimates the work of a search in passes over the text: one for each
// literal, and more for each line that it sends on to the automaton.
func (c clue) cost() (passes float64) {
	const perStop = 10_000
	for _, l := range c.literals {
		stops := 1.0
		for _, b := range l.text {
			stops *= float64(commonness(b)+50) / 1000 // letters keep company, so none is rare beside the others
		}
		passes += 1 + perStop*stops
	}
	return passes
}
