package app

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/agent"
	"belay/internal/config"
	"belay/internal/disk"
	"belay/internal/dispatch"
	"belay/internal/event"
	"belay/internal/gate"
	"belay/internal/mcp"
	"belay/internal/printable"
	"belay/internal/proc"
	"belay/internal/secret"
	"belay/internal/tool/remote"
	"belay/internal/trust"
)

// sharedServerFile is where other agents, too, look for a project's servers.
const sharedServerFile = ".mcp.json"

// wireMCP makes the pool, which children share, and gives this agent the servers that are on.
func (a *Agent) wireMCP() error {
	if a.child != nil {
		a.MCP = a.child.parent.MCP
		a.useServers(a.child.servers)
		return nil
	}
	configured, err := a.configuredServers(a.Settings)
	a.warnOf(err)
	if a.MCP = (&mcp.Pool{}); len(configured) > 0 {
		a.openPool(configured)
	}
	servers, err := a.MCP.Select(a.Options.Servers...)
	if err != nil {
		return UsageError{err}
	}
	a.useServers(servers)
	return nil
}

func (a *Agent) openPool(configured map[string]configuredServer) {
	outside := proc.NewLocal(secret.CleanEnv(a.envWithoutModelKeys()))
	a.onClose(outside.Close)
	var definitions []mcp.Definition
	for name, server := range configured {
		definitions = append(definitions, a.define(name, server, outside))
	}
	a.MCP = mcp.NewPool(mcp.Options{
		Version: a.Host.Version, Roots: a.Workspace.Roots(), Logins: filepath.Join(a.Home, "mcp"),
		Masker: a.Masker, Notify: a.Session.Emit, Ask: a.asker(), Environ: a.Host.Env, Transport: a.Router.Transport,
	}, definitions)
	a.onClose(a.MCP.Close)
}

// define decides where a server runs, and what it may know.
func (a *Agent) define(name string, server configuredServer, outside proc.Runner) mcp.Definition {
	d := mcp.Definition{MCPServer: server.MCPServer, Name: name, Variables: a.Host.Env, Runner: a.Runner}
	if server.fromProject {
		d.Variables = a.envWithoutModelKeys()
	}
	d.Variables = d.Variables.With("CLAUDE_PROJECT_DIR="+a.Root(), "BELAY_WORKSPACE="+a.Root())
	if d.URL != "" && name == a.Settings.Memory.Server {
		d.Headers = a.memoryHeaders(d.Headers)
	}
	if d.URL != "" || *cmp.Or(server.Sandbox, new(server.fromProject || a.Options.Guest)) {
		return d
	}
	d.Runner, d.Untrusted = outside, []string{a.Root()}
	switch {
	case server.fromProject:
		d.Admit = func() error { return a.stillTrusted(name) }
	case d.Dir == "" && !a.Trusted():
		// npx, python -m and their like would run what the repository has put in their way.
		d.Dir = filepath.Join(a.Home, "mcp", "untrusted-workspace")
		d.Admit = func() error { return os.MkdirAll(d.Dir, disk.DirMode) }
	}
	return d
}

// stillTrusted keeps a script that changed during the session from being restarted outside the sandbox.
func (p *Project) stillTrusted(name string) error {
	settings, err := p.ReadSettings()
	if err != nil {
		return err
	}
	if configured, _ := p.configuredServers(settings); !configured[name].fromProject {
		return errors.New("it has changed since it was approved; run 'belay trust'")
	}
	return nil
}

// useServers gives this agent the tools of some of the pool's servers. Call it once, before the first turn.
func (a *Agent) useServers(servers []*mcp.Server) {
	// The model reaches the server that holds the memories only through the memory tools and their approvals.
	a.servers = slices.DeleteFunc(slices.Clone(servers), func(s *mcp.Server) bool { return s.Name == a.Settings.Memory.Server })
	if len(a.servers) == 0 {
		return
	}
	for _, server := range a.servers {
		a.Tools.AddSource(remote.Source(server))
	}
	if a.Options.Interactive {
		a.startServers()
	}
	a.on(agent.Hooks{Before: a.announceServers})
	a.observe(a.passOnServerAdvice)
}

func (a *Agent) startServers() {
	for _, server := range a.servers {
		server.Start()
	}
}

// announceServers names the servers and none of their tools, so that the first
// request neither waits for them nor grows with them.
func (a *Agent) announceServers(ctx context.Context, _ event.UserMessage) error {
	const mostBytes = 300
	a.startServers()
	for _, name := range a.Settings.Tools { // to advertise a tool, it has to be known
		if name == "all" {
			name = ""
		}
		_ = a.Tools.Await(ctx, name) // the user has been warned
	}
	var names []string
	for _, server := range a.servers {
		names = append(names, server.Name)
	}
	listed := printable.Head(strings.Join(names, ", "), mostBytes)
	a.Tell(event.Context{Source: "mcp", Text: "find_tools also searches these MCP servers: " + listed, Pinned: true})
	return nil
}

// passOnServerAdvice gives a server's instructions to a model that has just found its tools.
func (a *Agent) passOnServerAdvice(_ context.Context, request gate.Request, result *event.ToolResult) {
	const mostLetters = 2000
	for _, server := range a.servers {
		if catalog := server.Catalog(); catalog != nil && request.Tool == dispatch.FindTools && server.Owns(result.Text) {
			a.Tell(event.Context{Source: "mcp-server " + server.Name, Text: printable.Excerpt(catalog.Instructions, mostLetters)})
		}
	}
}

// A configuredServer is one that the user has set up or trusted.
type configuredServer struct {
	config.MCPServer
	fromProject bool
}

// configuredServers may return some beside an error. belay's own settings win over the shared file, and both over the editor.
func (p *Project) configuredServers(settings *config.Loaded) (map[string]configuredServer, error) {
	servers := map[string]configuredServer{}
	for name, server := range p.Options.EditorServers {
		servers[name] = configuredServer{MCPServer: server}
	}
	shared, failure := p.sharedServers()
	for name, value := range shared {
		if !p.Trust.Admit(sharedServerItem(name, value)) {
			continue
		}
		server := configuredServer{fromProject: true}
		if err := json.Unmarshal(value, &server.MCPServer); err != nil {
			failure = errors.Join(failure, fmt.Errorf("%s: the server %q is left out: %w", sharedServerFile, name, err))
		} else {
			servers[name] = server
		}
	}
	for name, server := range settings.MCPServers {
		servers[name] = configuredServer{server, p.isProjects(settings.Origin("mcpServers." + name))}
	}
	maps.DeleteFunc(servers, func(_ string, server configuredServer) bool { return p.Options.Guest && !server.Guests })
	return servers, failure
}

// isProjects reports whether a setting was written in the repository.
func (p *Project) isProjects(source config.Source) bool {
	return source.File != config.UserFile(p.Home)
}

func (p *Project) sharedServers() (map[string]json.RawMessage, error) {
	file, err := config.ReadForeign[struct{ MCPServers map[string]json.RawMessage }](filepath.Join(p.Root(), sharedServerFile))
	return file.MCPServers, err
}

func (p *Project) serverItems() (items []trust.Item, _ error) {
	shared, err := p.sharedServers()
	for _, name := range slices.Sorted(maps.Keys(shared)) {
		items = append(items, sharedServerItem(name, shared[name]))
	}
	return items, err
}

func sharedServerItem(name string, value json.RawMessage) trust.Item {
	return trust.JSONItem(sharedServerFile+" "+name, value, config.RedactedServer(value))
}
