package gate

import (
	"slices"

	"belay/internal/disk"
	"belay/internal/tool"
)

// An Exception is what a gate that only reads lets through all the same.
type Exception struct {
	// Covers picks the requests that may write.
	Covers func(Request) bool
	// Paths are the files and folders of the workspace that commands may write, if the parent's may.
	Paths []string
	// Reason is what an agent is told of any other write.
	Reason string
}

// ReadOnlyBut returns a child of g that only reads, and whose commands see the
// workspace read-only but for [Gate.Excepted]. What the exception covers is judged by g instead.
func (g *Gate) ReadOnlyBut(exception Exception) *Gate {
	narrow := g.Child(everything &^ tool.Write)
	narrow.exception = &exception
	return narrow
}

// Holds reports whether a path is one of the exception's, or lies in one.
func (e Exception) Holds(path string) bool {
	return slices.ContainsFunc(e.Paths, func(own string) bool { return disk.Under(path, own) })
}

// Excepted returns the paths that commands may write now, although they see the workspace read-only.
func (g *Gate) Excepted() []string {
	if g.exception == nil || !g.parent.Access().Has(tool.Write) {
		return nil
	}
	return g.exception.Paths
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

// Checking returns a child of g whose calls check examines too, as it does those of its children.
func (g *Gate) Checking(check Check) *Gate {
	narrow := g.Child(everything)
	narrow.checks = append(slices.Clip(g.checks), check)
	return narrow
}
