package app

import (
	"context"
	"fmt"

	"belay/internal/memory"
	"belay/internal/printable"
	"belay/internal/session"
)

// checkServers connects to the MCP servers that are on. A turn can do without any of them.
func (a *Agent) checkServers(ctx context.Context) (findings []Finding) {
	for _, s := range a.CheckServers(ctx) {
		switch s.State {
		case "ready":
			findings = append(findings, Finding{"mcp " + s.Name, Fine, printable.Count(s.Tools, "tool")})
		case "failed":
			findings = append(findings, Finding{"mcp " + s.Name, Weak, s.Problem + "; see 'belay mcp list --stderr'"})
		}
	}
	return findings
}

func (a *Agent) checkSessions(context.Context) []Finding {
	all, err := session.Stores{a.Sessions(), a.ChildSessions(), a.WorkflowRuns()}.Recent()
	if err != nil {
		return []Finding{{"sessions", Weak, err.Error()}}
	}
	var logs, bytes int64
	var unreadable []string
	for s := range all {
		logs, bytes = logs+1, bytes+s.Bytes
		if s.Unreadable {
			unreadable = append(unreadable, s.ID)
		}
	}
	if unreadable != nil {
		return []Finding{{"sessions", Weak, "cannot read " + printable.Some(unreadable, 3) + "; 'belay sessions show ID' says why"}}
	}
	return []Finding{{"sessions", Fine, fmt.Sprintf("%d stored, with %.1f MB of logs, in %s", logs, float64(bytes)/1e6, a.Dir)}}
}

// checkMemory reads as a turn does, so it mends a damaged index and reaches a memory server.
func (a *Agent) checkMemory(ctx context.Context) []Finding {
	const most = 1000
	found, err := a.Memory.List(ctx, memory.Filter{Limit: most})
	switch {
	case err != nil:
		return []Finding{{"memory", Weak, "turns go without it: " + a.Masker.Mask(err.Error())}}
	case len(found) == most:
		return []Finding{{"memory", Fine, fmt.Sprintf("%d or more stored", most)}}
	}
	return []Finding{{"memory", Fine, fmt.Sprintf("%d stored", len(found))}}
}

// checkCatalogs reads every skill, role and workflow, of which a broken one otherwise shows only when it is wanted.
func (a *Agent) checkCatalogs(context.Context) []Finding {
	skills, roles, workflows := a.Skills(), a.Roles(), a.Workflows()
	var badSkills, badRoles, badWorkflows []string
	for _, problem := range skills.Problems {
		badSkills = append(badSkills, problem.Path)
	}
	for _, file := range roles.Problems {
		badRoles = append(badRoles, file.Path)
	}
	for _, entry := range workflows {
		if _, err := entry.Parse(); err != nil {
			badWorkflows = append(badWorkflows, entry.Path)
		}
	}
	return []Finding{
		catalogFinding("skills", len(skills.Skills), badSkills, "belay skills"),
		catalogFinding("roles", len(roles.Roles), badRoles, "/roles"),
		catalogFinding("workflows", len(workflows)-len(badWorkflows), badWorkflows, "belay workflow list"),
	}
}

func catalogFinding(name string, usable int, unusable []string, command string) Finding {
	if unusable == nil {
		return Finding{name, Fine, fmt.Sprintf("%d available", usable)}
	}
	return Finding{name, Weak, fmt.Sprintf("%d available, but not %s; '%s' says why", usable, printable.Some(unusable, 3), command)}
}
