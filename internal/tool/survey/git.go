package survey

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"belay/internal/git"
	"belay/internal/printable"
	"belay/internal/secret"
	"belay/internal/workspace"
)

// A gitState is the evidence that git holds of the work.
type gitState struct {
	// Problem is why there is none.
	Problem string   `json:"problem,omitempty"`
	Branch  string   `json:"branch,omitempty"`
	Commit  string   `json:"commit,omitempty"`
	Changes []change `json:"changes,omitempty"`
	Stat    string   `json:"stat,omitempty"`
	Commits []string `json:"recentCommits,omitempty"`
}

// A change has the letters of git status, and a path from the workspace root.
type change struct {
	Status string `json:"status"`
	Path   string `json:"path"`
}

// gitState gives the uncommitted changes, and with a base also those committed since the branch left it.
func (t tools) gitState(ctx context.Context, base string) gitState {
	state, err := t.readGit(ctx, base)
	if err != nil {
		state.Problem = err.Error()
	}
	return state
}

func (t tools) readGit(ctx context.Context, base string) (state gitState, err error) {
	repo, err := git.Discover(t.ws.Root())
	if err != nil {
		return state, err
	}
	g := git.New(t.Git, t.ws.Root())
	status, err := g.Status(ctx, ".")
	if err != nil {
		return state, err
	}
	state.Branch, state.Commit = status.Branch, status.Commit
	seen := map[string]bool{}
	add := func(code, name string) {
		name, err := filepath.Rel(t.ws.Root(), filepath.Join(repo.Root, name))
		if name = filepath.ToSlash(name); err == nil && name != "." && !seen[name] && !secret.IsFile(name) && !workspace.IsSavedDocument(name) {
			seen[name], state.Changes = true, append(state.Changes, change{strings.TrimSpace(code), name})
		}
	}
	for _, c := range status.Changes {
		add(c.Code, c.Path)
	}
	if state.Commit == "" {
		return state, nil
	}
	since := state.Commit
	if base != "" {
		if since, err = g.Line(ctx, "merge-base", "--end-of-options", base, "HEAD"); err != nil {
			return state, fmt.Errorf("%q names no commit that shares history with HEAD", base)
		}
		names, err := g.Run(ctx, "diff", "--name-only", "-z", since, "HEAD", "--", ".")
		if err != nil {
			return state, err
		}
		for name := range strings.FieldsFuncSeq(names, func(c rune) bool { return c == 0 }) {
			add("committed", name)
		}
	}
	stat, err := g.Line(ctx, "diff", "--shortstat", since, "--", ".")
	if err != nil {
		return state, err
	}
	log, err := g.Line(ctx, "log", "-5", "--format=%h %s")
	state.Stat, state.Commits = strings.TrimSpace(stat), strings.Split(log, "\n")
	return state, err
}

func (s gitState) headline() string {
	if s.Problem != "" {
		return "Git: " + s.Problem
	}
	return fmt.Sprintf("Git: %s at %.12s, %d changed files", cmp.Or(s.Branch, "detached"), cmp.Or(s.Commit, "no commit"), len(s.Changes))
}

func (s gitState) String() string {
	var changes []string
	for _, c := range s.Changes {
		changes = append(changes, c.Status+" "+c.Path)
	}
	return paragraph(s.headline(), paragraph(printable.First(changes, 200)...), s.Stat)
}

func (s gitState) paths() (paths []string) {
	for _, c := range s.Changes {
		paths = append(paths, c.Path)
	}
	return paths
}
