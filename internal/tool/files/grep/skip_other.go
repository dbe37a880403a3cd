//go:build !amd64

package grep

// mostNeedles is where a pass for each gets slower than the automaton.
const mostNeedles = 4

func (n *needle) skip(text []byte, places int) int { return n.skipWords(text, places) }
