package cli

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"belay/internal/app"
	"belay/internal/printable"
	"belay/internal/session"
	"belay/internal/tool/children"
	"belay/internal/tui"
)

func childCommands() []tui.Command {
	return []tui.Command{
		{Name: "roles", Help: "List the roles that a child agent can have", Anytime: true, Run: listRoles},
		{Name: "agents", Help: "List this session's child agents", Anytime: true, Run: listChildren},
		{Name: "agent", Args: "ID [steer TEXT|abort]", Help: "Show, steer or abort a child agent", Anytime: true, Complete: childNames, Run: manageChild},
		{Name: "spawn", Args: "ROLE PROMPT", Help: "Start a child agent in the background", Anytime: true, Complete: roleNames, Run: spawnChild},
		{Name: "wait", Args: "ID [MILLISECONDS]", Help: "Wait for a child agent's result", Complete: childNames, Run: waitForChild},
	}
}

func roleNames(c *tui.Console) (names []string) {
	for _, r := range c.Agent().Roles().Roles {
		names = append(names, r.Name)
	}
	return names
}

func childNames(c *tui.Console) (names []string) {
	for _, status := range c.Agent().Children() {
		names = append(names, status.Name)
	}
	return names
}

func listRoles(_ context.Context, c *tui.Console, _ string) error {
	catalog := c.Agent().Roles()
	var rows [][2]string
	for _, r := range catalog.Roles {
		rows = append(rows, [2]string{r.Name, fmt.Sprintf("%-5s  %s", r.Access, cmp.Or(string(r.Description), r.Path))})
	}
	c.Facts(rows...)
	for _, file := range catalog.Problems {
		c.Notef("%s: %v", file.Path, file.Err)
	}
	return nil
}

func listChildren(_ context.Context, c *tui.Console, _ string) error {
	var rows [][2]string
	for _, status := range c.Agent().Children() {
		rows = append(rows, [2]string{status.Name, status.String()})
	}
	if rows == nil {
		c.Notef("This session has no child agents. /spawn starts one.")
		return nil
	}
	c.Facts(rows...)
	return nil
}

func manageChild(ctx context.Context, c *tui.Console, args string) error {
	id, rest, _ := strings.Cut(args, " ")
	verb, text, _ := strings.Cut(strings.TrimSpace(rest), " ")
	switch {
	case id != "" && verb == "":
		return showChild(c, id)
	case verb == "abort":
		return c.Agent().AbortChild(id)
	case verb == "steer":
		err := c.Agent().SteerChild(ctx, id, text)
		if err == nil {
			c.Notef("Sent.")
		}
		return err
	}
	return app.Usagef("write /agent ID, /agent ID steer TEXT or /agent ID abort; /agents lists them")
}

func showChild(c *tui.Console, id string) error {
	const recentEntries, promptLetters = 12, 600
	status, err := c.Agent().Child(id)
	if err != nil {
		return err
	}
	s, err := c.Agent().ChildSessions().View(status.Session)
	if err != nil {
		return fmt.Errorf("the session of %s cannot be read: %w", status.Name, err)
	}
	var said []string
	for e := range s.Events() {
		if passage, ok := session.PassageOf(e.Body); ok {
			said = append(said, passage.Speaker+": "+printable.Excerpt(passage.Text, promptLetters))
		}
	}
	c.Facts([2]string{status.Name, status.String()}, [2]string{"model", status.Model}, [2]string{"session", status.Session})
	if cut := len(said) - 1 - recentEntries; cut > 0 {
		said = append([]string{said[0], fmt.Sprintf("… %d more; /transcript %s shows all", cut, status.Session)}, said[1+cut:]...)
	}
	fmt.Fprintln(c, strings.Join(said, "\n"))
	c.Markdown(status.Result().Text)
	return s.Close()
}

func spawnChild(ctx context.Context, c *tui.Console, args string) error {
	role, prompt, _ := strings.Cut(args, " ")
	if strings.TrimSpace(prompt) == "" {
		return app.Usagef("write /spawn ROLE PROMPT; /roles lists the roles")
	}
	status, err := c.Agent().Spawn(ctx, children.Request{Role: role, Prompt: prompt})
	if err == nil {
		c.Notef("Started %s. /wait %[1]s gives its result.", status.Name)
	}
	return err
}

func waitForChild(ctx context.Context, c *tui.Console, args string) error {
	id, limit, limited := strings.Cut(args, " ")
	timeout := children.DefaultWait
	ms, err := strconv.ParseUint(strings.TrimSpace(limit), 10, 31)
	if id == "" || limited && err != nil {
		return app.Usagef("write /wait ID, or /wait ID MILLISECONDS; /agents lists them")
	} else if limited {
		timeout = time.Duration(ms) * time.Millisecond
	}
	status, err := c.Agent().WaitChild(ctx, id, timeout)
	if err == nil {
		c.Markdown(status.Result().Text)
	}
	return err
}
