package app

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path/filepath"
	"sync"
	"time"

	"belay/internal/event"
	"belay/internal/memory"
	"belay/internal/model"
	"belay/internal/model/embedding"
	"belay/internal/tool/recall"
	"belay/internal/tool/serve"
)

// memoryServerTimeout is the longest that a silent server holds up a turn.
const memoryServerTimeout = 20 * time.Second

// wireMemory gives the agent its memories and their tools. A child has its parent's.
func (a *Agent) wireMemory() error {
	switch server := a.memoryServerName(); {
	case a.child != nil:
		a.Memory = a.child.parent.Memory
	case server != "":
		a.Memory = memory.Remote{Send: a.memoryServer(server), Mask: a.Masker.AwaitAndMask}
	default:
		library := a.OpenMemory(func(problem string) { a.Session.Emit(event.Warnf("%s", problem)) })
		a.onClose(library.Close)
		a.Memory = library
		if a.Options.Interactive {
			a.onClose(library.Prepare())
		}
	}
	a.Tools.Add(recall.Tools(a.recallOptions())...)
	a.Tools.Add(recall.CanvasTools(a.Session, a.Masker.Mask)...)
	return nil
}

// memoryServerName is "" for a guest, whom the server would take for this machine's user.
func (p *Project) memoryServerName() string {
	if p.Options.Guest {
		return ""
	}
	return p.Settings.Memory.Server
}

func (a *Agent) recallOptions() recall.Options {
	options := recall.Options{Store: a.Memory, InWorkspace: a.memoryServerName() == ""}
	if a.child != nil {
		options.Writer = recall.Child
	} else if a.Options.Interactive {
		options.Writer = recall.Attended
	}
	return options
}

// OpenMemory returns the memories on this machine. It does no I/O. The caller closes it.
func (p *Project) OpenMemory(warn func(string)) *memory.Library {
	personal := filepath.Join(p.Home, "memory")
	if p.Options.Guest {
		personal = filepath.Join(p.Dir, "guest-memory")
	}
	return p.library(memory.Options{
		Personal: personal, Private: filepath.Join(p.Dir, "memory"),
		Project: filepath.Join(p.Root(), memory.ProjectDir), Workspace: p.Workspace, Warn: warn,
	})
}

func (p *Project) library(options memory.Options) *memory.Library {
	options.Mask = p.Masker.AwaitAndMask
	if settings := p.Settings.Memory.Embeddings; settings.BaseURL != "" {
		key := p.Host.Env.Get(settings.APIKeyEnv)
		p.Masker.Add(key)
		options.Embedder = embedding.Endpoint{
			Endpoint: model.Endpoint{Info: model.Info{Model: settings.Model}, BaseURL: settings.BaseURL, APIKey: key},
			Connect: sync.OnceValues(func() (*http.Client, error) {
				transport, err := p.Router.Transport()
				return &http.Client{Transport: transport}, err
			}),
		}
	}
	return memory.NewLibrary(options)
}

// memoryServer returns the way to the memories in an MCP server, which starts at the first request.
func (a *Agent) memoryServer(name string) func(context.Context, memory.Request) (memory.Response, error) {
	return func(ctx context.Context, request memory.Request) (response memory.Response, err error) {
		defer func() {
			if err != nil {
				err = fmt.Errorf("memory.server %s: %w", name, err)
			}
		}()
		ctx, cancel := context.WithTimeout(ctx, memoryServerTimeout)
		defer cancel()
		server, err := a.MCP.Server(name)
		if err != nil {
			return response, err
		}
		arguments, err := json.Marshal(request)
		if err != nil {
			return response, err
		}
		content, err := server.Call(ctx, recall.BackendName, arguments)
		switch {
		case err != nil:
		case content.Failed:
			err = errors.New(content.Text)
		case json.Unmarshal([]byte(content.Text), &response) != nil || response.Version != 1:
			err = errors.New("its answer is not that of this release's 'belay mcp serve'")
		}
		return response, err
	}
}

// memoryHeaders tells the server that holds the memories which project asks, unless the user has.
func (p *Project) memoryHeaders(configured map[string]string) map[string]string {
	headers := map[string]string{serve.ProjectHeader: url.QueryEscape(filepath.Base(p.Dir))}
	for name, value := range configured {
		headers[http.CanonicalHeaderKey(name)] = value
	}
	return headers
}

// offloaded returns what a parent's model is given of a child's answer. A long one joins the canvas.
func (c *child) offloaded(answer string) string {
	parent := c.parent.Session
	out := parent.Outputs.New(maxChildAnswer)
	_, _ = io.WriteString(out, answer)
	if out.ID() != "" {
		parent.Emit(recall.Step(out.ID(), c.name+": "+answer))
	}
	return out.Text()
}
