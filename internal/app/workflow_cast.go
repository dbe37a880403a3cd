package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"belay/internal/mcp"
	"belay/internal/role"
	"belay/internal/route"
	"belay/internal/tool"
	"belay/internal/workflow"
	"belay/internal/workflow/extension"
)

// A stepCast is who does a step, for the child and for the engine.
type stepCast struct {
	casting
	told workflow.Casting
}

// Cast implements [workflow.Host].
func (h *workflowHost) Cast(ctx context.Context, step workflow.Step) (workflow.Casting, error) {
	cast, err := h.castOnce(ctx, step)
	return cast.told, err
}

// castOnce lets all the steps of a fan-out share one look at the roles, the skills and the router.
func (h *workflowHost) castOnce(ctx context.Context, step workflow.Step) (cast stepCast, err error) {
	key := fmt.Sprintf("%q %q %q %q %q %v %t %t", step.Role, step.Model, step.ThinkingLevel, step.Tools, step.Skills, step.Flags, step.Tools == nil, usesExtensions(step))
	h.mu.Lock()
	defer h.mu.Unlock()
	cast, known := h.casts[key]
	if !known {
		if cast, err = h.castStep(ctx, step); err == nil {
			h.casts[key] = cast
		}
	}
	return cast, err
}

func (h *workflowHost) castStep(ctx context.Context, step workflow.Step) (c stepCast, err error) {
	r, err := h.stepRole(step)
	if err != nil {
		return c, err
	}
	servers, err := h.stepServers(step.Flags)
	if err != nil {
		return c, err
	}
	c.casting, err = h.cast(ctx, r, servers)
	if _, noModel := errors.AsType[*route.SetupError](err); err != nil && (!noModel || h.journal != nil) {
		return c, err // a workflow that is only checked needs no key
	}
	if h.Settings.Workflow.SubagentSkills == "none" {
		c.skillIndex, c.noSkills = "", true
	}
	c.told = workflow.Casting{Effort: c.effort, Instructions: c.briefing}
	if err == nil {
		c.told.Model = c.model.Info(ctx).Name()
	}
	for _, t := range c.named {
		switch {
		case step.Role == "":
			c.ceiling |= t.Needs
		case !c.ceiling.Has(t.Needs) && slices.Contains(step.Tools, t.Name):
			return c, fmt.Errorf("the role %s has %s access, which is too little for %s; name another role, or none", r.Name, r.Access, t.Name)
		}
		if (c.ceiling & t.Needs).Has(tool.Write) && !slices.Contains(h.Settings.Workflow.FanoutToolAllowlist, t.Name) {
			c.told.Writes = "the tool " + t.Name
		}
	}
	if usesExtensions(step) {
		if step.Role != "" && r.Access != role.Shell {
			return c, fmt.Errorf("extensions run commands, and the role %s has only %s access; name another role, or none", r.Name, r.Access)
		}
		c.ceiling |= tool.Shell
	}
	if r.Tools == nil && c.ceiling.Has(tool.Write) {
		c.told.Writes = "the role " + r.Name
	}
	return c, nil
}

// stepRole lays a step's choices over its role. Without one it only reads, unless it lists tools that do more.
func (h *workflowHost) stepRole(step workflow.Step) (r role.Role, err error) {
	r.Access = role.Read
	if step.Role != "" {
		if r, err = h.Roles().Get(step.Role); err != nil {
			return r, err
		}
	}
	if step.Model != "" && !strings.Contains(step.Model, "/") && !h.Router.IsTier(step.Model) {
		return r, fmt.Errorf("there is no tier %.60q; name a tier, or write PROVIDER/MODEL", step.Model)
	}
	r.Model, r.ThinkingLevel = cmp.Or(step.Model, r.Model), cmp.Or(step.ThinkingLevel, r.ThinkingLevel)
	r.Skills = slices.Concat([]string(r.Skills), step.Skills)
	if step.Tools != nil {
		r.Tools = slices.DeleteFunc(slices.Clone(step.Tools), extension.IsTool) // those are added as the step starts
	}
	return r, nil
}

// stepServers returns the MCP servers that the settings give every step, as a step's flags adjust them.
func (h *workflowHost) stepServers(flags map[string]bool) ([]*mcp.Server, error) {
	given, wanted := []string(h.Settings.Workflow.SubagentExtensions), map[string]bool{}
	all := given == nil || slices.Equal(given, []string{"all"})
	if all {
		for _, server := range h.servers {
			wanted[server.Name] = true
		}
	} else if !slices.Equal(given, []string{"none"}) {
		for _, name := range given {
			wanted[name] = true
		}
	}
	for name, on := range flags {
		if on && !all && !wanted[name] {
			return nil, fmt.Errorf("flags: workflow.subagentExtensions keeps the server %q from steps", name)
		}
	}
	maps.Copy(wanted, flags)
	var servers []*mcp.Server
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		server, err := h.MCP.Server(name)
		if err != nil {
			return nil, err
		}
		if wanted[name] {
			servers = append(servers, server)
		}
	}
	return servers, nil
}
