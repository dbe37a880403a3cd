// Package evidence has the tools that examine files of any kind and size, and
// the machine's processes. None of them changes anything or shows a secret.
package evidence

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"belay/internal/proc"
	"belay/internal/secret"
	"belay/internal/tool"
	"belay/internal/workspace"
)

// Options is what the tools work on.
type Options struct {
	Workspace *workspace.Workspace
	// Unreadable returns the test for the paths that the user's rules keep from the model, or nil.
	Unreadable func() func(path string) bool
	Masker     *secret.Masker
	// Local runs ps. A sandbox would show it only the sandbox.
	Local proc.Runner
}

// Tools returns the evidence tools.
func Tools(o Options) []tool.Tool {
	return tool.InFamily("evidence", []tool.Tool{
		tool.New("scan_secrets", "Scan files for leaked secrets: keys, tokens, passwords, credentials. Gives places, never values.", 0, o.scan),
		tool.New("inspect_artifact", "Identify any file, also a binary: type, size, hashes (SHA256 and other checksums), entropy. See also hex_dump, extract_strings.", 0, o.inspect),
		tool.New("hex_dump", "Show bytes of a binary file as a hexdump.", 0, o.hexDump),
		tool.New("extract_strings", "List the printable strings in a binary file, with their offsets.", 0, o.extractStrings),
		tool.New("file_timeline", "List files by modification time: the most recently changed first.", 0, o.timeline),
		tool.Simple("list_processes", "List the running processes of this machine.", tool.Shell, o.listProcesses),
	}, "scan_secrets")
}

// reading returns the action that reads one file or folder.
func (o Options) reading(path string, read func(ctx context.Context, path string) (string, error)) (tool.Action, error) {
	path, err := o.Workspace.ResolveFile(cmp.Or(path, "."))
	return tool.Action{
		Summary: path,
		Effects: tool.Effects{Reads: []string{path}},
		Run: func(ctx context.Context, _ tool.Call) (tool.Result, error) {
			o.Masker.Refresh()
			text, err := read(ctx, path)
			return tool.Result{Text: text}, err
		},
	}, err
}

// files returns the files at or under path that the user's rules let the model
// see, by name. Of what git ignores, it has only secret files outside ignored folders.
func (o Options) files(ctx context.Context, path string) ([]workspace.Entry, error) {
	info, err := o.Workspace.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return []workspace.Entry{{DirEntry: fs.FileInfoToDirEntry(info), Path: path}}, nil
	}
	var mu sync.Mutex
	var files []workspace.Entry
	unreadable, askedFor := o.Unreadable(), o.Workspace.Ignored(path, true)
	err = o.Workspace.WithSecrets().WalkAll(ctx, path, func(e workspace.Entry) error {
		if e.Ignored && !askedFor && (e.IsDir() || !o.Workspace.IsSecret(e.Path)) {
			return fs.SkipDir
		}
		if e.Type().IsRegular() && (unreadable == nil || !unreadable(e.Path)) {
			mu.Lock()
			defer mu.Unlock()
			files = append(files, e)
		}
		return nil
	})
	slices.SortFunc(files, func(a, b workspace.Entry) int { return strings.Compare(a.Path, b.Path) })
	return files, err
}

// firstLines joins at most limit lines, and counts the rest.
func firstLines(lines []string, limit int) string {
	if len(lines) > limit {
		lines = append(lines[:limit:limit], fmt.Sprintf("[%d more]", len(lines)-limit))
	}
	return strings.Join(lines, "\n")
}
