package git

import (
	"context"
	"fmt"
	"strings"
)

// Status is the state of a work tree.
type Status struct {
	// Branch is "" when HEAD is detached, and Commit before the first commit.
	Branch, Commit string
	Upstream       string
	Ahead, Behind  int
	Changes        []Change
}

// A Change is a path that differs from HEAD or is untracked.
type Change struct {
	// Code is the two letters of git status --short: the index, then the work tree.
	Code string
	// Path is relative to the top of the work tree. From is its name before a rename.
	Path, From string
	Conflict   bool
}

// Untracked reports whether git does not know the path.
func (c Change) Untracked() bool { return c.Code == "??" }

// Staged reports whether the index differs from HEAD.
func (c Change) Staged() bool { return !c.Untracked() && !c.Conflict && c.Code[0] != ' ' }

// Unstaged reports whether the work tree differs from the index.
func (c Change) Unstaged() bool { return !c.Untracked() && !c.Conflict && c.Code[1] != ' ' }

// Status reads the state of the work tree, or of these literal paths in it.
// Untracked files are listed one by one.
func (g Git) Status(ctx context.Context, paths ...string) (Status, error) {
	args := []string{"status", "--porcelain=v2", "--branch", "--untracked-files=all", "-z", "--"}
	out, err := g.Run(ctx, append(args, Literal(paths...)...)...)
	if err != nil {
		return Status{}, err
	}
	return parseStatus(out), nil
}

// Literal returns pathspecs that mean these paths and nothing else.
func Literal(paths ...string) []string {
	specs := make([]string, len(paths))
	for i, path := range paths {
		specs[i] = ":(literal)" + path
	}
	return specs
}

func parseStatus(out string) Status {
	var status Status
	records := strings.Split(out, "\x00")
	for i := 0; i < len(records)-1; i++ {
		switch kind, rest, _ := strings.Cut(records[i], " "); kind {
		case "#":
			status.readHeader(rest)
		case "?":
			status.Changes = append(status.Changes, Change{Code: "??", Path: rest})
		case "1":
			status.Changes = append(status.Changes, parseChange(rest, 8))
		case "2":
			i++
			change := parseChange(rest, 9)
			change.From = records[i]
			status.Changes = append(status.Changes, change)
		case "u":
			change := parseChange(rest, 10)
			change.Conflict = true
			status.Changes = append(status.Changes, change)
		}
	}
	return status
}

func parseChange(record string, width int) Change {
	fields := strings.SplitN(record, " ", width)
	return Change{Code: strings.ReplaceAll(fields[0], ".", " "), Path: fields[len(fields)-1]}
}

func (s *Status) readHeader(header string) {
	switch name, value, _ := strings.Cut(header, " "); {
	case name == "branch.oid" && value != "(initial)":
		s.Commit = value
	case name == "branch.head" && value != "(detached)":
		s.Branch = value
	case name == "branch.upstream":
		s.Upstream = value
	case name == "branch.ab":
		_, _ = fmt.Sscanf(value, "+%d -%d", &s.Ahead, &s.Behind) // Unknown counts stay 0.
	}
}
