package app

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"belay/internal/agent"
	"belay/internal/dispatch"
	"belay/internal/event"
	"belay/internal/mcp"
	"belay/internal/model"
	"belay/internal/role"
	"belay/internal/tool"
	"belay/internal/tool/remote"
	"belay/internal/trust"
)

// Roles reads the roles as they are now, so an edit needs no restart.
func (p *Project) Roles() *role.Catalog {
	return role.Load(p.Home, p.Root(), p.admitFile)
}

func (p *Project) roleItems() ([]trust.Item, error) {
	return fileItems(role.ProjectFiles(p.Root())), nil
}

// A casting is a role with every name in it looked up. Children may share one.
type casting struct {
	role.Role
	model  model.Model
	effort string
	// ceiling bounds the child's gate. Reaching a host is left to the parent's.
	ceiling tool.Access
	// briefing is the text of the role and its skills.
	briefing string
	// named are the role's own tools.
	named   []tool.Tool
	servers []*mcp.Server
	// skillIndex lists the skills that it can load, unless it has noSkills.
	skillIndex string
	noSkills   bool
}

// cast resolves a role, over which the caller has laid its own choices.
func (a *Agent) cast(ctx context.Context, r role.Role, servers []*mcp.Server) (c casting, err error) {
	c = casting{Role: r, briefing: r.Briefing(), effort: cmp.Or(r.ThinkingLevel, a.Effort()), servers: servers}
	c.ceiling = ceilingOf(r.Access)
	for _, name := range r.Tools {
		t, err := a.childTool(ctx, name, servers)
		if err != nil {
			return c, err
		}
		c.named = append(c.named, t)
	}
	skills := a.Skills()
	c.skillIndex = skills.ForModel().Index()
	for _, name := range r.Skills {
		s, err := skills.Get(name)
		if err != nil {
			return c, err
		}
		c.briefing += "\n\n" + s.Instructions()
	}
	if r.Model == "" {
		c.model, err = a.Model(ctx)
	} else {
		var ofTier string
		c.model, ofTier, err = a.Table().Model(ctx, r.Model)
		c.effort = cmp.Or(r.ThinkingLevel, ofTier, c.effort)
	}
	return c, err
}

func ceilingOf(access role.Access) tool.Access {
	switch access {
	case role.Write:
		return tool.Network | tool.Write
	case role.Shell:
		return tool.Network | tool.Write | tool.Shell
	}
	return tool.Network
}

// childTool returns the parent's tool of that name, if a child can have one like it.
func (a *Agent) childTool(ctx context.Context, name string, servers []*mcp.Server) (tool.Tool, error) {
	tools := a.Tools
	for _, server := range a.MCP.Servers {
		if !server.Owns(name) {
			continue
		}
		if !slices.Contains(servers, server) {
			return tool.Tool{}, fmt.Errorf(`%s belongs to a server that is off here; a step switches it on with "flags": {%q: true}`, name, server.Name)
		}
		tools = &tool.Registry{}
		tools.AddSource(remote.Source(server))
	}
	if err := tools.Await(ctx, name); err != nil {
		return tool.Tool{}, err
	}
	t, known := tools.Lookup(name)
	switch {
	case name == "task" || name == "run_workflow" || name == "list_agents" || known && strings.HasSuffix(name, "_agent"):
		return t, fmt.Errorf("a child cannot have the tool %s: children are one level deep", name)
	case !known && name != agent.SubmitResultName:
		return t, fmt.Errorf("there is no tool %.60q (see 'belay tools')", name)
	}
	return t, nil
}

// startingTools names the role's tools, or else those that the parent starts with.
func (c *child) startingTools(info model.Info) []string {
	names, chosen := []string(c.Tools), []string(c.parent.Settings.Tools)
	switch {
	case names == nil && (len(chosen) == 0 || slices.Contains(chosen, "all")):
		return slices.DeleteFunc(c.parent.coreTools(info), func(name string) bool { return name == "ask_user" || name == "todo_write" })
	case names == nil:
		return chosen
	case len(names) > 0 && c.skillIndex != "" && !slices.Contains(names, dispatch.UseTool):
		return append(slices.Clip(names), "skill")
	}
	return names
}

// advertised returns the tools that the child starts with. Their schemas are
// the parent's, which are worked out only once.
func (c *child) advertised(info model.Info) (specs []event.ToolSpec) {
	names := c.startingTools(info)
	for _, t := range c.agent.Tools.All() {
		if t.Name == agent.SubmitResultName || slices.Contains(c.added, t.Name) {
			specs = append(specs, t.Spec())
		} else if slices.Contains(names, t.Name) && c.ceiling.Has(t.Needs) {
			if original, has := c.parent.Tools.Lookup(t.Name); has {
				t = original
			}
			specs = append(specs, t.Spec())
		}
	}
	return specs
}
