package app

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"belay/internal/agent"
	"belay/internal/event"
	"belay/internal/model"
	"belay/internal/role"
	"belay/internal/tool"
	"belay/internal/trust"
)

// Roles reads the roles as they are now, so an edit needs no restart.
func (p *Project) Roles() *role.Catalog {
	return role.Load(p.Home, p.Root(), func(file role.File) bool { return p.Trust.Admit(roleItem(file)) })
}

func (p *Project) roleItems() (items []trust.Item, _ error) {
	for _, file := range role.ProjectFiles(p.Root()) {
		if file.Err == nil {
			items = append(items, roleItem(file))
		}
	}
	return items, nil
}

func roleItem(file role.File) trust.Item { return trust.Item{Name: file.Path, Content: file.Text} }

// A casting is a role with every name in it looked up. Children may share one.
type casting struct {
	role.Role
	model  model.Model
	effort string
	// ceiling bounds the child's gate. Reaching a host is left to the parent's.
	ceiling tool.Access
	// briefing is the text of the role and its skills.
	briefing string
}

// cast resolves a role, over which the caller has laid its own choices.
func (a *Agent) cast(ctx context.Context, r role.Role) (c casting, err error) {
	c = casting{Role: r, briefing: r.Briefing(), effort: cmp.Or(r.ThinkingLevel, a.Effort())}
	c.ceiling = tool.Network | map[role.Access]tool.Access{role.Write: tool.Write, role.Shell: tool.Write | tool.Shell}[r.Access]
	for _, name := range r.Tools {
		if _, err := a.childTool(ctx, name); err != nil {
			return c, err
		}
	}
	for _, name := range r.Skills {
		s, err := a.Skills().Get(name)
		if err != nil {
			return c, err
		}
		c.briefing += "\n\n" + s.Instructions()
	}
	if r.Model == "" {
		c.model, err = a.Model(ctx)
	} else {
		c.model, err = a.Router.Model(ctx, r.Model)
	}
	return c, err
}

// childTool returns the parent's tool of that name, if a child can have one like it.
func (a *Agent) childTool(ctx context.Context, name string) (tool.Tool, error) {
	if err := a.Tools.Await(ctx, name); err != nil {
		return tool.Tool{}, err
	}
	t, known := a.Tools.Lookup(name)
	switch {
	case name == "task" || name == "run_workflow" || name == "list_agents" || known && strings.HasSuffix(name, "_agent"):
		return t, fmt.Errorf("a child cannot have the tool %s: children are one level deep", name)
	case !known && name != agent.SubmitResultName:
		return t, fmt.Errorf("there is no tool %.60q (see 'belay tools')", name)
	}
	return t, nil
}

// advertised returns the tools that the child starts with. Their schemas are
// the parent's, which are worked out only once.
func (c *child) advertised(info model.Info) (specs []event.ToolSpec) {
	names := []string(c.Tools)
	if len(names) == 0 {
		names = slices.DeleteFunc(c.parent.coreTools(info), func(name string) bool { return name == "ask_user" || name == "todo_write" })
	}
	for _, t := range c.agent.Tools.All() {
		if t.Name == agent.SubmitResultName {
			specs = append(specs, t.Spec())
		} else if slices.Contains(names, t.Name) && (c.ceiling.Has(t.Needs) || slices.Contains(c.exempt, t.Name)) {
			if original, has := c.parent.Tools.Lookup(t.Name); has {
				t = original
			}
			specs = append(specs, t.Spec())
		}
	}
	return specs
}
