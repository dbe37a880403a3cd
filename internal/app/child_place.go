package app

import (
	"context"
	"slices"
	"strings"

	"belay/internal/gate"
	"belay/internal/mcp"
	"belay/internal/tool"
	"belay/internal/workspace"
)

// A confinement narrows where a child may write. The zero value does not.
type confinement struct {
	// dir is a copy of the workspace, which the child has in its place.
	dir string
	// only takes away all writes, but those of exempt tools and those within paths.
	only   bool
	paths  []string
	exempt []string
	// delivery is set for the worker of a delivery, and keeps it from the protected files.
	delivery gate.Check
}

// confine moves the child if it has a place of its own, and narrows its gate.
func (c *child) confine() error {
	a := c.agent
	if c.dir != "" {
		if err := c.move(); err != nil {
			return err
		}
	}
	if c.only {
		reason := "This step only reads, since others work beside it. Report what you would change."
		if len(c.paths) > 0 {
			reason = "This step may change only " + strings.Join(c.paths, ", ") + ". Report what else you would change."
		}
		a.Gate = a.Gate.ReadOnlyBut(gate.Exception{Covers: c.mayWrite, Paths: c.paths, Reason: reason})
	}
	return nil
}

func (c *child) move() error {
	a := c.agent
	moved, err := workspace.Open(c.dir)
	if err != nil {
		return err
	}
	a.onClose(moved.Close)
	moved.Excludes = a.Workspace.Excludes
	project := *a.Project
	project.Workspace, project.Host.Dir = moved, moved.Root()
	project.Masker = a.Masker.Also(moved.Root())
	moved.Linked = project.Masker.LinkTargets
	a.Project = &project
	a.Gate = a.Gate.Elsewhere(func(o *gate.Options) {
		a.locateGate(o)
		o.Undoable = func(string) bool { return true } // the workspace changes only at the merge
	})
	a.Masker.Forbid(a.Gate.Forbids)
	a.Gate = a.Gate.Checking(c.keepServersOut)
	if c.delivery != nil {
		a.Gate = a.Gate.Checking(c.delivery)
	}
	return a.wireSandbox()
}

// keepServersOut denies what a local MCP server would write, since it works in the workspace and not in the child's copy.
func (c *child) keepServersOut(_ context.Context, request gate.Request) ([]gate.Finding, error) {
	local := slices.ContainsFunc(c.servers, func(s *mcp.Server) bool { return s.URL == "" && s.Owns(request.Tool) })
	if !local || !request.Effects.Access().Has(tool.Write) || slices.Contains(c.parent.Settings.Workflow.FanoutToolAllowlist, request.Tool) {
		return nil, nil
	}
	return []gate.Finding{{Verdict: gate.Deny, Bounds: true, Reason: request.Tool +
		" would act on the user's workspace, and this step works in a copy. Use the file tools. The setting workflow.fanoutToolAllowlist can allow it."}}, nil
}

func (c confinement) mayWrite(request gate.Request) bool {
	effects := request.Effects
	outside := func(path string) bool { return !gate.Exception{Paths: c.paths}.Holds(path) }
	return slices.Contains(c.exempt, request.Tool) ||
		len(effects.Writes) > 0 && !effects.Access().Has(tool.Shell) && !slices.ContainsFunc(effects.Writes, outside)
}

// unguarded stands in for the checkpoints in a worktree, whose merge is what undo takes back.
// It knows of no changes but those of the file tools.
type unguarded struct{}

func (unguarded) Guard(_ context.Context, writes []string, _ bool) (func() ([]string, error), error) {
	return func() ([]string, error) { return slices.Clone(writes), nil }, nil
}
