// Package recall gives a model the tools of memory.
package recall

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"belay/internal/memory"
	"belay/internal/tool"
)

// A Writer says who calls the tools, and so what becomes of a change to a permanent memory.
type Writer int

const (
	// Unattended may change the project's memories as it may any file, and proposes personal ones.
	Unattended Writer = iota
	// Attended has a person approve each change.
	Attended
	// Child only proposes.
	Child
)

// Options say what the tools work on.
type Options struct {
	Store  memory.Store
	Writer Writer
	// InWorkspace is set when the project's memories are files of the workspace.
	InWorkspace bool
}

// Tools returns the tools that read and change memories. Only the first two are listed.
func Tools(o Options) []tool.Tool {
	return slices.Concat([]tool.Tool{o.search(), o.write()}, tool.Unlisted(
		o.read(), o.list(), o.delete(), o.fileHistory(), o.graph(), o.scenes(), o.taskState(), o.taskUpdate(), o.handover(),
	))
}

// reader returns a tool that only reads, and says so when it finds nothing.
func reader[A any](name, description string, read func(context.Context, A) (string, error)) tool.Tool {
	return tool.Simple(name, description, 0, func(ctx context.Context, _ tool.Call, args A) (tool.Result, error) {
		text, err := read(ctx, args)
		if err != nil {
			return tool.Result{}, err
		}
		return tool.Result{Text: cmp.Or(strings.TrimSpace(text), "Nothing was found in memory.")}, nil
	})
}

func join[T any](items []T, show func(T) string, between string) string {
	var parts []string
	for _, item := range items {
		parts = append(parts, show(item))
	}
	return strings.Join(parts, between)
}

type searchArgs struct {
	Query string `json:"query"`
	Limit int    `json:"limit,omitempty" jsonschema:"default 5"`
}

func (o Options) search() tool.Tool {
	return reader("memory_search", "Search saved memories: facts, preferences and lessons from earlier sessions.", func(ctx context.Context, args searchArgs) (string, error) {
		hits, err := o.Store.Search(ctx, args.Query, tool.Count(args.Limit, 5, 50))
		return join(hits, memory.Hit.Excerpt, "\n\n"), err
	})
}

type nameArgs struct {
	Name string `json:"name" jsonschema:"NAME or SCOPE/NAME"`
}

func (o Options) read() tool.Tool {
	return reader("memory_read", "Read one memory in full.", func(ctx context.Context, args nameArgs) (string, error) {
		m, err := memory.Get(ctx, o.Store, args.Name)
		return m.String(), err
	})
}

type listArgs struct {
	Scope string      `json:"scope,omitempty" jsonschema:"personal, project or private"`
	Type  memory.Type `json:"type,omitempty"`
}

func (o Options) list() tool.Tool {
	return reader("memory_list", "List the 200 newest memories.", func(ctx context.Context, args listArgs) (string, error) {
		scope, err := memory.ParseScope(args.Scope)
		if err != nil {
			return "", err
		}
		found, err := o.Store.List(ctx, memory.Filter{Scope: scope, Type: args.Type, Limit: 200})
		return memory.Lines(found), err
	})
}

type historyArgs struct {
	Path string `json:"path" jsonschema:"any part of a file's path"`
}

func (o Options) fileHistory() tool.Tool {
	return reader("memory_file_history", "List what memory holds about a file, the newest first.", func(ctx context.Context, args historyArgs) (string, error) {
		path := strings.TrimPrefix(args.Path, "./")
		if path == "" {
			return "", errors.New("the path is empty; memory_list gives all memories")
		}
		found, err := o.Store.List(ctx, memory.Filter{File: path, Limit: 20})
		return memory.Lines(found), err
	})
}

type graphArgs struct {
	Entity string `json:"entity" jsonschema:"a thing, a path or a memory's name"`
	Hops   int    `json:"hops,omitempty" jsonschema:"default 2"`
}

func (o Options) graph() tool.Tool {
	return reader("memory_graph_query", "Follow the relations that memories state about an entity.", func(ctx context.Context, args graphArgs) (string, error) {
		edges, err := memory.Graph(ctx, o.Store, args.Entity, cmp.Or(args.Hops, 2))
		return join(edges, memory.Edge.String, "\n"), err
	})
}

func (o Options) scenes() tool.Tool {
	return reader("memory_scenes", "List the strands of work in memory, the most active first.", func(ctx context.Context, _ struct{}) (string, error) {
		scenes, err := memory.Scenes(ctx, o.Store)
		return join(scenes, memory.Scene.String, "\n"), err
	})
}

func (o Options) taskState() tool.Tool {
	return reader("memory_task_state", "Show the unfinished tasks and the handover note of earlier sessions.", func(ctx context.Context, _ struct{}) (string, error) {
		work, err := memory.OpenWork(ctx, o.Store)
		return join(work, memory.Memory.String, "\n\n"), err
	})
}
