package app

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"belay/internal/event"
	"belay/internal/mcp"
	"belay/internal/tool"
	"belay/internal/workflow"
	"belay/internal/workflow/extension"
)

// KeptExtensions returns those that the user has made permanent.
func (p *Project) KeptExtensions() extension.Shelf {
	return extension.Shelf(filepath.Join(p.Home, "extensions"))
}

// RunExtensions returns those that the steps of a run have published. name is as for [Project.WorkflowState].
func (p *Project) RunExtensions(name string) (extension.Shelf, error) {
	found, err := p.findRun(name)
	return p.runShelf(found.ID), err
}

func (p *Project) runShelf(run string) extension.Shelf {
	return extension.Shelf(filepath.Join(p.WorkflowRuns().Dir, run, "extensions"))
}

// usesExtensions reports whether a step builds or loads one, and so runs commands.
func usesExtensions(step workflow.Step) bool {
	return len(step.DynamicExtensions) > 0 || slices.ContainsFunc(step.Tools, extension.IsTool)
}

// equip gives a step's child the tools that build extensions, and those of the ones that it names.
func (h *workflowHost) equip(ctx context.Context, c *child, a workflow.Assignment) error {
	if !usesExtensions(a.Step) {
		return nil
	}
	own, published := c.agent, h.runShelf(h.journal.ID)
	loader := extension.Loader{
		Shell: own.Shell, Runner: own.Runner, Root: own.Root(), Authorize: own.Dispatcher.Authorize, Scratch: own.scratch(),
		MCP: mcp.Options{Version: h.Host.Version, Roots: []string{own.Root()}, Masker: h.Masker, Notify: event.Discard},
	}
	shelves := []extension.Shelf{published, h.KeptExtensions()}
	if h.Options.Guest {
		shelves[1] = published // the user's own are not a guest's to read
	}
	var tools []tool.Tool
	if slices.ContainsFunc(a.Step.Tools, extension.IsTool) {
		workshop := extension.Workshop{Loader: loader, Drafts: filepath.Join(string(published), "drafts", a.Key), Published: published, Kept: shelves[1], Mask: h.Masker.Mask}
		tools = slices.DeleteFunc(workshop.Tools(), func(t tool.Tool) bool { return !slices.Contains(a.Step.Tools, t.Name) })
		c.briefing += "\n\n" + extension.Guidance
	}
	for _, id := range a.Step.DynamicExtensions {
		e, err := extension.Find(id, shelves...)
		if err != nil {
			return err
		}
		loaded, unload, err := loader.Load(ctx, e)
		if err != nil {
			return fmt.Errorf("the extension %s: %w", e.ID(), err)
		}
		own.onClose(unload)
		tools = append(tools, loaded...)
	}
	own.Tools.Add(tools...)
	for _, t := range tools {
		c.added = append(c.added, t.Name)
	}
	return nil
}
