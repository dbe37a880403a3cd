package gate

import "belay/internal/tool"

// An Exception is what a gate that only reads lets through all the same.
type Exception struct {
	// Covers picks the requests that may write.
	Covers func(Request) bool
	// Reason is what an agent is told of any other write.
	Reason string
}

// ReadOnlyBut returns a child of g that only reads, and whose commands see the
// workspace read-only. What the exception covers is judged by g instead.
func (g *Gate) ReadOnlyBut(exception Exception) *Gate {
	narrow := g.Child(everything &^ tool.Write)
	narrow.exception = &exception
	return narrow
}

// Elsewhere returns a child of g for another copy of the workspace. move
// replaces the options that speak of the place.
func (g *Gate) Elsewhere(move func(*Options)) *Gate {
	g.mu.Lock()
	options := *g.place
	g.mu.Unlock()
	move(&options)
	moved := g.Child(everything)
	moved.place = &options
	return moved
}

// Checking returns a child of g whose own calls check examines too.
func (g *Gate) Checking(check Check) *Gate {
	narrow := g.Child(everything)
	narrow.checks = []Check{check}
	return narrow
}
