// Package files holds the tools that read, find and change files.
package files

import (
	"cmp"
	"context"

	"belay/internal/session"
	"belay/internal/tool"
	"belay/internal/workspace"
)

// Options is what the tools work on.
type Options struct {
	Workspace *workspace.Workspace
	// Session tells what the model has read and written, also before a resume.
	// It is not looked at until the first edit.
	Session *session.Session
}

// A toolbox is the state that the tools of one agent share.
type toolbox struct {
	ws   *workspace.Workspace
	seen *seen
}

// Tools returns the file tools. They remember what the model has read, so each
// agent needs its own.
func Tools(o Options) []tool.Tool {
	t := toolbox{o.Workspace, &seen{session: o.Session}}
	return []tool.Tool{
		tool.New("read_file", "Read a text file or an image. A long file comes in parts.", 0, t.readFile),
		tool.New("search_files", "Search the contents of files. Gives path:line:text. Skips git-ignored files.", 0, t.searchFiles),
		tool.New("list_files", "List the files under a folder, or find them by name.", 0, t.listFiles),
		tool.New("replace_in_file", "Edit a file: replace old_string with new_string.", tool.Write, t.replaceInFile),
		tool.New("write_file", "Create a file, or overwrite one that you have read. Give the whole content.", tool.Write, t.writeFile),
		tool.New("multi_edit", "Make several replacements in one file, in order: all or none.", tool.Write, t.multiEdit),
		tool.New("apply_patch", patchDescription, tool.Write, t.applyPatch),
		tool.New("read_many_files", "Read several text files in one call.", 0, t.readManyFiles),
	}
}

// reading returns an action that only reads, and may use room bytes for its
// text. That leaves some of the call's limit for a note on what was cut.
func reading(summary string, paths []string, run func(ctx context.Context, room int) (tool.Result, error)) tool.Action {
	const defaultLimit, noteSize = 32 << 10, 200
	return tool.Action{
		Summary: summary,
		Effects: tool.Effects{Reads: paths},
		Run: func(ctx context.Context, call tool.Call) (tool.Result, error) {
			limit := cmp.Or(call.Limit, defaultLimit)
			return run(ctx, max(limit-noteSize, limit/2))
		},
	}
}
