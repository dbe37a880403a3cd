package grep

import "golang.org/x/sys/cpu"

// mostNeedles is where a pass for each gets slower than the automaton.
const mostNeedles = 20

// skip is [needle.skipWords], 64 places at a time.
func (n *needle) skip(text []byte, places int) int {
	if places < 64 || !cpu.X86.HasAVX2 {
		return n.skipWords(text, places)
	}
	return skipVectors(&text[0], places, n)
}

//go:noescape
func skipVectors(text *byte, places int, n *needle) int
